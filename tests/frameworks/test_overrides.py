"""What frameworks fill in, override and leave out, and totals that hold only on a condition."""

import pytest

SWIFT = "#- a.sh\nNPROC_PER_NODE={} swift {} --model m --dataset d.jsonl {}"
SIZES = "--per_device_train_batch_size {0} --gradient_accumulation_steps {0}"
AXOLOTL = "#- a.yaml\nbase_model: m\ndatasets: [{path: a/b}]\nmicro_batch_size: 2\n"
FACTORY = """\
#- data/dataset_info.json
{"notes": {"file_name": "notes.jsonl"}}
#- a.yaml
stage: sft
do_train: true
finetuning_type: lora
dataset: notes
"""
UNSLOTH = (
    'import unsloth\nfrom trl import SFTConfig\nargs = SFTConfig("out", num_train_epochs=None, max_steps=9)\n'
)


def rules(workspace, *words):
    return [each["rule"] for each in workspace.findings(*words)]


def test_max_epochs_stops_ms_swift_before_its_total(workspace):
    """The numbers of a public log, whose bar stops at 3099/9297."""
    workspace.write(SWIFT.format(8, "sft", f"{SIZES.format(4)} --max_epochs 1"))
    run = workspace.run("--examples", 396746, "--ms-swift", "3.4.1", "--transformers", "4.51")
    assert [run[name]["value"] for name in ("total_steps", "steps_run")] == [9297, 3099]
    assert run["steps_run"]["certainty"] == "exact"


def test_grpo_of_an_older_ms_swift(workspace):
    """A public log has 441 steps."""
    workspace.write(SWIFT.format(2, "rlhf", f"--rlhf_type grpo {SIZES.format(8)} --num_train_epochs 1"))
    workspace.save("d.jsonl", '{"a": 1}\n' * 7136)
    assert workspace.values("total_steps", "--ms-swift", "3.4.1", "--transformers", "4.51") == [441]


@pytest.mark.parametrize(("release", "crashes"), [("2026.1.4", True), ("2026.2.1", False)])
def test_unsloth_takes_none_for_the_default_epochs(workspace, release, crashes):
    found = rules(workspace.write(UNSLOTH), "--unsloth", release, "--transformers", "4.57")
    assert ("invalid-value" in found) == crashes


def test_unsloth_caps_trl(workspace):
    assert workspace.write(UNSLOTH).run("--unsloth", "2026.6.1")["versions"]["trl"] == "0.24.0"


@pytest.mark.parametrize(
    ("text", "is_ignored"),
    [
        (SWIFT.format(1, "sft", "--eval_steps 50"), True),
        (SWIFT.format(1, "sft", "--eval_steps 50 --split_dataset_ratio 0.1"), False),
        (SWIFT.format(1, "sft", "--eval_strategy no"), False),
        (AXOLOTL + "evals_per_epoch: 4\n", True),
        (AXOLOTL + "evals_per_epoch: 4\nval_set_size: 0.1\n", False),
    ],
)
def test_evaluation_without_a_validation_set(workspace, text, is_ignored):
    assert ("framework-adjustment" in rules(workspace.write(text))) == is_ignored


@pytest.mark.parametrize(("cap", "words"), [(25, ["25 of 100 and leaves out 75%"]), (90, []), (1000, [])])
def test_a_sample_cap_that_drops_much(workspace, cap, words):
    workspace.write(f"{FACTORY}max_samples: {cap}\n").save("data/notes.jsonl", '{"a": 1}\n' * 100)
    found = workspace.findings("a.yaml", "--select", "discarded-data")
    assert [each["message"].partition("trains on ")[2].rstrip(".") for each in found] == words


def test_a_batch_search_has_a_total_if_the_batch_fits(workspace):
    workspace.write(
        'from transformers import TrainingArguments\nTrainingArguments("o", auto_find_batch_size=True)'
    )
    run = workspace.run("--examples", 80, "--devices", 1, "--transformers", "4.57")
    assert run["effective_batch_size"]["certainty"] == "at_most"
    total = run["total_steps"]
    assert (total["value"], total["certainty"]) == (30, "assumed")
    assert total["origin"].endswith("if the batch fits in memory")


def test_a_sampler_that_only_reorders_has_a_labelled_total(workspace):
    workspace.write("""
        from torch.utils.data import SequentialSampler
        from transformers import Trainer, TrainingArguments
        from datasets import Dataset
        class InOrder(Trainer):
            def _get_train_sampler(self, *given):
                return SequentialSampler(self.train_dataset)
        data = Dataset.from_dict({"x": [0] * 80})
        InOrder(args=TrainingArguments("out"), train_dataset=data).train()
    """)
    total = workspace.run("--devices", 1, "--transformers", "4.57")["total_steps"]
    assert (total["value"], total["certainty"]) == (30, "assumed")
    assert "only to reorder" in total["origin"]


@pytest.mark.parametrize(("trl", "examples"), [("0.14", 3), ("0.17", None), ("0.24", 2500)])
def test_a_formatting_func_that_makes_one_row_of_a_batch(workspace, trl, examples):
    workspace.write("""
        from datasets import Dataset
        from trl import SFTConfig, SFTTrainer
        data = Dataset.from_dict({"body": ["a"] * 2500})
        def as_text(row):
            return [f"{row['body']}"]
        SFTTrainer(model, args=SFTConfig("out"), train_dataset=data, formatting_func=as_text).train()
    """)
    assert workspace.values("examples", "--trl", trl) == [examples]
