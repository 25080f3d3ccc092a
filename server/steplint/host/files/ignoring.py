"""Ignore files, as Git reads them."""

import os
import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from steplint.host.files.reading import decode, read_bytes
from steplint.text.source import Language

IGNORE_FILES = (".gitignore", ".ignore")  # the later one wins
# Matching takes time exponential in a pattern's stars; real patterns have three or four.
MAX_PATTERN_STARS = 6


class _Rule(NamedTuple):
    """Neighbouring patterns with one verdict, joined so that they are tried at once."""

    start: int  # where a path leaves the folder that the patterns were written for
    ignores: bool
    names: re.Pattern[str]  # those that hold at any depth
    paths: re.Pattern[str]


class _Pattern(NamedTuple):
    ignores: bool
    anchored: bool
    expression: str


class Ignored(NamedTuple):
    """The rules in force in one folder, the deciding ones first."""

    rules: tuple[_Rule, ...] = ()

    def adding(self, folder: str, lines: Iterable[str]) -> "Ignored":
        start = len(os.path.join(folder, ""))
        runs = groupby(filter(None, map(_translated, lines)), key=lambda pattern: pattern.ignores)
        added = [_Rule(start, ignores, *_joined(list(run))) for ignores, run in runs]
        return Ignored((*reversed(added), *self.rules))

    def reading(self, folder: str, names: Iterable[str]) -> "Ignored":
        lines = [line for name in names for line in _lines(os.path.join(folder, name))]
        return self.adding(folder, lines) if lines else self

    def file(self, path: str) -> bool:
        path = path.replace(os.sep, "/")
        name = path[path.rfind("/", 0, -1) + 1 :]
        for start, ignores, names, paths in self.rules:
            if names.match(name) or paths.match(path[start:]):
                return ignores
        return False

    def folder(self, path: str) -> bool:
        return self.file(path + "/")


def inherited(folder: str) -> Ignored:
    """The rules that the repository around `folder` sets from above it."""
    above, root = [], folder
    while not os.path.exists(os.path.join(root, ".git")):
        if os.path.dirname(root) == root:
            return Ignored()
        root = os.path.dirname(root)
        above.append(root)
    configuration = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    ignored = Ignored().reading(root, [os.path.join(configuration, "git", "ignore"), ".git/info/exclude"])
    for parent in reversed(above):
        ignored = ignored.reading(parent, IGNORE_FILES)
    return ignored


def _lines(path: str) -> list[str]:
    try:
        return decode(read_bytes(path), Language.OTHER)[0].splitlines()
    except (OSError, ValueError):
        return []


def _joined(patterns: list[_Pattern]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    names = "|".join(pattern.expression for pattern in patterns if not pattern.anchored)
    paths = "|".join(pattern.expression for pattern in patterns if pattern.anchored)
    return re.compile(names or "(?!)"), re.compile(paths or "(?!)")


def _translated(line: str) -> _Pattern | None:
    if not line.strip() or line.startswith("#") or len(re.findall(r"\*+", line)) > MAX_PATTERN_STARS:
        return None
    from pathspec import GitIgnoreSpec

    ignores = not line.startswith("!")
    text = line.removeprefix("!") if line.endswith("\\ ") else line.removeprefix("!").rstrip()
    anchored = "/" in text[:-1]
    # `a/**` is what lies in `a`, but not `a` itself.
    text = re.sub(r"(^|/)\*\*(/?)$", r"\1**/*\2", text)
    try:
        (pattern,) = GitIgnoreSpec.from_lines([text if anchored else "/" + text]).patterns
        expression = pattern.regex.pattern  # type: ignore[union-attr]
    except (ValueError, AttributeError, re.error):  # Git skips a malformed pattern too
        return None
    # pathspec also matches what lies below a folder, which would overrule the patterns for those files.
    return _Pattern(ignores, anchored, re.sub(r"\(\?P<\w+>/\)", "/$", expression))
