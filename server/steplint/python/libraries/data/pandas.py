"""The functions of pandas that make tables."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from steplint.datasets import operations
from steplint.datasets.origins import DataOrigin
from steplint.datasets.tables import table
from steplint.model.dataset import Dataset
from steplint.model.paths import locate
from steplint.model.value import exact
from steplint.python.libraries.data.files import files_of
from steplint.python.libraries.data.frames import Frame
from steplint.python.libraries.data.sizes import (
    Columns,
    Unclear,
    other_options,
    path_of,
    setting,
    surest,
    swayed,
)
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, unread
from steplint.python.values.base import AbstractValue, Call, Const, is_none
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import Range, SequenceValue


def _framing(find: Callable[[Call], Dataset], call: Call, series: bool = False) -> AbstractValue:
    try:
        data = find(call)
    except Unclear as unclear:
        data = unclear.data
    # Rows are numbered afresh, unless they bring labels of their own.
    brought = [*call.values(), *(member for given in call.values() for member in given.held())]
    is_labelled = any(isinstance(given, Frame) for given in brought) or "index_col" in call.keywords
    is_stored = call.callee.endswith("read_parquet")
    renumbered = bool(call.get(None, "ignore_index").truth())
    return Frame(call.interpreter, data, series, renumbered or not (is_labelled or is_stored))


def _read(format: str, parameter: str, defaults: dict[str, object], call: Call) -> Dataset:
    path = path_of(call, 0, parameter) or ""
    if "://" in path:
        return operations.uncounted(DataOrigin.REMOTE(), call.span, path.partition("?")[0])
    if len(call.positional) > 1 or call.keywords.keys() & {"chunksize", "iterator"}:
        raise Unclear(unread(call))
    options = {**defaults, **other_options(call, parameter, "lines")}
    if format == "json":
        options["layout"] = "lines" if setting(call, None, "lines", int) else "table"
        if options.get("orient") in ("records", "columns"):
            del options["orient"]
    elif options.get("sep", ",") is None:
        raise Unclear(call.unknown(LibraryOrigin.BAD_ARGUMENT("sep")))
    files = files_of(call.interpreter)
    located = locate(path, call.interpreter.directory_for(path), files)
    return swayed(table([located], format, options, files, call.span), call)


def _built(call: Call) -> Dataset:
    given, interpreter = call.get(0, "data"), call.interpreter
    if not is_none(call.get(1, "index")) or call.keywords.keys() & {"orient", "record_path", "nrows"}:
        raise Unclear(unread(call))
    if is_none(given):
        return Dataset(exact(0, LibraryOrigin.EMPTY_TABLE(), call.span))
    if isinstance(given, Columns):
        return given.data
    if isinstance(given, DictValue):
        return _of_columns(given, call)
    if isinstance(given, SequenceValue | DatasetValue | Range):
        data = given.dataset(interpreter)
        return replace(data, columns=None) if not data.stream else Dataset(data.rows)
    raise Unclear(unread(call, given))


def _of_columns(columns: DictValue, call: Call) -> Dataset:
    """A list among the columns fixes the length. Series are aligned, which may add rows."""
    values = [entry.value for entry in columns.entries.values() if not entry.optional]
    frames = [value for value in values if isinstance(value, Frame)]
    sized = [value for value in values if isinstance(value, SequenceValue | DatasetValue | Range)]
    if lists := [value.dataset(call.interpreter) for value in sized if not isinstance(value, Frame)]:
        return replace(surest(lists, call), columns=None)
    only_frames = columns.complete and all(isinstance(value, Frame | Const) for value in values)
    if only_frames and len({id(frame.data.rows) for frame in frames}) == 1:  # all from one, unchanged
        return replace(frames[0].data, columns=None)
    cause = next((value for value in values if value.may_raise), columns.hidden)
    raise Unclear(unread(call, cause) if cause else call.unknown(LibraryOrigin.ALIGNED("DataFrame")))


def _concatenated(call: Call) -> Dataset:
    given = call.get(0, "objs")
    members = given.members() if isinstance(given, SequenceValue) else None
    if members is None:
        raise Unclear(unread(call, given))
    if setting(call, 1, "axis", int | str, 0) in (0, "index"):
        return operations.concatenate([member.dataset(call.interpreter) for member in members], call.span)
    raise Unclear(call.unknown(LibraryOrigin.ALIGNED("concat")))


def _series(call: Call) -> Dataset:
    if isinstance(call.get(0, "data"), DictValue | Columns):
        raise Unclear(unread(call))
    return _built(call)


def _dummies(call: Call) -> AbstractValue:
    given = call.get(0, "data")
    return given.like(given.data, series=False) if isinstance(given, Frame) else unread(call, given)


def _uncounted(name: str, call: Call) -> AbstractValue:
    return Frame(call.interpreter, operations.uncounted(LibraryOrigin.NOT_COUNTED(name), call.span))


FUNCTIONS: dict[str, Behaviour] = {
    "pandas.read_csv": partial(_framing, partial(_read, "csv", "filepath_or_buffer", {})),
    "pandas.read_table": partial(_framing, partial(_read, "csv", "filepath_or_buffer", {"sep": "\t"})),
    "pandas.read_json": partial(_framing, partial(_read, "json", "path_or_buf", {})),
    "pandas.read_parquet": partial(_framing, partial(_read, "parquet", "path", {})),
    "pandas.read_feather": partial(_framing, partial(_read, "arrow", "path", {})),
    **{f"pandas.{name}": partial(_uncounted, name) for name in ("read_excel", "read_pickle")},
    "pandas.DataFrame": partial(_framing, _built),
    "pandas.DataFrame.from_dict": partial(_framing, _built),
    "pandas.DataFrame.from_records": partial(_framing, _built),
    "pandas.Series": partial(_framing, _series, series=True),
    "pandas.get_dummies": _dummies,
    "pandas.concat": partial(_framing, _concatenated),
}
