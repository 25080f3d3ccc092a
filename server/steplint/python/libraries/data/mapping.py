"""What `Dataset.map` does to rows and columns, found by following its function on a stand-in batch."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, exact
from steplint.python.analysis.effects import returned_callees
from steplint.python.interpreter.external import Foreign
from steplint.python.interpreter.functions import Function
from steplint.python.libraries.data.sizes import Change, Unclear, plain, setting
from steplint.python.values.base import Thing, Unknown, is_none, options_of
from steplint.python.values.calls import Call, Entry
from steplint.python.values.mappings import Dictionary, entries_of
from steplint.python.values.sequences import Items

if TYPE_CHECKING:
    from steplint.python.interpreter.state import World

# A large prime: only a function that makes the same number of rows from each row returns a multiple of it.
_BATCH = 1_000_003


class _Effect(NamedTuple):
    factor: int | None  # rows made from each row; None if that is not known
    at_most: bool = False
    added: frozenset[str] | None = frozenset()  # the columns that the function returns


def mapped(call: Call, sample: Dataset) -> Change:
    """The change that this call makes to `sample`, and to splits like it. Raises Unclear."""
    batched = setting(call, None, "batched", int, False)
    if len(call.positional) > 4:
        raise Unclear(call.unknown("steplint does not read so many positional arguments of map()"))
    drops = batched and setting(call, None, "drop_last_batch", int, False)
    size = (
        setting(call, None, "batch_size", int, 0 if "batch_size" in call.keywords else 1000) if drops else 0
    )
    removed = plain(call.get(None, "remove_columns"))
    if batched:
        matters = sample.columns is not None or sample.rows.known or bool(sample.lookups)
    else:
        matters = sample.columns is not None and not _hides_its_columns(call.get(0, "function"))
    effect = (
        _effect(call, sample.columns, batched) if matters else _Effect(None if batched else 1, added=None)
    )
    call.lend_functions()

    def change(data: Dataset) -> Dataset:
        if size > 0:
            data = operations.resized(data, "drop_last_batch", lambda rows: rows // size * size, call.span)
        if effect.factor is None and (data.rows.known or data.lookups):
            return operations.obscured(data, "a batched map may change the number of rows", call.span)
        if (factor := effect.factor or 1) > 1:
            data = operations.resized(
                data, f"a map to {factor} rows each", lambda rows: rows * factor, call.span
            )
        if effect.at_most:
            data = operations.filtered(data, "a batched map", call.span)
        kept = without(data.columns, removed)
        return replace(data, columns=None if kept is None or effect.added is None else kept | effect.added)

    return change


def _hides_its_columns(function: Thing) -> bool:
    """One that returns what a tokenizer or the like made of a row, so that following it tells nothing."""
    if not isinstance(function, Function) or not (callees := returned_callees(function.node, function.unit)):
        return False
    return all(isinstance(function.scope.find(name), Foreign | Unknown) for name in callees)


def names_in(given: object) -> frozenset[str] | None:
    """The columns that an argument names: none, one or a list."""
    names = given if isinstance(given, list) else [] if given is None else [given]
    return frozenset(map(str, names)) if all(isinstance(name, str) for name in names) else None


def without(columns: frozenset[str] | None, removed: object) -> frozenset[str] | None:
    names = names_in(removed)
    return None if columns is None or names is None else columns - names


def _effect(call: Call, columns: frozenset[str] | None, batched: bool) -> _Effect:
    world, function = call.world, call.get(0, "function")
    if is_none(function):
        return _Effect(1)
    mark = world.heap.mark()
    batch = _Batch(world, columns, batched)
    arguments = _arguments(call, batch)
    extra = call.get(None, "fn_kwargs")
    keywords, hidden = ({}, None) if is_none(extra) else entries_of(extra, world)
    trial = Call(world, call.span, [Entry(argument) for argument in arguments], keywords, call.anchor)
    trial.hidden = hidden
    keeps_inputs = is_none(call.get(None, "remove_columns"))
    effects = [_judged(result, batch, keeps_inputs) for result in options_of(function.call(trial))]
    world.heap.undo(mark)  # the real function runs many times, or not at all when its result is cached
    factors, added = {effect.factor for effect in effects}, {effect.added for effect in effects}
    return _Effect(
        1 if not batched else factors.pop() if len(factors) == 1 else None,
        batched and any(effect.at_most for effect in effects),
        added.pop() if len(added) == 1 else None,
    )


def _arguments(call: Call, batch: _Batch) -> list[Thing]:
    inputs = plain(call.get(3, "input_columns"))
    names = inputs if isinstance(inputs, list) else [inputs]
    arguments: list[Thing] = [batch] if inputs is None else [batch.column(str(name)) for name in names]
    if setting(call, 1, "with_indices", int, False):
        arguments.append(batch.stand_in())
    if setting(call, 2, "with_rank", int, False):
        arguments.append(call.unknown("the rank differs between workers"))
    return arguments


def _judged(result: Thing, batch: _Batch, keeps_inputs: bool) -> _Effect:
    """All columns that come out must be of one length, or `map` raises. So any one of them tells."""
    if is_none(result):
        return _Effect(1)
    if not isinstance(result, Dictionary):
        return _Effect(None, added=None)
    made = {
        name: entry.thing
        for name, entry in result.entries.items()
        if not (result is batch and entry.thing is batch.given.get(name))
    }
    closed = result.complete or (result is batch and batch.intact)
    added = frozenset(map(str, made)) if closed else None
    certain = [thing for name, thing in made.items() if not result.entries[name].optional]
    lengths = [length for thing in certain if (length := thing.length(batch.world)).known]
    if lengths:
        surest = min(lengths, key=lambda length: length.certainty)
        factor, rest = divmod(surest.value or 0, _BATCH)
        return _Effect(None if rest or not factor else factor, surest.certainty is Certainty.AT_MOST, added)
    carries_a_column = keeps_inputs and bool(batch.read - made.keys())
    return _Effect(1 if closed and (carries_a_column or not made) else None, added=added)


class _Batch(Dictionary):
    """Has whichever column the function asks for."""

    __slots__ = ("_batched", "_others", "given", "read", "world")

    def __init__(self, world: World, columns: frozenset[str] | None, batched: bool) -> None:
        self._others = (
            None if columns is not None else Unknown("the dataset's columns are not known", None, True)
        )
        super().__init__(world, hidden=self._others)
        self.world, self._batched = world, batched
        self.given: dict[Hashable, Thing] = {name: self.stand_in() for name in sorted(columns or ())}
        self.read: set[Hashable] = set()
        self.store.cells.update((name, Entry(thing)) for name, thing in self.given.items())

    @property
    def intact(self) -> bool:
        """Whether everything that was done to it is in sight."""
        return self.hidden is self._others and not any(entry.optional for entry in self.entries.values())

    def stand_in(self) -> Thing:
        if self._batched:
            return Items.sized(self.world, exact(_BATCH, "a batch"))
        return Unknown("it differs from row to row", None, harmless=True)

    def column(self, name: Hashable) -> Thing:
        self.read.add(name)
        if name not in self.given:
            self.given[name] = self.stand_in()
        return self.given[name]

    def find(self, key: Hashable, default: Thing | None = None) -> Thing | None:
        if key not in self.store.cells and self._others and self.hidden is self._others and default is None:
            return self.column(key)
        if key in self.given:
            self.read.add(key)
        return super().find(key, default)

    def item(self, key: Thing, world: World) -> Thing:
        # Whichever column a name that is not known stands for, it is as long as the others.
        unchanged = all(entry.thing is self.given.get(name) for name, entry in self.entries.items())
        return self.stand_in() if key.vague and unchanged and self.intact else super().item(key, world)

    def blur(self, why: Unknown) -> None:
        super().blur(why)
        self._others = None
