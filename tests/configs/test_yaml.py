import pytest
import yaml

from steplint.configs.loading import config_roots, load_config
from steplint.host.disk import Disk
from steplint.syntax.config.yaml_parser import parse_yaml
from steplint.text.source import Document

BATCH = "per_device_train_batch_size: 4\n"
RECIPE = BATCH + "gradient_accumulation_steps: 8\nmax_steps: 100\n"


def load(workspace, text, loader="pyyaml", name="run.yaml"):
    return load_config(workspace.save(name, text).path(name), Disk(), loader)


def written(workspace, span, name="run.yaml"):
    return Disk().read(workspace.path(name)).source().slice(span)


def batch(workspace, text, name="run.yaml"):
    return workspace.save(name, text).values("effective_batch_size", name)


def test_a_run_stands_at_its_batch_size_key(workspace):
    run = workspace.save("run.yaml", "output_dir: out\n" + RECIPE).run("run.yaml")
    assert (run["line"], run["effective_batch_size"]["value"], run["total_steps"]["value"]) == (2, 32, 100)


def test_arguments_nested_under_a_key(workspace):
    nested = "model: x\ntraining:\n  args:\n" + "".join(f"    {line}\n" for line in RECIPE.splitlines())
    assert batch(workspace, nested) == [32]


def test_an_argument_in_another_section_is_not_a_default(workspace):
    assert batch(
        workspace, f"train:\n  {BATCH}  max_steps: 5\noptim:\n  gradient_accumulation_steps: 8\n"
    ) == [None]


def test_each_document_is_a_run(workspace):
    assert batch(workspace, f"# notes\n---\n{RECIPE}---\n{RECIPE.replace('4', '2')}...\n") == [32, 16]


def test_a_base_that_is_only_merged_is_no_run(workspace):
    text = """
base: &base {per_device_train_batch_size: &size 4, gradient_accumulation_steps: 2, max_steps: 9}
small: {<<: *base, gradient_accumulation_steps: 1}
large: {gradient_accumulation_steps: *size, <<: *base}
"""
    assert batch(workspace, text) == [4, 16]


@pytest.mark.parametrize(
    "text",
    [
        "a: 1e-4\nb: 1.0e-4\nc: no\nd: '3'\ne: 010\nf: 1_000\ng: 1:30\nh: ~\ni:\nj: 0x1f\nk: .inf\nl: On",
        "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b], y: 3}\nd: [*a, 1]",
        "a: 1\na: 2\nb: !!float 1e-4\nc: !!str 4\nd: |\n  text\n'<<': 5",
    ],
)
def test_values_are_those_of_safe_load(workspace, text):
    assert repr(sorted(load(workspace, text).value.value.items())) == repr(
        sorted(yaml.safe_load(text).items())
    )


def test_omegaconf_reads_an_exponent_as_a_number(workspace):
    assert load(workspace, "a: 1e-4\nb: '1e-4'", "omegaconf").value.value == {"a": 0.0001, "b": "1e-4"}


def test_an_alias_is_written_in_one_place_and_copies_another(workspace):
    entries = load(workspace, "'a': &size 4\nb: *size").nested.given
    assert [written(workspace, span) for span in (entries["a"].key, entries["a"].text)] == ["a", "4"]
    assert (written(workspace, entries["b"].text), entries["b"].literal) == ("*size", entries["a"].text)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("libyaml", [False, yaml.__with_libyaml__])
def test_places_with_emoji_and_any_line_end(workspace, monkeypatch, newline, libyaml):
    monkeypatch.setattr(yaml, "__with_libyaml__", libyaml)
    text = f"# {libyaml} 🚀{newline}a: '\u2028'{newline}b: {{🚀: é, size: 12}}{newline}"
    size = load(workspace, text).nested.section("b").given["size"]
    assert (size.text.line, size.text.column, written(workspace, size.text)) == (2, 16, "12")


@pytest.mark.parametrize(
    "value",
    ["{{ size }}", '"{{ size }}"', "${SIZE}", "???", "!ref size", "!new:x {a: 1}", "*nothing", "[2,", '"2'],
)
def test_an_unreadable_value_costs_only_itself(workspace, value):
    run = workspace.save("run.yaml", RECIPE.replace("8", value)).run("run.yaml")
    assert run["gradient_accumulation_steps"]["certainty"] == "unknown"
    assert (run["per_device_batch_size"]["value"], run["total_steps"]["value"]) == (4, 100)


@pytest.mark.parametrize(
    "line", ["learning_r", "seed 4", "name: 'half", "a: b: c", "]", "\tseed: 1", "x: \x01"]
)
@pytest.mark.parametrize("position", range(4))
def test_a_half_typed_line_elsewhere_costs_nothing(workspace, line, position):
    lines = RECIPE.splitlines()
    lines.insert(position, line)
    assert batch(workspace, "\n".join(lines)) == [32]
    assert "unreadable-file" in [finding["rule"] for finding in workspace.findings("run.yaml")]


@pytest.mark.parametrize(
    "line", ["gradient_accum", "gradient_accumulation_steps:8", "gradient_accumulation_steps 8"]
)
def test_a_half_typed_key_is_not_a_default(workspace, line):
    run = workspace.save("run.yaml", f"args:\n  {BATCH}  {line}\n  max_steps: 100\n").run("run.yaml")
    assert (run["effective_batch_size"]["value"], run["total_steps"]["value"]) == (None, 100)


def test_what_a_template_decides_is_unknown(workspace):
    text = BATCH + "max_steps: 5\n{% if big %}\ngradient_accumulation_steps: 8\n{% endif %}\n"
    run = workspace.save("run.yaml", text).run("run.yaml")
    assert (run["per_device_batch_size"]["value"], run["gradient_accumulation_steps"]["value"]) == (4, None)


@pytest.mark.parametrize(
    "head", ["extends: base.yaml", "# @package _global_", "defaults: [override /trainer: big]"]
)
def test_a_file_that_lies_over_another_has_no_defaults(workspace, head):
    run = workspace.save("run.yaml", f"{head}\nargs:\n  {BATCH}  max_steps: 5\n").run("run.yaml")
    assert (run["per_device_batch_size"]["value"], run["gradient_accumulation_steps"]["value"]) == (4, None)


def test_a_tab_that_pyyaml_refuses_is_read_and_reported(workspace):
    assert batch(workspace, RECIPE.replace(": 4", ":\t4")) == [32]
    assert "tab" in workspace.findings("run.yaml")[0]["message"]


def test_other_yaml_gets_nothing_even_when_broken(workspace):
    workspace.save("ci.yaml", "jobs:\n  test:\n    run: train --max_steps 4\n  half typed\n")
    assert workspace.report("check", "ci.yaml") == {"schema": 1, "runs": [], "findings": []}


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "aliases are expanded"),
        ("a: " + "[" * 5000, "nested more than"),
        ("#" * 1_000_001, "longer than"),
    ],
    ids=["aliases", "nesting", "size"],
)
def test_a_limit_is_named(workspace, text, cause):
    (finding,) = workspace.save("run.yaml", RECIPE + text).findings("run.yaml")
    assert cause in finding["message"]


def test_a_huge_number_is_unknown(workspace):
    assert "more than 100 digits" in str(load(workspace, "a: " + "9" * 5000).nested.get("a").origin)


@pytest.mark.parametrize(
    "text", ["b: {c: 1, d: }", "a: {b:}", "a: [x?y]", "[\nx?]", "a: !, 1", "a: |#c\n  x"]
)  # from fuzzing
def test_libyaml_changes_nothing(monkeypatch, text):
    tree = parse_yaml(text)
    monkeypatch.setattr(yaml, "__with_libyaml__", False)
    assert parse_yaml(text) == tree


def test_an_anchor_cannot_hold_itself():
    assert "anchor" in parse_yaml("a: &a [*a]").faults[0].why


def test_each_recipe_in_a_list_is_a_run(workspace):
    workspace.write("""
        #- a.yaml
        shared:
          num_train_epochs: 2
        experiments:
          - name: small
            per_device_train_batch_size: 2
          - args: {per_device_train_batch_size: 4, num_train_epochs: 1}
    """)
    assert workspace.values("per_device_batch_size") == [2, 4]
    assert workspace.values("epochs") == [None, 1]


def test_a_workflows_matrix_is_no_run(workspace):
    text = "on: push\njobs:\n  a:\n    matrix:\n      include:\n        - per_device_train_batch_size: 2\n"
    assert workspace.save("a.yaml", text).runs() == []


def test_too_many_recipes_are_reported(workspace):
    report = workspace.save("a.yaml", "- per_device_train_batch_size: 2\n" * 101).report("check")
    (finding,) = report["findings"]
    assert (len(report["runs"]), finding["line"]) == (100, 101)
    assert "only the first 100 recipes" in finding["message"]


def test_a_launched_config_may_extend_another(workspace):
    workspace.write("""
        #- a.yaml
        extends: base
        per_device_train_batch_size: 4
        #- a.sh
        torchrun absent.py a.yaml
    """)
    assert workspace.run("a.sh")["gradient_accumulation_steps"]["certainty"] == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "--- {a: 1}\n--- {a: 2}\n",
        "a: 1\n...\n%YAML 1.1\n---\na: 2\n",
        "%YAML 1.1\n--- {a: 1}\n...\n# next\n%YAML 1.1\n%TAG ! tag:x,\n---\na: 2\n...\n",
        "---\n# nothing\n---\na: 1\n",
        "# first\r\n---\r\na: 1\r\n--- [2]\r\n---\r\n",
        "--- |\n  ---\n--- 3\n",
    ],
)
def test_every_document_that_pyyaml_loads_is_read(text):
    roots = config_roots(Document.of_text("a.yaml", text).source(), "pyyaml")
    assert [root.value.value for root in roots] == list(yaml.safe_load_all(text))
    assert not parse_yaml(text).faults
