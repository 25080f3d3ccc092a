"""A run's memory and disk, what would lower its peak, and the batch that fits a card."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from steplint.frameworks import deepspeed
from steplint.frameworks.registry import framework_for
from steplint.measure.origins import MeasureOrigin
from steplint.memory import configs, states
from steplint.memory.networks import FOUR_BIT
from steplint.memory.origins import MemoryOrigin, Remedy
from steplint.memory.peak import peak
from steplint.memory.setup import Lora, Network, Step
from steplint.model.files import Files
from steplint.model.memory import Memory, MemoryFiles
from steplint.model.origin import Origin
from steplint.model.run import Run
from steplint.model.value import exact, unknown
from steplint.runs.estimate import Estimate
from steplint.runs.planning import replan

GIB = 2**30
COMMON_CARDS = (8, 12, 16, 24, 40, 48, 80)
MAX_SPLIT = 4_096  # examples of a step on one device

# Reserved over allocated memory, at the median and the 90th percentile of the recordings.
USUAL_RESERVE, LARGE_RESERVE = 1.06, 1.18
ERROR = 0.1  # of the estimate; all but one in a hundred recorded runs are within it
CUDA_CONTEXT = GIB // 2


class Saving(NamedTuple):
    origin: Origin
    peak: int


class Split(NamedTuple):
    batch: int
    accumulation: int
    peak: int


def with_memory_files(run: Run, files: Files) -> Run:
    model, look_up = framework_for(run).workload(run.declaration, run.facts).model, None
    name = model.name.value if model else None
    measured = run.measurement.measurement.model if run.measurement and not run.measurement.outdated else None
    config = configs.on_disk(name, run.declaration.directory, files) if name else None
    if config is None and measured:
        config = exact(measured, MeasureOrigin.MEASURED())
    if config is None and model and name:
        config = configs.on_hub(name, model.name.span, files)
        look_up = name if not config.known and config.origin.kind is not MemoryOrigin.NO_CONFIG else None
    missing = model.name.carrying(None) if model and not name else unknown(MemoryOrigin.NO_MODEL())
    found = MemoryFiles(config or missing, deepspeed.config(run.declaration, files), look_up)
    return replace(run, memory_files=found)


def memory_of(run: Run) -> Memory:
    return Estimate(run).memory()


def savings(run: Run) -> list[Saving]:
    """The single changes that lower the peak by a twentieth or more, the best first."""
    if not (setup := Estimate(run).setup()):
        return []
    now = sum(peak(*setup))
    tried = (Saving(origin, sum(peak(network, step))) for origin, network, step in _changes(*setup))
    return sorted((saving for saving in tried if saving.peak < 0.95 * now), key=lambda saving: saving.peak)


def cannot_fit(run: Run, gib: float) -> bool:
    size = memory_of(run).peak.value
    return size is not None and size * (1 - ERROR) * USUAL_RESERVE + CUDA_CONTEXT > gib * GIB


def fitting(run: Run, gib: float, same_total: bool = True) -> Split | None:
    """The largest batch that fits with room to spare, and keeps the effective batch and the total."""
    plan, setup = run.plan, Estimate(run).setup()
    share = (plan.per_device_batch_size.value or 0) * (plan.gradient_accumulation_steps.value or 0)
    if not setup or not 0 < share <= MAX_SPLIT:
        return None
    network, step = setup
    for batch in (batch for batch in range(share, 0, -1) if share % batch == 0):
        size = sum(peak(network, step._replace(batch=batch, accumulates=batch < share)))
        fits = size * LARGE_RESERVE + CUDA_CONTEXT <= gib * GIB
        if fits and (not same_total or _keeps_the_run(run, batch, share // batch)):
            return Split(batch, share // batch, size)
    return None


def _keeps_the_run(run: Run, batch: int, accumulation: int) -> bool:
    values = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": accumulation}
    other = replan(run, arguments={run.keys.get(name, name): value for name, value in values.items()}).plan
    kept = ("effective_batch_size", "total_steps")
    return all(getattr(other, name).value == getattr(run.plan, name).value for name in kept)


def _changes(network: Network, step: Step) -> Iterator[tuple[Origin, Network, Step]]:
    if step.batch > 1:
        batch = next(size for size in range(min(step.batch, MAX_SPLIT) // 2, 0, -1) if step.batch % size == 0)
        yield Remedy.BATCH(batch), network, step._replace(batch=batch, accumulates=True)
    yield Remedy.CHECKPOINTING(), network, step._replace(checkpointing=True)
    yield Remedy.OPTIMIZER(), network, step._replace(optimizer=states.OPTIMIZERS["adamw_8bit"])
    yield Remedy.MIXED_PRECISION(), network, step._replace(autocast=True)
    if step.attention == "eager":
        yield Remedy.ATTENTION(), network, step._replace(attention="sdpa")
    if network.lora is None:
        yield (
            Remedy.LORA(),
            network._replace(lora=Lora(16, None, False, not network.head.predicts_words)),
            step,
        )
    elif not network.quantised:
        yield Remedy.HALF_WEIGHTS(), network._replace(dtype=2), step
        yield Remedy.QUANTISING(), network._replace(dtype=2, quantised=FOUR_BIT), step
