"""Saved files as Documents, remembered while they stay unchanged."""

import os
import time
from typing import NamedTuple

from steplint.host.files.reading import MEGABYTE, cause_of, document_of, read_bytes, status
from steplint.model.files import Unreadable
from steplint.text.source import Document

MAX_CACHED_FILES = 2_000
MAX_CACHED_CHARACTERS = 4 * MEGABYTE
# A file can change again within one tick of its file system's clock, which is 2 s on FAT.
_SETTLED_NANOSECONDS = 2_000_000_000


class Stamp(NamedTuple):
    """Differs between two states of a file, once it has settled."""

    size: int
    modified: int
    inode: int
    mode: int

    @classmethod
    def of(cls, path: str) -> "Stamp":
        found = status(path)
        return cls(found.st_size, found.st_mtime_ns, found.st_ino, found.st_mode)

    @classmethod
    def find(cls, path: str) -> "Stamp | None":
        try:
            return cls.of(path)
        except OSError:
            return None

    @property
    def settled(self) -> bool:
        return abs(time.time_ns() - self.modified) > _SETTLED_NANOSECONDS


class _Entry(NamedTuple):
    stamp: Stamp | None  # None when the file was too fresh for its stamp to be trusted
    digest: int
    document: Document | Unreadable
    characters: int


class SavedDocuments:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}  # the least recently used comes first
        self._characters = 0

    def read(self, path: str) -> Document | Unreadable:
        entry = self._take(path)
        try:
            stamp = Stamp.of(path)
            if entry is None or entry.stamp != stamp:
                entry = _read(path, stamp, entry)
        except OSError as error:
            cause = cause_of(error)
            if isinstance(error, FileNotFoundError) and os.sep != "\\" and "\\" in path:
                cause += " (a backslash separates folders only on Windows, so write the path with /)"
            return Unreadable(path, cause)
        self._keep(path, entry)
        return entry.document

    def _take(self, path: str) -> _Entry | None:
        entry = self._entries.pop(path, None)
        self._characters -= entry.characters if entry else 0
        return entry

    def _keep(self, path: str, entry: _Entry) -> None:
        room = MAX_CACHED_CHARACTERS - entry.characters
        while self._entries and (self._characters > room or len(self._entries) >= MAX_CACHED_FILES):
            self._take(next(iter(self._entries)))
        self._entries[path] = entry
        self._characters += entry.characters


def _read(path: str, stamp: Stamp, earlier: _Entry | None) -> _Entry:
    trusted = stamp if stamp.settled else None
    data = read_bytes(path)
    if earlier and earlier.digest == hash(data):
        return earlier._replace(stamp=trusted)
    document = document_of(path, data)
    sources = document.sources if isinstance(document, Document) else ()
    characters = sum(len(source.text) + len(source.output) for source in sources)
    return _Entry(trusted, hash(data), document, characters)
