"""Decides when files are counted, and remembers the counts."""

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import IO, NamedTuple

from steplint import __version__
from steplint.datasets.origins import FileOrigin
from steplint.host.cache import Store
from steplint.host.counting.blocks import Count, Uncountable, refused
from steplint.host.counting.formats import count_rows
from steplint.host.files.documents import Stamp
from steplint.host.files.reading import cause_of, open_regular
from steplint.host.listener import Listener, Progress
from steplint.model.files import DataFile
from steplint.model.origin import Origin
from steplint.model.value import Value, exact, unknown
from steplint.text.source import Document

# Counted in a few milliseconds, so never worth a thread or a place in the store.
SMALL_BYTES = 128_000
MAX_REMEMBERED_COUNTS = 20_000
_WAIT_SECONDS = 0.02  # of each second, what an editor may spend waiting for small files
_PROGRESS_SECONDS = 0.1
_QUIET_SECONDS = 0.02

Outcome = Count | Origin  # or one of the faults in `FileOrigin`


class _Job(NamedTuple):
    file: DataFile
    state: object  # differs between two contents of the file
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def small(self) -> bool:
        return self.size <= SMALL_BYTES or self.file.format == "parquet"  # only its footer is read

    @property
    def stored(self) -> bool:
        return not self.small and isinstance(self.state, Stamp)


class _Stopped(Exception):
    pass


class Counter:
    """With a listener, big files are counted on a thread; without one, at once."""

    def __init__(
        self, listener: Listener | None, progress: Progress | None, last_used: Callable[[], float]
    ) -> None:
        self._listener = listener
        self._progress = progress  # of counts in the foreground
        self._last_used = last_used  # when the thread that asks for counts last showed itself busy
        self._store = Store("counts")
        self._outcomes: dict[DataFile, tuple[object, Outcome]] = {}
        self._waiting: dict[DataFile, _Job] = {}  # the first is being counted
        self._lock = threading.RLock()
        self._working = False
        self._second, self._waited = 0, 0.0

    def rows(self, file: DataFile, unsaved: Document | None) -> Value[int]:
        outcome, name = self.outcome(file, unsaved), os.path.basename(file.path)
        if not isinstance(outcome, Count):
            return unknown(FileOrigin.UNCOUNTED(name, outcome))
        origin = FileOrigin.COUNTED(outcome.rows, name)
        return exact(outcome.rows, FileOrigin.REMARKED(origin, outcome.remark) if outcome.remark else origin)

    def columns(self, file: DataFile, unsaved: Document | None) -> frozenset[str] | None:
        outcome = self.outcome(file, unsaved)
        return outcome.columns if isinstance(outcome, Count) else None

    def outcome(self, file: DataFile, unsaved: Document | None) -> Outcome:
        try:
            job = _unsaved_job(file, unsaved) if unsaved else _saved_job(file)
        except OSError as error:
            return _unreadable(error)
        with self._lock:
            state, known = self._outcomes.get(file, (None, FileOrigin.COUNTING()))
            waiting = self._waiting.get(file)
        if state == job.state:
            return known
        if waiting and waiting.state == job.state:
            return FileOrigin.COUNTING()
        if outcome := self._recalled(job):
            return self._remember(job, outcome)
        if self._listener and not self._is_quick(job):
            self._queue(job, self._listener)
            return FileOrigin.COUNTING()
        started = time.thread_time()
        outcome = self._count(job, in_background=False)
        self._waited += time.thread_time() - started
        racy = isinstance(job.state, Stamp) and not job.state.settled and not job.stored
        return outcome if racy else self._remember(job, outcome)

    def is_counting(self, path: str) -> bool:
        with self._lock:
            return any(file.path == path for file in self._waiting)

    def cancel(self, path: str) -> None:
        """The file is not counted again until it changes."""
        with self._lock:
            jobs = [job for file, job in self._waiting.items() if file.path == path]
            for job in jobs:
                del self._waiting[job.file]
                self._outcomes[job.file] = (job.state, FileOrigin.CANCELLED())
        if jobs and self._listener:
            self._listener.finished(path)

    def _is_quick(self, job: _Job) -> bool:
        if self._second != int(time.monotonic()):
            self._second, self._waited = int(time.monotonic()), 0.0
        return self._waited < _WAIT_SECONDS and job.small

    def _queue(self, job: _Job, listener: Listener) -> None:
        with self._lock:
            self._waiting[job.file] = job
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, args=(listener,), name="counting", daemon=True).start()

    def _work(self, listener: Listener) -> None:
        while job := self._next():
            try:
                outcome = self._count(job, in_background=True)
            except _Stopped:
                continue
            with self._lock:
                if self._waiting.get(job.file) is not job:  # cancelled or replaced since its last block
                    continue
                self._remember(job, outcome)
                del self._waiting[job.file]
            listener.finished(job.file.path)

    def _next(self) -> _Job | None:
        with self._lock:
            self._working = bool(self._waiting)
            return next(iter(self._waiting.values()), None)

    def _count(self, job: _Job, in_background: bool) -> Outcome:
        outcome: Outcome
        try:
            with job.open() as stream:
                outcome = count_rows(job.file, stream, self._pacer(job, in_background))
        except Uncountable as cause:
            outcome = cause.origin
        except OSError as error:
            return _unreadable(error)
        except _Stopped:
            raise
        except Exception:
            import logging

            logging.getLogger(__name__).exception("Counting %s failed", job.file.path)
            return FileOrigin.FAULT()
        if job.stored:
            self._store.put(_key(job.file), [_size_and_time(job), _as_json(outcome)])
        return outcome

    def _pacer(self, job: _Job, in_background: bool) -> Callable[[int], None]:
        progress = self._listener.progress if self._listener and in_background else self._progress
        resumed = reported = time.monotonic()

        def advance(done: int) -> None:
            nonlocal resumed, reported
            now = time.monotonic()
            if in_background and self._waiting.get(job.file) is not job:
                raise _Stopped
            if progress and now - reported > _PROGRESS_SECONDS:
                reported = now
                progress(job.file.path, min(done, job.size), job.size)
            # Each file that the other thread touches would else hand this one the interpreter for a block.
            if in_background and now - self._last_used() < _QUIET_SECONDS:
                time.sleep(min(4 * (now - resumed), _QUIET_SECONDS))
            resumed = time.monotonic()

        return advance

    def _recalled(self, job: _Job) -> Outcome | None:
        match self._store.get(_key(job.file)) if job.stored else None:
            case [state, [int(rows), list() | None as columns, remark]] if state == _size_and_time(job):
                return Count(rows, None if columns is None else frozenset(map(str, columns)), _origin(remark))
            case [state, fault] if state == _size_and_time(job):
                return _origin(fault)
        return None

    def _remember(self, job: _Job, outcome: Outcome) -> Outcome:
        with self._lock:
            self._outcomes[job.file] = (job.state, outcome)
            if len(self._outcomes) > MAX_REMEMBERED_COUNTS:
                del self._outcomes[next(iter(self._outcomes))]
        return outcome


def _saved_job(file: DataFile) -> _Job:
    stamp = Stamp.of(file.path)
    return _Job(file, stamp, stamp.size, partial(open_regular, file.path))


def _unsaved_job(file: DataFile, document: Document) -> _Job:
    text = document.source().text
    encoding = str(dict(file.options).get("encoding", "utf-8"))

    def opened() -> IO[bytes]:
        try:
            return BytesIO(text.encode(encoding, "replace"))
        except LookupError:
            raise refused(FileOrigin.NO_ENCODING()) from None

    return _Job(file, hash(text), len(text), opened)


def _unreadable(error: OSError) -> Origin:
    if isinstance(error, FileNotFoundError):
        return FileOrigin.MISSING()
    return FileOrigin.UNREADABLE(cause_of(error))


def _key(file: DataFile) -> str:
    return f"{__version__} {os.path.realpath(file.path)} {file.format} {file.options}"


def _size_and_time(job: _Job) -> list[int]:
    return [job.size, job.state.modified] if isinstance(job.state, Stamp) else []


def _as_json(part: object) -> object:
    if isinstance(part, Count):
        return [part.rows, None if part.columns is None else sorted(part.columns), _as_json(part.remark)]
    return (
        {"kind": part.kind.name, "details": [*map(_as_json, part.details)]}
        if isinstance(part, Origin)
        else part
    )


def _origin(stored: object) -> Origin | None:
    match stored:
        case {"kind": str(kind), "details": list(details)} if kind in FileOrigin.__members__:
            return FileOrigin[kind](*(_origin(detail) or detail for detail in details))
    return None
