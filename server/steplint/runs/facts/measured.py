"""Gives a run what `steplint measure` saw of it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from steplint.environment.origins import ReleaseOrigin
from steplint.measure.freshness import measured
from steplint.measure.lock import LockError, find_lock
from steplint.measure.origins import MeasureOrigin
from steplint.model.arguments import Argument, Syntax
from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.finding import unreadable
from steplint.model.measurement import Measured, Measurement, Sampling
from steplint.model.origin import Origin
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Certainty, Value, assumed, exact
from steplint.runs.planning import planned, replan
from steplint.text.phrases import number
from steplint.text.span import Span
from steplint.trainer.cadence import ceil_div

# The plan's inputs, and the Trainer's names for them.
INPUTS = {
    "per_device_batch_size": "per_device_train_batch_size",
    "gradient_accumulation_steps": "gradient_accumulation_steps",
    "epochs": "num_train_epochs",
    "max_steps": "max_steps",
}
_PLANNED_WITH = ("dataloader_drop_last", "warmup_steps", "save_strategy", "save_steps", "packing")
_LOADED_WITH = ("per_device_train_batch_size", "gradient_accumulation_steps", "dataloader_drop_last")


def with_measurement(run: Run, stated: Supplied, files: Files) -> Run:
    """Only what is `stated` in a flag or a comment beats a measurement that holds."""
    if not (lock := find_lock(os.path.dirname(run.start.path), files)):
        return run
    try:
        found = measured(run, lock, files)
    except LockError as error:
        findings = (unreadable(str(error), site.anchor) for site in run.declaration.sites)
        return replace(run, findings=(*run.findings, *findings))
    return run if found is None else _applied(run, found, stated, Span.start_of(lock))


def _applied(run: Run, found: Measured, stated: Supplied, span: Span) -> Run:
    measurement, facts = found.measurement, run.facts
    found = found._replace(outdated=found.outdated or _other_release(run, measurement))
    run = replace(run, measurement=found)
    if not found.outdated:
        versions = {
            name: exact(release, MeasureOrigin.MEASURED(), span)
            for name, text in measurement.versions.items()
            if name in facts.versions and name not in stated.versions and (release := Release.parse(text))
        }
        facts = replace(facts, versions={**facts.versions, **versions})
        run = run if found.edited else _with_arguments(run, measurement, span)
    size = _size(run, found, span)
    if size and not stated.examples and (not found.outdated or _may_stand(size, facts.examples)):
        facts = replace(facts, examples=size)
        run = replace(run, facts=facts, dataset=replace(run.dataset, stream=False))
        facts = replace(facts, sampling=_sampling(run, found))
    return planned(replace(run, facts=facts))


def _other_release(run: Run, measurement: Measurement) -> Origin | None:
    """A library that was upgraded since may prepare the data in another way."""
    for name, now in run.facts.versions.items():
        then = Release.parse(measurement.versions.get(name, ""))
        if then and now.value and now.value[:2] != then[:2] and now.origin.find(ReleaseOrigin.INSTALLED):
            return MeasureOrigin.RELEASE_CHANGED(name, then, now.value)
    return None


def _size(run: Run, found: Measured, span: Span) -> Value[int] | None:
    if (examples := found.measurement.examples) is None:
        return None
    if found.outdated:
        return assumed(examples, "examples", MeasureOrigin.OUTDATED(found.outdated), span)
    if _follows_devices(run) and run.facts.examples.value != examples:
        return assumed(examples, "examples", MeasureOrigin.ONE_DEVICE(), span)
    return exact(examples, MeasureOrigin.MEASURED(), span)


def _follows_devices(run: Run) -> bool:
    return run.declaration.reads_devices and run.facts.devices.value != 1


def _may_stand(outdated: Value[int], known: Value[int]) -> bool:
    if known.certainty is Certainty.AT_MOST:
        return (outdated.value or 0) <= (known.value or 0)
    return known.certainty is not Certainty.EXACT


def _sampling(run: Run, found: Measured) -> Sampling | None:
    """None where the usual arithmetic gives the loader's length as it was measured."""
    measurement = found.measurement
    given, batches, draws = measurement.arguments, measurement.batches, measurement.draws
    batch, drops = given.get(INPUTS["per_device_batch_size"]), bool(given.get("dataloader_drop_last"))
    if batches is None or not isinstance(batch, int) or batch < 1:
        return None
    then = {run.keys.get(name, name): given[name] for name in _LOADED_WITH if name in given}
    usual, trainer = replan(run, arguments=then, devices=1).plan, run.declaration.trainer
    if usual.batches_per_epoch.value == batches and not (trainer and trainer.reordering):
        return None
    is_cut = draws is not None and batches == (draws // batch if drops else ceil_div(draws, batch))
    steps = given.get("max_steps")
    is_planned = isinstance(steps, int) and steps > 0 and not found.edited
    return Sampling(draws if is_cut else None, batches, cast(int, steps) if is_planned else None, batch)


def misreadings(run: Run, measurement: Measurement) -> Iterator[str]:
    """Where the Trainer got something other than steplint had read from the files."""
    size = [("examples", run.dataset.rows, measurement.examples)] if measurement.examples is not None else []
    for name, read, got in (*size, *_differences(run, measurement)):
        is_bound = read.certainty is Certainty.AT_MOST
        if read.value is not None and (got > read.value if is_bound else got != read.value):
            yield f"steplint had read {name} as {number(read.value)}, but the Trainer got {number(got)}."


def _differences(run: Run, measurement: Measurement) -> Iterator[tuple[str, Value[float], float]]:
    """The inputs that the Trainer got and the files did not give: each field, its reading and its value."""
    for field, name in INPUTS.items():
        read, got = getattr(run.plan, field), measurement.arguments.get(name)
        is_worked_out = field == "max_steps" and run.spec.planned_steps is not None
        if isinstance(got, int | float) and read.value != got and not is_worked_out:
            yield field, read, got


def _with_arguments(run: Run, measurement: Measurement, span: Span) -> Run:
    """For code that is just as it was measured. A recipe's framework may have worked them out from others."""
    if _follows_devices(run) or not run.declaration.class_name:
        return run
    arguments = run.declaration.arguments
    given = dict(arguments.given)
    differing = {INPUTS[field] for field, _, _ in _differences(run, measurement)}
    for name, value in measurement.arguments.items():
        if name in differing or (name in _PLANNED_WITH and not arguments.get(name).known):
            written = given.get(name) or Argument(name, exact(None, MeasureOrigin.MEASURED()), Syntax.KEYWORD)
            given[name] = replace(written, value=exact(value, MeasureOrigin.MEASURED(), span), literal=None)
    return replace(run, declaration=replace(run.declaration, arguments=replace(arguments, given=given)))
