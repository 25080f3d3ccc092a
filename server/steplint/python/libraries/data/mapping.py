"""What `Dataset.map` does to rows and columns, found by following its function on a stand-in batch."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, exact
from steplint.python.analysis.effects import returned_callees
from steplint.python.interpreter.external import ExternalResult
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.libraries.data.sizes import Change, Unclear, plain, setting
from steplint.python.libraries.data.tokenizers import tokenised
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import call_with, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Unknown, is_none, options_of
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import MAX_MEMBERS, SequenceValue
from steplint.python.values.state import Interpreter

# A large prime: only a function that makes the same number of rows from each row returns a multiple of it.
_BATCH = 1_000_003
_MAP_BATCH_SIZE = 1000


class _Effect(NamedTuple):
    factor: int | None  # rows made from each row; None if that is not known
    at_most: bool = False
    added: frozenset[str] | None = frozenset()  # the columns that the function returns
    cut: Dataset | None = None  # the sample, with the lengths that its rows have afterwards


def mapped(call: Call, sample: Dataset) -> Change:
    """The change that this call makes to `sample`, and to splits like it. Raises Unclear."""
    batched = setting(call, None, "batched", int, False)
    if len(call.positional) > 4:
        raise Unclear(unread(call))
    drops = batched and setting(call, None, "drop_last_batch", int, False)
    usual_size = 0 if "batch_size" in call.keywords else _MAP_BATCH_SIZE
    size = setting(call, None, "batch_size", int, usual_size) if drops else 0
    removed = plain(call.get(None, "remove_columns"))
    if batched:
        matters = sample.columns is not None or sample.rows.known or bool(sample.lookups)
    else:
        matters = sample.columns is not None and not _hides_its_columns(call.get(0, "function"))
    untried = _Effect(None if batched else 1, added=None)
    matters = matters or sample.length is not None or _may_truncate(call)
    effect = _effect(call, sample, batched) if matters else untried
    call.escape_functions()

    def change(data: Dataset) -> Dataset:
        if size > 0:
            data = operations.resized(data, "drop_last_batch", lambda rows: rows // size * size, call.span)
        if effect.factor is None and (data.rows.known or data.lookups):
            data = operations.obscured(data, LibraryOrigin.BATCHED_MAP(), call.span)
        if (factor := effect.factor or 1) > 1:
            data = operations.resized(
                data, LibraryOrigin.MAP_FACTOR(factor), lambda rows: rows * factor, call.span
            )
        if effect.at_most:
            data = operations.filtered(data, "a batched map", call.span)
        if effect.cut:
            data = replace(data, length=effect.cut.length, target_length=effect.cut.target_length)
        kept = without(data.columns, removed)
        return replace(data, columns=None if kept is None or effect.added is None else kept | effect.added)

    return change


def _may_truncate(call: Call) -> bool:
    function = call.get(0, "function")
    function = function.function if isinstance(function, Partial) else function
    return isinstance(function, Function) and "max_length" in function.unit.source.text


def _hides_its_columns(function: AbstractValue) -> bool:
    """One that returns what a tokenizer or the like made of a row, so that following it tells nothing."""
    if not isinstance(function, Function) or not (callees := returned_callees(function.node, function.unit)):
        return False
    return all(isinstance(function.scope.find(name), ExternalResult | Unknown) for name in callees)


def names_in(given: object) -> frozenset[str] | None:
    """The columns that an argument names: none, one or a list."""
    names = given if isinstance(given, list) else [] if given is None else [given]
    return frozenset(map(str, names)) if all(isinstance(name, str) for name in names) else None


def without(columns: frozenset[str] | None, removed: object) -> frozenset[str] | None:
    names = names_in(removed)
    return None if columns is None or names is None else columns - names


def _effect(call: Call, sample: Dataset, batched: bool) -> _Effect:
    interpreter, function = call.interpreter, call.get(0, "function")
    if is_none(function):
        return _Effect(1)
    mark = interpreter.heap.mark()
    batch = _Batch(interpreter, sample.columns, batched)
    returned = call_with(function, call, call.get(None, "fn_kwargs"), *map(Binding, _arguments(call, batch)))
    keeps_inputs = is_none(call.get(None, "remove_columns"))
    effects = [_judged(result, batch, keeps_inputs) for result in options_of(returned)]
    cut = tokenised(sample, returned, interpreter)
    interpreter.heap.undo(mark)  # the real function runs many times, or not at all when its result is cached
    factors, added = {effect.factor for effect in effects}, {effect.added for effect in effects}
    return _Effect(
        1 if not batched else factors.pop() if len(factors) == 1 else None,
        batched and any(effect.at_most for effect in effects),
        added.pop() if len(added) == 1 else None,
        cut,
    )


def formatted(data: Dataset, function: AbstractValue, call: Call) -> Dataset | None:
    """The rows if `function` makes a list of texts of each batch. None if it keeps their number."""
    interpreter = call.interpreter
    mark = interpreter.heap.mark()
    returned = options_of(call.invoke(function, _Batch(interpreter, data.columns, batched=True)))
    lengths = [texts.length(interpreter) for texts in returned if isinstance(texts, SequenceValue)]
    interpreter.heap.undo(mark)
    if all(length.value == _BATCH and not length.certainty for length in lengths):
        return None
    factor, rest = divmod(lengths[0].value or 0, _BATCH)
    if len(returned) == 1 and factor == 1 and not rest:
        return operations.filtered(data, "formatting_func", call.span)
    if len(returned) > 1 or lengths[0].certainty or "dataset_batch_size" in call.keywords:
        return operations.obscured(data, LibraryOrigin.FORMATTING(), call.span)
    if factor and not rest:
        return operations.resized(
            data, LibraryOrigin.MAP_FACTOR(factor), lambda rows: rows * factor, call.span
        )
    if factor or rest > MAX_MEMBERS:
        return operations.obscured(data, LibraryOrigin.FORMATTING(), call.span)
    step = LibraryOrigin.FORMATTED(rest, _MAP_BATCH_SIZE)
    return operations.resized(data, step, lambda rows: -(-rows // _MAP_BATCH_SIZE) * rest, call.span)


def _arguments(call: Call, batch: _Batch) -> list[AbstractValue]:
    inputs = plain(call.get(3, "input_columns"))
    names = inputs if isinstance(inputs, list) else [inputs]
    arguments: list[AbstractValue] = (
        [batch] if inputs is None else [batch.column(str(name)) for name in names]
    )
    if setting(call, 1, "with_indices", int, False):
        arguments.append(batch.stand_in())
    if setting(call, 2, "with_rank", int, False):
        arguments.append(call.unknown(PythonOrigin.RUN_TIME("rank")))
    return arguments


def _judged(result: AbstractValue, batch: _Batch, keeps_inputs: bool) -> _Effect:
    """All columns that come out must be of one length, or `map` raises. So any one of them tells."""
    if is_none(result):
        return _Effect(1)
    if not isinstance(result, DictValue):
        return _Effect(None, added=None)
    made = {
        name: entry.value
        for name, entry in result.entries.items()
        if not (result is batch and entry.value is batch.given.get(name))
    }
    closed = result.complete or (result is batch and batch.intact)
    added = frozenset(map(str, made)) if closed else None
    certain = [value for name, value in made.items() if not result.entries[name].optional]
    lengths = [length for value in certain if (length := value.length(batch.interpreter)).known]
    if lengths:
        surest = min(lengths, key=lambda length: length.certainty)
        factor, rest = divmod(surest.value or 0, _BATCH)
        return _Effect(None if rest or not factor else factor, surest.certainty is Certainty.AT_MOST, added)
    carries_a_column = keeps_inputs and bool(batch.read - made.keys())
    return _Effect(1 if closed and (carries_a_column or not made) else None, added=added)


class _Batch(DictValue):
    """Has whichever column the function asks for."""

    __slots__ = ("_batched", "_others", "given", "interpreter", "read")

    def __init__(self, interpreter: Interpreter, columns: frozenset[str] | None, batched: bool) -> None:
        self._others = None if columns is not None else Unknown(LibraryOrigin.COLUMNS())
        super().__init__(interpreter, hidden=self._others)
        self.interpreter, self._batched = interpreter, batched
        self.given: dict[Hashable, AbstractValue] = {name: self.stand_in() for name in sorted(columns or ())}
        self.read: set[Hashable] = set()
        self.store.slots.update((name, Binding(value)) for name, value in self.given.items())

    @property
    def intact(self) -> bool:
        """Whether everything that was done to it is in sight."""
        return self.hidden is self._others and not any(entry.optional for entry in self.entries.values())

    def stand_in(self) -> AbstractValue:
        if self._batched:
            return SequenceValue.sized(self.interpreter, exact(_BATCH, LibraryOrigin.BATCH()))
        return Unknown(LibraryOrigin.IN_ROW())

    def column(self, name: Hashable) -> AbstractValue:
        self.read.add(name)
        if name not in self.given:
            self.given[name] = self.stand_in()
        return self.given[name]

    def find(self, key: Hashable, default: AbstractValue | None = None) -> AbstractValue | None:
        if key not in self.store.slots and self._others and self.hidden is self._others and default is None:
            return self.column(key)
        if key in self.given:
            self.read.add(key)
        return super().find(key, default)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        # Whichever column a name that is not known stands for, it is as long as the others.
        unchanged = all(entry.value is self.given.get(name) for name, entry in self.entries.items())
        any_column = key.may_raise and unchanged and self.intact
        return self.stand_in() if any_column else super().item(key, interpreter)

    def invalidate_keys(self, why: Unknown) -> None:
        super().invalidate_keys(why)
        self._others = None
