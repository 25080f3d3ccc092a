"""Edits that supply a fact, where it holds for the run that it is meant for."""

from collections.abc import Iterator
from dataclasses import replace

from steplint.ide.commands import PLACEHOLDER
from steplint.launch.edits import device_count_edits
from steplint.model.declaration import Role
from steplint.model.finding import Fix
from steplint.model.origin import WRITTEN
from steplint.model.run import Analysis, Run
from steplint.rules.proof import Prover, UnprovenError
from steplint.runs.facts.comments import fact_edit
from steplint.runs.facts.supplied import read_fact
from steplint.text.source import Document, Edit

_OF_THE_LAUNCH = ("devices", "parallel")


def set_fact(prover: Prover, run: Run, name: str, value: str, title: str = "") -> Fix:
    """Raises UnprovenError, which says what to do instead."""
    title = title or f"Set {name}"
    comments = list(_comments(prover, run, name, value))
    if value == PLACEHOLDER and comments:
        return prover.titled(Fix(title, (comments[0],)))  # it promises nothing until it is filled in
    supplied = None if value == PLACEHOLDER else read_fact(name, value, WRITTEN)
    count = supplied and (supplied.devices or supplied.examples)
    ways: list[tuple[Edit, ...]] = [(comment,) for comment in comments]
    if name == "devices" and count and count.value and (launch := run.declaration.launch):
        # A comment that contradicts the command is not proven, so the command itself then changes.
        stale = (Edit(run.comments[name], value),) if name in run.comments else ()
        ways += [(*edits, *stale) for edits in device_count_edits(launch, count.value, prover.files)]
    if not ways:
        raise UnprovenError(f"JSON has no comments. Set {name} under [tool.steplint] in pyproject.toml.")
    numbers = {name: count.value} if count else {}
    try:
        fixes = (Fix(title, edits, numbers=numbers, supplies_fact=True) for edits in ways)
        return prover.first(fixes, run, lambda other: _shares(name, run, other))
    except UnprovenError as error:
        raise UnprovenError(f"{name}={value} was not written. {error}") from None


def _comments(prover: Prover, run: Run, name: str, value: str) -> Iterator[Edit]:
    """The one in force, and then a new one in each of the run's files, the open one first."""
    analysis, sites = prover.analysis, run.declaration.sites
    if name in run.comments:
        yield Edit(run.comments[name], value)
    if name in _OF_THE_LAUNCH and run.declaration.launch:
        sites = tuple(site for site in sites if site.role is Role.LAUNCHER)
    own = analysis.document
    for site in sorted(sites, key=lambda site: (site.anchor.path != own.path, -site.role)):
        document = own if site.anchor.path == own.path else prover.files.read(site.anchor.path)
        if isinstance(document, Document):
            commented = analysis if document is own else Analysis(document, analysis.settings)
            if edit := fact_edit(document, commented, replace(run, comments={}), name, value):
                yield edit


def _shares(name: str, run: Run, other: Run) -> bool:
    """Whether the fact is as true of the other run."""
    if name in _OF_THE_LAUNCH:
        mine, theirs = run.declaration.launch, other.declaration.launch
        return (mine and mine.span) == (theirs and theirs.span)
    return name != "examples" or run.dataset.identity == other.dataset.identity
