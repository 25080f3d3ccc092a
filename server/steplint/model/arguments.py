"""Arguments as files give them, whatever the kind of file."""

import math
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from enum import Enum
from typing import TypeVar

from steplint.model.origin import DEFAULT, OriginKind
from steplint.model.record import record
from steplint.model.value import Opaque, Value, exact, unknown
from steplint.text.span import Span

T = TypeVar("T")


MAX_QUOTE_LENGTH = 14  # anything longer could be a token

_TRUTH = {
    **dict.fromkeys(("true", "yes", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "f", "n", "0"), False),
}


class ArgumentOrigin(OriginKind):
    """Why an argument that is given has no value of the type that is asked for."""

    AT_RUN_TIME = "{0} is only known at run time"
    OTHER_VALUE = "{0} is {1}, not {2}"
    OTHER_TYPE = "{0} is not {1}"


class Syntax(Enum):
    """How an argument is written, which decides how to edit it."""

    KEYWORD = "keyword"  # name=value in a Python call
    ASSIGNMENT = "assignment"  # args.name = value, or a field's default in a class
    DICT = "dict"  # "name": value in a Python dict
    YAML = "yaml"
    JSON = "json"
    FLAG = "flag"  # --name value, --name=value, or name=value on a command line


class Moment(Enum):
    """When an argument gets its value. Only the constructor checks what it is given."""

    CONSTRUCTED = "constructed"
    ASSIGNED = "assigned"
    AFTER_TRAINER = "after the Trainer was built"


@record
class Argument:
    """In `bs = 4; f(size=bs)`, `key` is `size`, `text` is `bs` and `literal` is `4`."""

    name: str
    value: Value[object]  # None, bool, number, str, list, dict or Opaque, nested freely
    syntax: Syntax
    key: Span | None = None  # the bare name, without quotes or dashes
    text: Span | None = None  # the value as it is written there, with its quotes
    literal: Span | None = None  # the one literal that it is a copy of, in any file
    moment: Moment = Moment.CONSTRUCTED
    replaces: "Argument | None" = None  # what an assignment or a flag overrode
    nested: "Arguments | None" = None  # the entries of a mapping, each with its place

    @property
    def span(self) -> Span | None:
        """Name and value together."""
        if self.key and self.text and self.key[:2] == self.text[:2]:
            return self.key.through(self.text)
        return self.key or self.text


@record
class Arguments:
    """The typed getters give `default` only where nothing can have set the argument."""

    given: Mapping[str, Argument] = field(default_factory=dict)
    hidden: Value[object] | None = None  # an unknown that may supply any other argument
    unfinished: Mapping[str, Value[object]] = field(default_factory=dict)  # half-typed names, as unknowns
    doubted: Mapping[str, Value[object]] = field(default_factory=dict)  # what a misspelt name may be for

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def get(self, name: str, default: object = None) -> Value[object]:
        if argument := self.given.get(name):
            return argument.value
        for start, why in self.unfinished.items():
            if name.startswith(start):
                return why
        return self.doubted.get(name) or self.hidden or exact(default, DEFAULT)

    def is_unset(self, name: str) -> bool:
        """Known to be absent, empty or zero."""
        value = self.get(name)
        return value.known and not value.value

    def integer(self, name: str, default: int | None = None) -> Value[int]:
        return self._typed(name, default, _integer, "a whole number")

    def number(self, name: str, default: float | None = None) -> Value[float]:
        return self._typed(name, default, _number, "a number")

    def flag(self, name: str, default: bool | None = None) -> Value[bool]:
        return self._typed(name, default, _flag, "true or false")

    def text(self, name: str, default: str | None = None) -> Value[str]:
        return self._typed(name, default, _text, "text")

    def section(self, name: str) -> "Arguments":
        """The entries of the mapping under `name`."""
        argument, whole = self.given.get(name), self.get(name)
        if argument and argument.nested:
            return argument.nested
        if argument and isinstance(whole.value, dict):
            entries = {
                key: Argument(key, whole.carrying(value), argument.syntax)
                for key, value in whole.value.items()
            }
            return Arguments(entries)
        if whole.known and whole.value is None:
            return Arguments()
        why = unknown(ArgumentOrigin.OTHER_TYPE(name, "a mapping"), whole.span)
        return Arguments(hidden=why if whole.known else whole)

    def overridden_by(self, later: "Arguments") -> "Arguments":
        given = dict(self.given)
        if later.hidden:
            given = {name: replace(old, value=later.hidden) for name, old in given.items()}
        for name, new in later.given.items():
            given[name] = replace(new, replaces=self.given[name]) if name in self else new
        unfinished, doubted = {**self.unfinished, **later.unfinished}, {**self.doubted, **later.doubted}
        return Arguments(given, later.hidden or self.hidden, unfinished, doubted)

    def _typed(
        self, name: str, default: T | None, convert: Callable[[object], T | None], kind: str
    ) -> Value[T]:
        given = self.get(name, default)
        if given.value is None:
            return given.carrying(None)
        if (converted := convert(given.value)) is not None:
            return given.carrying(converted)
        if isinstance(given.value, Opaque):
            return unknown(ArgumentOrigin.AT_RUN_TIME(name), given.span)
        if len(shown := repr(given.value)) > MAX_QUOTE_LENGTH:
            return unknown(ArgumentOrigin.OTHER_TYPE(name, kind), given.span)
        return unknown(ArgumentOrigin.OTHER_VALUE(name, shown, kind), given.span)


def _number(value: object) -> float | None:
    """Text counts when it spells a number, since argument parsers convert it."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < 1e30 and math.isfinite(value) else None


def _integer(value: object) -> int | None:
    number = _number(value)
    return int(number) if number is not None and number == int(number) else None


def _flag(value: object) -> bool | None:
    if isinstance(value, str):
        return _TRUTH.get(value.lower())
    return bool(value) if isinstance(value, int) else None


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
