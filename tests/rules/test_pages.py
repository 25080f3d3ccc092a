"""Every rule's page is current, and its two examples do what the page says."""

import re
from pathlib import Path

import pytest

import steplint.rules
from scripts.generate_rule_pages import FOLDER, examples, pages
from steplint.model.finding import FAILURE
from steplint.rules.pages import GROUP_TITLES
from steplint.rules.registry import RULES

FILE_NAMES = {"python": "train.py", "yaml": "recipe.yaml", "bash": "run.sh", "toml": "pyproject.toml"}


def test_the_saved_pages_are_current():
    saved = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
    assert saved == pages(), "run scripts/generate_rule_pages.py"


def test_every_module_of_a_group_is_a_registered_rule():
    folder = Path(steplint.rules.__file__).parent
    modules = {path.stem for group in GROUP_TITLES for path in (folder / group).glob("[a-z]*.py")}
    assert modules == {name.replace("-", "_") for name in RULES}


@pytest.mark.parametrize("name", [name for name in RULES if name != FAILURE])
def test_the_faulty_example_is_found_and_the_mended_one_is_clean(workspace, name):
    faulty, mended = examples(name)
    file = FILE_NAMES[faulty.language]
    for path, text in re.findall(r"With `(.+?)` holding\s+`([^`]+)`", RULES[name].explanation):
        workspace.save(path, text)

    assert name in [
        each["rule"] for each in workspace.save(file, faulty.text).findings(file, "--select", "all")
    ]
    left = workspace.save(file, mended.text).findings(file, "--select", "all")
    assert [each for each in left if each["rule"] == name or each["severity"] != "information"] == []


def test_the_command_lists_and_explains_rules(workspace):
    assert all(f"  {name} " in workspace.cli("rule").out for name in ("uneven-batches", "invalid-comment"))
    assert workspace.cli("rule", "uneven-batches").out == (FOLDER / "uneven-batches.md").read_text("utf-8")


def test_the_command_says_which_rule_was_meant(workspace):
    outcome = workspace.cli("rule", "uneven-batch")
    assert (outcome.status, outcome.out) == (2, "")
    assert "Did you mean uneven-batches?" in outcome.err
