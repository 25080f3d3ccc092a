"""click, typer, fire and tyro, which call a function with its options."""

import ast
from collections.abc import Sequence

from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.external import ExternalName, ExternalResult
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.libraries.cli.options import Option, guessed_option, parse
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import (
    ELLIPSIS,
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Native,
    constant_of,
    each_of,
)
from steplint.python.values.mappings import DictValue


def _run(function: AbstractValue, options: list[Option], call: Call) -> AbstractValue:
    entries = parse(options, command_words(None, call.interpreter), call)
    return function.call(Call(call.interpreter, call.span, [], entries, call.anchor))


def _signature_options(function: Function, bare_flags: bool) -> list[Option]:
    options = []
    for parameter in function.parameters:
        default, flags = function.defaults.get(parameter.arg), tuple[str, ...]()
        if isinstance(default, ExternalResult) and default.name.startswith("typer."):
            texts = [text for text in map(constant_of, default.args[1:]) if isinstance(text, str)]
            flags = tuple(text.partition("/")[0] for text in texts)
            given = default.keywords.get("default")
            default = given.value if given else next(iter(default.args), None)
            default = None if default is ELLIPSIS else default  # it is required
        option = guessed_option(parameter.arg, default, flags, bare_flags)
        # typer and tyro go by the annotation, and fire does not.
        is_path = bare_flags and parameter.annotation and "Path" in ast.unparse(parameter.annotation)
        options.append(option._replace(convert=ExternalName("pathlib.Path")) if is_path else option)
    return options


def _run_by_signature(target: AbstractValue, call: Call, bare_flags: bool) -> AbstractValue:
    if isinstance(target, Function):
        return _run(target, _signature_options(target, bare_flags), call)
    if isinstance(target, Class) and target.is_record and not target.is_run_class:
        defaults = {name: target.field_default(name, call) for name in target.fields()}
        return _run(
            target, [guessed_option(n, e and e.value, (), bare_flags) for n, e in defaults.items()], call
        )
    if isinstance(target, DictValue):
        commands = [entry.value for entry in target.entries.values()] or [NONE]
        return each_of(
            call.interpreter, commands, lambda one: _run_by_signature(one, call, bare_flags), call.span
        )
    # Its functions are then shown with their own defaults, as uncalled ones are.
    return call.out_of_sight(call.callee)


class _Command(AbstractValue):
    """A function under click's decorators, or a group or app of them."""

    def __init__(self, function: AbstractValue | None = None) -> None:
        self.function = function
        self.options: list[Option] = []
        self.commands: list[AbstractValue] = []

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "add_command":
            self.commands.append(call.get(0))
        elif name in ("command", "group"):
            return Native(self._register)
        elif name not in ("main", "callback"):
            return super().method(name, call)
        return self.call(call) if name == "main" else Native(_called_by_the_library)

    def held(self) -> Sequence[AbstractValue]:
        return [*filter(None, [self.function]), *self.commands]

    def _register(self, call: Call) -> AbstractValue:
        given = call.get(0)
        self.commands.append(_as_command(call) if self.function else given)
        return self.commands[-1]

    def call(self, call: Call) -> AbstractValue:
        if not self.commands:
            return _run(self.function or NONE, self.options, call)

        def run(command: AbstractValue) -> AbstractValue:
            is_click = isinstance(command, _Command)
            return command.call(call) if is_click else _run_by_signature(command, call, True)

        words = command_words(None, call.interpreter)
        named = {
            str(word.value.value).replace("-", "_") for word in (words if isinstance(words, tuple) else ())
        }
        chosen = [one for one in self.commands if getattr(getattr(one, "function", one), "name", "") in named]
        return each_of(call.interpreter, chosen or self.commands, run, call.span)


def _called_by_the_library(call: Call) -> AbstractValue:
    call.escape_functions()
    return call.get(0)


def _as_command(call: Call) -> _Command:
    given = call.get(0)
    return given if isinstance(given, _Command) else _Command(given)


def _click_parameter(call: Call) -> AbstractValue:
    texts = [text for text in map(constant_of, call.args) if isinstance(text, str)] or ["?"]
    flags = tuple(text.partition("/")[0] for text in texts if text.startswith("-"))
    plain = [text for text in texts if not text.startswith("-")]
    name = (plain[0] if plain else max(flags, key=len)).lstrip("-").replace("-", "_").lower()
    is_flag = bool(call.get(None, "is_flag", False).truth()) or any("/" in text for text in texts)
    default = call.find(None, "default") or (Const(False) if is_flag else None)
    if default is None and flags and not call.get(None, "required", False).truth():
        default = Const(None, span=call.span)
    if "callback" in call.keywords or isinstance(default, Function | ExternalName):
        default = call.unknown(LibraryOrigin.OWN_ACTION(name))
    option = guessed_option(name, default, flags, is_flag)._replace(flags=flags)

    def decorate(inner: Call) -> AbstractValue:
        command = _as_command(inner)
        command.options.insert(0, option)
        return command

    return Native(decorate)


def _click_command(call: Call) -> AbstractValue:
    is_bare = call.positional and not isinstance(call.get(0), Const)
    return _as_command(call) if is_bare else Native(_as_command)


FUNCTIONS: dict[str, Behaviour] = {
    **dict.fromkeys(("click.command", "click.group"), _click_command),
    **dict.fromkeys(("click.option", "click.argument"), _click_parameter),
    "click.pass_context": lambda call: Partial(call.get(0), [Binding(call.pure())], {}),
    "typer.Typer": lambda call: _Command(),
    "typer.run": lambda call: _run_by_signature(call.get(0), call, True),
    "tyro.cli": lambda call: _run_by_signature(call.get(0), call, True),
    "fire.Fire": lambda call: _run_by_signature(call.get(0, "component"), call, False),
}
