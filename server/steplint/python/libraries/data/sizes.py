"""What the models of data libraries share: their arguments, and files that the program itself writes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from steplint.datasets import operations
from steplint.model.dataset import Dataset, HubSplit
from steplint.model.files import DataFile, Files
from steplint.model.value import Certainty, Opaque, Value, derived, unknown
from steplint.python.libraries.huggingface.export import exported
from steplint.python.values.base import AbstractValue, Const, Unknown, constant_of
from steplint.python.values.calls import Call
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.heap import HeapObject
from steplint.python.values.sequences import UnknownSlice
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter

Change = Callable[[Dataset], Dataset]


class Unclear(Exception):
    """An argument that decides the size is not known."""

    def __init__(self, why: Unknown) -> None:
        self.why = why

    def obscuring(self, data: Dataset) -> Dataset:
        # The argument may have been computed from the size that a look-up would give.
        return replace(operations.obscured(data, self.why.why, self.why.span), lookups=data.lookups)


def setting(call: Call, position: int | None, name: str, kind: Any, default: object = None) -> Any:
    """A scalar argument that is of `kind`, or `default` if it is None or left out. Raises Unclear."""
    value = call.get(position, name)
    if not isinstance(value, Const) or value.bounded:
        raise Unclear(value.unknown(f"{name} is only known at run time", call.span))
    if value.constant is None:
        return default
    too_large = isinstance(value.constant, int | float) and not abs(value.constant) <= operations.MAX_ROWS
    if too_large or not isinstance(value.constant, kind):
        raise Unclear(call.unknown(f"{name} has a value that steplint does not model"))
    return value.constant


def required(call: Call, position: int, name: str, kind: Any) -> Any:
    if (value := setting(call, position, name, kind)) is None:
        raise Unclear(call.unknown(f"{name} is not given"))
    return value


def plain(obj: AbstractValue) -> object:
    """As plain data, in which whatever is not known is an `Opaque`."""
    value = exported(obj)
    return value.value if value.certainty <= Certainty.ASSUMED else Opaque()


def path_of(call: Call, position: int | None, name: str) -> str | None:
    """A string or a `pathlib.Path`. Raises Unclear."""
    value = call.get(position, name)
    if not isinstance(path := plain(value), str | None):
        raise Unclear(value.unknown(f"{name} is only known at run time", call.span))
    return path


def options_of(call: Call, *others: str) -> dict[str, object]:
    """The keywords apart from `others`. Raises Unclear."""
    if call.hidden:
        raise Unclear(call.hidden)
    return {name: plain(call.get(None, name)) for name in call.keywords if name not in others}


def swayed(data: Dataset, call: Call) -> Dataset:
    """A size is no surer than the arguments that made it, and a flag that can change them can change it."""
    rows = data.rows
    for value in call.values() if rows.known else ():
        if isinstance(value, Const) and not value.bounded and (value.assumes or "override" in value.origin):
            origin = rows.origin if value.origin in rows.origin else f"{rows.origin} ({value.origin})"
            rows = derived(rows.value or 0, origin, rows, value.to_value(), span=rows.span)
    return data if rows is data.rows else replace(data, rows=rows)


def chosen(data: Dataset, count: Value[int], operation: str, span: Span, repeats: bool = False) -> Dataset:
    """The rows at `count` positions, each of which must exist. With `repeats` there may be more than rows."""
    if count.value is None:
        return Unclear(Unknown(count.origin, count.span)).obscuring(data)
    operation = f"{operation} of {count.value:,}"
    if count.certainty is Certainty.AT_MOST:
        result = operations.capped(data, count.value, operation, span)
        return operations.filtered(result, operation, span) if not repeats else replace(result, rows=count)
    result = operations.exactly(data, count.value, operation, span, repeats=repeats)
    if result.rows.known and (count.assumes or "override" in count.origin):
        origin = f"{result.rows.origin} ({count.origin})"
        return replace(result, rows=derived(count.value, origin, result.rows, count, span=span))
    return result


def slice_of(data: Dataset, key: AbstractValue, span: Span) -> Dataset | None:
    """None unless `key` is a slice."""
    if isinstance(key, UnknownSlice):
        return Unclear(key.why).obscuring(data)
    if not isinstance(bounds := constant_of(key), slice):
        return None
    parts = [bounds.start, bounds.stop, *([] if bounds.step is None else [bounds.step])]
    written = ":".join("" if part is None else str(part) for part in parts)
    return operations.sliced(data, bounds, f"[{written[:60]}]", span)


def _lookups(interpreter: Interpreter) -> dict[HubSplit, None]:
    return {}


def note_lookups(data: Dataset, interpreter: Interpreter) -> None:
    interpreter.shared(_lookups).update(dict.fromkeys(data.lookups))


def with_lookups(data: Dataset, interpreter: Interpreter) -> Dataset:
    """A size that went through a list or a `__len__` has kept only its origin, which names the data."""
    named = [split for split in interpreter.shared(_lookups) if split.name in data.rows.origin]
    return data if data.lookups or not named else replace(data, lookups=tuple(named))


def _writings(interpreter: Interpreter) -> HeapObject:
    return HeapObject(interpreter.heap)


def write(interpreter: Interpreter, path: str, format: str, content: AbstractValue) -> None:
    """What the program reads from `path` from now on is this, whatever an earlier run left there."""
    store = interpreter.shared(_writings)
    store.set((interpreter.locate(path), format), content)
    store.set(interpreter.locate(path), Const(format))


def written(interpreter: Interpreter, path: str, format: str) -> AbstractValue | None:
    cells = interpreter.shared(_writings).slots
    if path not in cells:
        return None
    if constant_of(cells[path]) == format:
        return cast(AbstractValue, cells[path, format])
    return Unknown("the program writes the file in a form whose rows steplint cannot tell", interpreter.span)


def write_rows(call: Call, data: Dataset, format: str) -> None:
    """For a method such as `to_csv(path)`. An empty `format` is one that cannot be read back."""
    names = ("path_or_buf", "path", "dataset_path")
    path = next((path for name in names if isinstance(path := plain(call.get(0, name)), str)), None)
    if path:
        usual = not call.hidden and not call.keywords.keys() & {"mode", "header", "partition_cols"}
        write(call.interpreter, path, format if usual else "", DatasetValue(data))


def files_of(interpreter: Interpreter) -> Files:
    return cast(Files, _Rewritten(interpreter)) if interpreter.shared(_writings).slots else interpreter.files


class _Rewritten:
    """The project's files as the program leaves them."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._interpreter.files, name)

    def is_file(self, path: str) -> bool:
        return bool(written(self._interpreter, path, "")) or self._interpreter.files.is_file(path)

    def rows(self, file: DataFile) -> Value[int]:
        if not (content := written(self._interpreter, file.path, file.format)):
            return self._interpreter.files.rows(file)
        if dict(file.options).keys() - {"sep", "encoding", "layout", "index_col", "usecols"}:
            return unknown("the program writes the file, and reads it with options that change its rows")
        return content.length(self._interpreter)

    def columns(self, file: DataFile) -> frozenset[str] | None:
        content = written(self._interpreter, file.path, file.format)
        return (
            content.dataset(self._interpreter).columns if content else self._interpreter.files.columns(file)
        )
