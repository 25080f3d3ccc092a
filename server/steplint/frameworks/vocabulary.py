"""The keys of frameworks, as `scripts/generate_vocabulary.py` read them from the newest known releases."""

import os
from collections.abc import Iterator, Mapping
from functools import cache

from steplint.frameworks.framework import Option
from steplint.model.release import Release
from steplint.model.value import Certainty, Value
from steplint.trainer.releases import newest

TABLES = os.path.join(os.path.dirname(__file__), "vocabulary_data")


def options(library: str, meanings: Mapping[str, str]) -> Mapping[str, Option]:
    table = _table(library)
    return {**table, **{name: table[name]._replace(meaning=meaning) for name, meaning in meanings.items()}}


def is_complete_for(library: str, release: Value[Release]) -> bool:
    """Other releases have other keys."""
    return release.certainty is Certainty.EXACT and release.value == newest(library)


@cache
def _table(library: str) -> dict[str, Option]:
    # The tables are part of the program, like its modules, so they do not go through `Files`.
    with open(os.path.join(TABLES, f"{library}.tsv"), encoding="utf-8") as file:
        return dict(_rows(file.read()))


def _rows(text: str) -> Iterator[tuple[str, Option]]:
    for line in text.splitlines():
        name, kind, default, choices = line.split("\t")
        yield name, Option(kind, default or None, tuple(choices.split()))
