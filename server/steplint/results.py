"""What `steplint.plan` returns. Its origins are sentences, and it outlasts changes to the types within."""

from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

from steplint.model import plan, value
from steplint.model.plan import Remainder
from steplint.model.value import Certainty
from steplint.text.span import Span

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Value(Generic[T_co]):
    """`value` is None when unknown, and then `origin` says what is missing."""

    value: T_co | None
    certainty: Certainty
    origin: str
    span: Span | None = None
    assumes: frozenset[str] = frozenset()  # names of the assumed facts that it rests on
    candidates: tuple["Value[object]", ...] = ()

    @property
    def known(self) -> bool:
        return self.certainty is not Certainty.UNKNOWN


_NO_MODEL: Value[int] = Value(None, Certainty.UNKNOWN, "steplint.plan is given no model")


@dataclass(frozen=True)
class Plan:
    per_device_batch_size: Value[int]
    gradient_accumulation_steps: Value[int]
    devices: Value[int]
    examples: Value[int]
    epochs: Value[float]
    max_steps: Value[int]
    effective_batch_size: Value[int]
    steps_per_epoch: Value[int]
    total_steps: Value[int]
    steps_run: Value[int]
    final_epoch: Value[float]
    smallest_step: Value[int]
    largest_step: Value[int]
    examples_seen: Value[int]
    warmup_steps: Value[int]
    steps_remaining: Value[int]
    evaluations: Value[int]
    checkpoints: Value[int]
    batches_per_epoch: Value[int]
    checkpoints_kept: Value[int]
    eval_every: Value[int]  # in steps; None unless the strategy is "steps"
    save_every: Value[int]
    log_every: Value[int]
    remainder: Value[Remainder]  # None when the examples divide evenly
    prompts_per_step: Value[float] | None = None
    tokens_per_step: Value[int] | None = None
    parameters: Value[int] = _NO_MODEL
    trainable_parameters: Value[int] = _NO_MODEL
    peak_memory: Value[int] = _NO_MODEL
    checkpoint_size: Value[int] = _NO_MODEL


def worded(result: plan.Plan) -> Plan:
    found = {field.name: getattr(result, field.name) for field in fields(Plan) if field.default != _NO_MODEL}
    return Plan(**{name: each and _worded(each) for name, each in found.items()})


def _worded(given: value.Value[Any]) -> Value[Any]:
    return Value(given.value, given.certainty, str(given.origin), assumes=given.assumes)
