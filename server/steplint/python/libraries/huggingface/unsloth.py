"""Unsloth's loaders, and its functions that take a dataset or a Trainer."""

from dataclasses import replace
from functools import partial

from steplint.datasets.operations import filtered
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.data.dataset_objects import Table
from steplint.python.libraries.huggingface.models import LoadedModel, with_keywords
from steplint.python.libraries.huggingface.training import TrainerObject
from steplint.python.libraries.support import Behaviour, pair, unread
from steplint.python.values.base import AbstractValue, Call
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


def _same_rows(call: Call) -> AbstractValue:
    """The helpers that rewrite each conversation."""
    given = call.get(0, "dataset")
    return Table(replace(given.data, columns=None)) if type(given) is Table else unread(call, given)


def _load(call: Call) -> AbstractValue:
    tokenizer = ExternalResult("transformers.AutoTokenizer", call.with_arguments([], {}))
    return pair(call, LoadedModel(call), tokenizer)


_LOADERS = [f"unsloth.Fast{kind}Model" for kind in ("", "Language", "Vision", "Text", "Llama", "Mistral")]
_REWRITERS = ("standardize_sharegpt", "standardize_data_formats", "to_sharegpt", "apply_chat_template")

FUNCTIONS: dict[str, Behaviour] = {
    **{f"{loader}.from_pretrained": _load for loader in _LOADERS},
    **{f"{loader}.get_peft_model": partial(with_keywords, "peft") for loader in _LOADERS},
    **{f"unsloth.{name}": _same_rows for name in _REWRITERS},
    "unsloth.train_on_responses_only": _train_on_responses_only,
    "unsloth_zoo.train_on_responses_only": _train_on_responses_only,
    "unsloth.unsloth_train": _train,
}
