"""Paths that match a pattern, found with bounded effort."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch

MAX_GLOB_ENTRIES = 200_000


class _TooManyEntries(Exception):
    pass


def glob(pattern: str) -> tuple[str, ...]:
    """Sorted matches, as in a shell with `**`. Past the limit there are none, rather than some."""
    drive, rest = os.path.splitdrive(pattern)
    parts = [part for part in rest.replace(os.sep, "/").split("/") if part]
    try:
        return tuple(sorted(set(_Search().matches(drive + os.sep, parts))))
    except (_TooManyEntries, RecursionError):
        return ()


class _Search:
    def __init__(self) -> None:
        self._entries_left = MAX_GLOB_ENTRIES

    def matches(self, path: str, parts: list[str]) -> Iterator[str]:
        if not parts:
            yield path
            return
        part, rest = parts[0], parts[1:]
        if not any(special in part for special in "*?["):
            if os.path.lexists(os.path.join(path, part)):
                yield from self.matches(os.path.join(path, part), rest)
            return
        if part == "**":
            yield from self.matches(path, rest or ["*"])
        for entry in self._entries(path):
            if entry.name.startswith(".") and not part.startswith("."):
                continue
            if part != "**" and fnmatch(entry.name, part):
                yield from self.matches(entry.path, rest)
            elif part == "**" and entry.is_dir(follow_symlinks=False):
                yield from self.matches(entry.path, parts)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except (OSError, ValueError):
            return []
        self._entries_left -= len(entries)
        if self._entries_left < 0:
            raise _TooManyEntries
        return entries
