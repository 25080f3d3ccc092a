"""Remembers each result, and what it read, until one of those files changes."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from steplint.model.cancellation import NEVER, CancellationToken
from steplint.model.dataset import HubModel, HubSplit
from steplint.model.files import DataFile, Files, Unreadable
from steplint.model.value import Value, unknown
from steplint.runs.origins import RunOrigin
from steplint.text.source import Document

T = TypeVar("T")


class _Reads:
    __slots__ = ("answers", "contents", "uncounted", "version")

    def __init__(self, version: object = None) -> None:
        self.version = version
        self.contents: set[str] = set()
        self.answers: dict[tuple[str, str], object] = {}  # about what exists, by method of `Files` and path
        self.uncounted = False

    def add(self, other: "_Reads") -> None:
        self.contents |= other.contents
        self.answers.update(other.answers)
        self.uncounted |= other.uncounted

    def paths(self) -> set[str]:
        return self.contents | {_fixed_part(subject) for _, subject in self.answers}


Results = dict[Hashable, tuple[Any, _Reads]]


class QueryCache:
    """The `Files` that analysis is given. It notes what the result being computed asks of it.

    `stamp` tells two states of a path apart. It is taken just before a path is first consulted, so that
    `has_changed` misses no later change.
    """

    def __init__(self, files: Files, stamp: Callable[[str], object] = lambda path: None) -> None:
        self._files, self._stamp = files, stamp
        self._results: Results = {}
        self._stamps: dict[str, object] = {}
        self._existing: set[str] = set()  # a change to one of these is a mere edit, if it is still there
        self._current = self._outside = _Reads()  # outside any request: what rules and hints read
        self._counting, self._cancellation = True, NEVER

    def cached(self, key: Hashable, compute: Callable[[], T], version: object = None) -> T:
        entry = self._results.get(key)
        if entry is None or entry[1].version != version or (self._counting and entry[1].uncounted):
            outer, reads = self._current, _Reads(version)
            self._current = reads
            try:
                entry = self._results[key] = (compute(), reads)
            finally:
                self._current = outer
                outer.add(reads)
        else:
            self._current.add(entry[1])
        result: T = entry[0]
        return result

    def raise_if_cancelled(self) -> None:
        self._cancellation.raise_if_cancelled()

    @contextmanager
    def request(self, counting: bool = True, cancellation: CancellationToken = NEVER) -> Iterator[None]:
        """Surrounds outermost use. Without `counting`, results that need rows are not final."""
        self._counting, self._cancellation, self._current = counting, cancellation, _Reads()
        try:
            yield
        finally:
            self._counting, self._cancellation, self._current = True, NEVER, self._outside

    def contents_read(self, key: Hashable) -> frozenset[str]:
        return frozenset(self._results[key][1].contents if key in self._results else ())

    def consulted(self, key: Hashable) -> set[str]:
        """The files and folders that matter to a result, and to what is shown of it."""
        return self._results[key][1].paths() | self._outside.paths() if key in self._results else set()

    def has_consulted(self, path: str) -> bool:
        return path in self._stamps

    def has_changed(self, path: str) -> bool:
        """Each change is reported once."""
        now = self._stamp(path)
        before, self._stamps[path] = self._stamps.get(path, now), now
        return before != now

    def results(self, keys: Iterable[Hashable] | None = None) -> Results:
        return dict(self._results) if keys is None else {key: self._results[key] for key in keys}

    def adopt(self, results: Results, existing: Iterable[str] = ()) -> None:
        """Takes over results of another cache. Those that do not hold here must then be invalidated."""
        self._results.update(results)
        self._existing.update(existing)

    def drop(self, key: Hashable) -> None:
        self._results.pop(key, None)

    def clear(self) -> None:
        self._results.clear()

    def invalidate(self, path: str) -> set[Hashable]:
        """Drops the results that a change to this file or folder outdates, and returns their keys."""
        exists = self._files.is_file(path)
        edited = exists and path in self._existing
        (self._existing.add if exists else self._existing.discard)(path)
        answers_now: dict[tuple[str, str], object] = {}

        def outdated(reads: _Reads) -> bool:
            if path in reads.contents or edited:
                return path in reads.contents
            for (method, subject), answer in reads.answers.items():
                if _nested(_fixed_part(subject), path):
                    if (method, subject) not in answers_now:
                        answers_now[method, subject] = getattr(self._files, method)(subject)
                    if answers_now[method, subject] != answer:
                        return True
            return not exists and any(_nested(read, path) for read in reads.contents)

        keys = {key for key, (_, reads) in self._results.items() if outdated(reads)}
        for key in keys:
            del self._results[key]
        return keys

    def read(self, path: str) -> Document | Unreadable:
        self._note(path)
        return self._files.read(path)

    def is_file(self, path: str) -> bool:
        return self._ask(self._files.is_file, path)

    def is_folder(self, path: str) -> bool:
        return self._ask(self._files.is_folder, path)

    def entries(self, folder: str) -> tuple[str, ...]:
        return self._ask(self._files.entries, folder)

    def glob(self, pattern: str) -> tuple[str, ...]:
        return self._ask(self._files.glob, pattern)

    def real_path(self, path: str) -> str:
        return self._ask(self._files.real_path, path)

    def ends(self, path: str) -> tuple[str, str] | None:
        self._note(path)
        return self._files.ends(path)

    def variable(self, name: str) -> str | None:
        return self._files.variable(name)

    def rows(self, file: DataFile) -> Value[int]:
        return self._files.rows(file) if self._counts(file.path) else unknown(RunOrigin.NOT_COUNTED())

    def columns(self, file: DataFile) -> frozenset[str] | None:
        return self._files.columns(file) if self._counts(file.path) else None

    def hub_rows(self, split: HubSplit) -> Value[int]:
        return self._files.hub_rows(split) if self._counts(split.key) else unknown(RunOrigin.NOT_COUNTED())

    def hub_config(self, name: str) -> Value[Mapping[str, object]]:
        is_wanted = self._counts(HubModel(name).key)
        return self._files.hub_config(name) if is_wanted else unknown(RunOrigin.NOT_COUNTED())

    def digest(self, path: str) -> str | None:
        self._note(path)
        return self._ask(self._files.digest, path)

    def _note(self, path: str) -> None:
        self._current.contents.add(path)
        if path not in self._stamps:
            self._stamps[path] = self._stamp(path)

    def _counts(self, path: str) -> bool:
        self._note(path)
        self._current.uncounted |= not self._counting
        return self._counting

    def _ask(self, method: Callable[[str], T], subject: str) -> T:
        if subject not in self._stamps:
            self._stamps[subject] = self._stamp(subject)
        answer = self._current.answers[method.__name__, subject] = method(subject)
        return answer


def _fixed_part(pattern: str) -> str:
    while "*" in pattern or "?" in pattern or "[" in pattern:
        pattern = os.path.dirname(pattern)
    return pattern


def _nested(one: str, other: str) -> bool:
    """Whether the paths are the same, or one lies below the other."""
    shorter, longer = (one, other) if len(one) <= len(other) else (other, one)
    return longer == shorter or longer.startswith(shorter.rstrip(os.sep) + os.sep)
