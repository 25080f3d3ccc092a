"""The commands among which a user can choose for a script."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from steplint.model.files import Files
from steplint.model.launch import Launch
from steplint.model.paths import folders_up
from steplint.model.run import Choice, Run
from steplint.project.queries import Queries, runs_of_command
from steplint.runs.resolver import identifier
from steplint.text.source import Document, Language

MAX_README_LEVELS = 4  # the script's folder, and those above it
_RUN_NUMBERS_APART = 1_000  # so that a documented command's runs share no number with the script's own


def choices_for(document: Document, runs: Sequence[Run], files: Files) -> tuple[Choice, ...]:
    """The commands in other files that start these runs, and then those that are only documented."""
    path = document.path
    numbered = _documented(document, files) if runs else {}
    in_docs = {identifier(path, first): launch for first, launch in numbered.items()}
    offered: dict[str, Choice] = {}
    for run in runs:
        launch = run.declaration.launch
        if launch and run.choice and launch.span.path != path and run.choice not in in_docs:
            choice = Choice(run.choice, _label(launch), launch.span, False, launch.script or _config_of(run))
            offered.setdefault(run.choice, choice)
    others = (Choice(key, _label(launch), launch.span, True, path) for key, launch in in_docs.items())
    return (*offered.values(), *others)


def chosen_first(runs: Sequence[Run], chosen: Mapping[str, str]) -> tuple[list[Run], str | None]:
    """The runs in the order to show them, and the latest choice that bears on them."""
    ranks = {choice: rank for rank, choice in enumerate(reversed(list(chosen.values())))}
    ordered = sorted(runs, key=lambda run: ranks.get(run.choice or "", len(ranks)))
    return ordered, ordered[0].choice if ordered and ordered[0].choice in ranks else None


def documented_runs(script: str, choice: str, queries: Queries) -> list[Run]:
    """Those of a chosen command, if it is one from a docstring or a README."""

    def compute() -> list[Run]:
        document = queries.files.read(script)
        commands = _documented(document, queries.files) if isinstance(document, Document) else {}
        for first, launch in commands.items():
            if identifier(script, first) == choice:
                return runs_of_command(launch, script, queries.resolver, queries.files, first)
        return []

    return queries.files.cached(("documented runs", script, choice), compute)


def _documented(script: Document, files: Files) -> dict[int, Launch]:
    """By its first run's number: each command in its docstring, then in READMEs from the nearest outwards."""
    if script.language is not Language.PYTHON:
        return {}
    found = _commands_in(script, script.path, files)
    found += files.cached(("readme commands", script.path), partial(_in_readmes, script.path, files))
    return {_RUN_NUMBERS_APART * number: launch for number, launch in enumerate(found, 1)}


def _config_of(run: Run) -> str:
    """What a framework's own command runs, in place of a script."""
    return min(run.declaration.sites, key=lambda site: site.role).anchor.path


def _label(launch: Launch) -> str:
    """Names a command by its place and launcher, as its words may hold a secret."""
    span = launch.span
    cell = "" if span.cell is None else f" cell {span.cell + 1}"
    return f"{launch.launcher or launch.program} in {os.path.basename(span.path)}{cell} line {span.line + 1}"


def _in_readmes(script: str, files: Files) -> list[Launch]:
    return [launch for readme in _readmes(script, files) for launch in _commands_in(readme, script, files)]


def _readmes(script: str, files: Files) -> Iterator[Document]:
    for folder in islice(folders_up(os.path.dirname(script)), MAX_README_LEVELS):
        names = files.entries(folder)
        for name in names:
            if name.lower() == "readme.md" and isinstance(
                readme := files.read(os.path.join(folder, name)), Document
            ):
                yield readme
        if ".git" in names:
            return


def _commands_in(document: Document, script: str, files: Files) -> list[Launch]:
    stem, text = os.path.splitext(os.path.basename(script))[0], document.source().text
    if f"{stem}.py" not in text and not ("-m " in text and stem in text):
        return []
    from steplint.runs.link.launching import documented  # the first hint of a plain script needs no shell

    return [launch for launch in documented(document, files) if launch.script == script]
