"""Formulas for steps: those that the Trainer plans, and those that it takes."""

import math
from typing import NamedTuple, TypeVar

from steplint.trainer.batches import accumulation, batch, batches_per_epoch, loader
from steplint.trainer.behaviour import Counter, Warmup
from steplint.trainer.cadence import Cadence, ceil_div
from steplint.trainer.calculation import Calculation
from steplint.trainer.origins import Doubt, Invalid

T = TypeVar("T")


class Ending(NamedTuple):
    steps: int
    epochs: int  # begun, whether finished or not


class Resumption(NamedTuple):
    """One start of the loop, from a checkpoint. It finds its place by the checkpoint's step alone."""

    epochs: range  # those that it begins, counting from 1
    last_step: int
    final_epoch: float | None  # None where it stays the checkpoint's


def epochs(run: Calculation) -> float:
    count = run.read(run.spec.epochs, "num_train_epochs")
    if count < 0:
        run.give_up(Invalid.IS("num_train_epochs", count), run.spec.epochs)
    return count


def step_limit(run: Calculation) -> int | None:
    """The positive `max_steps` that the Trainer gets, from the user or from a framework."""
    limit = run.read(run.spec.max_steps, "max_steps")
    if limit <= 0 and run.spec.planned_steps:
        limit = run.read(run.spec.planned_steps, "max_steps")
    return limit if limit > 0 else None


def steps_per_epoch(run: Calculation) -> int:
    group = run(accumulation)
    whole, leftover = divmod(run(batches_per_epoch), group)
    return max(whole + bool(whole and leftover and run.behaviour.rounds_up), 1)


def total_steps(run: Calculation) -> int:
    if limit := run(step_limit):
        return limit
    if run.spec.stream:
        run.refuse(Invalid.ENDLESS_STREAM(), run.spec.max_steps)
    total = math.ceil(run(epochs) * run(steps_per_epoch))
    if run(batches_per_epoch) == 0 and run.behaviour.strict_length:
        run.refuse(Invalid.NO_BATCH(), run.spec.drop_last)
    return 0 if run(_zero_max_steps) else total


def _zero_max_steps(run: Calculation) -> bool:
    return run.optional(run.spec.max_steps) == 0 and not run(step_limit) and run.behaviour.strict_length


def warmup_steps(run: Calculation) -> float:
    setting, is_ratio = run(warmup_setting)
    return math.ceil(run(total_steps) * setting) if is_ratio and setting else setting


def warmup_setting(run: Calculation) -> tuple[float, bool]:
    """The number that decides the warmup, and whether it is a ratio."""
    spec, style = run.spec, run.behaviour.warmup
    if style is Warmup.RATIO_FIRST and (ratio := run.optional(spec.warmup_ratio)) is not None:
        steps = ratio
    elif not (steps := run.read(spec.warmup_steps, "warmup_steps")):
        # Where the ratio is gone it still tells what was meant; a rule reports the name.
        steps = run.optional(spec.warmup_ratio) or 0
        if style is not Warmup.STEPS_OR_RATIO:
            return _checked_ratio(run, steps), True
    if steps < 0 and style is Warmup.ANY_STEPS:
        return _checked_ratio(run, run.optional(spec.warmup_ratio) or 0), True
    whole_only = style in (Warmup.SEVERAL_STEPS, Warmup.WHOLE_STEPS)
    if steps < 0 or (whole_only and steps % 1) or (steps == 1 and style is Warmup.SEVERAL_STEPS):
        run.refuse(Invalid.IS("the warmup", steps), spec.warmup_steps)
    if style is Warmup.ANY_STEPS and steps % 1:
        return steps, False
    return (steps, True) if 0 < steps < 1 else (int(steps), False)


def _checked_ratio(run: Calculation, ratio: float) -> float:
    if not 0 <= ratio <= 1:
        run.refuse(Invalid.IS("warmup_ratio", ratio), run.spec.warmup_ratio)
    return ratio


def fetched_batches(run: Calculation) -> int:
    """How many of an epoch's batches are trained on."""
    length, group = run(batches_per_epoch), run(accumulation)
    fetched = length
    if length % group and run.behaviour.fetches_by_examples:
        fetched = min(length, length - length % group + (run(loader).examples % group or group))
    yielded = run(loader).yielded if run.spec.loader else None
    return fetched if yielded is None else min(fetched, yielded)


def cadence(run: Calculation) -> Cadence:
    """Every batch in it is full: `sized_cadence` knows the last one."""
    length, fetched, group = run(batches_per_epoch), run(fetched_batches), run(accumulation)
    runs_on = closes = False
    if fetched % group:
        behaviour = run.behaviour
        runs_on = behaviour.counter is Counter.RUNS_ON
        closes = length < group or behaviour.counter is Counter.CLOSES_EPOCH
        closes &= fetched == length or behaviour.steps_when_exhausted
    return Cadence(length, max(fetched, 1), group, 1, 1, runs_on, closes)


def sized_cadence(run: Calculation) -> Cadence:
    plain, size = run(cadence), run(batch)
    last = run(loader).last_batch if plain.fetched == plain.length else size
    return plain._replace(batch=size, last_batch=last)


def planned_epochs(run: Calculation) -> int:
    limit = run(step_limit)
    return ceil_div(limit, run(steps_per_epoch)) if limit else math.ceil(run(epochs))


def epoch_limit(run: Calculation) -> int | None:
    """A framework's, where it ends the run before the last of the planned epochs."""
    limit = run.optional(run.spec.epoch_limit) if run.spec.epoch_limit else None
    return max(limit, 1) if limit is not None and max(limit, 1) < run(planned_epochs) else None


def ending(run: Calculation) -> Ending:
    """Where the loop stops if nothing interrupts it: at the total, or when its epochs are spent."""
    total, allowed = run(total_steps), run(epoch_limit) or run(planned_epochs)
    if run(fetched_batches) == 0:
        return Ending(0, min(allowed, 1))
    pace = run(cadence)
    last = max(total, 1)  # the total is first looked at after a step
    possible = pace.steps_by(allowed * pace.fetched)
    if possible < last:
        return Ending(possible, allowed)
    return Ending(last, ceil_div(pace.position_of(last), pace.fetched))


def uninterrupted_steps(run: Calculation) -> int:
    total = run(total_steps)
    if run.spec.stream:
        return total
    if run.spec.epoch_limit and run.result(epoch_limit).gap:
        return run.at_most(total, Doubt.EARLY_STOP("max_epochs"))
    if total and not _visibly_starved(run) and not run(epoch_limit):
        if not _small_datasets_fall_short(run):
            return total
        if run.peek(ending) is None:
            return run.at_most(total, Doubt.SKIPS_BATCHES())
    return run(ending).steps


def _visibly_starved(run: Calculation) -> bool:
    epoch = run.peek(loader)
    return epoch is not None and (epoch.batches == 0 or epoch.yielded is not None)


def _small_datasets_fall_short(run: Calculation) -> bool:
    # An epoch of L batches ends without a step when N mod A < L < A, which needs A > 2.
    group = run.peek(accumulation)
    return run.behaviour.fetches_by_examples and (group is None or run(accumulation) > 2)


def resumed_step(run: Calculation) -> int:
    """The checkpoint's; 0 for a fresh start, and where that may be what it is."""
    saved = run.spec.resumed
    return run.read(saved, "the checkpoint").step if saved and saved.known else 0


def of_this_start(run: Calculation, amount: T) -> T:
    """Marks what falls if the run resumes a checkpoint that is not known."""
    saved = run.spec.resumed
    return run.at_most(amount, Doubt.MAY_RESUME(saved.origin)) if saved and not saved.known else amount


def resumption(run: Calculation) -> Resumption:
    step, total, allowed = run(resumed_step), run(total_steps), run(planned_epochs)
    finished, skipped = divmod(step, run(steps_per_epoch))
    if finished >= allowed or run(fetched_batches) == 0:
        return Resumption(range(0), step, None)
    allowed = max(run(epoch_limit) or allowed, finished + 1)
    if skipped and run.optional(run.spec.ignores_data_skip):
        skipped = 0
    pace = run(cadence)
    # These count from the start of the epoch that it resumes. The total is first looked at after a step.
    possible = pace.steps_by((allowed - finished) * pace.fetched)
    last = max(min(skipped + max(total - step, 1), possible), skipped)
    if skipped and pace.length % pace.accumulation and run.behaviour.resumes_unevenly:
        run.give_up(Doubt.UNEVEN_RESUME())
    begun = (
        allowed
        if last < skipped + total - step
        else finished + ceil_div(pace.position_of(last), pace.fetched)
    )
    final = finished + pace.epoch_at(last) if last > skipped else None
    return Resumption(range(finished + 1, begun + 1), step - skipped + last, final)


def steps_run(run: Calculation) -> int:
    return _unless_stopped(run, run(_resumed_steps) if run(resumed_step) else run(uninterrupted_steps))


def _resumed_steps(run: Calculation) -> int:
    step, total = run(resumed_step), run(total_steps)
    if run.spec.stream:
        return max(total, step + 1)
    if run.peek(resumption) is None and step < total:
        is_even = run.peek(accumulation) == 1 or not run.behaviour.resumes_unevenly
        return run(uninterrupted_steps) if is_even else run.at_most(total, Doubt.UNEVEN_RESUME())
    return run(resumption).last_step


def steps_remaining(run: Calculation) -> int:
    return of_this_start(run, max(run(steps_run) - run(resumed_step), 0))


def epochs_begun(run: Calculation) -> int:
    return _unless_stopped(run, math.ceil(run(epochs)) if run(_keeps_its_epochs) else run(ending).epochs)


def epochs_of_this_start(run: Calculation) -> range:
    if run(resumed_step):
        return _unless_stopped(run, run(resumption).epochs)
    return range(1, run(epochs_begun) + 1)


def final_epoch(run: Calculation) -> float:
    if (saved := run.spec.resumed) and saved.value and run(resumed_step):
        reached = run(resumption).final_epoch or saved.value.epoch
        return run.give_up(Doubt.OTHER_PLAN(), saved) if reached is None else _unless_stopped(run, reached)
    if run(_keeps_its_epochs) and run(epochs) % 1 == 0 and _steps_end_epochs(run):
        return _unless_stopped(run, float(run(epochs)))
    return _unless_stopped(run, run(cadence).epoch_at(run(ending).steps))


def _as_if_uninterrupted(run: Calculation) -> None:
    """Gives up unless a resumed run's steps, with those before its checkpoint, are those of one whole run."""
    saved, step = run.spec.resumed, run(resumed_step)
    if saved and saved.value and step:
        pace, last = run(cadence), run(ending).steps
        fits = step <= last and math.isclose(saved.value.epoch or 0, pace.epoch_at(step))
        if not fits or run(resumption)[1:] not in ((last, pace.epoch_at(last)), (last, None)):
            run.give_up(Doubt.OTHER_PLAN(), saved)


def _keeps_its_epochs(run: Calculation) -> bool:
    """Whether every epoch takes the steps planned for it, whatever the dataset's size."""
    if run(step_limit) or run(_zero_max_steps) or run.spec.stream or _visibly_starved(run):
        return False
    if run(epoch_limit) or ((gap := run.result(total_steps).gap) and gap.refused):
        return False
    return run.behaviour.counter is Counter.PER_EPOCH or _steps_end_epochs(run)


def _steps_end_epochs(run: Calculation) -> bool:
    return run.peek(accumulation) == 1 == run(accumulation) or run.behaviour.rounds_up


def step_sizes(run: Calculation) -> tuple[int, int]:
    """The smallest and the largest step."""
    run(_as_if_uninterrupted)
    pace = run(sized_cadence)
    sizes = pace.extremes(run(ending).steps)
    if run.spec.early_stop and sizes != pace.extremes(min(1, run(ending).steps)):
        run.give_up(Doubt.EARLY_STOP_FIRST(run.spec.early_stop))
    return sizes


def smallest_step(run: Calculation) -> int:
    return run(step_sizes)[0]


def largest_step(run: Calculation) -> int:
    return run(step_sizes)[1]


def examples_seen(run: Calculation) -> int:
    run(_as_if_uninterrupted)
    return _unless_stopped(run, run(uninterrupted_examples))


def uninterrupted_examples(run: Calculation) -> int:
    return run(sized_cadence).examples_in(run(ending).steps)


def _unless_stopped(run: Calculation, amount: T) -> T:
    stopper = run.spec.early_stop
    return run.at_most(amount, Doubt.EARLY_STOP(stopper)) if stopper else amount
