"""`datasets.Dataset` and `datasets.DatasetDict`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from steplint.datasets import operations
from steplint.datasets.origins import DataOrigin
from steplint.model.dataset import Dataset
from steplint.model.value import Value, unknown
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.functions import Function
from steplint.python.libraries.data import sizes
from steplint.python.libraries.data.files import write, write_rows
from steplint.python.libraries.data.frames import Frame
from steplint.python.libraries.data.mapping import mapped, names_in, without
from steplint.python.libraries.data.sizes import Change, Columns, Unclear, plain, required, setting, swayed
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import words
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    constant_of,
    is_none,
    join,
    lift,
    options_of,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import HIDDEN, DictValue
from steplint.python.values.sequences import Range, SequenceValue
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit

_SAME = words("""shuffle sort cast cast_column class_encode_column align_labels_with_mapping flatten_indices
    add_faiss_index decode""")
_FORMATS = {"set_format": "with_format", "reset_format": "with_format", "set_transform": "with_transform"}
_KEEP_THE_ROWS = words("push_to_hub cleanup_cache_files unique save_to_disk")
_WRITERS = {"to_json": "json", "to_csv": "csv", "to_parquet": "parquet"}


class Table(DatasetValue):
    """A `Dataset`, or an `IterableDataset` when its data is a stream."""

    maker = "datasets.Dataset"

    def __init__(self, data: Dataset, lineage: object = None) -> None:
        super().__init__(data)
        self.lineage = lineage or object()

    def measure(self, interpreter: Interpreter) -> Value[int]:
        rows, span = self.data.rows, interpreter.span
        interpreter.observed.measured.setdefault(span, set()).add(self.lineage if rows.certainty else None)
        return interpreter.lengths.get(span, rows)

    def changed(self, change: Change, keeps_rows: bool) -> Table:
        return Table(change(self.data), self.lineage if keeps_rows else None)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "num_rows":
            return lift(self.measure(interpreter))
        if name == "shape":
            sides = lift(self.measure(interpreter)), Unknown(LibraryOrigin.COLUMNS(), interpreter.span)
            return SequenceValue(interpreter, sides, "tuple")
        if name == "column_names" and self.data.columns is not None:
            # Their order is not known, so only the names as a whole are in sight.
            return _Names(self.data.columns)
        return super().attribute(name, interpreter)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if isinstance(constant_of(key), str):
            return SequenceValue.sized(interpreter, self.data.rows, self.data.identity)
        part = sizes.slice_of(self.data, key, interpreter.span)
        return Columns(part) if part else super().item(key, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        if change := change_of(name, call, self.data):
            return self.changed(change, _keeps_rows(name, call))
        if name in _FORMATS:
            self.data = _formatting(_FORMATS[name], call)(self.data)
            return NONE
        if name == "train_test_split":
            return self._split(call)
        if name == "to_pandas" and not call.positional and not call.keywords:
            return Frame(call.interpreter, self.data, unique=True)
        if name in ("to_list", "to_dict"):
            return Columns(self.data) if name == "to_dict" else SequenceValue.copy_of(self, call.interpreter)
        if name == "__len__":
            return lift(self.measure(call.interpreter))
        if name in _WRITERS:
            oriented = plain(call.get(None, "orient")) in (None, "records")
            write_rows(call, self.data, _WRITERS[name] if oriented else "")
        _save(name, call, self)
        return call.pure() if name in _KEEP_THE_ROWS or name in _WRITERS else super().method(name, call)

    def changed_by(self, method: str) -> bool:
        return False

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        if type(other) is not type(self) or not isinstance(other, Table):
            return None
        columns = self.data.columns if other.data.columns == self.data.columns else None
        if (data := replace(self.data, columns=columns)) != replace(other.data, columns=columns):
            return None
        return type(self)(data, self.lineage if other.lineage is self.lineage else None)

    def _split(self, call: Call) -> AbstractValue:
        try:
            test, train = (
                setting(call, 0, "test_size", int | float),
                setting(call, 1, "train_size", int | float),
            )
            parts = operations.train_test_split(self.data, test, train, call.span)
        except Unclear as unclear:
            parts, test, train = dict.fromkeys(("train", "test"), unclear.obscuring(self.data)), None, None
        tables = {name: Table(swayed(part, call)) for name, part in parts.items()}
        if isinstance(test, float) and train is None:
            tables["train"].share, tables["test"].share = 1 - test, test
        return Splits(call.interpreter, dict(tables))


class Unopened(Table):
    """Something loaded from where steplint cannot see, which may be one dataset or a dict of them."""

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        name = constant_of(key)
        identity = self.data.identity and f"{self.data.identity}/{name}"
        return Table(replace(self.data, identity=identity)) if isinstance(name, str) else Table(self.data)

    def method(self, name: str, call: Call) -> AbstractValue:
        result = super().method(name, call)
        undecided = isinstance(result, Table) and result.data.rows == self.data.rows
        return Unopened(result.data, result.lineage) if undecided and isinstance(result, Table) else result


class _Names(AbstractValue):
    def __init__(self, names: frozenset[str]) -> None:
        self.names = names

    def has(self, name: AbstractValue) -> bool | None:
        """Only the first row was read, and later ones may have more."""
        return constant_of(name) in self.names or None

    def to_value(self) -> Any:
        return super().to_value().carrying(sorted(self.names))


class Splits(DictValue):
    """A `DatasetDict`. With `other` its splits are not all known, and that makes any that is asked for."""

    __slots__ = ("_asked", "_in_place", "_other", "_unlisted")

    def __init__(
        self,
        interpreter: Interpreter,
        parts: Mapping[Any, AbstractValue],
        other: Callable[[str], AbstractValue] | None = None,
        hidden: Unknown | None = None,
    ) -> None:
        self._unlisted = Unknown(DataOrigin.SPLITS_UNKNOWN()) if other else None
        super().__init__(
            interpreter, {name: Binding(part) for name, part in parts.items()}, hidden or self._unlisted
        )
        self._other = other and (lambda name: reduce(_change_in_place, self._in_place, other(name)))
        self._in_place: list[Change] = []  # what has been done to every split, made yet or not
        self._asked: dict[str, AbstractValue] = {}

    @property
    def _open(self) -> bool:
        return self._other is not None and self.hidden is self._unlisted

    def find(self, key: Hashable, default: AbstractValue | None = None) -> AbstractValue | None:
        entry: Binding | None = self.store.slots.get(key)
        if not (self._open and self._other and isinstance(key, str)) or (entry and not entry.optional):
            return super().find(key, default)
        if key not in self._asked:
            self._asked[key] = self._other(key)
        return join(filter(None, [entry and entry.value, self._asked[key], default]), None)

    def invalidate_keys(self, why: Unknown) -> None:
        super().invalidate_keys(why)
        self.store.set(HIDDEN, why)

    def changed_by(self, method: str) -> bool:
        return method in ("clear", "pop", "popitem", "setdefault", "update")

    def copy(self, interpreter: Interpreter) -> Splits:
        return self._each(lambda part: part, interpreter)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        """Only a framework that trains on all members together has a size for it."""
        return replace(super().dataset(interpreter), rows=unknown(LibraryOrigin.SPLITS()))

    def method(self, name: str, call: Call) -> AbstractValue:
        sample = self.find("train") or next((entry.value for entry in self.entries.values()), NONE)
        data = sample.dataset(call.interpreter)
        if len({entry.value.dataset(call.interpreter).columns for entry in self.entries.values()}) > 1:
            data = replace(data, columns=None)
        if name not in _OF_ONE_DATASET and (change := change_of(name, call, data)):
            keeps_rows = _keeps_rows(name, call)
            return self._each(lambda part: _changed(part, change, keeps_rows), call.interpreter)
        if name in _FORMATS:
            self._in_place.append(_formatting(_FORMATS[name], call))
            for part in (*self.held(), *self._asked.values()):
                _change_in_place(part, self._in_place[-1])
            return NONE
        _save(name, call, self.copy(call.interpreter) if name == "save_to_disk" else self)
        return call.pure() if name in _KEEP_THE_ROWS else super().method(name, call)

    def _each(self, change: Callable[[AbstractValue], AbstractValue], interpreter: Interpreter) -> Splits:
        other, asked = self._other if self._open else None, self._asked

        def changed_other(name: str) -> AbstractValue:
            return change(asked.get(name) or (other or Const)(name))

        result = Splits(interpreter, {}, changed_other if other else None, None if other else self.hidden)
        result.store.slots.update(
            (name, entry.holding(change(entry.value))) for name, entry in self.entries.items()
        )
        return result


def _change_in_place(part: AbstractValue, change: Change) -> AbstractValue:
    for table in options_of(part):
        if isinstance(table, Table):
            table.data = change(table.data)
    return part


def _formatting(method: str, call: Call) -> Change:
    """A format replaces any transform."""
    call.escape_functions()
    function = call.get(0, "transform") if method == "with_transform" else NONE
    if call.interpreter.unreachable:
        return lambda data: data
    reads = _keys_taken(function.node, function.unit) if isinstance(function, Function) else frozenset()
    return lambda data: replace(
        data, transform=None if is_none(function) else call.span, transform_reads=reads
    )


@summary
def _keys_taken(function: Any, _: Unit) -> frozenset[str]:
    """From its first parameter, leaving out those that it sets itself or tests for."""
    batch = next((parameter.arg for parameter in function.args.args), None)
    taken, others = set[str](), set[str]()
    for node in ast.walk(function):
        match node:
            case ast.Subscript(ast.Name(name), ast.Constant(str(key)), context) if name == batch:
                (taken if isinstance(context, ast.Load) else others).add(key)
            case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()]):
                others.add(key)
    return frozenset(taken - others)


def _keeps_rows(name: str, call: Call) -> bool:
    if name == "map":
        return len(call.positional) <= 4 and call.get(None, "batched").truth() is False
    return name in _SAME or name in _COLUMNS or name in _FORMATS.values()


def _changed(part: AbstractValue, change: Change, keeps_rows: bool) -> AbstractValue:
    options = options_of(part)
    return join(
        [one.changed(change, keeps_rows) if isinstance(one, Table) else one.unknown() for one in options],
        None,
    )


def _save(name: str, call: Call, content: AbstractValue) -> None:
    if name == "save_to_disk" and isinstance(path := plain(call.get(0, "dataset_path")), str):
        write(call.interpreter, path, "saved", content)


def change_of(name: str, call: Call, sample: Dataset) -> Change | None:
    """What a method does to a dataset such as `sample`; None if it does not give a dataset."""
    if name in _SAME:
        call.escape_functions()
        return lambda data: data
    if name in _FORMATS.values():
        return _formatting(name, call)
    if name in _COLUMNS:
        return lambda data: replace(data, columns=_COLUMNS[name](call, data.columns))
    try:
        if name == "map":
            return mapped(call, sample)
        if name not in _RESIZERS:
            return None
        resize = _RESIZERS[name](call)
    except Unclear as unclear:
        call.escape_functions()
        return unclear.obscuring
    return lambda data: swayed(resize(data), call)


def _filter(call: Call) -> Change:
    call.escape_functions()
    return lambda data: operations.filtered(data, "a filter", call.span)


def _select(call: Call) -> Change:
    indices = call.get(0, "indices")
    count = indices.length(call.interpreter)
    return lambda data: sizes.chosen(
        data, count, "select()", call.span, repeats=not isinstance(indices, Range)
    )


def _by_number(operation: Callable[..., Dataset], *parameters: str) -> Callable[[Call], Change]:
    def read(call: Call) -> Change:
        numbers = [required(call, position, name, int) for position, name in enumerate(parameters)]
        return lambda data: operation(data, *numbers, call.span)

    return read


def _batch(call: Call) -> Change:
    size = max(required(call, 0, "batch_size", int), 1)
    filling = 0 if setting(call, 1, "drop_last_batch", int) else size - 1
    return lambda data: operations.resized(
        data, f"batch({size})", lambda rows: (rows + filling) // size, call.span
    )


def _renamed(columns: frozenset[str] | None, renames: object) -> frozenset[str] | None:
    if columns is None or not isinstance(renames, dict) or names_in([*renames, *renames.values()]) is None:
        return None
    return frozenset(renames.get(name, name) for name in columns)


def _add_column(call: Call, columns: frozenset[str] | None) -> frozenset[str] | None:
    added = names_in(plain(call.get(0, "name")))
    return None if columns is None or added is None else columns | added


def _rename_column(call: Call, columns: frozenset[str] | None) -> frozenset[str] | None:
    old, new = call.get(0, "original_column_name"), call.get(1, "new_column_name")
    return _renamed(columns, {constant_of(old): constant_of(new)})


_RESIZERS: dict[str, Callable[[Call], Change]] = {
    "filter": _filter,
    "select": _select,
    "take": _by_number(operations.take, "n"),
    "skip": _by_number(operations.skip, "n"),
    "repeat": _by_number(operations.repeat, "num_times"),
    "shard": _by_number(operations.shard, "num_shards", "index"),
    "batch": _batch,
    "add_item": lambda call: (
        lambda data: operations.resized(data, "add_item", lambda rows: rows + 1, call.span)
    ),
    "to_iterable_dataset": lambda call: (
        lambda data: operations.streamed(data, LibraryOrigin.ITERABLE("to_iterable_dataset"), call.span)
    ),
}
_OF_ONE_DATASET = _RESIZERS.keys() - {"filter"}
_COLUMNS: dict[str, Callable[[Call, frozenset[str] | None], frozenset[str] | None]] = {
    "remove_columns": lambda call, columns: without(columns, plain(call.get(0, "column_names"))),
    "select_columns": lambda call, columns: names_in(plain(call.get(0, "column_names"))),
    "rename_columns": lambda call, columns: _renamed(columns, plain(call.get(0, "column_mapping"))),
    "rename_column": _rename_column,
    "add_column": _add_column,
    "flatten": lambda call, columns: None,
}
