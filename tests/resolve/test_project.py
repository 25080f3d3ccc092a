"""What a project remembers between edits, and what it makes of files that lie together."""

import json

import pytest

from steplint.host import parallel
from steplint.host.disk import Disk
from steplint.host.files.walk import walk
from steplint.model.cancellation import CancellationToken
from steplint.project.project import Project
from steplint.runs.link.declarations import declare
from steplint.text.source import Edit

SCRIPT = """\
from transformers import HfArgumentParser, Trainer, TrainingArguments
(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
Trainer(model=model, args=args, train_dataset=data).train()
"""
RECIPE = "output_dir: o\nper_device_train_batch_size: 4\nnum_train_epochs: 1\n"
OWN_READER = """\
import yaml
from transformers import Trainer, TrainingArguments
settings = {**yaml.safe_load(open(first())), **yaml.safe_load(open(second()))}
Trainer(model=model, args=TrainingArguments(**settings), train_dataset=data).train()
"""
LIBRARY = """\
from transformers import Trainer, TrainingArguments
def fit(size=2):
    args = TrainingArguments("o", per_device_train_batch_size=size)
    Trainer(model=model, args=args, train_dataset=data).train()
"""


def batches(analysis):
    return [run.plan.effective_batch_size.value for run in (*analysis.runs, *analysis.related)]


def with_launchers(workspace, count, flags=""):
    workspace.save("train.py", SCRIPT)
    for devices in range(1, count + 1):
        workspace.save(
            f"{devices}.sh", f"torchrun --nproc_per_node {devices} train.py --output_dir o {flags}\n"
        )
    return workspace.project(), workspace.path("train.py")


def replacing(project, path, old, new):
    source = project.files.read(path).source()
    start = source.text.index(old)
    return Edit(source.span(start, start + len(old)), new)


def test_only_the_shown_launch_is_evaluated_before_a_pause(workspace):
    project, script = with_launchers(workspace, 4)
    last = project.analyse(script).choices[-1]
    project.choose(last.id, last.script)
    before = project.analyse(script)

    project.changed(
        workspace.save(
            "train.py", SCRIPT.replace("Trainer(", "args.gradient_accumulation_steps = 2\nTrainer(")
        ).path("train.py")
    )
    assert project.postpone()
    meanwhile = project.analyse(script)
    assert (batches(meanwhile), meanwhile.choices) == ([64], before.choices)

    answers = iter([True, True])
    assert set().union(*project.catch_up(CancellationToken(lambda: next(answers, False)))) == {script}
    assert batches(project.analyse(script)) == [64, 16, 32, 48]


def test_the_chosen_launch_comes_first_in_all_the_files_of_its_run(workspace):
    workspace.save("zero.json", '{"train_batch_size": "auto", "zero_optimization": {"stage": 2}}')
    workspace.save(
        "README.md", "```sh\ntorchrun --nproc_per_node 8 train.py --output_dir o --deepspeed zero.json\n```\n"
    )
    project, script = with_launchers(workspace, 2, "--deepspeed zero.json")
    config = workspace.path("zero.json")
    _, second, documented = project.analyse(script).choices
    assert batches(project.analyse(config)) == [8, 16]
    assert project.analyse(config).choices[1] == second

    assert config in project.choose(second.id, second.script)
    assert (batches(project.analyse(config)), project.analyse(config).chosen) == ([16, 8], second.id)
    project.choose(documented.id, documented.script)
    assert batches(project.analyse(config)) == batches(project.analyse(script)) == [64, 8, 16]
    project.choose(None, script)
    assert (batches(project.analyse(config)), project.analyse(config).chosen) == ([8, 16], None)


def test_a_script_that_only_calls_another_module_has_its_run(workspace):
    workspace.save("pkg/fitting.py", LIBRARY)
    workspace.save("stages.py", "from pkg.fitting import fit\ndef everything(size):\n    fit(size)\n")
    workspace.save("main.py", "from stages import everything\neverything(6)\n")
    assert batches(workspace.analyse("main.py")[0]) == [6]
    assert batches(workspace.save("notes.py", "import stages\nprint(stages)\n").analyse("notes.py")[0]) == []
    workspace.save("run.sh", "torchrun --nproc_per_node 2 main.py\n")
    assert batches(workspace.analyse("main.py")[0]) == batches(workspace.analyse("pkg/fitting.py")[0]) == [12]


def test_edits_in_memory_give_another_project_and_leave_the_first_alone(workspace):
    workspace.save("sizes.sh", "GPUS=2\n").save("other.yaml", RECIPE).save("train.py", SCRIPT)
    workspace.save("run.sh", ". ./sizes.sh\ntorchrun --nproc_per_node $GPUS train.py --output_dir o\n")
    project = workspace.project()
    sizes, script, other = map(workspace.path, ("sizes.sh", "train.py", "other.yaml"))
    before, untouched = project.analyse(script), project.analyse(other).runs[0]

    edited = project.edited([replacing(project, sizes, "2", "4")])
    assert edited.affected(sizes) == {sizes, workspace.path("run.sh")}
    assert batches(edited.analyse(script)) == [32]
    assert edited.analyse(script).runs[0].id == before.runs[0].id
    assert edited.analyse(other).runs[0] is untouched
    assert project.analyse(script) is before
    assert (batches(before), workspace.text("sizes.sh")) == ([16], "GPUS=2\n")


@pytest.mark.parametrize("given", [".", "configs/a.yaml"])
def test_absent_keys_are_not_defaults_where_code_may_read_the_config(workspace, given):
    workspace.save("configs/a.yaml", RECIPE)
    assert workspace.values("effective_batch_size", given) == [4]
    workspace.save("train.py", OWN_READER)
    [run] = [run for run in workspace.runs(given) if run["path"] == "configs/a.yaml"]
    assert (run["per_device_batch_size"]["value"], run["effective_batch_size"]["value"]) == (4, None)
    assert "train.py may read this file" in run["effective_batch_size"]["origin"]


def test_a_reader_may_be_a_module_and_may_come_later(workspace):
    workspace.save("conf/a.yaml", RECIPE).save("pkg/deep/fit.py", "from .io import load\n" + LIBRARY)
    project, config = workspace.project(), workspace.path("conf/a.yaml")
    assert not project.analyse(config).runs[0].untraced
    workspace.save("pkg/deep/io.py", "import yaml\ndef load(path):\n    return yaml.safe_load(open(path))\n")
    assert config in project.changed(workspace.path("pkg/deep/io.py"))
    assert project.analyse(config).runs[0].untraced


@pytest.mark.parametrize(
    ("code", "recipe"),
    [
        (SCRIPT, RECIPE),
        ("import yaml\nlabels = yaml.safe_load(open(name))\n", RECIPE),
        (OWN_READER, "base_model: m\nmicro_batch_size: 4\nnum_epochs: 1\nsequence_len: 512\ndatasets: []\n"),
    ],
    ids=["no loader", "no training", "a framework's own"],
)
def test_a_recipe_keeps_its_hints(workspace, code, recipe):
    analysis, _ = workspace.save("train.py", code).save("a.yaml", recipe).analyse("a.yaml")
    assert (batches(analysis), analysis.runs[0].untraced) == ([4], False)


@pytest.mark.parametrize(
    "name",
    [
        "out/trainer_state.json",
        "out/args.json",
        "unsloth_compiled_cache/settings.json",
        "out/training_args.yaml",
        "out/checkpoint-5/settings.json",
        "wandb/run-20260101_120000-ab12/files/config.yaml",
        "outputs/2026-01-01/10-00-00/.hydra/config.yaml",
    ],
)
def test_what_a_run_writes_is_no_run(workspace, name):
    settings = json.dumps({"output_dir": "o", "per_device_train_batch_size": 4, "num_train_epochs": 1})
    workspace.save("out/checkpoint-5/config.json", "{}").save(name, settings)
    assert workspace.runs() == workspace.runs(name) == []
    workspace.save("configs/args.json", settings)
    assert [run["path"] for run in workspace.runs()] == ["configs/args.json"]


def test_a_failure_reaches_the_files_that_the_failed_one_read(workspace, monkeypatch, caplog):
    def fail(document, files, *rest):
        if document.path.endswith(".sh"):
            files.read(workspace.path("train.py"))
            raise RuntimeError("broken")
        return declare(document, files, *rest)

    monkeypatch.setattr("steplint.project.queries.declare", fail)
    project, script = with_launchers(workspace, 1)
    analysis = project.analyse(script)
    assert (batches(analysis), [each.span.path for each in analysis.failures]) == (
        [8],
        [workspace.path("1.sh")],
    )

    outcome = workspace.cli("check", "--format", "json")
    assert (outcome.status, "1.sh" in outcome.err) == (2, True)
    assert [run["path"] for run in json.loads(outcome.out)["runs"]] == ["train.py"]
    caplog.clear()


def test_runs_found_in_other_processes_are_the_same(workspace):
    whole, script = with_launchers(workspace, parallel.MIN_ITEMS)
    project = Project(Disk())
    for path in walk(str(workspace.root)):
        project.index_later(path)
    project.evaluate(parallel.forked_map)
    assert project.analyse(script) == whole.analyse(script)
    assert len(batches(project.analyse(script))) == parallel.MIN_ITEMS


def test_what_cannot_be_sent_from_another_process_is_done_again():
    results = parallel.forked_map(lambda number: lambda: number, range(100))
    assert [result() for result in results] == list(range(100))


def test_one_command_of_a_sweep_answers_a_keystroke_until_the_sweep_itself_changes(workspace):
    sweep = "for n in 1 2 3; do torchrun --nproc_per_node $n train.py --output_dir o; done\n"
    project, script = with_launchers(workspace.save("sweep.sh", sweep), 0)
    project.choose(project.analyse(script).choices[1].id, script)
    before = project.analyse(script).runs[0]

    def after_saving(name, text):
        project.changed(workspace.save(name, text).path(name))
        project.postpone()
        return project.analyse(script)

    doubled = after_saving(
        "train.py", SCRIPT.replace("Trainer(", "args.gradient_accumulation_steps = 2\nTrainer(")
    )
    assert (batches(doubled), doubled.runs[0].id, doubled.chosen) == ([32], before.id, before.choice)
    assert batches(after_saving("sweep.sh", sweep.replace("1 2 3", "4 5"))) == [80, 64]


@pytest.mark.parametrize(
    "loading", ["settings = Settings.from_yaml(path)", "import draccus", "from ruamel.yaml import YAML"]
)
def test_a_config_may_be_read_through_a_library(workspace, loading):
    workspace.save("a.yaml", RECIPE).save("train.py", f"{loading}\n{LIBRARY}")
    assert workspace.analyse("a.yaml")[0].runs[0].untraced


@pytest.mark.parametrize("mark", [{"swift_version": "4.3.0"}, {"hub_token": "<HUB_TOKEN>"}])
def test_saved_arguments_are_no_run_even_without_their_checkpoints(workspace, mark):
    workspace.save("out/args.json", json.dumps({"per_device_train_batch_size": 4, **mark}))
    assert workspace.runs() == []
