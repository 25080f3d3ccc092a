"""Whatever is typed in whichever file, the editor shows what a fresh reading of the project would."""

import random
import re

import pytest

from steplint.host.disk import Disk
from steplint.host.files.walk import walk
from steplint.ide.hints.layout import hints
from steplint.project.project import Project
from steplint.text.source import Document
from tests.python.test_edits import random_edit

PROJECT = """
#- settings.py
import json

EPOCHS = 3
SIZES = {"small": 4, "large": 16}
STORED = json.load(open("stored.json"))

def halved(size):
    SIZES["small"] += 1
    return size // 2
#- stored.json
{"accumulation": 2, "warmup": 10}
#- rows.jsonl
{"text": "a"}
#- train.py
'''torchrun --nproc_per_node 8 train.py --size 1'''
import argparse
import os

import datasets
import yaml
from transformers import Trainer, TrainingArguments

import settings

parser = argparse.ArgumentParser()
parser.add_argument("--size", type=int, default=settings.SIZES["large"])
parser.add_argument("--config", default="first.yaml")

options = parser.parse_args()
data = datasets.load_dataset("json", data_files="rows.jsonl")

def main():
    config = yaml.safe_load(open(options.config))
    workers = int(os.environ.get("WORLD_SIZE", 1))
    args = TrainingArguments(
        "out",
        per_device_train_batch_size=settings.halved(options.size) + settings.SIZES["small"],
        gradient_accumulation_steps=settings.STORED["accumulation"] * 8 // workers,
        num_train_epochs=settings.EPOCHS * config["num_train_epochs"],
        warmup_steps=settings.STORED["warmup"],
        save_steps=config["save_steps"],
    )
    Trainer(args=args, train_dataset=data["train"]).train()

settings.EPOCHS += 1

main()
#- other.py
import argparse
import yaml
from transformers import Trainer, TrainingArguments

parser = argparse.ArgumentParser()
parser.add_argument("--config")

keys = yaml.safe_load(open(parser.parse_args().config))

Trainer(args=TrainingArguments("out", warmup_steps=5, **keys), train_dataset=[0] * 900).train()
#- first.yaml
num_train_epochs: 2
save_steps: 20
#- other.yaml
per_device_train_batch_size: 6
num_train_epochs: 5
save_steps: 30
#- one.sh
torchrun --nproc_per_node 2 train.py --size 12
#- two.sh
for size in 20 40; do
  python train.py --size $size --config first.yaml
done
"""


def indexed(disk, root):
    project = Project(disk)
    for path in walk(str(root)):
        project.index(path)
    return project


def shown(project, path):
    """A hint's count of other launches may wait for a pause, and its numbers may not."""
    analysis = project.analyse(path)
    return analysis.runs[:1] and analysis.runs[0].plan


def typed(chance, name, text):
    if name == "rows.jsonl":
        return '{"text": "a"}\n' * chance.randint(100, 999)
    if name.endswith(".py") and chance.random() < 0.3:
        return random_edit(chance, text)
    number = chance.choice(list(re.finditer(r"\b\d+\b", text)))
    return text[: number.start()] + str(chance.randint(1, 9)) + text[number.end() :]


@pytest.mark.parametrize("seed", range(3))
def test_every_key_gives_the_answer_of_a_fresh_reading(workspace, seed):
    workspace.write(PROJECT)
    chance, disk = random.Random(seed), Disk()
    project = indexed(disk, workspace.root)
    names = re.findall(r"#- (.+)", PROJECT)
    watched = [workspace.path(name) for name in ("train.py", *chance.sample(names, 2))]
    for path in watched:
        project.analyse(path)
    for name in chance.choices(names, [2, 1, 1, 8, 2, 1, 1, 1, 1], k=8):
        path, text = workspace.path(name), workspace.text(name)
        for _ in range(4):
            edited = typed(chance, name, text)
            if name == "rows.jsonl":
                workspace.save(name, edited)
            else:
                disk.open(Document.of_text(path, edited))
            project.changed(path)
            project.postpone()
            fresh = indexed(disk, workspace.root)
            for each in watched:
                assert shown(project, each) == shown(fresh, each), (each, name, edited)
        list(project.catch_up())
        for each in watched:
            now, expected = project.analyse(each), fresh.analyse(each)
            assert (now, hints(now, project.files)) == (expected, hints(expected, fresh.files)), (each, name)
