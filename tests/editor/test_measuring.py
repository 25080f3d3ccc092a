"""Measuring from an editor, with a stand-in for the libraries."""

import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from lsprotocol import types

import steplint
from steplint.host.process import is_alive
from tests.editor.editors import RICH, eventually, started
from tests.editor.views import labels
from tests.measure.conftest import measure as measure

SCRIPT = """\
import os, time, zlib
from transformers import Trainer, TrainingArguments
# steplint: devices=1
args = TrainingArguments(
    "out", per_device_train_batch_size=4,
    num_train_epochs=2,
)
print("process", os.getpid())
{}
Trainer(args=args, train_dataset=zlib.decompress(zlib.compress(bytes(80)))).train()
"""
OFFER = "? steps · measure · set dataset size"


@pytest.fixture
def editing(workspace, tmp_path, measure, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(steplint.__file__).parents[1]), prepend=os.pathsep)

    @asynccontextmanager
    async def start(line="", agrees=True, **options):
        workspace.save("train.py", SCRIPT.format(line))
        profile = RICH | {"initializationOptions": {"settings": {"python": sys.executable}, **options}}
        async with started(profile, tmp_path / "cache", workspace.root) as editor:
            editor.root, editor.questions = workspace.root, []

            @editor.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
            def asked(params):
                editor.questions.append(params.message)
                return params.actions[0] if agrees else None

            editor.open("train.py")
            yield editor

    return start


async def steps(editor):
    return (await editor.labels("train.py"))[1]


async def click(editor):
    parts = (await editor.hints("train.py"))[1].label
    command = next(part.command for part in parts if part.value.startswith("measure"))
    await editor.execute(command.command, **command.arguments[0])


def output(editor):
    return "".join(message.message for message in editor.client.log_messages)


def messages(editor):
    return [message.message.removeprefix("steplint: ") for message in editor.client.messages]


async def test_it_asks_once_and_the_hints_follow(editing, workspace):
    async with editing() as editor:
        assert await steps(editor) == OFFER
        assert any(title.startswith("Measure") for title in await editor.actions("train.py", "epochs"))
        await click(editor)
        await eventually(lambda: steps(editor), "40 steps = 20 × 2 epochs")
        editor.replace("train.py", "size=4", "size=8")
        assert await steps(editor) == "20 steps = 10 × 2 epochs"

        editor.replace("train.py", "bytes(80)", "bytes(160)")
        assert await steps(editor) == "~20 steps = 10 × 2 epochs · measure again"
        await click(editor)
        await eventually(lambda: messages(editor), ["Measured 80 examples.", "Save train.py first."])
        workspace.save("train.py", editor.texts[editor.uri("train.py")])
        await click(editor)
        await eventually(lambda: steps(editor), "40 steps = 20 × 2 epochs")
        [question] = editor.questions
        assert "will run your script" in question


async def test_the_hints_follow_a_measurement_made_elsewhere(editing, measure):
    async with editing() as editor:
        assert await steps(editor) == OFFER
        assert measure().status == 0
        await eventually(lambda: steps(editor), "40 steps = 20 × 2 epochs")


@pytest.mark.parametrize("options", [{"agrees": False}, {"trusted": False}])
async def test_nothing_runs_without_consent_and_trust(editing, workspace, options):
    async with editing("open('ran', 'w')", **options) as editor:
        await editor.execute("steplint.runMeasurement", place=editor.place("train.py"))
        await eventually(lambda: len(editor.questions + messages(editor)), 1)
        assert await steps(editor) == (OFFER if "agrees" in options else "? steps · set dataset size")
        assert "command:steplint.run" not in (await editor.hover("train.py", "epochs")).contents.value
    assert not (workspace.root / "ran").exists()


async def test_a_failing_script_shows_its_traceback(editing, workspace):
    async with editing("1 / 0") as editor:
        await click(editor)
        await eventually(lambda: ["exit status 1" in each for each in messages(editor)], [True])
        assert "ZeroDivisionError" in output(editor)
        assert await steps(editor) == OFFER
    assert not (workspace.root / "steplint.lock").exists()


@pytest.mark.parametrize("cancels", [True, False])
async def test_cancelling_or_leaving_ends_the_script(editing, cancels):
    async with editing("time.sleep(600)") as editor:
        await click(editor)
        await eventually(lambda: output(editor).endswith("\n"))
        assert (await steps(editor), editor.progress()) == ("? steps · measuring…", ["Measuring train.py"])
        if cancels:
            [token] = editor.client.progress_reports
            editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
            await eventually(lambda: steps(editor), OFFER)
    await eventually(lambda: is_alive(int(output(editor).split()[1])), False)


@pytest.mark.parametrize(
    ("data", "hint"),
    [
        ("rows.filter(keep)", "≤20 steps = 10 × 2 epochs · [measure]"),
        ("rows", "20 steps = 10 × 2 epochs"),
        ('load_dataset("acme/rows", split="train")', "? steps · [look up dataset size] · [measure]"),
    ],
)
def test_which_sizes_are_offered_a_measurement(workspace, data, hint):
    start = 'from datasets import Dataset, load_dataset\nrows = Dataset.from_dict({"a": list(range(40))})'
    workspace.write(SCRIPT.format(start).replace("zlib.decompress(zlib.compress(bytes(80)))", data))
    assert labels(workspace, measures=True)[1] == hint
