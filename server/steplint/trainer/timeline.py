"""A run laid out along its steps, for pictures."""

import json
import math
from collections.abc import Callable
from typing import NamedTuple

from steplint.model.origin import Origin
from steplint.model.plan import Plan
from steplint.model.spec import RunSpec
from steplint.trainer import events, steps
from steplint.trainer.calculation import Calculation, Formula
from steplint.trainer.origins import Doubt
from steplint.trainer.schedulers import ADAPTIVE, IGNORE_WARMUP, Schedule, curve

MAX_MARKS = 200  # of each kind; more are thinned out evenly, keeping the first and the last
RATE_SAMPLES = 240


class Timeline(NamedTuple):
    """Places are step numbers. The Plan has the true counts, where a list was thinned out."""

    total: int
    steps_run: int

    warmup_end: float | None  # None without a warmup, or under a scheduler that ignores it
    epoch_ends: tuple[int, ...]  # of the epochs that are finished
    evaluations: tuple[int, ...]
    checkpoints: tuple[int, ...]
    rates: tuple[tuple[int, float], ...]  # steps taken, and the rate that the next one uses
    no_rates: Origin | None  # why `rates` is empty, when it is


def timeline(spec: RunSpec, plan: Plan) -> Timeline | None:
    """None without a total. What is unknown otherwise is left out."""
    total = plan.total_steps.value
    if not total:
        return None
    run = Calculation(spec)
    warmup = plan.warmup_steps.value
    rates, no_rates = _rates(spec, plan, total)
    return Timeline(
        total=total,
        steps_run=total if plan.steps_run.value is None else plan.steps_run.value,
        warmup_end=warmup if warmup and spec.scheduler.value not in IGNORE_WARMUP else None,
        epoch_ends=run.peek(_epoch_ends) or (),
        evaluations=run.peek(_marks(events.evaluation_occasions)) or (),
        checkpoints=run.peek(_marks(events.save_occasions)) or (),
        rates=rates,
        no_rates=no_rates,
    )


def _epoch_ends(run: Calculation) -> tuple[int, ...]:
    pace, ending = run(steps.cadence), run(steps.ending)
    finished = ending.epochs - (pace.steps_by(ending.epochs * pace.fetched) > ending.steps)
    return tuple(
        events.step_at_epoch_end(run, epoch) for epoch in _thinned(range(1, finished + 1), MAX_MARKS)
    )


def _marks(formula: Formula[events.Occasions]) -> Formula[tuple[int, ...]]:
    def marks(run: Calculation) -> tuple[int, ...]:
        occasions = run(formula)
        return (
            *([0] if occasions.at_start else []),
            *_thinned(occasions.steps, MAX_MARKS),
            *(events.step_at_epoch_end(run, epoch) for epoch in _thinned(occasions.epochs, MAX_MARKS)),
            *([run(steps.steps_run)] if occasions.at_end else []),
        )

    return marks


def _thinned(numbers: range, most: int) -> list[int]:
    count = events.size(numbers)
    if count <= most:
        return list(numbers)
    return [numbers[index * (count - 1) // (most - 1)] for index in range(most)]


def _rates(spec: RunSpec, plan: Plan, total: int) -> tuple[tuple[tuple[int, float], ...], Origin | None]:
    for given in (spec.scheduler, spec.learning_rate, spec.scheduler_options, plan.warmup_steps):
        if not given.known:
            return (), given.origin
    name, warmup = spec.scheduler.value, plan.warmup_steps.value or 0
    if name in ADAPTIVE:
        return (), Doubt.ADAPTIVE_RATE(name)
    rate = _curve(spec, warmup, total)
    if rate is None:
        return (), Doubt.UNKNOWN_SCHEDULER()
    peak = math.ceil(warmup)  # even samples could miss it
    samples = {
        *_thinned(range(total + 1), RATE_SAMPLES),
        *(step for step in (peak - 1, peak) if 0 < step < total),
    }
    return tuple((step, rate(step)) for step in sorted(samples)), None


def _curve(spec: RunSpec, warmup: float, total: int) -> Callable[[int], float] | None:
    name, peak, release = spec.scheduler.value, spec.learning_rate.value, spec.transformers.value
    options = spec.scheduler_options.value or {}
    if isinstance(options, str):  # on a command line they are JSON
        try:
            options = json.loads(options)
        except (ValueError, RecursionError):
            return None
    if name is None or peak is None or release is None or not isinstance(options, dict):
        return None
    return curve(name, Schedule(peak, warmup, total, release), options)
