"""A short account of each result, such as "109 × 5 epochs". Each is asked only once it is known."""

from steplint.model.origin import Origin
from steplint.model.spec import Interval
from steplint.model.value import Certainty
from steplint.trainer import batches, events, steps
from steplint.trainer.calculation import Calculation
from steplint.trainer.origins import Derived, Invalid, Occasion


def effective_batch_size(run: Calculation) -> Origin:
    factors = run(batches.per_device_batch_size), run(batches.accumulation)
    if run(batches.splits_batches):
        return Derived.SPLIT_BATCH(*factors)
    product = Derived.BATCH(*factors, run(batches.devices))
    return Derived.ASSUMED(product) if run.spec.devices.certainty is Certainty.ASSUMED else product


def batches_per_epoch(run: Calculation) -> Origin:
    if run.spec.loader:
        return run.spec.loader.origin
    count, size = run(batches.examples), run(batches.batch)
    kind = Derived.BATCHES if size == run(batches.per_device_batch_size) else Derived.SHARED_BATCHES
    return _rounded(kind(count, size), run(batches.batches_per_epoch) * size - count)


def steps_per_epoch(run: Calculation) -> Origin:
    length, group = run(batches.batches_per_epoch), run(batches.accumulation)
    return _rounded(Derived.STEPS(length, group), run(steps.steps_per_epoch) * group - length)


def total_steps(run: Calculation) -> Origin:
    planned, total = run.spec.planned_steps, run(steps.total_steps)
    if run(steps.step_limit):
        return planned.origin if planned and run.spec.max_steps.value != total else Derived.NAMED("max_steps")
    each, epochs = run(steps.steps_per_epoch), run(steps.epochs)
    over = total - each * epochs
    return Invalid.IS("max_steps", 0) if over < 0 else _rounded(Derived.TOTAL(each, epochs), over)


def steps_run(run: Calculation) -> Origin:
    taken, total = run(steps.steps_run), run(steps.total_steps)
    if run(steps.resumed_step) == taken > 0:
        return Derived.PAST_THE_END(taken)
    if limit := run.peek(steps.epoch_limit):
        return Derived.STOPPED(limit, total)
    if taken >= total:
        return Derived.AS_PLANNED() if taken == total else Derived.ONE_STEP_OVER()
    return Derived.ENDS_EARLY(total - taken, total) if run(batches.batches_per_epoch) else Invalid.NO_BATCH()


def steps_remaining(run: Calculation) -> Origin:
    if step := run(steps.resumed_step):
        return Derived.LEFT(run(steps.steps_run), step) if run(steps.steps_remaining) else steps_run(run)
    return Derived.NAMED("steps_run") if run.spec.resumed else Derived.FRESH_START()


def final_epoch(run: Calculation) -> Origin:
    if run(steps.resumed_step) and not run(steps.steps_remaining):
        return steps_run(run)
    whole, part = divmod(run(steps.final_epoch), 1)
    if not part:
        return Derived.WHOLE_EPOCHS(whole)
    length = run(batches.batches_per_epoch)
    rest = Derived.PART_OF_EPOCH(round(part * length), length)
    return Derived.EPOCHS_AND_PART(whole, rest) if whole else rest


def smallest_step(run: Calculation) -> Origin:
    return _step(run, run(steps.smallest_step))


def largest_step(run: Calculation) -> Origin:
    return _step(run, run(steps.largest_step))


def examples_seen(run: Calculation) -> Origin:
    taken, seen, full = run(steps.ending).steps, run(steps.examples_seen), run(batches.effective_batch_size)
    if seen == taken * full:
        return Derived.FULL_STEPS(taken, full)
    least, most = run(steps.sized_cadence).extremes(taken)
    return Derived.EVEN_STEPS(taken, most) if least == most else Derived.UNEVEN_STEPS(taken, least, most)


def warmup_steps(run: Calculation) -> Origin:
    setting, is_ratio = run(steps.warmup_setting)
    if not setting:
        return Derived.NO_WARMUP()
    return _share(run, setting) if is_ratio else run.spec.warmup_steps.origin


def evaluations(run: Calculation) -> Origin:
    strategy, delay = run(events.eval_strategy), run.spec.eval_delay.value
    origin = _this_start(run, run(events.evaluation_occasions), strategy, run(events.eval_every))
    return Occasion.DELAYED(origin, delay) if delay and strategy != "no" else origin


def checkpoints(run: Calculation) -> Origin:
    if (strategy := run(events.save_strategy)) == "best":
        return Occasion.EACH_EVALUATION()
    return _this_start(run, run(events.save_occasions), strategy, run(events.save_every))


def checkpoints_kept(run: Calculation) -> Origin:
    kept, written = run(events.checkpoints_kept), run(events.checkpoint_folders)
    if kept < written:
        return Occasion.SOME_KEPT(written)
    return Occasion.ALL_KEPT() if written == run(events.checkpoints) else Occasion.SHARED_FOLDER()


def eval_every(run: Calculation) -> Origin:
    return _interval(run, run.spec.evaluation, run(events.eval_every))


def save_every(run: Calculation) -> Origin:
    return _interval(run, run.spec.saving, run(events.save_every))


def log_every(run: Calculation) -> Origin:
    return _interval(run, run.spec.logging, run(events.log_every))


def remainder(run: Calculation) -> Origin:
    return Derived.REMAINDER(run(batches.loader).examples, run(batches.effective_batch_size))


def _rounded(origin: Origin, over: float) -> Origin:
    return (Derived.ROUNDED_UP if over > 0 else Derived.ROUNDED_DOWN)(origin) if over else origin


def _step(run: Calculation, size: int) -> Origin:
    full = run(batches.effective_batch_size)
    if size == 0:
        return Derived.NO_STEP()
    if size > full:
        return Derived.LARGER_STEP(full, size - full)
    return Derived.FULL_STEP() if size == full else Derived.SMALLER_STEP(full - size)


def _share(run: Calculation, ratio: float) -> Origin:
    total = run(steps.total_steps)
    return _rounded(Derived.SHARE(ratio, total), total * ratio % 1)


def _this_start(run: Calculation, occasions: events.Occasions, strategy: str, every: int | None) -> Origin:
    origin, step = _occasions(occasions, strategy, every), run(steps.resumed_step)
    if not step or strategy == "no":
        return origin
    return (
        Occasion.AFTER(origin, step)
        if occasions.times or run.peek(steps.steps_remaining)
        else Occasion.NOTHING_LEFT()
    )


def _occasions(occasions: events.Occasions, strategy: str, every: int | None) -> Origin:
    start, end = (Occasion.AT_START(),) * occasions.at_start, (Occasion.AT_END(),) * occasions.at_end
    if occasions.periodic:
        return Occasion.SEVERAL((*start, Occasion.BY_STEPS(every) if every else Occasion.BY_EPOCH(), *end))
    why = Occasion.NEVER_COMES(every) if every else Occasion.STRATEGY(strategy)
    return Occasion.ONLY(start + end, why) if start or end else why


def _interval(run: Calculation, interval: Interval, every: int | None) -> Origin:
    if every is None:
        return Occasion.NOT_BY_STEPS()
    ratio = interval.steps.value or 1
    return _share(run, ratio) if ratio < 1 else interval.steps.origin
