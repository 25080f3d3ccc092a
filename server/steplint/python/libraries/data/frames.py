"""pandas' DataFrame and Series, by their number of rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from steplint.datasets import operations
from steplint.datasets.origins import DataOrigin
from steplint.model.dataset import Dataset
from steplint.model.origin import Origin
from steplint.model.value import Certainty, Value
from steplint.python.libraries.data.arrays import Array, Shape, taken
from steplint.python.libraries.data.files import write_rows
from steplint.python.libraries.data.sizes import (
    Columns,
    Unclear,
    chosen,
    plain,
    resting_on,
    setting,
    slice_of,
    swayed,
)
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import pair, words
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, AbstractValue, Binding, Call, Const, Unknown, constant_of
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.heap import HeapObject
from steplint.python.values.sequences import Range, SequenceValue, UnknownSlice
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

_SAME = words("""copy reset_index set_index rename rename_axis set_axis astype convert_dtypes infer_objects
    fillna ffill bfill replace assign map applymap transform sort_values sort_index add_prefix add_suffix
    select_dtypes where mask clip round abs shift rank to_frame progress_map""")
_TESTS = words("""isin isna isnull notna notnull between duplicated eq ne lt le gt ge contains startswith
    endswith match""")
_FEWER = words("dropna drop_duplicates query drop filter nlargest nsmallest")
# These leave the table as it is, unless they are given `inplace`.
_READING = words("""agg all any apply corr count describe explode factorize groupby hist idxmax idxmin info
    isna isnull items max mean median melt memory_usage merge min mode notna notnull nunique pivot_table plot
    progress_apply quantile std sum to_dict to_excel to_html to_markdown to_pickle to_sql to_string
    value_counts boxplot cov keys kurt prod sem skew var""")
_NOT_COLUMNS = words("T columns dtype dtypes size empty ndim nbytes axes attrs flags plot style name hasnans")
_WRITERS = {"to_json": "json", "to_csv": "csv", "to_parquet": "parquet", "to_feather": "arrow"}


class _Elementwise(Unknown):
    """What comparing a column gives, which selects rows."""

    __slots__ = ()


class _Rows(DatasetValue):
    def joined(self, other: AbstractValue) -> AbstractValue | None:
        """Paths that differ only in the columns that they add leave as many rows."""
        data = self.data
        if isinstance(other, _Rows) and other.data.columns != data.columns:
            data = replace(data, columns=None)
            return _Rows(data) if data == replace(other.data, columns=None) else None
        return super().joined(other)


class _Label(AbstractValue):
    """The label of a row, which exists for as long as `frame` has those very rows."""

    may_raise, present = True, False

    def __init__(self, frame: Frame, span: Span) -> None:
        self.frame, self.rows, self._span = frame, frame.data.rows, span

    def to_value(self) -> Value[object]:
        return self.unknown().to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return Unknown(LibraryOrigin.IN_ROW(), self._span)


class Frame(DatasetValue):
    """A DataFrame, or with `series` a Series. It can change in place, so its rows live on the heap."""

    def __init__(
        self, interpreter: Interpreter, data: Dataset, series: bool = False, unique: bool = False
    ) -> None:
        self.unique = unique  # no two rows have one label
        self.maker = "pandas.Series" if series else "pandas.DataFrame"
        self.series = series
        self._interpreter = interpreter
        self.store = HeapObject(interpreter.heap, {"rows": _Rows(data)})

    @property
    def data(self) -> Dataset:
        rows: AbstractValue = self.store.slots["rows"]
        return rows.dataset(self._interpreter)

    @data.setter
    def data(self, data: Dataset) -> None:
        self.store.set("rows", _Rows(data))

    def like(self, data: Dataset, series: bool | None = None, unique: bool | None = None) -> Frame:
        """Columns are not followed through pandas."""
        data = data if data.columns is None else replace(data, columns=None)
        series = self.series if series is None else series
        return Frame(self._interpreter, data, series, self.unique if unique is None else unique)

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        return None  # a change in place must reach each of them

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        self.data, self.unique = operations.obscured(self.data, why.why, why.span), False
        return ()

    def changed_by(self, method: str) -> bool:
        """Most methods that give a table take `inplace` too."""
        return method not in _READING and method not in (
            "copy",
            "head",
            "iterrows",
            "sample",
            "tolist",
            "unique",
        )

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return _Elementwise(why or PythonOrigin.RUN_TIME(self.maker), span)

    def iterated(self, interpreter: Interpreter) -> AbstractValue:
        return self if self.series else Unknown(LibraryOrigin.OVER_COLUMNS(), interpreter.span)

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        aligned = isinstance(other, Frame) and other.data.rows is self.data.rows
        return self.like(self.data) if operator != "@" and (aligned or isinstance(other, Const)) else None

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "shape":
            return Shape(self.data)
        if name in ("values", "array"):
            return Array(self.data)
        if name == "index":
            return _Index(self, interpreter.span)
        if name in ("loc", "iloc", "at", "iat"):
            return _Indexer(self, by_label=not name.startswith("i"))
        if name in _NOT_COLUMNS:
            return Unknown(PythonOrigin.RUN_TIME(name), interpreter.span)
        return _Accessor(self) if name in ("str", "dt") and self.series else _Member(self, name)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if part := slice_of(self.data, key, interpreter.span):
            return self.like(part)
        members = key.members()
        if not self.series and isinstance(key, Const):
            return self.like(self.data, series=True)
        if not self.series and members and all(isinstance(constant_of(member), str) for member in members):
            return self.like(self.data)
        if not self.series or isinstance(key, _Elementwise):
            return self.like(operations.filtered(self.data, "a condition", interpreter.span))
        return super().item(key, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if self.series and not isinstance(key, _Elementwise | Frame):
            self.invalidate(Unknown(LibraryOrigin.NEW_ROW(), interpreter.span))
        elif self.data.rows.value == 0:  # an empty frame takes the length of its first column
            sized = isinstance(entry.value, SequenceValue | DatasetValue | Range)
            why = Unknown(LibraryOrigin.FIRST_COLUMN(), interpreter.span)
            self.data = entry.value.dataset(interpreter) if sized else Unclear(why).data
        self.data = self.like(self.data).data

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self.data, self.unique = self.like(self.data).data, self.unique and name != "index"

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "pipe" and call.positional:
            return call.get(0).call(call.with_arguments([Binding(self), *call.positional[1:]]))
        call.escape_functions()
        if name in _TESTS and (self.series or name == "duplicated"):
            return self.unknown(PythonOrigin.RESULT(name), call.span)
        try:
            data = self._after(name, call)
        except Unclear as unclear:
            data = unclear.obscuring(self.data)
        in_place, unique = call.get(None, "inplace").truth(), self._stays_unique(name, call)
        self.unique = self.unique and (unique or in_place is False)
        if in_place and data:
            self.data = self.like(data).data
            return NONE
        if in_place is not False and data is not self.data:
            self.invalidate(Unknown(PythonOrigin.CHANGED(name), call.span))
        if data:
            return self.like(
                data, series=True if "apply" in name else False if name == "to_frame" else None, unique=unique
            )
        if name in ("insert", "pop"):
            self.data = self.like(operations.filtered(self.data, "pop()") if self.series else self.data).data
        reads = name in _READING or name in _WRITERS or name in ("insert", "pop")
        return self._converted(name, call) or (call.pure() if reads else super().method(name, call))

    def _stays_unique(self, name: str, call: Call) -> bool:
        if (name == "reset_index" and not call.positional and "level" not in call.keywords) or call.get(
            None, "ignore_index"
        ).truth():
            return True
        renames_rows = name == "rename" and ("columns" not in call.keywords or "index" in call.keywords)
        relabels = renames_rows or name in ("set_index", "set_axis", "reset_index")
        return (
            self.unique
            and not relabels
            and not (name == "sample" and call.get(2, "replace").truth() is not False)
        )

    def _after(self, name: str, call: Call) -> Dataset | None:
        data = self.data
        if name in ("assign", "insert") and data.rows.value == 0:
            self.invalidate(Unknown(LibraryOrigin.FIRST_COLUMN(), call.span))
            return self.data
        if name in _SAME:
            return data
        if name in ("apply", "progress_apply", "parallel_apply"):
            return data if self.series or _is_across(call, 1) else None
        if name in ("dropna", "drop") and not self.series:
            only_columns = "columns" in call.keywords and "index" not in call.keywords
            if only_columns or _is_across(call, 1 if name == "drop" else 0):
                return data
        if name == "drop" and (
            rest := self._without(call.find(0, "labels") or call.get(None, "index"), call)
        ):
            return rest
        if name in _FEWER:
            return operations.filtered(data, f"{name}()", call.span)
        if name in ("head", "tail"):
            count = setting(call, 0, "n", int, 5)
            return swayed(operations.sliced(data, slice(count), f"{name}({count})", call.span), call)
        return swayed(_sample(data, call), call) if name == "sample" else None

    def _without(self, labels: AbstractValue, call: Call) -> Dataset | None:
        """Each label takes one row with it, or `drop` raises."""
        if not (self.unique and isinstance(labels, Array) and labels.distinct) or "errors" in call.keywords:
            return None
        count = labels.data.rows
        if count.value is None or count.certainty is Certainty.AT_MOST:
            return None
        kept = operations.resized(
            self.data, "drop()", lambda rows: max(rows - (count.value or 0), 0), call.span
        )
        return resting_on(kept, count)

    def _converted(self, name: str, call: Call) -> AbstractValue | None:
        interpreter, data = call.interpreter, self.data
        orient = plain(call.get(1 if name == "to_json" else 0, "orient"))
        if name in _WRITERS:
            write_rows(call, data, _WRITERS[name] if name != "to_json" or orient == "records" else "")
        records = (name, orient) == ("to_dict", "records")
        if records or name in ("tolist", "to_list", "iterrows", "itertuples"):
            rows = SequenceValue.sized(interpreter, data.rows, data.identity)
            if name == "iterrows":
                row = pair(call, _Label(self, call.span), call.unknown(LibraryOrigin.IN_ROW()))
                rows.typical = (row, rows.store.slots["length"])
            return rows
        if name == "unique":
            return Array(operations.filtered(data, "unique()", call.span))
        if name == "to_numpy":
            return Array(data)
        return Columns(data) if (name, orient) == ("to_dict", "list") else None


def _is_across(call: Call, position: int) -> bool:
    return setting(call, position, "axis", int | str) in (1, "columns")


def _sample(data: Dataset, call: Call) -> Dataset:
    count, share = setting(call, 0, "n", int), setting(call, 1, "frac", int | float)
    repeats = setting(call, 2, "replace", int, False)
    if _is_across(call, 5):
        return data
    if share is None:
        count = 1 if count is None else count
        return operations.exactly(data, max(count, 0), f"sample({count})", call.span, repeats=repeats)
    if share < 0 or (share > 1 and not repeats):
        return operations.obscured(
            data, DataOrigin.RAISES("sample()", DataOrigin.BAD_VALUE("frac", share)), call.span
        )
    if share == 1:
        return data
    return operations.resized(data, f"sample(frac={share})", lambda rows: round(share * rows), call.span)


class _Member(Frame):
    """`frame.name`, which is a column unless it is called."""

    def __init__(self, owner: Frame, name: str) -> None:
        super().__init__(owner._interpreter, owner.like(owner.data).data, series=True, unique=owner.unique)
        self._owner, self._name = owner, name

    def call(self, call: Call) -> AbstractValue:
        return self._owner.method(self._name, call)


class _Index(Array):
    def __init__(self, frame: Frame, span: Span) -> None:
        super().__init__(frame.data, distinct=frame.unique)
        self._label = _Label(frame, span)

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return self._label


class _Accessor(AbstractValue):
    """`series.str` or `series.dt`."""

    def __init__(self, series: Frame) -> None:
        self._series = series

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in _TESTS:
            return self._series.method(name, call)
        return call.pure() if name in ("cat", "extractall") else self._series.like(self._series.data)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self._series.like(self._series.data)


class _Indexer(AbstractValue):
    """`frame.loc` or `frame.iloc`."""

    def __init__(self, frame: Frame, by_label: bool) -> None:
        self._frame, self._by_label = frame, by_label

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        rows, columns = _axes(key)
        data = self._rows_at(rows, interpreter)
        if data is None:
            return Unknown(PythonOrigin.RUN_TIME(interpreter.subject), interpreter.span)
        one_column = isinstance(columns, Const) and not isinstance(columns.constant, slice | None)
        repeats = isinstance(rows, SequenceValue | Array) and not getattr(rows, "distinct", False)
        return self._frame.like(data, series=one_column or None, unique=self._frame.unique and not repeats)

    def _rows_at(self, key: AbstractValue, interpreter: Interpreter) -> Dataset | None:
        data = self._frame.data
        if constant_of(key) == slice(None):
            return data
        if not self._by_label and (part := slice_of(data, key, interpreter.span)):
            return part
        if isinstance(key, _Elementwise | UnknownSlice) or isinstance(constant_of(key), slice):
            return operations.filtered(data, "loc[]", interpreter.span)
        if self._by_label and self._frame.unique and isinstance(key, Array) and key.distinct:
            return chosen(data, key.data.rows, "loc[]", interpreter.span)
        return taken(data, key, interpreter) if self._frame.unique or not self._by_label else None

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        rows = _axes(key)[0]
        is_slice = isinstance(constant_of(rows), slice)
        existing = is_slice or isinstance(rows, _Elementwise | Frame | UnknownSlice)
        if isinstance(rows, _Label):
            existing = rows.frame is self._frame and rows.rows is self._frame.data.rows
        if self._by_label and not (existing and self._frame.data.rows.value != 0):
            self._frame.invalidate(Unknown(LibraryOrigin.NEW_ROW(), interpreter.span))
        self._frame.set_attribute("", entry, interpreter)

    def held(self) -> Sequence[AbstractValue]:
        return (self._frame,)


def _axes(key: AbstractValue) -> tuple[AbstractValue, AbstractValue]:
    parts = key.members() if isinstance(key, SequenceValue) and key.kind == "tuple" else None
    return (parts[0], parts[1]) if parts and len(parts) == 2 else (key, NONE)
