import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from steplint.model.plan import FIELDS

FORUM = Path(__file__).parents[2] / "examples" / "forum"
PLAIN = "from transformers import TrainingArguments\nargs = TrainingArguments('out')\n"


@pytest.mark.parametrize("kind", ["py", "yaml"])
@pytest.mark.parametrize("total", [545, 605, 24024])
def test_the_forum_cases(workspace, total, kind):
    steps = workspace.run(FORUM / f"steps_{total}.{kind}")["total_steps"]
    assert (steps["value"], steps["certainty"]) == (total, "exact")


def test_the_json_contract(workspace):
    report = workspace.save("src/train.py", PLAIN).report("explain", "src", "--examples", "7,001")
    [run], [finding] = report["runs"], report["findings"]
    assert report["schema"] == 1
    assert [run[key] for key in ("path", "cell", "line", "framework")] == [
        "src/train.py",
        None,
        2,
        "transformers",
    ]
    assert all(run[field].keys() == {"value", "certainty", "origin"} for field in FIELDS)
    assert run["max_steps"]["value"] == -1
    assert run["effective_batch_size"] == {
        "value": 8,
        "certainty": "assumed",
        "origin": "8 × 1 × 1 device (assumed)",
    }
    assert finding.keys() >= {"path", "cell", "line", "column", "rule", "severity", "message"}


def test_a_path_outside_the_working_directory_stays_absolute(workspace):
    assert workspace.run(FORUM / "steps_545.py")["path"] == (FORUM / "steps_545.py").as_posix()


def test_text_says_what_is_missing_and_how_to_supply_it(workspace):
    out = " ".join(workspace.save("train.py", PLAIN).cli("explain").out.split())
    assert "Effective batch ~8" in out
    assert "Total steps ?" in out
    assert "--examples N --devices N" in out


def test_no_run_is_said_plainly(workspace):
    assert workspace.save("a.py", "x = 1\n").cli("explain") == (0, "No training run found in 1 file.\n", "")


def test_a_named_file_that_cannot_be_read_fails_but_the_rest_is_analysed(workspace):
    status, out, err = workspace.save("train.py", PLAIN).cli(
        "explain", "gone.py", "train.py", "--format", "json"
    )
    assert status == 2
    assert "gone.py cannot be read" in err
    assert len(json.loads(out)["runs"]) == 1


def test_a_bad_file_in_a_folder_is_reported_and_the_rest_is_analysed(workspace):
    report = workspace.save("bad.ipynb", "{not json").save("train.py", PLAIN).report("explain")
    assert [(found["path"], found["rule"]) for found in report["findings"]] == [
        ("bad.ipynb", "unreadable-file")
    ]
    assert len(report["runs"]) == 1


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["explain", "--examples", "7k"], "Did you mean 7000?"),
        (["explain", "--transformers", "latest"], "such as 4.51"),
        (["check", "--select", "uneven-batch"], "Did you mean uneven-batches?"),
        ([], "required"),
    ],
)
def test_wrong_usage(workspace, words, said):
    outcome = workspace.cli(*words)
    assert outcome.status == 2
    assert said in outcome.err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_a_files_text_cannot_become_a_terminal_escape(workspace):
    workspace.save("a\x1b[2J.py", "# steplint: examples=\x1b]0;title\x07\n" + PLAIN)
    for command in ("explain", "check"):
        out = workspace.cli(command).out
        assert "a\\x1b[2J.py" in out
        assert "\x1b" not in out


def test_as_a_module_on_a_plain_console_it_loads_no_protocol_library(workspace):
    command = [sys.executable, "-X", "importtime", "-m", "steplint", "explain", FORUM / "steps_545.py"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=True)
    assert "545" in done.stdout
    assert "argparse" in done.stderr
    assert "lsprotocol" not in done.stderr


def test_as_a_module_it_imports_nothing_from_the_working_directory(workspace):
    for name in ("yaml", "argparse", "json"):
        workspace.save(f"{name}.py", "raise SystemExit('the project was imported')\n")
    command = [sys.executable, "-m", "steplint", "explain", FORUM / "steps_545.yaml"]
    assert "545" in subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


PARSING = """
    from transformers import HfArgumentParser, TrainingArguments
    (args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
    #- other.sh
    python train.py --output_dir o --per_device_train_batch_size 1
"""
COMMAND = ["torchrun", "--nproc_per_node", "4", "train.py", "--output_dir", "my runs"]


def test_a_launch_command_may_follow_two_dashes(workspace):
    out = workspace.write(PARSING).cli("explain", "--format", "json", "--", *COMMAND).out
    runs = json.loads(out)["runs"]
    assert [(run["path"], run["effective_batch_size"]["value"]) for run in runs] == [
        ("train.py", 32),
        ("<command>", 32),
    ]


def test_a_typed_command_is_checked_and_never_written(workspace):
    words = ["--fix", "--transformers", "5.27", "--", *COMMAND, "--evaluation_strategy", "no"]
    outcome = workspace.write(PARSING).cli("check", *words)
    assert (outcome.status, outcome.err) == (1, "")
    assert "--fix would" not in outcome.out
    assert outcome.out.startswith("<command>:1:")


def test_words_that_are_all_paths_are_paths(workspace):
    outcome = workspace.write(PARSING).cli("explain", "--brief", "--", "train.py", "other.sh")
    assert outcome.out.split()[:3] == ["other.sh:1", "batch", "~1"]


def test_words_that_start_no_run_are_wrong_usage(workspace):
    outcome = workspace.cli("check", "--", "trian.py")
    assert (outcome.status, "neither a path nor a command" in outcome.err) == (2, True)
