"""Formulas for evaluations, checkpoints and logging."""

import math
from typing import NamedTuple

from steplint.model.spec import Interval
from steplint.text.phrases import shortened
from steplint.trainer.cadence import ceil_div
from steplint.trainer.calculation import Calculation
from steplint.trainer.origins import Doubt, Invalid
from steplint.trainer.steps import (
    cadence,
    ending,
    epoch_limit,
    epochs_begun,
    epochs_of_this_start,
    of_this_start,
    resumed_step,
    steps_remaining,
    steps_run,
    total_steps,
)

_STRATEGIES = ("no", "steps", "epoch")


class Occasions(NamedTuple):
    """When something happens. Each range counts up, and `len` may be too small a type for it."""

    steps: range = range(0)
    epochs: range = range(0)  # at the end of these, counting from 1
    at_start: bool = False
    at_end: bool = False  # once more, at the planned last step

    @property
    def periodic(self) -> int:
        return size(self.steps) + size(self.epochs)

    @property
    def times(self) -> int:
        return self.periodic + self.at_start + self.at_end


def size(numbers: range) -> int:
    return max(0, ceil_div(numbers.stop - numbers.start, numbers.step))


def eval_strategy(run: Calculation) -> str:
    return _strategy(run, run.spec.evaluation, "the evaluation strategy")


def save_strategy(run: Calculation) -> str:
    if run.optional(run.spec.saving.strategy) == "best" and run.behaviour.can_save_best:
        return "best"
    return _strategy(run, run.spec.saving, "save_strategy")


def eval_every(run: Calculation) -> int | None:
    return _interval(run, run.spec.evaluation, "eval_steps") if run(eval_strategy) == "steps" else None


def save_every(run: Calculation) -> int | None:
    """None also when `save_steps` is 0, which switches the periodic saves off."""
    saving = run.spec.saving
    if run(save_strategy) != "steps" or run.read(saving.steps, "save_steps") <= 0:
        return None
    return _interval(run, saving, "save_steps")


def log_every(run: Calculation) -> int | None:
    logging = run.spec.logging
    by_steps = _strategy(run, logging, "logging_strategy") == "steps"
    return _interval(run, logging, "logging_steps") if by_steps else None


def evaluation_occasions(run: Calculation) -> Occasions:
    strategy, at_start = run(eval_strategy), bool(run.optional(run.spec.eval_on_start))
    if strategy == "no":
        return Occasions(at_start=at_start)
    delay = run.optional(run.spec.eval_delay) or 0
    if every := run(eval_every):
        last = run(steps_run)
        first = max(_first_after_start(run, every), ceil_div(math.ceil(delay), every) * every)
        at_end = (
            (last % every > 0 or delay > last) and _finishes(run) and _evaluates_at_end(run, delay <= last)
        )
        return Occasions(range(first, last + 1, every), at_start=at_start, at_end=at_end or _is_cut(run))
    begun = run(epochs_of_this_start)
    first = max(begun.start, _first_epoch_past(run, delay, begun.stop - 1) if delay > 0 else 1)
    twice = run.spec.evaluates_at_end and _finishes(run)
    return Occasions(epochs=range(first, begun.stop), at_start=at_start, at_end=twice)


def save_occasions(run: Calculation) -> Occasions:
    strategy = run(save_strategy)
    if strategy == "no":
        return Occasions()
    if strategy == "best":
        possible = run(evaluation_occasions)._replace(at_start=False)
        return run.at_most(possible, Doubt.SAVES_BEST()) if possible.times else possible
    if strategy == "epoch":
        # In some releases the last step and the epoch's end each save the same checkpoint.
        twice = _saves_at_end(run, strategy) and _finishes(run)
        return Occasions(epochs=run(epochs_of_this_start), at_end=twice)
    every, last = run(save_every), run(steps_run)
    at_end = (not every or last % every > 0) and _finishes(run) and _saves_at_end(run, strategy)
    periodic = range(_first_after_start(run, every), last + 1, every) if every else range(0)
    return Occasions(periodic, at_end=at_end or _is_cut(run))


def evaluations(run: Calculation) -> int:
    return _counted(run, run(evaluation_occasions))


def checkpoints(run: Calculation) -> int:
    return _counted(run, run(save_occasions))


def checkpoint_folders(run: Calculation) -> int:
    """Saves at one step share a folder."""
    saves = run(save_occasions)
    if not saves.epochs:
        return saves.times - bool(saves.at_end and saves.steps and saves.steps[-1] == run(steps_run))
    if (pace := run.peek(cadence)) and pace.steps_by(pace.fetched) == 0:  # some epochs take no step
        first, last = (step_at_epoch_end(run, epoch) for epoch in (saves.epochs[0], saves.epochs[-1]))
        return min(saves.periodic, last - first + 1)
    return saves.periodic


def checkpoints_kept(run: Calculation) -> int:
    if run(resumed_step):
        run.give_up(Doubt.EARLIER_CHECKPOINTS(), run.spec.resumed)
    written = run(checkpoint_folders)
    limit = run.optional(run.spec.save_total_limit) if written > 1 else None
    if limit is None or not 0 < limit < written:
        return written
    if limit == 1 and _tracks_best(run) and not run.behaviour.keeps_only_best:
        return run.at_most(2, Doubt.KEEPS_BEST())
    return limit


def step_at_epoch_end(run: Calculation, epoch: int) -> int:
    pace = run(cadence)
    return min(pace.steps_by(epoch * pace.fetched), run(ending).steps)


def _counted(run: Calculation, occasions: Occasions) -> int:
    return of_this_start(run, occasions.times) if occasions.times else 0


def _first_after_start(run: Calculation, every: int) -> int:
    return (run(resumed_step) // every + 1) * every


def _is_cut(run: Calculation) -> bool:
    """A framework that stops the run at an epoch's end evaluates and saves there."""
    return bool(run.peek(epoch_limit))


def _evaluates_at_end(run: Calculation, delay_is_over: bool) -> bool:
    return run.spec.evaluates_at_end or (delay_is_over and run.behaviour.final_evaluation)


def _saves_at_end(run: Calculation, strategy: str) -> bool:
    return run.spec.evaluates_at_end or strategy in run.behaviour.final_save


def _tracks_best(run: Calculation) -> bool:
    spec = run.spec
    asked = run.optional(spec.load_best_model_at_end) or run.optional(spec.metric_for_best_model)
    return bool(asked) and run(eval_strategy) != "no"


def _finishes(run: Calculation) -> bool:
    """Whether this start reaches the planned last step."""
    if run(resumed_step) and not run(steps_remaining):
        return False
    if run.peek(steps_run) is None:  # the epochs are known without a dataset size only where all finish
        return run(epochs_begun) > 0
    return run(steps_run) >= max(run(total_steps), 1)


def _first_epoch_past(run: Calculation, delay: float, begun: int) -> int:
    """The first epoch at whose end `state.epoch`, which only a step advances, has reached `delay`."""
    low, high = 1, begun + 1
    while low < high:
        middle = (low + high) // 2
        if run(cadence).epoch_at(step_at_epoch_end(run, middle)) >= delay:
            high = middle
        else:
            low = middle + 1
    return low


def _strategy(run: Calculation, interval: Interval, name: str) -> str:
    strategy = run.read(interval.strategy, name)
    if strategy not in _STRATEGIES:
        run.refuse(Invalid.NO_SUCH_CHOICE(name, shortened(repr(strategy), 30)), interval.strategy)
    return strategy


def _interval(run: Calculation, interval: Interval, name: str) -> int:
    steps = run.read(interval.steps, name)
    if steps > 0 and steps % 1 == 0:
        return int(steps)
    if steps <= 0 or steps > 1:
        run.refuse(Invalid.IS(name, steps), interval.steps)
    if not run.behaviour.interval_ratios:
        run.give_up(Invalid.NO_RATIO(name, steps), interval.steps)
    if not (every := math.ceil(run(total_steps) * steps)):
        run.give_up(Invalid.SHARE_OF_NOTHING(name), interval.steps)
    return every
