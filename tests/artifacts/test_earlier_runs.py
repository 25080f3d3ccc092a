"""Sizes and devices from what a run left behind.

The totals, rates and card are from transformers 5.27.1 on 503 examples, in one and two processes.
"""

import json

import pytest

from steplint.artifacts.checkpoints import checkpoints_in, read_checkpoint
from steplint.host.disk import Disk

SETTINGS = {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 3, "num_train_epochs": 2}
STATE = {"global_step": 15, "epoch": 0.357, "max_steps": 84, "num_train_epochs": 2, "train_batch_size": 4}
RESULTS = {"train_runtime": 3.1, "train_samples_per_second": 324.514, "train_steps_per_second": 13.548}
CARD = """### Training hyperparameters

- train_batch_size: 4
- num_devices: 2
- gradient_accumulation_steps: 3
- num_epochs: 2
"""
HUB, COUNTED = 'load_dataset("a/b", split="train")', 'Dataset.from_dict({"x": [1] * 503})'
GATHERS = "UserWarning: Was asked to gather along dimension 0, but all input tensors were scalars"


def script(data=HUB, **changes):
    arguments = ", ".join(f"{name}={value!r}" for name, value in {**SETTINGS, **changes}.items())
    return (
        "from datasets import Dataset, load_dataset\n"
        "from transformers import Trainer, TrainingArguments\n"
        f"Trainer(model, TrainingArguments('out', {arguments}), train_dataset={data}).train()\n"
    )


def checkpoint(workspace, folder="out/checkpoint-15", *names, history=(), **changes):
    state = {**STATE, "log_history": list(history), "logging_steps": 500, "save_steps": 500, **changes}
    if "max_steps" in changes and "epoch" not in changes:
        state["epoch"] = state["global_step"] * state["num_train_epochs"] / state["max_steps"]
    for name in names:
        workspace.save(f"{folder}/{name}", "")
    return workspace.save(f"{folder}/trainer_state.json", json.dumps(state, indent=2, sort_keys=True))


def notebook(workspace, code, output, **metadata):
    workspace.write(f"#- a.ipynb\n# %%\n{code}# %% output\n{output}\n")
    return workspace.save(
        "a.ipynb", json.dumps({**json.loads(workspace.text("a.ipynb")), "metadata": metadata})
    )


def shown(workspace, *fields, words=("train.py",)):
    run = workspace.run(*words)
    return ", ".join(f"{run[field]['value']} {run[field]['certainty']}" for field in fields)


def test_a_checkpoint_bounds_the_size_and_settles_the_total(workspace):
    checkpoint(workspace.write(script()))
    assert shown(workspace, "total_steps", "steps_per_epoch") == "84 assumed, 42 assumed"
    assert shown(workspace, "examples", "examples_seen") == "504 at_most, 1008 at_most"
    origin = "493 to 504, worked out from an earlier run's out/checkpoint-15/trainer_state.json"
    assert workspace.run("train.py")["examples"]["origin"] == origin
    assert workspace.findings("train.py") == []


def test_a_long_state_is_read_at_its_ends(workspace):
    checkpoint(workspace.write(script()), history=[{"epoch": 9.0, "loss": 0.5, "step": 1}] * 20_000)
    assert shown(workspace, "total_steps") == "84 assumed"
    assert read_checkpoint(workspace.path("out/checkpoint-15"), Disk()).state.epoch == 0.357


def test_checkpoints_are_in_the_order_of_their_steps(workspace):
    for name in ("checkpoint-100", "checkpoint-20", "checkpoint-best", "tmp-checkpoint-200"):
        checkpoint(workspace, f"out/{name}")
    assert checkpoints_in(workspace.path("out"), Disk()) == [
        workspace.path(f"out/checkpoint-{step}") for step in (20, 100)
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"per_device_train_batch_size": 2},
        {"per_device_train_batch_size": 8},
        {"num_train_epochs": 3},
        {"save_steps": 20},
        {"data": 'load_dataset("a/b", split="train[:100]")'},
    ],
)
def test_code_that_has_changed_learns_nothing(workspace, changes):
    without = workspace.write(script(**changes)).run("train.py")
    assert checkpoint(workspace).run("train.py") == without


def test_data_that_can_be_counted_wins(workspace):
    checkpoint(workspace.write(script(COUNTED)), max_steps=120)
    assert shown(workspace, "examples", "total_steps") == "503 exact, 84 assumed"


@pytest.mark.parametrize(
    "text", ["", "[]", '{"global_step": 15, "max_steps": 8', '{"global_step": 1, "max_steps": "84"}']
)
def test_a_damaged_state_says_nothing(workspace, text):
    workspace.write(script()).save("out/checkpoint-15/trainer_state.json", text)
    assert shown(workspace, "total_steps") == "None unknown"


def test_only_the_runs_own_folder_counts(workspace):
    checkpoint(workspace.write(script()), "other/checkpoint-15")
    assert shown(workspace, "total_steps") == "None unknown"


def test_checkpoints_that_disagree_settle_nothing(workspace):
    checkpoint(checkpoint(workspace.write(script())), "out/checkpoint-900", max_steps=900)
    assert shown(workspace, "total_steps") == "None unknown"


def test_the_random_states_count_the_processes(workspace):
    checkpoint(
        workspace.write(script()), "out/checkpoint-15", "rng_state_0.pth", "rng_state_1.pth", max_steps=42
    )
    assert shown(workspace, "devices", "total_steps", "examples") == "2 assumed, 42 assumed, 504 at_most"
    stated = shown(workspace, "devices", "total_steps", words=("train.py", "--devices=1"))
    assert stated == "1 exact, 84 at_most"


def test_results_and_a_card_give_the_very_size(workspace):
    workspace.write(script()).save("out/train_results.json", json.dumps(RESULTS)).save("out/README.md", CARD)
    assert shown(workspace, "examples", "devices", "total_steps") == "503 assumed, 2 assumed, 42 assumed"
    assert shown(workspace.write(script(gradient_accumulation_steps=1)), "examples") == "None unknown"


def test_a_total_that_only_rounding_down_gives(workspace):
    """transformers 4.17 showed 545 for these settings."""
    data = 'Dataset.from_dict({"x": [1] * 7000})'
    workspace.write(script(data, gradient_accumulation_steps=16, num_train_epochs=5))
    checkpoint(workspace, max_steps=545, num_train_epochs=5)
    assert shown(workspace, "total_steps") == "545 assumed"
    assert shown(workspace, "total_steps", words=("train.py", "--transformers=5.0")) == "550 assumed"


def test_llama_factorys_log(workspace):
    recipe = {"model_name_or_path": "m", "stage": "sft", "finetuning_type": "lora", "do_train": True}
    recipe |= {"dataset": "notes", "output_dir": "out", **SETTINGS}
    workspace.save("sft.yaml", "".join(f"{name}: {value}\n" for name, value in recipe.items()))
    workspace.save("out/trainer_log.jsonl", '{"current_steps": 10, "total_steps": 84, "epoch": 0.24}\n')
    assert shown(workspace, "total_steps", words=("sft.yaml",)) == "84 assumed"


def test_ms_swifts_last_run(workspace):
    flags = " ".join(f"--{name} {value}" for name, value in SETTINGS.items())
    workspace.save("run.sh", f"swift sft --model m --dataset a/b --output_dir out {flags}\n")
    for folder, total, size in (("v2-20250101-101112", 10, 60), ("v10-20250102-101112", 84, 503)):
        lines = [
            {"global_step/max_steps": f"1/{total}"},
            {"train_dataset": f"9.0±1.0, max=12.0, size={size}"},
        ]
        workspace.save(f"out/{folder}/logging.jsonl", "\n".join(map(json.dumps, lines)))
    assert shown(workspace, "examples", "total_steps", words=("run.sh",)) == "503 assumed, 84 assumed"


def test_a_saved_bar(workspace):
    notebook(workspace, script(), "[84/84 00:30, Epoch 2/2]")
    assert shown(workspace, "total_steps", words=("a.ipynb",)) == "84 assumed"
    checkpoint(workspace, train_batch_size=8)
    assert shown(workspace, "total_steps", words=("a.ipynb",)) == "None unknown"


def test_saved_rates_show_that_the_batch_was_edited(workspace):
    output = f"[42/42 00:03, Epoch 2/2]\nTrainOutput(global_step=42, metrics={RESULTS})"
    notebook(workspace, script(per_device_train_batch_size=8), output)
    assert shown(workspace, "examples", words=("a.ipynb",)) == "503 assumed"
    notebook(workspace, script(per_device_train_batch_size=16), output)
    assert shown(workspace, "examples", words=("a.ipynb",)) == "None unknown"


@pytest.mark.parametrize(
    ("output", "metadata", "expected"),
    [
        ("", {"kaggle": {"accelerator": "nvidiaTeslaT4"}}, "2 assumed, 42 assumed"),
        ("", {"kaggle": {"accelerator": "gpu"}}, "1 assumed, 84 assumed"),
        ("[84/84 00:30, Epoch 2/2]", {"kaggle": {"accelerator": "nvidiaTeslaT4"}}, "1 assumed, 84 assumed"),
        (f"{GATHERS}\n[42/42 00:30, Epoch 2/2]", {}, "2 assumed, 42 assumed"),
        ("[42/42 00:30, Epoch 2/2]", {}, "1 assumed, 84 assumed"),
    ],
)
def test_a_notebooks_gpus(workspace, output, metadata, expected):
    notebook(workspace, script(COUNTED), output, **metadata)
    assert shown(workspace, "devices", "total_steps", words=("a.ipynb",)) == expected


def test_kaggles_pair_gives_way_to_the_code(workspace):
    code = "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '0'\n" + script(COUNTED)
    notebook(workspace, code, "", kaggle={"accelerator": "nvidiaTeslaT4"})
    assert shown(workspace, "devices", words=("a.ipynb",)) == "1 exact"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("!python train.py\n", {84}), ("!python train.py\n!python train.py --more\n", {None})],
)
def test_the_saved_output_of_a_command(workspace, cell, expected):
    notebook(workspace.write(script()), cell, " 12%|█▏   | 10/84 [00:04<00:26,  2.81it/s]")
    assert set(workspace.values("total_steps", "a.ipynb")) == expected


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"global_step": 84, "epoch": 2.0}, "210 assumed, 126 assumed"),
        ({"global_step": 63, "epoch": 1.5, "max_steps": 63}, "None unknown, None unknown"),
    ],
)
def test_resuming_for_more_epochs_keeps_the_size(workspace, state, expected):
    code = script(num_train_epochs=5).replace(".train()", ".train(resume_from_checkpoint=True)")
    checkpoint(workspace.write(code), f"out/checkpoint-{state['global_step']}", **state)
    assert shown(workspace, "total_steps", "steps_remaining") == expected


def test_a_trial_that_max_steps_cut_short_does_not_give_its_total(workspace):
    state = {"global_step": 10, "epoch": 10 / 42, "max_steps": 10, "num_train_epochs": 1}
    checkpoint(workspace.write(script(num_train_epochs=1)), "out/checkpoint-10", **state)
    assert shown(workspace, "total_steps") == "None unknown"
