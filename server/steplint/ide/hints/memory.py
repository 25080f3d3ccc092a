"""The hints of a run's peak memory, and of what its checkpoints take on disk."""

from steplint.ide import commands
from steplint.ide.figures import figure
from steplint.ide.hints.steps import Situation
from steplint.ide.hints.wording import Part, Wording, plain, separated
from steplint.ide.memory import knows_disk
from steplint.model.memory import Memory
from steplint.model.run import Run
from steplint.text.span import Span


def peak_wordings(run: Run, memory: Memory, home: Span, situation: Situation) -> list[Wording]:
    """An unknown peak has a hint only where the length is all that it lacks."""
    if memory.peak.known:
        return plain(f"{figure(memory.peak)} per GPU", figure(memory.peak))
    if not commands.peak_awaits_length(run, memory):
        return []
    links = [Part("set length", commands.set_fact("length", home))]
    if situation.may_measure and commands.can_measure(run):
        links.insert(0, Part("measure", commands.measure(home)))
    return [separated("? GiB per GPU", *links), separated("? GiB", links[-1])]


def disk_text(run: Run, memory: Memory) -> str:
    """Of the checkpoints that are kept; of one, where their number is not known."""
    if knows_disk(run, memory):
        return f"{figure(memory.disk)} on disk"
    return f"{figure(memory.checkpoint_size)} per checkpoint" if memory.checkpoint_size.known else ""
