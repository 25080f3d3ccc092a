"""Lists, tuples, sets and ranges: their members where those are in sight, else their length."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, Value, derived, exact
from steplint.python.values.base import (
    NONE,
    Either,
    Known,
    Thing,
    Unknown,
    computed,
    constant_of,
    forget,
    join,
    lift,
    result_of,
)
from steplint.python.values.calls import Call, Entry
from steplint.python.values.heap import Store
from steplint.text.phrases import counted
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import World

MOST_MEMBERS = 512  # a longer list is known by its length alone

ZERO = Known(0)


class _Members(Thing):
    """The contents of a list at one moment, or without `complete` some of what it holds."""

    __slots__ = ("complete", "things")

    def __init__(self, things: tuple[Thing, ...], complete: bool = True) -> None:
        self.things = things
        self.complete = complete

    def forget(self, why: Unknown) -> Iterable[Thing]:
        return self.things


_UNSEEN = Unknown("the list's members are only known at run time", harmless=True)


class ListStore(Store):
    """Cells: `members`, `length`, and `added`, which counts appends so that loops can multiply them."""

    __slots__ = ()

    def grow(self, count: Thing, span: Span) -> None:
        self.set("length", _sum(self.cells["length"], count, span))
        self.set("added", _sum(self.cells["added"], count, span))


class Items(Thing):
    __slots__ = ("identity", "kind", "span", "store", "typical")

    def __init__(self, world: World, things: Sequence[Thing], kind: str = "list", span: Span | None = None):
        self.kind = kind  # list, tuple, set or iterator
        self.span = span or world.span
        self.identity = ""
        self.typical: tuple[Thing, Thing] | None = None  # stands for each member, at that length
        members = _Members(tuple(things), len(things) <= MOST_MEMBERS)
        length = Known(len(things), "the length of a list in the code", self.span)
        self.store = ListStore(world.heap, {"members": members, "length": length, "added": ZERO})

    @classmethod
    def sized(cls, world: World, length: Value[int], identity: str = "", kind: str = "list") -> Items:
        """A list whose members are out of sight. `identity` is as in `Dataset`."""
        if length.known and not (isinstance(length.value, int) and length.value >= 0):
            length = Unknown("its length is not a whole number", length.span).value()
        items = cls(world, (), kind)
        items.identity = identity
        items.store.cells.update(members=_UNSEEN, length=lift(length))
        return items

    @classmethod
    def copy_of(cls, thing: Thing, world: World, kind: str = "list") -> Items:
        if (members := thing.members()) is not None:
            return cls(world, members, kind)
        identity = thing.dataset(world).identity
        return cls.sized(world, thing.length(world), identity, kind).holding(*_contents(thing))

    def members(self) -> Sequence[Thing] | None:
        members = self.store.cells["members"]
        return members.things if isinstance(members, _Members) and members.complete else None

    def length(self, world: World) -> Value[int]:
        length: Thing = self.store.cells["length"]
        return length.value()

    def dataset(self, world: World) -> Dataset:
        # A place would change with every edit above it; what a literal list holds does not.
        members = self.members()
        return Dataset(self.length(world), self.identity or (f"list of {len(members)}" if members else ""))

    def truth(self) -> bool | None:
        length: Thing = self.store.cells["length"]
        return True if self.kind == "iterator" else length.truth()

    def any_member(self, world: World) -> Thing:
        if self.typical and self.typical[1] is self.store.cells["length"]:
            return self.typical[0]
        # What is done through the stand-in would not reach the members themselves.
        forget([self.contents], Unknown("a loop may have changed it", world.span))
        return super().any_member(world)

    def item(self, key: Thing, world: World) -> Thing:
        index, members = constant_of(key), self.members()
        if isinstance(key, Either):
            return key.each(lambda option: self.item(option, world))
        if isinstance(index, slice) and index.step != 0:
            if members is not None:
                return Items(world, members[index], self.kind)
            identity = self.identity and f"{self.identity}[{index.start}:{index.stop}:{index.step}]"
            return Items.sized(
                world, sliced(self.length(world), index, world.span), identity, self.kind
            ).holding(self.contents)
        if members is not None and isinstance(index, int) and -len(members) <= index < len(members):
            return members[index]
        if isinstance(key, UnknownSlice):
            return Items.sized(world, key.why.value(), kind=self.kind).holding(self.contents)
        if members and not isinstance(key, Known):
            return join([*members, key.unknown("the index is only known at run time")], world.span)
        return self._unseen_member(world)

    def _unseen_member(self, world: World) -> Thing:
        self.any_member(world)
        return _UNSEEN

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        index, members = constant_of(key), self.members()
        if members is not None and isinstance(index, int) and -len(members) <= index < len(members):
            changed = list(members)
            changed[index] = entry.thing
            self.store.set("members", _Members(tuple(changed)))
        elif isinstance(index, slice) or isinstance(key, UnknownSlice):
            self.forget(Unknown("a slice of the list is replaced", world.span))
        else:
            self.holding(entry.thing)

    def operate(self, operator: str, other: Thing, world: World) -> Thing | None:
        mine, theirs, times = self.members(), other.members(), constant_of(other)
        if self.kind == "set":
            return None
        if operator == "+" and isinstance(other, Items):
            if mine is not None and theirs is not None:
                return Items(world, [*mine, *theirs], self.kind)
            total = _sum(lift(self.length(world)), lift(other.length(world)), world.span)
            identity = self.identity and other.identity and f"{self.identity} + {other.identity}"[:500]
            return Items.sized(world, total.value(), identity, self.kind).holding(
                self.contents, other.contents
            )
        if operator == "*" and isinstance(times, int) and times < 2**63:
            if mine is not None and len(mine) * times <= MOST_MEMBERS:
                return Items(world, list(mine) * max(times, 0), self.kind)
            length = self.length(world)
            if (length.value or 0) < 2**63:
                return Items.sized(world, derived((length.value or 0) * max(times, 0), length.origin, length))
        return None

    def method(self, name: str, call: Call) -> Thing:
        if self.kind == "list" and name in ("append", "extend") and call.positional:
            given = call.get(0)
            if name == "append":
                self.append(given, call.span)
            else:
                self.extend(given, call.world)
        elif name == "copy":
            return Items.copy_of(self, call.world, self.kind)
        elif name in ("sort", "reverse"):
            self.holding()
        elif name == "insert":
            self._add(call.args, Known(1), call.span, in_order=False)
        else:
            if name not in ("index", "count", "union", "intersection", "difference", "issubset"):
                self.forget(Unknown(f"the list is changed by {name}()", call.span))
            return super().method(name, call)
        return NONE

    def as_set(self, world: World) -> Items:
        members = self.members()
        if members is not None and all(
            isinstance(constant_of(member), int | float | str) for member in members
        ):
            return Items(world, list({constant_of(member): member for member in members}.values()), "set")
        length = self.length(world)
        bound = Value(length.value, max(length.certainty, Certainty.AT_MOST), length.origin, length.span)
        return Items.sized(world, bound, kind="set")

    def append(self, thing: Thing, span: Span) -> None:
        self._add([thing], Known(1), span)

    def extend(self, other: Thing, world: World) -> None:
        members, count = other.members(), lift(other.length(world))
        self._add(_contents(other) if members is None else members, count, world.span, members is not None)

    def holding(self, *others: Thing) -> Items:
        """Its members go out of sight, but a change made through the list must still reach them."""
        members = self.store.cells["members"]
        objects = [other for other in others if not isinstance(other, Known | Unknown)]
        if objects or isinstance(members, _Members):
            self.store.set("members", _Members((members, *objects), complete=False))
        return self

    @property
    def contents(self) -> Thing:
        members: Thing = self.store.cells["members"]
        return members

    def _add(self, things: Sequence[Thing], count: Thing, span: Span, in_order: bool = True) -> None:
        members = self.members()
        if members is None or not in_order or len(members) + len(things) > MOST_MEMBERS:
            self.holding(*things)
        else:
            self.store.set("members", _Members((*members, *things)))
        self.store.grow(count, span)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        members = self.store.cells["members"]
        if self.kind != "tuple":
            for cell in ("members", "length", "added"):
                self.store.set(cell, why)
        return (members,)


def _contents(thing: Thing) -> list[Thing]:
    return [thing.contents] if isinstance(thing, Items) else []


def _sum(first: Thing, second: Thing, span: Span) -> Thing:
    if not (isinstance(first, Known) and isinstance(second, Known)):
        return computed(lambda a, b: a + b, (first, second), span)
    if first.constant + second.constant >= 2**63:
        return Unknown("the list is too long to count", span)
    larger = second if second.constant > max(first.constant, 1) else first
    certainty, assumes = max(first.certainty, second.certainty), first.assumes | second.assumes
    return Known(first.constant + second.constant, larger.origin, larger.span, None, certainty, assumes)


class Range(Thing):
    __slots__ = ("numbers", "source")

    def __init__(self, numbers: range, source: Known) -> None:
        self.numbers = numbers
        self.source = source  # how certain its bounds are: with `at_most`, the stop may be lower

    def members(self) -> Sequence[Thing] | None:
        if self.source.bounded or len(self.numbers) > MOST_MEMBERS:
            return None
        return [result_of(number, (self.source,), self.source.span) for number in self.numbers]

    def length(self, world: World) -> Value[int]:
        return self.source.value().carrying(len(self.numbers))

    def dataset(self, world: World) -> Dataset:
        return Dataset(self.length(world), repr(self.numbers))


class UnknownSlice(Thing):
    """`a:b` with a bound that is not known. A known slice is a `Known`."""

    __slots__ = ("why",)

    def __init__(self, why: Unknown) -> None:
        self.why = why

    def value(self) -> Value[Any]:
        return self.why.value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self.why


def sliced(length: Value[int], part: slice, span: Span) -> Value[int]:
    """The length of a slice of something of that length."""
    if length.value is not None:
        count = len(range(length.value)[part])
        if length.certainty is Certainty.AT_MOST and (part.start or 0) < 0 and (part.stop or -1) >= 0:
            return Unknown("it is a slice of a list of uncertain length", span).value()
        return derived(count, f"a slice of {counted(length.value, 'item')}", length, span=span)
    if part.stop is not None and min(part.start or 0, part.stop, part.step or 1) >= 0:
        cap = exact(len(range(min(part.stop, 2**62))[part]), "the slice in the code", span)
        return Value(cap.value, Certainty.AT_MOST, cap.origin, span)
    return length
