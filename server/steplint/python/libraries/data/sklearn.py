"""scikit-learn's ways to split and shuffle data."""

from collections.abc import Callable, Sequence
from functools import partial

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.python.libraries.data.arrays import Array, count_of
from steplint.python.libraries.data.frames import Frame
from steplint.python.libraries.data.sizes import Unclear, chosen, setting, surest, swayed
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, pair, unread
from steplint.python.values.base import NONE, AbstractValue, Call, Unknown, constant_of, is_none
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.sequences import Range, SequenceValue, lazily
from steplint.python.values.state import Interpreter

MAX_FOLDS = 32

_ENCODERS = ("LabelEncoder", "LabelBinarizer", "MultiLabelBinarizer", "MinMaxScaler", "StandardScaler")


def _train_test_split(call: Call) -> AbstractValue:
    if call.spread or not call.positional:
        return call.out_of_sight("train_test_split")
    whole = _surest(call)
    try:
        sizes = setting(call, None, "test_size", int | float), setting(call, None, "train_size", int | float)
        split = operations.train_test_split(whole, *sizes, call.span)
        parts = [swayed(part, call) for part in split.values()]
    except Unclear as unclear:
        parts = [unclear.obscuring(whole)] * 2
    return SequenceValue(
        call.interpreter, [_like(given, part, call) for given in call.args for part in parts]
    )


def _drawn(name: str, call: Call) -> AbstractValue:
    """`shuffle` or `resample`, which may draw a row twice."""
    if call.spread or not call.positional:
        return call.out_of_sight(name)
    data, count = _surest(call), call.get(None, "n_samples")
    repeats = name == "resample" and call.get(None, "replace", True).truth() is not False
    if not is_none(count):
        data = chosen(data, count_of(count, call), f"{name}()", call.span, repeats)
    drawn = [_like(given, data, call, repeats) for given in call.args]
    return drawn[0] if len(drawn) == 1 else SequenceValue(call.interpreter, drawn)


def _surest(call: Call) -> Dataset:
    return surest((given.dataset(call.interpreter) for given in call.args), call)


def _like(given: AbstractValue, data: Dataset, call: Call, repeats: bool = False) -> AbstractValue:
    if isinstance(given, Frame):
        return given.like(data, unique=given.unique and not repeats)
    if isinstance(given, SequenceValue | Range) or given.may_raise:
        return SequenceValue.sized(call.interpreter, data.rows, data.identity).holding(given)
    if isinstance(given, Array):
        return Array(data, given.positions, given.distinct and not repeats)
    return unread(call, given)


class _Splitter(AbstractValue):
    """`KFold` and its kin, whose `split` gives pairs of arrays of positions."""

    def __init__(
        self, sizes: Callable[[Dataset, int, int, Call], Sequence[Dataset]], usual: int, call: Call
    ) -> None:
        self._sizes, self._made = sizes, call
        self._count = call.get(0, "n_splits", usual)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return self._count if name == "n_splits" else super().attribute(name, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "get_n_splits":
            return self._count
        if name != "split":
            return super().method(name, call)
        count = constant_of(self._count)
        if type(count) is not int or not 0 < count <= MAX_FOLDS:
            return unread(call, self._count)
        whole = surest(
            (given.dataset(call.interpreter) for given in call.values() if not is_none(given)), call
        )
        folds = [self._sizes(whole, index, count, self._made) for index in range(count)]
        pairs = [
            pair(call, *(Array(swayed(part, self._made), True, True) for part in fold)) for fold in folds
        ]
        return lazily(call, lambda: pair(call, *pairs), ())

    def changed_by(self, method: str) -> bool:
        return method not in ("split", "get_n_splits")

    def invalidate(self, why: Unknown) -> tuple[()]:
        self._count = why
        return ()


def _fold(whole: Dataset, index: int, count: int, call: Call) -> list[Dataset]:
    """The first folds each hold one of the rows that are left over, stratified or not."""

    def held(rows: int) -> int:
        return rows // count + (index < rows % count)

    name = LibraryOrigin.FOLD(index + 1, count)
    return [
        operations.resized(whole, name, size, call.span) for size in (lambda rows: rows - held(rows), held)
    ]


def _grouped_fold(whole: Dataset, index: int, count: int, call: Call) -> list[Dataset]:
    return [operations.filtered(whole, "a split by groups", call.span)] * 2


def _shuffled_split(whole: Dataset, index: int, count: int, call: Call) -> list[Dataset]:
    try:
        test, train = (setting(call, None, name, int | float) for name in ("test_size", "train_size"))
    except Unclear as unclear:
        return [unclear.obscuring(whole)] * 2
    test = 0.1 if test is None and train is None else test
    return list(operations.train_test_split(whole, test, train, call.span).values())


def _encoded(call: Call) -> AbstractValue:
    given = next(call.values(), NONE)
    is_sized = isinstance(given, SequenceValue | DatasetValue)
    return Array(given.dataset(call.interpreter)) if is_sized else unread(call, given)


FUNCTIONS: dict[str, Behaviour] = {
    **{f"sklearn.{kind}KFold": partial(_Splitter, _fold, 5) for kind in ("", "Stratified")},
    **{f"sklearn.{kind}GroupKFold": partial(_Splitter, _grouped_fold, 5) for kind in ("", "Stratified")},
    **{f"sklearn.{kind}ShuffleSplit": partial(_Splitter, _shuffled_split, 10) for kind in ("", "Stratified")},
    **{
        f"sklearn.{kind}().{method}": _encoded
        for kind in _ENCODERS
        for method in ("transform", "fit_transform")
    },
    "sklearn.train_test_split": _train_test_split,
    **{f"sklearn.{name}": partial(_drawn, name) for name in ("shuffle", "resample")},
}
