"""`steplint measure`."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from threading import Event

from steplint.cli.facts import add_fact_flags, supplied_by
from steplint.cli.report import print_report, run_json, shown_path
from steplint.cli.summary import run_lines
from steplint.cli.terminal import FAILURE, print_error
from steplint.host.disk import Disk
from steplint.host.measuring import Measurer, Outcome
from steplint.measure.job import MeasureError, interpreter_for
from steplint.model.files import Unreadable
from steplint.model.run import Run
from steplint.model.settings import Settings
from steplint.project.project import Project
from steplint.runs.facts.measured import misreadings
from steplint.runs.link.typed import command_document
from steplint.text.phrases import counted, number
from steplint.text.source import Document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a script, notebook, launcher or recipe")
    parser.set_defaults(launch=[])
    parser.add_argument(
        "--python", metavar="PATH", type=_interpreter, help="the interpreter (default: the project's)"
    )
    parser.add_argument("--run", metavar="N", help="which of the file's runs: its number from 1, or its id")
    parser.add_argument(
        "--load-model",
        action="store_true",
        help="load the real weights, for code that uses them before training",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_fact_flags(parser)


def _interpreter(text: str) -> str:
    """A bare name is looked for on PATH."""
    return os.path.abspath(text) if os.path.dirname(text) or os.path.exists(text) else text


def run(options: argparse.Namespace) -> int:
    flags = Settings(supplied_by(options), python=options.python)
    try:
        document = _start(options)
        outcome = _measure(document, options, flags)
    except MeasureError as error:
        print_error(str(error))
        return FAILURE
    start = outcome.run.start
    runs = _project(document, flags).started_by(start.path)
    now = runs[start.number] if start.number < len(runs) else outcome.run
    anchor = now.declaration.sites[0].anchor
    if options.format == "json":
        print_report([run_json(now, anchor)], differences=list(misreadings(outcome.run, outcome.measurement)))
        return 0
    print("\n".join(run_lines(now, anchor)), end="\n\n")
    for sentence in (
        *_seen(outcome),
        *misreadings(outcome.run, outcome.measurement),
        f"Written to {shown_path(outcome.lock)}.",
    ):
        print(sentence)
    if others := [str(each.start.number + 1) for each in runs if not each.measurement]:
        print(f"Not measured: {counted(len(others), 'other run')}. The next is --run {others[0]}.")
    return 0


def _start(options: argparse.Namespace) -> Document:
    is_command = not all(map(os.path.exists, options.launch))
    paths = [*options.paths, *([] if is_command else options.launch)]
    if len(paths) + is_command != 1:
        raise MeasureError("Name one file, or give one command after --.")
    if is_command:
        return command_document(options.launch, os.getcwd())
    if isinstance(document := Disk().read(os.path.abspath(paths[0])), Unreadable):
        raise MeasureError(f"{shown_path(document.path)} cannot be read: {document.cause}")
    return document


def _project(start: Document, flags: Settings) -> Project:
    disk = Disk()
    if not disk.is_file(start.path):
        disk.open(start)
    return Project(disk, flags)


def _measure(document: Document, options: argparse.Namespace, flags: Settings) -> Outcome:
    project, folder, disk = _project(document, flags), os.path.dirname(document.path), Disk()
    if not (runs := project.started_by(document.path)):
        raise MeasureError(f"No training run was found in {shown_path(document.path)}, so it was not run.")
    if not (python := interpreter_for(document, flags.python, project.settings(folder).python, disk)):
        raise MeasureError("No Python was found. Name the project's with --python.")
    cancelled = Event()
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: cancelled.set())
    return Measurer(python, _show, cancelled, options.load_model).measure(runs, _chosen(runs, options.run))


def _chosen(runs: list[Run], wanted: str | None) -> Run | None:
    found = next((run for run in runs if wanted in (run.id, str(run.start.number + 1))), None)
    if wanted and not found:
        raise MeasureError(f"There is no run {wanted}: the file has {counted(len(runs), 'run')}.")
    return found


def _show(output: bytes) -> None:
    """The script's output keeps clear of the report."""
    sys.stderr.write(output.decode(errors="replace"))
    sys.stderr.flush()


def _seen(outcome: Outcome) -> Iterator[str]:
    measurement = outcome.measurement
    if measurement.examples is None:
        yield "The training data is a stream, which has no length."
    if measurement.evaluation_examples is not None:
        yield f"The evaluation data has {counted(measurement.evaluation_examples, 'example')}."
    if length := measurement.length:
        mean, longest = counted(length["mean"], "token"), number(length["longest"])
        yield f"An example has {mean} on average, and at most {longest}."
