"""Resuming, against the real Trainer going on from checkpoints that it wrote."""

import pytest

from recorder.probing import STATE
from recorder.recordings import read_folder
from steplint.model.origin import WRITTEN
from steplint.model.resume import SavedState
from steplint.model.value import Certainty, exact
from steplint.trainer.planner import plan_run
from steplint.trainer.resume import resuming
from tests.arithmetic.recorded import spec_of

ROWS = [
    row for row in read_folder("resume") if "state" in row["observed"] and "raises" not in row["observed"]
]
RELEASES = sorted({row["transformers"] for row in ROWS})


def compared(row):
    """Each field that is planned, with what was observed of it."""
    observed = row["observed"]
    saved = SavedState(*map(observed["state"].get, STATE))
    plan = plan_run(resuming(spec_of(row), exact(saved, WRITTEN)))
    real = {
        **{name: observed[name] for name in ("total_steps", "steps_run", "final_epoch")},
        "steps_remaining": len(observed["examples_per_step"]),
        "evaluations": len(observed["evaluations"]),
        "checkpoints": len(observed["saves"]),
    }
    return [(name, getattr(plan, name), value) for name, value in real.items()]


def holds(planned, real):
    if planned.certainty is Certainty.AT_MOST:
        return real <= planned.value
    return not planned.known or planned.value == pytest.approx(real, abs=1e-5)


@pytest.mark.parametrize("release", RELEASES)
def test_no_result_of_a_resumed_run_is_wrong(release):
    wrong = [
        (name, planned.value, real, row)
        for row in ROWS
        if row["transformers"] == release
        for name, planned, real in compared(row)
        if not holds(planned, real)
    ]
    assert not wrong


def test_the_steps_left_are_exact_but_for_uneven_epochs_of_some_releases():
    inexact = [
        row
        for row in ROWS
        for name, planned, _ in compared(row)
        if name == "steps_remaining" and planned.certainty is not Certainty.EXACT
        if not row["arguments"].get("auto_find_batch_size")
    ]
    assert {row["transformers"][:4] for row in inexact} <= {"4.46", "4.51", "4.52", "4.57"}
    assert len(inexact) < len(ROWS) / 10
