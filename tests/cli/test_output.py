"""Standard output as pipes, full disks and narrow terminals have it."""

import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "steplint", "explain"]
SCRIPT = """
    from transformers import TrainingArguments
    # steplint: examples=7000 devices=1 transformers=4.17
    args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=16)
"""


def test_a_pipe_gets_utf_8_whatever_the_code_page(workspace):
    workspace.write(SCRIPT)
    done = subprocess.run(COMMAND, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert "4 × 16" in done.stdout.decode("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_full_or_closed_output_gets_one_line(workspace, redirection):
    workspace.write(SCRIPT)
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND], capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.rpartition(":")[0]) == (2, "steplint: standard output cannot be written")


@pytest.mark.parametrize("width", range(60, 110, 7))
def test_a_suggested_comment_is_never_wrapped(workspace, monkeypatch, width):
    monkeypatch.setattr("steplint.cli.terminal.PIPED_WIDTH", width)
    workspace.write(SCRIPT.replace("examples=7000 devices=1 ", ""))
    assert "# steplint: examples=N devices=N\n" in workspace.cli("explain").out


def test_brief_is_one_row_for_each_run(workspace):
    workspace.write(SCRIPT).save("b.yaml", "output_dir: o\nper_device_train_batch_size: 2\nseed: 1\n")
    rows = [" ".join(line.split()) for line in workspace.cli("explain", "--brief").out.splitlines()]
    assert rows == ["b.yaml:2 batch ~2 ? steps transformers", "train.py:3 batch 64 327 steps transformers"]


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_a_closed_standard_error_does_no_harm(workspace):
    workspace.write(SCRIPT)
    done = subprocess.run(["sh", "-c", '"$@" 2>&-', "sh", *COMMAND], capture_output=True, encoding="utf-8")
    assert (done.returncode, "4 × 16" in done.stdout) == (0, True)


@pytest.mark.skipif(os.name == "nt", reason="the path is valid there")
def test_a_config_that_is_named_with_a_backslash_says_why_it_is_missing(workspace):
    workspace.save("conf/a.yaml", "stage: sft\n").save("run.sh", "llamafactory-cli train 'conf\\a.yaml'\n")
    assert "backslash" in workspace.run()["effective_batch_size"]["origin"]
