"""`argparse`: an option is its default, unless the launch gives it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.external import External
from steplint.python.libraries.cli.options import Option, parse
from steplint.python.libraries.stdlib.standard import namespace
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.values.base import EXIT, NONE, Known, Thing, Unknown, constant_of, forget, join
from steplint.python.values.calls import Call, Entry
from steplint.python.values.mappings import HIDDEN, Dictionary
from steplint.python.values.sequences import Items

_SWITCHES = {"store_true": True, "store_false": False}
_PARSING = ("parse_args", "parse_known_args", "parse_intermixed_args")


class _Declared(Thing):
    def __init__(self, option: Option) -> None:
        self.option = option


class Parser(Thing):
    """Sub-commands share their parent's options, and those that they disagree on are unknown."""

    def __init__(self, call: Call) -> None:
        self.declared = Dictionary(call.world)  # by flags
        self.defaults = Dictionary(call.world)  # from `set_defaults`
        self.has_commands = False
        self.fallback = call.keywords.get("argument_default")
        for parent in call.get(None, "parents").members() or ():
            if isinstance(parent, Parser):
                self.declared.update(parent.declared, call.world)
                self.defaults.update(parent.defaults, call.world)
            else:
                self.forget(parent.unknown("a parent parser cannot be read", call.span))

    def method(self, name: str, call: Call) -> Thing:
        if name == "add_argument":
            self._add(call)
        elif name == "set_defaults":
            for key, entry in call.keywords.items():
                self._set_default(key, entry)
            if call.hidden:
                self.defaults.blur(call.hidden)
        elif name in ("add_argument_group", "add_mutually_exclusive_group", "add_parser"):
            return self
        elif name == "add_subparsers":
            self.has_commands = True
            if isinstance(destination := constant_of(call.get(None, "dest")), str):
                self.declared.store.set((), Entry(_Declared(Option(destination, (), None))))
            return self
        elif name in _PARSING:
            parsed = self.namespace(call)
            rest = call.unknown("the words that the parser leaves")
            return Items(call.world, [parsed, rest], "tuple") if "known" in name else parsed
        return EXIT if name in ("error", "exit") else super().method(name, call)

    def _set_default(self, name: str, entry: Entry) -> None:
        if self.has_commands and (other := self.defaults.find(name)):
            entry = entry.holding(join([other, entry.thing], entry.key))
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
                either = join([earlier.option.default.thing, option.default.thing], call.span)
                option = option._replace(default=option.default.holding(either))
        if "default" in call.keywords and not self.has_commands:
            self.defaults.remove(Known(option.name), call.span)
        self.declared.store.set(flags, Entry(_Declared(option)))

    def options(self) -> list[Option]:
        options = []
        for entry in self.declared.entries.values():
            if isinstance(entry.thing, _Declared):
                option = entry.thing.option
                if default := self.defaults.find(option.name, option.default and option.default.thing):
                    unchanged = option.default and default is option.default.thing
                    option = option if unchanged else option._replace(default=Entry(default))
                options.append(option)
        return options

    def namespace(self, call: Call) -> Instance:
        world, made = call.world, Instance(call.world)
        entries = parse(self.options(), command_words(call.find(0, "args"), world), call)
        entries = {name: entry for name, entry in entries.items() if not _is_suppressed(entry.thing)}
        unsure = any(not isinstance(entry.thing, _Declared) for entry in self.declared.entries.values())
        hidden = self.declared.hidden or self.defaults.hidden
        hidden = hidden or (
            call.unknown("how an option is declared depends on a condition") if unsure else None
        )
        made.attributes = Dictionary(world, {**self.defaults.entries, **entries}, hidden)
        if (start := call.get(1, "namespace")).present:
            why = Unknown("the parser fills an existing namespace, which steplint does not follow", call.span)
            forget([start, made], why)
        return made

    def forget(self, why: Unknown) -> Iterable[Thing]:
        self.defaults.blur(why)
        return ()

    def truth(self) -> bool | None:
        return True


def _is_suppressed(thing: Thing) -> bool:
    return isinstance(thing, External) and thing.name == "argparse.SUPPRESS"


def _option(flags: tuple[str, ...], call: Call, fallback: Entry | None) -> Option:
    is_operand = not flags[0].startswith("-")
    longest = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = constant_of(call.find(None, "dest")) or longest.lstrip("-").replace("-", "_")
    given_action, count = call.get(None, "action", "store"), constant_of(call.find(None, "nargs"))
    action = given_action.name if isinstance(given_action, External) else constant_of(given_action)
    negatable = action == "argparse.BooleanOptionalAction"
    switch: Thing | None = Known(_SWITCHES.get(action, True)) if action in _SWITCHES or negatable else None
    if action == "store_const":
        switch = call.get(None, "const")
    default = call.keywords.get("default") or (Entry(call.hidden) if call.hidden else fallback)
    needed = call.get(None, "required", False).truth() or (is_operand and count not in ("?", "*"))
    if default is None and not needed:
        default = Entry(
            Known(not _SWITCHES[action], span=call.span)
            if action in _SWITCHES
            else Known(None, span=call.span)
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


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {
    "argparse.ArgumentParser": Parser,
    "argparse.Namespace": namespace,
}
