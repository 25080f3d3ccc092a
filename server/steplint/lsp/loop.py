"""The server's one working thread. Messages come first; timers and jobs fill the pauses."""

import gc
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from queue import Empty, SimpleQueue

from steplint.lsp.events import Event, Signal

# A keystroke is followed at once by requests, which background work must not get in between.
PAUSE_SECONDS = 0.004
OBJECTS_BETWEEN_COLLECTIONS = 5_000
COLLECTIONS_BETWEEN_FULL_ONES = 300  # a pass over the old syntax trees can take a quarter of a second

_log = logging.getLogger(__name__)


class Job(Enum):
    INDEX = auto()
    CATCH_UP = auto()
    PUBLISH = auto()
    POLL = auto()


class Loop:
    def __init__(self) -> None:
        self._queue: SimpleQueue[Event] = SimpleQueue()
        self._timers: dict[Signal, float] = {}
        self._jobs: dict[Job, Iterator[object]] = {}
        self._not_before = dict.fromkeys(Job, 0.0)
        self._in_job = False

    def post(self, event: Event) -> None:
        """The only method that other threads may call."""
        self._queue.put(event)

    def later(self, signal: Signal, seconds: float) -> None:
        """Takes the place of an earlier timer for the same signal."""
        self._timers[signal] = time.monotonic() + seconds

    def start(self, job: Job, steps: Iterator[object]) -> None:
        """Takes a step at a time while nothing else waits. The newest job goes first."""
        self._jobs.pop(job, None)
        self._jobs[job] = steps

    def debounce(self, job: Job, seconds: float) -> None:
        self._not_before[job] = time.monotonic() + seconds

    def run_now(self, job: Job, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while job in self._jobs and time.monotonic() < deadline:
            self._step(job)

    def keeps_a_message_waiting(self) -> bool:
        """For a step of a job to ask."""
        return self._in_job and not self._queue.empty()

    def drop_background_work(self) -> None:
        self._timers.clear()
        self._jobs.clear()

    def events(self) -> Iterator[Event]:
        busy_until = 0.0
        while (event := self._next(busy_until)) is not Signal.STOP:
            if event:
                yield event
                busy_until = time.monotonic() + PAUSE_SECONDS

    def _next(self, busy_until: float) -> Event | None:
        moments = [*self._timers.values(), *(self._not_before[job] for job in self._jobs)]
        wait = max(max(min(moments), busy_until) - time.monotonic(), 0) if moments else None
        try:
            return self._queue.get(timeout=wait)
        except Empty:
            _collect_garbage()
            now = time.monotonic()
        if due := next((signal for signal, moment in self._timers.items() if moment <= now), None):
            del self._timers[due]
        elif job := next((job for job in reversed(self._jobs) if self._not_before[job] <= now), None):
            self._in_job = True
            self._step(job)
            self._in_job = False
        return due

    def _step(self, job: Job) -> None:
        steps = self._jobs.pop(job)
        with logging_failure("do background work"):
            for _ in steps:
                self._jobs.setdefault(job, steps)
                break


def _collect_garbage() -> None:
    """In the middle of an evaluation, that would delay a hint and make its objects old, with their trees."""
    objects, unasked, collections = gc.get_count()
    if objects > OBJECTS_BETWEEN_COLLECTIONS or unasked:
        gc.collect(2 if collections > COLLECTIONS_BETWEEN_FULL_ONES else 1)


@contextmanager
def logging_failure(purpose: str) -> Iterator[None]:
    """What fails costs only its own result."""
    try:
        yield
    except Exception:
        _log.exception("Failed to %s", purpose)
