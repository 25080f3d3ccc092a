"""The functions of `datasets` that make datasets."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from steplint.datasets import loaders, operations, splits
from steplint.datasets.origins import DataOrigin
from steplint.model.dataset import Dataset
from steplint.model.value import Opaque
from steplint.python.libraries.data import sizes
from steplint.python.libraries.data.dataset_objects import Splits, Table, Unopened
from steplint.python.libraries.data.files import files_of, written
from steplint.python.libraries.data.frames import Frame
from steplint.python.libraries.data.sizes import (
    Columns,
    Unclear,
    other_options,
    path_of,
    plain,
    setting,
    swayed,
)
from steplint.python.libraries.data.tokenizers import tokenised
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, call_with, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Call, Const, is_none
from steplint.python.values.mappings import DictValue, entries_of, keywords_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter

_LOCATING = ("path", "name", "data_dir", "data_files", "split")


def _load_dataset(call: Call) -> AbstractValue:
    loaded = _loaded(call)
    split = call.get(4, "split")
    if is_none(split):
        return _as_splits(loaded, call)
    return _requested(loaded, plain(split), split, call)


def _loaded(call: Call) -> splits.Splits:
    streams = call.get(None, "streaming").truth() is True
    try:
        path, name, folder = (path_of(call, *place) for place in enumerate(_LOCATING[:3]))
        data_files = call.get(3, "data_files")
        if isinstance(plain(data_files), Opaque):
            raise Unclear(data_files.unknown(DataOrigin.FILES_UNKNOWN(), call.span))
        options = other_options(call, *_LOCATING)
        return _load(
            call, path or "", name=name, data_dir=folder, data_files=plain(data_files), options=options
        )
    except Unclear as unclear:
        data = operations.stream(DataOrigin.STREAMED(), call.span) if streams else unclear.data
        return splits.Splits(other=lambda _: data)


def _load(call: Call, path: str, **arguments: Any) -> splits.Splits:
    interpreter, first = call.interpreter, arguments.get("data_dir") or arguments["data_files"] or path
    while isinstance(first, dict | list) and first:
        first = next(iter(first.values() if isinstance(first, dict) else first))
    fixed = re.split(r"[^/]*[*?[]", first)[0] if isinstance(first, str) else ""
    directory = interpreter.directory_for(fixed or ".")
    return loaders.load_splits(
        path, **arguments, directory=directory, files=files_of(interpreter), span=call.span
    )


def _requested(loaded: splits.Splits, request: object, split: AbstractValue, call: Call) -> AbstractValue:
    if isinstance(request, str):
        return Table(swayed(splits.requested(loaded, request, call.span), call))
    if isinstance(request, list):
        return SequenceValue(call.interpreter, [_requested(loaded, each, split, call) for each in request])
    if isinstance(request, dict):
        return Splits(
            call.interpreter, {name: _requested(loaded, each, split, call) for name, each in request.items()}
        )
    why = split.unknown(PythonOrigin.RUN_TIME("split"), call.span)
    return Unopened(train if (train := loaded["train"]).stream else Unclear(why).data)


def _as_splits(loaded: splits.Splits, call: Call) -> AbstractValue:
    def table(name: str) -> Table:
        return Table(swayed(loaded[name], call))

    return Splits(call.interpreter, {name: table(name) for name in loaded}, table if loaded.other else None)


def _load_from_disk(call: Call) -> AbstractValue:
    interpreter = call.interpreter
    try:
        name = "dataset_dict_path" if "dataset_dict_path" in call.keywords else "dataset_path"
        path = path_of(call, 0, name) or ""
    except Unclear as unclear:
        return Unopened(unclear.data)
    if saved := written(interpreter, interpreter.locate(path), "saved"):
        return saved.copy(interpreter) if isinstance(saved, Splits) else saved
    loaded = loaders.load_from_disk(
        path, directory=interpreter.directory_for(path), files=interpreter.files, span=call.span
    )
    if isinstance(loaded, Dataset):
        return Table(swayed(loaded, call))
    return Unopened(loaded[""]) if loaded.other else _as_splits(loaded, call)


def _from_files(format: str, call: Call) -> AbstractValue:
    """`Dataset.from_json` and its kin. Given a dict of paths they make a dict of datasets."""
    paths = plain(call.get(0, "filename" if format == "arrow" else "path_or_paths"))
    try:
        options = other_options(call, "path_or_paths", "filename", "split", "info", "in_memory")
    except Unclear as unclear:
        return Unopened(unclear.data)
    loaded = _load(call, format, data_files=paths or Opaque(), options=options)
    return _as_splits(loaded, call) if isinstance(paths, dict) else Table(swayed(loaded["train"], call))


def _from_list(call: Call) -> AbstractValue:
    rows = call.get(0, "mapping")
    first = next(iter(rows.members() or ()), None)
    return Table(replace(_sized(rows, call.interpreter), columns=_keys(first)))


def _from_dict(call: Call) -> AbstractValue:
    mapping = call.get(0, "mapping")
    if isinstance(mapping, Columns) or (isinstance(mapping, Frame) and not mapping.series):
        return Table(mapping.data)
    entries, hidden = entries_of(mapping, call.interpreter)
    columns = [_sized(entry.value, call.interpreter) for entry in entries.values() if not entry.optional]
    data = sizes.surest(columns, call) if columns or not hidden else Unclear(hidden).data
    return Table(tokenised(replace(data, columns=_keys(mapping), length=None), mapping, call.interpreter))


def _from_generator(call: Call) -> AbstractValue:
    if not is_none(call.get(None, "num_proc")):
        return Table(Unclear(call.pure(LibraryOrigin.BAD_ARGUMENT("num_proc"))).data)
    rows = call_with(call.get(0, "generator"), call, call.get(None, "gen_kwargs"))
    return Table(_sized(rows, call.interpreter))


def _stream(call: Call) -> AbstractValue:
    call.escape_functions()
    return Table(operations.stream(LibraryOrigin.ITERABLE("IterableDataset"), call.span))


def _sized(value: AbstractValue, interpreter: Interpreter) -> Dataset:
    """Its rows now, apart from what it is."""
    data = value.dataset(interpreter)
    return replace(data, rows=value.length(interpreter), stream=False, members=(), transform=None)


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
            raise Unclear(unread(call, given))
        return Table(join([member.dataset(call.interpreter) for member in members], call))
    except Unclear as unclear:
        return Table(unclear.data)


def _concatenate(parts: list[Dataset], call: Call) -> Dataset:
    if setting(call, 3, "axis", int, 0) == 0 or not parts:
        return operations.concatenate(parts, call.span)
    return replace(min(parts, key=lambda part: (not part.stream, part.rows.certainty)), columns=None)


def _interleave(parts: list[Dataset], call: Call) -> Dataset:
    strategy = setting(call, 5, "stopping_strategy", str, "first_exhausted")
    data = operations.interleave(parts, strategy, call.span)
    if is_none(call.get(1, "probabilities")):
        return data
    return operations.obscured(data, LibraryOrigin.RANDOM_END(), call.span)


_READERS = {"json": "json", "csv": "csv", "text": "text", "parquet": "parquet", "file": "arrow"}

FUNCTIONS: dict[str, Behaviour] = {
    "datasets.load_dataset": _load_dataset,
    **{f"datasets.{owner}load_from_disk": _load_from_disk for owner in ("", "Dataset.", "DatasetDict.")},
    **{
        f"datasets.{owner}.from_{name}": partial(_from_files, format)
        for owner in ("Dataset", "DatasetDict")
        for name, format in _READERS.items()
    },
    "datasets.Dataset": lambda call: call.unknown(LibraryOrigin.NOT_COUNTED("Dataset")),
    "datasets.Dataset.from_list": _from_list,
    "datasets.Dataset.from_dict": _from_dict,
    "datasets.Dataset.from_pandas": lambda call: Table(_sized(call.get(0, "df"), call.interpreter)),
    "datasets.Dataset.from_generator": _from_generator,
    **{f"datasets.IterableDataset.from_{name}": _stream for name in ("generator", "file", "list", "dict")},
    "datasets.DatasetDict": _dataset_dict,
    "datasets.IterableDatasetDict": _dataset_dict,
    "datasets.concatenate_datasets": partial(_joining, _concatenate, "dsets"),
    "datasets.interleave_datasets": partial(_joining, _interleave, "datasets"),
}
VALUES: dict[str, Callable[[Interpreter], AbstractValue]] = {
    f"datasets.Split.{name.upper()}": partial(lambda name, interpreter: Const(name), name)
    for name in ("train", "validation", "test", "all")
}
