"""Every edit that is offered is made on disk, and judged from a fresh `explain` without the proof's help."""

import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from steplint.model.plan import FIELDS
from tests.rules.offers import actions, apply

EXAMPLES = Path(__file__).parents[2] / "examples"
RUN_FILES = sorted(
    path.relative_to(EXAMPLES).as_posix()
    for path in EXAMPLES.rglob("*")
    if path.suffix in (".py", ".yaml", ".sh")
)
SCRIPT = """\
from transformers import HfArgumentParser, Trainer, TrainingArguments
(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
Trainer(model, args, train_dataset=list(range(960)), eval_dataset=rows).train()
"""
LAUNCHERS = (
    "torchrun --nproc_per_node {count}",
    "torchrun --nproc_per_node=$GPUS",
    "torchrun --nnodes 2 --nproc_per_node {count}",
    "CUDA_VISIBLE_DEVICES={devices} deepspeed",
    "deepspeed --include localhost:{devices}",
    "deepspeed --num_gpus $GPUS",
    "accelerate launch --config_file accelerate.yaml",
    "accelerate launch --multi_gpu --num_processes {count}",
    "CUDA_VISIBLE_DEVICES={devices} python",
    "deepspeed",
)
EXTRAS = (
    "",
    "--deepspeed ds.json",
    "--warmup_steps 5000",
    "--evaluation_strategy no",
    "--max_steps 7",
    "--sed 1",
)


def survey(workspace):
    """Each run's numbers by its id, and the warnings and errors by file and rule."""
    report = workspace.report("explain")
    runs = {run["id"]: {name: run[name]["value"] for name in FIELDS} for run in report["runs"]}
    grave = (each for each in report["findings"] if each["severity"] in ("error", "warning"))
    return runs, Counter((each["path"], each["rule"]) for each in grave)


def judge(workspace, name, word, own):
    """Makes each edit that is offered on a line, and undoes it. `own` is the id of the line's run."""
    saved = {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}
    runs, warnings = survey(workspace)
    offered = [
        each for each in actions(workspace, name, word).values() if each.edits and "=?" not in each.title
    ]
    for action in offered:
        apply(action)
        now, warnings_now = survey(workspace)
        changed = {path.name for path, data in saved.items() if path.read_bytes() != data}
        assert all(each in action.title for each in changed - {Path(name).name}), action.title
        assert now.keys() == runs.keys(), action.title
        is_fact = action.title.startswith("Set the")  # which may bring a true warning to light
        assert not [key for key in warnings_now - warnings if not is_fact or "comment" in key[1]], (
            action.title
        )
        if not (action.finding or action.kind.value.startswith("source") or "version" in action.title):
            assert {**now, own: None} == {**runs, own: None}, action.title
        keeps_its_word(workspace, action.title, runs[own], now[own], own)
        for path, data in saved.items():
            path.write_bytes(data)
    return offered


def keeps_its_word(workspace, title, before, after, own):
    if kept := re.match(r"Keep batch ([\d,]+) on (\d+) GPU", title):
        for path in workspace.root.rglob("*.sh"):  # the command must say it by itself
            path.write_text(re.sub(r"(# steplint:.*)devices=\d+", r"\1", path.read_text()))
        after = survey(workspace)[0][own]
        assert (f"{after['effective_batch_size']:,}", str(after["devices"])) == kept.groups(), title
    elif even := re.search(r"effective batch ([\d,]+) divides evenly", title):
        assert f"{after['effective_batch_size']:,}" == f"{after['smallest_step']:,}" == even[1], title
    elif stated := re.search(r"devices=(\d+)", title):
        assert after["devices"] == int(stated[1]), title
    elif title.startswith(("Convert", "Ignore")):
        kept = ("effective_batch_size", "total_steps", "warmup_steps", "evaluations", "checkpoints")
        assert [after[name] for name in kept] == [before[name] for name in kept], title


@pytest.mark.parametrize("name", RUN_FILES)
def test_the_edits_of_an_example(workspace, name):
    source = EXAMPLES / name
    if source.parent.name == "forum":
        shutil.copy(source, workspace.root)
    else:
        shutil.copytree(source.parent, workspace.root, dirs_exist_ok=True)
    assert judge(workspace, source.name, "", workspace.run()["id"])


def command(choose, number, launchers):
    count = choose((2, 4, 8))
    launcher = choose(launchers).format(count=count, devices=",".join(map(str, range(count))))
    return (
        f"{launcher} train.py --output_dir out{number}"
        f" --per_device_train_batch_size {choose((2, 4, 7, '$BATCH'))}"
        f" --gradient_accumulation_steps {choose((2, 2, '$STEPS', '$((16 / GPUS))'))}"
        f" --num_train_epochs 2 {choose(EXTRAS)}\n"
    )


@pytest.mark.parametrize("seed", range(len(LAUNCHERS)))
def test_the_edits_of_a_generated_launcher(workspace, seed):
    choose = random.Random(seed).choice
    workspace.save("train.py", SCRIPT).save(
        "requirements.txt", f"transformers=={choose(('4.48.3', '5.27.1'))}\n"
    )
    workspace.save("ds.json", json.dumps({"gradient_accumulation_steps": choose((2, "auto"))}))
    workspace.save("accelerate.yaml", "distributed_type: MULTI_GPU\nnum_processes: 4\n")
    line = choose((0, 1))  # every launcher has its turn there
    commands = [command(choose, n, [LAUNCHERS[seed]] if n == line else LAUNCHERS) for n in range(3)]
    variables = f"GPUS={choose((2, 4, 8))}\nBATCH=4\nSTEPS={choose((2, '$((8 / GPUS))'))}\n"
    workspace.save("run.sh", variables + commands[0] + commands[1]).save("other.sh", variables + commands[2])
    own = next(run["id"] for run in workspace.runs() if (run["path"], run["line"]) == ("run.sh", 4 + line))
    assert judge(workspace, "run.sh", f"out{line}", own)
