"""The files that are measured. `NUMBER` in a text stands for what each edit changes."""

import ast
import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from textwrap import dedent

SCRIPT, _LAUNCHED, _LAUNCHER, _SETTINGS = (
    (Path(__file__).parent / "projects" / f"{name}.txt").read_text(encoding="utf-8")
    for name in ("script", "launched", "launcher", "settings")
)
ACCUMULATION = 4  # as in the script; the launchers have 2 on 2 GPUs

_HELPERS = SCRIPT[SCRIPT.index("def seed_everything") : SCRIPT.index("# MORE")]
_HELPER_NAMES = "|".join(re.findall(r"^(?:def|class) (\w+)", _HELPERS, re.MULTILINE))
_ROW = json.dumps({"text": "My parcel never came, and nobody answers. " * 12, "topic": "delivery"}) + "\n"
_THIN_SCRIPT = """\
from transformers import HfArgumentParser, Trainer, TrainingArguments

args, others = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses(return_remaining_strings=True)
Trainer(model=build_model(others), args=args, train_dataset=load_data(others), eval_dataset=held_out).train()
"""


def edited(text: str, number: int) -> str:
    return text.replace("NUMBER", str(number))


def tuned_script() -> str:
    """The script in which an edit changes one number and nothing else. ty shows it as the type of `size`."""
    text = SCRIPT.replace("_NUMBER", "").replace("size=NUMBER", "size=size")
    return text.replace("    mark(1)\n", "    mark(1)\n    batch = NUMBER\n    size = batch\n")


def real_script(path: Path) -> str:
    """Somebody's script, with lines below its Trainer whose edits show in every server's answer."""
    text = path.read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Assign) and (made := re.match(r"(\w+) = [\w.]*Trainer\(", ast.unparse(node))):
            added = (
                "def mark(edit_NUMBER): undefined_NUMBER",
                "mark(1)",
                f"{made[1]}.args.max_steps = NUMBER",
            )
            lines = text.split("\n")
            lines[node.end_lineno : node.end_lineno] = [" " * node.col_offset + line for line in added]
            return "\n".join(lines)
    raise ValueError(f"{path} assigns no Trainer")


def long_script(lines: int) -> str:
    """The script with renamed copies of its helpers."""
    copies = (lines - SCRIPT.count("\n")) // _HELPERS.count("\n") + 1
    return SCRIPT.replace("# MORE", "".join(map(_helpers, range(copies))))


def notebook_cells(count: int) -> list[str]:
    """The script with a cell for each definition, and `main` laid out in cells of its own."""
    definitions, _, main = long_script(count * 30).partition("def main():\n")
    steps = dedent(main.partition("if __name__")[0]).strip().split("\n\n")
    mark = next(number for number, step in enumerate(steps) if step.startswith("def mark"))
    steps[mark : mark + 2] = ["\n\n".join(steps[mark : mark + 2])]
    return definitions.split("\n\n\n")[: count - len(steps)] + steps


def _plain_module() -> str:
    """Ordinary code with no training run."""
    return "def mark(edit_NUMBER): ...\n" + re.sub("Trainer|trainer", "Runner", _helpers(0) + _helpers(1))


def project(folder: Path, data_bytes: int = 4_000_000, modules: int = 0) -> Path:
    if not (folder / "train.py").exists():
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").touch()
        with (folder / "tickets.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(_ROW * 1000 for _ in range(max(data_bytes // len(_ROW) // 1000, 1)))
        for number in range(modules):
            module = folder / f"package_{number // 100}" / f"module_{number}.py"
            module.parent.mkdir(exist_ok=True)
            module.write_text(edited(_plain_module(), number), encoding="utf-8")
        (folder / "train.py").write_text(edited(SCRIPT, 1), encoding="utf-8")
    return folder


def estimated_project(folder: Path) -> tuple[Path, str]:
    """The script beside its model's config, and with all else that an estimate of its memory needs."""
    script = SCRIPT.replace("bf16=has_bf16", "bf16=True")
    config = json.dumps({"model_type": "distilbert"})
    return _with_files(folder, {"distilbert-base-uncased/config.json": config}), script


def launched_project(folder: Path, launchers: int) -> tuple[Path, str]:
    """A script of 1,000 lines that takes flags, with the shell scripts that start it."""
    calls = "".join(
        f"    seed_everything_{copy}(training_args.seed)\n    describe_machine_{copy}()\n"
        for copy in range(3)
    )
    script = _LAUNCHED.replace("# MORE", "".join(map(_helpers, range(3)))).replace("# CALLS\n", calls)
    script = script.replace("# MODEL FIELDS\n", _fields("model", 32)).replace(
        "# DATA FIELDS\n", _fields("data", 32)
    )
    return _with_files(folder, {**_launchers(launchers), "train.py": edited(script, 1)}), script


def sweep_project(folder: Path, launchers: int) -> Path:
    """A short script that a great many shell scripts start."""
    return _with_files(folder, {**_launchers(launchers), "train.py": _THIN_SCRIPT})


def modular_project(folder: Path) -> tuple[Path, str]:
    """A short script that imports its settings and its helpers from a package of ten modules."""
    imports = SCRIPT[SCRIPT.index("import argparse") : SCRIPT.index("LABELS = ")]
    header = f"{imports}from tickets.settings import ACCUMULATION, LABEL_IDS, LABELS, OPTIONS\n"
    parts = {f"tickets/part_{copy}.py": header + _helpers(copy) for copy in range(8)}
    exports = "".join(f"from tickets.part_{copy} import *\n" for copy in range(8))
    main = SCRIPT[SCRIPT.index("def main") :].replace("read_options()", "OPTIONS")
    names = iter(range(100))
    main = re.sub(rf"\b({_HELPER_NAMES})(?=\()", lambda name: f"helpers.{name[1]}_{next(names) % 8}", main)
    script = f"{header}from tickets import helpers\n\n\n{main}"
    settings = _SETTINGS.replace("# FIELDS\n", _fields("option", 20))
    package = {"tickets/__init__.py": "", "tickets/helpers.py": exports, "tickets/settings.py": settings}
    return _with_files(folder, {**parts, **package, "train.py": edited(script, 1)}), script


def notebooks(folder: Path, count: int) -> Path:
    """Training notebooks of 25 cells with saved output, no two with the same code."""
    output = {"output_type": "stream", "name": "stdout", "text": ["{'loss': 0.5, 'epoch': 0.1}\n"] * 20}

    def notebook(number: int) -> str:
        sources = (f"{edited(cell, number % 64 + 1)}\n# {number}" for cell in notebook_cells(25))
        cells = [
            {"cell_type": "code", "source": text.splitlines(True), "outputs": [output]} for text in sources
        ]
        return json.dumps({"nbformat": 4, "cells": cells}, indent=1)

    return _with_files(folder, {f"notebooks/{number}.ipynb": notebook(number) for number in range(count)})


def transformers_source(folder: Path) -> Path:
    """The newest release's source distribution, unpacked."""
    if not any(folder.glob("transformers-*/")):
        download = ["download", "--quiet", "--no-deps", "--no-binary=transformers", "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", *download, "transformers"], check=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
    return next(path for path in folder.glob("transformers-*") if path.is_dir())


def _with_files(folder: Path, texts: dict[str, str]) -> Path:
    for name, text in texts.items():
        path = project(folder) / name
        path.parent.mkdir(exist_ok=True)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    return folder


def _launchers(count: int) -> dict[str, str]:
    return {f"scripts/run_{number:04}.sh": edited(_LAUNCHER, number + 1) for number in range(count)}


def _fields(prefix: str, count: int) -> str:
    """Options that the run does not use, as real scripts have dozens."""
    return "".join(
        f"    {prefix}_{number}: int = field(\n        default={number},\n"
        f'        metadata={{"help": "Option {number} of the {prefix}."}},\n    )\n'
        for number in range(count)
    )


def _helpers(copy: int) -> str:
    return re.sub(rf"\b({_HELPER_NAMES})\b", rf"\1_{copy}", _HELPERS)
