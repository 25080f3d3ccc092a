"""Notices changes to files without an editor's help."""

import os
from collections.abc import Iterable

from steplint.host.files.disk import Disk, Listener
from steplint.model.files import DataFile, Unreadable
from steplint.model.value import Value
from steplint.text.source import Document


class StampedDisk(Disk):
    """Notes the state of a path just before it is first consulted, so that no later change is missed."""

    def __init__(self, listener: Listener) -> None:
        super().__init__(listener)
        self._stamps: dict[str, int | None] = {}

    def consulted(self, path: str) -> bool:
        return path in self._stamps

    def changed_among(self, paths: Iterable[str]) -> list[str]:
        """Each change is reported once."""
        changed = []
        for path in paths:
            stamp = _stamp(path)
            if self._stamps.get(path, stamp) != stamp:
                changed.append(path)
            self._stamps[path] = stamp
        return changed

    def read(self, path: str) -> Document | Unreadable:
        return super().read(self._noted(path))

    def is_file(self, path: str) -> bool:
        return super().is_file(self._noted(path))

    def is_folder(self, path: str) -> bool:
        return super().is_folder(self._noted(path))

    def entries(self, folder: str) -> tuple[str, ...]:
        return super().entries(self._noted(folder))

    def rows(self, file: DataFile) -> Value[int]:
        self._noted(file.path)
        return super().rows(file)

    def columns(self, file: DataFile) -> frozenset[str] | None:
        self._noted(file.path)
        return super().columns(file)

    def _noted(self, path: str) -> str:
        if path not in self._stamps:
            self._stamps[path] = _stamp(path)
        return path


def _stamp(path: str) -> int | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return hash((found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino))
