"""What a resumed Trainer takes from its checkpoint in place of its arguments."""

from dataclasses import replace

from steplint.model.resume import SavedState
from steplint.model.spec import Interval, RunSpec
from steplint.model.value import Certainty, Value, derived, unknown
from steplint.trainer.checks import Era
from steplint.trainer.origins import Derived, Doubt
from steplint.trainer.values import resting_on

KEEPS_INTERVALS = Era((4, 32))
READS_BATCH = Era((4, 36))  # and so needs trainer_state.json
KEEPS_BATCH = Era((4, 36), (5, 2))  # later, only under auto_find_batch_size


def resuming(spec: RunSpec, saved: Value[SavedState]) -> RunSpec:
    spec, state = replace(spec, resumed=saved), saved.value
    if state is None:
        return spec
    return replace(
        _with_batch(spec, saved, state.batch),
        evaluation=_interval(spec.evaluation, saved, state.eval_steps, spec),
        saving=_interval(spec.saving, saved, state.save_steps, spec),
        logging=_interval(spec.logging, saved, state.logging_steps, spec),
    )


def _with_batch(spec: RunSpec, saved: Value[SavedState], batch: int | None) -> RunSpec:
    given, release = spec.per_device_batch_size, spec.transformers
    sharers = (spec.devices.value or 1) if spec.parallel == "dp" else 1
    if not batch or batch == (given.value or 0) * sharers:
        return spec
    is_searched = given.origin.kind is Doubt.BATCH_SEARCH
    if not (READS_BATCH if is_searched else KEEPS_BATCH).has(release.value):
        return replace(spec, per_device_batch_size=resting_on(given, release))
    inputs = (saved, release, spec.devices) if spec.parallel == "dp" else (saved, release)
    kept = derived(batch // sharers, Derived.KEPT(), *inputs, span=saved.span)
    if is_searched:
        kept = replace(kept, certainty=Certainty.AT_MOST, origin=Doubt.BATCH_SEARCH(kept.origin))
    why = unknown(Doubt.KEPT_BATCH(batch), saved.span)
    return replace(spec, per_device_batch_size=why if batch % sharers else kept, loader=spec.loader and why)


def _interval(given: Interval, saved: Value[SavedState], steps: int | None, spec: RunSpec) -> Interval:
    if steps is None or steps == given.steps.value:
        return given
    if not KEEPS_INTERVALS.has(spec.transformers.value):
        return replace(given, steps=resting_on(given.steps, spec.transformers))
    return replace(given, steps=derived(steps, Derived.KEPT(), saved, spec.transformers, span=saved.span))
