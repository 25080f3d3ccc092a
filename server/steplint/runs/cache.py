"""Remembers results until a file that they consulted changes."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from steplint.model.dataset import HubSplit
from steplint.model.files import DataFile, Files, Unreadable
from steplint.model.value import Value, unknown
from steplint.text.source import Document

T = TypeVar("T")


class _Consulted:
    __slots__ = ("answers", "contents", "uncounted")

    def __init__(self) -> None:
        self.contents: set[str] = set()
        self.answers: dict[tuple[Callable[[str], object], str], object] = {}  # about what exists
        self.uncounted = False

    def add(self, other: "_Consulted") -> None:
        self.contents |= other.contents
        self.answers.update(other.answers)
        self.uncounted |= other.uncounted


class QueryCache:
    """Also a `Files`, which notes what the result being computed asks of it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._results: dict[Hashable, tuple[Any, _Consulted]] = {}
        self._current = _Consulted()
        self._counting = True
        self._existing: set[str] = set()  # a change to one of these is a mere edit, if it is still there

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        entry = self._results.get(key)
        if entry is None or (self._counting and entry[1].uncounted):
            outer, self._current = self._current, _Consulted()
            try:
                entry = self._results[key] = (compute(), self._current)
            finally:
                self._current = outer
        self._current.add(entry[1])
        result: T = entry[0]
        return result

    @contextmanager
    def request(self, *, counting: bool) -> Iterator[None]:
        """Surrounds outermost use. Without `counting`, results that need rows are not final."""
        self._counting, self._current = counting, _Consulted()
        try:
            yield
        finally:
            self._counting = True

    def consulted(self, key: Hashable) -> set[str]:
        if key not in self._results:
            return set()
        consulted = self._results[key][1]
        return consulted.contents | {_fixed_part(subject) for _, subject in consulted.answers}

    def drop(self, key: Hashable) -> None:
        self._results.pop(key, None)

    def clear(self) -> None:
        self._results.clear()

    def forget(self, path: str) -> list[Hashable]:
        """Drops the results that a change to this file or folder outdates, and returns their keys."""
        exists = self._files.is_file(path)
        edited = exists and path in self._existing
        (self._existing.add if exists else self._existing.discard)(path)
        answers_now: dict[Hashable, object] = {}

        def outdated(consulted: _Consulted) -> bool:
            if path in consulted.contents or edited:
                return path in consulted.contents
            for (ask, subject), answer in consulted.answers.items():
                if _nested(_fixed_part(subject), path):
                    if (ask, subject) not in answers_now:
                        answers_now[ask, subject] = ask(subject)
                    if answers_now[ask, subject] != answer:
                        return True
            return not exists and any(_nested(read, path) for read in consulted.contents)

        keys = [key for key, (_, consulted) in self._results.items() if outdated(consulted)]
        for key in keys:
            del self._results[key]
        return keys

    def read(self, path: str) -> Document | Unreadable:
        self._current.contents.add(path)
        return self._files.read(path)

    def is_file(self, path: str) -> bool:
        return self._ask(self._files.is_file, path)

    def is_folder(self, path: str) -> bool:
        return self._ask(self._files.is_folder, path)

    def entries(self, folder: str) -> tuple[str, ...]:
        return self._ask(self._files.entries, folder)

    def glob(self, pattern: str) -> tuple[str, ...]:
        return self._ask(self._files.glob, pattern)

    def variable(self, name: str) -> str | None:
        return self._files.variable(name)

    def rows(self, file: DataFile) -> Value[int]:
        self._current.contents.add(file.path)
        return self._files.rows(file) if self._counting else self._uncounted()

    def columns(self, file: DataFile) -> frozenset[str] | None:
        self._current.contents.add(file.path)
        if self._counting:
            return self._files.columns(file)
        self._uncounted()
        return None

    def hub_rows(self, split: HubSplit) -> Value[int]:
        self._current.contents.add(split.key)
        return self._files.hub_rows(split) if self._counting else self._uncounted()

    def _ask(self, ask: Callable[[str], T], subject: str) -> T:
        answer = self._current.answers[ask, subject] = ask(subject)
        return answer

    def _uncounted(self) -> Value[int]:
        self._current.uncounted = True
        return unknown("the rows have not been counted")


def _fixed_part(pattern: str) -> str:
    while "*" in pattern or "?" in pattern or "[" in pattern:
        pattern = os.path.dirname(pattern)
    return pattern


def _nested(one: str, other: str) -> bool:
    """Whether the paths are the same, or one lies below the other."""
    shorter, longer = (one, other) if len(one) <= len(other) else (other, one)
    return longer == shorter or longer.startswith(shorter.rstrip(os.sep) + os.sep)
