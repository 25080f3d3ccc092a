"""Turns abstract values into plain values and arguments, and a config file's arguments back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty, Opaque, Value, exact, unknown
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Const, Unknown, join, lift
from steplint.python.values.mappings import DictValue, holder_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter
from steplint.syntax.python.nodes import UNFINISHED
from steplint.text.span import Span

MAX_VALUE_DEPTH = 8
MAX_VALUE_SIZE = 2_000  # members, all levels together
MAX_CONFIG_SIZE = 50_000


def exported(value: AbstractValue) -> Value[Any]:
    """As plain lists and dicts, in which an unknown member is an `Opaque`."""
    return _Export().to_value(value, 0)


def exported_arguments(entries: Mapping[Any, Binding], hidden: Unknown | None) -> Arguments:
    return _Export().arguments(entries, hidden, 0)


class _Export:
    """A container may hold itself, or the same large one many times over."""

    def __init__(self) -> None:
        self.room = MAX_VALUE_SIZE

    def arguments(self, entries: Mapping[Any, Binding], hidden: Unknown | None, depth: int) -> Arguments:
        given = {
            key: self._argument(key, entry, depth) for key, entry in entries.items() if isinstance(key, str)
        }
        begun = [name for name in given if name.endswith(UNFINISHED)]
        unfinished = {name.removesuffix(UNFINISHED): given.pop(name).value for name in begun}
        return Arguments(given, hidden.to_value() if hidden else None, unfinished)

    def _argument(self, name: str, entry: Binding, depth: int) -> Argument:
        held, nested, literal = entry.value, None, None
        if not depth:
            self.room = MAX_VALUE_SIZE
        value = self.to_value(held, depth)
        if isinstance(held, Const):
            literal = held.literal
        elif isinstance(held, DictValue | ExternalResult) and self.room > 0 and depth < MAX_VALUE_DEPTH:
            holder = holder_of(held)
            nested = self.arguments(holder.entries, holder.hidden, depth + 1) if holder else None
        if entry.optional:
            candidates = (value,) if value.known else value.candidates
            value = Value(
                None, Certainty.UNKNOWN, LibraryOrigin.ON_SOME_PATHS(), entry.key, candidates=candidates
            )
            literal = nested = None
        elif value.span is None and entry.text:
            value = replace(value, span=entry.text)
        replaces = entry.replaces and self._argument(name, entry.replaces._replace(replaces=None), depth)
        return Argument(
            name, value, entry.syntax, entry.key, entry.text, literal, entry.moment, replaces, nested
        )

    def to_value(self, held: AbstractValue, depth: int) -> Value[Any]:
        self.room -= 1
        if isinstance(held, Const):
            return held.to_value()
        if self.room < 0 or depth > MAX_VALUE_DEPTH:
            return unknown(PythonOrigin.TOO_LARGE())
        if isinstance(held, SequenceValue) and (members := held.members()) is not None:
            return exact([self._member(member, depth) for member in members], WRITTEN, held.span)
        if isinstance(held, DictValue):
            if not held.complete:
                return (held.hidden or Unknown(PythonOrigin.CONDITION())).to_value()
            return exact({key: self._member(e.value, depth) for key, e in held.entries.items()}, WRITTEN)
        value = held.to_value()
        if isinstance(held, ExternalResult) and value.known:
            given = holder.entries if (holder := holder_of(held)) else held.keywords
            keywords = {name: self.to_value(entry.value, depth + 1) for name, entry in given.items()}
            return value.carrying(Opaque(held.name, keywords))
        return value

    def _member(self, held: AbstractValue, depth: int) -> object:
        value = self.to_value(held, depth + 1)
        return value.value if value.certainty <= Certainty.ASSUMED else Opaque()


def config_keys(interpreter: Interpreter) -> dict[Span, str]:
    """Shared: the names of all the entries that have been imported."""
    return {}


def imported(argument: Argument, interpreter: Interpreter, dotted: bool = False) -> Binding:
    """A config's value, or a flag's, with its places."""
    return _Import(interpreter, dotted).entry(argument)


class _Import:
    def __init__(self, interpreter: Interpreter, dotted: bool) -> None:
        self.interpreter = interpreter
        self.dotted = dotted
        self.room = MAX_CONFIG_SIZE

    def entry(self, argument: Argument) -> Binding:
        value: AbstractValue
        if argument.key and argument.syntax is not Syntax.FLAG:
            self.interpreter.shared(config_keys)[argument.key] = argument.name
        if (nested := argument.nested) is not None and self.room > 0:
            self.room -= len(nested.given)
            entries = {name: self.entry(inner) for name, inner in nested.given.items()}
            hidden = Unknown(nested.hidden.origin, nested.hidden.span) if nested.hidden else None
            value = DictValue(self.interpreter, entries, hidden, self.dotted)
        else:
            value = self._value(argument.value.value, argument)
        replaces = self.entry(replace(argument.replaces, replaces=None)) if argument.replaces else None
        return Binding(value, argument.syntax, argument.key, argument.text, replaces=replaces)

    def _value(self, plain: object, argument: Argument) -> AbstractValue:
        self.room -= 1
        value = argument.value
        if not value.known:
            choices = [
                lift(choice) for choice in value.candidates if isinstance(choice.value, int | float | str)
            ]
            return join([Unknown(value.origin, value.span), *choices], value.span)
        if self.room < 0:
            return Unknown(LibraryOrigin.LARGE_CONFIG(), value.span)
        if isinstance(plain, list):
            return SequenceValue(
                self.interpreter, [self._value(member, argument) for member in plain], span=value.span
            )
        if isinstance(plain, dict):
            entries = {
                key: Binding(self._value(inner, argument), argument.syntax) for key, inner in plain.items()
            }
            return DictValue(self.interpreter, entries, dotted=self.dotted)
        if plain is None or isinstance(plain, int | float | str):
            literal = argument.literal if plain is value.value else None
            return Const(plain, value.origin, value.span, literal, value.certainty, value.assumes)
        return Unknown(PythonOrigin.RUN_TIME(argument.name), value.span)
