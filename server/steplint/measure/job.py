"""How to start a run under the probe: one process, with no launcher."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from steplint.environment.installed import find_interpreter
from steplint.environment.kernels import kernel_environment
from steplint.frameworks.manifests import MANIFESTS
from steplint.frameworks.registry import framework_for
from steplint.measure.cells import cell_name, code_cells
from steplint.measure.dataflow import SETTINGS
from steplint.measure.digests import PLACEMENT
from steplint.model.files import Files
from steplint.model.launch import Launch
from steplint.model.paths import working_folders
from steplint.model.run import Run
from steplint.text.source import Document, Language

PROBE_FOLDER = os.path.join(os.path.dirname(__file__), "site")

_ARGUMENTS = sorted((SETTINGS - {"run_name", "report_to"}) | {"max_length", "max_seq_length", "packing"})
_MAY_BE_UNKNOWN = re.compile(r"--(output[_-]dir|logging[_-]dir|run[_-]name)$")
_ONE_PROCESS = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1"}


class MeasureError(Exception):
    """Its message says why nothing was measured."""


class Job(NamedTuple):
    words: tuple[str, ...]  # for the interpreter
    directory: str
    variables: Mapping[str, str]
    request: Mapping[str, object]  # for the probe


def interpreter_for(document: Document, named: str | None, selected: str | None, files: Files) -> str | None:
    """The one that is `named` for this once; else a notebook's kernel; else the project's."""
    is_notebook = document.language is Language.NOTEBOOK and not named
    kernel = kernel_environment(document, selected, files) if is_notebook else None
    python = named or (kernel.python if kernel else None) or selected
    return find_interpreter(os.path.dirname(document.path), python, files)


def job_for(run: Run, earlier: Sequence[Run] | None, root: str, files: Files) -> Job:
    """`earlier` are the runs before it in its file. Without them, the first Trainer that trains is taken."""
    start, launch = run.start.path, run.declaration.launch
    cells: list[tuple[str, str]] = []
    variables: dict[str, str] = {}
    if launch:
        words, directory, variables = (
            (*_program(launch), *_words(launch)),
            launch.directory,
            _variables(launch),
        )
    elif not isinstance(document := files.read(start), Document):
        raise MeasureError(f"{os.path.basename(start)} cannot be read: {document.cause}.")
    elif document.language is Language.NOTEBOOK:
        cells = [(cell_name(start, source.cell), code) for source, code in code_cells(document)]
        words, directory = ("-m", "steplint_probe", start), os.path.dirname(start)
    elif document.language is Language.PYTHON:
        words, directory = (start,), _working_folder(document, files)
    elif command := framework_for(run).command(run.declaration, start):
        words, directory = ("-m", "steplint_probe", *command), _working_folder(document, files)
    else:
        raise MeasureError(
            f"No script or command in sight reads {os.path.basename(start)}. "
            "Give the command: steplint measure -- python train.py ..."
        )
    output = run.declaration.arguments.text("output_dir").value
    request = {
        "start": start,
        "root": root,
        "cells": cells,
        "trainer": None if earlier is None else _trainer(run, earlier),
        "output_folders": [output] if output else [],
        "arguments": _ARGUMENTS,
        "libraries": {name: library.package for name, library in MANIFESTS.libraries.items()},
    }
    return Job(words, directory, variables, request)


def _program(launch: Launch) -> tuple[str, ...]:
    if launch.program.endswith(".py"):
        return (launch.script or launch.program,)
    is_command = not launch.launcher or launch.program in MANIFESTS.commands
    return ("-m", "steplint_probe", launch.program) if is_command else ("-m", launch.program)


def _words(launch: Launch) -> Iterator[str]:
    flag = ""
    for word in launch.words:
        text, name = word.value.value, (word.sides[0].value.value or "") if word.sides else None
        if text is None and not _MAY_BE_UNKNOWN.match(name or flag):
            raise MeasureError(
                f"A word of the command on line {word.span.line + 1} is not known: {word.value.origin}. "
                "Give the command in full: steplint measure -- python train.py ..."
            )
        flag = text if text is not None else f"{name}=steplint-output" if name else "steplint-output"
        yield flag


def _variables(launch: Launch) -> dict[str, str]:
    given = {name: each.value for name, each in launch.environment.items() if not PLACEMENT.fullmatch(name)}
    is_distributed = launch.launcher not in ("", "python")
    known = {name: value for name, value in given.items() if value is not None}
    return {**known, **(_ONE_PROCESS if is_distributed else {})}


def _working_folder(document: Document, files: Files) -> str:
    """Of the file's folder and those above it, the nearest in which most of the paths that it names exist."""
    names = set(re.findall(r"[\w.-]+(?:/[\w.-]+|\.[a-z]{3,7}\b)+", document.source().text))

    def found_in(folder: str) -> int:
        paths = [os.path.normpath(os.path.join(folder, name)) for name in names]
        return sum(files.is_file(path) or files.is_folder(path) for path in paths if path != document.path)

    return max(working_folders(os.path.dirname(document.path), files), key=found_in)


def _trainer(run: Run, earlier: Sequence[Run]) -> dict[str, object] | None:
    if not (trainer := run.declaration.trainer):
        return None
    span, launch = trainer.span, run.declaration.launch
    before = [each.declaration for each in earlier if each.declaration.launch == launch]
    return {
        "file": cell_name(span.path, span.cell),
        "first_line": span.line + 1,
        "last_line": span.end_line + 1,
        "after": sum(bool(each.trainer and each.trainer.span == span) for each in before),
    }


def reached(runs: Sequence[Run], places: Sequence[tuple[str, int]]) -> Run:
    """Among one command's runs, the one whose Trainer was built at these lines."""
    for run in runs:
        span = run.declaration.trainer.span if run.declaration.trainer else None
        lines = (line for name, line in places if span and name == cell_name(span.path, span.cell))
        if span and any(span.line < line <= span.end_line + 1 for line in lines):
            return run
    if untraced := [run for run in runs if not run.declaration.trainer or len(runs) == 1]:
        return untraced[0]
    raise MeasureError("The Trainer that started is not one that steplint found. Choose one with --run.")
