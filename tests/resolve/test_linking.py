import pytest

from steplint.host.disk import Disk
from steplint.project.project import Project
from steplint.text.source import Document

SCRIPT = """
    #- train.py
    from transformers import HfArgumentParser, Trainer, TrainingArguments
    (args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
    Trainer(model, args).train()
"""
LAUNCHERS = """\
    #- a.sh
    torchrun --nproc_per_node 2 train.py --output_dir a --per_device_train_batch_size 4
    #- b.sh
    torchrun --nproc_per_node 8 train.py --output_dir b --per_device_train_batch_size 4
"""
LIBRARY = """
    #- fit.py
    from transformers import Trainer, TrainingArguments
    def fit(batch=2):
        Trainer(model, TrainingArguments("out", per_device_train_batch_size=batch)).train()
    #- main.py
    from fit import fit
    fit(batch=32)
"""
STAGES = """
    #- fit.py
    from transformers import TrainingArguments
    def arguments(batch=2):
        return TrainingArguments("out", per_device_train_batch_size=batch)
    #- stage.py
    from transformers import Trainer
    from fit import arguments
    def stage(size=4):
        Trainer(model, arguments(size)).train()
    #- pipeline.py
    from stage import stage
    class Pipeline:
        def run(self, size):
            stage(size * 2)
"""
START = "from pipeline import Pipeline\nPipeline().run(8)\n"


def batches(analysis):
    return [run.plan.effective_batch_size.value for run in analysis.runs]


def test_each_command_gives_one_run_listed_in_both_files(workspace):
    runs = workspace.write(SCRIPT + LAUNCHERS).runs()
    listed = [(run["path"], run["effective_batch_size"]["value"]) for run in runs]
    assert listed == [("a.sh", 8), ("b.sh", 32), ("train.py", 8), ("train.py", 32)]
    assert [run["id"] for run in runs[:2]] == [run["id"] for run in runs[2:]]
    assert runs[0]["id"] != runs[1]["id"]


def test_users_are_looked_for_among_the_given_paths_alone(workspace):
    workspace.write(SCRIPT + LAUNCHERS)
    assert workspace.values("devices", "train.py") == [1]
    assert workspace.values("devices", "train.py", "b.sh") == [8, 8]


def test_a_default_that_a_flag_could_override_says_so(workspace):
    batch = workspace.write(SCRIPT).run()["per_device_batch_size"]
    assert batch["value"] == 8
    assert "--per_device_train_batch_size could override it" in batch["origin"]


@pytest.mark.parametrize(
    ("classes", "flags", "epochs"),
    [
        ("TrainingArguments", "--num_train_epoch 1", 1),
        ("TrainingArguments", "--num_train_epoch 1 --num_train_epochs 2", 2),
        ("TrainingArguments", "--num_train_epochs 2 --num_train_epoch 1", 1),
        ("TrainingArguments, allow_abbrev=False", "--num_train_epoch 1", None),
        ("(TrainingArguments, Own)", "--num_train 1", 3),
        ("(TrainingArguments, Unseen)", "--num_train_epoch 1", None),
    ],
)
def test_a_flag_may_be_cut_short(workspace, classes, flags, epochs):
    workspace.write(f"""
        #- train.py
        import dataclasses
        from transformers import HfArgumentParser, Trainer, TrainingArguments
        @dataclasses.dataclass
        class Own:
            num_train: int = 0
        Trainer(model, HfArgumentParser({classes}).parse_args_into_dataclasses()[0]).train()
        #- run.sh
        python train.py --output_dir o {flags}
    """)
    assert set(workspace.values("epochs")) == {epochs}


def test_a_thin_script_is_read_from_flags_that_only_the_trainer_has(workspace):
    workspace.write("""
        #- start.py
        from some_package import train
        train()
        #- run.sh
        torchrun --nproc_per_node 2 start.py --per_device_train_batch_size 4 --save_strategy epoch
    """)
    assert workspace.values("effective_batch_size") == [8]


def test_a_caller_in_another_module_replaces_a_functions_default(workspace):
    workspace.write(LIBRARY)
    assert workspace.values("per_device_batch_size", "fit.py") == [2]
    assert workspace.values("per_device_batch_size") == [32]
    assert workspace.values("per_device_batch_size", "main.py") == [32]


def test_a_caller_several_modules_away_replaces_the_defaults_between(workspace):
    workspace.write(STAGES)
    assert workspace.values("per_device_batch_size") == [4]
    assert workspace.save("main.py", START).values("per_device_batch_size") == [16]


def test_a_command_for_a_hand_written_loop_is_no_run(workspace):
    workspace.write("""
        #- loop.py
        for batch in loader:
            model(batch).backward()
        #- run.sh
        python loop.py --output_dir o --per_device_train_batch_size 4 --num_train_epochs 3
    """)
    assert workspace.runs() == []


def test_a_missing_recipe_leaves_the_values_unknown_with_the_reason(workspace):
    batch = workspace.save("run.sh", "llamafactory-cli train gone.yaml\n").run()["per_device_batch_size"]
    assert batch["value"] is None
    assert "gone.yaml cannot be read" in batch["origin"]


def test_a_notebooks_command_starts_where_its_script_is_found(workspace):
    workspace.write("""
        #- notebooks/colab.ipynb
        # %%
        %cd clone
        !python src/train.py configs/small.json
        #- src/train.py
        import json, sys, transformers
        config = json.load(open(sys.argv[1]))
        transformers.TrainingArguments("out", per_device_train_batch_size=config["size"])
        #- configs/small.json
        {"size": 6}
    """)
    assert set(workspace.values("per_device_batch_size")) == {6}


def test_a_notebooks_command_finds_the_files_that_its_cells_write(workspace):
    runs = workspace.write("""
        #- train.ipynb
        # %%
        %%writefile fit.py
        from transformers import HfArgumentParser, Trainer, TrainingArguments
        (args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
        Trainer(model, args, train_dataset=list(range(80))).train()
        # %%
        %%writefile two.yaml
        distributed_type: MULTI_GPU
        num_processes: 2
        # %%
        !accelerate launch --config_file two.yaml fit.py --output_dir o --per_device_train_batch_size 4
        # %%
        %%writefile recipe.yaml
        output_dir: o
        per_device_train_batch_size: 3
        max_steps: 7
        # %%
        !trl sft --config recipe.yaml
    """).runs()
    assert [(run["cell"], run["line"], run["effective_batch_size"]["value"]) for run in runs] == [
        (0, 3, 8),
        (2, 1, 8),
        (3, 3, 3),
        (4, 1, 3),
    ]
    assert [run["total_steps"]["value"] for run in runs] == [30, 30, 7, 7]


@pytest.mark.parametrize(
    ("first", "lines"),
    [("trl sft --config long.yaml", [1]), ("python prepare.py", [])],
    ids=["a long config", "a script that does not train"],
)
def test_past_the_limit_the_later_commands_are_left_out_and_reported(workspace, monkeypatch, first, lines):
    monkeypatch.setattr("steplint.runs.link.launching.MAX_STEPS", 50)
    workspace.save("long.yaml", "output_dir: o\n" + "# a remark\n" * 600).save("prepare.py", "n = 1\n" * 60)
    workspace.save("run.sh", f"{first}\n" + "trl sft --output_dir o --max_steps 2\n" * 2)
    report = workspace.report("check", "run.sh", "--select", "unreadable-file")
    assert [run["line"] for run in report["runs"] if run["path"] == "run.sh"] == lines
    [finding] = report["findings"]
    assert finding["line"] == 2
    assert "left out" in finding["message"]


def test_launchers_and_documented_commands_can_be_chosen(workspace):
    readme = (
        "```sh\ntorchrun --nproc_per_node 3 train.py --output_dir c --per_device_train_batch_size 1\n```\n"
    )
    analysis, _ = workspace.write(SCRIPT + LAUNCHERS).save("README.md", readme).analyse()
    assert batches(analysis) == [8, 32]
    assert [(choice.label, choice.documented) for choice in analysis.choices] == [
        ("torchrun in a.sh line 1", False),
        ("torchrun in b.sh line 1", False),
        ("torchrun in README.md line 2", True),
    ]
    assert batches(workspace.analyse(chosen=analysis.choices[1].id)[0]) == [32, 8]
    assert batches(workspace.analyse(chosen=analysis.choices[2].id)[0]) == [3, 8, 32]


def test_edits_creations_and_deletions_reach_the_files_that_depend_on_them(workspace):
    workspace.write(SCRIPT)
    disk, script, launcher = Disk(), workspace.path("train.py"), workspace.path("run.sh")
    project = Project(disk)
    project.index(script)

    def after_change_to(name):
        assert script in project.changed(workspace.path(name))
        return batches(project.analyse(script))

    assert batches(project.analyse(script)) == [8]
    workspace.save("pyproject.toml", "[tool.steplint]\ndevices = 3\n")
    assert after_change_to("pyproject.toml") == [24]
    workspace.save("run.sh", "torchrun --nproc_per_node 2 train.py --output_dir o\n")
    assert after_change_to("run.sh") == [16]
    disk.open(Document.of_text(launcher, "torchrun --nproc_per_node 4 train.py --output_dir o\n"))
    assert after_change_to("run.sh") == [32]
    disk.close(launcher)
    (workspace.root / "run.sh").unlink()
    assert after_change_to("run.sh") == [24]


def test_a_new_caller_several_modules_away_reaches_the_run(workspace):
    workspace.write(STAGES)
    project, library = Project(Disk()), workspace.path("fit.py")
    for name in ("fit.py", "stage.py", "pipeline.py"):
        project.index(workspace.path(name))
    assert batches(project.analyse(library)) == [4]
    workspace.save("start.py", START)
    assert library in project.changed(workspace.path("start.py"))
    assert batches(project.analyse(library)) == [16]


def test_an_edit_to_an_unrelated_file_outdates_nothing_else(workspace):
    workspace.write(SCRIPT).save("notes.py", "x = 1\n")
    project, script = Project(Disk()), workspace.path("train.py")
    project.index(script)
    before = project.analyse(script)
    assert project.changed(workspace.path("notes.py")) == {workspace.path("notes.py")}
    assert project.analyse(script) is before
