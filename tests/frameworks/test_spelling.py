"""A misspelt argument: what it was meant for, and that this is then unknown."""

import pytest

from steplint.trainer import catalog
from steplint.trainer.releases import TRANSFORMERS
from steplint.trainer.spelling import meant

ACCEPTED = catalog.parameters("transformers.TrainingArguments", TRANSFORMERS.newest)
SCRIPT = 'from transformers import TrainingArguments\nargs = TrainingArguments("out", {})\n'
AXOLOTL = "#- a.yaml\nbase_model: m\ndatasets: [{path: a/b}]\nlearning_rate: 0.1\n"


@pytest.mark.parametrize(
    ("written", "likeliest"),
    [
        ("per_device_batch_size", "per_device_train_batch_size"),
        ("per_device_trian_batch_size", "per_device_train_batch_size"),
        ("per_device_evl_batch_size", "per_device_eval_batch_size"),
        ("trainBatchSize", "per_device_train_batch_size"),
        ("val_bs", "per_device_eval_batch_size"),
        ("grad_accum_steps", "gradient_accumulation_steps"),
        ("gradient_accumulations_steps", "gradient_accumulation_steps"),
        ("n_epochs", "num_train_epochs"),
        ("max_stpes", "max_steps"),
        ("evaluation_steps", "eval_steps"),
        ("checkpointing_steps", "save_steps"),
        ("decay_weight", "weight_decay"),
        ("lr", "learning_rate"),
    ],
)
def test_the_likeliest_name_comes_first(written, likeliest):
    assert meant(written, ACCEPTED)[0] == likeliest


def test_a_number_of_steps_is_never_taken_for_epochs():
    assert meant("num_train_steps", ACCEPTED) == ("max_steps",)


@pytest.mark.parametrize("name", ["lora_rank", "max_train_samples", "adam_beta3", "generation_batch_size"])
def test_a_name_of_other_code_means_nothing(name):
    assert meant(name, ACCEPTED, loosely=False) == ()


@pytest.mark.parametrize(
    ("text", "field"),
    [
        (SCRIPT.format("per_device_trian_batch_size=4"), "effective_batch_size"),
        (SCRIPT.format("num_train_steps=100"), "total_steps"),
        (SCRIPT.format("eval_stratgy='epoch'"), "evaluations"),
        (AXOLOTL + "micro_batch_size: 2\nnum_epoch: 3\n", "epochs"),
        ("#- a.sh\nswift sft --model m --dataset d --gradient_acumulation_steps 2", "effective_batch_size"),
    ],
)
def test_what_a_misspelt_argument_may_be_for_is_unknown(workspace, text, field):
    found = workspace.write(text).run("--examples", 800)[field]
    assert found["certainty"] == "unknown"
    assert "may be meant for" in found["origin"]


def test_the_argument_that_is_spelt_right_holds(workspace):
    workspace.write(SCRIPT.format("batch_size=2, per_device_train_batch_size=4"))
    assert workspace.values("per_device_batch_size") == [4]
