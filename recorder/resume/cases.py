"""A case is a case of `recorder.trainer.cases` that resumes from the checkpoint of an earlier run.

`earlier` is what that run had otherwise, and `step` is the checkpoint's. With `latest` the run is told
only to resume, and finds the checkpoint itself. `removed` are files that the checkpoint has lost.
"""

import random
from typing import Any

from recorder.environments import Row
from recorder.trainer.cases import case

RANDOM_CASES = 60
BATCH, ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"
BY_EPOCH = {"eval_strategy": "epoch", "save_strategy": "epoch"}


def every(steps: float) -> dict[str, Any]:
    return {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": steps, "save_steps": steps}


def resumed(row: Row, step: int, **earlier: Any) -> Row:
    return {**row, "step": step, "earlier": earlier}


POINTED = [
    resumed(case(24, 2, 2, 3, **every(4)), 8),
    resumed(case(24, 2, 2, 3, **BY_EPOCH), 6),
    resumed(case(24, 2, 2, 3, **BY_EPOCH), 18),  # a finished run
    resumed(case(24, 2, 2, 1, **every(4)), 8, num_train_epochs=3),  # past the end
    resumed(case(24, 2, 2, 1, max_steps=8, **every(4)), 8),  # finished in the middle of an epoch
    resumed(case(24, 2, 2, 1, max_steps=7, **every(5)), 10, max_steps=12),
    resumed(case(24, 2, 2, 4, **BY_EPOCH), 12, num_train_epochs=2),  # more epochs
    resumed(case(24, 4, 1, 2, **every(2)), 4, per_device_train_batch_size=2),
    resumed(case(24, 2, 3, 2, **every(2)), 4, gradient_accumulation_steps=1),
    resumed(case(24, 2, 1, 2, **every(5)), 4, eval_steps=2, save_steps=4),
    resumed(case(24, 2, 1, 2, **every(0.25)), 6, num_train_epochs=1),
    resumed(case(24, 2, 1, 2, **every(5)), 12, **BY_EPOCH),  # the checkpoint has the default intervals
    resumed(case(24, 2, 2, 2, ignore_data_skip=True, **every(4)), 4),
    resumed(case(24, 2, 2, 2, ignore_data_skip=True, **BY_EPOCH), 4, **every(4)),
    resumed(case(24, 2, 2, 2, eval_on_start=True, **every(4)), 4),
    resumed(case(24, 2, 1, 2, auto_find_batch_size=True, **every(4)), 4, per_device_train_batch_size=4),
    resumed(case(24, 2, 2, 2, lr_scheduler_type="linear", **every(4)), 4, save_only_model=True),
    resumed(case(24, 2, 2, 2, lr_scheduler_type="linear", **every(3)), 6, num_train_epochs=1),
    {**resumed(case(24, 2, 2, 2, **every(4)), 4), "earlier_examples": 40},
    {**resumed(case(40, 2, 2, 1, max_steps=8, **every(3)), 3), "stream": True},
    {**resumed(case(24, 2, 2, 2, **every(4)), 8), "latest": True},
    {**resumed(case(24, 2, 2, 2, **every(4)), 0), "latest": True},  # there is none
    {**resumed(case(24, 2, 2, 2, **every(4)), 4), "removed": ["trainer_state.json"]},
    {**resumed(case(24, 2, 2, 2, **every(4)), 4), "removed": ["model.safetensors", "pytorch_model.bin"]},
    {**resumed(case(24, 2, 1, 2, **every(2)), 4, per_device_train_batch_size=1), "gpus": 2},
    {
        **resumed(case(24, 2, 1, 2, **every(2)), 4, per_device_train_batch_size=1),
        "processes": 2,
        "removed": ["optimizer.pt"],  # which most releases cannot load on several CPU processes
    },
]


def cases_for(release: str) -> list[Row]:
    chance = random.Random(release)
    asked = [*POINTED, *(_random_case(chance) for _ in range(RANDOM_CASES))]
    return [{"transformers": release, **row} for row in asked]


def _random_case(chance: random.Random) -> Row:
    """The earlier run saves at `step` and goes on, so its `save_steps` is that."""
    batch, accumulation, step = chance.choice((1, 2, 3)), chance.choice((1, 2, 3, 4)), chance.randint(1, 7)
    examples = chance.randint(batch * accumulation, batch * accumulation * 6)
    arguments = dict(chance.choice((BY_EPOCH, every(step), every(chance.randint(2, 4)))))
    if chance.random() < 0.25:
        arguments["max_steps"] = chance.randint(2, 12)
    if chance.random() < 0.1:
        arguments["ignore_data_skip"] = True
    earlier = {**every(step), "max_steps": step + 3}
    if chance.random() < 0.25:
        earlier[chance.choice((BATCH, ACCUMULATION))] = chance.randint(1, 2)
    epochs = chance.choice((1, 2, 3, 4, 2.5))
    return resumed(case(examples, batch, accumulation, epochs, **arguments), step, **earlier)
