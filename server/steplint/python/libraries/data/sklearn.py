"""scikit-learn's ways to split and shuffle data."""

from dataclasses import replace

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.python.libraries.data.frames import Array, Frame
from steplint.python.libraries.data.sizes import Unclear, setting, surest, swayed
from steplint.python.libraries.support import Behaviour, unread
from steplint.python.values.base import AbstractValue, Call
from steplint.python.values.sequences import Range, SequenceValue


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


def _shuffle(call: Call) -> AbstractValue:
    if call.spread or call.find(None, "n_samples") or not call.positional:
        return call.out_of_sight("shuffle")
    shuffled = [_like(given, _surest(call), call) for given in call.args]
    return shuffled[0] if len(shuffled) == 1 else SequenceValue(call.interpreter, shuffled)


def _surest(call: Call) -> Dataset:
    return surest((given.dataset(call.interpreter) for given in call.args), call)


def _like(given: AbstractValue, data: Dataset, call: Call) -> AbstractValue:
    if isinstance(given, Frame):
        return given.like(data)
    if isinstance(given, SequenceValue | Range) or given.may_raise:
        return SequenceValue.sized(call.interpreter, data.rows, data.identity).holding(given)
    if isinstance(given, Array):
        return Array(replace(data, columns=None))
    return unread(call, given)


FUNCTIONS: dict[str, Behaviour] = {"sklearn.train_test_split": _train_test_split, "sklearn.shuffle": _shuffle}
