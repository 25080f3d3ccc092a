"""Takes the size, the devices and the rounding of a run from an earlier run of the same code."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from functools import cache, partial
from typing import NamedTuple

from steplint.artifacts.notebooks import hosted_devices
from steplint.artifacts.origins import ArtifactOrigin
from steplint.artifacts.output_folder import EarlierRun, earlier_runs
from steplint.environment.origins import ReleaseOrigin
from steplint.environment.versions import leaves_open
from steplint.frameworks.origins import FrameworkOrigin
from steplint.frameworks.registry import framework_for
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Parallel
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Certainty, Value, assumed
from steplint.runs.facts.startable import can_start
from steplint.runs.facts.traces import notebook_of, output_folder_of, saved_output
from steplint.runs.planning import replan
from steplint.trainer.origins import Doubt
from steplint.trainer.releases import ROUNDS_DOWN, ROUNDS_UP, TRANSFORMERS

MAX_EXAMPLES = 2**40
MAX_GPUS = 8  # in one machine

Fields = Mapping[str, int]


class _Fit(NamedTuple):
    """The facts with which today's code gives what the earlier run recorded."""

    devices: int
    parallel: Parallel
    transformers: Release | None
    sizes: range  # empty where the record does not bound them


def with_earlier_run(run: Run, files: Files) -> Run:
    """Fills in what is unknown or only a default. The result is assumed, and never overrides a count."""
    notebook = notebook_of(run.declaration, files)
    hosted = notebook and hosted_devices(notebook)
    if hosted and _devices_are_open(run, files):
        on_host = _with_facts(run, replace(run.facts, devices=hosted, several_devices_likely=False))
        return _learn(on_host, files) or _learn(run, files) or on_host
    return _learn(run, files) or run


def _learn(run: Run, files: Files) -> Run | None:
    for records in _records(run, files):
        fitting = [(fit, record) for record in records if (fit := _fit(run, record.fields))]
        if len({fit for fit, _ in fitting}) == 1:  # else runs on other data shared the folder
            return _with_fit(run, *fitting[0], files)
    return None


def _records(run: Run, files: Files) -> Iterator[list[EarlierRun]]:
    """The notebook's own output comes first, since other runs may share the folder."""
    output = output_folder_of(run.declaration, files)
    in_folder = files.cached(("earlier runs", output), partial(earlier_runs, output, files)) if output else []
    if saved := saved_output(run.declaration, files):
        # A bar does not show the batch size, but a checkpoint of the same run does.
        total = saved.fields.get("total_steps")
        same = next((each.fields for each in in_folder if each.fields.get("total_steps") == total), {})
        yield [saved._replace(fields={**same, **saved.fields})]
    yield in_folder


def _fit(run: Run, recorded: Fields) -> _Fit | None:
    run = _before_more_epochs(run, recorded)
    if _has_changed(run.plan, recorded):
        return None
    release = run.facts.versions["transformers"]
    other = ROUNDS_DOWN if (release.value or ROUNDS_UP) >= ROUNDS_UP else ROUNDS_UP
    for transformers in (release.value, other):
        for devices, parallel in _device_counts(run, recorded):
            then = replan(run, devices=devices, transformers=transformers)
            if devices > 1 and parallel != then.facts.parallel:
                then = _with_facts(then, replace(then.facts, parallel=parallel))
            if (sizes := _sizes(then, recorded)) is not None:
                return _Fit(devices, parallel, transformers, sizes)
    return None


def _before_more_epochs(run: Run, recorded: Fields) -> Run:
    """A run that resumes this very record, perhaps for longer, has its data: so it is tried as it was."""
    state, epochs = run.spec.resumed and run.spec.resumed.value, recorded.get("epochs")
    if not (state and state.epoch and epochs) or epochs == run.plan.epochs.value:
        return run
    # The recorded epochs are rounded up, and a `max_steps` would have cut them short.
    if round(state.step / state.epoch) * epochs != recorded.get("total_steps"):
        return run
    return replan(run, arguments={run.keys.get("num_train_epochs", "num_train_epochs"): epochs})


def _has_changed(plan: Plan, recorded: Fields) -> bool:
    """Whether the code now says something else than the earlier run was given."""
    now: dict[str, float | None] = {
        "per_device_batch_size": plan.per_device_batch_size.value,
        "gradient_accumulation_steps": plan.gradient_accumulation_steps.value,
    }
    if (plan.max_steps.value or 0) <= 0:
        now["epochs"] = plan.epochs.value and math.ceil(plan.epochs.value)
        # A trial's `max_steps`, or a fraction of an epoch, shows only in the epoch that was logged.
        length = recorded.get("total_steps", 0) / (plan.epochs.value or 1)
        if length and not recorded.get("fewest_per_epoch", 0) <= length <= recorded.get(
            "most_per_epoch", length
        ):
            return True
    # Intervals do not change the size, but others show that another script wrote to the folder.
    intervals = {"save_steps": plan.save_every, "logging_steps": plan.log_every}
    now |= {
        name: each.value
        for name, each in intervals.items()
        if each.certainty is Certainty.EXACT and each.value
    }
    return any(recorded.get(name, value) != value for name, value in now.items())


def _device_counts(run: Run, recorded: Fields) -> Iterator[tuple[int, Parallel]]:
    """What the earlier run may have had. A larger batch alone may be one that was edited since."""
    now, each = run.facts.devices.value or 1, run.plan.per_device_batch_size.value
    counts: list[tuple[int, Parallel]] = [(now, run.facts.parallel)]
    if recorded.get("data_parallel"):
        known = [recorded["devices"]] if "devices" in recorded else [now, *range(2, MAX_GPUS + 1)]
        counts = [(count, "dp") for count in known if count > 1]
    elif (count := recorded.get("devices") or recorded.get("processes")) and count > 1:
        counts = [(count, "ddp")]
    elif count:
        counts = [(1, "dp")] if "devices" in recorded else [(now, "dp"), (1, "dp")]
    for devices, parallel in counts:
        batch = each and each * (devices if parallel == "dp" else 1)
        if recorded.get("process_batch_size", batch) == batch:
            yield devices, parallel


def _sizes(then: Run, recorded: Fields) -> range | None:
    """The dataset sizes with which the run gives what was recorded; None if there are none."""
    total, stated = recorded.get("total_steps"), recorded.get("examples")
    fewest, most = recorded.get("fewest_steps", 0), recorded.get("most_steps")
    steps = range(total, total + 1) if total else range(fewest, (most or MAX_EXAMPLES) + 1)
    samples = range(recorded.get("fewest_samples", 0), recorded.get("most_samples", MAX_EXAMPLES) + 1)
    plan, known = then.plan, then.facts.examples
    limit, epochs = plan.max_steps.value or 0, plan.epochs.value
    if limit > 0 and (limit not in steps or limit * (plan.effective_batch_size.value or 0) not in samples):
        return None
    if then.dataset.stream or (limit > 0 and not stated):
        return range(0) if limit > 0 else None
    if not (total or most or stated) or not epochs:
        return None
    counted = known.value if known.certainty <= Certainty.ASSUMED else None
    low, high = counted or 1, known.value or MAX_EXAMPLES
    if stated:
        low, high = max(low, stated), min(high, stated)
    if limit <= 0:
        low, high = max(low, math.ceil(samples[0] / epochs)), min(high, math.floor(samples[-1] / epochs))
    return _giving(then, steps, range(low, high + 1), epochs) or None


def _giving(run: Run, totals: range, sizes: range, epochs: float) -> range:
    """Those of the sizes with one of these totals, which never fall as the size grows."""

    @cache
    def total_of(size: int) -> int:
        return replan(run, examples=size).plan.total_steps.value or 0

    if len(sizes) > 1:
        # Planning is slow, so the search starts within two steps an epoch of the plain product.
        per_step = (run.plan.prompts_per_step or run.plan.effective_batch_size).value or 0
        least = math.floor((totals[0] / epochs - 2) * per_step)
        start = least if least in sizes and total_of(least) < totals[0] else sizes.start
        sizes = range(start, min(sizes.stop, math.ceil((totals[-1] / epochs + 2) * per_step)))
    first = bisect_left(sizes, totals[0], key=total_of)
    return sizes[first : bisect_right(sizes, totals[-1], key=total_of)]


def _with_fit(run: Run, fit: _Fit, record: EarlierRun, files: Files) -> Run:
    facts, span = run.facts, record.span
    if fit.devices != facts.devices.value and _devices_are_open(run, files) and _may_be(run, fit.parallel):
        devices = assumed(fit.devices, "devices", ArtifactOrigin.SHOWN(record.origin), span)
        facts = replace(facts, devices=devices, parallel=fit.parallel, several_devices_likely=False)
    if fit.transformers and _is_open_to(run, fit.transformers):
        release = assumed(fit.transformers, "transformers", ArtifactOrigin.ROUNDING(record.origin), span)
        facts = replace(facts, versions={**facts.versions, "transformers": release})
    if facts.examples.certainty <= Certainty.ASSUMED or not fit.sizes:
        return run if facts is run.facts else _with_facts(run, facts)
    low, high = fit.sizes[0], fit.sizes[-1]
    if low == high:
        kind = ArtifactOrigin.SHOWN if "examples" in record.fields else ArtifactOrigin.SIZE
        return _with_facts(run, replace(facts, examples=assumed(low, "examples", kind(record.origin), span)))
    size = assumed(high, "examples", ArtifactOrigin.SIZE_RANGE(low, high, record.origin), span)
    bounded = _with_facts(run, replace(facts, examples=replace(size, certainty=Certainty.AT_MOST)))
    return replace(bounded, plan=_settled(bounded.plan, replan(bounded, examples=low).plan))


def _settled(bounded: Plan, least: Plan) -> Plan:
    """A bound that the least size reaches too holds for every size between."""
    settled = {
        field.name: replace(each, certainty=Certainty.ASSUMED)
        for field in fields(Plan)
        if isinstance(each := getattr(bounded, field.name), Value) and each.certainty is Certainty.AT_MOST
        if (low := getattr(least, field.name)).value == each.value and low.certainty <= Certainty.ASSUMED
    }
    return replace(bounded, **settled)


def _devices_are_open(run: Run, files: Files) -> bool:
    """Whether one device is only the default: nothing states a count, and nothing obscures it."""
    if "devices" not in run.facts.devices.assumes:
        return False
    workers = framework_for(run).workers(run.declaration, files)
    return workers.count is None or (workers.several_likely and not workers.count.known)


def _may_be(run: Run, parallel: Parallel) -> bool:
    """A command in sight settles whether there are several processes."""
    return run.declaration.launch is None or run.facts.parallel == parallel


def _is_open_to(run: Run, release: Release) -> bool:
    """Whether the run's transformers is only the newest of some that include this one."""
    now = run.facts.versions["transformers"]
    is_newest = now.origin.kind in (Doubt.NEWEST, FrameworkOrigin.NEWEST_ALLOWED, ReleaseOrigin.ACCEPTS)
    is_older = now.value is not None and release < now.value
    return (
        is_older
        and (is_newest or leaves_open(now, release))
        and can_start(run.declaration, TRANSFORMERS, release)
    )


def _with_facts(run: Run, facts: Facts) -> Run:
    return replan(replace(run, facts=facts))
