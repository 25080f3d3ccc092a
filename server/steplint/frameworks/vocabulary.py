"""The keys of frameworks. `scripts/generate_vocabulary.py` writes each `keys.tsv` from the newest release."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from steplint.model.manifest import Library
from steplint.model.run import Run
from steplint.model.value import Certainty


class Option(NamedTuple):
    """A key that a framework adds to the Trainer's, or gives another default."""

    type: str  # as Python writes it
    default: str | None  # as Python writes it; None when there is none
    choices: tuple[str, ...] = ()
    meaning: str = ""  # only for the keys that bear on batches and steps
    nested: "Mapping[str, Option]" = MappingProxyType({})  # the keys of its mapping, or of those in its list


class Vocabulary(NamedTuple):
    """The keys that a framework's recipes and commands accept."""

    options: Mapping[str, Option]
    inherits: str | None  # the class of transformers or TRL whose arguments count too
    strict: bool = False  # it refuses a key that it does not know
    closed: bool = False  # it is strict, and `options` is complete for this release


def is_complete_for(library: Library, run: Run) -> bool:
    """Other releases have other keys."""
    release = run.facts.versions[library.name]
    return release.certainty is Certainty.EXACT and release.value == library.newest


def table_of(folder: str) -> Path:
    return Path(__file__).with_name(folder) / "keys.tsv"


@cache
def options(folder: str) -> Mapping[str, Option]:
    # The tables are part of the program, like its modules, so they do not go through `Files`.
    rows = (line.split("\t") for line in table_of(folder).read_text(encoding="utf-8").splitlines())
    sections: defaultdict[str, dict[str, Option]] = defaultdict(dict)
    for path, kind, default, choices, meaning in rows:
        section, _, name = path.rpartition(".")
        sections[section][name] = Option(
            kind, default or None, tuple(choices.split()), meaning, sections[path]
        )
    return sections[""]
