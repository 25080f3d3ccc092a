import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

OLD_NAME = (
    "from transformers import TrainingArguments\r\n"
    "# steplint: transformers=4.51\r\n"
    "args = TrainingArguments('é🙂', evaluation_strategy = 'no')  # keep me\r\n"
)
UNEVEN = """
    from transformers import TrainingArguments
    # steplint: examples=7001 devices=1 transformers=4.53
    args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=16)
"""


def test_information_alone_passes(workspace):
    status, out, _ = workspace.write(UNEVEN).cli("check")
    assert status == 0
    assert "information[uneven-batches]" in out
    assert out.endswith("Checked 1 run in 1 file: 1 note.\n")


def test_an_error_fails_and_can_be_ignored(workspace):
    [finding] = workspace.save("train.py", OLD_NAME).findings()
    assert (finding["severity"], finding["line"], finding["column"]) == ("error", 3, 32)
    assert workspace.cli("check").status == 1
    assert workspace.cli("check", "--ignore", finding["rule"]).status == 0
    assert workspace.cli("check", "--select", "uneven-batches").status == 0


def test_a_launcher_brings_the_faults_of_its_config(workspace):
    workspace.save("a.yaml", "output_dir: o\nper_device_train_batch_size: 2\nlr_scheduler_type: cosin\n")
    workspace.save("run.sh", "trl sft --config a.yaml\n")
    assert [(found["path"], found["line"]) for found in workspace.findings("run.sh")] == [("a.yaml", 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_fix_renames_and_keeps_everything_else(workspace, encoding):
    status, out, _ = workspace.save("train.py", OLD_NAME.encode(encoding)).cli("check", "--fix")
    assert (status, out.splitlines()[0]) == (0, "Checked 1 run in 1 file: no findings. Applied 1 fix.")
    fixed = OLD_NAME.replace("evaluation_strategy", "eval_strategy")
    assert (workspace.root / "train.py").read_bytes() == fixed.encode(encoding)


def test_fix_leaves_what_would_change_the_run(workspace):
    before = workspace.write(UNEVEN.replace("7001", "7000")).text()
    assert workspace.findings()[0]["fixes"]
    workspace.cli("check", "--fix")
    assert workspace.text() == before


def test_diff_previews_and_writes_nothing(workspace):
    status, out, _ = workspace.save("train.py", OLD_NAME).cli("check", "--diff")
    assert status == 1
    assert out.startswith("--- ./train.py\n+++ ./train.py\n")
    assert out.endswith("+args = TrainingArguments('é🙂', eval_strategy = 'no')  # keep me\r\n")
    assert workspace.text() == OLD_NAME


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_makes_of_the_diff_what_fix_does(workspace):
    workspace.write("#- runs/a b.ipynb\n# %%\n" + OLD_NAME.replace("\r", ""))
    workspace.save("marked.py", OLD_NAME.encode("utf-8-sig")).save("runs/open é.py", OLD_NAME.rstrip())
    workspace.save("latin.py", ("# coding: latin-1\n" + OLD_NAME.replace("🙂", "")).encode("latin-1"))
    paths = [path for path in workspace.root.rglob("*") if path.suffix in (".py", ".ipynb")]
    before = [path.read_bytes() for path in paths]
    diff = subprocess.run([sys.executable, "-m", "steplint", "check", "--diff"], capture_output=True).stdout

    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=diff, check=True)
    patched = [path.read_bytes() for path in paths]
    for path, data in zip(paths, before, strict=True):
        path.write_bytes(data)

    assert "Applied 4 fixes" in workspace.cli("check", "--fix").out
    assert [path.read_bytes() for path in paths] == patched


def test_a_file_that_cannot_be_replaced_stays_whole(workspace, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "replace", refuse)
    status, _, err = workspace.save("train.py", OLD_NAME).cli("check", "--fix")
    assert (status, err) == (2, "steplint: train.py was left as it is: Permission denied\n")
    assert workspace.text() == OLD_NAME


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_github_annotations_cannot_be_broken_out_of(workspace):
    out = workspace.save("a,b:%\n::stop-commands::x.py", OLD_NAME).cli("check", "--format", "github").out
    [line] = out.splitlines()
    assert line.startswith("::error title=steplint (")
    assert ",file=a%2Cb%3A%25\\n%3A%3Astop-commands%3A%3Ax.py,line=3,endLine=3,col=32," in line


def test_sarif_names_its_rules_and_places(workspace):
    log = json.loads(workspace.save("my run/train.py", OLD_NAME).cli("check", "--format", "sarif").out)
    [run] = log["runs"]
    [result] = run["results"]
    assert (log["version"], result["level"]) == ("2.1.0", "error")
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20run/train.py"},
        "region": {"startLine": 3, "startColumn": 32, "endLine": 3, "endColumn": 58},
    }


@pytest.mark.parametrize("form", ["github", "sarif"])
def test_annotations_name_files_from_the_repositorys_root(workspace, monkeypatch, form):
    workspace.save(".git/HEAD", "").save("runs/sft/train.py", OLD_NAME)
    monkeypatch.chdir(workspace.root / "runs")
    assert "runs/sft/train.py" in workspace.cli("check", "--format", form).out


def test_sarif_describes_each_rule_in_full(workspace):
    log = json.loads(workspace.save("train.py", OLD_NAME).cli("check", "--format", "sarif").out)
    [rule] = log["runs"][0]["tool"]["driver"]["rules"]
    assert len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"]) <= 1024


def test_errors_come_first_and_what_was_not_checked_last(workspace):
    out = workspace.write(UNEVEN).save("z.py", OLD_NAME).cli("check").out
    assert out.index("error[removed-argument]") < out.index("information[uneven-batches]")
    assert out.splitlines()[-1].startswith("1 of 2 runs has no total")


def test_a_named_file_of_another_kind_is_not_passed_over_in_silence(workspace):
    outcome = workspace.save("train.R", "epochs <- 3\n").cli("check", "train.R")
    assert outcome.err.startswith("steplint: train.R was not checked")


@pytest.mark.parametrize(
    "name",
    [
        "job.slurm",
        "a/job.sbatch",
        "Makefile",
        "requirements-dev.txt",
        "requirements/gpu.txt",
        "uv.lock",
        "a.py",
    ],
)
def test_the_hook_runs_when_a_file_that_matters_changes(name):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    assert re.search(hook["files"], name)
    assert not re.search(hook["files"], "docs/notes.txt")
