"""What reading a file gives, and the facts that its code asks for and gets in a second reading."""

from typing import NamedTuple

from steplint.model.declaration import Declaration
from steplint.model.finding import Finding
from steplint.model.launch import Workers
from steplint.model.run import Run
from steplint.model.value import Certainty, Value
from steplint.text.span import Span


class Declared(NamedTuple):
    declarations: tuple[Declaration, ...] = ()
    findings: tuple[Finding, ...] = ()


class EvaluationInputs(NamedTuple):
    workers: Workers | None = None  # for `WORLD_SIZE` and the like
    lengths: tuple[tuple[Span, Value[int]], ...] = ()  # for `len(train_dataset)`, by where it is asked


NOTHING = EvaluationInputs()


def to_tell(run: Run) -> EvaluationInputs:
    declaration, devices, examples = run.declaration, run.facts.devices, run.facts.examples
    told_by_launch = declaration.launch is not None and declaration.launch.workers.count == devices
    tell_devices = declaration.reads_devices and devices.certainty is Certainty.EXACT and not told_by_launch
    # After a framework's packing or filter, `examples` is not the length that the code sees.
    unchanged = declaration.dataset is not None and declaration.dataset.rows == run.dataset.rows
    tell_length = unchanged and examples.certainty is Certainty.EXACT
    return EvaluationInputs(
        Workers(devices, run.facts.parallel) if tell_devices else None,
        tuple((span, examples) for span in declaration.measured_at) if tell_length else (),
    )
