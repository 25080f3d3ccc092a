"""What one argument does to this run, in a sentence or two."""

from collections.abc import Callable, Sequence

from steplint.ide.figures import batch_unit, figure, is_answer, is_capped, percentage
from steplint.ide.places import EVALUATION, SAVING, WARMUP
from steplint.model.run import Run
from steplint.model.spec import Interval
from steplint.model.value import Value, derived
from steplint.text.phrases import listed, number
from steplint.trainer.schedulers import IGNORE_WARMUP
from steplint.trainer.timeline import timeline

MAX_LISTED_STEPS = 6


def effect(run: Run, name: str) -> str | None:
    """`name` is the Trainer's for the argument."""
    describe = _EFFECTS.get(name)
    return describe(run) if describe else None


def _warmup(run: Run) -> str | None:
    warmup, total = run.plan.warmup_steps, run.plan.total_steps
    if not is_answer(run, warmup):
        share = run.spec.warmup_ratio.value
        if share and share <= 1 and not run.spec.warmup_steps.value and not is_answer(run, total):
            return f"Warmup lasts **{percentage(share, 1)}** of the total steps, which are not known."
        return _depends("The warmup's length", run)
    if not warmup.value:
        return "There is no warmup."
    text = f"Warmup lasts **{figure(warmup, 'step')}**"
    if total.value and is_answer(run, total):
        text += f", {percentage(warmup.value, total.value)} of the run's {figure(total)}"
    if run.spec.scheduler.value in IGNORE_WARMUP:
        return f"{text}, but the `{run.spec.scheduler.value}` schedule ignores it."
    return f"{text}."


def _schedule(run: Run) -> str | None:
    rate, warmup, total = run.spec.learning_rate.value, run.plan.warmup_steps, run.plan.total_steps
    if rate is None:
        return None
    if not is_answer(run, warmup) or not is_answer(run, total):
        return _depends("The schedule", run)
    if not warmup.value or run.spec.scheduler.value in IGNORE_WARMUP:
        return f"The learning rate starts at {rate:g}, and its schedule spans {figure(total, 'step')}."
    if warmup.value > (total.value or 0):
        return f"The run ends after {figure(total, 'step')}, before warmup reaches {rate:g}."
    return f"The learning rate reaches {rate:g} at step **{figure(warmup)}** of {figure(total)}."


def _evaluation(run: Run) -> str | None:
    plan = run.plan
    if run.spec.evaluation.strategy.value == "no":
        return "The evaluation strategy is `no`, so the run does not evaluate while it trains."
    if not is_answer(run, plan.evaluations):
        return _pace("It evaluates", plan.eval_every, run) + _depends("The number of evaluations", run)
    events = timeline(run.spec, plan)
    when = _when(run.spec.evaluation, plan.eval_every, events.evaluations if events else (), plan.evaluations)
    return f"**{figure(plan.evaluations, 'evaluation')}**{when}."


def _saving(run: Run) -> str | None:
    plan = run.plan
    if run.spec.saving.strategy.value == "no":
        return "The save strategy is `no`, so the run writes no checkpoint."
    if not is_answer(run, plan.checkpoints):
        return _pace("It saves", plan.save_every, run) + _depends("The number of checkpoints", run)
    events = timeline(run.spec, plan)
    when = _when(run.spec.saving, plan.save_every, events.checkpoints if events else (), plan.checkpoints)
    text = f"**{figure(plan.checkpoints, 'checkpoint')}**{when}."
    if plan.checkpoints_kept.value not in (None, plan.checkpoints.value):
        text += f" `save_total_limit` keeps **{figure(plan.checkpoints_kept)}** of them."
    return text


def _pace(subject: str, every: Value[int], run: Run) -> str:
    """What can be said of an interval without the total."""
    if not (examples := _examples_in(every, run)):
        return ""
    return f"{subject} every **{figure(every, 'step')}**, which is {examples}. "


def _examples_in(steps: Value[int], run: Run) -> str | None:
    batch = run.plan.effective_batch_size
    if not (steps.value and batch.value and is_answer(run, steps) and is_answer(run, batch)):
        return None
    return figure(derived(steps.value * batch.value, "", steps, batch), batch_unit(run))


def _when(interval: Interval, every: Value[int], steps: Sequence[int], count: Value[int]) -> str:
    text = ""
    if every.value:
        text = f", every {figure(every, 'step')}"
    elif interval.strategy.value == "epoch":
        text = ", after each epoch"
    if steps and len(steps) == count.value:
        shown = [number(step) for step in steps]
        if len(shown) > MAX_LISTED_STEPS:
            shown[3:-1] = ["…"]
        text += f": at step{'s' * (len(shown) > 1)} {listed(shown)}"
    return text


def _logging(run: Run) -> str | None:
    every = run.plan.log_every
    if not every.value or not is_answer(run, every):
        return None
    text = f"The loss is logged every **{figure(every, 'step')}**"
    if examples := _examples_in(every, run):
        text += f", averaged over {examples}"
    return f"{text}."


def _epochs(run: Run) -> str | None:
    return "`max_steps` is set, so this has no effect." if is_capped(run) else None


def _drop_last(run: Run) -> str | None:
    remainder = run.plan.remainder
    if not remainder.known or not run.spec.drop_last.value or "devices" in remainder.assumes:
        return None
    dropped = remainder.carrying(remainder.value.dropped if remainder.value else 0)
    return f"Each epoch leaves out **{figure(dropped, 'example')}**."


def _depends(subject: str, run: Run) -> str:
    if is_answer(run, run.plan.total_steps):
        return f"{subject} is not known."
    return f"{subject} depends on the total steps, which are not known."


_EFFECTS: dict[str, Callable[[Run], str | None]] = {
    **dict.fromkeys(WARMUP, _warmup),
    **dict.fromkeys(("learning_rate", "lr_scheduler_type", "lr_scheduler_kwargs"), _schedule),
    **dict.fromkeys((*EVALUATION, "eval_delay", "eval_on_start"), _evaluation),
    **dict.fromkeys((*SAVING, "save_total_limit", "load_best_model_at_end"), _saving),
    **dict.fromkeys(("logging_steps", "logging_strategy"), _logging),
    "num_train_epochs": _epochs,
    "dataloader_drop_last": _drop_last,
}
