"""Plans with a loader whose length was measured, because a sampler decides it."""

from dataclasses import replace

from steplint.model.measurement import Sampling
from steplint.model.origin import OriginKind
from steplint.model.plan import Plan
from steplint.model.spec import Loader, RunSpec
from steplint.model.value import Value, derived, unknown
from steplint.trainer import batches
from steplint.trainer.calculation import Calculation


class SamplingOrigin(OriginKind):
    DRAWS = "the sampler gives {0:count example} an epoch, as measured"
    BATCHES = "the loader gives {0:count batch} an epoch, as measured"
    OTHER_BATCH = "the loader was measured with a batch of {0:number} on one device; measure again"
    STEPS = "as the framework worked it out when it was measured"
    OTHER_SETTINGS = "the framework's total was measured with other settings, on one device; measure again"
    UNSEEN_BATCHES = "the loader decides how many examples each batch has"


def as_sampled(spec: RunSpec, sampling: Sampling) -> RunSpec:
    spec = replace(spec, loader=_loader(spec, sampling))
    if spec.planned_steps is None:
        return spec
    if sampling.steps is None or spec.devices.value != 1:
        return replace(spec, planned_steps=unknown(SamplingOrigin.OTHER_SETTINGS(), spec.examples.span))
    return replace(
        spec, planned_steps=derived(sampling.steps, SamplingOrigin.STEPS(), spec.examples, spec.devices)
    )


def _loader(spec: RunSpec, sampling: Sampling) -> Value[Loader]:
    size, devices, examples = spec.per_device_batch_size, spec.devices, spec.examples
    if sampling.draws is not None:
        drawn = replace(spec, examples=examples.carrying(sampling.draws), loader=None)
        result = Calculation(drawn).result(batches.loader)
        if result.gap:
            return result.gap.why.carrying(None)
        loader = replace(result.number, examples=examples.value)
        return derived(loader, SamplingOrigin.DRAWS(sampling.draws), examples, size, devices, spec.drop_last)
    if (size.value, devices.value) != (sampling.batch_size, 1):
        return unknown(SamplingOrigin.OTHER_BATCH(sampling.batch_size), examples.span)
    loader = Loader(sampling.batches, sampling.batch_size, examples.value or 0)
    return derived(loader, SamplingOrigin.BATCHES(sampling.batches), examples, size, devices)


def within_measurement(plan: Plan, sampling: Sampling) -> Plan:
    """A count of batches says nothing of what is in them."""
    if sampling.draws is not None:
        return plan
    gap = unknown(SamplingOrigin.UNSEEN_BATCHES(), plan.examples.span)
    return replace(plan, smallest_step=gap, largest_step=gap, examples_seen=gap, remainder=gap)
