"""The base of every library's dataset, table or array."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from steplint.model.dataset import Dataset
from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty, Opaque, Value, exact
from steplint.python.values.base import AbstractValue, constant_of
from steplint.python.values.state import Interpreter


class DatasetValue(AbstractValue):
    """Something that is known only by its number of rows. Operations on it give a new one."""

    maker = ""  # its class, as in `datasets.Dataset`
    lineage: object = None  # shared by those that surely have as many rows, where that is tracked
    share: float | None = None  # of the whole, if it is a part that a split has just made

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.dataset(interpreter).rows

    def measure(self, interpreter: Interpreter) -> Value[int]:
        """Its length, when the code itself asks."""
        return self.length(interpreter)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        return self.data

    def remove(self, key: AbstractValue, interpreter: Interpreter) -> None:
        if not isinstance(constant_of(key), str):  # a table's column
            super().remove(key, interpreter)

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        same = type(other) is type(self) and isinstance(other, DatasetValue) and other.data == self.data
        return self if same else None

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.maker), WRITTEN)

    def learn(self, printed: Value[int]) -> None:
        """Takes the size that a notebook's saved output shows, if that still fits the code."""
        rows = self.data.rows
        if rows.certainty is Certainty.AT_MOST:
            # Below a cap on a Hub split, it is likelier that the cap was raised since.
            cap, shown = rows.value or 0, printed.value or 0
            fits = shown == cap or (shown < cap and not self.data.lookups)
        else:
            fits = not rows.known
        if fits and not self.data.stream:
            self.data = replace(self.data, rows=printed, lookups=())
