"""Turns things into the model's values and arguments, and a config file's arguments into things."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from steplint.model.arguments import Argument, Arguments
from steplint.model.value import Certainty, Opaque, Value, exact
from steplint.python.interpreter.external import Foreign
from steplint.python.values.base import WRITTEN, Known, Thing, Unknown
from steplint.python.values.calls import Entry
from steplint.python.values.mappings import Dictionary
from steplint.python.values.sequences import Items
from steplint.syntax.python.nodes import UNFINISHED

if TYPE_CHECKING:
    from steplint.python.interpreter.state import World

DEEPEST_VALUE = 8
LARGEST_VALUE = 2_000  # members, all levels together
LARGEST_CONFIG = 50_000


def exported(thing: Thing) -> Value[Any]:
    """As plain lists and dicts, in which an unknown member is an `Opaque`."""
    return _Export().value(thing, 0)


def exported_arguments(entries: Mapping[Any, Entry], hidden: Unknown | None) -> Arguments:
    return _Export().arguments(entries, hidden, 0)


def environment_of(world: World) -> dict[str, Value[Any]]:
    """The variables that the code has set so far."""
    given = exported_arguments(cells, None).given if (cells := world.environment.cells) else {}
    return {
        name: one.value for name, one in given.items() if one.value.value is not None or not one.value.known
    }


class _Export:
    """A container may hold itself, or the same large one many times over."""

    def __init__(self) -> None:
        self.room = LARGEST_VALUE

    def arguments(self, entries: Mapping[Any, Entry], hidden: Unknown | None, depth: int) -> Arguments:
        given = {
            key: self._argument(key, entry, depth) for key, entry in entries.items() if isinstance(key, str)
        }
        begun = [name for name in given if name.endswith(UNFINISHED)]
        unfinished = {name.removesuffix(UNFINISHED): given.pop(name).value for name in begun}
        return Arguments(given, hidden.value() if hidden else None, unfinished)

    def _argument(self, name: str, entry: Entry, depth: int) -> Argument:
        thing, nested, literal = entry.thing, None, None
        if not depth:
            self.room = LARGEST_VALUE
        value = self.value(thing, depth)
        if isinstance(thing, Known):
            literal = thing.literal
        elif isinstance(thing, Dictionary) and self.room > 0 and depth < DEEPEST_VALUE:
            nested = self.arguments(thing.entries, thing.hidden, depth + 1)
        if entry.optional:
            candidates = (value,) if value.known else value.candidates
            why = "it is only set under a condition that is decided at run time"
            value = Value(None, Certainty.UNKNOWN, why, entry.key, candidates=candidates)
            literal = nested = None
        elif value.span is None and entry.text:
            value = replace(value, span=entry.text)
        replaces = entry.replaces and self._argument(name, entry.replaces._replace(replaces=None), depth)
        return Argument(
            name, value, entry.syntax, entry.key, entry.text, literal, entry.moment, replaces, nested
        )

    def value(self, thing: Thing, depth: int) -> Value[Any]:
        self.room -= 1
        if isinstance(thing, Known):
            return thing.value()
        if self.room < 0 or depth > DEEPEST_VALUE:
            return Unknown("it is too large or too deeply nested to read").value()
        if isinstance(thing, Items) and (members := thing.members()) is not None:
            return exact([self._member(member, depth) for member in members], WRITTEN, thing.span)
        if isinstance(thing, Dictionary):
            if not thing.complete:
                return (thing.hidden or Unknown("its keys depend on a condition")).value()
            return exact({key: self._member(e.thing, depth) for key, e in thing.entries.items()}, WRITTEN)
        value = thing.value()
        if isinstance(thing, Foreign) and value.known:
            keywords = {name: self.value(entry.thing, depth + 1) for name, entry in thing.keywords.items()}
            return value.carrying(Opaque(thing.name, keywords))
        return value

    def _member(self, thing: Thing, depth: int) -> object:
        value = self.value(thing, depth + 1)
        return value.value if value.certainty <= Certainty.ASSUMED else Opaque()


def imported(argument: Argument, world: World, dotted: bool = False) -> Entry:
    """A config's value, or a flag's, with its places."""
    return _Import(world, dotted).entry(argument)


class _Import:
    def __init__(self, world: World, dotted: bool) -> None:
        self.world = world
        self.dotted = dotted
        self.room = LARGEST_CONFIG

    def entry(self, argument: Argument) -> Entry:
        thing: Thing
        if (nested := argument.nested) is not None and self.room > 0:
            self.room -= len(nested.given)
            entries = {name: self.entry(inner) for name, inner in nested.given.items()}
            hidden = Unknown(nested.hidden.origin, nested.hidden.span) if nested.hidden else None
            thing = Dictionary(self.world, entries, hidden, self.dotted)
        else:
            thing = self._thing(argument.value.value, argument)
        replaces = self.entry(replace(argument.replaces, replaces=None)) if argument.replaces else None
        return Entry(thing, argument.syntax, argument.key, argument.text, replaces=replaces)

    def _thing(self, plain: object, argument: Argument) -> Thing:
        self.room -= 1
        value = argument.value
        if not value.known:
            return Unknown(value.origin, value.span, harmless=True)
        if self.room < 0:
            return Unknown("the config is too large to follow", value.span, harmless=True)
        if isinstance(plain, list):
            return Items(self.world, [self._thing(member, argument) for member in plain], span=value.span)
        if isinstance(plain, dict):
            entries = {
                key: Entry(self._thing(inner, argument), argument.syntax) for key, inner in plain.items()
            }
            return Dictionary(self.world, entries, dotted=self.dotted)
        if plain is None or isinstance(plain, int | float | str):
            literal = argument.literal if plain is value.value else None
            return Known(plain, value.origin, value.span, literal, value.certainty, value.assumes)
        return Unknown(f"{argument.name} is only known at run time", value.span, harmless=True)
