"""What the libraries' classes accept, release by release.

`scripts/generate_catalog.py` writes the tables in `catalog_data/` from the released wheels. A table is a line
of releases, then a paragraph for each class. A row holds from its first release to just before its second,
and the rows that hold in any one release stand in that release's positional order.
"""

import json
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from steplint.model.release import Release
from steplint.model.value import Opaque

LIBRARIES = ("transformers", "trl")
TABLES = os.path.join(os.path.dirname(__file__), "catalog_data")

ANY_KEYWORD = "**"  # the name of a parameter that takes every other keyword
BASE = "<base>"  # the name of a row whose `type` is a base class from transformers
COMPUTED = Opaque("computed")  # a default that is not a literal

_NEVER = Release(9999, 0, 0)


class Parameter(NamedTuple):
    name: str
    type: str = ""  # as in `int | None`
    default: object = None
    choices: tuple[str, ...] = ()
    enumerated: bool = False  # the constructor refuses other values; otherwise only a command line does
    required: bool = False
    keyword_only: bool = False
    deprecated: bool = False
    doc: str = ""  # only when read from an installed library


class Lifetime(NamedTuple):
    added: Release | None  # None when the oldest known release of its class has it
    removed: Release | None  # the first release without it


class _Row(NamedTuple):
    name: str
    since: Release
    until: Release
    details: str


@lru_cache(maxsize=256)
def parameters(
    class_name: str, release: Release, transformers: Release | None = None
) -> Mapping[str, Parameter] | None:
    """In positional order, inherited ones included; None if that release has no such class.

    `class_name` is as in `trl.SFTConfig`, and `release` is that of its own library.
    """
    library = class_name.partition(".")[0]
    if library not in LIBRARIES:
        return None
    release = max(release, releases(library)[0])
    own = {row.name: _parameter(row) for row in _rows(class_name) if row.since <= release < row.until}
    if base := own.pop(BASE, None):
        return {**(parameters(base.type, transformers or releases("transformers")[-1]) or {}), **own}
    return own or None


@lru_cache(maxsize=1024)
def lifetime(class_name: str, name: str, choice: str | None = None) -> Lifetime | None:
    """When a class has had a parameter, or that choice for it. Those of a `base_class` do not count."""
    rows = _rows(class_name)
    held = [row for row in rows if row.name == name and (choice is None or choice in _parameter(row).choices)]
    if not held:
        return None
    added, removed = min(row.since for row in held), max(row.until for row in held)
    return Lifetime(
        added if added > min(row.since for row in rows) else None, None if removed == _NEVER else removed
    )


@cache
def names(class_name: str) -> frozenset[str]:
    """Every parameter that the class has had in any release, inherited ones included."""
    return frozenset(row.name for each in lineage(class_name) for row in _rows(each)) - {BASE}


def lineage(class_name: str) -> tuple[str, ...]:
    """The classes that hold its parameters: its `base_class` if it has one, then itself."""
    return tuple(filter(None, (base_class(class_name), class_name)))


@cache
def base_class(class_name: str) -> str | None:
    """The class of transformers that another library's class takes further parameters from."""
    return next((_parameter(row).type for row in _rows(class_name) if row.name == BASE), None)


@cache
def releases(library: str) -> tuple[Release, ...]:
    """The releases that were read, oldest first."""
    return tuple(map(_release, _table(library)[0].split()))


def _parameter(row: _Row) -> Parameter:
    details = json.loads(row.details)
    if details.pop("computed", False):
        details["default"] = COMPUTED
    details["choices"] = tuple(details.get("choices", ()))
    return Parameter(row.name, **details)


@cache
def _rows(class_name: str) -> tuple[_Row, ...]:
    library, _, name = class_name.partition(".")
    paragraph = _table(library)[1].get(name, "") if library in LIBRARIES else ""
    cells = (line.split("\t") for line in paragraph.splitlines())
    return tuple(_Row(name, _release(since), _release(until), rest) for name, since, until, rest in cells)


@cache
def _table(library: str) -> tuple[str, dict[str, str]]:
    # The tables are part of the program, like its modules, so they do not go through `Files`.
    with open(os.path.join(TABLES, f"{library}.tsv"), encoding="utf-8") as file:
        heading, *paragraphs = file.read().split("\n\n")
    return heading, dict(paragraph.partition("\n")[::2] for paragraph in paragraphs)


@cache
def _release(text: str) -> Release:
    return _NEVER if text == "-" else Release(*map(int, text.split(".")))
