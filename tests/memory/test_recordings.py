"""The estimates against real runs on a GPU, each read from the script that made it."""

import json
from statistics import median, quantiles

import pytest

from recorder import recordings
from recorder.memory.cases import FOLDER, MODELS, script


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.jsonl")))
def test_the_estimates_are_close_to_the_recorded_runs(workspace, name):
    cases = recordings.read(f"memory/{name}")
    for model, config in MODELS.items():
        workspace.save(f"models/{model}/config.json", json.dumps(config))
    pins = "".join(f"{library}=={release}\n" for library, release in cases[0]["versions"].items())
    workspace.save("requirements.txt", pins)
    for number, case in enumerate(cases):
        workspace.save(f"{number}.py", script(case))
    runs = {run["path"]: run for run in workspace.runs("--devices=1")}

    errors = {"peak_memory": [], "checkpoint_size": [], "trainable_parameters": []}
    for number, case in enumerate(cases):
        run, observed = runs[f"{number}.py"], case["observed"]
        assert run["peak_memory"]["certainty"] == "estimate", (case, run["peak_memory"])
        if observed.get("out_of_memory"):
            assert run["peak_memory"]["value"] > 0.8 * case["limit_gib"] * 2**30, case
        for field in errors.keys() & observed.keys():
            errors[field].append(abs(run[field]["value"] / observed[field] - 1))
    # `pytest -s` shows the figures of docs/memory.md.
    for field, each in errors.items():
        print(f"\n{name} {field}, {len(each)} runs: {median(each):.2%}, {p90(each):.2%}, {max(each):.2%}")
    assert median(errors["peak_memory"]) < 0.03
    assert p90(errors["peak_memory"]) < 0.10
    assert p90(errors["checkpoint_size"]) < 0.01
    assert max(errors["trainable_parameters"]) == 0


def p90(errors):
    return quantiles(errors, n=10, method="inclusive")[-1]
