"""What one argument does to this run, in a sentence or two."""

from steplint.ide.figures import batch_unit, figure, is_answer, is_capped, percentage
from steplint.ide.memory import knows_disk
from steplint.ide.places import EVALUATION, SAVING, SCHEDULE, WARMUP
from steplint.model.run import Run
from steplint.model.spec import Interval
from steplint.model.value import Value, derived
from steplint.runs.memory import memory_of
from steplint.text.phrases import listed, number
from steplint.trainer.schedulers import IGNORE_WARMUP
from steplint.trainer.timeline import timeline

MAX_LISTED_STEPS = 6


def effect(run: Run, name: str) -> str | None:
    """`name` is the Trainer's for the argument."""
    if name in WARMUP:
        return _warmup(run)
    if name in SCHEDULE:
        return _schedule(run)
    if name in (*EVALUATION, "eval_delay", "eval_on_start"):
        return _evaluation(run)
    if name in (*SAVING, "save_total_limit", "load_best_model_at_end"):
        return _saving(run)
    if name in ("logging_steps", "logging_strategy"):
        return _logging(run)
    if name == "num_train_epochs" and is_capped(run):
        return "`max_steps` is set, so this has no effect."
    return _drop_last(run) if name == "dataloader_drop_last" else None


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


def _evaluation(run: Run) -> str:
    plan = run.plan
    if run.spec.evaluation.strategy.value == "no":
        return "The evaluation strategy is `no`, so the run does not evaluate while it trains."
    return _events(run, "evaluation", "evaluates", run.spec.evaluation, plan.eval_every, plan.evaluations)


def _saving(run: Run) -> str:
    plan = run.plan
    if run.spec.saving.strategy.value == "no":
        return "The save strategy is `no`, so the run writes no checkpoint."
    text = _events(run, "checkpoint", "saves", run.spec.saving, plan.save_every, plan.checkpoints)
    if is_answer(run, plan.checkpoints) and plan.checkpoints_kept.value not in (None, plan.checkpoints.value):
        text += f" `save_total_limit` keeps **{figure(plan.checkpoints_kept)}** of them."
    memory = memory_of(run)
    if memory.checkpoint_size.known:
        text += f" One takes **{figure(memory.checkpoint_size)}**: {memory.checkpoint_size.origin}."
    if knows_disk(run, memory) and plan.checkpoints_kept.value != 1:
        text += f" Those that are kept take **{figure(memory.disk)}** on disk."
    return text


def _events(run: Run, noun: str, verb: str, interval: Interval, every: Value[int], count: Value[int]) -> str:
    if not is_answer(run, count):
        examples = _examples_in(every, run)
        pace = f"It {verb} every **{figure(every, 'step')}**, which is {examples}. " if examples else ""
        return pace + _depends(f"The number of {noun}s", run)
    text = f"**{figure(count, noun)}**"
    if every.value:
        text += f", every {figure(every, 'step')}"
    elif interval.strategy.value == "epoch":
        text += ", after each epoch"
    line = timeline(run.spec, run.plan)
    steps = line and (line.evaluations if noun == "evaluation" else line.checkpoints)
    if steps and len(steps) == count.value:
        shown = [number(step) for step in steps]
        if len(shown) > MAX_LISTED_STEPS:
            shown[3:-1] = ["…"]
        text += f": at step{'s' * (len(shown) > 1)} {listed(shown)}"
    return f"{text}."


def _examples_in(steps: Value[int], run: Run) -> str | None:
    batch = run.plan.effective_batch_size
    if not (steps.value and batch.value and is_answer(run, steps) and is_answer(run, batch)):
        return None
    return figure(derived(steps.value * batch.value, steps.origin, steps, batch), batch_unit(run))


def _logging(run: Run) -> str | None:
    every = run.plan.log_every
    if not every.value or not is_answer(run, every):
        return None
    text = f"The loss is logged every **{figure(every, 'step')}**"
    if examples := _examples_in(every, run):
        text += f", averaged over {examples}"
    return f"{text}."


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
