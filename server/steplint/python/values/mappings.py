"""Dicts, and everything else that is a set of named entries."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from steplint.model.arguments import Syntax
from steplint.model.dataset import Dataset
from steplint.model.value import Value, exact, unknown
from steplint.python.values.base import (
    NONE,
    Either,
    Known,
    Method,
    Thing,
    Unknown,
    forget,
    join,
    options_of,
)
from steplint.python.values.calls import Call, Entry, join_cells
from steplint.python.values.heap import ABSENT, Store
from steplint.python.values.sequences import MOST_MEMBERS, Items
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import World

HIDDEN = object()  # the cell of an Unknown that may have supplied any other key

ENTRIES_IN_A_STEP = 4  # of effort, when they are copied

_METHODS = frozenset(("get", "pop", "setdefault", "update", "copy", "keys", "values", "items", "clear"))


class Dictionary(Thing):
    """With `dotted`, entries are attributes too, as in OmegaConf."""

    __slots__ = ("dotted", "store")

    def __init__(
        self,
        world: World,
        entries: Mapping[Any, Entry] | None = None,
        hidden: Unknown | None = None,
        dotted: bool = False,
    ) -> None:
        self.store = Store(world.heap, dict(entries or {}))
        self.dotted = dotted
        if hidden:
            self.store.cells[HIDDEN] = hidden

    @classmethod
    def over(cls, store: Store) -> Dictionary:
        """A view of an object's attributes, as `vars` gives."""
        view = cls.__new__(cls)
        view.store, view.dotted = store, False
        return view

    @property
    def hidden(self) -> Unknown | None:
        return self.store.cells.get(HIDDEN)

    @property
    def entries(self) -> dict[Any, Entry]:
        return {key: entry for key, entry in self.store.cells.items() if key is not HIDDEN}

    @property
    def complete(self) -> bool:
        """Whether exactly which keys it has is known."""
        return not self.hidden and not any(entry.optional for entry in self.store.cells.values())

    def find(self, key: Hashable, default: Thing | None = None) -> Thing | None:
        """What `key` holds, or `default` where it is absent."""
        entry: Entry | None = self.store.cells.get(key)
        fallback = self.hidden or default
        if entry is None:
            return fallback
        return join([entry.thing, fallback], entry.key) if entry.optional and fallback else entry.thing

    def has(self, key: Thing) -> bool | None:
        if not isinstance(key, Known) or isinstance(key.constant, slice):
            return None
        if entry := self.store.cells.get(key.constant):
            return None if entry.optional else True
        return None if self.hidden else False

    def item(self, key: Thing, world: World) -> Thing:
        return self._look_up(key, None, world.span)

    def _look_up(self, key: Thing, default: Thing | None, span: Span) -> Thing:
        if isinstance(key, Either):
            return key.each(lambda option: self._look_up(option, default, span))
        if isinstance(key, Known) and not key.bounded and not isinstance(key.constant, slice):
            return self.find(key.constant, default) or Unknown("the dict has no such key", span, True)
        why = key.unknown("the key is only known at run time", span)
        return join([*(entry.thing for entry in self.entries.values()), why], span)

    def attribute(self, name: str, world: World) -> Thing:
        if self.dotted and name not in _METHODS:
            return self.find(name) or Method(self, name)
        return Method(self, name)

    def set_attribute(self, name: str, entry: Entry, world: World) -> None:
        if self.dotted:
            self.store.set(name, entry)

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        if isinstance(key, Either):
            world.each_of(key.options, lambda option: self.set_item(option, entry, world), key.span)
        elif isinstance(key, Known) and not key.bounded and not isinstance(key.constant, slice):
            self.store.set(key.constant, entry)
        else:
            why = Unknown("it is set under a key that is only known at run time", world.span)
            self.blur(why)
            if isinstance(entry.thing, Dictionary):  # a change made through this dict would not reach it
                forget([entry.thing], why)

    def update(self, other: Thing, world: World) -> None:
        entries, hidden = entries_of(other, world)
        if hidden:
            self.blur(hidden)
        for key, entry in entries.items():
            if entry.optional and (old := self.store.cells.get(key)):
                entry = entry._replace(thing=join([old.thing, entry.thing], entry.key), optional=old.optional)
            self.store.set(key, entry)

    def blur(self, why: Unknown) -> None:
        """Any key may have been set."""
        for key, entry in self.entries.items():
            if entry.thing is not why:
                # An object stays among the options, so that a change made through the key reaches it.
                objects = [one for one in options_of(entry.thing) if not isinstance(one, Known | Unknown)]
                self.store.set(key, entry.holding(join([why, *objects], why.span) if objects else why))
        if not self.hidden:
            self.store.set(HIDDEN, why)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        things = [entry.thing for entry in self.entries.values()]
        for key, entry in self.entries.items():
            self.store.set(key, entry.holding(why))
        self.blur(why)
        return things

    def copy(self, world: World) -> Dictionary:
        return Dictionary(world, *entries_of(self, world), self.dotted)

    def operate(self, operator: str, other: Thing, world: World) -> Thing | None:
        if operator != "|":
            return None
        merged = self.copy(world)
        merged.update(other, world)
        return merged

    def truth(self) -> bool | None:
        if self.complete:
            return bool(self.store.cells)
        return any(not entry.optional for entry in self.entries.values()) or None

    def length(self, world: World) -> Value[int]:
        if self.complete:
            return exact(len(self.store.cells), "the length of a dict in the code", world.span)
        return (self.hidden or Unknown("the dict's keys are only known at run time", world.span)).value()

    def dataset(self, world: World) -> Dataset:
        """Several datasets that are trained on together. Other dicts are no dataset at all."""
        things = [entry.thing for entry in self.entries.values()]
        if (
            not self.complete
            or not things
            or any(isinstance(one, Known | Items | Dictionary) for one in things)
        ):
            return Dataset((self.hidden or Unknown("a dict has no rows to count", world.span)).value())
        members = tuple(thing.dataset(world) for thing in things)
        identity = " & ".join(member.identity for member in members)[:500]
        return Dataset(unknown("it is a dict of datasets, not one of them"), identity, members=members)

    def members(self) -> Sequence[Thing] | None:
        if not self.complete:
            return None
        return [Key(key, entry) for key, entry in self.store.cells.items()]

    def possible_members(self) -> Sequence[tuple[Thing, bool]] | None:
        if self.hidden:
            return None
        return [(Key(key, entry), entry.optional) for key, entry in self.store.cells.items()]

    def method(self, name: str, call: Call) -> Thing:
        if name in ("get", "pop", "setdefault"):
            return self._take(name, call)
        if name in ("keys", "values", "items"):
            return self._view(name, call.world)
        if name in ("copy", "to_dict"):
            return self.copy(call.world)
        if name == "update":
            for other in (*call.args, keywords_of(call)):
                self.update(other, call.world)
            return NONE
        self.blur(Unknown(f"the dict is changed by {name}()", call.span))
        return super().method(name, call)

    def _take(self, name: str, call: Call) -> Thing:
        key, default = call.get(0, "key"), call.get(1, "default")
        found = self._look_up(key, default, call.span)
        if name == "pop":
            self.remove(key, call.span)
        elif name == "setdefault" and not self.has(key):
            text = call.positional[1].text if len(call.positional) > 1 else None
            self.set_item(key, Entry(found, Syntax.DICT, None, text), call.world)
        return found

    def remove(self, key: Thing, span: Span) -> None:
        if isinstance(key, Known) and not isinstance(key.constant, slice):
            self.store.set(key.constant, ABSENT)
        else:
            for name, entry in self.entries.items():
                self.store.set(name, entry._replace(optional=True))

    def _view(self, name: str, world: World) -> Thing:
        entries = self.entries
        members: list[Thing] = [entry.thing for entry in entries.values()]
        if why := self.hidden:
            if name != "keys":
                forget(members, Unknown("a loop over the dict may have changed it", world.span))
            return Items.sized(world, unknown(why.why, why.span))
        if name == "keys":
            members = [Key(key, entry) for key, entry in entries.items()]
        elif name == "items":
            members = [
                Items(world, (Key(key, entry), entry.thing), "tuple") for key, entry in entries.items()
            ]
        if self.complete:
            return Items(world, members)
        return _UnsureView(world, members, [entry.optional for entry in entries.values()])


class _UnsureView(Items):
    """The keys, values or items of a dict that has some of them only on some paths."""

    __slots__ = ("possible",)

    def __init__(self, world: World, members: Sequence[Thing], optional: Sequence[bool]) -> None:
        super().__init__(world, members)
        self.possible = list(zip(members, optional, strict=True))
        self.holding().store.set("length", Unknown("the dict's keys depend on a condition", self.span, True))

    def possible_members(self) -> Sequence[tuple[Thing, bool]] | None:
        return self.possible


class Key(Known):
    """A key met by iterating, which remembers its entry so that a copy keeps its place."""

    __slots__ = ("entry",)

    def __init__(self, key: Hashable, entry: Entry) -> None:
        super().__init__(key, span=entry.key)
        self.entry = entry


def entry_for(key: Thing, entry: Entry) -> Entry:
    """In `copy[key] = value` over another dict's items, the original is the place to show."""
    return key.entry if isinstance(key, Key) and key.entry.thing is entry.thing else entry


def keywords_of(call: Call) -> Dictionary:
    """A call's keywords as `**kwargs` receives them."""
    return Dictionary(call.world, call.keywords, call.hidden)


def holder_of(thing: Thing | None) -> Dictionary | None:
    """A dict itself, or the attributes of an object or a class."""
    holder = getattr(thing, "attributes", thing)
    return holder if isinstance(holder, Dictionary) else None


def entries_of(thing: Thing, world: World) -> tuple[dict[Any, Entry], Unknown | None]:
    """What `**thing` or `dict(thing)` gives: the entries in sight, and what may supply others."""
    if isinstance(thing, Dictionary):
        world.steps += len(thing.store.cells) // ENTRIES_IN_A_STEP
        if world.exhausted and len(thing.store.cells) > MOST_MEMBERS:
            return {}, Unknown("the dict is past the limit on effort", world.span)
        return thing.entries, thing.hidden
    if isinstance(thing, Either):
        parts = [entries_of(option, world) for option in options_of(thing)]
        hidden = next((why for _, why in parts if why), None)
        keys = dict.fromkeys(key for entries, _ in parts for key in entries)
        cells = {key: [own.get(key, Entry(why) if why else ABSENT) for own, why in parts] for key in keys}
        return {key: join_cells(values, thing.span) for key, values in cells.items()}, hidden
    why = thing.unknown("its keys are only known at run time", world.span)
    if (pairs := thing.members()) is None:
        return {}, why
    entries = {}
    for pair in pairs:
        parts_of_pair = pair.members() or ()
        if len(parts_of_pair) != 2 or not isinstance(key := parts_of_pair[0], Known):
            return {}, why
        if isinstance(key.constant, slice):
            return {}, why
        entries[key.constant] = entry_for(key, Entry(parts_of_pair[1], Syntax.DICT))
    return entries, None
