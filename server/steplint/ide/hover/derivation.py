"""How a run's batch size and total come about, line by line."""

from collections.abc import Iterator

from steplint.ide import figures
from steplint.ide.commands import total_awaits_examples
from steplint.ide.figures import batch_unit, devices_in_doubt, figure, is_answer, is_capped, needs_devices
from steplint.ide.lines import lines_of
from steplint.ide.markup import Links, origin, paragraphs, table
from steplint.model.plan import Leftover
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Value
from steplint.runs.planning import replan
from steplint.text.escape import markdown
from steplint.text.phrases import counted, number
from steplint.trainer.releases import ROUNDS_UP

LAST_TO_ROUND_DOWN = Release(ROUNDS_UP.major, ROUNDS_UP.minor - 1)
MAX_CANDIDATES = 8

_LEFTOVER = {
    Leftover.LARGER_STEP: "The leftover batches join the next epoch's first step, which is larger.",
    Leftover.STRADDLE: "Steps run on across epochs, and the run ends early.",
    Leftover.UNPLANNED_STEP: "The leftover batches make a step all the same, so the run ends early.",
    Leftover.SKIPPED: "This release skips some leftover batches, and takes no step at the epoch's end.",
    Leftover.SMALLER_STEP: "The leftover batches make one smaller step.",
}


def headline(run: Run) -> str:
    batch, total = run.plan.effective_batch_size, run.plan.total_steps
    if is_answer(run, batch):
        size = figure(batch, batch_unit(run) if run.plan.prompts_per_step else "")
    else:
        share = figures.per_device_share(run) if devices_in_doubt(run) else None
        size = f"{figure(share)} per GPU" if share else "unknown"
    steps = figure(total, "optimizer step") if is_answer(run, total) else "total steps unknown"
    return f"**Effective batch {size}, {steps}**"


def derivation(run: Run, links: Links) -> str:
    shown = [value for _, value, _ in lines_of(run) if not needs_devices(run, value)]
    gap = links.cell_gap
    rows = ((label, value, gap + source) for label, value, source in _rows(run, links))
    return paragraphs(
        _default_epochs(run),
        _rounding(run),
        _other_release(run),
        table(("", "", f"{gap}From"), (":--", "--:", ":--"), rows),
        _without_examples(run),
        _on_several_devices(run),
        _batch_and_step(run),
        *_candidates(run, links),
        figures.legend([*shown, *run.facts.versions.values()], "`"),
    )


def _rows(run: Run, links: Links) -> Iterator[tuple[str, str, str]]:
    first_with: dict[str, str] = {}  # by reason: the line that gives it
    for label, value, is_result in lines_of(run):
        shown = figure(value)
        if needs_devices(run, value):
            shown, is_count = "?", label == "Devices"
            source = "not stated, and probably several" if is_count else "needs the number of devices"
        elif value.known or first_with.setdefault(str(value.origin), label) == label:
            source = origin(value, links)
        else:
            source = f"see {first_with[str(value.origin)]}"
        yield (f"**{label}**", f"**{shown}**", source) if is_result else (label, shown, source)
    for library, release in run.facts.versions.items():
        yield markdown(library), figures.release_figure(release), origin(release, links)


def _default_epochs(run: Run) -> str | None:
    plan = run.plan
    if is_capped(run) or not plan.max_steps.known or run.spec.stream or plan.epochs.value == 1:
        return None
    if not figures.is_default(run, "num_train_epochs", plan.epochs):
        return None
    return f"Nothing sets the epochs, so the default of **{figure(plan.epochs, 'epoch')}** applies."


def _rounding(run: Run) -> str | None:
    """Why the total is not the one from a pocket calculator."""
    plan = run.plan
    examples, epochs, batch = plan.examples.value, plan.epochs.value, plan.effective_batch_size.value
    if not (examples and epochs and batch and is_answer(run, plan.total_steps)):
        return None
    estimate = examples * epochs / batch
    if is_capped(run) or plan.prompts_per_step or estimate == plan.total_steps.value:
        return None
    opening = (
        f"**Why not {number(estimate)}?** That is {number(examples)} × {number(epochs)} ÷ {number(batch)}, "
        "but steps are whole"
    )
    if run.spec.planned_steps:
        return f"{opening}, and {markdown(run.framework)} rounds the total once, for the whole run."
    return f"{opening}{', and each epoch is rounded by itself' * (epochs != 1)}. {_epoch(run)}"


def _epoch(run: Run) -> str:
    plan = run.plan
    batches, steps = plan.batches_per_epoch.value, plan.steps_per_epoch.value
    accumulation, remainder = plan.gradient_accumulation_steps.value, plan.remainder.value
    if not (batches and steps and accumulation):
        return ""
    full, left = divmod(batches, accumulation)
    sentences = [f"An epoch has {counted(batches, 'batch')}"]
    if accumulation > 1:
        sentences[0] += f": {counted(full, 'full step')} of {counted(accumulation, 'batch')}"
    if left:
        verb = "counts" if steps > full else "does not count"
        sentences[0] += f", and {number(left)} left over, which this release {verb} as a step"
    sentences[0] += "."
    epochs, total = plan.epochs.value or 0, plan.total_steps.value or 0
    if epochs != 1:
        rounded = "" if steps * epochs == total else f"{number(steps * epochs)}, rounded up to "
        sentences.append(f"So the total is {number(steps)} × {number(epochs)} = {rounded}{number(total)}.")
    if remainder and left and (fate := _LEFTOVER.get(remainder.leftover)):
        sentences.append(fate)
    if remainder and remainder.dropped:
        sentences.append(f"The loader leaves out {counted(remainder.dropped, 'example')} each epoch.")
    elif remainder and remainder.repeated:
        repeated = counted(remainder.repeated, "example")
        sentences.append(f"The epoch's last batch is filled by repeating {repeated}.")
    elif remainder and not left:
        held = counted(remainder.last_batch, "example")
        sentences.append(f"The last batch holds only {held}, and still counts.")
    return " ".join(sentences)


def _other_release(run: Run) -> str | None:
    release, total = run.spec.transformers.value, run.plan.total_steps
    if release is None or not is_answer(run, total):
        return None
    older = release < ROUNDS_UP
    other = replan(run, transformers=ROUNDS_UP if older else LAST_TO_ROUND_DOWN).plan.total_steps
    if other.value in (None, total.value):
        return None
    boundary = Release(*ROUNDS_UP[:2])
    if older:
        return f"From transformers {boundary} leftover batches count: the total is **{figure(other)}**."
    return f"Before transformers {boundary} leftover batches do not count: the total is **{figure(other)}**."


def _without_examples(run: Run) -> str | None:
    plan = run.plan
    batch = plan.effective_batch_size
    if plan.examples.known or not batch.value or not is_answer(run, batch):
        return None
    if is_capped(run) and plan.total_steps.known:
        seen = figure(batch.carrying(batch.value * (plan.max_steps.value or 0)), batch_unit(run))
        return f"Full steps make that {seen} in all. How many epochs that is depends on the dataset's size."
    if plan.tokens_per_step:
        return "The Trainer prints the number of packed sequences as *Num examples*. That is the size to set."
    if plan.prompts_per_step or not total_awaits_examples(run):
        return None
    return f"Each epoch takes one step for every {figure(batch, 'example')} in the dataset."


def _on_several_devices(run: Run) -> str | None:
    if not devices_in_doubt(run) or not run.plan.per_device_batch_size.known:
        return None
    rows = []
    for devices in figures.USUAL_DEVICES:
        plan = replan(run, devices=devices).plan
        rows.append((str(devices), figure(plan.effective_batch_size), figure(plan.total_steps)))
    width = 3 if any(row[2] != "?" for row in rows) else 2
    head = ("GPUs", "Effective batch", "Total steps")[:width]
    return table(head, ("--:",) * width, (row[:width] for row in rows))


def _batch_and_step(run: Run) -> str | None:
    size, accumulation = run.plan.per_device_batch_size, run.plan.gradient_accumulation_steps
    held = f"{figure(size, batch_unit(run))} on each device" if size.known else "a few examples"
    after = "every batch" if accumulation.value == 1 else figure(accumulation, "batch")
    if not is_answer(run, accumulation):
        after = "the accumulated batches"
    return (
        f"A *batch* is one forward and backward pass over {held}. An *optimizer step* updates the weights "
        f"after {after}. The progress bar, warmup, logging, evaluation and saving all count optimizer steps."
    )


def _candidates(run: Run, links: Links) -> Iterator[str]:
    for label, value, is_result in lines_of(run):
        if not is_result and not label.endswith("per epoch") and (options := candidates(value, links)):
            yield f"{label} may be:\n\n{options}"


def candidates(value: Value[object], links: Links) -> str:
    """What an unknown may be. Text is left out, as it could be a secret."""
    if value.known:
        return ""
    lines = [
        f"- {number(option.value) if isinstance(option.value, int | float) else 'another value'}: "
        f"{origin(option, links)}"
        for option in value.candidates[:MAX_CANDIDATES]
    ]
    if len(value.candidates) > MAX_CANDIDATES:
        lines.append(f"- {len(value.candidates) - MAX_CANDIDATES} more")
    return "\n".join(lines)
