"""The files that the real frameworks ran give what those runs showed."""

import json

import pytest

from recorder import recordings
from recorder.frameworks import projects

ROWS = recordings.read_folder("frameworks")


def name_of(row):
    return f"{next(iter(row['versions'].items()))}-{ROWS.index(row)}".translate(
        dict.fromkeys(map(ord, "(',)"))
    )


def facts_of(row):
    versions = [f"--{library}={release}" for library, release in row["versions"].items()]
    return [f"--devices={row['processes']}", *versions]


def written(workspace, row):
    for name, text in projects.files(row).items():
        workspace.save(name, text)
    if "stopped_at" in row:
        workspace.save(projects.state_file(row), json.dumps(row["observed"]["state"]))
    if command := row.get("command"):
        workspace.save("train.sh", f"trl {command} --config train.yaml\n")
    if row["framework"] == "ms-swift":
        workspace.save("train.sh", "swift sft train.yaml\n")
    return workspace


@pytest.mark.parametrize("row", [row for row in ROWS if not row["observed"]["raises"]], ids=name_of)
def test_a_recorded_run(workspace, row):
    run = written(workspace, row).run(*facts_of(row))
    observed = {name: value for name, value in row["observed"].items() if name not in ("raises", "state")}
    if "stopped_at" in row:  # the probe sees this start's steps alone
        observed = {name: observed[name] for name in observed if not name.endswith(("_step", "_seen"))}
    assert run["framework"] == row["framework"]
    if is_packed(row):
        assert run["examples"]["certainty"] == run["total_steps"]["certainty"] == "unknown"
    else:
        assert run["examples"]["value"] == observed["examples"]
    if run["examples"]["certainty"] != "exact":
        run = workspace.run(*facts_of(row), f"--examples={observed['examples']}")
    if "more batches than it plans" in run["steps_run"]["origin"]:
        observed = {name: observed[name] for name in ("total_steps", "warmup_steps")}
    elif has_irregular_batches(row, run):
        del observed["smallest_step"]
        assert observed.pop("largest_step") <= run["largest_step"]["value"]
        assert observed.pop("examples_seen") <= run["examples_seen"]["value"]
    if is_packed(row):  # a batch of packs may reach the model as one long row
        observed = {name: observed[name] for name in ("total_steps", "steps_run", "final_epoch")}
    assert {name: run[name]["value"] for name in observed} == pytest.approx(observed, abs=1e-4)
    assert not [finding for finding in workspace.findings(*facts_of(row)) if finding["severity"] == "error"]


@pytest.mark.parametrize("row", [row for row in ROWS if row["observed"]["raises"]], ids=name_of)
def test_a_recorded_refusal(workspace, row):
    findings = written(workspace, row).findings(*facts_of(row))
    assert "error" in [finding["severity"] for finding in findings], row["observed"]["message"]


def is_packed(row):
    return row["arguments"].get("packing") or row["arguments"].get("stage") == "pt"


def has_irregular_batches(row, run):
    return row["framework"] == "sentence-transformers" and run["smallest_step"]["value"] is None
