"""Settles each fact of a run: the first source that has it wins."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from steplint.frameworks.framework import Framework
from steplint.model.dataset import Dataset
from steplint.model.facts import Facts, Supplied
from steplint.model.finding import Finding, Fix, Severity
from steplint.model.launch import Workers
from steplint.model.release import LAST_PATCH, Release
from steplint.model.value import Certainty, Value, assumed, unknown
from steplint.runs.origins import RunOrigin
from steplint.text.phrases import number
from steplint.text.source import Edit
from steplint.trainer.releases import TRANSFORMERS, settle

Versions = Mapping[str, Value[Release]]


class Sources(NamedTuple):
    """From the strongest to the weakest."""

    flags: Supplied
    comments: Supplied
    own: Supplied
    settings: Supplied
    environment: Supplied

    def together(self) -> Supplied:
        return self.flags.over(self.comments.over(self.own.over(self.settings.over(self.environment))))


def settle_versions(framework: Framework, sources: Sources) -> Versions:
    found, versions = sources.together().versions, dict[str, Value[Release]]()
    # A library may cap those that it builds on, so the most specific is settled first.
    for library in reversed((TRANSFORMERS, *framework.requires)):
        release = found.get(library.name) or framework.newest_allowed(library.name, versions)
        versions[library.name] = settle(library, release)
    return dict(reversed(versions.items()))


def own_facts(workers: Workers, dataset: Dataset, settings: Supplied) -> Supplied:
    """What a run's files settle. An upper bound gives way to a setting that lies within it."""
    rows, count = dataset.rows, workers.count
    within_bound = (
        rows.certainty is Certainty.AT_MOST
        and settings.examples is not None
        and (settings.examples.value or 0) <= (rows.value or 0)
    )
    examples = rows if rows.known and not within_bound else None
    if count and count.known:
        return Supplied(examples, count, workers.parallel)
    return Supplied(examples)


def settle_facts(sources: Sources, versions: Versions, workers: Workers, dataset: Dataset) -> Facts:
    found = sources.together()
    devices, parallel = found.devices, found.parallel or "ddp"
    if not devices:
        why = workers.count or unknown(RunOrigin.NO_DEVICE_COUNT())
        devices, parallel = assumed(1, "devices", why.origin, why.span), found.parallel or workers.parallel
    several_likely = workers.several_likely and not found.devices
    examples = found.examples or dataset.rows
    return Facts(examples, devices, parallel, versions, several_likely, found.gpu_memory, found.length)


def contradictions(sources: Sources) -> Iterator[Finding]:
    """Comments that say something other than the run's own files."""
    comments, own = sources.comments, sources.own
    for name, said, found in (
        ("examples", comments.examples, own.examples),
        ("devices", comments.devices, own.devices),
    ):
        if said and found and said.value is not None and found.value is not None:
            if found.certainty is Certainty.EXACT and said.value != found.value:
                yield _contradiction(name, number(said.value), number(found.value), said, found)
            elif found.certainty is Certainty.AT_MOST and said.value > found.value:
                finding = _contradiction(
                    name, number(said.value), f"at most {number(found.value)}", said, found
                )
                yield replace(finding, fixes=())
    for library, release in comments.versions.items():
        installed = own.versions.get(library)
        if installed and installed.certainty is Certainty.EXACT and not _same(release.value, installed.value):
            yield _contradiction(library, str(release.value), str(installed.value), release, installed)


def _same(one: Release | None, other: Release | None) -> bool:
    if one and other and LAST_PATCH in (one.patch, other.patch):
        return one[:2] == other[:2]
    return one == other


def _contradiction(name: str, claim: str, truth: str, said: Value[object], found: Value[object]) -> Finding:
    assert said.span, "a comment's value has a place"
    message = (
        f"The comment says {name}={claim}, but the run's own files give {truth} ({found.origin}). "
        "The comment wins, so correct or remove it if it is out of date."
    )
    fix = Fix(f"Change to {name}={truth}", (Edit(said.span, truth.replace(",", "_")),))
    related = ((found.span, str(found.origin)),) if found.span else ()
    return Finding("contradicting-comment", Severity.WARNING, message, said.span, (fix,), related)
