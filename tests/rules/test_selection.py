"""Choosing rules, silencing findings, and what happens when a rule fails."""

import pytest

from steplint.rules import registry
from steplint.rules.suppression import ignore_edit

TWO_FAULTS = """
    from transformers import TrainingArguments
    TrainingArguments(
        "out",{above}
        learning_rte=1e-4,{beside}
        save_strategy="epochs",
    )
"""
BOTH = ["unknown-argument", "invalid-choice"]


def rules(workspace, *words):
    return [finding["rule"] for finding in workspace.findings(*words)]


def faults(workspace, above="", beside="", more=""):
    return workspace.write(TWO_FAULTS.format(above=above, beside=beside) + more)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ((), BOTH),
        (("--select", "invalid-choice"), ["invalid-choice"]),
        (("--ignore", "invalid-choice"), ["unknown-argument"]),
        (("--select", "ALL", "--ignore", "unknown-argument"), ["invalid-choice"]),
    ],
)
def test_flags_choose_rules(workspace, words, expected):
    assert rules(faults(workspace), *words) == expected


def test_settings_choose_rules(workspace):
    faults(workspace).save("pyproject.toml", '[tool.steplint]\nignore = ["unknown-argument"]\n')
    assert rules(workspace) == ["invalid-choice"]


def test_an_opinion_is_off_until_selected(workspace):
    workspace.write("""
        from transformers import TrainingArguments
        TrainingArguments("out", save_strategy="epoch", save_steps=9)
    """)
    assert (rules(workspace), rules(workspace, "--select", "all")) == ([], ["unused-interval"])


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ({"beside": "  # steplint: ignore[unknown-argument]"}, ["invalid-choice"]),
        ({"above": "\n        # steplint: ignore[unknown-argument, invalid-choice]"}, ["invalid-choice"]),
        ({"beside": "  # steplint: ignore[invalid-choice]"}, BOTH),
        ({"above": "  # steplint: ignore[unknown-argument]"}, BOTH),
        ({"above": "  # steplint: ignore-file"}, []),
    ],
)
def test_comments_silence_their_line(workspace, places, expected):
    assert rules(faults(workspace, **places)) == expected


def test_a_mistyped_rule_in_a_comment(workspace):
    findings = faults(workspace, beside="  # steplint: ignore[unknown_arguments]").findings()
    assert [each["message"] for each in findings if each["rule"] == "invalid-comment"] == [
        "There is no rule named unknown_arguments. Did you mean unknown-argument?"
    ]
    assert "unknown-argument" in rules(workspace)


def test_a_mistyped_rule_in_the_settings(workspace):
    faults(workspace).save("pyproject.toml", '[tool.steplint]\nignore = ["uneven-batch"]\n')
    (finding,) = [each for each in workspace.findings() if each["rule"] == "invalid-setting"]
    assert (finding["path"], finding["line"], finding["column"]) == ("pyproject.toml", 2, 12)
    assert "Did you mean uneven-batches?" in finding["message"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.py",
            "from transformers import TrainingArguments\r\nTrainingArguments(optim='x', log_level='y')\r\n",
        ),
        ("a.yaml", "per_device_train_batch_size: 4\noptim: x  # steplint: devices=1\nlog_level: y\n"),
        ("a.sh", "  python t.py --per_device_train_batch_size 4 \\\n    --optim x --learning_rte 1\n"),
    ],
)
def test_the_offered_comment_silences_each_finding(workspace, name, text):
    workspace.save(name, text)
    assert workspace.findings()
    for _ in range(2):
        analysis, files = workspace.analyse(name)
        for finding in registry.check(analysis, files)[:1]:
            workspace.save(name, analysis.document.source().edited([ignore_edit(analysis.document, finding)]))
    assert workspace.findings() == []


def test_runs_that_share_arguments_share_a_finding(workspace):
    workspace.write("""
        from transformers import Trainer, TrainingArguments
        args = TrainingArguments("out", learning_rte=1)
        Trainer(model, args, train_dataset=rows).train()
        Trainer(other, args, train_dataset=rows).train()
    """)
    assert (len(workspace.runs()), rules(workspace)) == (2, ["unknown-argument"])


@pytest.mark.parametrize("command", ["check", "explain"])
def test_a_rule_that_fails_costs_only_its_own_result(workspace, monkeypatch, caplog, command):
    monkeypatch.setattr("steplint.rules.crashes.unknown_argument.unknown_names", lambda context: 1 / 0)
    outcome = faults(workspace).cli(command)
    assert outcome.status == 2
    assert "train.py was not fully checked: the rule unknown-argument failed" in outcome.err
    assert "invalid-choice" in outcome.out
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


def test_nothing_silences_a_failure(workspace, monkeypatch, caplog):
    monkeypatch.setattr("steplint.rules.crashes.unknown_argument.unknown_names", lambda context: 1 / 0)
    workspace.save("train.py", "# steplint: ignore-file\n" + faults(workspace).text())
    outcome = workspace.cli("check", "--ignore", "internal-error")
    assert (outcome.status, "no findings" in outcome.out) == (2, False)
    caplog.clear()


def test_a_failure_of_the_command_itself_is_not_taken_for_findings(workspace, monkeypatch):
    monkeypatch.setattr("steplint.cli.survey.walk", lambda *_: 1 / 0)
    outcome = workspace.cli("check")
    assert outcome.status == 2
    assert "did not finish" in outcome.err
