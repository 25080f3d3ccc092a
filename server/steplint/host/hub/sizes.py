"""Datasets' sizes and models' configs: looked up when the user asks or has opted in, and remembered."""

import threading
import time
from collections.abc import Mapping
from typing import Any

from steplint.datasets.hub import is_hub_name
from steplint.datasets.origins import HubOrigin
from steplint.host.cache import Store
from steplint.host.hub.viewer import LookUpFailed, Viewer
from steplint.host.listener import Listener
from steplint.model.dataset import HubModel, HubSplit
from steplint.model.origin import Origin
from steplint.model.value import Value, exact, unknown

# A name must outlast this before it is sent, so that half-typed ones are not.
SETTLING_SECONDS = 1.0
REFRESH_SECONDS = 7 * 24 * 3600
MAX_LISTED_SPLITS = 8

Subject = HubSplit | HubModel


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
        match self._answer(split, opted_in):
            case [float(when), dict(sizes), bool(partial)]:
                return _described(split, sizes, partial, when)
        if failure := self._failures.get(_key(split)):
            return unknown(HubOrigin.FAILED(split, failure))
        return unknown((HubOrigin.LOOKING_UP if opted_in else HubOrigin.NOT_LOOKED_UP)(split))

    def config(self, model: HubModel, opted_in: bool) -> Value[Mapping[str, object]]:
        match self._answer(model, opted_in and is_hub_name(model.name)):
            case [float(when), dict(config)]:
                return exact(config, HubOrigin.CONFIG(model, _day(when)))
        if failure := self._failures.get(_key(model)):
            return unknown(HubOrigin.CONFIG_FAILED(model, failure))
        return unknown((HubOrigin.CONFIG_LOOKING_UP if opted_in else HubOrigin.CONFIG_NOT_LOOKED_UP)(model))

    def look_up(self, split: HubSplit) -> Value[int]:
        """Blocks while it asks."""
        self._ask(split)
        return self.rows(split, opted_in=False)

    def look_up_model(self, model: HubModel) -> Value[Mapping[str, object]]:
        self._ask(model)
        return self.config(model, opted_in=False)

    def _answer(self, subject: Subject, opted_in: bool) -> list[Any] | None:
        """When it was looked up, and what was found. One that is missing or old may be asked for."""
        key = _key(subject)
        answer = self._recalled(key)
        if opted_in and key not in self._tried and time.time() - (answer or [0])[0] > REFRESH_SECONDS:
            if self._listener:
                self._look_up_soon(subject, self._listener)
            else:
                self._ask(subject)
                return self._recalled(key)
        return answer

    def _ask(self, subject: Subject) -> None:
        key = _key(subject)
        self._tried.add(key)
        with self._one_at_a_time:
            try:
                if isinstance(subject, HubModel):
                    self._answers[key] = [time.time(), self._viewer.config(subject.name)]
                else:
                    self._answers[key] = [time.time(), *self._viewer.sizes(subject.name, subject.config)]
                self._store.put(key, self._answers[key])
            except LookUpFailed as failure:
                self._failures[key] = failure.origin

    def _look_up_soon(self, subject: Subject, listener: Listener) -> None:
        """The first wish only has the question put again later. If it is, the name has stayed."""
        key, now = _key(subject), time.monotonic()

        def remind() -> None:
            time.sleep(SETTLING_SECONDS)
            listener.finished(subject.key)

        def ask() -> None:
            self._ask(subject)
            listener.finished(subject.key)

        if key not in self._first_seen:
            self._first_seen[key] = now
            threading.Thread(target=remind, name="look-up", daemon=True).start()
        elif now - self._first_seen[key] >= SETTLING_SECONDS * 0.9:  # clocks tick coarsely on Windows
            self._tried.add(key)
            threading.Thread(target=ask, name="look-up", daemon=True).start()

    def _recalled(self, key: str) -> list[Any] | None:
        match self._answers.get(key) or self._store.get(key):
            case [float(when), dict(), *_] as answer if 0 < when < 2**32:
                return list(answer)
        return None


def _key(subject: Subject) -> str:
    return subject.key if isinstance(subject, HubModel) else f"{subject.name} {subject.config or ''}"


def _day(when: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(when))


def _described(split: HubSplit, sizes: dict[str, object], partial: bool, when: float) -> Value[int]:
    rows = sizes.get(split.split)
    if not isinstance(rows, int):
        return unknown(HubOrigin.NO_SPLIT(split, tuple(sizes)[:MAX_LISTED_SPLITS]))
    if partial:
        return unknown(HubOrigin.PARTIAL(split, rows))
    return exact(rows, HubOrigin.VIEWED(split, rows, _day(when)))
