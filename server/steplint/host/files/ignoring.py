"""Ignore files, as Git reads them."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from steplint.host.files.reading import read_bytes

IGNORE_FILES = (".gitignore", ".ignore")  # the later one wins
# Matching takes time exponential in a pattern's stars; real patterns have three or four.
MAX_PATTERN_STARS = 6


class _Rule(NamedTuple):
    start: int  # where a path leaves the folder that it was written for
    matches: Callable[[str], object]
    ignores: bool
    anchored: bool
    any_depth: bool
    only_folders: bool

    def names(self, path: str) -> bool:
        """pathspec also matches what lies below a folder, which would overrule the rules for those files."""
        matches, relative = self.matches, path[self.start :]
        parent, _, name = relative.rpartition("/")
        if not self.anchored:
            return bool(matches(name))
        return bool(matches(relative)) and (self.any_depth or not (parent and matches(parent)))


class Ignored(NamedTuple):
    """The rules in force in one folder, the deciding ones first."""

    rules: tuple[_Rule, ...] = ()

    def adding(self, folder: str, lines: Iterable[str]) -> "Ignored":
        start = len(os.path.join(folder, ""))
        added = [rule for line in lines if (rule := _rule(start, line))]
        return Ignored((*reversed(added), *self.rules))

    def reading(self, folder: str, names: Iterable[str]) -> "Ignored":
        return self.adding(folder, [line for name in names for line in _lines(os.path.join(folder, name))])

    def has(self, path: str, is_folder: bool = False) -> bool:
        path = path.replace(os.sep, "/")
        rules = (rule for rule in self.rules if is_folder or not rule.only_folders)
        return next((rule.ignores for rule in rules if rule.names(path)), False)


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
        return read_bytes(path).decode("utf-8-sig", "surrogateescape").splitlines()
    except OSError:
        return []


def _rule(start: int, line: str) -> _Rule | None:
    if len(re.findall(r"\*+", line)) > MAX_PATTERN_STARS:
        return None
    from pathspec import GitIgnoreSpec  # slow to import, and no named file needs it

    text, only_folders = re.subn(r"/ *$", "", re.sub(r"^(!?)\*\*/(?=[^/]+/?$)", r"\1", line))
    try:
        (pattern,) = GitIgnoreSpec.from_lines([text]).patterns
    except (ValueError, re.error):  # Git skips a malformed pattern too
        return None
    return (
        None
        if pattern.include is None
        else _Rule(start, pattern.match_file, pattern.include, "/" in text, "**" in text, only_folders > 0)
    )
