"""TRL and Unsloth, in what the recordings do not cover."""

import pytest

from steplint.frameworks.registry import framework_for
from steplint.runs.planning import replan

TRAINER = """
from datasets import load_dataset
from trl import {kind}Config, {kind}Trainer
data = load_dataset("json", data_files="rows.jsonl", split="train")
{kind}Trainer(model="m", args={kind}Config("out", {arguments}), train_dataset=data)
"""
TEXT, PAIR = '{"text": "a"}\n', '{"prompt": "a", "chosen": "b", "rejected": "c"}\n'


def refusals(run):
    framework = framework_for(run)
    return [*framework.violations(run), *framework.generation_violations(run)]


def answer(run, field):
    return run[field]["value"], run[field]["certainty"]


def grpo(arguments, facts="devices=1 trl=0.24", first=""):
    return f"# steplint: {facts}\n{first}\nfrom trl import GRPOConfig\nGRPOConfig('out', {arguments})\n"


def only_run(workspace, text):
    (run,) = workspace.write(text).analyse()[0].runs
    return run


@pytest.mark.parametrize(
    ("kind", "row", "arguments", "trl", "examples"),
    [
        ("SFT", TEXT, "", "1.20", (10, "exact")),
        ("SFT", '{"prompt": "a", "completion": "b"}\n', "", "1.20", (10, "at_most")),
        ("SFT", TEXT, "packing=True", "0.24", (None, "unknown")),
        ("DPO", PAIR, "", "0.24", (10, "exact")),
        ("DPO", PAIR, "", "1.20", (10, "at_most")),
        ("DPO", PAIR, "max_length=None", "1.20", (10, "exact")),
        ("Reward", PAIR, "", "0.24", (10, "at_most")),
        ("KTO", PAIR, "", "0.24", (20, "exact")),
    ],
)
def test_the_rows_that_a_trainer_keeps(workspace, kind, row, arguments, trl, examples):
    workspace.write(TRAINER.format(kind=kind, arguments=arguments)).save("rows.jsonl", row * 10)
    assert answer(workspace.run(f"--trl={trl}"), "examples") == examples


def test_packing_gives_tokens_and_takes_a_supplied_count_as_it_is(workspace):
    workspace.write(TRAINER.format(kind="SFT", arguments="packing=True, max_length=512"))
    run = workspace.run("--examples=80", "--devices=1")
    assert answer(run, "tokens_per_step") == (8 * 512, "at_most")
    assert answer(run, "total_steps") == (30, "exact")


def test_packing_given_to_an_older_trainer(workspace):
    workspace.write("""
        from datasets import Dataset
        from transformers import TrainingArguments
        from trl import SFTTrainer
        SFTTrainer("m", args=TrainingArguments("out"), train_dataset=Dataset.from_list([{}]), packing=True)
    """)
    assert "packed" in workspace.run()["examples"]["origin"]


def test_a_command_overrides_its_recipe(workspace):
    workspace.write("""
        #- a.yaml
        dataset_name: data
        per_device_train_batch_size: 2
        num_train_epochs: 1
        #- a.sh
        trl sft --config a.yaml --per_device_train_batch_size 5 --num_processes 2
    """).save("data/train.jsonl", TEXT * 100)
    assert answer(workspace.run(), "total_steps") == (10, "exact")


def test_grpo_counts_prompts_and_completions(workspace):
    run = workspace.write(grpo("per_device_train_batch_size=4, gradient_accumulation_steps=4")).run()
    assert answer(run, "effective_batch_size") == (16, "exact")
    assert answer(run, "prompts_per_step") == (2, "exact")


@pytest.mark.parametrize(
    "arguments",
    [
        "per_device_train_batch_size=3, gradient_accumulation_steps=4",
        "per_device_train_batch_size=1, steps_per_generation=7, num_generations=6",
        "per_device_train_batch_size=4, generation_batch_size=10, num_generations=2",
        "per_device_train_batch_size=4, generation_batch_size=12",
        "num_generations=1",
        "eval_strategy='epoch', per_device_eval_batch_size=3",
        "steps_per_generation=2, generation_batch_size=16",
    ],
)
def test_every_remedy_of_a_refusal_is_accepted(workspace, arguments):
    run = only_run(workspace, grpo(arguments))
    (refusal,) = refusals(run)
    assert refusal.remedies
    for remedy in refusal.remedies:
        assert refusals(replan(run, arguments=remedy)) == []


def test_the_nearest_generations_are_offered(workspace):
    run = only_run(workspace, grpo("per_device_train_batch_size=3, gradient_accumulation_steps=4"))
    (refusal,) = refusals(run)
    assert refusal.remedies[:2] == ({"num_generations": 6}, {"num_generations": 12})


def test_a_refusal_on_an_assumed_device_is_no_error(workspace):
    findings = workspace.write(grpo("per_device_train_batch_size=4", "trl=0.24")).findings()
    assert [finding["severity"] for finding in findings] == ["information"]


@pytest.mark.parametrize(
    ("imports", "made", "framework", "total", "warmup"),
    [
        ("import unsloth\nfrom trl import SFTConfig", "SFTConfig", "unsloth", 250, 25),
        ("from trl import SFTConfig\nimport unsloth", "SFTConfig", "trl", 500, 0),
        ("from unsloth import UnslothTrainingArguments", "UnslothTrainingArguments", "unsloth", 250, 25),
        (
            "import unsloth\nfrom transformers import TrainingArguments",
            "TrainingArguments",
            "unsloth",
            500,
            0,
        ),
    ],
)
def test_unsloths_defaults(workspace, imports, made, framework, total, warmup):
    trainer = "from trl import SFTTrainer\nSFTTrainer(args=args)"
    workspace.write(f"{imports}\nargs = {made}(per_device_train_batch_size=2, num_train_epochs=1)\n{trainer}")
    run = workspace.run("--examples=1000")
    found = run["framework"], run["total_steps"]["value"], run["warmup_steps"]["value"]
    assert found == (framework, total, warmup)


@pytest.mark.parametrize(
    ("release", "accumulation", "batch"), [("2026.10", 4, 8), ("2026.10", 8, 1), ("2025.10", 8, 8)]
)
def test_unsloth_replaces_a_batch_that_generations_do_not_divide(workspace, release, accumulation, batch):
    arguments = f"per_device_train_batch_size=1, gradient_accumulation_steps={accumulation}"
    workspace.write(grpo(arguments, f"devices=1 trl=0.24 unsloth={release}", "import unsloth"))
    assert answer(workspace.run(), "per_device_batch_size") == (batch, "exact")
    severities = [finding["severity"] for finding in workspace.findings()]
    assert severities == ["warning"] * (batch != 1)


@pytest.mark.parametrize(("more", "samples"), [("max_completion_length: 64", True), ("", False)])
def test_vllm_alone_does_not_make_a_recipe_grpo(workspace, more, samples):
    workspace.save("a.yaml", f"per_device_train_batch_size: 8\nbeta: 0.1\nuse_vllm: true\n{more}")
    assert ("prompts_per_step" in workspace.run()) == samples


@pytest.mark.parametrize(("folder", "checkpoints"), [("", 0), ("'out', ", 2)])
def test_unsloth_does_not_save_without_a_folder(workspace, folder, checkpoints):
    workspace.write(f"import unsloth\nfrom trl import SFTConfig\nSFTConfig({folder}max_steps=1000)")
    assert workspace.values("checkpoints") == [checkpoints]
