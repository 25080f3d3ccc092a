"""The commands among which a user can choose for a script."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice

from steplint.launch.commands import documented_launches
from steplint.model.files import Files
from steplint.model.launch import Launch
from steplint.model.paths import folders_up
from steplint.model.run import Choice, Run
from steplint.runs.link.launching import launched
from steplint.runs.resolver import Resolver, identifier
from steplint.text.source import Document, Language

MAX_README_LEVELS = 4  # the script's folder, and those above it


def choose(
    document: Document, runs: list[Run], chosen: str | None, resolver: Resolver, files: Files
) -> tuple[tuple[Choice, ...], list[Run]]:
    """The choices for a file with these runs, and its runs with the chosen command's first."""
    path = document.path
    offered: dict[int, Choice] = {}
    first: list[Run] = []
    for run in runs:
        launch = run.declaration.launch
        if launch and launch.span.path != path and run.declaration.site(path):
            choice = offered.setdefault(id(launch), Choice(run.id, _label(launch), launch.span, False))
            if choice.id == chosen:
                first.append(run)
    for number, launch in enumerate(_documented_commands(document, files) if runs else ()):
        choice = Choice(identifier(path, "documented", number), _label(launch), launch.span, True)
        offered[id(launch)] = choice
        if choice.id == chosen:
            again = partial(launched, launch, files)
            first = resolver.runs(choice.id, again(), again)
    if first:
        runs = first + [
            run for run in runs if run.declaration.launch and all(run is not one for one in first)
        ]
    return tuple(offered.values()), runs


def _documented_commands(script: Document, files: Files) -> list[Launch]:
    """Those in its docstring, then those in READMEs from the nearest outwards."""
    if script.language is not Language.PYTHON:
        return []
    found = _commands_in(script, script.path, files)
    return found + files.cached(("readme commands", script.path), partial(_in_readmes, script.path, files))


def _label(launch: Launch) -> str:
    """Names a command by its place and launcher, as its words may hold a secret."""
    span = launch.span
    cell = "" if span.cell is None else f" cell {span.cell}"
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
    return [launch for launch in documented_launches(document, files) if launch.script == script]
