"""What the models of data libraries share: reading their arguments, and sizes that rest on them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from steplint.datasets import operations
from steplint.datasets.origins import within
from steplint.model.dataset import Dataset
from steplint.model.origin import Common
from steplint.model.value import Certainty, Opaque, Value, derived
from steplint.python.libraries.export import exported
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Call, Const, Unknown, constant_of
from steplint.python.values.sequences import SequenceValue, UnknownSlice
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

Change = Callable[[Dataset], Dataset]


class Unclear(Exception):
    """An argument that decides the size is not known."""

    def __init__(self, why: Unknown) -> None:
        self.why = why

    @property
    def data(self) -> Dataset:
        return operations.uncounted(self.why.why, self.why.span)

    def obscuring(self, data: Dataset) -> Dataset:
        # The argument may have been computed from the size that a look-up would give.
        return data if data.stream else replace(data, rows=self.why.to_value(), columns=None)


def setting(call: Call, position: int | None, name: str, kind: Any, default: object = None) -> Any:
    """A scalar argument that is of `kind`, or `default` if it is None or left out. Raises Unclear."""
    value = call.get(position, name)
    if not isinstance(value, Const) or value.bounded:
        raise Unclear(value.unknown(PythonOrigin.RUN_TIME(name), call.span))
    if value.constant is None:
        return default
    too_large = isinstance(value.constant, int | float) and not abs(value.constant) <= operations.MAX_ROWS
    if too_large or not isinstance(value.constant, kind):
        raise Unclear(call.unknown(LibraryOrigin.BAD_ARGUMENT(name)))
    return value.constant


def required(call: Call, position: int, name: str, kind: Any) -> Any:
    if (value := setting(call, position, name, kind)) is None:
        raise Unclear(call.unknown(LibraryOrigin.BAD_ARGUMENT(name)))
    return value


def plain(given: AbstractValue) -> object:
    """As plain data, in which whatever is not known is an `Opaque`."""
    value = exported(given)
    return value.value if value.certainty <= Certainty.ASSUMED else Opaque()


def path_of(call: Call, position: int | None, name: str) -> str | None:
    """A string or a `pathlib.Path`. Raises Unclear."""
    value = call.get(position, name)
    if not isinstance(path := plain(value), str | None):
        raise Unclear(value.unknown(PythonOrigin.RUN_TIME(name), call.span))
    return path


def other_options(call: Call, *others: str) -> dict[str, object]:
    """The keywords apart from `others`. Raises Unclear."""
    if call.hidden:
        raise Unclear(call.hidden)
    return {name: plain(call.get(None, name)) for name in call.keywords if name not in others}


def swayed(data: Dataset, call: Call) -> Dataset:
    """A size is no surer than the arguments that made it, and a flag that can change them can change it."""
    for value in call.values():
        data = resting_on(data, value.to_value()) if isinstance(value, Const) and not value.bounded else data
    return data


def resting_on(data: Dataset, given: Value[object]) -> Dataset:
    rows = data.rows
    if rows.value is None or not (given.assumes or given.origin.find(Common.OVERRIDABLE)):
        return data
    said = given.origin in within(rows.origin)
    origin = rows.origin if said else LibraryOrigin.BECAUSE(rows.origin, given.origin)
    return replace(data, rows=derived(rows.value, origin, rows, given, span=rows.span))


def chosen(
    data: Dataset, count: Value[int], by: operations.Operation, span: Span, repeats: bool = False
) -> Dataset:
    """The rows at `count` positions, each of which must exist. With `repeats` there may be more than rows."""
    if count.value is None:
        return Unclear(Unknown(count.origin, count.span)).obscuring(data)
    operation = LibraryOrigin.SELECTION(by, count.value)
    if count.certainty is Certainty.AT_MOST:
        result = operations.capped(data, count.value, operation, span)
        return operations.filtered(result, operation, span) if not repeats else replace(result, rows=count)
    return resting_on(operations.exactly(data, count.value, operation, span, repeats=repeats), count)


def slice_of(data: Dataset, key: AbstractValue, span: Span) -> Dataset | None:
    """None unless `key` is a slice."""
    if isinstance(key, UnknownSlice):
        return Unclear(key.why).obscuring(data)
    if not isinstance(bounds := constant_of(key), slice):
        return None
    parts = [bounds.start, bounds.stop, *([] if bounds.step is None else [bounds.step])]
    written = ":".join("" if part is None else str(part) for part in parts)
    return operations.sliced(data, bounds, f"[{written[:60]}]", span)


def surest(parts: Iterable[Dataset], call: Call) -> Dataset:
    """Of columns that must be of one length, or the library raises."""
    return min(parts, key=lambda part: part.rows.certainty, default=Unclear(unread(call)).data)


class Columns(AbstractValue):
    """A dict of lists, as slicing a dataset gives. Its own length is not the number of rows."""

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return SequenceValue.sized(interpreter, self.data.rows, self.data.identity)

    def invalidate(self, why: Unknown) -> tuple[()]:
        self.data = operations.obscured(self.data, why.why, why.span)
        return ()
