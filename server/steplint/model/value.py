"""A value with how sure it is and where it came from."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum
from typing import Any, Generic, TypeVar

from steplint.model.origin import Origin
from steplint.model.record import record
from steplint.text.span import Span

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


class Certainty(IntEnum):
    """From most to least certain."""

    EXACT = 0
    ASSUMED = 1
    AT_MOST = 2
    UNKNOWN = 3
    ESTIMATE = 4  # of memory and disk alone, from which nothing else is derived

    def __str__(self) -> str:
        return self.name.lower()


@record
class Value(Generic[T_co]):
    """`value` is None when unknown, and then `origin` says what is missing.

    Python's own `None` is a known value: ask `known`, where that can be meant.
    """

    value: T_co | None
    certainty: Certainty
    origin: Origin
    span: Span | None = None  # the place that `origin` speaks of
    assumes: frozenset[str] = frozenset()  # names of the assumed facts that it rests on
    candidates: tuple["Value[object]", ...] = ()  # what an unknown value may be

    @property
    def known(self) -> bool:
        return self.certainty is not Certainty.UNKNOWN

    def carrying(self, value: T | None) -> "Value[T]":
        """Another value with the same certainty and origin."""
        return Value(value, self.certainty, self.origin, self.span, self.assumes, self.candidates)


@record
class Opaque:
    """An object that steplint cannot look inside, such as a model or a callback."""

    name: str = ""  # the dotted name that made it, when known
    keywords: Mapping[str, Value[object]] = field(default_factory=dict)


def exact(value: T, origin: Origin, span: Span | None = None) -> Value[T]:
    return Value(value, Certainty.EXACT, origin, span)


def assumed(value: T, fact: str, origin: Origin, span: Span | None = None) -> Value[T]:
    return Value(value, Certainty.ASSUMED, origin, span, frozenset({fact}))


def unknown(why: Origin, span: Span | None = None) -> Value[Any]:
    return Value(None, Certainty.UNKNOWN, why, span)


def derived(value: T, origin: Origin, *inputs: Value[object], span: Span | None = None) -> Value[T]:
    """A result that is as certain as the least certain of its inputs."""
    for given in inputs:
        if not given.known:
            return given.carrying(None)
    certainty = max((given.certainty for given in inputs), default=Certainty.EXACT)
    assumes = frozenset[str]().union(*(given.assumes for given in inputs))
    return Value(value, certainty, origin, span, assumes)
