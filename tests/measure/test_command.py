"""`steplint measure` harms nothing, and says why when it has no answer."""

import json
import os
import subprocess
import sys
import time

import pytest

from steplint.host.process import is_alive

SCRIPT = """
import os, shutil, subprocess, sys, zlib
from transformers import Trainer, TrainingArguments
rows = zlib.decompress(zlib.compress(bytes(80)))
{before}
args = TrainingArguments("out", per_device_train_batch_size={batch}, hub_token="hf_secret")
try:
    Trainer(args=args, train_dataset=rows).train()
finally:
    open("saved", "w").close()
"""


def script(before="", batch=4):
    return SCRIPT.format(before=before, batch=batch)


def files(workspace):
    return {
        path.relative_to(workspace.root).as_posix() for path in workspace.root.rglob("*") if path.is_file()
    }


def test_it_trains_nothing_and_leaves_the_output_folder(workspace, measure):
    writes = "shutil.rmtree('out')\nos.makedirs('out/a')\nopen('out/a/b', 'w').write('x')\nopen('out/a/b')"
    workspace.write(script(writes)).save("out/checkpoint-5/weights", "old")
    outcome = measure()
    assert outcome.status == 0, outcome.err
    assert files(workspace) == {"train.py", "steplint.lock", "out/checkpoint-5/weights"}
    lock = workspace.text("steplint.lock")
    assert "hf_secret" not in lock and str(workspace.root) not in lock


def test_a_failing_script_shows_its_own_traceback(workspace, measure):
    workspace.write(script("if zlib.crc32(rows):\n    int('many')"))
    outcome = measure()
    assert outcome.status == 2
    assert 'train.py", line 5' in outcome.err and "ValueError" in outcome.err
    assert "steplint_probe" not in outcome.err
    assert files(workspace) == {"train.py"}


@pytest.mark.parametrize(
    ("before", "message"),
    [
        ("if zlib.crc32(rows):\n    sys.exit()", "ended before"),
        ("import torch; torch.autograd.backward()", "loop of its own"),
    ],
)
def test_a_script_that_reaches_no_trainer(workspace, measure, before, message):
    workspace.write(script(before))
    outcome = measure()
    assert outcome.status == 2 and message in outcome.err


def test_a_file_with_no_run_is_not_run(workspace, measure):
    workspace.write("open('ran', 'w')")
    assert measure().status == 2
    assert files(workspace) == {"train.py"}


def test_measured_arguments_count_until_the_code_changes(workspace, measure):
    workspace.write(script(batch="rows.count(0) // 8"))
    measure()
    assert workspace.run()["total_steps"]["value"] == 24
    workspace.write(script(batch="rows.count(0) // 4"))
    assert workspace.run()["total_steps"]["value"] is None


def test_it_says_where_the_reading_differed(workspace, measure, tmp_path):
    workspace.write(script())
    library = tmp_path / "site-packages/transformers/training_args.py"
    library.write_text(library.read_text().replace("pass", "self.per_device_train_batch_size *= 2"))
    assert "had read per_device_batch_size as 4, but the Trainer got 8" in measure().out


def test_a_later_run_can_be_chosen(workspace, measure):
    first = "Trainer(args=TrainingArguments('first'), train_dataset=rows[:16]).train()"
    workspace.write(script(first))
    assert "--run 2" in measure().out
    assert workspace.values("examples") == [16, None]
    assert measure("train.py", "--run", "2").status == 0
    assert workspace.values("examples") == [16, 80]
    assert files(workspace) == {"train.py", "steplint.lock"}


@pytest.mark.parametrize(
    ("lock", "message"),
    [
        ("<<<<<<< HEAD\n{}", "damaged"),
        ("[]", "damaged"),
        ('{"version": 1, "runs": {"train.py#1": {"examples": "many"}}}', "examples is not valid"),
        ('{"version": 2, "runs": []}', "newer steplint"),
    ],
)
def test_a_bad_lock_is_reported_and_kept(workspace, measure, lock, message):
    workspace.write(script()).save("steplint.lock", lock)
    assert any(message in finding["message"] for finding in workspace.findings())
    outcome = measure()
    assert outcome.status == 2 and message in outcome.err
    assert workspace.text("steplint.lock") == lock


def test_a_lock_of_the_first_format_opens(workspace):
    """Its digests are part of the format, on every Python."""
    workspace.write(script())
    entry = {"examples": 80, "code": {"train.py": "b9e1ef5539501091"}}
    workspace.save("steplint.lock", json.dumps({"version": 1, "runs": {"train.py#1": entry}}))
    assert workspace.run()["examples"]["certainty"] == "exact"


@pytest.mark.skipif(sys.platform == "win32", reason="a process there cannot be asked to stop")
def test_cancelling_ends_the_children(workspace, measure):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'])"
    workspace.write(script(f"child = {child}\nprint(child.pid)\nchild.wait()"))
    words = [sys.executable, "-m", "steplint", "measure", "train.py", "--python", sys.executable]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], *sys.path])}
    with subprocess.Popen(words, stderr=subprocess.PIPE, env=environment) as process:
        pid = int(process.stderr.readline())
        process.terminate()
        assert b"cancelled" in process.stderr.read()
    for _ in range(300):
        if not is_alive(pid):
            break
        time.sleep(0.1)
    assert not is_alive(pid)
    assert files(workspace) == {"train.py"}
