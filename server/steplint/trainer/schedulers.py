"""The learning-rate schedulers of transformers, as functions of the steps taken so far."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from steplint.model.release import Release

_OPTIONS_PASSED = Release(4, 36, 0)
_STABLE_DECAY_WORKS = Release(4, 42, 0)
_STABLE_DECAY_HAS_SHAPES = Release(4, 49, 0)
_TIMESCALE_PASSED = Release(5, 4, 0)

# These follow the evaluation results, so their curve cannot be known beforehand.
ADAPTIVE = ("reduce_lr_on_plateau", "greedy")
IGNORE_WARMUP = ("constant", *ADAPTIVE)


class Schedule(NamedTuple):
    peak: float
    warmup: float
    total: int
    release: Release

    def progress(self, step: float) -> float:
        return (step - self.warmup) / max(1, self.total - self.warmup)


Curve = Callable[[int], float]


def curve(name: str, schedule: Schedule, options: Mapping[str, Any]) -> Curve | None:
    """The rate after a number of steps, which the next step uses.

    None for a scheduler that steplint cannot draw, and for options that the real one would refuse.
    """
    if name not in _SHAPES:
        return None
    ignores_options = name.startswith("constant") or schedule.release < _OPTIONS_PASSED
    if ignores_options or (name == "inverse_sqrt" and schedule.release < _TIMESCALE_PASSED):
        options = {}

    def rate(step: int) -> float:
        return schedule.peak * max(0.0, _SHAPES[name](schedule, step, **options))

    try:  # like the real ones, the shapes take their options as keywords and raise on bad ones
        for step in (0, math.ceil(schedule.warmup), schedule.total):
            rate(step)
    except (TypeError, ValueError, KeyError, ArithmeticError):
        return None
    return rate


def _warming(schedule: Schedule, step: int) -> float:
    return step / max(1, schedule.warmup)


def _wave(progress: float, cycles: float = 0.5) -> float:
    return (1 + math.cos(2 * math.pi * cycles * progress)) / 2


def _above(floor: float, share: float) -> float:
    return floor + (1 - floor) * share


def _constant(schedule: Schedule, step: int) -> float:
    return 1.0


def _constant_with_warmup(schedule: Schedule, step: int) -> float:
    return _warming(schedule, step) if step < schedule.warmup else 1.0


def _linear(schedule: Schedule, step: int) -> float:
    if step < schedule.warmup:
        return _warming(schedule, step)
    return (schedule.total - step) / max(1, schedule.total - schedule.warmup)


def _cosine(schedule: Schedule, step: int, num_cycles: float = 0.5) -> float:
    return _warming(schedule, step) if step < schedule.warmup else _wave(schedule.progress(step), num_cycles)


def _cosine_with_restarts(schedule: Schedule, step: int, num_cycles: float = 1) -> float:
    if step < schedule.warmup:
        return _warming(schedule, step)
    progress = schedule.progress(step)
    return _wave(num_cycles * progress % 1) if progress < 1 else 0.0


def _polynomial(schedule: Schedule, step: int, lr_end: float = 1e-7, power: float = 1) -> float:
    if lr_end >= schedule.peak:
        raise ValueError("lr_end must be below the learning rate")
    if step < schedule.warmup:
        return _warming(schedule, step)
    return _above(lr_end / schedule.peak, math.pow(max(0, 1 - schedule.progress(step)), power))


def _inverse_sqrt(schedule: Schedule, step: int, timescale: float | None = None) -> float:
    if step < schedule.warmup:
        return _warming(schedule, step)
    scale = (schedule.warmup or 10_000) if timescale is None else timescale
    return math.sqrt(scale / (scale + step - schedule.warmup))


def _floor(schedule: Schedule, min_lr: float | None, min_lr_rate: float | None) -> float:
    if min_lr is not None and min_lr_rate is None:
        return min_lr / schedule.peak
    if min_lr is None and min_lr_rate is not None:
        return min_lr_rate
    raise ValueError("exactly one of min_lr and min_lr_rate is needed")


def _cosine_with_min_lr(
    schedule: Schedule,
    step: int,
    num_cycles: float = 0.5,
    min_lr: float | None = None,
    min_lr_rate: float | None = None,
) -> float:
    floor = _floor(schedule, min_lr, min_lr_rate)
    if step < schedule.warmup:
        return _warming(schedule, step)
    return _above(floor, _wave(schedule.progress(step), num_cycles))


def _cosine_warmup_with_min_lr(
    schedule: Schedule,
    step: int,
    num_cycles: float = 0.5,
    min_lr: float | None = None,
    min_lr_rate: float | None = None,
    warmup_lr_rate: float | None = None,
) -> float:
    """Runs one step ahead of the others, so that its first step has a rate above 0."""
    floor = _floor(schedule, min_lr, min_lr_rate)
    if step >= schedule.warmup:
        return _above(floor, _wave(schedule.progress(step + 1), num_cycles))
    if warmup_lr_rate is None:
        return _warming(schedule, step + 1)
    return _above(warmup_lr_rate, step / max(1, schedule.warmup - 1))


def _warmup_stable_decay(
    schedule: Schedule,
    step: int,
    num_decay_steps: float,
    num_stable_steps: float | None = None,
    warmup_type: str = "linear",
    decay_type: str = "cosine",
    min_lr_ratio: float = 0,
    num_cycles: float = 0.5,
) -> float:
    has_shapes = schedule.release >= _STABLE_DECAY_HAS_SHAPES
    if schedule.release < _STABLE_DECAY_WORKS or (num_stable_steps is None and not has_shapes):
        raise TypeError("the Trainer cannot build this scheduler")
    falls: dict[str, Callable[[float], float]] = {
        "linear": lambda progress: 1 - progress,
        "cosine": _wave,
        "1-sqrt": lambda progress: 1 - math.sqrt(progress),
    }
    rise, fall = falls[warmup_type], falls[decay_type]
    if step < schedule.warmup:
        warming = _warming(schedule, step)
        return _above(min_lr_ratio, rise(1 - warming)) if has_shapes else warming
    start = (
        schedule.total - num_decay_steps if num_stable_steps is None else schedule.warmup + num_stable_steps
    )
    if not start <= step < start + num_decay_steps:
        return 1.0 if step < start else min_lr_ratio
    progress = (step - start) / max(1, num_decay_steps)
    return _above(min_lr_ratio, _wave(progress, num_cycles) if fall is _wave else fall(progress))


_SHAPES: Mapping[str, Callable[..., float]] = {
    "constant": _constant,
    "constant_with_warmup": _constant_with_warmup,
    "linear": _linear,
    "cosine": _cosine,
    "cosine_with_restarts": _cosine_with_restarts,
    "polynomial": _polynomial,
    "inverse_sqrt": _inverse_sqrt,
    "cosine_with_min_lr": _cosine_with_min_lr,
    "cosine_warmup_with_min_lr": _cosine_warmup_with_min_lr,
    "warmup_stable_decay": _warmup_stable_decay,
}
