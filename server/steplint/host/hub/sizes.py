"""Sizes of Hub datasets: looked up only when the user asks or has opted in, and remembered."""

import threading
import time

from steplint.datasets.origins import HubOrigin
from steplint.host.cache import Store
from steplint.host.hub.viewer import LookUpFailed, Viewer
from steplint.host.listener import Listener
from steplint.model.dataset import HubSplit
from steplint.model.origin import Origin
from steplint.model.value import Value, exact, unknown

# A name must outlast this before it is sent, so that half-typed ones are not.
SETTLING_SECONDS = 1.0
REFRESH_SECONDS = 7 * 24 * 3600
MAX_LISTED_SPLITS = 8


class HubSizes:
    def __init__(self, listener: Listener | None) -> None:
        self._listener = listener
        self._store = Store("hub")
        self._answers: dict[str, object] = {}  # also serves when the store cannot be written
        self._failures: dict[str, Origin] = {}
        self._first_seen: dict[str, float] = {}
        self._tried: set[str] = set()
        self._viewer = Viewer()
        self._one_at_a_time = threading.Lock()

    def rows(self, split: HubSplit, opted_in: bool) -> Value[int]:
        key = _key(split)
        known, looked_up_at = self._recalled(split)
        if opted_in and key not in self._tried and time.time() - looked_up_at > REFRESH_SECONDS:
            if self._listener is None:
                return self.look_up(split)
            self._look_up_soon(split, self._listener)
        if known:
            return known
        if key in self._failures:
            return unknown(HubOrigin.FAILED(split, self._failures[key]))
        return unknown((HubOrigin.LOOKING_UP if opted_in else HubOrigin.NOT_LOOKED_UP)(split))

    def look_up(self, split: HubSplit) -> Value[int]:
        """Blocks while it asks."""
        key = _key(split)
        self._tried.add(key)
        with self._one_at_a_time:
            try:
                self._answers[key] = [time.time(), *self._viewer.sizes(split.name, split.config)]
                self._store.put(key, self._answers[key])
            except LookUpFailed as failure:
                self._failures[key] = failure.origin
        return self.rows(split, opted_in=False)

    def _look_up_soon(self, split: HubSplit, listener: Listener) -> None:
        """The first wish only has the question put again later. If it is, the name has stayed."""
        key, now = _key(split), time.monotonic()

        def remind() -> None:
            time.sleep(SETTLING_SECONDS)
            listener.finished(split.key)

        def ask() -> None:
            self.look_up(split)
            listener.finished(split.key)

        if key not in self._first_seen:
            self._first_seen[key] = now
            threading.Thread(target=remind, name="look-up", daemon=True).start()
        elif now - self._first_seen[key] >= SETTLING_SECONDS * 0.9:  # clocks tick coarsely on Windows
            self._tried.add(key)
            threading.Thread(target=ask, name="look-up", daemon=True).start()

    def _recalled(self, split: HubSplit) -> tuple[Value[int] | None, float]:
        match self._answers.get(_key(split)) or self._store.get(_key(split)):
            case [float(when), dict(sizes), bool(partial)] if 0 < when < 2**32:
                return _described(split, sizes, partial, when), when
        return None, 0


def _key(split: HubSplit) -> str:
    return f"{split.name} {split.config or ''}"


def _described(split: HubSplit, sizes: dict[str, object], partial: bool, when: float) -> Value[int]:
    rows = sizes.get(split.split)
    if not isinstance(rows, int):
        return unknown(HubOrigin.NO_SPLIT(split, tuple(sizes)[:MAX_LISTED_SPLITS]))
    if partial:
        return unknown(HubOrigin.PARTIAL(split, rows))
    return exact(rows, HubOrigin.VIEWED(split, rows, time.strftime("%Y-%m-%d", time.localtime(when))))
