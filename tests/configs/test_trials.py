"""A config that no command names is tried through the script that takes one."""

import pytest

BY_KEY = """
import argparse, yaml
from transformers import Trainer, TrainingArguments
parser = argparse.ArgumentParser()
parser.add_argument("-c", "--config"{default})
settings = yaml.safe_load(open(parser.parse_args().config))
args = TrainingArguments("o", per_device_train_batch_size=settings["batch_size"],
    gradient_accumulation_steps={steps})
Trainer(args=args).train()
"""
WHOLE = """
import sys
from transformers import HfArgumentParser, Trainer, TrainingArguments
parser = HfArgumentParser(TrainingArguments)
if sys.argv[1].endswith(".yaml"):
    (args,) = parser.parse_yaml_file(sys.argv[1])
Trainer(args=args).train()
"""


def script(steps=3, default=""):
    return BY_KEY.format(steps=steps, default=default)


def batches(workspace, path):
    return [run["effective_batch_size"]["value"] for run in workspace.runs() if run["path"] == path]


@pytest.fixture
def project(workspace):
    workspace.save("requirements.txt", "").save("configs/sft_small.yaml", "batch_size: 2\n")
    return workspace.save("configs/large.yaml", "batch_size: 4\n")


def test_each_config_gives_a_run_of_the_script(project):
    project.save("train.py", script())
    assert (batches(project, "configs/large.yaml"), batches(project, "train.py")) == ([12], [12, 6])


def test_the_default_config_is_not_tried_again(project):
    project.save("train.py", script(default=', default="configs/large.yaml"'))
    assert (batches(project, "configs/large.yaml"), batches(project, "train.py")) == ([12], [12, 6])


def test_a_launcher_takes_its_place(project):
    project.save("train.py", script()).save(
        "run.sh", "torchrun --nproc_per_node 2 train.py -c configs/large.yaml"
    )
    assert (batches(project, "configs/large.yaml"), sorted(batches(project, "train.py"))) == ([24], [6, 24])


def test_among_several_scripts_the_name_must_tell(project):
    project.save("run_sft.py", script()).save("run_dpo.py", script(5))
    assert (batches(project, "configs/sft_small.yaml"), batches(project, "configs/large.yaml")) == ([6], [])


@pytest.mark.parametrize(
    ("code", "keys", "fits"),
    [
        (WHOLE, "per_device_train_batch_size: 4", True),
        (WHOLE, "per_device_train_batch_size: 4\nlora_rank: 8", False),
        (script(), "per_device_train_batch_size: 4", False),
        (script(), "batch_size: 4\nmax_steps: 8", False),
    ],
)
def test_the_keys_must_fit(workspace, code, keys, fits):
    workspace.save("requirements.txt", "").save("train.py", code).save("configs/a.yaml", keys)
    runs = workspace.analyse("configs/a.yaml")[0].runs
    assert any(run.declaration.trainer for run in runs) == fits


MODULE = """
import yaml
from transformers import Trainer, TrainingArguments
def fit(text):
    size = yaml.safe_load(text)["batch_size"]
    Trainer(args=TrainingArguments("o", per_device_train_batch_size=size)).train()
"""


@pytest.mark.parametrize(
    "entry",
    [
        "@click.command()\n@click.option('--config')\ndef main(config): fit(open(config))\nmain()",
        "def main(config: Path = typer.Option(..., '--config')): fit(config.read_text())\ntyper.run(main)",
    ],
)
def test_an_entry_script_may_leave_the_trainer_to_a_module(workspace, entry):
    imports = "import click, typer\nfrom pathlib import Path\nfrom package.fitting import fit\n"
    workspace.save("main.py", imports + entry).save("package/fitting.py", MODULE)
    assert batches(workspace.save("configs/a.yaml", "batch_size: 6\n"), "configs/a.yaml") == [6]
