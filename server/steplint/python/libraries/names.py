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
    for kind, makers in _rows(KINDS):
        if any(
            _matches(maker, each) for each in spellings(name) for maker in makers if _may_match(maker, each)
        ):
            return kind[0]
    return None


def is_listed(name: str, table: str) -> bool:
    return any(
        _matches(owner + member if member == "()" else f"{owner}.{member}", each)
        for each in spellings(name)
        for owners, members in _rows(table)
        for owner in owners
        if _may_match(owner, each)
        for member in members
    )


@cache
def _rows(table: str) -> list[tuple[list[str], list[str]]]:
    rows = (row.partition(":") for row in re.split(r"\n(?! )", table.strip()))
    return [(owners.split(), members.split()) for owners, _, members in rows]


def _may_match(pattern: str, name: str) -> bool:
    return name.startswith(pattern.partition("*")[0])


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
