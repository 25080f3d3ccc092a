"""The functions of `datasets` that make datasets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from steplint.datasets import loaders, operations, splits
from steplint.model.dataset import Dataset
from steplint.model.value import Opaque
from steplint.python.libraries.data.dataset_objects import Columns, Splits, Table, Unopened
from steplint.python.libraries.data.sizes import (
    Unclear,
    files_of,
    note_lookups,
    options_of,
    path_of,
    plain,
    setting,
    swayed,
    written,
)
from steplint.python.values.base import AbstractValue, Const, is_none
from steplint.python.values.calls import Call
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue, entries_of, keywords_of
from steplint.python.values.sequences import SequenceValue

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter

_LOCATING = ("path", "name", "data_dir", "data_files", "split")


def _load_dataset(call: Call) -> AbstractValue:
    loaded = _loaded(call)
    split = call.get(4, "split")
    if is_none(split):
        return _as_thing(loaded, call)
    return _requested(loaded, plain(split), split, call)


def _loaded(call: Call) -> splits.Splits:
    streams = call.get(None, "streaming").truth() is True
    try:
        path, name, folder = (path_of(call, *place) for place in enumerate(_LOCATING[:3]))
        data_files = call.get(3, "data_files")
        if isinstance(plain(data_files), Opaque):
            raise Unclear(data_files.unknown("the data files are only known at run time", call.span))
        options = options_of(call, *_LOCATING)
        return _load(
            call, path or "", name=name, data_dir=folder, data_files=plain(data_files), options=options
        )
    except Unclear as unclear:
        data = operations.uncounted(unclear.why.why, unclear.why.span)
        data = operations.streamed(data, "it is streamed", call.span) if streams else data
        return splits.Splits(other=lambda _: data)


def _load(call: Call, path: str, **arguments: Any) -> splits.Splits:
    interpreter = call.interpreter
    return loaders.load_splits(
        path, **arguments, directory=interpreter.directory, files=files_of(interpreter), span=call.span
    )


def _requested(loaded: splits.Splits, request: object, split: AbstractValue, call: Call) -> AbstractValue:
    if isinstance(request, str):
        return _loaded_table(splits.requested(loaded, request, call.span), call)
    if isinstance(request, list):
        return SequenceValue(call.interpreter, [_requested(loaded, each, split, call) for each in request])
    if isinstance(request, dict):
        return Splits(
            call.interpreter, {name: _requested(loaded, each, split, call) for name, each in request.items()}
        )
    why = split.unknown("the split is only known at run time", call.span)
    train = loaded["train"]
    return Unopened(train if train.stream else operations.uncounted(why.why, why.span))


def _loaded_table(data: Dataset, call: Call) -> Table:
    note_lookups(data, call.interpreter)
    return Table(swayed(data, call))


def _as_thing(loaded: splits.Splits, call: Call) -> AbstractValue:
    def table(name: str) -> Table:
        return _loaded_table(loaded[name], call)

    return Splits(call.interpreter, {name: table(name) for name in loaded}, table if loaded.other else None)


def _load_from_disk(call: Call) -> AbstractValue:
    interpreter = call.interpreter
    try:
        path = (
            path_of(call, 0, "dataset_dict_path" if "dataset_dict_path" in call.keywords else "dataset_path")
            or ""
        )
    except Unclear as unclear:
        return Unopened(operations.uncounted(unclear.why.why, unclear.why.span))
    if saved := written(interpreter, interpreter.locate(path), "saved"):
        return saved.copy(interpreter) if isinstance(saved, Splits) else saved
    loaded = loaders.load_from_disk(
        path, directory=interpreter.directory, files=interpreter.files, span=call.span
    )
    if isinstance(loaded, Dataset):
        return Table(swayed(loaded, call))
    return Unopened(loaded[""]) if loaded.other else _as_thing(loaded, call)


def _from_files(format: str, call: Call) -> AbstractValue:
    """`Dataset.from_json` and its kin. Given a dict of paths they make a dict of datasets."""
    paths = plain(call.get(0, "filename" if format == "arrow" else "path_or_paths"))
    try:
        options = options_of(call, "path_or_paths", "filename", "split", "info", "in_memory")
    except Unclear as unclear:
        return Unopened(operations.uncounted(unclear.why.why, unclear.why.span))
    loaded = _load(call, format, data_files=paths or Opaque(), options=options)
    return _as_thing(loaded, call) if isinstance(paths, dict) else Table(swayed(loaded["train"], call))


def _from_list(call: Call) -> AbstractValue:
    rows = call.get(0, "mapping")
    first = next(iter(rows.members() or ()), None)
    return Table(replace(_sized(rows, call.interpreter), columns=_keys(first)))


def _from_dict(call: Call) -> AbstractValue:
    mapping = call.get(0, "mapping")
    if isinstance(mapping, Columns) or (
        isinstance(mapping, DatasetValue) and mapping.maker == "pandas.DataFrame"
    ):
        return Table(mapping.data)
    entries, hidden = entries_of(mapping, call.interpreter)
    # Columns of different lengths raise, so the surest one tells.
    columns = [_sized(entry.value, call.interpreter) for entry in entries.values() if not entry.optional]
    why = hidden or call.unknown("it has no columns")
    data = min(
        columns, key=lambda column: column.rows.certainty, default=operations.uncounted(why.why, why.span)
    )
    return Table(replace(data, columns=_keys(mapping)))


def _from_pandas(call: Call) -> AbstractValue:
    return Table(_sized(call.get(0, "df"), call.interpreter))


def _from_generator(call: Call) -> AbstractValue:
    extra = call.get(None, "gen_kwargs")
    keywords, hidden = ({}, None) if is_none(extra) else entries_of(extra, call.interpreter)
    if not is_none(call.get(None, "num_proc")):
        call.escape_functions()
        return Table(operations.uncounted("its generator is shared among processes", call.span))
    inner = Call(call.interpreter, call.span, [], keywords, call.anchor)
    inner.hidden = hidden
    return Table(_sized(call.get(0, "generator").call(inner), call.interpreter))


def _stream(call: Call) -> AbstractValue:
    call.escape_functions()
    return Table(operations.streamed(operations.uncounted(""), "it is an IterableDataset", call.span))


def _sized(value: AbstractValue, interpreter: Interpreter) -> Dataset:
    """Its rows now, apart from what it is."""
    data = value.dataset(interpreter)
    return Dataset(value.length(interpreter), data.identity, lookups=data.lookups, columns=data.columns)


def _keys(row: AbstractValue | None) -> frozenset[str] | None:
    return frozenset(map(str, row.entries)) if isinstance(row, DictValue) and row.complete else None


def _dataset_dict(call: Call) -> AbstractValue:
    given = call.get(0)
    result = given.copy(call.interpreter) if isinstance(given, Splits) else Splits(call.interpreter, {})
    for source in (*([] if is_none(given) or isinstance(given, Splits) else [given]), keywords_of(call)):
        result.update(source, call.interpreter)
    return result


def _joining(join: Callable[[list[Dataset], Call], Dataset], name: str, call: Call) -> AbstractValue:
    given = call.get(0, name)
    try:
        if (members := given.members()) is None:
            raise Unclear(given.unknown("the datasets to join are only known at run time", call.span))
        return Table(join([member.dataset(call.interpreter) for member in members], call))
    except Unclear as unclear:
        return Table(operations.uncounted(unclear.why.why, unclear.why.span))


def _concatenate(parts: list[Dataset], call: Call) -> Dataset:
    if setting(call, 3, "axis", int, 0) == 0 or not parts:
        return operations.concatenate(parts, call.span)
    return replace(min(parts, key=lambda part: (not part.stream, part.rows.certainty)), columns=None)


def _interleave(parts: list[Dataset], call: Call) -> Dataset:
    strategy = setting(call, 5, "stopping_strategy", str, "first_exhausted")
    data = operations.interleave(parts, strategy, call.span)
    if is_none(call.get(1, "probabilities")):
        return data
    return operations.obscured(data, "interleaving by probabilities stops at a random row", call.span)


def _same_rows(call: Call) -> AbstractValue:
    """Unsloth's helpers that rewrite each conversation."""
    given = call.get(0, "dataset")
    if type(given) is not Table:
        return given.unknown("it is not a dataset that steplint can follow", call.span)
    return Table(replace(given.data, columns=None))


_READERS = {"json": "json", "csv": "csv", "text": "text", "parquet": "parquet", "file": "arrow"}

FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "datasets.load_dataset": _load_dataset,
    **{f"datasets.{owner}load_from_disk": _load_from_disk for owner in ("", "Dataset.", "DatasetDict.")},
    **{
        f"datasets.{owner}.from_{name}": partial(_from_files, format)
        for owner in ("Dataset", "DatasetDict")
        for name, format in _READERS.items()
    },
    "datasets.Dataset": lambda call: call.unknown("the rows of an Arrow table are not counted"),
    "datasets.Dataset.from_list": _from_list,
    "datasets.Dataset.from_dict": _from_dict,
    "datasets.Dataset.from_pandas": _from_pandas,
    "datasets.Dataset.from_generator": _from_generator,
    **{f"datasets.IterableDataset.from_{name}": _stream for name in ("generator", "file", "list", "dict")},
    "datasets.DatasetDict": _dataset_dict,
    "datasets.IterableDatasetDict": _dataset_dict,
    "datasets.concatenate_datasets": partial(_joining, _concatenate, "dsets"),
    "datasets.interleave_datasets": partial(_joining, _interleave, "datasets"),
    "unsloth.standardize_sharegpt": _same_rows,
    "unsloth.standardize_data_formats": _same_rows,
    "unsloth.to_sharegpt": _same_rows,
    "unsloth.apply_chat_template": _same_rows,
}
VALUES: dict[str, Callable[[Interpreter], AbstractValue]] = {
    f"datasets.Split.{name.upper()}": partial(lambda name, interpreter: Const(name), name)
    for name in ("train", "validation", "test", "all")
}
