"""`¦` marks the cursor."""

import pytest

from steplint.host.disk import Disk
from steplint.ide.completion.items import completions
from steplint.project.project import Project
from steplint.text.span import Span
from tests.editor.samples import FORUM, PARSING_SCRIPT, RECIPE

COMMAND = (
    "# steplint: transformers=4.53\ntorchrun --nproc_per_node 2 train.py --per_device_train_batch_size 4 "
)
NESTED = "model:\n  name: x\n{}training:\n  output_dir: o\n  per_device_train_batch_size: 4\n{}"


def complete(workspace, name, text):
    """By label, the cursor's line after accepting it."""
    workspace.save("train.py", PARSING_SCRIPT).write(f"#- {name}\n{text}")
    marked = next(source for source in workspace.analyse(name)[0].document.sources if "¦" in source.text)
    at = marked.position(marked.text.index("¦"))
    analysis, files = workspace.write(f"#- {name}\n{text.replace('¦', '')}").analyse(name)

    def analyse_as(document):
        disk = Disk()
        disk.open(document)
        return Project(disk).analyse(document.path)

    source = analysis.document.source(marked.cell)
    found = completions(analysis, Span(source.path, source.cell, *at, *at), files, analyse_as)
    return {each.label: source.edited([each.edit]).split("\n")[at.line] for each in found}


@pytest.mark.parametrize(
    ("text", "label", "line"),
    [
        (RECIPE + "¦", "warmup_ratio", "warmup_ratio: "),
        (RECIPE + "warm¦", "warmup_ratio", "warmup_ratio: "),
        (RECIPE.replace("num_train", "warm¦\nnum_train"), "warmup_ratio", "warmup_ratio: "),
        (RECIPE.replace("output_dir", "warm¦\noutput_dir"), "warmup_ratio", "warmup_ratio: "),
        (RECIPE + "warm¦up: 3\n", "warmup_steps", "warmup_steps: 3"),
        (RECIPE + "lr_scheduler_type: co¦\n", "cosine", "lr_scheduler_type: cosine"),
        (RECIPE + "eval_strategy: ¦\n", "no", 'eval_strategy: "no"'),
        (RECIPE + "eval_strategy: '¦'\n", "no", "eval_strategy: 'no'"),
        (RECIPE + "bf16: ¦", "true", "bf16: true"),
        (NESTED.format("", "  sav¦\n"), "save_steps", "  save_steps: "),
    ],
)
def test_in_a_recipe(workspace, text, label, line):
    assert complete(workspace, "run.yaml", text)[label] == line


@pytest.mark.parametrize(
    "text",
    [NESTED.format("  s¦\n", ""), NESTED.format("", "¦"), RECIPE + "# a ¦", RECIPE + "---\n¦", "on: push\n¦"],
)
def test_not_in_other_mappings(workspace, text):
    assert complete(workspace, "run.yaml", text) == {}


def test_names_follow_the_release_and_leave_out_what_is_given(workspace):
    new = complete(workspace, "run.yaml", RECIPE + "¦")
    old = complete(workspace, "run.yaml", RECIPE.replace("4.53", "4.30") + "¦")
    assert ("eval_strategy" in new, "evaluation_strategy" in new) == (True, False)
    assert ("eval_strategy" in old, "evaluation_strategy" in old) == (False, True)
    assert "learning_rate" not in new


@pytest.mark.parametrize(
    ("text", "offered", "left_out"),
    [
        ("base_model: m\n¦", "micro_batch_size", "num_train_epochs"),
        ("base_model: m\nada¦", "adapter", "base_model"),
        ("base_model: m\nadapter: ¦", "qlora", "adapter"),
        ("base_model: m\nlr_scheduler: ¦\n", "cosine_with_restarts", "lora"),
        ("base_model: m\noptimizer: ¦\n", "adamw_torch", "cosine"),
        ("base_model: m\ndatasets:\n  - ¦", "path", "adapter"),
        ("base_model: m\ndatasets:\n  - path: a\n    spl¦\n", "split", "path"),
        ("base_model: m\ndatasets:\n- path: a\n  split: b\n- path: c\n  s¦\nadapter: lora", "split", "path"),
        ("base_model: m\ndatasets:\n  - path: a\n    type: ¦\n", "chat_template", "path"),
        ("base_model: m\nmicro_batch_size: 1\nsequence_len: 9\ntrl:\n  num_¦", "num_generations", "adapter"),
        ("stage: sft\n¦", "finetuning_type", "stage"),
        ("finetuning_type: ¦", "freeze", "stage"),
        ("finetuning_type: lora\ntemplate: ¦", "qwen", "stage"),
        ("tuner_type: lora\n¦", "split_dataset_ratio", "stage"),
        ("tuner_type: ¦", "full", "stage"),
        ("model_name_or_path: m\n¦", "per_device_train_batch_size", "stage"),
        (RECIPE + "accelerator_config:\n  s¦", "split_batches", "seed"),
    ],
)
def test_from_the_first_telling_key_with_choices_and_nested_keys(workspace, text, offered, left_out):
    found = complete(workspace, "run.yaml", text)
    assert (offered in found, left_out in found) == (True, False)


def test_not_after_a_key_that_other_programs_use_too(workspace):
    assert complete(workspace, "ci.yaml", "job:\n  stage: build\n  ¦") == {}


def test_names_follow_the_framework(workspace):
    found = complete(workspace, "a.yml", "base_model: m\ndatasets:\n  - path: d\nmicro_batch_size: 2\n¦")
    assert "evals_per_epoch" in found
    assert "num_train_epochs" not in found


@pytest.mark.parametrize(
    ("ending", "label", "result"),
    [
        ("--¦\n", "--warmup_ratio", "--warmup_ratio "),
        ("\\\n  --warm¦ \\\n  --seed 1\n", "--warmup_ratio", "  --warmup_ratio \\"),
        ("\\\n¦", "--warmup_ratio", "--warmup_ratio "),
        ("--lr_scheduler_type ¦\n", "cosine", "--lr_scheduler_type cosine"),
        ("--save_strategy=e¦\n", "epoch", "--save_strategy=epoch"),
    ],
)
def test_in_a_command(workspace, ending, label, result):
    assert complete(workspace, "run.sh", COMMAND + ending)[label].endswith(result)


@pytest.mark.parametrize(
    "text", [COMMAND.replace("--nproc", "--¦nproc"), COMMAND + "\nls --¦", COMMAND + "# --¦"]
)
def test_not_for_the_launcher_or_another_command(workspace, text):
    assert complete(workspace, "run.sh", text) == {}


def test_not_for_a_script_that_takes_no_trainer_flags(workspace):
    workspace.save("fixed.py", FORUM)
    assert complete(workspace, "run.sh", "python fixed.py --¦\n") == {}


def test_in_a_notebooks_command(workspace):
    found = complete(
        workspace, "run.ipynb", "# %%\n!python train.py --per_device_train_batch_size 4 --warm¦\n"
    )
    assert found["--warmup_steps"].endswith("4 --warmup_steps ")


def test_overrides_after_a_recipe(workspace):
    workspace.save(
        "sft.yaml", "model_name_or_path: m\nstage: sft\nfinetuning_type: lora\ndataset: d\ntemplate: t\n"
    )
    found = complete(workspace, "run.sh", "llamafactory-cli train sft.yaml val_¦\n")
    assert found["val_size"].endswith("sft.yaml val_size=")
