"""What a run will do."""

from dataclasses import dataclass
from enum import Enum

from steplint.model.value import Value

# The fields of the JSON contract, in its order.
FIELDS = (
    "per_device_batch_size",
    "gradient_accumulation_steps",
    "devices",
    "examples",
    "epochs",
    "max_steps",
    "effective_batch_size",
    "steps_per_epoch",
    "total_steps",
    "steps_run",
    "final_epoch",
    "smallest_step",
    "largest_step",
    "examples_seen",
    "warmup_steps",
    "steps_remaining",
    "evaluations",
    "checkpoints",
)


class Leftover(Enum):
    """What becomes of the batches at an epoch's end that do not fill a step."""

    NONE = "none"
    LARGER_STEP = "larger step"  # they join the next epoch's first step
    STRADDLE = "straddle"  # steps run on across epochs, and the run ends early
    UNPLANNED_STEP = "unplanned step"  # a smaller step that the total left out: an early end
    SKIPPED = "skipped"  # some are never fetched, and no step ends the epoch
    SMALLER_STEP = "smaller step"


@dataclass(frozen=True)
class Remainder:
    """How an epoch fails to divide into full steps. Counts are over all devices."""

    leftover: Leftover
    leftover_batches: int  # each epoch
    last_batch: int  # examples in an epoch's last batch
    dropped: int  # examples that the loader leaves out each epoch
    repeated: int  # examples that it repeats each epoch to fill the last batch
    planned_examples: int  # what the user asked the whole run to train on
    untrained_examples: int  # how many of those reach no optimizer step


@dataclass(frozen=True)
class Plan:
    per_device_batch_size: Value[int]
    gradient_accumulation_steps: Value[int]
    devices: Value[int]
    examples: Value[int]
    epochs: Value[float]
    max_steps: Value[int]
    effective_batch_size: Value[int]
    steps_per_epoch: Value[int]
    total_steps: Value[int]
    steps_run: Value[int]
    final_epoch: Value[float]
    smallest_step: Value[int]
    largest_step: Value[int]
    examples_seen: Value[int]
    warmup_steps: Value[int]
    steps_remaining: Value[int]  # those of this start, and so are the evaluations and checkpoints
    evaluations: Value[int]
    checkpoints: Value[int]
    batches_per_epoch: Value[int]
    checkpoints_kept: Value[int]
    eval_every: Value[int]  # in steps; None unless the strategy is "steps"
    save_every: Value[int]
    log_every: Value[int]
    remainder: Value[Remainder]  # None when the examples divide evenly
    prompts_per_step: Value[float] | None = None  # GRPO and RLOO
    tokens_per_step: Value[int] | None = None  # under packing
