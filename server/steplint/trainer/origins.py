"""A short account of each result, such as "109 × 5 epochs". Each is asked only once it is known."""

from steplint.model.spec import Interval
from steplint.model.value import Certainty
from steplint.text.phrases import counted, listed, number
from steplint.trainer import batches, events, steps
from steplint.trainer.calculation import Calculation


def effective_batch_size(run: Calculation) -> str:
    product = f"{number(run(batches.per_device_batch_size))} × {number(run(batches.accumulation))}"
    if run(batches.splits_batches):
        return f"{product}, split among the devices"
    mark = " (assumed)" if run.spec.devices.certainty is Certainty.ASSUMED else ""
    return f"{product} × {counted(run(batches.devices), 'device')}{mark}"


def batches_per_epoch(run: Calculation) -> str:
    if run.spec.loader:
        return run.spec.loader.origin
    count, size = run(batches.examples), run(batches.batch)
    together = " on all devices together" * (size != run(batches.per_device_batch_size))
    return _division(counted(count, "example"), count, size, run(batches.batches_per_epoch), together)


def steps_per_epoch(run: Calculation) -> str:
    length = run(batches.batches_per_epoch)
    return _division(counted(length, "batch"), length, run(batches.accumulation), run(steps.steps_per_epoch))


def total_steps(run: Calculation) -> str:
    spec, total = run.spec, run(steps.total_steps)
    if run(steps.step_limit):
        return (
            spec.planned_steps.origin if spec.planned_steps and spec.max_steps.value != total else "max_steps"
        )
    each, epochs = run(steps.steps_per_epoch), run(steps.epochs)
    if total < each * epochs:
        return "max_steps is 0"
    return f"{number(each)} × {counted(epochs, 'epoch')}" + (", rounded up" if total > each * epochs else "")


def steps_run(run: Calculation) -> str:
    taken, total = run(steps.steps_run), run(steps.total_steps)
    if taken == total:
        return "all that are planned"
    if taken > total:
        return "the Trainer looks at its total only after a step"
    if run(batches.batches_per_epoch) == 0:
        return "the dataset does not fill one batch"
    return f"the epochs are spent {counted(total - taken, 'step')} before the planned {number(total)}"


def final_epoch(run: Calculation) -> str:
    whole, part = divmod(run(steps.final_epoch), 1)
    if not part:
        return counted(whole, "whole epoch")
    length = run(batches.batches_per_epoch)
    batches_in = f"{number(round(part * length))} of {counted(length, 'batch')}"
    return f"{counted(whole, 'epoch')} and {batches_in}" if whole else batches_in


def smallest_step(run: Calculation) -> str:
    return _step(run, run(steps.smallest_step))


def largest_step(run: Calculation) -> str:
    return _step(run, run(steps.largest_step))


def examples_seen(run: Calculation) -> str:
    taken, seen, full = run(steps.ending).steps, run(steps.examples_seen), run(batches.effective_batch_size)
    if seen == taken * full:
        return f"{counted(taken, 'step')} × {number(full)}"
    smallest, largest = run(steps.sized_cadence).extremes(taken)
    sizes = number(largest) if smallest == largest else f"{number(smallest)} to {number(largest)}"
    return f"{counted(taken, 'step')} of {sizes}"


def warmup_steps(run: Calculation) -> str:
    setting, is_ratio = run(steps.warmup_setting)
    if not setting:
        return "no warmup"
    return _share(run, setting) if is_ratio else run.spec.warmup_steps.origin


def evaluations(run: Calculation) -> str:
    strategy = run(events.eval_strategy)
    origin = _occasions(run(events.evaluation_occasions), strategy, run(events.eval_every))
    delay = run.spec.eval_delay.value if strategy != "no" else 0
    return f"{origin}, with eval_delay {number(delay)}" if delay else origin


def checkpoints(run: Calculation) -> str:
    if (strategy := run(events.save_strategy)) == "best":
        return "one for each evaluation"
    return _occasions(run(events.save_occasions), strategy, run(events.save_every))


def checkpoints_kept(run: Calculation) -> str:
    kept, written = run(events.checkpoints_kept), run(events.checkpoint_folders)
    if kept < written:
        return f"save_total_limit, of {number(written)}"
    return "all of them" if written == run(events.checkpoints) else "saves at one step share a folder"


def eval_every(run: Calculation) -> str:
    return _interval(run, run.spec.evaluation, run(events.eval_every))


def save_every(run: Calculation) -> str:
    return _interval(run, run.spec.saving, run(events.save_every))


def log_every(run: Calculation) -> str:
    return _interval(run, run.spec.logging, run(events.log_every))


def remainder(run: Calculation) -> str:
    size = number(run(batches.effective_batch_size))
    return f"{counted(run(batches.loader).examples, 'example')} in steps of {size}"


def _division(what: str, dividend: int, divisor: int, quotient: int, remark: str = "") -> str:
    rounding = ", rounded up" if quotient * divisor > dividend else ", rounded down"
    return f"{what} ÷ {number(divisor)}{remark}" + (rounding if quotient * divisor != dividend else "")


def _step(run: Calculation, size: int) -> str:
    full = run(batches.effective_batch_size)
    if size == 0:
        return "no step is taken"
    if size > full:
        return f"{number(full)} and the {number(size - full)} left over from the epoch before"
    return "a full step" if size == full else f"{number(full - size)} short of a full step, at an epoch's end"


def _share(run: Calculation, ratio: float) -> str:
    total = run(steps.total_steps)
    return f"{number(ratio)} × {counted(total, 'step')}" + (", rounded up" if total * ratio % 1 else "")


def _occasions(occasions: events.Occasions, strategy: str, every: int | None) -> str:
    parts = ["at the start"] * occasions.at_start
    if occasions.periodic:
        parts.append(f"every {counted(every, 'step')}" if every else "at the end of each epoch")
    parts += ["at the last step"] * occasions.at_end
    if occasions.periodic:
        return listed(parts)
    why = (
        f"the interval of {counted(every, 'step')} never comes" if every else f"the strategy is {strategy!r}"
    )
    return f"only {listed(parts)}; {why}" if parts else why


def _interval(run: Calculation, interval: Interval, every: int | None) -> str:
    if every is None:
        return "not by steps"
    ratio = interval.steps.value or 1
    return _share(run, ratio) if ratio < 1 else interval.steps.origin
