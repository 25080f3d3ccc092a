"""Dicts, and everything else that is a set of named entries."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from steplint.model.arguments import Syntax
from steplint.model.dataset import Dataset
from steplint.model.value import Value, exact, unknown
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Method,
    Union,
    Unknown,
    each_of,
    escape,
    is_none,
    join,
    join_slots,
    options_of,
)
from steplint.python.values.heap import ABSENT, HeapObject
from steplint.python.values.sequences import MAX_MEMBERS, SequenceValue
from steplint.python.values.state import Interpreter

HIDDEN = object()  # the slot of an Unknown that may have supplied any other key

ENTRIES_IN_A_STEP = 4  # of effort, when they are copied

_METHODS = frozenset(("get", "pop", "setdefault", "update", "copy", "keys", "values", "items", "clear"))


class DictValue(AbstractValue):
    """With `dotted`, entries are attributes too, as in OmegaConf."""

    __slots__ = ("dotted", "factory", "store")

    def __init__(
        self,
        interpreter: Interpreter,
        entries: Mapping[Any, Binding] | None = None,
        hidden: Unknown | None = None,
        dotted: bool = False,
    ) -> None:
        self.store = HeapObject(interpreter.heap, dict(entries or {}))
        self.dotted = dotted
        self.factory: AbstractValue | None = None  # of a `defaultdict`
        if hidden:
            self.store.slots[HIDDEN] = hidden

    @classmethod
    def over(cls, store: HeapObject) -> DictValue:
        """A view of an object's attributes, as `vars` gives."""
        view = cls.__new__(cls)
        view.store, view.dotted, view.factory = store, False, None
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
            return None if self._may_lack(entry) else True
        return None if self.hidden else False

    def _may_lack(self, entry: Binding) -> bool:
        """Whatever made its value unknown may also have removed it."""
        return entry.optional or (bool(self.hidden) and isinstance(options_of(entry.value)[0], Unknown))

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if not self.has(key):
            interpreter.risks += 1
            if factory := getattr(self, "factory", None):
                made = Call(interpreter, interpreter.span, [], {}).invoke(factory)
                self.set_item(key, Binding(self._look_up(key, made, interpreter), Syntax.DICT), interpreter)
        return self._look_up(key, None, interpreter)

    def _look_up(
        self, key: AbstractValue, default: AbstractValue | None, interpreter: Interpreter
    ) -> AbstractValue:
        if isinstance(key, Union):
            return key.each(lambda option: self._look_up(option, default, interpreter))
        if self.hidden and default:
            escape([default], self.hidden, interpreter)
        if isinstance(key, Const) and not key.bounded and not isinstance(key.constant, slice):
            return self.find(key.constant, default) or Unknown(
                PythonOrigin.NO_KEY(key.constant), interpreter.span
            )
        why = key.unknown(PythonOrigin.RUN_TIME(interpreter.subject), interpreter.span)
        return join(
            [*(entry.value for entry in self.entries.values()), default or why, why], interpreter.span
        )

    def held(self) -> Sequence[AbstractValue]:
        return [entry.value for entry in self.entries.values()]

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if self.dotted and name not in _METHODS:
            return self.find(name) or Method(self, name)
        return Method(self, name)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if self.dotted:
            self.store.set(name, entry)
        else:
            super().set_attribute(name, entry, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if isinstance(key, Union):
            each_of(
                interpreter, key.options, lambda option: self.set_item(option, entry, interpreter), key.span
            )
        elif isinstance(key, Const) and not key.bounded and not isinstance(key.constant, slice):
            self.store.set(key.constant, entry)
        else:
            why = Unknown(PythonOrigin.UNKNOWN_KEY(interpreter.subject), interpreter.span)
            self.invalidate_keys(escape([key, entry.value], why, interpreter))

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
            if not isinstance(options_of(entry.value)[0], Unknown):
                # An object stays among the options, so that a change made through the key reaches it.
                objects = [one for one in options_of(entry.value) if not isinstance(one, Const | Unknown)]
                self.store.set(key, entry.holding(join([why, *objects], why.span) if objects else why))
        if not self.hidden:
            self.store.set(HIDDEN, why)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        values = [*self.held(), *filter(None, [getattr(self, "factory", None)])]
        for key, entry in self.entries.items():
            if not isinstance(entry.value, Unknown):
                self.store.set(key, entry.holding(why))
        self.invalidate_keys(why)
        self.store.watch(self)
        self.store.heap.settle(self, why)
        return values

    def copy(self, interpreter: Interpreter) -> DictValue:
        twin = DictValue(interpreter, *entries_of(self, interpreter), self.dotted)
        twin.factory = getattr(self, "factory", None)
        return twin

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        if operator != "|":
            return None
        merged = self.copy(interpreter)
        merged.update(other, interpreter)
        return merged

    def truth(self) -> bool | None:
        if self.complete:
            return bool(self.store.slots)
        return any(not self._may_lack(entry) for entry in self.entries.values()) or None

    def length(self, interpreter: Interpreter) -> Value[int]:
        if self.complete:
            return exact(len(self.store.slots), PythonOrigin.LENGTH("dict"), interpreter.span)
        return (self.hidden or Unknown(PythonOrigin.CONDITION(), interpreter.span)).to_value()

    def dataset(self, interpreter: Interpreter) -> Dataset:
        """Several datasets that are trained on together. Other dicts are no dataset at all."""
        values = [entry.value for entry in self.entries.values()]
        if (
            not self.complete
            or not values
            or any(isinstance(one, Const | SequenceValue | DictValue) for one in values)
        ):
            return Dataset((self.hidden or Unknown(PythonOrigin.NO_ROWS(), interpreter.span)).to_value())
        members = tuple(value.dataset(interpreter) for value in values)
        identity = " & ".join(member.identity for member in members)[:500]
        return Dataset(unknown(PythonOrigin.DATASET_DICT()), identity, members=members)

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
            return _View(self, name, call.interpreter)
        if name in ("copy", "to_dict"):
            return self.copy(call.interpreter)
        if name == "update" and not call.spread:
            for other in (*call.args, keywords_of(call)):
                self.update(other, call.interpreter)
            return NONE
        return super().method(name, call)

    def _take(self, name: str, call: Call) -> AbstractValue:
        key, default = call.get(0, "key"), call.find(1, "default")
        found = self._look_up(key, default or (None if name == "pop" else NONE), call.interpreter)
        if name == "pop":
            risks = call.interpreter.risks
            self.remove(key, call.interpreter)
            call.interpreter.risks = risks if default else call.interpreter.risks
        elif name == "setdefault" and not self.has(key):
            text = call.positional[1].text if len(call.positional) > 1 else None
            self.set_item(key, Binding(found, Syntax.DICT, None, text), call.interpreter)
        return found

    def remove(self, key: AbstractValue, interpreter: Interpreter) -> None:
        interpreter.risks += not self.has(key)
        if isinstance(key, Const) and not isinstance(key.constant, slice):
            self.store.set(key.constant, ABSENT)
        else:
            for name, entry in self.entries.items():
                self.store.set(name, entry._replace(optional=True))


class _View(SequenceValue):
    """A dict's keys, values or items, which follow the dict."""

    __slots__ = ("entries", "name", "owner", "possible")

    is_lazy = True

    def __init__(self, owner: DictValue, name: str, interpreter: Interpreter) -> None:
        self.owner, self.name, self.entries = owner, name, list(owner.store.slots.items())
        entries = owner.entries
        members: list[AbstractValue] = [Key(key, entry) for key, entry in entries.items()]
        if name == "values":
            members = list(owner.held())
        elif name == "items":
            members = [
                SequenceValue(interpreter, pair, "tuple") for pair in zip(members, owner.held(), strict=True)
            ]
        super().__init__(interpreter, members, "view")
        self.possible = list(zip(members, (entry.optional for entry in entries.values()), strict=True))
        if not owner.complete:
            self.holding().store.set("length", owner.hidden or Unknown(PythonOrigin.CONDITION(), self.span))

    @property
    def is_current(self) -> bool:
        return list(self.owner.store.slots.items()) == self.entries

    def used(self, interpreter: Interpreter) -> AbstractValue:
        return self if self.is_current else _View(self.owner, self.name, interpreter)

    def still_gives(self, index: int, contents: AbstractValue) -> bool:
        next_one = () if self.name == "keys" else self.entries[index : index + 1]
        return all(self.owner.store.slots.get(key) is entry for key, entry in next_one)

    def possible_members(self) -> Sequence[tuple[AbstractValue, bool]] | None:
        return None if self.owner.hidden else self.possible

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        return None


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
    """What `**value` or `dict(value)` gives: the entries in sight, and what may supply others."""
    if isinstance(value, DictValue):
        interpreter.budget.steps += len(value.store.slots) // ENTRIES_IN_A_STEP
        if interpreter.budget.exhausted and len(value.store.slots) > MAX_MEMBERS:
            return {}, escape(value.held(), Unknown(PythonOrigin.EFFORT(), interpreter.span), interpreter)
        return value.entries, value.hidden
    if isinstance(value, Union):
        parts = [entries_of(option, interpreter) for option in options_of(value)]
        hidden = next((why for _, why in parts if why), None)
        keys = dict.fromkeys(key for entries, _ in parts for key in entries)
        slots = {key: [own.get(key, Binding(why) if why else ABSENT) for own, why in parts] for key in keys}
        return {key: join_slots(values, value.span) for key, values in slots.items()}, hidden
    entries, pairs = {}, value.members()
    for pair in pairs or ():
        key, *rest = pair.members() or (pair,)
        if len(rest) != 1 or not isinstance(key, Const) or isinstance(key.constant, slice):
            break
        entries[key.constant] = entry_for(key, Binding(rest[0], Syntax.DICT))
    else:
        if pairs is not None:
            return entries, None
    why = value.unknown(PythonOrigin.RUN_TIME(interpreter.subject), interpreter.span)
    return {}, escape([value.any_member(interpreter)], why, interpreter)


def environment_of(interpreter: Interpreter) -> dict[str, Value[Any]]:
    """The variables that the code has set so far."""
    found = {}
    for name, entry in interpreter.environment.slots.items():
        if isinstance(name, str) and (entry.optional or not is_none(entry.value)):
            value = (
                unknown(PythonOrigin.OPTIONAL(name), entry.key) if entry.optional else entry.value.to_value()
            )
            found[name] = value if value.span else replace(value, span=entry.text)
    return found
