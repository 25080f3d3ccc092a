"""`argparse`: an option is its default, unless the launch gives it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.external import ExternalName
from steplint.python.libraries.cli.options import Option, parse
from steplint.python.libraries.stdlib.standard import namespace
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.values.base import (
    EXIT,
    NONE,
    AbstractValue,
    Const,
    Unknown,
    constant_of,
    invalidate,
    join,
)
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import HIDDEN, DictValue
from steplint.python.values.sequences import SequenceValue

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
                self.invalidate(parent.unknown("a parent parser cannot be read", call.span))

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "add_argument":
            self._add(call)
        elif name == "set_defaults":
            for key, entry in call.keywords.items():
                self._set_default(key, entry)
            if call.hidden:
                self.defaults.invalidate_keys(call.hidden)
        elif name in ("add_argument_group", "add_mutually_exclusive_group", "add_parser"):
            return self
        elif name == "add_subparsers":
            self.has_commands = True
            if isinstance(destination := constant_of(call.get(None, "dest")), str):
                self.declared.store.set((), Binding(_Declared(Option(destination, (), None))))
            return self
        elif name in _PARSING:
            parsed = self.namespace(call)
            rest = call.unknown("the words that the parser leaves")
            return SequenceValue(call.interpreter, [parsed, rest], "tuple") if "known" in name else parsed
        return EXIT if name in ("error", "exit") else super().method(name, call)

    def _set_default(self, name: str, entry: Binding) -> None:
        if self.has_commands and (other := self.defaults.find(name)):
            entry = entry.holding(join([other, entry.value], entry.key))
        self.defaults.store.set(name, entry)

    def _add(self, call: Call) -> None:
        flags = tuple(constant_of(given) for given in call.args)
        if not flags or not all(isinstance(flag, str) for flag in flags) or call.spread:
            self.declared.store.set(HIDDEN, call.unknown("an option's name is only known at run time"))
            return
        option = _option(flags, call, self.fallback)
        if option.default is not None or "default" in call.keywords:
            earlier = self.declared.find(flags)
            if (
                self.has_commands
                and isinstance(earlier, _Declared)
                and earlier.option.default
                and option.default
            ):
                either = join([earlier.option.default.value, option.default.value], call.span)
                option = option._replace(default=option.default.holding(either))
        if "default" in call.keywords and not self.has_commands:
            self.defaults.remove(Const(option.name), call.span)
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
        hidden = hidden or (
            call.unknown("how an option is declared depends on a condition") if unsure else None
        )
        made.attributes = DictValue(interpreter, {**self.defaults.entries, **entries}, hidden)
        if (start := call.get(1, "namespace")).present:
            why = Unknown("the parser fills an existing namespace, which steplint does not follow", call.span)
            invalidate([start, made], why)
        return made

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        self.defaults.invalidate_keys(why)
        return ()

    def truth(self) -> bool | None:
        return True


def _is_suppressed(value: AbstractValue) -> bool:
    return isinstance(value, ExternalName) and value.name == "argparse.SUPPRESS"


def _option(flags: tuple[str, ...], call: Call, fallback: Binding | None) -> Option:
    is_operand = not flags[0].startswith("-")
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = constant_of(call.find(None, "dest")) or longest.lstrip("-").replace("-", "_")
    given_action, count = call.get(None, "action", "store"), constant_of(call.find(None, "nargs"))
    action = given_action.name if isinstance(given_action, ExternalName) else constant_of(given_action)
    negatable = action == "argparse.BooleanOptionalAction"
    switch: AbstractValue | None = (
        Const(_SWITCHES.get(action, True)) if action in _SWITCHES or negatable else None
    )
    if action == "store_const":
        switch = call.get(None, "const")
    default = call.keywords.get("default") or (Binding(call.hidden) if call.hidden else fallback)
    needed = call.get(None, "required", False).truth() or (is_operand and count not in ("?", "*"))
    if default is None and not needed:
        default = Binding(
            Const(not _SWITCHES[action], span=call.span)
            if action in _SWITCHES
            else Const(None, span=call.span)
        )
    convert = call.get(None, "type")
    return Option(
        str(name),
        () if is_operand else flags,
        default,
        None if convert is NONE else convert,
        switch,
        negatable,
        many=count in ("+", "*") or isinstance(count, int),
        unreadable=action != "store" and not switch,
    )


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "argparse.ArgumentParser": Parser,
    "argparse.Namespace": namespace,
}
