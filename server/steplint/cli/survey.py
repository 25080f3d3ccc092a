"""Analyses the files and folders that a command was given."""

import argparse
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from steplint.cli.report import shown_path
from steplint.cli.terminal import Progress, print_error
from steplint.host.disk import Disk
from steplint.host.files.walk import walk
from steplint.host.parallel import forked_map
from steplint.model.files import Files, Unreadable
from steplint.model.finding import Finding
from steplint.model.run import Analysis, Run
from steplint.model.settings import Settings
from steplint.project.project import Project
from steplint.project.queries import files_used
from steplint.rules.registry import check, files_at_fault
from steplint.runs.facts.settings import SETTINGS_FILE
from steplint.runs.link.typed import command_document
from steplint.text.phrases import shortened
from steplint.text.source import Document, Language
from steplint.text.span import Span

_KINDS_READ = "Python, notebooks, YAML, JSON, shell scripts and Makefiles"

T = TypeVar("T")
R = TypeVar("R")


class Listed(NamedTuple):
    run: Run
    anchor: Span


class Survey(NamedTuple):
    project: Project
    analyses: Mapping[str, Analysis]  # by path
    files: int
    runs: list[Listed]
    findings: list[Finding]
    failed: bool  # a named file could not be read, or steplint itself failed


def add_path_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: this folder)")
    parser.add_argument(
        "--python",
        metavar="PATH",
        type=os.path.abspath,
        help="the project's interpreter, whose installed releases count",
    )
    parser.set_defaults(launch=[])
    parser.epilog = "A launch command may follow --, as in: -- torchrun --nproc_per_node 4 train.py"
    parser.add_argument(
        "--look-up",
        action="store_true",
        help="ask the Hugging Face Hub for datasets' sizes and models' configs",
    )


def survey(options: argparse.Namespace, flags: Settings) -> Survey:
    is_command = not all(map(os.path.exists, options.launch))
    command = command_document(options.launch, os.getcwd()) if is_command else None
    paths = [*options.paths, *([command.path] if command else options.launch)]
    given = list(dict.fromkeys(map(os.path.abspath, paths or ["."])))
    with Progress() as progress:
        disk = Disk(progress=progress.counting)
        disk.look_up_hub = options.look_up
        if command:
            disk.open(command)
        project = Project(disk, replace(flags, python=options.python))
        named = {path: _readable(path, disk) for path in given if not disk.is_folder(path)}
        files = list(dict.fromkeys(path for path in _expanded(given, disk, project) if named.get(path, True)))
        analyses = _analyses(files, set(named), project, disk, progress)
        runs = [listed for analysis in analyses for listed in _listed(analysis)]
        if command:  # which is no file, so its runs are listed in their files too
            sites = (
                (run, site) for run in project.analyse(command.path).runs for site in run.declaration.sites
            )
            runs[:0] = [Listed(run, site.anchor) for run, site in sites if site.anchor.path not in files]
        runs += _reached_only(analyses, set(named), project)
        analyses += map(project.analyse, _followed(analyses, project.files))
        checked = _each("Checking", disk, progress, partial(check, files=project.files), analyses)
        findings = [finding for found in checked for finding in found]
    findings, by_path = list(dict.fromkeys(findings)), {each.document.path: each for each in analyses}
    failures = [finding.message for finding in findings if finding.is_failure]
    if command and not by_path[command.path].runs:
        failures.append(
            f"{shortened(command.source().text)} is neither a path nor a command that starts a run."
        )
    for failure in failures:
        print_error(failure)
    return Survey(project, by_path, len(files), runs, findings, bool(failures) or not all(named.values()))


def _analyses(
    files: list[str], named: set[str], project: Project, disk: Disk, progress: Progress
) -> list[Analysis]:
    """Of the files that can have a run or a finding."""
    noteworthy = set(named)
    for path in progress.over(files, "Reading"):
        project.index_later(path)
        if _says_something(path, disk):
            noteworthy.add(path)
    project.evaluate(partial(_each, "Following", disk, progress))
    noteworthy |= project.in_runs()
    wanted = [path for path in files if path in noteworthy]
    return list(map(project.analyse, wanted))


def _each(
    verb: str, disk: Disk, progress: Progress, function: Callable[[T], R], items: Sequence[T]
) -> Iterator[R]:
    """On every core, unless that would ask the Hub the same thing several times."""
    results = (map if disk.look_up_hub else forked_map)(function, items)
    return (result for _, result in zip(progress.over(items, verb), results, strict=True))


def _followed(analyses: Sequence[Analysis], files: Files) -> list[str]:
    """The settings, configs and scripts that were not given, but may have findings for the given runs."""
    given = {analysis.document.path for analysis in analyses}
    found = {analysis.settings_file for analysis in analyses if analysis.settings_file}
    for analysis in analyses:
        if any(files_used(run.declaration, files) - given for run in analysis.runs):
            found |= files_at_fault(analysis, files)
    return sorted(found - given)


def _readable(path: str, disk: Disk) -> bool:
    document = disk.read(path)
    if isinstance(document, Unreadable):
        print_error(f"{shown_path(path)} cannot be read: {document.cause}")
    elif not _may_hold_runs(path, document.language):
        print_error(f"{shown_path(path)} was not checked: steplint finds runs in {_KINDS_READ}.")
    return isinstance(document, Document)


def _may_hold_runs(path: str, language: Language) -> bool:
    """Or settings."""
    others = (Language.MARKDOWN, Language.TOML, Language.OTHER)
    return language not in others or os.path.basename(path) == SETTINGS_FILE


def _expanded(paths: Sequence[str], disk: Disk, project: Project) -> Iterator[str]:
    for path in paths:
        if not disk.is_folder(path):
            yield path
            continue
        for found in walk(path, project.settings(path).exclude):
            if (
                Language.of(found) not in (Language.MARKDOWN, Language.TOML)
                or os.path.basename(found) == SETTINGS_FILE
            ):
                yield found


def _says_something(path: str, disk: Disk) -> bool:
    """Whether a file with no run may still have a finding. JSON that cannot be read is most likely data."""
    document = disk.read(path)
    if isinstance(document, Unreadable):
        return Language.of(path) is not Language.JSON
    return any("steplint" in source.text for source in document.sources)


def _listed(analysis: Analysis) -> list[Listed]:
    """A notebook may hold a run's command and also the cell that writes its script."""
    path = analysis.document.path
    sites = [
        (site.anchor, run)
        for run in analysis.runs
        for site in run.declaration.sites
        if site.anchor.path == path
    ]
    return [Listed(run, anchor) for anchor, run in sorted(sites, key=lambda site: site[0].order)]


def _reached_only(analyses: Sequence[Analysis], named: set[str], project: Project) -> Iterator[Listed]:
    """The runs of a named script that lie wholly in modules which were not given."""
    given = {analysis.document.path for analysis in analyses}
    for analysis in analyses:
        path = analysis.document.path
        if (
            path in named
            and not analysis.runs
            and analysis.document.language in (Language.PYTHON, Language.NOTEBOOK)
        ):
            for run in project.started_by(path):
                if not any(site.anchor.path in given for site in run.declaration.sites):
                    yield Listed(run, run.declaration.sites[0].anchor)
