"""The server's one working thread. Messages come first; everything else fills the pauses."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

Task = Callable[[], object]

# A keystroke is followed at once by requests, which background work must not get in between.
PAUSE_SECONDS = 0.004

_log = logging.getLogger(__name__)


class Loop:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[Task] = SimpleQueue()
        self._timers: dict[str, tuple[float, Task]] = {}
        self._jobs: dict[str, Iterator[object]] = {}
        self._held: dict[str, Iterator[object]] = {}
        self._busy_until = 0.0
        self._pausing = False
        self._running = True

    def post(self, task: Task) -> None:
        """The only method that other threads may call."""
        self._tasks.put(task)

    def later(self, name: str, seconds: float, task: Task) -> None:
        """Runs `task` after a while, in place of any that waits under the same name."""
        self._timers[name] = (time.monotonic() + seconds, task)

    def in_pauses(self, name: str, job: Iterator[object]) -> None:
        """Advances `job` a step at a time while nothing else waits. The newest job goes first."""
        self._jobs.pop(name, None)
        self._jobs[name] = job

    def debounce(self, name: str, seconds: float) -> None:
        """Sets a job aside, if there is one, until `seconds` after the last such call."""
        if job := self._jobs.pop(name, None):
            self._held[name] = job
        if name in self._held:
            self.later(f"resume {name}", seconds, lambda: self.in_pauses(name, self._held.pop(name)))

    def run_now(self, name: str, seconds: float) -> None:
        """Advances a job now, without waiting for a pause."""
        deadline = time.monotonic() + seconds
        for _ in self._jobs.get(name, ()):
            if time.monotonic() > deadline:
                break

    def keeps_a_message_waiting(self) -> bool:
        """For a step of a job to ask."""
        return self._pausing and not self._tasks.empty()

    def drop_background_work(self) -> None:
        self._timers.clear()
        self._jobs.clear()

    def stop(self) -> None:
        self._running = False

    def run(self) -> None:
        while self._running:
            task = self._next_task()
            self._pausing = task is None
            if task:
                with logging_failure("handle a message"):
                    task()
                self._busy_until = time.monotonic() + PAUSE_SECONDS
            else:
                with logging_failure("do background work"):
                    self._use_pause()

    def _next_task(self) -> Task | None:
        """None when background work is due."""
        moments = [moment for moment, _ in self._timers.values()] + [0.0] * bool(self._jobs)
        wait = max(max(min(moments), self._busy_until) - time.monotonic(), 0) if moments else None
        try:
            return self._tasks.get(timeout=wait)
        except Empty:
            return None

    def _use_pause(self) -> None:
        now = time.monotonic()
        if due := next((name for name, (moment, _) in self._timers.items() if moment <= now), None):
            self._timers.pop(due)[1]()
        elif self._jobs:
            name, job = self._jobs.popitem()
            for _ in job:
                self._jobs.setdefault(name, job)
                break


@contextmanager
def logging_failure(purpose: str) -> Iterator[None]:
    """What fails costs only its own result."""
    try:
        yield
    except Exception:
        _log.exception("Failed to %s", purpose)
