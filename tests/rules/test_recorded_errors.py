"""steplint reports an error exactly where the real library raised."""

import pytest

from recorder import recordings
from recorder.errors import upgrades
from recorder.errors.cases import cases, files
from recorder.errors.record import NOT_RECORDED, PAGES, RELEASES, page_cases
from steplint.rules.registry import RULES

MODEL = "import torch\nmodel = torch.nn.Linear(1, 2)\n"  # the probe defines one


@pytest.mark.parametrize("release", RELEASES)
def test_an_error_exactly_where_the_library_raised(workspace, release):
    rows = recordings.read(f"errors/{release}")
    assert [{key: row[key] for key in row if key != "observed"} for row in rows] == cases(release)
    for number, row in enumerate(rows):
        for name, text in files(row).items():
            workspace.save(f"{number}/{name}", MODEL + text if name == "train.py" else text)

    findings = workspace.findings("--transformers", release, "--devices", 1, "--examples", 16)

    errors = {
        int(each["path"].split("/")[0]): each["message"] for each in findings if each["severity"] == "error"
    }
    wrong = [
        (row, errors.get(number))
        for number, row in enumerate(rows)
        if bool(row["observed"]) != (number in errors)
    ]
    assert wrong == []


def test_the_library_refuses_each_faulty_example_and_accepts_the_mended_one():
    rows = recordings.read(f"errors/{PAGES}")
    assert sorted(row["source"] for row in rows) == sorted(case["source"] for case in page_cases())
    assert [row for row in rows if bool(row["observed"]) != row["faulty"]] == []


@pytest.mark.parametrize(
    "case", [case for case in page_cases() if case["faulty"]], ids=lambda case: case["rule"]
)
def test_a_recorded_example_is_an_error(workspace, case):
    findings = workspace.save("train.py", case["source"]).findings()
    severity = (
        "warning" if case["rule"] in ("removed-attribute", "removed-columns") else "error"
    )  # see their pages
    assert [each["rule"] for each in findings if each["severity"] == severity] == [case["rule"]]


def test_an_override_is_an_error_exactly_where_the_library_raised(workspace):
    rows = recordings.read("errors/overrides")
    assert len(rows) == len(upgrades.override_cases()) * len(upgrades.OVERRIDE_RELEASES)
    for row in rows:
        findings = workspace.save("train.py", row["source"]).findings("--transformers", row["transformers"])
        errors = [each["rule"] for each in findings if each["severity"] == "error"]
        assert errors == ["outdated-override"] * bool(row["observed"]), row


def test_after_fix_an_old_script_does_on_the_new_release_what_it_did_on_its_own(workspace):
    as_written, upgraded, fixed = recordings.read("errors/fixes")
    workspace.save("train.py", upgrades.OLD_SCRIPT).cli(
        "check", "--fix", "--transformers", upgrades.UPGRADED_TO
    )

    assert (as_written["source"], fixed["source"]) == (upgrades.OLD_SCRIPT, workspace.text())
    assert "raises" in upgraded["observed"]
    assert fixed["observed"] == as_written["observed"]
    assert (fixed["observed"]["steps"], fixed["observed"]["warmup"]) == (16, 4)


@pytest.mark.parametrize(
    "name", sorted(set(NOT_RECORDED) - {"out-of-memory"})
)  # which has recordings of its own
def test_a_page_says_when_its_rule_was_not_recorded(name):
    assert "was read in" in " ".join(RULES[name].explanation.split())
