"""Which results stay upper bounds when an input is only an upper bound."""

import math
from collections.abc import Callable
from typing import Any

from steplint.model.value import Value
from steplint.trainer import batches, events, steps
from steplint.trainer.calculation import Calculation, Formula

_Conditions = dict[Formula[Any], Callable[[Calculation], bool]]


def falls_with(formula: Formula[Any], bounded: Value[object], run: Calculation) -> bool:
    """Whether the result of `formula` cannot rise as the input `bounded` falls."""
    spec = run.spec
    if formula is batches.effective_batch_size:
        return True
    if formula is steps.warmup_steps and bounded is spec.warmup_steps:
        return True
    if bounded is spec.max_steps or bounded is spec.planned_steps or bounded is spec.epochs:
        return formula in _WITH_LENGTH and _WITH_LENGTH[formula](run)
    if bounded is spec.examples or bounded is spec.loader:
        return formula in _WITH_DATA and _WITH_DATA[formula](run)
    # Smaller batches make more steps, so only what the plan caps stays a bound.
    return (
        formula in (steps.steps_run, steps.steps_remaining)
        and bool(run.peek(steps.step_limit))
        and _finishes(run)
    )


def _always(run: Calculation) -> bool:
    return True


def _finishes(run: Calculation) -> bool:
    """A smaller dataset may divide better than one whose run falls short."""
    return run.peek(steps.uninterrupted_steps) == run.peek(steps.total_steps)


def _steps_fall(run: Calculation) -> bool:
    is_cut = run.peek(steps.epoch_limit) and not run.peek(steps.step_limit) and _no_step_is_larger(run)
    return bool(is_cut) or _finishes(run)


def _remains(run: Calculation) -> bool:
    """A shorter run may end inside an epoch, and resuming there past its end takes one more step."""
    return run.peek(steps.steps_remaining) != 0 or not run.peek(steps.step_limit)


def _no_step_is_larger(run: Calculation) -> bool:
    """Whatever the dataset: where leftovers are carried over, a smaller one may leave more."""
    return run.peek(batches.accumulation) == 1 or run.behaviour.rounds_up


def _smallest_is_full(run: Calculation) -> bool:
    return run.peek(steps.smallest_step) == run.peek(batches.effective_batch_size)


def _seen(run: Calculation) -> bool:
    total, full = run.peek(steps.total_steps) or 0, run.peek(batches.effective_batch_size) or 0
    all_full = run.peek(steps.uninterrupted_examples) == total * full
    return _no_step_is_larger(run) and (all_full or not run.peek(steps.step_limit))


def _reaches_last_epoch(run: Calculation) -> bool:
    last = math.ceil(run.peek(steps.epochs) or 0)
    return not run.peek(steps.step_limit) and run.peek(steps.final_epoch) == last


def _counts(occasions: Formula[events.Occasions], with_data: bool) -> Callable[[Calculation], bool]:
    def falls(run: Calculation) -> bool:
        saves = occasions is events.save_occasions and run.peek(events.save_strategy) != "best"
        interval = run.spec.saving if saves else run.spec.evaluation
        if interval.strategy.value == "epoch":
            return not with_data or _begins_every_epoch(run)
        # An interval that is a share of the total shrinks with it, and may then fit more often.
        return not 0 < (interval.steps.value or 1) < 1 and (not with_data or _finishes(run))

    return falls


def _begins_every_epoch(run: Calculation) -> bool:
    epochs, begun = run.peek(steps.epochs) or 0, run.peek(steps.epochs_begun) or 0
    undelayed = not run.spec.eval_delay.value
    return not run.peek(steps.step_limit) and begun >= epochs and undelayed and _finishes(run)


_PLANNED: _Conditions = dict.fromkeys(
    (steps.total_steps, steps.warmup_steps, events.eval_every, events.save_every, events.log_every), _always
)

# As epochs or max_steps fall, the run is cut shorter and is otherwise the same.
_WITH_LENGTH: _Conditions = {
    **_PLANNED,
    steps.steps_run: _always,
    steps.steps_remaining: _remains,
    steps.final_epoch: _always,
    steps.largest_step: _always,
    steps.examples_seen: _always,
    events.evaluations: _counts(events.evaluation_occasions, with_data=False),
    events.checkpoints: _counts(events.save_occasions, with_data=False),
    events.checkpoints_kept: _counts(events.save_occasions, with_data=False),
}

_WITH_DATA: _Conditions = {
    **_PLANNED,
    batches.batches_per_epoch: _always,
    steps.steps_per_epoch: _always,
    steps.steps_run: _steps_fall,
    steps.steps_remaining: lambda run: _steps_fall(run) and _remains(run),
    steps.final_epoch: _reaches_last_epoch,
    steps.smallest_step: _smallest_is_full,
    steps.largest_step: _no_step_is_larger,
    steps.examples_seen: _seen,
    events.evaluations: _counts(events.evaluation_occasions, with_data=True),
    events.checkpoints: _counts(events.save_occasions, with_data=True),
    events.checkpoints_kept: _counts(events.save_occasions, with_data=True),
}
