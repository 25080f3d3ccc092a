"""TOML text to a tree. The standard parser gives the values, and a scan of the lines their places."""

import re
import sys

from steplint.syntax.config import tree
from steplint.syntax.config.tree import Constant, KeyValue, Node, Scalar, Table, Tree

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_NAME = r"""[\w"'.-]+"""
_LINE = re.compile(
    rf"""^[ \t]*(?:\[+[ \t]*(?P<table>{_NAME})[ \t]*\]|(?P<key>{_NAME})[ \t]*=[ \t]*"""
    r"""(?P<value>"[^"\r\n]*"|'[^'\r\n]*'|[^#\r\n]*[^#\s]))""",
    re.MULTILINE,
)

Path = tuple[str, ...]


def parse_toml(text: str) -> Tree:
    try:
        root = _node(tomllib.loads(text), (), _places(text), (0, len(text)))
    except (RecursionError, tree.LimitError):
        return Tree.refused(text, tree.TOO_DEEP)
    except ValueError as error:
        return Tree.refused(text, f"it is not valid TOML: {error}")
    return Tree((tree.Part(0, len(text), root),))


def _places(text: str) -> dict[Path, re.Match[str]]:
    places: dict[Path, re.Match[str]] = {}
    table: Path = ()
    for line in _LINE.finditer(text):
        names = tuple(name.strip("\"'") for name in (line["table"] or line["key"]).split("."))
        if line["table"]:
            table = names
        places.setdefault(table if line["table"] else table + names, line)
    return places


def _node(value: object, path: Path, places: dict[Path, re.Match[str]], place: tuple[int, int]) -> Node:
    """A key that the scan did not find, as in an inline table, stands at the start of its parent."""
    if len(path) > tree.MAX_DEPTH:
        raise tree.LimitError
    if not isinstance(value, dict):
        return Constant(*place, value)
    entries = []
    for name, item in value.items():
        key = text = (place[0], place[0])
        if line := places.get((*path, name)):
            key = line.span("table" if line["table"] else "key")
            text = key if line["table"] else line.span("value")
        entries.append(KeyValue(Scalar(*key, name, "str"), _node(item, (*path, name), places, text)))
    return Table(*place, tuple(entries))
