import json

import pytest

from tests.configs.test_yaml import batch, load, written

RECIPE = '{\n  "per_device_train_batch_size": 4,\n  %s\n  "gradient_accumulation_steps": 8\n}'


def test_json_is_a_recipe_with_places(workspace):
    text = RECIPE % '"name": "\\ud83d\\ude80", "more": [1e-4, null, {"a": true}],'
    assert batch(workspace, text, "run.json") == [32]
    root = load(workspace, text, "json", "run.json")
    entry = root.nested.given["gradient_accumulation_steps"]
    assert root.value.value == json.loads(text)
    assert [written(workspace, span, "run.json") for span in (entry.key, entry.text)] == [entry.name, "8"]


@pytest.mark.parametrize(
    "line", ['"learning_r', '"seed":', '"seed": 1', "// note", '"a": [1,', '"a": tru,', ","]
)
def test_a_half_typed_member_costs_only_itself(workspace, line):
    assert batch(workspace, RECIPE % line, "run.json") == [32]
    assert [finding["rule"] for finding in workspace.findings("run.json")] == ["unreadable-file"]


@pytest.mark.parametrize("line", ['"max_st', '"max_steps": 4 * 2,', '"max_steps": ,'])
def test_a_half_typed_json_argument_is_unknown(workspace, line):
    run = workspace.save("run.json", RECIPE % line).run("run.json")
    assert run["max_steps"]["certainty"] == "unknown"


def test_deep_json_names_the_limit(workspace):
    assert "nested more than" in str(load(workspace, "[" * 5000, "json", "run.json").value.origin)


def test_toml_values_have_their_lines(workspace):
    root = load(workspace, "size = 1\n[train.args]\nsize = 4  # note\nmore = {a = 2}\n", "toml", "run.toml")
    size = root.nested.section("train").section("args").given["size"]
    assert (size.value.value, size.key.line, written(workspace, size.text, "run.toml")) == (4, 2, "4")
    assert root.value.value["train"]["args"]["more"] == {"a": 2}


def test_malformed_toml_is_unknown_with_the_reason(workspace):
    assert "not valid TOML" in str(load(workspace, "a = ", "toml", "run.toml").value.origin)


def test_a_no_break_space_is_a_fault_that_loses_no_value(workspace):
    report = workspace.save("a.json", '{\u00a0"per_device_train_batch_size": 4}').report("check")
    assert report["runs"][0]["per_device_batch_size"]["value"] == 4
    assert ["U+00A0" in finding["message"] for finding in report["findings"]] == [True]
