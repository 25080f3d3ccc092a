"""Lists, tuples, sets and ranges: their members where those are in sight, else their length."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from steplint.model.dataset import Dataset
from steplint.model.origin import Origin
from steplint.model.value import Certainty, Value, derived, unknown
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Union,
    Unknown,
    computed,
    constant_of,
    escape,
    join,
    lift,
    options_of,
    result_of,
    weakened,
)
from steplint.python.values.heap import ABSENT, HeapObject
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

MAX_MEMBERS = 512  # a longer list is known by its length alone

ZERO = Const(0)
_COUNTED = PythonOrigin.LENGTH("list")


class _Members(AbstractValue):
    """The contents of a list at one moment, or without `complete` some of what it holds."""

    __slots__ = ("complete", "values")

    def __init__(self, values: tuple[AbstractValue, ...], complete: bool = True) -> None:
        self.values = values
        self.complete = complete

    def held(self) -> Sequence[AbstractValue]:
        return self.values


_UNSEEN = _Members((), complete=False)


class ListStore(HeapObject):
    """Slots: `members`, `length`, and `added`, which counts appends so that loops can multiply them."""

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
        self.kind = kind  # list, tuple or set
        self.span = span or interpreter.span
        self.identity = ""
        self.typical: tuple[AbstractValue, AbstractValue] | None = (
            None  # stands for each member, at that length
        )
        members = _Members(tuple(values), len(values) <= MAX_MEMBERS)
        length = Const(len(values), _COUNTED, self.span)
        self.store = ListStore(interpreter.heap, {"members": members, "length": length, "added": ZERO})

    @classmethod
    def sized(
        cls, interpreter: Interpreter, length: Value[int], identity: str = "", kind: str = "list"
    ) -> SequenceValue:
        """A list whose members are out of sight. `identity` is as in `Dataset`."""
        if length.known and not (isinstance(length.value, int) and length.value >= 0):
            length = unknown(PythonOrigin.NOT_A_LENGTH(), length.span)
        items = cls(interpreter, (), kind)
        items.identity = identity
        items.store.slots.update(members=_UNSEEN, length=lift(length))
        return items

    @classmethod
    def copy_of(cls, value: AbstractValue, interpreter: Interpreter, kind: str = "list") -> SequenceValue:
        value = value.iterated(interpreter)
        if (members := value.members() if kind == "set" else in_order(value)) is not None:
            return cls(interpreter, members, kind)
        identity = value.dataset(interpreter).identity
        return cls.sized(interpreter, value.length(interpreter), identity, kind).holding(
            *_contents(value, interpreter)
        )

    def members(self) -> Sequence[AbstractValue] | None:
        members = self.store.slots["members"]
        return members.values if isinstance(members, _Members) and members.complete else None

    def possible_members(self) -> Sequence[tuple[AbstractValue, bool]] | None:
        """Any of a set's members may come first or last, as if any other could be left out."""
        members = self.members()
        return None if members is None else [(member, True) for member in members]

    def still_gives(self, index: int, contents: AbstractValue) -> bool:
        """Whether a loop that started on `contents` goes on as it would have."""
        return self.contents is contents

    def held(self) -> Sequence[AbstractValue]:
        found: dict[AbstractValue, None] = {}
        waiting = [self.contents]
        while waiting:
            for value in options_of(waiting.pop()):
                if value not in found:
                    found[value] = None
                    waiting += value.values if isinstance(value, _Members) else ()
        return [value for value in found if not isinstance(value, Const | Unknown | _Members)]

    def called_back(self, call: Call) -> None:
        for member in self.held():
            if not isinstance(member, SequenceValue):
                member.called_back(call)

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
        return length.truth()

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        if self.typical and self.typical[1] is self.store.slots["length"]:
            return self.typical[0]
        if isinstance(self.contents, Unknown):
            return self.contents.any_member(interpreter)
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
            return join([*members, key.unknown()], interpreter.span)
        return self.contents if isinstance(self.contents, Unknown) else super().item(key, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        index, members = constant_of(key), self.members()
        if self.kind != "list":
            interpreter.risks += 1
        elif members is not None and isinstance(index, int) and -len(members) <= index < len(members):
            changed = list(members)
            changed[index] = entry.value
            self.store.set("members", _Members(tuple(changed)))
        elif not isinstance(index, int) and not isinstance(key, Unknown):  # it may be a slice
            super().set_item(key, entry, interpreter)
        else:
            interpreter.risks += 1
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
                    interpreter,
                    derived((length.value or 0) * max(times, 0), length.origin, length),
                    kind=self.kind,
                ).holding(self.contents)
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
            call.escape_functions()
            self.holding()
        elif name == "insert":
            self._add(call.args, Const(1), call.span, in_order=False)
        elif name == "add" and self.kind == "set":
            self._add(call.args, Const(1, certainty=Certainty.AT_MOST), call.span, in_order=False)
        elif name == "pop" and self.kind == "list" and (taken := self._pop(call)):
            return taken
        elif name in ("index", "count", "union", "intersection", "difference", "issubset"):
            call.escape(*self.held(), *(member for given in call.args for member in given.held()))
            return call.pure()
        else:
            return super().method(name, call)
        return NONE

    def _pop(self, call: Call) -> AbstractValue | None:
        members, index = list(self.members() or ()), constant_of(call.get(0, default=-1))
        if not isinstance(index, int) or not -len(members) <= index < len(members):
            return None
        taken = members.pop(index)
        self.store.set("members", _Members(tuple(members)))
        self.store.set("length", Const(len(members), _COUNTED, self.span))
        self.store.set("added", Unknown(PythonOrigin.CHANGED("pop"), call.span))
        return taken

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
        return SequenceValue.sized(interpreter, bound, kind="set").holding(self.contents)

    def append(self, value: AbstractValue, span: Span) -> None:
        self._add([value], Const(1), span)

    def extend(self, other: AbstractValue, interpreter: Interpreter) -> None:
        other = other.iterated(interpreter)
        members, count = in_order(other), lift(other.length(interpreter))
        self._add(
            _contents(other, interpreter) if members is None else members,
            count,
            interpreter.span,
            members is not None,
        )

    def holding(self, *others: AbstractValue) -> SequenceValue:
        """Its members go out of sight, but a change made through the list must still reach them."""
        members = self.store.slots["members"]
        objects = [other for other in others if not isinstance(other, Const | Unknown)]
        if objects or self.members() is not None:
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
            for slot in ("members", "length", "added"):
                if not isinstance(self.store.slots[slot], Unknown):
                    self.store.set(slot, why)
            self.store.watch(self)
            self.store.heap.settle(self, why)
        return (members,)


def in_order(value: AbstractValue) -> Sequence[AbstractValue] | None:
    """Its members, if their order is known too."""
    members = value.members()
    return None if members and members[1:] and getattr(value, "kind", "") == "set" else members


def _contents(value: AbstractValue, interpreter: Interpreter) -> list[AbstractValue]:
    is_plain = isinstance(value, SequenceValue) and not isinstance(value.contents, Unknown)
    return (
        [value.contents] if isinstance(value, SequenceValue) and is_plain else [value.any_member(interpreter)]
    )


class Iterator(SequenceValue):
    """What an iterator would give if it were used up at once. That holds once, while its sources stay."""

    __slots__ = ("is_new", "sources")

    is_lazy = True

    def __init__(
        self, made: SequenceValue, interpreter: Interpreter, sources: Sequence[AbstractValue]
    ) -> None:
        super().__init__(interpreter, (), "iterator")
        self.store.slots.update(made.store.slots)
        self.identity, self.typical, self.is_new = made.identity, made.typical, True
        self.sources = [
            (source, dict(source.store.slots) if hasattr(source, "store") else {}) for source in sources
        ]

    @property
    def is_current(self) -> bool:
        return all(_is_unchanged(source, slots) for source, slots in self.sources)

    def still_gives(self, index: int, contents: AbstractValue) -> bool:
        return self.contents is contents and (not index or self.is_current)

    def truth(self) -> bool | None:
        return True

    def used(self, interpreter: Interpreter) -> AbstractValue:
        if self.is_new:
            self.is_new = False
        elif "used" in self.store.slots or not self.is_current:
            why = Unknown(PythonOrigin.ITERATOR(), interpreter.span)
            escape([member for source, _ in self.sources for member in source.held()], why, interpreter)
            escape(self.invalidate(why), why, interpreter)
        else:
            self.store.set("used", NONE)
        return self


def _is_unchanged(source: AbstractValue, slots: dict[Any, Any]) -> bool:
    if hasattr(source, "store"):
        return source.store.slots == slots and getattr(source, "is_current", True)
    return not hasattr(source, "scope") and not hasattr(source, "attributes") and not source.held()


def lazily(
    call: Call, produce: Callable[[], AbstractValue], sources: Sequence[AbstractValue]
) -> AbstractValue:
    """An iterator over what `produce` gives."""
    made = deferred(call, produce, sources)
    return Iterator(made, call.interpreter, sources) if isinstance(made, SequenceValue) else made


def deferred(
    call: Call, produce: Callable[[], AbstractValue], sources: Sequence[AbstractValue]
) -> AbstractValue:
    """What `produce` gives. Its effects may come at any time, in part, or never."""
    interpreter, heap = call.interpreter, call.interpreter.heap
    mark = heap.mark()
    made = produce()
    why = call.unknown(PythonOrigin.ITERATOR())
    writes = [write for write in heap.history(mark) if write[0] is not heap.escaped and write[1] != "used"]
    for store, key, old in writes:
        store.set(key, weakened(old, store.slots.get(key, ABSENT), why, interpreter))
    for source in sources if writes else ():
        source.called_back(call)
    return made


def _sum(first: AbstractValue, second: AbstractValue, span: Span) -> AbstractValue:
    if not (isinstance(first, Const) and isinstance(second, Const)):
        return computed(lambda a, b: a + b, (first, second), span)
    if first.constant + second.constant >= 2**63:
        return Unknown(PythonOrigin.TOO_LARGE(), span)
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

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.why


def sliced(length: Value[int], part: slice, span: Span) -> Value[int]:
    """The length of a slice of something of that length."""
    if length.value is not None:
        count = len(range(length.value)[part])
        if length.certainty is Certainty.AT_MOST and (part.start or 0) < 0 and (part.stop or -1) >= 0:
            return unknown(PythonOrigin.FROM_BOUND(length.origin), span)
        return derived(count, PythonOrigin.SLICE(length.value), length, span=span)
    if part.stop is not None and min(part.start or 0, part.stop, part.step or 1) >= 0:
        cap = len(range(min(part.stop, 2**62))[part])
        return Value(cap, Certainty.AT_MOST, PythonOrigin.SLICE_LIMIT(), span)
    return length
