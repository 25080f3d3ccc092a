"""NumPy's arrays and torch's tensors, by the length of their first axis."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import pairwise

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, Value
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.data.sizes import chosen, slice_of
from steplint.python.libraries.names import is_listed
from steplint.python.libraries.purity import PURE
from steplint.python.libraries.support import Behaviour, unread, words
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    constant_of,
    is_none,
    lift,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.sequences import Range, SequenceValue
from steplint.python.values.state import Interpreter

_SAME_LENGTH = words(
    "astype bool clone contiguous copy cpu cuda detach double float half int long numpy to type"
)


class Array(DatasetValue):
    """`positions` says that it holds whole numbers, and so is no mask; `distinct` that none comes twice."""

    def __init__(self, data: Dataset, positions: bool = False, distinct: bool = False) -> None:
        super().__init__(data if data.columns is None else replace(data, columns=None))
        self.positions, self.distinct = positions, distinct

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return Shape(self.data) if name == "shape" else super().attribute(name, interpreter)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        rows = next(iter(key.members() or ()), key) if getattr(key, "kind", "") == "tuple" else key
        if part := slice_of(self.data, rows, interpreter.span):
            return Array(part, self.positions, self.distinct and rows is key)
        if rows is key and (part := taken(self.data, key, interpreter)):
            return Array(part, self.positions)
        return super().item(key, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        """It copies the numbers, and keeps its shape."""
        self.distinct = False

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        return Array(self.data) if operator != "@" and isinstance(other, Const) else None

    def method(self, name: str, call: Call) -> AbstractValue:
        axis = constant_of(call.find(0, "dim") or call.get(None, "axis"))
        if name in _SAME_LENGTH or (name in ("argmax", "unsqueeze") and axis == 1):
            return Array(self.data)
        if name == "size":
            return lift(self.data.rows) if axis == 0 else Shape(self.data) if axis is None else call.pure()
        if name == "tolist":
            return SequenceValue.copy_of(self, call.interpreter)
        return call.pure() if is_listed(f"<tensor>.{name}", PURE) else super().method(name, call)

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        alike = isinstance(other, Array) and (other.positions, other.distinct) == (
            self.positions,
            self.distinct,
        )
        return super().joined(other) if alike else None

    def changed_by(self, method: str) -> bool:
        return method.startswith(("resize", "squeeze_", "t_", "transpose_", "unsqueeze_"))

    def invalidate(self, why: Unknown) -> tuple[()]:
        self.distinct = False
        return ()


class Shape(AbstractValue):
    def __init__(self, data: Dataset) -> None:
        self._rows = lift(data.rows)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        return self._rows if constant_of(key) == 0 else super().item(key, interpreter)


def taken(data: Dataset, key: AbstractValue, interpreter: Interpreter) -> Dataset | None:
    """The rows at a list of positions. None for anything else, such as what may be a mask."""
    if not isinstance(key, SequenceValue | Range | Array):
        return None
    count, members = key.length(interpreter), key.members() if isinstance(key, SequenceValue) else None
    listed = members and all(type(constant_of(member)) is int for member in members)
    # A mask of another length would raise.
    no_mask = max(count.certainty, data.rows.certainty) < Certainty.AT_MOST and count.value != data.rows.value
    if isinstance(key, Range) or getattr(key, "positions", False) or listed or no_mask:
        return chosen(data, count, "a selection", interpreter.span, repeats=True)
    return None


def count_of(given: AbstractValue, call: Call) -> Value[int]:
    """A length, or the first of a shape."""
    rows = next(iter(given.members() or ()), given)
    if isinstance(rows, Const) and type(rows.constant) is int and 0 <= rows.constant <= operations.MAX_ROWS:
        return rows.to_value()
    return unread(call, rows).to_value()


def _converted(call: Call) -> AbstractValue:
    given = next(call.values(), NONE)
    if isinstance(given, SequenceValue | Range | DatasetValue) and "ndmin" not in call.keywords:
        return Array(given.dataset(call.interpreter), isinstance(given, Range), isinstance(given, Range))
    return unread(call, given)


def _shaped(position: int, call: Call, positions: bool = False) -> AbstractValue:
    shape = call.find(position, "size") or call.get(None, "shape")
    count = count_of(shape, call)
    return Array(Dataset(count), positions) if not is_none(shape) else call.pure()


def _permutation(call: Call) -> AbstractValue:
    given = next(call.values(), NONE)
    if isinstance(given, Const):
        return Array(Dataset(count_of(given, call)), positions=True, distinct=True)
    return (
        Array(given.data, given.positions, given.distinct) if isinstance(given, Array) else _converted(call)
    )


def _choice(call: Call) -> AbstractValue:
    """NumPy's copies what it draws. Python's gives a member."""
    population, size = call.get(0, "a"), call.get(1, "size")
    if is_none(size) or not call.callee.startswith("numpy"):
        return ExternalResult(call.callee, call, holds=call.args)
    positions = isinstance(population, Const | Range) or getattr(population, "positions", False)
    distinct = isinstance(population, Const | Range) or getattr(population, "distinct", False)
    call.escape(*population.held())
    return Array(
        Dataset(count_of(size, call)), positions, distinct and call.get(2, "replace", True).truth() is False
    )


def _arange(call: Call) -> AbstractValue:
    numbers = call.with_arguments(call.positional, {}).modelled("builtins.range", NONE)
    plain = call.keywords.keys() <= {"dtype", "device"}
    return Array(Dataset(numbers.length(call.interpreter)), True, True) if numbers and plain else call.pure()


def _joined(stacks: bool, call: Call) -> AbstractValue:
    given, interpreter = next(call.values(), NONE), call.interpreter
    axis = constant_of(call.find(1, "dim") or call.get(None, "axis", 0))
    if axis != 0 or not isinstance(given, SequenceValue):
        return unread(call, given)
    if stacks:
        return Array(given.dataset(interpreter))
    members = given.members()
    parts = [member.dataset(interpreter) for member in members or ()]
    return Array(operations.concatenate(parts, call.span)) if members else unread(call, given)


def _split(call: Call) -> AbstractValue:
    """`np.split(rows, [a, b])` cuts at those positions."""
    whole, cuts = call.get(0, "ary"), call.get(1, "indices_or_sections").members()
    if cuts is None or "axis" in call.keywords or not all(type(constant_of(cut)) is int for cut in cuts):
        call.escape(whole)
        return unread(call, next((cut for cut in cuts or () if cut.may_raise), None))
    bounds = [None, *map(constant_of, cuts), None]
    pieces = (Const(slice(start, stop)) for start, stop in pairwise(bounds))
    return SequenceValue(call.interpreter, [whole.item(piece, call.interpreter) for piece in pieces])


FUNCTIONS: dict[str, Behaviour] = {
    **dict.fromkeys(("torch.tensor", "torch.as_tensor", "torch.from_numpy"), _converted),
    **{f"torch.{kind}Tensor": _converted for kind in ("", "Float", "Long")},
    **{f"numpy.{name}": _converted for name in ("array", "asarray", "ones_like", "zeros_like")},
    **{f"torch.{name}": partial(_shaped, 0) for name in ("zeros", "ones", "empty", "full", "rand", "randn")},
    **{f"numpy.{name}": partial(_shaped, 0) for name in ("zeros", "ones", "empty", "full")},
    "torch.randint": lambda call: _shaped(len(call.positional) - ("size" not in call.keywords), call, True),
    "numpy.random.randint": partial(_shaped, 2, positions=True),
    **dict.fromkeys(("torch.randperm", "<generator>.permutation"), _permutation),
    "<generator>.choice": _choice,
    **dict.fromkeys(("numpy.arange", "torch.arange"), _arange),
    **dict.fromkeys(("numpy.concatenate", "torch.cat", "torch.concat"), partial(_joined, False)),
    **dict.fromkeys(("numpy.stack", "torch.stack"), partial(_joined, True)),
    "numpy.split": _split,
}
