"""A run that goes on from a checkpoint on disk. tests/arithmetic replays the real Trainer doing so."""

import json

import pytest

SCRIPT = """\
# steplint: examples=800 devices=1 transformers={release}
import os
from transformers import Trainer, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint
args = TrainingArguments("out", {arguments})
Trainer(model=model, args=args, train_dataset=data).train({resume})
"""
STATE = {"global_step": 150, "max_steps": 300, "epoch": 1.5, "train_batch_size": 8, "save_steps": 50}
FACTS = "#- a.yaml\n# steplint: examples=800 devices=1 transformers=4.57\noutput_dir: out\n"
FACTORY = FACTS + "stage: sft\ndo_train: true\nfinetuning_type: lora\ndataset: d\nsave_steps: 50\n"
AXOLOTL = FACTS + "base_model: m\ndatasets: [{path: a/b}]\nmicro_batch_size: 8\nnum_epochs: 3\n"
SWIFT = FACTS + "model: m\ndataset: d\nuse_hf: true\nper_device_train_batch_size: 8\n"
SWIFT += "gradient_accumulation_steps: 1\n"
LAST = 'get_last_checkpoint("out") if os.path.isdir("out") else None'
RULES = "missing-checkpoint,finished-checkpoint,overridden-by-checkpoint,shifted-resume,model-only-checkpoint"


@pytest.fixture
def saved(workspace):
    workspace.save(
        "out/checkpoint-50/trainer_state.json", json.dumps(STATE | {"global_step": 50, "epoch": 0.5})
    )
    return workspace.save("out/checkpoint-150/trainer_state.json", json.dumps(STATE))


def script(arguments="save_steps=50", resume="True", release="4.57"):
    return SCRIPT.format(arguments=arguments, resume=resume, release=release)


def left(workspace, path="train.py"):
    found = workspace.run(path)["steps_remaining"]
    return found["value"], found["certainty"]


def messages(workspace, path="train.py"):
    return {each["rule"]: each["message"] for each in workspace.findings(path, "--select", RULES)}


@pytest.mark.parametrize(
    ("resume", "expected"),
    [
        ("", (300, "exact")),
        ("resume_from_checkpoint=None", (300, "exact")),
        ("True", (150, "exact")),
        ('resume_from_checkpoint="out/checkpoint-50"', (250, "exact")),
        (LAST, (150, "assumed")),
        ("ask()", (300, "at_most")),
    ],
)
def test_the_steps_that_are_left(saved, resume, expected):
    assert left(saved.write(script(resume=resume))) == expected
    assert not messages(saved)


def test_checkpoints_count_this_start(saved):
    run = saved.write(script()).run("train.py")
    assert [run[name]["value"] for name in ("total_steps", "steps_run", "checkpoints")] == [300, 300, 3]


def test_looking_for_a_checkpoint_and_finding_none_is_a_fresh_start(workspace):
    assert left(workspace.write(script(resume=LAST))) == (300, "exact")
    assert not messages(workspace)


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (FACTORY, 150),
        (FACTORY + "overwrite_output_dir: true\n", 300),
        (FACTORY + "resume_from_checkpoint: out/checkpoint-50\n", 250),
        (AXOLOTL, 300),
        (AXOLOTL + "auto_resume_from_checkpoints: true\n", 150),
        (SWIFT + "resume_from_checkpoint: out/checkpoint-50\n", 250),
        (
            SWIFT
            + "resume_from_checkpoint: out/checkpoint-50\nresume_only_model: true\nignore_data_skip: true\n",
            300,
        ),
    ],
)
def test_how_each_framework_resumes(saved, recipe, expected):
    assert left(saved.write(recipe), "a.yaml")[0] == expected


@pytest.mark.parametrize(
    ("text", "rule", "words"),
    [
        (script("num_train_epochs=1"), "finished-checkpoint", "trains nothing"),
        (script("max_steps=150"), "finished-checkpoint", "takes one step and stops"),
        (script("per_device_train_batch_size=4"), "overridden-by-checkpoint", "train_batch_size of 8"),
        (script("per_device_train_batch_size=4", release="5.2"), "shifted-resume", "repeats data"),
        (script("save_steps=10"), "overridden-by-checkpoint", "ignores save_steps=10"),
        (script("num_train_epochs=6"), "shifted-resume", "from 50% to 25% done"),
        (script("save_only_model=True"), "model-only-checkpoint", "afresh"),
        (script('save_only_model=True, deepspeed="ds.json"'), "model-only-checkpoint", "stops as it starts"),
        (script(resume='"out/checkpoint-70"'), "missing-checkpoint", "checkpoint-70 is not on this disk"),
    ],
)
def test_each_fault_of_a_resume_has_one_finding(saved, text, rule, words):
    found = messages(saved.write(text))
    assert list(found) == [rule]
    assert words in found[rule]


@pytest.mark.parametrize(
    "text",
    [
        script("save_steps=10", release="4.31"),
        script('num_train_epochs=6, lr_scheduler_type="constant"'),
        script(resume='"/content/drive/run/checkpoint-70"'),
    ],
)
def test_a_resume_that_is_sound_or_elsewhere_has_none(saved, text):
    assert not messages(saved.write(text))


def test_a_first_start_cannot_resume(workspace):
    assert "no checkpoint in out" in messages(workspace.write(script()))["missing-checkpoint"]


def test_weights_without_an_optimizer_tell_of_save_only_model(saved):
    saved.write(script()).save("out/checkpoint-150/model.safetensors", b"")
    assert list(messages(saved)) == ["model-only-checkpoint"]
    assert not messages(saved.save("out/checkpoint-150/optimizer.pt", b""))


@pytest.mark.parametrize("content", ["", "{", "[]", '{"global_step": "x"}'])
def test_a_damaged_state_leaves_a_bound(saved, content):
    saved.write(script()).save("out/checkpoint-150/trainer_state.json", content)
    assert left(saved) == (300, "at_most")
    assert "no readable trainer_state.json" in messages(saved)["missing-checkpoint"]


def test_llama_factory_says_nothing_of_resuming_a_finished_run(saved):
    found = messages(saved.write(FACTORY + "num_train_epochs: 1\n"), "a.yaml")
    assert found["finished-checkpoint"].startswith("llama-factory resumes checkpoint-150")


def test_a_run_that_evaluated_before_its_checkpoint_is_not_said_never_to(saved):
    saved.write(script('eval_strategy="steps", eval_steps=50, max_steps=150'))
    assert saved.findings("--select", "evaluation-never-runs") == []
