"""How much data a Trainer holds, and how long its rows are."""

from __future__ import annotations

import sys
import time
from collections.abc import Mapping
from typing import Any

MAX_SECONDS = 0.5  # for reading rows one by one


def describe(trainer: Any) -> dict[str, Any]:
    loader = trainer.get_train_dataloader()
    batches = _length(loader)
    dataset, evaluation = trainer.train_dataset, trainer.eval_dataset
    parts = evaluation.values() if isinstance(evaluation, dict) else [evaluation]
    sizes = [size for size in map(_length, parts) if size is not None]
    return {
        "examples": None if batches is None else trainer.num_examples(loader),
        "evaluation_examples": sum(sizes) if sizes else None,
        "batches": batches,
        "draws": _draws(loader),
        "length": _token_lengths(dataset, "input_ids"),
        "target_length": _token_lengths(dataset, "labels"),
    }


def _length(sized: Any) -> int | None:
    try:
        return len(sized)
    except TypeError:
        return None


def _draws(loader: Any) -> int | None:
    """The examples that a sampler gives, where they are simply cut into batches."""
    batcher = getattr(loader, "batch_sampler", None)
    is_plain = type(batcher) is sys.modules["torch"].utils.data.BatchSampler
    return _length(batcher.sampler) if batcher is not None and is_plain else None


def _token_lengths(dataset: Any, column: str) -> dict[str, int] | None:
    """None where the rows are not tokenised yet, or there is no time to see them all."""
    if isinstance(dataset, Mapping) or not _length(dataset):
        return None
    try:
        is_table = hasattr(dataset, "_indices") and dataset.format["type"] != "custom"
        lengths = _in_table(dataset, column) if is_table else _row_by_row(dataset, column)
    except Exception:  # rows can be anything, and the total does not depend on them
        return None
    return {"longest": max(lengths), "mean": round(sum(lengths) / len(lengths))} if lengths else None


def _in_table(dataset: Any, column: str) -> list[int]:
    lengths = __import__("pyarrow.compute").compute.list_value_length(dataset.data.column(column))
    kept = lengths if dataset._indices is None else lengths.take(dataset._indices.column(0))
    return list(kept.to_numpy().tolist())


def _row_by_row(dataset: Any, column: str) -> list[int]:
    deadline, lengths = time.monotonic() + MAX_SECONDS, []
    for index in range(len(dataset)):
        lengths.append(len(dataset[index][column]))
        if time.monotonic() > deadline:
            return []
    return lengths
