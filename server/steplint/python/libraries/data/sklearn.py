"""scikit-learn's ways to split and shuffle data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from steplint.datasets import operations
from steplint.model.dataset import Dataset
from steplint.python.libraries.data.frames import Array, Frame
from steplint.python.libraries.data.sizes import Unclear, setting, swayed
from steplint.python.values.base import AbstractValue
from steplint.python.values.calls import Call
from steplint.python.values.sequences import Range, SequenceValue

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter


def _train_test_split(call: Call) -> AbstractValue:
    if call.spread or not call.positional:
        return call.unknown("what train_test_split() is given is only known at run time")
    whole = _surest(call)
    try:
        sizes = setting(call, None, "test_size", int | float), setting(call, None, "train_size", int | float)
        parts = [
            swayed(part, call) for part in operations.train_test_split(whole, *sizes, call.span).values()
        ]
    except Unclear as unclear:
        parts = [unclear.obscuring(whole)] * 2
    return SequenceValue(
        call.interpreter, [_like(given, part, call.interpreter) for given in call.args for part in parts]
    )


def _shuffle(call: Call) -> AbstractValue:
    if call.spread or call.find(None, "n_samples") or not call.positional:
        return call.unknown("what shuffle() gives is only known at run time")
    shuffled = [_like(given, _surest(call), call.interpreter) for given in call.args]
    return shuffled[0] if len(shuffled) == 1 else SequenceValue(call.interpreter, shuffled)


def _surest(call: Call) -> Dataset:
    """Arrays of different lengths raise, so any one of them tells."""
    return min((given.dataset(call.interpreter) for given in call.args), key=lambda data: data.rows.certainty)


def _like(given: AbstractValue, data: Dataset, interpreter: Interpreter) -> AbstractValue:
    if isinstance(given, Frame):
        return given.like(data)
    if isinstance(given, SequenceValue | Range) or given.may_raise:
        return SequenceValue.sized(interpreter, data.rows, data.identity)
    if isinstance(given, Array):
        return Array(replace(data, columns=None))
    return given.unknown("scikit-learn does not split this into rows", interpreter.span)


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "sklearn.train_test_split": _train_test_split,
    "sklearn.shuffle": _shuffle,
}
