"""The real world behind `Files`."""

import os
import time
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from steplint.host.digests import digest
from steplint.host.files.documents import SavedDocuments
from steplint.host.files.globbing import glob
from steplint.host.files.reading import read_ends, within_limits
from steplint.host.hub.sizes import HubSizes
from steplint.host.listener import Listener, Progress
from steplint.model.dataset import HubModel, HubSplit
from steplint.model.files import DataFile, Files, Unreadable
from steplint.model.value import Value
from steplint.text.source import Document

if TYPE_CHECKING:
    from steplint.host.counting.counter import Counter


class Disk(Files):
    """With a `listener`, slow work goes to the background. Else it is done at once, telling `progress`."""

    def __init__(self, listener: Listener | None = None, *, progress: Progress | None = None) -> None:
        self.look_up_hub = False  # the user's opt-in to look-ups that nobody asked for singly
        self._listener = listener
        self._progress = progress
        self._hub = HubSizes(listener)
        self._saved = SavedDocuments()
        self._unsaved: dict[str, Document] = {}
        self._shown: dict[str, Document | Unreadable] = {}  # the same, unless past a limit
        self._last_used = 0.0

    def open(self, document: Document) -> None:
        """Lays an editor's text over the saved file, until it is closed."""
        self._last_used = time.monotonic()
        self._unsaved[document.path] = document
        self._shown[document.path] = within_limits(document)

    def close(self, path: str) -> None:
        self._unsaved.pop(path, None)
        self._shown.pop(path, None)

    def read(self, path: str) -> Document | Unreadable:
        self._last_used = time.monotonic()
        return self._shown.get(path) or self._saved.read(path)

    def is_file(self, path: str) -> bool:
        """True of a pipe or a device too, so that reading it can give the cause."""
        return path in self._unsaved or (os.path.exists(path) and not os.path.isdir(path))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def entries(self, folder: str) -> tuple[str, ...]:
        try:
            names = set(os.listdir(folder))
        except (OSError, ValueError):
            names = set()
        names.update(name for parent, name in map(os.path.split, self._unsaved) if parent == folder)
        return tuple(sorted(names))

    def glob(self, pattern: str) -> tuple[str, ...]:
        return glob(pattern)

    def real_path(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except (OSError, ValueError):
            return path

    def ends(self, path: str) -> tuple[str, str] | None:
        return read_ends(path)

    def variable(self, name: str) -> str | None:
        return os.environ.get(name)

    def rows(self, file: DataFile) -> Value[int]:
        return self._counter.rows(file, self._unsaved.get(file.path))

    def columns(self, file: DataFile) -> frozenset[str] | None:
        return self._counter.columns(file, self._unsaved.get(file.path))

    def is_counting(self, path: str) -> bool:
        return "_counter" in vars(self) and self._counter.is_counting(path)

    def cancel(self, path: str) -> None:
        self._counter.cancel(path)

    def digest(self, path: str) -> str | None:
        return digest(path)

    def hub_rows(self, split: HubSplit) -> Value[int]:
        return self._hub.rows(split, self.look_up_hub)

    def look_up(self, split: HubSplit) -> Value[int]:
        """Asks the Hub now, because the user did. Blocks."""
        return self._hub.look_up(split)

    def hub_config(self, name: str) -> Value[Mapping[str, object]]:
        return self._hub.config(HubModel(name), self.look_up_hub)

    def look_up_model(self, name: str) -> Value[Mapping[str, object]]:
        return self._hub.look_up_model(HubModel(name))

    @cached_property
    def _counter(self) -> "Counter":
        from steplint.host.counting.counter import (
            Counter,
        )  # most runs count nothing, and start sooner without

        return Counter(self._listener, self._progress, lambda: self._last_used)
