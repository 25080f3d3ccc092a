"""What the Trainer does in each release of transformers, as one table.

Every row is recorded from both sides. See docs/arithmetic.md.
"""

from bisect import bisect_right
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from steplint.model.release import Release
from steplint.trainer.releases import ROUNDS_UP


class Counter(Enum):
    """How the training loop decides that a batch ends an optimizer step."""

    PER_EPOCH = "every A-th batch of the epoch"
    RUNS_ON = "every A-th batch of the run"
    CLOSES_EPOCH = "every A-th batch of the epoch, and its last"


class Warmup(Enum):
    """How `warmup_steps` and `warmup_ratio` are read."""

    ANY_STEPS = "steps, of any kind, else the ratio"
    SEVERAL_STEPS = "whole steps other than 1, else the ratio"
    WHOLE_STEPS = "whole steps, else the ratio"
    RATIO_FIRST = "the ratio replaces the steps, and below 1 either is a ratio"
    STEPS_OR_RATIO = "steps, which below 1 are a ratio"


class Behaviour(NamedTuple):
    """The defaults are those of the oldest release."""

    counter: Counter = Counter.PER_EPOCH
    rounds_up: bool = False  # the total counts an epoch's last, smaller step
    fetches_by_examples: bool = False  # the last group is N mod A batches, not L mod A
    steps_when_exhausted: bool = False  # a loader that ends before its length still ends on a step
    fills_last_batch: bool = False  # several processes repeat examples up to a full batch
    strict_length: bool = False  # max_steps=0 counts as set, and an empty loader needs max_steps
    warmup: Warmup = Warmup.ANY_STEPS
    interval_ratios: bool = False  # an interval below 1 is a share of the total
    final_save: tuple[str, ...] = ()  # the strategies that also save at the planned last step
    final_evaluation: bool = False
    can_save_best: bool = False  # the save strategy "best" exists
    keeps_only_best: bool = False  # under save_total_limit=1, the last checkpoint goes in the end
    resumes_unevenly: bool = False  # after skipping into an epoch, it miscounts the last, smaller step


_CHANGES: dict[Release, dict[str, Any]] = {
    Release(4, 24, 0): {"keeps_only_best": True},
    Release(4, 27, 0): {"counter": Counter.RUNS_ON},
    Release(4, 29, 0): {"interval_ratios": True},
    Release(4, 31, 0): {"fills_last_batch": True},
    Release(4, 42, 0): {"final_save": ("steps", "epoch"), "warmup": Warmup.SEVERAL_STEPS},
    Release(4, 44, 0): {"warmup": Warmup.WHOLE_STEPS},
    Release(4, 46, 0): {"fetches_by_examples": True, "resumes_unevenly": True},
    Release(4, 47, 0): {"counter": Counter.CLOSES_EPOCH, "can_save_best": True},
    Release(4, 49, 0): {"strict_length": True},
    Release(4, 50, 0): {"final_save": ("steps",)},
    ROUNDS_UP: {"rounds_up": True, "fetches_by_examples": False},
    Release(5, 0, 0): {"warmup": Warmup.RATIO_FIRST, "resumes_unevenly": False},
    Release(5, 4, 0): {"final_evaluation": True},
    Release(5, 15, 0): {"warmup": Warmup.STEPS_OR_RATIO},
    Release(5, 27, 1): {"steps_when_exhausted": True},
}

# The first release of each stretch in which the Trainer behaves alike.
ERAS = (Release(4, 17, 0), *_CHANGES)


@cache
def behaviour_of(release: Release) -> Behaviour:
    behaviour = Behaviour()
    for since, change in _CHANGES.items():
        if release >= since:
            behaviour = behaviour._replace(**change)
    return behaviour


def era_of(release: Release) -> Release:
    return ERAS[max(bisect_right(ERAS, release) - 1, 0)]


@cache
def eras_alike(era: Release, trait: str) -> frozenset[Release]:
    """The eras that agree with `era` on one field of the Behaviour."""
    own = getattr(behaviour_of(era), trait)
    return frozenset(other for other in ERAS if getattr(behaviour_of(other), trait) == own)
