"""Unsloth's functions that take a Trainer."""

from __future__ import annotations

from collections.abc import Callable

from steplint.datasets.operations import filtered
from steplint.python.libraries.huggingface.training import TrainerObject
from steplint.python.values.base import AbstractValue
from steplint.python.values.calls import Call
from steplint.python.values.datasets import DatasetValue


def _train_on_responses_only(call: Call) -> AbstractValue:
    """Gives the same Trainer back, without the rows in which nothing is left to learn from."""
    trainer = call.get(0, "trainer")
    if isinstance(trainer, TrainerObject) and (entry := trainer.attributes.store.slots.get("train_dataset")):
        kept = filtered(entry.value.dataset(call.interpreter), "train_on_responses_only", call.span)
        trainer.attributes.store.set("train_dataset", entry.holding(DatasetValue(kept)))
    return trainer


def _train(call: Call) -> AbstractValue:
    return call.get(0, "trainer").method("train", call.with_arguments(call.positional[1:]))


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "unsloth.train_on_responses_only": _train_on_responses_only,
    "unsloth_zoo.train_on_responses_only": _train_on_responses_only,
    "unsloth.unsloth_train": _train,
}
