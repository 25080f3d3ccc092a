"""The datasets of `torch.utils.data`, and the tensors that fill them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.model.value import Certainty
from steplint.python.libraries.data.frames import Array
from steplint.python.libraries.data.sizes import chosen
from steplint.python.values.base import AbstractValue, Const, constant_of
from steplint.python.values.calls import Call
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.sequences import Range, SequenceValue


class _TorchDataset(DatasetValue):
    maker = "torch.utils.data.Dataset"


def _subset(call: Call) -> AbstractValue:
    whole, count = (
        call.get(0, "dataset").dataset(call.interpreter),
        call.get(1, "indices").length(call.interpreter),
    )
    return _TorchDataset(chosen(whole, count, "a Subset", call.span, repeats=True))


def _concat_dataset(call: Call) -> AbstractValue:
    if (members := call.get(0, "datasets").members()) is None:
        return _TorchDataset(
            operations.uncounted("the datasets to join are only known at run time", call.span)
        )
    return _TorchDataset(
        operations.concatenate([member.dataset(call.interpreter) for member in members], call.span)
    )


def _tensor_dataset(call: Call) -> AbstractValue:
    tensors = [tensor.dataset(call.interpreter) for tensor in call.args]
    none = operations.uncounted("its tensors are only known at run time", call.span)
    return _TorchDataset(min(tensors, key=lambda data: data.rows.certainty, default=none))


def _random_split(call: Call) -> AbstractValue:
    whole, lengths = call.get(0, "dataset").dataset(call.interpreter), call.get(1, "lengths").members()
    if lengths is None:
        return call.unknown("the lengths of the parts are only known at run time")
    numbers = [constant_of(length) for length in lengths]
    known = all(isinstance(number, int | float) and 0 <= number <= operations.MAX_ROWS for number in numbers)
    if known and math.isclose(sum(numbers), 1) and sum(numbers) <= 1:
        parts = [
            operations.resized(
                whole, f"part {index + 1} of random_split", partial(_share, numbers, index), call.span
            )
            for index in range(len(numbers))
        ]
    elif known and whole.rows.certainty < Certainty.AT_MOST and sum(numbers) != whole.rows.value:
        parts = [
            operations.obscured(whole, "random_split raises: the lengths do not add up", call.span)
        ] * len(numbers)
    else:
        parts = [_counted_part(whole, index, length, call) for index, length in enumerate(lengths)]
    return SequenceValue(call.interpreter, [_TorchDataset(part) for part in parts])


def _share(shares: list[float], index: int, rows: int) -> int:
    """Each share is rounded down, and the rows left over are dealt out in turn."""
    sizes = [math.floor(rows * share) for share in shares]
    return sizes[index] + len(range(index, rows - sum(sizes), len(sizes)))


def _counted_part(whole: Dataset, index: int, length: AbstractValue, call: Call) -> Dataset:
    count = length.to_value()
    if count.known and type(count.value) is not int:
        count = call.unknown("the lengths of the parts are not whole numbers").to_value()
    return chosen(whole, count, f"part {index + 1} of random_split", call.span)


def _tensor(call: Call) -> AbstractValue:
    given = call.get(0, "data")
    if isinstance(given, SequenceValue | Range | DatasetValue):
        return Array(replace(given.dataset(call.interpreter), columns=None))
    return call.unknown("what the tensor holds is only known at run time")


def _shaped(position: int, call: Call) -> AbstractValue:
    """A tensor whose shape is a tuple, or the arguments from `position` on."""
    shape = call.get(position, "size")
    rows = next(iter(shape.members() or ()), shape)
    if isinstance(rows, Const) and type(rows.constant) is int and 0 <= rows.constant <= operations.MAX_ROWS:
        return Array(Dataset(rows.to_value()))
    return call.unknown("the tensor's shape is only known at run time")


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "torch.Subset": _subset,
    "torch.ConcatDataset": _concat_dataset,
    "torch.TensorDataset": _tensor_dataset,
    "torch.random_split": _random_split,
    **dict.fromkeys(("torch.tensor", "torch.as_tensor", "torch.from_numpy"), _tensor),
    **{
        f"torch.{name}": partial(_shaped, 0)
        for name in ("zeros", "ones", "empty", "full", "rand", "randn", "randperm")
    },
    "torch.randint": lambda call: _shaped(len(call.positional) - ("size" not in call.keywords), call),
}
