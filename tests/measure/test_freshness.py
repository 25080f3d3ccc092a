"""Which edits a measurement outlasts."""

import pytest

PROJECT = """
import argparse, yaml, zlib
from transformers import Trainer, TrainingArguments
from cleaning import keep

BATCH = 4
SHORTEST = 3
parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int, default=2)
parser.add_argument("--skip", type=int, default=0)
options = parser.parse_args()
config = yaml.safe_load(open("config.yaml"))
text = zlib.decompress(zlib.compress(open("rows.txt", "rb").read()))
rows = [row for row in text.split()[options.skip : config["cap"]] if keep(row, SHORTEST)]
print("batch", BATCH)
args = TrainingArguments(
    "out",
    per_device_train_batch_size=BATCH,
    gradient_accumulation_steps=config["accumulation"],
    num_train_epochs=options.epochs,
)
Trainer(args=args, train_dataset=rows).train()
#- cleaning.py
def keep(row, shortest):
    return len(row) >= shortest
#- config.yaml
cap: 1000
accumulation: 1
#- run.sh
torchrun --nproc_per_node 2 train.py --epochs 5 --skip 0
"""
ROWS = "long ab " * 40


@pytest.fixture
def project(workspace):
    return workspace.write(PROJECT).save("rows.txt", ROWS)


def edit(project, name, old, new):
    assert old in project.text(name)
    project.save(name, project.text(name).replace(old, new))


def shown(project, *words):
    run = project.run(*words)
    return run["examples"]["certainty"], run["total_steps"]["value"]


@pytest.mark.parametrize(
    ("name", "old", "new", "total"),
    [
        ("train.py", "BATCH = 4", "BATCH = 10  # more", 8),
        ("train.py", "default=2", "default=3", 30),
        ("train.py", '    "out",\n', '    "out",\n    max_steps=7,\n', 7),
        ("train.py", 'print("batch", BATCH)\n', "\n\n", 20),
        ("train.py", "\n", "\r\n", 20),
        ("config.yaml", "accumulation: 1", "accumulation: 5", 4),
    ],
)
def test_settings_keep_it_exact(project, measure, name, old, new, total):
    assert project.run("train.py")["total_steps"]["value"] is None
    assert measure().status == 0
    edit(project, name, old, new)
    assert shown(project, "train.py") == ("exact", total)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("train.py", "SHORTEST = 3", "SHORTEST = 2"),
        ("train.py", "default=0", "default=10"),
        ("train.py", "SHORTEST = 3", "SHORTEST = BATCH - 1"),
        ("train.py", '    "out",\n', '    "out",\n    seed=1,\n'),
        ("cleaning.py", ">=", "<"),
        ("config.yaml", "cap: 1000", "cap: 10"),
        ("rows.txt", "long ab ", "long abc"),
    ],
)
def test_what_may_feed_the_data_outdates_it(project, measure, name, old, new):
    measure()
    edit(project, name, old, new)
    examples = project.run("train.py")["examples"]
    assert (examples["value"], examples["certainty"]) == (40, "assumed")
    assert "measure again" in examples["origin"]


def test_a_batch_size_that_also_feeds_the_data_outdates_it(project, measure):
    edit(project, "train.py", "SHORTEST = 3", "SHORTEST = BATCH - 1")
    measure()
    edit(project, "train.py", "BATCH = 4", "BATCH = 2")
    assert shown(project, "train.py")[0] == "assumed"


def test_a_launch_may_change_its_devices_and_settings(project, measure):
    assert measure("run.sh").status == 0
    assert shown(project, "run.sh") == ("exact", 25)
    edit(project, "run.sh", "2 train.py --epochs 5", "5 train.py --epochs 1")
    edit(project, "run.sh", "torchrun", "python other.py\nCUDA_VISIBLE_DEVICES=0,1,2,3,4 torchrun")
    assert shown(project, "run.sh") == ("exact", 2)
    edit(project, "run.sh", "--skip 0", "--skip 1")
    assert shown(project, "run.sh")[0] == "assumed"


def test_it_holds_in_a_copy_without_the_data(project, measure, monkeypatch):
    measure()
    (project.root / "rows.txt").unlink()
    monkeypatch.chdir(project.root.parent)
    monkeypatch.chdir(project.root.rename(project.root.with_name("elsewhere")))
    assert shown(project, "train.py") == ("exact", 20)


def test_a_flag_beats_it(project, measure):
    measure()
    assert shown(project, "train.py", "--examples", "8") == ("exact", 4)


def test_a_new_file_in_a_listed_folder_outdates_it(project, measure):
    edit(project, "train.py", "rows = [", "import glob\nrows = glob.glob('images/*') + [")
    project.save("images/1.png", "")
    measure()
    assert shown(project, "train.py")[0] == "exact"
    project.save("images/2.png", "")
    assert shown(project, "train.py")[0] == "assumed"


def test_a_notebook_may_grow_after_its_training(workspace, measure):
    cells = """
        #- a.ipynb
        # %%
        !touch ran
        %env ROWS=24
        import os, zlib
        from transformers import Trainer, TrainingArguments
        rows = zlib.decompress(zlib.compress(bytes(int(os.environ["ROWS"])
          % 100)))
        # %%
        %%time
        Trainer(args=TrainingArguments("out"), train_dataset=rows).train()
    """
    workspace.write(cells)
    assert measure("a.ipynb").status == 0
    assert not (workspace.root / "ran").exists()
    workspace.write(cells + "    # %%\n        del rows\n")
    assert shown(workspace, "a.ipynb") == ("exact", 9)
    workspace.write(cells.replace("24", "25"))
    assert shown(workspace, "a.ipynb")[0] == "assumed"


def test_a_command_that_changes_only_settings_serves_the_script_too(project, measure):
    assert measure("--", "torchrun", "--nproc_per_node", "2", "train.py", "--epochs", "4").status == 0
    assert shown(project, "train.py") == ("exact", 20)
    assert shown(project, "--", "python", "train.py", "--skip", "3")[0] == "assumed"
