"""The functions of pandas that make tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from steplint.datasets import operations
from steplint.datasets.tables import table
from steplint.model.dataset import Dataset
from steplint.model.paths import locate
from steplint.model.value import exact
from steplint.python.libraries.data.dataset_objects import Columns
from steplint.python.libraries.data.frames import Frame
from steplint.python.libraries.data.sizes import Unclear, files_of, options_of, path_of, setting, swayed
from steplint.python.values.base import AbstractValue, Const, is_none
from steplint.python.values.calls import Call
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import Range, SequenceValue


def _framing(find: Callable[[Call], Dataset], call: Call, series: bool = False) -> AbstractValue:
    try:
        data = find(call)
    except Unclear as unclear:
        data = operations.uncounted(unclear.why.why, unclear.why.span)
    return Frame(call.interpreter, data, series)


def _read(format: str, parameter: str, defaults: dict[str, object], call: Call) -> Dataset:
    path = path_of(call, 0, parameter) or ""
    if "://" in path:
        return operations.uncounted("its data file is not on this disk", call.span, path.partition("?")[0])
    if len(call.positional) > 1 or call.keywords.keys() & {"chunksize", "iterator"}:
        raise Unclear(call.unknown("the file is read in a way that steplint does not model"))
    options = {**defaults, **options_of(call, parameter, "lines")}
    if format == "json":
        options["layout"] = "lines" if setting(call, None, "lines", int) else "table"
        if options.get("orient") in ("records", "columns"):
            del options["orient"]
    elif options.get("sep", ",") is None:
        raise Unclear(call.unknown("pandas is left to guess the separator"))
    files = files_of(call.interpreter)
    return swayed(
        table([locate(path, call.interpreter.directory, files)], format, options, files, call.span), call
    )


def _built(call: Call) -> Dataset:
    given, interpreter = call.get(0, "data"), call.interpreter
    if not is_none(call.get(1, "index")) or call.keywords.keys() & {"orient", "record_path", "nrows"}:
        raise Unclear(call.unknown("the table is built in a way that steplint does not model"))
    if is_none(given):
        return Dataset(exact(0, "an empty table", call.span))
    if isinstance(given, Columns):
        return given.data
    if isinstance(given, DictValue):
        return _of_columns(given, call)
    if isinstance(given, SequenceValue | DatasetValue | Range):
        data = given.dataset(interpreter)
        return replace(data, columns=None) if not data.stream else Dataset(data.rows)
    raise Unclear(given.unknown("what the table is built from is only known at run time", call.span))


def _of_columns(columns: DictValue, call: Call) -> Dataset:
    """A list among the columns fixes the length. Series are aligned, which may add rows."""
    values = [entry.value for entry in columns.entries.values() if not entry.optional]
    lists = [
        value
        for value in values
        if isinstance(value, SequenceValue | DatasetValue | Range) and not isinstance(value, Frame)
    ]
    if lists:
        data = min((value.dataset(call.interpreter) for value in lists), key=lambda each: each.rows.certainty)
        return replace(data, columns=None)
    others = [value for value in values if not isinstance(value, Const)]
    if columns.complete and (data_of_all := _aligned(others)):
        return data_of_all
    raise Unclear(call.unknown("the lengths of the table's columns are only known at run time"))


def _aligned(values: list[AbstractValue]) -> Dataset | None:
    """The rows of frames that all come from one, unchanged."""
    frames = [value for value in values if isinstance(value, Frame)]
    same = (
        frames
        and len(frames) == len(values)
        and all(each.data.rows is frames[0].data.rows for each in frames)
    )
    return replace(frames[0].data, columns=None) if same else None


def _concatenated(call: Call) -> Dataset:
    given = call.get(0, "objs")
    members = given.members() if isinstance(given, SequenceValue) else None
    if members is None:
        raise Unclear(given.unknown("the tables to join are only known at run time", call.span))
    if setting(call, 1, "axis", int | str, 0) in (0, "index"):
        return operations.concatenate([member.dataset(call.interpreter) for member in members], call.span)
    raise Unclear(call.unknown("joining tables side by side aligns their rows"))


def _series(call: Call) -> Dataset:
    if isinstance(call.get(0, "data"), DictValue | Columns):
        raise Unclear(call.unknown("a series from a dict has a row for each key"))
    return _built(call)


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "pandas.read_csv": partial(_framing, partial(_read, "csv", "filepath_or_buffer", {})),
    "pandas.read_table": partial(_framing, partial(_read, "csv", "filepath_or_buffer", {"sep": "\t"})),
    "pandas.read_json": partial(_framing, partial(_read, "json", "path_or_buf", {})),
    "pandas.read_parquet": partial(_framing, partial(_read, "parquet", "path", {})),
    "pandas.read_feather": partial(_framing, partial(_read, "arrow", "path", {})),
    "pandas.read_excel": lambda call: _unread("a spreadsheet", call),
    "pandas.read_pickle": lambda call: _unread("a pickle", call),
    "pandas.DataFrame": partial(_framing, _built),
    "pandas.DataFrame.from_dict": partial(_framing, _built),
    "pandas.DataFrame.from_records": partial(_framing, _built),
    "pandas.Series": partial(_framing, _series, series=True),
    "pandas.concat": partial(_framing, _concatenated),
}


def _unread(kind: str, call: Call) -> AbstractValue:
    return Frame(
        call.interpreter, operations.uncounted(f"steplint does not count the rows of {kind}", call.span)
    )
