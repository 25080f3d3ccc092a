"""Keeps a run's effective batch size on another number of devices."""

from steplint.ide.actions.facts import fact_edits
from steplint.model.files import Files
from steplint.model.finding import Fix
from steplint.model.run import Analysis, Run
from steplint.rules.support.edits import changes
from steplint.runs.planning import replan
from steplint.text.phrases import counted, number
from steplint.text.source import Document, Edit

MAX_BATCH_SEARCHED = 1 << 20


class CannotRescaleError(Exception):
    """Its text tells the user why."""


def rescale(analysis: Analysis, run: Run, devices: int, files: Files) -> Fix:
    """Changes the accumulation, and lowers the batch per device only if it must: a larger one may not fit."""
    plan = run.plan
    batch, size = plan.effective_batch_size.value, plan.per_device_batch_size.value
    if not batch or not size or min(batch, size) < 0:
        raise CannotRescaleError("The effective batch size is not known.")
    gpus = counted(devices, "GPU")
    if devices < 1 or batch % devices:
        raise CannotRescaleError(f"A batch of {number(batch)} does not divide among {gpus}.")
    share = batch // devices
    new_size = next(each for each in range(min(size, share, MAX_BATCH_SEARCHED), 0, -1) if share % each == 0)
    values = _needed_values(run, devices, new_size, share // new_size)
    if replan(run, arguments=values, devices=devices).plan.effective_batch_size.value != batch:
        raise CannotRescaleError(f"This run cannot keep a batch of {number(batch)} on {gpus}.")
    edits = changes(run, values, files) if values else ()
    if values and not edits:
        raise CannotRescaleError("The batch size or the accumulation is not written where it can be edited.")
    title = (
        f"Keep batch {number(batch)} on {gpus}: {number(new_size)} × {number(share // new_size)} × {devices}"
    )
    stated = _launcher_edits(run, devices, files) or fact_edits(analysis, run, "devices", str(devices), files)
    return Fix(title, (*stated, *edits))


def _launcher_edits(run: Run, devices: int, files: Files) -> tuple[Edit, ...]:
    """Where the launch command or its config states the count, a comment would only contradict it."""
    span, launch = run.facts.devices.span, run.declaration.launch
    if "devices" in run.comments or not launch or not span:
        return ()
    options = (option.key.path for option in launch.launcher_options.given.values() if option.key)
    document = files.read(span.path)
    if span.path not in (launch.span.path, *options) or not isinstance(document, Document):
        return ()
    text, count = document.source(span.cell).slice(span), str(run.facts.devices.value)
    flag = text.removesuffix(count)
    is_count = text.endswith(count) and (not flag or (flag[0] == "-" and flag[-1] in "= "))
    return (Edit(span, f"{flag}{devices}"),) if is_count else ()


def _needed_values(run: Run, devices: int, size: int, accumulation: int) -> dict[str, object]:
    """Some frameworks adapt the accumulation to the devices by themselves."""
    moved = replan(run, devices=devices).plan
    values: dict[str, object] = {}
    if size != moved.per_device_batch_size.value:
        values["per_device_train_batch_size"] = size
    if values or accumulation != moved.gradient_accumulation_steps.value:
        values["gradient_accumulation_steps"] = accumulation
    return {run.keys.get(name, name): value for name, value in values.items()}
