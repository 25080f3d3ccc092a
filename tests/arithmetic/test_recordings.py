"""Replays the project's recordings of the real Trainer."""

from itertools import pairwise

import pytest

from steplint.model.release import Release
from steplint.trainer.behaviour import ERAS
from steplint.trainer.planner import plan_run
from steplint.trainer.releases import TRANSFORMERS
from steplint.trainer.timeline import timeline
from tests.arithmetic.playback import can_play, play
from tests.arithmetic.recorded import RELEASES, ROWS, completed, fields_of, spec_of

each_release = pytest.mark.parametrize("release", RELEASES)


def may_be_unknown(row):
    """The cases that steplint declines on purpose."""
    release = Release.parse(row["transformers"])
    ratio_before_ratios = release < (4, 29) and 0 < row["arguments"].get("eval_steps", 1) < 1
    assigned_as_text = release < (4, 21) and "evaluation_strategy" in row.get("assigned", {})
    return row.get("stream") or ratio_before_ratios or assigned_as_text


@each_release
def test_every_field_matches(release):
    for row in completed(release):
        plan, expected = plan_run(spec_of(row)), fields_of(row["observed"])
        found = {name: getattr(plan, name).value for name in expected}
        if may_be_unknown(row):
            expected = {name: None if found[name] is None else value for name, value in expected.items()}
        assert found == pytest.approx(expected, abs=1e-6), row


@each_release
def test_the_timeline_has_the_real_evaluations_saves_and_rates(release):
    for row in completed(release):
        spec, observed = spec_of(row), row["observed"]
        if may_be_unknown(row) or not observed["total_steps"]:
            continue
        line = timeline(spec, plan_run(spec))
        assert (list(line.evaluations), list(line.checkpoints)) == (
            observed["evaluations"],
            observed["saves"],
        ), row
        if "rates" in observed:
            assert [rate for _, rate in line.rates] == pytest.approx(
                observed["rates"], rel=1e-5, abs=1e-12
            ), row


@each_release
def test_the_playback_matches_too(release):
    playable = [row for row in completed(release) if can_play(row) and not may_be_unknown(row)]
    assert len(playable) >= 20
    for row in playable:
        assert play(row) == row["observed"], row


def test_every_change_of_behaviour_is_recorded_from_both_sides():
    recorded = [Release.parse(release) for release in RELEASES]
    for since in ERAS[1:]:
        before, after = next(pair for pair in pairwise(recorded) if pair[0] < since <= pair[1])
        assert after[:2] == since[:2]
        assert before[:2] in (since[:2], (since.major, since.minor - 1), (4, 57))
    assert recorded[-1] == TRANSFORMERS.newest


@each_release
def test_each_release_is_recorded_on_one_and_several_devices(release):
    assert {(row.get("processes", 1), "gpus" in row) for row in completed(release)} == {
        (1, False),
        (2, False),
        (3, False),
        (1, True),
    }


def test_a_refused_warmup_or_an_assignment_to_frozen_arguments_is_unknown():
    refused = [
        row
        for row in ROWS
        if "warmup_steps must" in row["observed"].get("message", "")
        or row["observed"].get("raises") == "FrozenInstanceError"
    ]
    assert {row["observed"]["raises"] for row in refused} == {"ValueError", "FrozenInstanceError"}
    for row in refused:
        assert not all(value.known for value in vars(plan_run(spec_of(row))).values() if value), row
