"""What Axolotl works out before it builds the Trainer: its total, warmup and intervals."""

import math
from dataclasses import replace

from steplint.frameworks.axolotl.origins import AxolotlOrigin
from steplint.frameworks.framework import NOT_SET, with_either_warmup
from steplint.frameworks.origins import FrameworkOrigin
from steplint.model.arguments import Arguments
from steplint.model.origin import DEFAULT
from steplint.model.release import Release
from steplint.model.spec import Interval, RunSpec
from steplint.model.value import Value, derived, exact, unknown
from steplint.trainer.releases import at_least
from steplint.trainer.values import as_bound, blamed, is_none, resting_on

OWN_DEFAULT = FrameworkOrigin.DEFAULT("Axolotl")
PASSES_ITS_TOTAL = Release(0, 10, 0)  # and evaluates at the start, and only when asked
HONOURS_NO_WARMUP = Release(0, 13, 0)
READS_EVAL_ON_START = Release(0, 21, 0)
DEFAULT_WARMUP, MAX_DEFAULT_WARMUP = 0.03, 100


def planned_total(spec: RunSpec, arguments: Arguments, release: Value[Release]) -> Value[int]:
    """What Axolotl works out from the data, before it builds the Trainer."""
    micro, accumulation = spec.per_device_batch_size, spec.gradient_accumulation_steps
    stated = arguments.integer("batch_size")
    inputs = (spec.examples, spec.epochs, micro, accumulation, stated, spec.devices, release)
    count, epochs = spec.examples.value or 0, spec.epochs.value or 0
    batch = (stated.value or (micro.value or 0) * (accumulation.value or 0)) * (spec.devices.value or 0)
    if min(batch, epochs, micro.value or 0) <= 0:
        return blamed(FrameworkOrigin.NOT_POSITIVE(("the batch size", "num_epochs")), *inputs)
    if not arguments.flag("sample_packing").value:
        origin = AxolotlOrigin.TOTAL(count, epochs, batch)
        return derived(math.ceil(count * epochs / batch), origin, *inputs)
    in_epoch = max(1, (count - count % (micro.value or 1)) // batch)
    total = math.floor(in_epoch * epochs) - math.ceil(epochs) * bool(spec.drop_last.value)
    return derived(total, AxolotlOrigin.PACKED_TOTAL(in_epoch, epochs), *inputs)


def _shorter(total: Value[int], spec: RunSpec, arguments: Arguments) -> Value[int]:
    """With max_steps, Axolotl sizes the warmup by the smaller of that and its own total."""
    limit = spec.max_steps
    if not limit.known:
        return limit
    if (limit.value or -1) < 0 or arguments.get("rl").value:
        return total
    if spec.stream:
        return limit
    if total.value is None:
        return as_bound(limit)
    return derived(min(total.value, limit.value or 0), total.origin, total, limit)


def with_warmup(
    spec: RunSpec, arguments: Arguments, total: Value[int] | None, release: Value[Release]
) -> RunSpec:
    steps, ratio = arguments.integer("warmup_steps"), arguments.number("warmup_ratio")
    if steps.value or not steps.known:
        warmup = steps
    elif steps.value == 0 and at_least(release, HONOURS_NO_WARMUP):
        warmup = resting_on(steps, release)
    elif total is None:
        if is_none(ratio):
            ratio = exact(DEFAULT_WARMUP, OWN_DEFAULT)
        return with_either_warmup(replace(spec, warmup_ratio=ratio))
    else:
        warmup = _share_of(_shorter(total, spec, arguments), ratio)
    if warmup.value == 1:
        warmup = replace(warmup, value=2, origin=AxolotlOrigin.TWO_STEPS(warmup.origin))
    return replace(spec, warmup_steps=warmup)


def _share_of(total: Value[int], ratio: Value[float]) -> Value[int]:
    steps = total.value or 0
    if ratio.value is None:
        origin = AxolotlOrigin.DEFAULT_WARMUP(steps, MAX_DEFAULT_WARMUP)
        return derived(min(int(DEFAULT_WARMUP * steps), MAX_DEFAULT_WARMUP), origin, total, ratio)
    origin = AxolotlOrigin.WARMUP(ratio.value, steps)
    return derived(max(int(ratio.value * steps), 0), origin, total, ratio, span=ratio.span)


def interval_of(arguments: Arguments, kind: str, epochs: Value[float], otherwise: str) -> Interval:
    """`kind` is "save" or "eval"."""
    steps, each_epoch = arguments.number(f"{kind}_steps"), arguments.number(f"{kind}s_per_epoch")
    times = (each_epoch.value or 0) * (epochs.value or 0)
    if times > 1 or not each_epoch.known or (each_epoch.value and not epochs.known):
        origin = AxolotlOrigin.PER_EPOCH(each_epoch.value or 0, epochs.value or 0)
        steps = derived(1.0 / max(times, 1), origin, each_epoch, epochs, span=each_epoch.span)
    if steps.value or not steps.known:
        return Interval(steps.carrying("steps" if steps.known else None), steps)
    name = (
        "evaluation_strategy" if kind == "eval" and "evaluation_strategy" in arguments else f"{kind}_strategy"
    )
    written = arguments.get(name)
    strategy = written.carrying("no") if written.value is False else arguments.text(name)
    if is_none(strategy):
        strategy = exact(otherwise, OWN_DEFAULT)
    return Interval(
        strategy, exact(500, DEFAULT) if kind == "save" else unknown(FrameworkOrigin.NOT_SET("eval_steps"))
    )


def evaluation_of(
    arguments: Arguments, epochs: Value[float], release: Value[Release]
) -> tuple[Interval, Value[bool]]:
    """When it evaluates, and whether at the start too."""
    modern = at_least(release, PASSES_ITS_TOTAL)
    interval = interval_of(arguments, "eval", epochs, "no" if modern else "epoch")
    no_data = arguments.is_unset("val_set_size") and arguments.is_unset("test_datasets")
    if no_data or arguments.get("eval_strategy").value in ("no", False) or interval.strategy.value == "no":
        never = exact(
            "no", FrameworkOrigin.NOTHING_TO_EVALUATE() if no_data else AxolotlOrigin.NO_EVALUATION()
        )
        return replace(interval, strategy=never), exact(False, never.origin)
    asked = arguments.flag("eval_on_start") if at_least(release, READS_EVAL_ON_START) else NOT_SET
    return interval, asked if asked.value is not None else derived(modern, OWN_DEFAULT, release)


def logging_of(spec: RunSpec, arguments: Arguments, total: Value[int] | None) -> Interval:
    if total is None or not arguments.is_unset("logging_steps"):
        return spec.logging
    total = _shorter(total, spec, arguments)
    every = max(min(int(0.005 * (total.value or 0)), 10), 1)
    return replace(spec.logging, steps=derived(every, AxolotlOrigin.LOGGING(), total))
