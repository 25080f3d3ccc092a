"""The closed form and its certainties, against a playback on seeded random runs."""

import random
from dataclasses import replace

import pytest

from steplint.model.origin import WRITTEN
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, assumed, unknown
from steplint.trainer.behaviour import ERAS
from steplint.trainer.planner import plan_run
from steplint.trainer.timeline import timeline
from tests.arithmetic.playback import can_play, play
from tests.arithmetic.recorded import fields_of, spec_of

RELEASES = [str(era) for era in ERAS]


def random_cases(seed, count):
    chance = random.Random(seed)
    while count:
        release = chance.choice(RELEASES)
        batch, group = chance.randint(1, 4), chance.choice((1, 2, 3, 4, 7, 12, 29))
        arguments = {
            "per_device_train_batch_size": batch,
            "gradient_accumulation_steps": group,
            "num_train_epochs": chance.choice((1, 2, 3, 7, 25, 0.4, 1.5, 2.3)),
            "max_steps": chance.choice((-1, -1, chance.randint(1, 30))),
            "dataloader_drop_last": chance.random() < 0.2,
            "warmup_ratio": chance.choice((0, 0.1)),
            "eval_delay": chance.choice((0, 0, 1, 2.5, 6)),
            "save_total_limit": chance.choice((2, 100)),
        }
        for kind in ("eval", "save"):
            arguments[f"{kind}_strategy"] = chance.choice(("no", "steps", "epoch"))
            arguments[f"{kind}_steps"] = chance.choice(
                (1, 2, 5, 0.3) if Release.parse(release) >= (4, 29) else (1, 3)
            )
        devices = chance.randint(1, 3)
        case = {
            "transformers": release,
            "examples": chance.randint(1, batch * group * devices * chance.choice((1, 3))),
            chance.choice(("processes", "gpus")): devices,
            "arguments": arguments,
        }
        if can_play(case):
            count -= 1
            yield case


def claims(plan, truth):
    """Each known result of `plan`, beside what really happens in the case `truth`."""
    for name, real in fields_of(play(truth)).items():
        if (result := getattr(plan, name)).known:
            yield name, result, real


def assert_holds(plan, truth, trusting=Certainty.EXACT):
    for name, result, real in claims(plan, truth):
        if result.certainty is Certainty.AT_MOST:
            assert real <= result.value + 1e-6, (name, truth)
        elif result.certainty <= trusting:
            assert real == pytest.approx(result.value, abs=1e-6), (name, truth)


def test_the_closed_form_equals_the_playback():
    for case in random_cases(1, 1000):
        spec, observed = spec_of(case), play(case)
        plan, expected = plan_run(spec), fields_of(observed)
        assert {name: getattr(plan, name).value for name in expected} == pytest.approx(expected, abs=1e-6), (
            case
        )
        assert {getattr(plan, name).certainty for name in expected} == {Certainty.EXACT}, case
        if plan.total_steps.value <= 30:
            line = timeline(spec, plan)
            assert (list(line.evaluations), list(line.checkpoints)) == (
                observed["evaluations"],
                observed["saves"],
            )


def test_what_is_exact_under_an_assumed_release_holds_in_every_release():
    for case in random_cases(2, 120):
        spec = spec_of(case)
        plan = plan_run(replace(spec, transformers=assumed(spec.transformers.value, "transformers", "")))
        for release in RELEASES:
            ratios = any(case["arguments"][name] < 1 for name in ("eval_steps", "save_steps"))
            if not ratios or Release.parse(release) >= (4, 29):
                assert_holds(plan, {**case, "transformers": release})


def test_what_is_exact_under_an_assumed_device_count_holds_for_any():
    for case in random_cases(3, 200):
        kind = "gpus" if "gpus" in case else "processes"
        plan = plan_run(replace(spec_of(case), devices=assumed(case[kind], "devices", "")))
        for other in ({**case, kind: count} for count in (1, 2, 5)):
            if can_play(other):
                assert_holds(plan, other)


def test_what_is_said_without_a_dataset_size_holds_for_any():
    for case in random_cases(4, 500):
        assert_holds(plan_run(replace(spec_of(case), examples=unknown("not counted"))), case)


def test_a_bound_holds_for_every_smaller_dataset():
    chance = random.Random(5)
    for case in random_cases(5, 300):
        plan = plan_run(replace(spec_of(case), examples=Value(case["examples"], Certainty.AT_MOST, WRITTEN)))
        for examples in {case["examples"] - 1, *(chance.randint(1, case["examples"]) for _ in range(4))}:
            if can_play(smaller := {**case, "examples": examples}):
                assert_holds(plan, smaller)


def test_a_bound_holds_for_every_shorter_run():
    for case in random_cases(6, 300):
        spec, arguments = spec_of(case), case["arguments"]
        field, name = (
            ("max_steps", "max_steps") if arguments["max_steps"] > 0 else ("epochs", "num_train_epochs")
        )
        plan = plan_run(replace(spec, **{field: Value(arguments[name], Certainty.AT_MOST, WRITTEN)}))
        for shorter in (arguments[name] - 1, arguments[name] // 2):
            if shorter > 0:
                assert_holds(plan, {**case, "arguments": {**arguments, name: shorter}})
