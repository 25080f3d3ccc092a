"""The arithmetic of GRPO and RLOO, whose batches count completions while their data counts prompts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from steplint.frameworks.framework import NOT_SET
from steplint.frameworks.origins import FrameworkOrigin, Sampled
from steplint.frameworks.recognition import ACCUMULATION, BATCH
from steplint.frameworks.violations import Violation, violation
from steplint.frameworks.workers import processes_of
from steplint.model.arguments import Arguments
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.spec import Loader, RunSpec
from steplint.model.value import Value, derived, unknown
from steplint.text.phrases import counted, listed, number
from steplint.trainer.origins import Derived
from steplint.trainer.releases import at_least
from steplint.trainer.values import blamed

# The releases of TRL from which each of these holds.
BATCH_COUNTS_COMPLETIONS = Release(0, 15, 0)
SAMPLES_WHOLE_STEPS = Release(0, 16, 0)
GENERATES_A_STEP_AT_ONCE = Release(0, 17, 0)
GENERATION_BATCH_IS_SETTABLE = Release(0, 18, 0)
LENGTH_DROPS_LEFTOVERS = Release(0, 20, 0)

GENERATIONS, STEPS, SIZE = "num_generations", "steps_per_generation", "generation_batch_size"
EVAL_BATCH = "per_device_eval_batch_size"

MAX_GENERATIONS_SUGGESTED = 4096


class Generation(NamedTuple):
    """How a run samples. Where `steps` and `size` are not set, their values are None."""

    trl: Value[Release]
    generations: Value[int]
    iterations: Value[int]
    steps: Value[int]
    size: Value[int]
    eval_batch: Value[int]
    eval_generations: Value[int]
    fewest: int = 2  # generations of a prompt, which are compared with each other

    def since(self, release: Release) -> bool:
        return at_least(self.trl, release)


def read_generation(
    arguments: Arguments, trl: Value[Release], generations: int = 8, eval_batch: int = 8
) -> Generation:
    def from_release(first: Release, name: str, default: int | None = None) -> Value[int]:
        return (arguments if at_least(trl, first) else Arguments()).integer(name, default)

    return Generation(
        trl,
        arguments.integer(GENERATIONS, generations),
        from_release(SAMPLES_WHOLE_STEPS, "num_iterations", 1),
        from_release(GENERATION_BATCH_IS_SETTABLE, STEPS),
        from_release(GENERATION_BATCH_IS_SETTABLE, SIZE),
        arguments.integer(EVAL_BATCH, eval_batch),
        arguments.integer("num_generations_eval"),
    )


def generating(spec: RunSpec, generation: Generation) -> RunSpec:
    if not generation.since(BATCH_COUNTS_COMPLETIONS):
        return spec
    return replace(spec, loader=_loader(spec, generation))


def with_prompts(plan: Plan, generation: Generation) -> Plan:
    batch, each = plan.effective_batch_size, generation.generations
    if not generation.since(BATCH_COUNTS_COMPLETIONS):
        sizes = (batch, plan.smallest_step, plan.largest_step, plan.examples_seen)
        completions, smallest, largest, seen = (_completions(size, generation) for size in sizes)
        plan = replace(plan, smallest_step=smallest, largest_step=largest, examples_seen=seen)
        return replace(plan, effective_batch_size=completions, prompts_per_step=batch)
    if batch.value is None or not each.value or each.value < 1:
        return replace(
            plan, prompts_per_step=blamed(FrameworkOrigin.NOT_POSITIVE((GENERATIONS,)), batch, each)
        )
    prompts = batch.value / each.value if batch.value % each.value else batch.value // each.value
    origin = Sampled.PROMPTS(batch.value, each.value)
    return replace(plan, prompts_per_step=derived(prompts, origin, batch, each, span=each.span))


def conflicts(generation: Generation, library: str = "TRL") -> Iterator[Violation]:
    if generation.steps.value is not None and generation.size.value is not None:
        message = f"{library} refuses {STEPS} together with {SIZE}: each decides the other."
        yield violation(message, (SIZE, STEPS), generation.trl, remedies=[{SIZE: None}, {STEPS: None}])


def indivisible(spec: RunSpec, generation: Generation, library: str = "TRL") -> Iterator[Violation]:
    each = generation.generations
    if not generation.since(BATCH_COUNTS_COMPLETIONS) or each.value is None or any(conflicts(generation)):
        return
    if each.value < generation.fewest:
        message = f"{library} needs at least {counted(generation.fewest, 'generation')} of each prompt."
        yield violation(message, (GENERATIONS,), each, generation.trl, remedies=[{GENERATIONS: 2}])
    else:
        yield from _indivisible_training(spec, generation, each.value, library)
        yield from _indivisible_evaluation(spec, generation, each.value, library)


def _completions(prompts: Value[int], generation: Generation) -> Value[int]:
    count, each = prompts.value or 0, generation.generations.value or 0
    return derived(
        count * each, Sampled.COMPLETIONS(count, each), prompts, generation.generations, generation.trl
    )


def _generation_batch(spec: RunSpec, generation: Generation) -> Value[int]:
    """The completions that are sampled together, over all processes."""
    if generation.size.value is not None or not generation.size.known:
        return generation.size
    steps = generation.steps
    if steps.known and steps.value is None:
        steps = spec.gradient_accumulation_steps
    batch, processes = spec.per_device_batch_size, processes_of(spec)
    origin = Sampled.WIDTH(batch.value or 0, processes.value or 0)
    origin = Derived.ASSUMED(origin) if processes.assumes else origin
    size = (batch.value or 0) * (processes.value or 0)
    if not generation.since(GENERATES_A_STEP_AT_ONCE):
        return derived(size, origin, batch, processes)
    origin = Sampled.OVER_BATCHES(origin, steps.value or 0)
    return derived(size * (steps.value or 0), origin, batch, processes, steps)


def _loader(spec: RunSpec, generation: Generation) -> Value[Loader]:
    size = _generation_batch(spec, generation)
    factors = (generation.generations, generation.iterations, size, spec.per_device_batch_size, spec.devices)
    accumulation = spec.gradient_accumulation_steps
    inputs = (*factors, accumulation, spec.examples, spec.drop_last, generation.trl)
    without_evaluation = generation._replace(eval_batch=NOT_SET)
    for refusal in (*conflicts(generation), *indivisible(spec, without_evaluation)):
        return unknown(Sampled.REFUSED(refusal.arguments[0]), generation.generations.span)
    each, iterations, sampled, batch, devices = sizes = [factor.value or 0 for factor in factors]
    if min(*sizes, accumulation.value or 0) < 1 or not all(given.known for given in inputs):
        return blamed(FrameworkOrigin.NOT_POSITIVE(("the sizes of batches", "generations")), *inputs)
    prompts, width = spec.examples.value or 0, batch * devices
    if not generation.since(SAMPLES_WHOLE_STEPS):
        loader = _repeating_loader(spec, prompts, each, width)
        return derived(loader, Sampled.COMPLETIONS(prompts, each), *inputs)
    if not generation.since(GENERATES_A_STEP_AT_ONCE):
        sampled *= accumulation.value or 1
    # Prompts are drawn in whole groups, and those left over are not trained on.
    group = sampled // each
    used = prompts - prompts % group
    yielded = _batches(used * each * iterations, width, spec)
    counted_prompts = used if generation.since(LENGTH_DROPS_LEFTOVERS) else prompts
    batches = _batches(counted_prompts * each * iterations, width, spec)
    dropped = (prompts - used) * each * iterations
    loader = Loader(batches, width, prompts, dropped, yielded=yielded if yielded < batches else None)
    origin = Sampled.COMPLETIONS(counted_prompts, each)
    origin = Sampled.ITERATED(origin, iterations) if iterations > 1 else origin
    return derived(loader, Sampled.BATCHED(origin, width), *inputs)


def _repeating_loader(spec: RunSpec, prompts: int, each: int, width: int) -> Loader:
    """The Trainer's own loader, over every prompt repeated."""
    batches, over = _batches(prompts * each, width, spec), prompts * each % width
    if spec.drop_last.value or not over:
        return Loader(batches, width, prompts, dropped=over)
    if processes_of(spec).value == 1:
        return Loader(batches, over, prompts)
    return Loader(batches, width, prompts, repeated=width - over)


def _batches(completions: int, width: int, spec: RunSpec) -> int:
    return completions // width if spec.drop_last.value else -(-completions // width)


def _indivisible_training(
    spec: RunSpec, generation: Generation, each: int, library: str
) -> Iterator[Violation]:
    size, processes = _generation_batch(spec, generation), processes_of(spec)
    batch = spec.per_device_batch_size
    if not size.value or size.value < 1:
        return
    width = (batch.value or 0) * (processes.value or 0)
    if generation.size.value and width > 0 and size.value % width:
        message = f"{library} needs {SIZE} to be a multiple of {number(width)}, the batch over all devices."
        remedies = [{SIZE: valid} for valid in _multiples_around(size.value, math.lcm(width, each))]
        yield violation(message, (SIZE, BATCH), size, batch, processes, generation.trl, remedies=remedies)
    elif size.value % each:
        divisors = _divisors_around(each, size.value)
        derivation = SIZE if generation.size.value else size.origin
        message = (
            f"{library} samples {derivation} = {counted(size.value, 'completion')} at a time, "
            f"which {GENERATIONS}={each} must divide."
        )
        if divisors:
            message += f" The nearest that would: {listed(map(str, divisors), 'or')}."
        remedies = [{GENERATIONS: valid} for valid in divisors]
        remedies += _resizings(spec, generation, size.value, each)
        inputs = (size, generation.generations, generation.trl)
        yield violation(message, (GENERATIONS, SIZE, BATCH), *inputs, remedies=remedies)


def _resizings(spec: RunSpec, generation: Generation, size: int, each: int) -> list[dict[str, int]]:
    """The nearest values of each factor of the generation batch that make it a multiple of `each`."""
    batch = spec.per_device_batch_size.value or 1
    if generation.size.value:
        step = math.lcm(batch * (processes_of(spec).value or 1), each)
        return [{SIZE: valid} for valid in _multiples_around(size, step)]
    factors: Mapping[str, int] = {BATCH: batch}
    if generation.steps.value:
        factors = {STEPS: generation.steps.value, **factors}
    elif generation.since(GENERATES_A_STEP_AT_ONCE):
        factors = {ACCUMULATION: spec.gradient_accumulation_steps.value or 1, **factors}
    return [
        {name: _multiples_around(factor, each // math.gcd(each, size // factor))[0]}
        for name, factor in factors.items()
    ]


def _indivisible_evaluation(
    spec: RunSpec, generation: Generation, each: int, library: str
) -> Iterator[Violation]:
    strategy, batch, processes = spec.evaluation.strategy, generation.eval_batch, processes_of(spec)
    each = generation.eval_generations.value or each
    size = (batch.value or 0) * (processes.value or 0)
    if strategy.value not in (None, "no") and generation.eval_generations.known and size % each:
        message = (
            f"{library} evaluates {counted(size, 'completion')} at a time over all devices, "
            f"which must be a multiple of the {number(each)} generations of each prompt."
        )
        step = each // math.gcd(each, processes.value or 1)
        remedies = [{EVAL_BATCH: valid} for valid in _multiples_around(batch.value or 0, step)]
        inputs = (strategy, batch, processes, generation.generations, generation.trl)
        yield violation(message, (EVAL_BATCH, GENERATIONS, "eval_strategy"), *inputs, remedies=remedies)


def _multiples_around(value: int, step: int) -> list[int]:
    """The positive multiples of `step` on either side of `value`, the nearer first."""
    below = value - value % step
    return sorted((near for near in (below + step, below) if near > 0), key=lambda near: abs(near - value))


def _divisors_around(value: int, whole: int) -> list[int]:
    """The divisors of `whole` from 2 up on either side of `value`, the nearer first."""
    divisors = [each for each in range(2, min(whole, MAX_GENERATIONS_SUGGESTED) + 1) if whole % each == 0]
    below, above = [each for each in divisors if each < value], [each for each in divisors if each > value]
    return sorted(above[:1] + below[-1:], key=lambda near: abs(near - value))
