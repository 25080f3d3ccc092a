"""Lists, tuples, sets and ranges: their members where those are in sight, else their length."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, Value, derived, exact
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Const,
    Union,
    Unknown,
    computed,
    constant_of,
    invalidate,
    join,
    lift,
    result_of,
)
from steplint.python.values.calls import Binding, Call
from steplint.python.values.heap import HeapObject
from steplint.text.phrases import counted
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter

MAX_MEMBERS = 512  # a longer list is known by its length alone

ZERO = Const(0)


class _Members(AbstractValue):
    """The contents of a list at one moment, or without `complete` some of what it holds."""

    __slots__ = ("complete", "values")

    def __init__(self, values: tuple[AbstractValue, ...], complete: bool = True) -> None:
        self.values = values
        self.complete = complete

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return self.values


_UNSEEN = Unknown("the list's members are only known at run time", pure=True)


class ListStore(HeapObject):
    """Cells: `members`, `length`, and `added`, which counts appends so that loops can multiply them."""

    __slots__ = ()

    def grow(self, count: AbstractValue, span: Span) -> None:
        self.set("length", _sum(self.slots["length"], count, span))
        self.set("added", _sum(self.slots["added"], count, span))


class SequenceValue(AbstractValue):
    __slots__ = ("identity", "kind", "span", "store", "typical")

    def __init__(
        self,
        interpreter: Interpreter,
        values: Sequence[AbstractValue],
        kind: str = "list",
        span: Span | None = None,
    ):
        self.kind = kind  # list, tuple, set or iterator
        self.span = span or interpreter.span
        self.identity = ""
        self.typical: tuple[AbstractValue, AbstractValue] | None = (
            None  # stands for each member, at that length
        )
        members = _Members(tuple(values), len(values) <= MAX_MEMBERS)
        length = Const(len(values), "the length of a list in the code", self.span)
        self.store = ListStore(interpreter.heap, {"members": members, "length": length, "added": ZERO})

    @classmethod
    def sized(
        cls, interpreter: Interpreter, length: Value[int], identity: str = "", kind: str = "list"
    ) -> SequenceValue:
        """A list whose members are out of sight. `identity` is as in `Dataset`."""
        if length.known and not (isinstance(length.value, int) and length.value >= 0):
            length = Unknown("its length is not a whole number", length.span).to_value()
        items = cls(interpreter, (), kind)
        items.identity = identity
        items.store.slots.update(members=_UNSEEN, length=lift(length))
        return items

    @classmethod
    def copy_of(cls, value: AbstractValue, interpreter: Interpreter, kind: str = "list") -> SequenceValue:
        if (members := value.members()) is not None:
            return cls(interpreter, members, kind)
        identity = value.dataset(interpreter).identity
        return cls.sized(interpreter, value.length(interpreter), identity, kind).holding(*_contents(value))

    def members(self) -> Sequence[AbstractValue] | None:
        members = self.store.slots["members"]
        return members.values if isinstance(members, _Members) and members.complete else None

    def length(self, interpreter: Interpreter) -> Value[int]:
        length: AbstractValue = self.store.slots["length"]
        return length.to_value()

    def dataset(self, interpreter: Interpreter) -> Dataset:
        # A place would change with every edit above it; what a literal list holds does not.
        members = self.members()
        return Dataset(
            self.length(interpreter), self.identity or (f"list of {len(members)}" if members else "")
        )

    def truth(self) -> bool | None:
        length: AbstractValue = self.store.slots["length"]
        return True if self.kind == "iterator" else length.truth()

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        if self.typical and self.typical[1] is self.store.slots["length"]:
            return self.typical[0]
        # What is done through the stand-in would not reach the members themselves.
        invalidate([self.contents], Unknown("a loop may have changed it", interpreter.span))
        return super().any_member(interpreter)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        index, members = constant_of(key), self.members()
        if isinstance(key, Union):
            return key.each(lambda option: self.item(option, interpreter))
        if isinstance(index, slice) and index.step != 0:
            if members is not None:
                return SequenceValue(interpreter, members[index], self.kind)
            identity = self.identity and f"{self.identity}[{index.start}:{index.stop}:{index.step}]"
            return SequenceValue.sized(
                interpreter, sliced(self.length(interpreter), index, interpreter.span), identity, self.kind
            ).holding(self.contents)
        if members is not None and isinstance(index, int) and -len(members) <= index < len(members):
            return members[index]
        if isinstance(key, UnknownSlice):
            return SequenceValue.sized(interpreter, key.why.to_value(), kind=self.kind).holding(self.contents)
        if members and not isinstance(key, Const):
            return join([*members, key.unknown("the index is only known at run time")], interpreter.span)
        return self._unseen_member(interpreter)

    def _unseen_member(self, interpreter: Interpreter) -> AbstractValue:
        self.any_member(interpreter)
        return _UNSEEN

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        index, members = constant_of(key), self.members()
        if members is not None and isinstance(index, int) and -len(members) <= index < len(members):
            changed = list(members)
            changed[index] = entry.value
            self.store.set("members", _Members(tuple(changed)))
        elif isinstance(index, slice) or isinstance(key, UnknownSlice):
            self.invalidate(Unknown("a slice of the list is replaced", interpreter.span))
        else:
            self.holding(entry.value)

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        mine, theirs, times = self.members(), other.members(), constant_of(other)
        if self.kind == "set":
            return None
        if operator == "+" and isinstance(other, SequenceValue):
            if mine is not None and theirs is not None:
                return SequenceValue(interpreter, [*mine, *theirs], self.kind)
            total = _sum(lift(self.length(interpreter)), lift(other.length(interpreter)), interpreter.span)
            identity = self.identity and other.identity and f"{self.identity} + {other.identity}"[:500]
            return SequenceValue.sized(interpreter, total.to_value(), identity, self.kind).holding(
                self.contents, other.contents
            )
        if operator == "*" and isinstance(times, int) and times < 2**63:
            if mine is not None and len(mine) * times <= MAX_MEMBERS:
                return SequenceValue(interpreter, list(mine) * max(times, 0), self.kind)
            length = self.length(interpreter)
            if (length.value or 0) < 2**63:
                return SequenceValue.sized(
                    interpreter, derived((length.value or 0) * max(times, 0), length.origin, length)
                )
        return None

    def method(self, name: str, call: Call) -> AbstractValue:
        if self.kind == "list" and name in ("append", "extend") and call.positional:
            given = call.get(0)
            if name == "append":
                self.append(given, call.span)
            else:
                self.extend(given, call.interpreter)
        elif name == "copy":
            return SequenceValue.copy_of(self, call.interpreter, self.kind)
        elif name in ("sort", "reverse"):
            self.holding()
        elif name == "insert":
            self._add(call.args, Const(1), call.span, in_order=False)
        else:
            if name not in ("index", "count", "union", "intersection", "difference", "issubset"):
                self.invalidate(Unknown(f"the list is changed by {name}()", call.span))
            return super().method(name, call)
        return NONE

    def as_set(self, interpreter: Interpreter) -> SequenceValue:
        members = self.members()
        if members is not None and all(
            isinstance(constant_of(member), int | float | str) for member in members
        ):
            return SequenceValue(
                interpreter, list({constant_of(member): member for member in members}.values()), "set"
            )
        length = self.length(interpreter)
        bound = Value(length.value, max(length.certainty, Certainty.AT_MOST), length.origin, length.span)
        return SequenceValue.sized(interpreter, bound, kind="set")

    def append(self, value: AbstractValue, span: Span) -> None:
        self._add([value], Const(1), span)

    def extend(self, other: AbstractValue, interpreter: Interpreter) -> None:
        members, count = other.members(), lift(other.length(interpreter))
        self._add(
            _contents(other) if members is None else members, count, interpreter.span, members is not None
        )

    def holding(self, *others: AbstractValue) -> SequenceValue:
        """Its members go out of sight, but a change made through the list must still reach them."""
        members = self.store.slots["members"]
        objects = [other for other in others if not isinstance(other, Const | Unknown)]
        if objects or isinstance(members, _Members):
            self.store.set("members", _Members((members, *objects), complete=False))
        return self

    @property
    def contents(self) -> AbstractValue:
        members: AbstractValue = self.store.slots["members"]
        return members

    def _add(
        self, values: Sequence[AbstractValue], count: AbstractValue, span: Span, in_order: bool = True
    ) -> None:
        members = self.members()
        if members is None or not in_order or len(members) + len(values) > MAX_MEMBERS:
            self.holding(*values)
        else:
            self.store.set("members", _Members((*members, *values)))
        self.store.grow(count, span)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        members = self.store.slots["members"]
        if self.kind != "tuple":
            for cell in ("members", "length", "added"):
                self.store.set(cell, why)
        return (members,)


def _contents(value: AbstractValue) -> list[AbstractValue]:
    return [value.contents] if isinstance(value, SequenceValue) else []


def _sum(first: AbstractValue, second: AbstractValue, span: Span) -> AbstractValue:
    if not (isinstance(first, Const) and isinstance(second, Const)):
        return computed(lambda a, b: a + b, (first, second), span)
    if first.constant + second.constant >= 2**63:
        return Unknown("the list is too long to count", span)
    larger = second if second.constant > max(first.constant, 1) else first
    certainty, assumes = max(first.certainty, second.certainty), first.assumes | second.assumes
    return Const(first.constant + second.constant, larger.origin, larger.span, None, certainty, assumes)


class Range(AbstractValue):
    __slots__ = ("numbers", "source")

    def __init__(self, numbers: range, source: Const) -> None:
        self.numbers = numbers
        self.source = source  # how certain its bounds are: with `at_most`, the stop may be lower

    def members(self) -> Sequence[AbstractValue] | None:
        if self.source.bounded or len(self.numbers) > MAX_MEMBERS:
            return None
        return [result_of(number, (self.source,), self.source.span) for number in self.numbers]

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.source.to_value().carrying(len(self.numbers))

    def dataset(self, interpreter: Interpreter) -> Dataset:
        return Dataset(self.length(interpreter), repr(self.numbers))


class UnknownSlice(AbstractValue):
    """`a:b` with a bound that is not known. A known slice is a `Const`."""

    __slots__ = ("why",)

    def __init__(self, why: Unknown) -> None:
        self.why = why

    def to_value(self) -> Value[Any]:
        return self.why.to_value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self.why


def sliced(length: Value[int], part: slice, span: Span) -> Value[int]:
    """The length of a slice of something of that length."""
    if length.value is not None:
        count = len(range(length.value)[part])
        if length.certainty is Certainty.AT_MOST and (part.start or 0) < 0 and (part.stop or -1) >= 0:
            return Unknown("it is a slice of a list of uncertain length", span).to_value()
        return derived(count, f"a slice of {counted(length.value, 'item')}", length, span=span)
    if part.stop is not None and min(part.start or 0, part.stop, part.step or 1) >= 0:
        cap = exact(len(range(min(part.stop, 2**62))[part]), "the slice in the code", span)
        return Value(cap.value, Certainty.AT_MOST, cap.origin, span)
    return length
