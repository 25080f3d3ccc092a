"""The dotted names by which the interpreter asks about libraries, and tables of them."""

import re
from functools import cache, lru_cache

from steplint.python.libraries.purity import KINDS

_LAST_STEP = re.compile(r"(.+?)(\(\)|\[\]|\.\w+)")
MAX_NAME_LENGTH = 300


def short_name(name: str) -> str:
    """Without submodules: `datasets.arrow_dataset.Dataset.from_dict` is `datasets.Dataset.from_dict`."""
    return re.sub(r"^(\w+)(?:\.[a-z_]\w*)+(?=\.\w)", r"\1", name)


@lru_cache(maxsize=4096)
def spellings(name: str) -> tuple[str, ...]:
    """As given, without submodules, and with its owner's kind, as in `<tokenizer>.decode`."""
    found = _LAST_STEP.fullmatch(name) if len(name) <= MAX_NAME_LENGTH else None
    owners = [kind_of(found[1]), *spellings(found[1])[2:]] if found else []
    return (name, short_name(name), *(owner + found[2] for owner in owners if found and owner))


@lru_cache(maxsize=4096)
def kind_of(name: str) -> str | None:
    for kind, makers in _makers():
        if any(makers.match(each) for each in spellings(name)):
            return kind
    return None


def is_listed(name: str, table: str) -> bool:
    return any(_members(table, _head(each)).match(each) for each in spellings(name))


class _Patterns:
    def __init__(self, patterns: list[str]) -> None:
        self._plain = {pattern for pattern in patterns if "*" not in pattern}
        self._starred = [pattern for pattern in patterns if "*" in pattern]
        self._starts = tuple(pattern.partition("*")[0] for pattern in self._starred)
        self._ends = tuple(pattern.rpartition("*")[2] for pattern in self._starred)

    def match(self, name: str) -> bool:
        may_match = name.startswith(self._starts) and name.endswith(self._ends)
        return name in self._plain or (may_match and any(_matches(each, name) for each in self._starred))


@cache
def _makers() -> list[tuple[str, _Patterns]]:
    return [(kind[0], _Patterns(makers)) for kind, makers in _rows(KINDS)]


@lru_cache(maxsize=512)
def _members(table: str, head: str) -> _Patterns:
    """Those that a name of this package or kind could match."""
    return _Patterns(
        [
            owner + member if member == "()" else f"{owner}.{member}"
            for owners, members in _rows(table)
            for owner in owners
            if owner.startswith(head) or head.startswith(owner.partition("*")[0])
            for member in members
        ]
    )


def _head(name: str) -> str:
    return name.partition(".")[0].partition("(")[0].partition("[")[0]


@cache
def _rows(table: str) -> list[tuple[list[str], list[str]]]:
    rows = (row.partition(":") for row in re.split(r"\n(?! )", table.strip()))
    return [(owners.split(), members.split()) for owners, _, members in rows]


def _matches(pattern: str, name: str) -> bool:
    """Compiling a regular expression for each of the tables' patterns would show in the first hint."""
    start, star, rest = pattern.partition("*")
    if not star or not name.startswith(start):
        return pattern == name
    end = len(start)
    while not _matches(rest, name[end:]):
        if not (name[end : end + 1].isalnum() or name.startswith("_", end)):
            return False
        end += 1
    return True
