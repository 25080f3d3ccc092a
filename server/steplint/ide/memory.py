"""What is said of a run's memory and disk, in the hover, the run plan and the terminal alike."""

from typing import NamedTuple

from steplint.ide.figures import is_answer
from steplint.memory.origins import MemoryOrigin
from steplint.model.memory import Memory
from steplint.model.run import Run
from steplint.model.value import Value
from steplint.runs.memory import savings
from steplint.text.phrases import size


class MemoryLine(NamedTuple):
    label: str
    value: Value[int]
    is_part: bool = False  # of the peak


def memory_lines(run: Run, memory: Memory) -> list[MemoryLine]:
    """The peak, and then what is known. Nothing where not even the model is."""
    if not (memory.parameters.known or memory.parts):
        return []
    lines = (
        *(MemoryLine(label, part, is_part=True) for label, part in memory.parts),
        MemoryLine("Tokens per example", memory.length),
        MemoryLine("Parameters", memory.parameters),
        MemoryLine("Trainable", memory.trainable_parameters),
        MemoryLine("One checkpoint", memory.checkpoint_size),
        *[MemoryLine("All checkpoints", memory.disk)] * knows_disk(run, memory),
    )
    return [MemoryLine("Peak per device", memory.peak), *(line for line in lines if line.value.known)]


def is_about_a_model(peak: Value[int]) -> bool:
    """Arguments that reach no model have no memory to speak of, known or not."""
    return peak.origin.kind is not MemoryOrigin.NO_MODEL


def knows_disk(run: Run, memory: Memory) -> bool:
    return bool(memory.disk.value) and is_answer(run, run.plan.checkpoints_kept)


def best_saving(run: Run) -> str | None:
    best = next(iter(savings(run)), None)
    return best and f"The peak would fall most with {best.origin}: to ≈{size(best.peak)}."


def caveats(memory: Memory) -> list[str]:
    return [f"Memory: {caveat}." for caveat in memory.caveats]
