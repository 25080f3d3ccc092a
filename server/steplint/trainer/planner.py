"""RunSpec to Plan: every number, with how certain it is and where it came from."""

from dataclasses import fields, replace
from typing import Any

from steplint.model.origin import Origin
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.spec import RunSpec
from steplint.model.value import Certainty, Value, unknown
from steplint.trainer import batches, derivations, events, steps
from steplint.trainer.bounds import falls_with
from steplint.trainer.calculation import Calculation, Caveat, Formula, Result
from steplint.trainer.origins import Derived, Doubt
from steplint.trainer.releases import TRANSFORMERS
from steplint.trainer.remainder import remainder

_FORMULAS: tuple[Formula[Any], ...] = (
    batches.effective_batch_size,
    batches.batches_per_epoch,
    steps.steps_per_epoch,
    steps.total_steps,
    steps.steps_run,
    steps.final_epoch,
    steps.smallest_step,
    steps.largest_step,
    steps.examples_seen,
    steps.warmup_steps,
    steps.steps_remaining,
    events.evaluations,
    events.checkpoints,
    events.checkpoints_kept,
    events.eval_every,
    events.save_every,
    events.log_every,
    remainder,
)


def plan_run(spec: RunSpec) -> Plan:
    """Each formula, its origin and the Plan's field go by one name."""
    run = Calculation(spec)
    return Plan(
        per_device_batch_size=spec.per_device_batch_size,
        gradient_accumulation_steps=spec.gradient_accumulation_steps,
        devices=spec.devices,
        examples=spec.examples,
        epochs=spec.epochs,
        max_steps=spec.max_steps,
        **{formula.__name__: _value(formula, run) for formula in _FORMULAS},
    )


def unknown_plan(why: Value[object]) -> Plan:
    """The plan of a run of which nothing can be said, for the reason that `why` gives."""
    gap = unknown(why.origin, why.span)
    return Plan(**{field.name: gap for field in fields(Plan) if field.default is not None})


def _value(formula: Formula[Any], run: Calculation) -> Value[Any]:
    result = run.result(formula)
    if result.gap:
        return result.gap.why.carrying(None)
    origin: Origin = getattr(derivations, formula.__name__)(run)
    certainty, assumes = Certainty.EXACT, frozenset[str]()
    for doubt in (*result.doubts, *_release_if_it_matters(formula, run)):
        if isinstance(doubt, Caveat):
            origin = origin if origin.find(doubt.origin.kind) else Derived.BOTH(origin, doubt.origin)
        elif doubt.certainty is Certainty.AT_MOST and not falls_with(formula, doubt, run):
            if not doubt.origin.find(Doubt.BATCH_SEARCH):
                return unknown(Doubt.UPPER_BOUND(doubt.origin), doubt.span)
            # The search starts from the batch that is written, and most runs keep it.
            origin = origin if origin.find(Doubt.IF_IT_FITS) else Doubt.IF_IT_FITS(origin)
            doubt = replace(
                doubt, certainty=Certainty.ASSUMED, assumes=doubt.assumes | {"per_device_batch_size"}
            )
        certainty, assumes = max(certainty, doubt.certainty), assumes | doubt.assumes
    return Value(result.number, certainty, origin, None, assumes)


def _release_if_it_matters(formula: Formula[Any], run: Calculation) -> list[Value[Release]]:
    """An assumed release matters unless every release that would run at all gives this result, as surely."""
    release, result = run.spec.transformers, run.result(formula)
    if release.certainty is Certainty.EXACT:
        return []
    if release.value and not TRANSFORMERS.knows(release.value):  # it may do anything new
        return [] if formula is batches.effective_batch_size or _is_written_down(formula, run) else [release]
    for other in run.in_other_eras(formula):
        differs = other.gap or other.number != result.number or _doubts_more(other, result)
        if differs and not (other.gap and other.gap.refused):
            return [release]
    return []


def _is_written_down(formula: Formula[Any], run: Calculation) -> bool:
    return formula is steps.total_steps and run.peek(steps.step_limit) is not None


def _doubts_more(other: Result, result: Result) -> bool:
    return any(doubt not in result.doubts for doubt in other.doubts)
