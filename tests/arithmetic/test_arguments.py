"""Arguments as people write them, and what `explain` makes of each."""

import random

import pytest

from steplint.trainer.behaviour import ERAS
from steplint.trainer.planner import plan_run
from steplint.trainer.timeline import MAX_MARKS, timeline
from tests.arithmetic.recorded import spec_of


def explain(workspace, keywords, after="", facts="examples=100 devices=1 transformers=5.27"):
    workspace.write(f"""
        from transformers import Trainer, TrainingArguments
        # steplint: {facts}
        args = TrainingArguments("out", {keywords})
        trainer = Trainer(model, args)
        {after}
        trainer.train()
    """)
    return workspace.run()


@pytest.mark.parametrize(
    ("keywords", "field", "reason"),
    [
        ("per_device_train_batch_size=0", "effective_batch_size", "the batch size is 0"),
        ("gradient_accumulation_steps=-1", "total_steps", "gradient_accumulation_steps is -1"),
        ("max_steps=None", "total_steps", "max_steps is None"),
        ("warmup_steps=-5", "warmup_steps", "the warmup is -5"),
        ("save_steps=2.5", "checkpoints", "save_steps is 2.5"),
        ("save_strategy='epochs'", "checkpoints", "save_strategy is 'epochs'"),
        ("eval_strategy='steps', logging_steps=0", "evaluations", "eval_steps is 0"),
        (
            "per_device_train_batch_size=128, dataloader_drop_last=True",
            "total_steps",
            "the dataset does not fill one batch",
        ),
    ],
)
def test_a_refused_value_is_unknown_with_the_reason(workspace, keywords, field, reason):
    result = explain(workspace, keywords)[field]
    assert result == {"value": None, "certainty": "unknown", "origin": f"{reason}, which the Trainer refuses"}


def test_hidden_keywords_cost_only_what_they_could_change(workspace):
    run = explain(workspace, "per_device_train_batch_size=4, gradient_accumulation_steps=5, **fetch()")
    assert [run[name]["value"] for name in ("effective_batch_size", "steps_per_epoch")] == [20, 5]
    assert [run[name]["value"] for name in ("total_steps", "warmup_steps", "evaluations")] == [None] * 3


def test_auto_find_batch_size_makes_the_batch_a_bound(workspace):
    run = explain(workspace, "auto_find_batch_size=True")
    assert (run["effective_batch_size"]["value"], run["effective_batch_size"]["certainty"]) == (8, "at_most")
    assert run["total_steps"]["certainty"] == "assumed"
    assert "if the batch fits" in run["total_steps"]["origin"]


@pytest.mark.parametrize(
    ("release", "batch", "certainty"),
    [("transformers=5.2", 2, "exact"), ("transformers=5.3", 4, "exact"), ("", 4, "assumed")],
)
def test_a_batch_size_assigned_after_the_trainer(workspace, release, batch, certainty):
    change = "trainer.args.per_device_train_batch_size = 2"
    result = explain(workspace, "per_device_train_batch_size=4", change, f"devices=1 {release}")
    assert (result["effective_batch_size"]["value"], result["effective_batch_size"]["certainty"]) == (
        batch,
        certainty,
    )


def timeline_of(**arguments):
    spec = spec_of({"transformers": "5.27.1", "examples": 1000, "arguments": arguments})
    return timeline(spec, plan_run(spec))


def test_a_long_timeline_is_thinned_out():
    line = timeline_of(num_train_epochs=10**9, save_steps=1, warmup_steps=77)
    assert len(line.epoch_ends) == len(line.checkpoints) == MAX_MARKS
    assert (line.checkpoints[0], line.checkpoints[-1], line.epoch_ends[-1]) == (1, line.total, line.total)
    assert max(line.rates, key=lambda point: point[1]) == (77, 5e-5)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"lr_scheduler_type": "reduce_lr_on_plateau"}, "follows the evaluation results"),
        ({"lr_scheduler_type": "cosine_with_min_lr"}, "would refuse its settings"),
        ({"lr_scheduler_type": "cosine", "lr_scheduler_kwargs": "{broken"}, "would refuse its settings"),
        ({"learning_rate": "fast"}, "not a number"),
    ],
)
def test_a_timeline_says_why_it_has_no_curve(arguments, reason):
    line = timeline_of(**arguments)
    assert line.rates == ()
    assert reason in str(line.no_rates)


def test_no_mixture_of_odd_values_raises():
    numbers = (None, -1, 0, 1e-300, 0.3, 1, 2.5, 3, 10**9, 10**29, "x", [1])
    options = ("num_cycles", "power", "lr_end", "timescale", "min_lr", "num_decay_steps", "num_stable_steps")
    choices = {
        **dict.fromkeys(("per_device_train_batch_size", "gradient_accumulation_steps", "max_steps"), numbers),
        **dict.fromkeys(("num_train_epochs", "warmup_steps", "warmup_ratio", "learning_rate"), numbers),
        **dict.fromkeys(("eval_steps", "eval_delay", "save_steps", "save_total_limit"), numbers),
        **dict.fromkeys(("eval_strategy", "save_strategy"), ("steps", "epoch", "best", None)),
        **dict.fromkeys(("dataloader_drop_last", "split_batches", "eval_on_start"), (True, None)),
        "lr_scheduler_type": (
            "cosine",
            "polynomial",
            "inverse_sqrt",
            "cosine_with_min_lr",
            "warmup_stable_decay",
        ),
        "lr_scheduler_kwargs": [{name: value} for name in options for value in numbers],
    }
    chance, drawn = random.Random(1), 0
    for _ in range(800):
        arguments = {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.3}
        facts = {"examples": chance.choice((1, 5, 10**18)), "processes": chance.choice((1, 3))}
        spec = spec_of({"transformers": str(chance.choice(ERAS)), **facts, "arguments": arguments})
        drawn += timeline(spec, plan_run(spec)) is not None
    assert drawn > 150
