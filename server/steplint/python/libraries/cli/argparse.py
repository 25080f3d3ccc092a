"""`argparse`: an option is its default, unless the launch gives it."""

from collections.abc import Iterable

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.external import ExternalName, ExternalResult
from steplint.python.libraries.cli.options import Option, parse
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.standard import namespace
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.libraries.support import Behaviour, pair, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    EXIT,
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    constant_of,
    invalidate,
    join,
)
from steplint.python.values.mappings import HIDDEN, DictValue

_SWITCHES = {"store_true": True, "store_false": False}
_PARSING = ("parse_args", "parse_known_args", "parse_intermixed_args")


class _Declared(AbstractValue):
    def __init__(self, option: Option) -> None:
        self.option = option


class Parser(AbstractValue):
    """Sub-commands share their parent's options, and those that they disagree on are unknown."""

    def __init__(self, call: Call) -> None:
        self.declared = DictValue(call.interpreter)  # by flags
        self.defaults = DictValue(call.interpreter)  # from `set_defaults`
        self.has_commands = False
        self.fallback = call.keywords.get("argument_default")
        for parent in call.get(None, "parents").members() or ():
            if isinstance(parent, Parser):
                self.declared.update(parent.declared, call.interpreter)
                self.defaults.update(parent.defaults, call.interpreter)
            else:
                self.invalidate(unread(call, parent))

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "add_argument":
            self._add(call)
            return ExternalResult("argparse.Action", call, holds=(self,))
        if name == "set_defaults":
            for key, entry in call.keywords.items():
                self._set_default(key, entry)
            if call.hidden:
                self.defaults.invalidate_keys(call.hidden)
            return NONE
        if name == "add_subparsers":
            self.has_commands = True
            if isinstance(destination := constant_of(call.get(None, "dest")), str):
                self.declared.store.set((), Binding(_Declared(Option(destination, (), None))))
        if name in ("add_subparsers", "add_argument_group", "add_mutually_exclusive_group", "add_parser"):
            return self
        if name in _PARSING:
            return parsed(self.namespace(call), name, call)
        if name.startswith(("print_", "format_")) or name == "get_default":
            return call.pure()
        return EXIT if name in ("error", "exit") else super().method(name, call)

    def _set_default(self, name: str, entry: Binding) -> None:
        if self.has_commands and (other := self.defaults.find(name)):
            entry = entry.holding(join([other, entry.value], entry.key))
        self.defaults.store.set(name, entry)

    def _add(self, call: Call) -> None:
        flags = tuple(constant_of(given) for given in call.args)
        if not flags or not all(isinstance(flag, str) for flag in flags) or call.spread:
            self.declared.store.set(HIDDEN, call.unknown(LibraryOrigin.COMPUTED_NAME("add_argument")))
            return
        option = _option(flags, call, self.fallback)
        earlier = self.declared.find(flags) if self.has_commands else None
        if isinstance(earlier, _Declared) and earlier.option.default and option.default:
            either = join([earlier.option.default.value, option.default.value], call.span)
            option = option._replace(default=option.default.holding(either))
        if "default" in call.keywords and not self.has_commands:
            self.defaults.remove(Const(option.name), call.interpreter)
        self.declared.store.set(flags, Binding(_Declared(option)))

    def options(self) -> list[Option]:
        options = []
        for entry in self.declared.entries.values():
            if isinstance(entry.value, _Declared):
                option = entry.value.option
                if default := self.defaults.find(option.name, option.default and option.default.value):
                    unchanged = option.default and default is option.default.value
                    option = option if unchanged else option._replace(default=Binding(default))
                options.append(option)
        return options

    def namespace(self, call: Call) -> Instance:
        interpreter, made = call.interpreter, Instance(call.interpreter)
        entries = parse(self.options(), command_words(call.find(0, "args"), interpreter), call)
        entries = {name: entry for name, entry in entries.items() if not _is_suppressed(entry.value)}
        unsure = any(not isinstance(entry.value, _Declared) for entry in self.declared.entries.values())
        hidden = self.declared.hidden or self.defaults.hidden
        hidden = hidden or (call.unknown(PythonOrigin.CONDITION()) if unsure else None)
        made.attributes = DictValue(interpreter, {**self.defaults.entries, **entries}, hidden)
        if (start := call.get(1, "namespace")).present:
            invalidate([start, made], call.unknown(PythonOrigin.CHANGED("parse_args")))
        return made

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        self.defaults.invalidate_keys(why)
        return ()

    def truth(self) -> bool | None:
        return True


def parsed(namespace: AbstractValue, method: str, call: Call) -> AbstractValue:
    rest = call.unknown(LibraryOrigin.COMMAND_LINE())
    return pair(call, namespace, rest) if method == "parse_known_args" else namespace


def _is_suppressed(value: AbstractValue) -> bool:
    return isinstance(value, ExternalName) and value.name == "argparse.SUPPRESS"


def _option(flags: tuple[str, ...], call: Call, fallback: Binding | None) -> Option:
    is_operand = not flags[0].startswith("-")
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = constant_of(call.find(None, "dest")) or longest.lstrip("-").replace("-", "_")
    given_action, count = call.get(None, "action", "store"), constant_of(call.find(None, "nargs"))
    action = given_action.name if isinstance(given_action, ExternalName) else constant_of(given_action)
    negatable = action == "argparse.BooleanOptionalAction"
    is_switch = action in _SWITCHES or negatable
    switch = Const(_SWITCHES.get(action, True)) if is_switch else None
    default = call.keywords.get("default") or (Binding(call.hidden) if call.hidden else fallback)
    needed = call.get(None, "required", False).truth() or (is_operand and count not in ("?", "*"))
    if default is None and not needed:
        default = Binding(Const(not _SWITCHES[action] if action in _SWITCHES else None, span=call.span))
    convert = call.get(None, "type")
    return Option(
        str(name),
        () if is_operand else flags,
        default,
        None if convert is NONE else convert,
        call.get(None, "const") if action == "store_const" else switch,
        negatable,
        many=count in ("+", "*") or isinstance(count, int),
        unreadable=action not in ("store", "store_const") and not is_switch,
        own_action=action is None,
    )


FUNCTIONS: dict[str, Behaviour] = {"argparse.ArgumentParser": Parser, "argparse.Namespace": namespace}
