"""Makefiles, launch.json, sweeps, a project's own commands and typed ones."""

import json
import shutil
import subprocess

import pytest

from steplint.host.disk import Disk
from steplint.launch.commands import find_launches
from steplint.launch.makefile import makefile_script
from steplint.runs.link.declarations import declare
from steplint.runs.link.typed import command_document
from steplint.text.source import Document

PROJECT = """
#- pyproject.toml
[project.scripts]
fit = "lab.cli:fit"
#- src/lab/__init__.py
#- src/lab/cli.py
from transformers import HfArgumentParser, Trainer, TrainingArguments

def fit():
    (args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
    Trainer(args=args).train()

def smoke():
    Trainer(args=TrainingArguments("o", per_device_train_batch_size=99)).train()

if __name__ == "__main__":
    smoke()
#- train.py
from transformers import HfArgumentParser, Trainer, TrainingArguments
(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
Trainer(args=args).train()
"""
SIZE = "--per_device_train_batch_size"
RECIPE = "stage: sft\ndo_train: true\nper_device_train_batch_size: {}\n"

MAKEFILES = [
    ("N = 2\nN += 3\nall:\n\t@python t.py $(N) ${N}\n", ["2", "3", "2", "3"]),
    ("A = $(B)\nB = 1\nC := $(B)\nB = 2\nB ?= 3\nall: ; python t.py $A $(C)\n", ["2", "1"]),
    ("N = 1 # one\nall: N = 4\nall:\n\t-python t.py $(N) \\\n\t  5\n", ["4", "5"]),
    ("F = --a 1 \\\n  --b 2\nP := python\nall:\n\t$(P) t.py $(F)\n", ["--a", "1", "--b", "2"]),
    ("export N = 6\nall:\n\tM=1\n\tpython t.py $$N $${M:-7}\n", ["6", "7"]),
    (".ONESHELL:\nall:\n\tM=1\n\tpython t.py $${M:-7}\n", ["1"]),
    ("override N = 1\nN = 2\nall:\n\tfor i in 8; do python t.py $(N) $$i; done\n", ["1", "8"]),
    ("N = 1\nifeq ($(N),1)\nN = 2\nendif\nall:\n\tpython t.py $(N)\n", [None]),
    ("N = 1\n-include local.mk\nM = 2\nall:\n\tpython t.py $(M) $(N)\n", ["2", None]),
    ("N = 1\nall: N = 2\nall: fit\nfit:\n\tpython t.py $(N)\n", [None]),
    ("N != echo 3\nall:\n\tpython t.py $(N) $(shell echo 4)\n", [None, None]),
    ("define N\n3\nendef\nall:\n\tpython t.py $(N)\n", [None]),
]


@pytest.mark.parametrize(("text", "words"), MAKEFILES)
def test_a_makefiles_words_are_those_of_make_or_unknown(workspace, text, words):
    source = Document.of_text(workspace.save("Makefile", text).path("Makefile"), text).source()
    (launch,) = find_launches(makefile_script(source), Disk(), ())
    assert [word.value.value for word in launch.words] == words
    if shutil.which("make") and shutil.which("sh") and None not in words:
        workspace.save("python", '#!/bin/sh\necho "$@"\n').root.joinpath("python").chmod(0o755)
        path = {"PATH": f"{workspace.root}:/usr/bin:/bin"}
        made = subprocess.run([shutil.which("make"), "-s"], cwd=workspace.root, env=path, capture_output=True)
        assert made.stdout.decode().split()[1:] == words


def test_a_makefiles_run_stands_at_its_recipe(workspace):
    text = f"RUN = torchrun --nproc_per_node 2\nSIZE ?= 3\n\nfit:\n\t$(RUN) train.py {SIZE} $(SIZE)\n"
    run = workspace.write(PROJECT).save("Makefile", text).run("Makefile")
    assert (run["line"], run["effective_batch_size"]["value"]) == (5, 6)
    assert "unless $SIZE is set" in run["per_device_batch_size"]["origin"]


def test_launch_json(workspace):
    common = {"type": "debugpy", "env": {"CUDA_VISIBLE_DEVICES": "0,1"}}
    configurations = [
        common | {"program": "${workspaceFolder}/train.py", "args": [SIZE, "3", "--run_name", "it's"]},
        common | {"module": "torch.distributed.run", "args": f"--nproc_per_node 4 train.py {SIZE}=3"},
        common | {"program": "../train.py", "cwd": "${workspaceFolder}/src", "args": [SIZE, "${input:size}"]},
        {"type": "node", "program": "train.py"},
    ]
    lines = ",\n".join(map(json.dumps, configurations))
    workspace.write(PROJECT).save(".vscode/launch.json", f'// mine\n{{"configurations": [\n{lines},\n]}}')
    runs = workspace.runs(".vscode/launch.json")
    found = [(run["line"], run["effective_batch_size"]["value"]) for run in runs if "json" in run["path"]]
    assert found == [(3, 6), (4, 12), (5, None)]
    assert not [
        each for each in workspace.findings(".vscode/launch.json") if each["rule"] == "unreadable-file"
    ]


@pytest.mark.parametrize(
    "command",
    [
        "fit",
        "uv run --no-sync fit",
        "torchrun --no-python fit",
        "uv run --directory src -m train",
        'docker run -v "$PWD":/app -w /app image python /app/train.py',
    ],
)
def test_the_projects_script_is_found(workspace, command):
    workspace.write(PROJECT).save("run.sh", f"{command} {SIZE} 3")
    (run,) = workspace.analyse("run.sh")[0].runs
    assert (run.declaration.trainer is not None, run.plan.per_device_batch_size.value) == (True, 3)


@pytest.mark.parametrize(
    "options",
    ["--with 'peft,transformers==4.51.3'", "--with-requirements old.txt", "-w transformers==4.51.3"],
)
def test_uv_installs_for_its_command_alone(workspace, options):
    workspace.write(PROJECT).save("old.txt", "# old\ntransformers==4.51.3\n")
    workspace.save("run.sh", f"uv run {options} train.py\npython train.py {SIZE} 1")
    first, second = (run for run in workspace.runs("run.sh") if run["path"] == "run.sh")
    assert first["versions"]["transformers"] == "4.51.3"
    assert "transformers" in second["assumes"]


def test_a_loop_over_a_glob_gives_a_run_for_each_file(workspace):
    workspace.save("recipes/a.yaml", RECIPE.format(2)).save("recipes/b.yaml", RECIPE.format(4))
    workspace.save("jobs/run.sh", 'for each in recipes/*.yaml; do llamafactory-cli train "$each"; done')
    runs = workspace.save(".git/HEAD", "").runs("jobs/run.sh")
    assert [run["per_device_batch_size"]["value"] for run in runs if run["path"] == "jobs/run.sh"] == [2, 4]


def test_a_config_that_the_code_names_may_be_rewritten_too(workspace):
    workspace.write("""
        import yaml
        from transformers import TrainingArguments
        TrainingArguments(**yaml.safe_load(open("a.yaml")))
        #- a.yaml
        per_device_train_batch_size: 2
        #- run.sh
        python train.py
        sed -i s/2/4/ a.yaml
        python train.py
    """)
    assert [run.plan.per_device_batch_size.value for run in workspace.analyse("run.sh")[0].runs] == [2, None]


@pytest.mark.parametrize("command", ["", "command: ['${env}', python3, '${program}', '${args_no_equals}']"])
def test_a_sweep_lists_its_candidates(workspace, command):
    workspace.write(PROJECT).write(f"""
        #- sweep.yaml
        program: train.py
        method: grid
        parameters:
          per_device_train_batch_size: {{values: [8, 16]}}
          gradient_accumulation_steps: {{value: 2}}
          num_train_epochs: {{min: 1, max: 5}}
        {command}
    """)
    (run,) = workspace.analyse("sweep.yaml")[0].runs
    size = run.declaration.launch.flags.get("per_device_train_batch_size")
    assert (size.known, [each.value for each in size.candidates]) == (False, [8, 16])
    assert (run.plan.gradient_accumulation_steps.value, run.plan.epochs.known) == (2, False)


def test_a_typed_command_is_not_expanded_again(workspace):
    words = ["CUDA_VISIBLE_DEVICES=0, 1", "python", "train.py", "--run_name", "$(a) 'b' *", f"{SIZE}=3"]
    (found,) = declare(command_document(words, str(workspace.write(PROJECT).root)), Disk()).declarations
    assert found.launch.workers.count.value == 2
    assert [word.value.value for word in found.launch.words] == words[3:]


@pytest.mark.parametrize(
    "default",
    [
        "${DS:-ds.json}",
        "${1:-ds.json}",
        '"${DS:-$(cd "$(dirname "$0")" && pwd)/ds.json}"',
        "${DS:-$ROOT/ds.json}",
    ],
)
def test_a_deepspeed_config_is_found_through_a_variables_default(workspace, default):
    workspace.write(PROJECT).save(
        "ds.json", '{"train_batch_size": "auto", "zero_optimization": {"stage": 2}}'
    )
    workspace.save("run.sh", f"DS={default}\ndeepspeed --num_gpus 2 train.py --deepspeed $DS {SIZE} 3")
    analysis = workspace.analyse("ds.json")[0]
    assert [run.plan.effective_batch_size.value for run in (*analysis.runs, *analysis.related)] == [6]
