"""What a hint, a hover or an action invites the user to do."""

from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from steplint.frameworks.registry import framework_for
from steplint.memory.origins import MemoryOrigin
from steplint.model.memory import Memory
from steplint.model.run import Analysis, Run
from steplint.model.value import Certainty, exact
from steplint.runs.memory import memory_of
from steplint.runs.planning import SUPPOSED, replan
from steplint.text.span import Span


class Task(Enum):
    SET_FACT = "setFact"
    LOOK_UP_DATASET = "lookUpDataset"
    LOOK_UP_MODEL = "lookUpModel"
    CHOOSE_LAUNCH = "chooseLaunch"
    USE_LAUNCH = "useLaunch"
    KEEP_BATCH = "keepBatchOnDevices"
    MEASURE = "measure"
    SHOW_PLAN = "showRunPlan"


class Command(NamedTuple):
    task: Task
    title: str
    place: Span  # leads back to the run, through `places.run_at`
    subject: str | None = None  # the fact to set, or the id of the launch to use


# Written where the editor cannot ask for the value. A made-up number would be believed.
PLACEHOLDER = "?"

_ANY_SIZE = 1_000_000
_ANY_LENGTH = 512
_FACT_TITLES = {
    "examples": "Set the dataset size",
    "devices": "Set the number of GPUs",
    "gpu_memory": "Set the GPU's memory",
    "length": "Set the length in tokens",
}


def set_fact(fact: str, place: Span) -> Command:
    return Command(Task.SET_FACT, _FACT_TITLES.get(fact, f"Set the {fact} version"), place, fact)


def look_up(place: Span) -> Command:
    return Command(Task.LOOK_UP_DATASET, "Look up the dataset size on the Hub", place)


def for_memory(run: Run, memory: Memory, place: Span) -> list[Command]:
    """The next step toward knowing whether the run fits."""
    if memory.look_up:
        return [Command(Task.LOOK_UP_MODEL, "Look up the model's config on the Hub", place)]
    if peak_awaits_length(run, memory):
        return [set_fact("length", place)]
    return [set_fact("gpu_memory", place)] if memory.peak.known and not run.facts.gpu_memory else []


def choose_launch(place: Span) -> Command:
    return Command(Task.CHOOSE_LAUNCH, "Choose the launch command", place)


def measure(place: Span) -> Command:
    return Command(Task.MEASURE, "Measure the run: start the script, and stop before its first step", place)


def can_measure(run: Run) -> bool:
    """Whether something can start the run, and it has no measurement that still holds."""
    declaration, found = run.declaration, run.measurement
    if found and not found.outdated:
        return False
    return bool(
        declaration.launch or declaration.trainer or framework_for(run).command(declaration, run.start.path)
    )


def needs_measuring(run: Run) -> bool:
    """Whether measuring would tell more of the run's size than the files do."""
    if run.spec.stream or not can_measure(run):
        return False
    total_is_hidden = run.facts.devices.known and not run.plan.total_steps.known
    return run.facts.examples.certainty is not Certainty.EXACT or total_is_hidden


def lacks_examples(run: Run) -> bool:
    return not run.facts.examples.known and not run.spec.stream


def total_awaits_examples(run: Run) -> bool:
    """Whether the dataset's size, with the devices, is all that the total lacks."""
    if run.plan.total_steps.known or not lacks_examples(run):
        return False
    if run.plan.total_steps.origin == run.facts.examples.origin and run.plan.effective_batch_size.known:
        return True
    return replan(run, examples=_ANY_SIZE, devices=run.facts.devices.value or 1).plan.total_steps.known


def peak_awaits_length(run: Run, memory: Memory) -> bool:
    """Whether the length is all that the peak lacks."""
    why = memory.peak.origin
    if not memory.parts or not (why == memory.length.origin or why.kind is MemoryOrigin.NO_TARGET):
        return False
    supposed = replace(run.facts, length=exact(_ANY_LENGTH, SUPPOSED))
    return memory_of(replace(run, facts=supposed)).peak.known


def can_look_up(run: Run) -> bool:
    return lacks_examples(run) and bool(run.dataset.lookups)


def missing_facts(run: Run) -> list[str]:
    """The facts that would make the run's numbers more certain, most useful first."""
    facts = {"examples": run.facts.examples, "devices": run.facts.devices, **run.facts.versions}
    if run.spec.stream:
        del facts["examples"]
    assumed = run.plan.total_steps.assumes | run.plan.effective_batch_size.assumes | {"transformers"}
    return [
        name
        for name, value in facts.items()
        if value.certainty is not Certainty.EXACT and (name in assumed or name not in run.facts.versions)
    ]


def has_choice(analysis: Analysis) -> bool:
    """Whether choosing a launch command could change what the file shows."""
    return len(analysis.choices) > 1 or any(choice.documented for choice in analysis.choices)
