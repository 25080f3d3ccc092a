"""Dicts, and everything else that is a set of named entries."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from steplint.model.arguments import Syntax
from steplint.model.dataset import Dataset
from steplint.model.value import Value, exact, unknown
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Const,
    Method,
    Union,
    Unknown,
    invalidate,
    join,
    options_of,
)
from steplint.python.values.calls import Binding, Call, join_slots
from steplint.python.values.heap import ABSENT, HeapObject
from steplint.python.values.sequences import MAX_MEMBERS, SequenceValue
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter

HIDDEN = object()  # the cell of an Unknown that may have supplied any other key

ENTRIES_IN_A_STEP = 4  # of effort, when they are copied

_METHODS = frozenset(("get", "pop", "setdefault", "update", "copy", "keys", "values", "items", "clear"))


class DictValue(AbstractValue):
    """With `dotted`, entries are attributes too, as in OmegaConf."""

    __slots__ = ("dotted", "store")

    def __init__(
        self,
        interpreter: Interpreter,
        entries: Mapping[Any, Binding] | None = None,
        hidden: Unknown | None = None,
        dotted: bool = False,
    ) -> None:
        self.store = HeapObject(interpreter.heap, dict(entries or {}))
        self.dotted = dotted
        if hidden:
            self.store.slots[HIDDEN] = hidden

    @classmethod
    def over(cls, store: HeapObject) -> DictValue:
        """A view of an object's attributes, as `vars` gives."""
        view = cls.__new__(cls)
        view.store, view.dotted = store, False
        return view

    @property
    def hidden(self) -> Unknown | None:
        return self.store.slots.get(HIDDEN)

    @property
    def entries(self) -> dict[Any, Binding]:
        return {key: entry for key, entry in self.store.slots.items() if key is not HIDDEN}

    @property
    def complete(self) -> bool:
        """Whether exactly which keys it has is known."""
        return not self.hidden and not any(entry.optional for entry in self.store.slots.values())

    def find(self, key: Hashable, default: AbstractValue | None = None) -> AbstractValue | None:
        """What `key` holds, or `default` where it is absent."""
        entry: Binding | None = self.store.slots.get(key)
        fallback = self.hidden or default
        if entry is None:
            return fallback
        return join([entry.value, fallback], entry.key) if entry.optional and fallback else entry.value

    def has(self, key: AbstractValue) -> bool | None:
        if not isinstance(key, Const) or isinstance(key.constant, slice):
            return None
        if entry := self.store.slots.get(key.constant):
            return None if entry.optional else True
        return None if self.hidden else False

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self._look_up(key, None, interpreter.span)

    def _look_up(self, key: AbstractValue, default: AbstractValue | None, span: Span) -> AbstractValue:
        if isinstance(key, Union):
            return key.each(lambda option: self._look_up(option, default, span))
        if isinstance(key, Const) and not key.bounded and not isinstance(key.constant, slice):
            return self.find(key.constant, default) or Unknown("the dict has no such key", span, True)
        why = key.unknown("the key is only known at run time", span)
        return join([*(entry.value for entry in self.entries.values()), why], span)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if self.dotted and name not in _METHODS:
            return self.find(name) or Method(self, name)
        return Method(self, name)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if self.dotted:
            self.store.set(name, entry)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if isinstance(key, Union):
            interpreter.each_of(
                key.options, lambda option: self.set_item(option, entry, interpreter), key.span
            )
        elif isinstance(key, Const) and not key.bounded and not isinstance(key.constant, slice):
            self.store.set(key.constant, entry)
        else:
            why = Unknown("it is set under a key that is only known at run time", interpreter.span)
            self.invalidate_keys(why)
            if isinstance(entry.value, DictValue):  # a change made through this dict would not reach it
                invalidate([entry.value], why)

    def update(self, other: AbstractValue, interpreter: Interpreter) -> None:
        entries, hidden = entries_of(other, interpreter)
        if hidden:
            self.invalidate_keys(hidden)
        for key, entry in entries.items():
            if entry.optional and (old := self.store.slots.get(key)):
                entry = entry._replace(value=join([old.value, entry.value], entry.key), optional=old.optional)
            self.store.set(key, entry)

    def invalidate_keys(self, why: Unknown) -> None:
        """Any key may have been set."""
        for key, entry in self.entries.items():
            if entry.value is not why:
                # An object stays among the options, so that a change made through the key reaches it.
                objects = [one for one in options_of(entry.value) if not isinstance(one, Const | Unknown)]
                self.store.set(key, entry.holding(join([why, *objects], why.span) if objects else why))
        if not self.hidden:
            self.store.set(HIDDEN, why)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        values = [entry.value for entry in self.entries.values()]
        for key, entry in self.entries.items():
            self.store.set(key, entry.holding(why))
        self.invalidate_keys(why)
        return values

    def copy(self, interpreter: Interpreter) -> DictValue:
        return DictValue(interpreter, *entries_of(self, interpreter), self.dotted)

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        if operator != "|":
            return None
        merged = self.copy(interpreter)
        merged.update(other, interpreter)
        return merged

    def truth(self) -> bool | None:
        if self.complete:
            return bool(self.store.slots)
        return any(not entry.optional for entry in self.entries.values()) or None

    def length(self, interpreter: Interpreter) -> Value[int]:
        if self.complete:
            return exact(len(self.store.slots), "the length of a dict in the code", interpreter.span)
        return (
            self.hidden or Unknown("the dict's keys are only known at run time", interpreter.span)
        ).to_value()

    def dataset(self, interpreter: Interpreter) -> Dataset:
        """Several datasets that are trained on together. Other dicts are no dataset at all."""
        values = [entry.value for entry in self.entries.values()]
        if (
            not self.complete
            or not values
            or any(isinstance(one, Const | SequenceValue | DictValue) for one in values)
        ):
            return Dataset(
                (self.hidden or Unknown("a dict has no rows to count", interpreter.span)).to_value()
            )
        members = tuple(value.dataset(interpreter) for value in values)
        identity = " & ".join(member.identity for member in members)[:500]
        return Dataset(unknown("it is a dict of datasets, not one of them"), identity, members=members)

    def members(self) -> Sequence[AbstractValue] | None:
        if not self.complete:
            return None
        return [Key(key, entry) for key, entry in self.store.slots.items()]

    def possible_members(self) -> Sequence[tuple[AbstractValue, bool]] | None:
        if self.hidden:
            return None
        return [(Key(key, entry), entry.optional) for key, entry in self.store.slots.items()]

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("get", "pop", "setdefault"):
            return self._take(name, call)
        if name in ("keys", "values", "items"):
            return self._view(name, call.interpreter)
        if name in ("copy", "to_dict"):
            return self.copy(call.interpreter)
        if name == "update":
            for other in (*call.args, keywords_of(call)):
                self.update(other, call.interpreter)
            return NONE
        self.invalidate_keys(Unknown(f"the dict is changed by {name}()", call.span))
        return super().method(name, call)

    def _take(self, name: str, call: Call) -> AbstractValue:
        key, default = call.get(0, "key"), call.get(1, "default")
        found = self._look_up(key, default, call.span)
        if name == "pop":
            self.remove(key, call.span)
        elif name == "setdefault" and not self.has(key):
            text = call.positional[1].text if len(call.positional) > 1 else None
            self.set_item(key, Binding(found, Syntax.DICT, None, text), call.interpreter)
        return found

    def remove(self, key: AbstractValue, span: Span) -> None:
        if isinstance(key, Const) and not isinstance(key.constant, slice):
            self.store.set(key.constant, ABSENT)
        else:
            for name, entry in self.entries.items():
                self.store.set(name, entry._replace(optional=True))

    def _view(self, name: str, interpreter: Interpreter) -> AbstractValue:
        entries = self.entries
        members: list[AbstractValue] = [entry.value for entry in entries.values()]
        if why := self.hidden:
            if name != "keys":
                invalidate(members, Unknown("a loop over the dict may have changed it", interpreter.span))
            return SequenceValue.sized(interpreter, unknown(why.why, why.span))
        if name == "keys":
            members = [Key(key, entry) for key, entry in entries.items()]
        elif name == "items":
            members = [
                SequenceValue(interpreter, (Key(key, entry), entry.value), "tuple")
                for key, entry in entries.items()
            ]
        if self.complete:
            return SequenceValue(interpreter, members)
        return _UnsureView(interpreter, members, [entry.optional for entry in entries.values()])


class _UnsureView(SequenceValue):
    """The keys, values or items of a dict that has some of them only on some paths."""

    __slots__ = ("possible",)

    def __init__(
        self, interpreter: Interpreter, members: Sequence[AbstractValue], optional: Sequence[bool]
    ) -> None:
        super().__init__(interpreter, members)
        self.possible = list(zip(members, optional, strict=True))
        self.holding().store.set("length", Unknown("the dict's keys depend on a condition", self.span, True))

    def possible_members(self) -> Sequence[tuple[AbstractValue, bool]] | None:
        return self.possible


class Key(Const):
    """A key met by iterating, which remembers its entry so that a copy keeps its place."""

    __slots__ = ("entry",)

    def __init__(self, key: Hashable, entry: Binding) -> None:
        super().__init__(key, span=entry.key)
        self.entry = entry


def entry_for(key: AbstractValue, entry: Binding) -> Binding:
    """In `copy[key] = value` over another dict's items, the original is the place to show."""
    return key.entry if isinstance(key, Key) and key.entry.value is entry.value else entry


def keywords_of(call: Call) -> DictValue:
    """A call's keywords as `**kwargs` receives them."""
    return DictValue(call.interpreter, call.keywords, call.hidden)


def holder_of(value: AbstractValue | None) -> DictValue | None:
    """A dict itself, or the attributes of an object or a class."""
    holder = getattr(value, "attributes", value)
    return holder if isinstance(holder, DictValue) else None


def entries_of(value: AbstractValue, interpreter: Interpreter) -> tuple[dict[Any, Binding], Unknown | None]:
    """What `**thing` or `dict(thing)` gives: the entries in sight, and what may supply others."""
    if isinstance(value, DictValue):
        interpreter.steps += len(value.store.slots) // ENTRIES_IN_A_STEP
        if interpreter.exhausted and len(value.store.slots) > MAX_MEMBERS:
            return {}, Unknown("the dict is past the limit on effort", interpreter.span)
        return value.entries, value.hidden
    if isinstance(value, Union):
        parts = [entries_of(option, interpreter) for option in options_of(value)]
        hidden = next((why for _, why in parts if why), None)
        keys = dict.fromkeys(key for entries, _ in parts for key in entries)
        cells = {key: [own.get(key, Binding(why) if why else ABSENT) for own, why in parts] for key in keys}
        return {key: join_slots(values, value.span) for key, values in cells.items()}, hidden
    why = value.unknown("its keys are only known at run time", interpreter.span)
    if (pairs := value.members()) is None:
        return {}, why
    entries = {}
    for pair in pairs:
        parts_of_pair = pair.members() or ()
        if len(parts_of_pair) != 2 or not isinstance(key := parts_of_pair[0], Const):
            return {}, why
        if isinstance(key.constant, slice):
            return {}, why
        entries[key.constant] = entry_for(key, Binding(parts_of_pair[1], Syntax.DICT))
    return entries, None
