"""A call's arguments, each with the place where it is written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from steplint.model.arguments import Moment, Syntax
from steplint.python.values.base import NONE, AbstractValue, Const, Unknown, invalidate, join
from steplint.python.values.heap import ABSENT
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter


class Binding(NamedTuple):
    """A keyword, a dict's entry or an attribute. `key` and `text` are as in `Argument`."""

    value: AbstractValue
    syntax: Syntax = Syntax.KEYWORD
    key: Span | None = None
    text: Span | None = None
    optional: bool = False  # only some paths set it
    moment: Moment = Moment.CONSTRUCTED
    replaces: Binding | None = None

    def holding(self, value: AbstractValue) -> Binding:
        return Binding(value, *self[1:])


def join_slots(values: list[Any], span: Span | None) -> Any:
    """Joins what several paths left in one cell: things or entries, or nothing."""
    present = [value for value in values if value is not ABSENT]
    if not isinstance(present[0], Binding):
        return join(present, span)
    latest = max(present, key=lambda entry: entry.key.order if entry.key else ())
    optional = len(present) < len(values) or any(entry.optional for entry in present)
    return latest._replace(value=join([entry.value for entry in present], span), optional=optional)


class Call:
    __slots__ = ("anchor", "hidden", "interpreter", "keywords", "positional", "span", "spread")

    def __init__(
        self,
        interpreter: Interpreter,
        span: Span,
        positional: list[Binding],
        keywords: dict[str, Binding],
        anchor: Span | None = None,
    ) -> None:
        self.interpreter = interpreter
        self.span = span
        self.anchor = anchor or span  # the callee
        self.positional = positional
        self.keywords = keywords
        self.spread: Unknown | None = None  # an unresolved `*args`, after `positional`
        self.hidden: Unknown | None = None  # an unresolved `**kwargs`

    @property
    def args(self) -> list[AbstractValue]:
        return [entry.value for entry in self.positional]

    def values(self) -> Iterator[AbstractValue]:
        return (entry.value for entry in (*self.positional, *self.keywords.values()))

    def find(self, position: int | None, name: str = "") -> AbstractValue | None:
        """An argument by position or name; None if it is surely not given."""
        if position is not None and position < len(self.positional):
            return self.positional[position].value
        if entry := self.keywords.get(name):
            if entry.optional:
                return Unknown(f"{name} is only given on some paths", entry.key)
            return entry.value
        return (self.spread if position is not None else None) or (self.hidden if name else None)

    def get(self, position: int | None, name: str = "", default: object = None) -> AbstractValue:
        """As `find`, with the parameter's scalar default."""
        return self.find(position, name) or (NONE if default is None else Const(default, "library default"))

    def with_arguments(self, positional: list[Binding], keywords: dict[str, Binding] | None = None) -> Call:
        """The same place and unresolved parts, with other arguments."""
        keywords = self.keywords if keywords is None else keywords
        call = Call(self.interpreter, self.span, positional, keywords, self.anchor)
        call.spread, call.hidden = self.spread, self.hidden
        return call

    def invoke(self, function: AbstractValue, *args: AbstractValue) -> AbstractValue:
        """Calls a function that was given as an argument."""
        return function.call(
            Call(self.interpreter, self.span, [Binding(arg) for arg in args], {}, self.anchor)
        )

    def unknown(self, why: str) -> Unknown:
        return Unknown(why, self.span, pure=True)

    def escape_functions(self) -> None:
        """The callee changes none of its arguments, but may call those that are functions."""
        for entry in (*self.positional, *self.keywords.values()):
            entry.value.escape(self.span)

    def out_of_sight(self, callee: str) -> Unknown:
        """The callee may do anything to its arguments, and return anything."""
        invalidate(self.values(), Unknown(f"{callee} may have changed it", self.span))
        return Unknown(f"it comes from {callee}", self.span)
