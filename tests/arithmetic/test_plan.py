"""`steplint.plan`: its numbers, how certain it says they are, and what it refuses."""

import doctest
import subprocess
import sys

import pytest

import steplint
from steplint import api, plan
from steplint.model.plan import FIELDS, Leftover

FORUM = {"examples": 7000, "per_device_batch_size": 4, "gradient_accumulation_steps": 16, "epochs": 5}


def shown(value):
    return value.value, str(value.certainty)


@pytest.mark.parametrize(
    ("settings", "total"),
    [
        ({**FORUM, "transformers": "4.17.0"}, 545),
        ({**FORUM, "transformers": "4.53.3"}, 550),
        (
            {
                **FORUM,
                "examples": 31091,
                "per_device_batch_size": 64,
                "gradient_accumulation_steps": 4,
                "transformers": "4.29.2",
            },
            605,
        ),
        ({**FORUM, "examples": 1025024, "per_device_batch_size": 2, "epochs": None, "devices": 4}, 24024),
    ],
)
def test_the_forum_cases(settings, total):
    assert shown(plan(**{"devices": 1, **settings}).total_steps) == (total, "exact")


def test_a_final_epoch_from_a_bug_report():
    """github.com/huggingface/transformers/issues/35298 saw 0.9411."""
    run = plan(
        examples=260, per_device_batch_size=16, gradient_accumulation_steps=2, epochs=1, transformers="4.47"
    )
    assert run.final_epoch.value == pytest.approx(0.9411, abs=1e-4)


def test_the_example_in_the_docstring():
    assert doctest.testmod(api) == (0, 2)


def test_origins():
    run = plan(**FORUM, transformers="4.17", warmup_ratio=0.1, save_steps=100)
    assert run.effective_batch_size.origin == "4 × 16 × 1 device (assumed)"
    assert run.steps_per_epoch.origin == "1,750 batches ÷ 16, rounded down"
    assert run.total_steps.origin == "109 × 5 epochs"
    assert run.warmup_steps.origin == "0.1 × 545 steps, rounded up"
    assert run.largest_step.origin == "64 and the 24 left over from the epoch before"


def test_an_assumed_release_taints_only_what_it_can_change():
    uneven, even = plan(**FORUM, devices=1), plan(**{**FORUM, "examples": 6400}, devices=1)
    assert shown(uneven.effective_batch_size) == (64, "exact")
    assert (shown(uneven.total_steps), uneven.total_steps.assumes) == ((550, "assumed"), {"transformers"})
    assert shown(even.total_steps) == (500, "exact")


def test_a_release_beyond_the_known_ones_is_assumed():
    run = plan(**{**FORUM, "examples": 6400}, devices=1, transformers="9.0")
    assert shown(run.effective_batch_size) == (64, "exact")
    assert shown(run.total_steps) == (500, "assumed")
    assert shown(plan(max_steps=7, transformers="9.0").total_steps) == (7, "exact")


def test_max_steps_needs_no_dataset_size_or_device_count():
    run = plan(max_steps=1000, warmup_ratio=0.1, eval_strategy="steps", eval_steps=250, save_steps=100)
    known = {name: shown(getattr(run, name)) for name in FIELDS[7:] if getattr(run, name).known}
    assert known == {
        "total_steps": (1000, "exact"),
        "steps_run": (1000, "exact"),
        "steps_remaining": (1000, "exact"),
        "warmup_steps": (100, "exact"),
        "evaluations": (4, "exact"),
        "checkpoints": (10, "exact"),
    }


def test_epochs_count_evaluations_without_a_dataset_size():
    run = plan(epochs=4, eval_strategy="epoch", save_strategy="epoch", save_total_limit=2, transformers="5.0")
    assert [shown(run.evaluations), shown(run.checkpoints_kept)] == [(4, "exact"), (2, "exact")]
    assert (shown(run.total_steps), run.total_steps.origin) == (
        (None, "unknown"),
        "the dataset size is not given",
    )


def test_saving_only_the_best_is_a_bound():
    run = plan(max_steps=50, eval_strategy="steps", eval_steps=10, save_strategy="best")
    assert shown(run.checkpoints) == (5, "at_most")


@pytest.mark.parametrize(
    ("release", "leftover", "untrained"),
    [
        ("4.17", Leftover.LARGER_STEP, 24),
        ("4.40", Leftover.STRADDLE, 24 + 24 * 4),
        ("4.51", Leftover.UNPLANNED_STEP, 35000 - 34720),
        ("4.52", Leftover.SMALLER_STEP, 0),
    ],
)
def test_the_remainder(release, leftover, untrained):
    remainder = plan(**FORUM, transformers=release).remainder.value
    assert (remainder.leftover, remainder.leftover_batches) == (leftover, 6)
    assert (remainder.planned_examples, remainder.untrained_examples) == (35000, untrained)


def test_dropped_repeated_and_skipped_examples():
    def remainder(**settings):
        return plan(**{"examples": 41, "per_device_batch_size": 4, "epochs": 2, **settings}).remainder.value

    assert remainder(examples=40) is None
    assert (remainder(drop_last=True).dropped, remainder(drop_last=True).untrained_examples) == (1, 2)
    assert (remainder(devices=2).repeated, remainder(devices=2).untrained_examples) == (7, 0)
    assert (remainder(devices=2, parallel="dp").repeated, remainder(devices=2, parallel="dp").last_batch) == (
        0,
        1,
    )
    assert remainder(gradient_accumulation_steps=4, transformers="4.51").leftover is Leftover.SKIPPED


@pytest.mark.parametrize("release", ["4.17", "4.40", "4.46", "4.51", "5.27"])
@pytest.mark.parametrize("accumulation", [7, 10**20 + 39])
def test_sizes_that_no_loop_could_finish(release, accumulation):
    run = plan(
        examples=10**18 + 3,
        epochs=10**18,
        gradient_accumulation_steps=accumulation,
        eval_strategy="epoch",
        eval_delay=10**17,
        transformers=release,
    )
    assert run.total_steps.value == 10**18 * run.steps_per_epoch.value
    assert all(getattr(run, name).known for name in FIELDS)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"per_device_batch_size": 0}, ValueError, "per_device_batch_size must be at least 1, not 0"),
        ({"examples": 2.5}, ValueError, "examples must be a whole number"),
        ({"examples": "7000"}, TypeError, "examples must be a number"),
        ({"devices": True}, TypeError, "devices must be a number"),
        ({"epochs": float("nan")}, ValueError, "epochs must be at least 0"),
        ({"warmup_ratio": 1.5}, ValueError, "warmup_ratio must be at most 1"),
        ({"save_strategy": "epochs"}, ValueError, "'no', 'steps', 'epoch' or 'best', not 'epochs'"),
        ({"parallel": "fsdp"}, ValueError, "'ddp' or 'dp'"),
        ({"transformers": 4.50}, TypeError, "must be a string"),
        ({"transformers": "latest"}, ValueError, "must be a release"),
        ({"per_device_train_batch_size": 4}, TypeError, "did you mean 'per_device_batch_size'"),
        ({"num_train_epochs": 4}, TypeError, "did you mean 'epochs'"),
    ],
)
def test_bad_input(settings, error, message):
    with pytest.raises(error, match=message):
        plan(**settings)


def test_every_fact_is_accepted():
    assert plan(**FORUM, trl="0.24", ms_swift="4.6", gpu_memory=24, length=512) == plan(**FORUM)


def test_it_has_every_number_of_the_report(workspace):
    [run] = workspace.report("why", "--examples", 70)["runs"]
    numbers = {
        name: each["value"] for name, each in run.items() if isinstance(each, dict) and "value" in each
    }
    assert {name: getattr(plan(examples=70), name).value for name in numbers} == numbers


def test_the_package_loads_nothing_until_it_is_asked():
    code = "import sys, steplint; print([name for name in sys.modules if name.startswith('steplint.')])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
    with pytest.raises(AttributeError):
        _ = steplint.absent
