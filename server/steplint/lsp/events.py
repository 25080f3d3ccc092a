"""Everything that can happen to the server. Other threads reach it through these alone."""

from enum import Enum, auto
from typing import NamedTuple

from steplint.host.measuring import Outcome
from steplint.model.dataset import HubModel, HubSplit
from steplint.model.value import Value


class Signal(Enum):
    STOP = auto()
    FAILED = auto()  # a failure inside steplint has been logged
    PUBLISH = auto()
    TYPING_ENDED = auto()
    POLL = auto()
    WALK = auto()
    CHECK_CLIENT = auto()


class Received(NamedTuple):
    message: object  # any JSON value, or the error met in parsing it


class CountProgress(NamedTuple):
    path: str
    percentage: int


class DataReady(NamedTuple):
    key: str  # a path, or the key of something on the Hub


class LookedUp(NamedTuple):
    subject: HubSplit | HubModel
    found: Value[object]
    place: object  # of the run, as the editor gave it


class MeasuringOutput(NamedTuple):
    text: str


class MeasuringEnded(NamedTuple):
    outcome: Outcome | None
    failure: str = ""


Event = Signal | Received | CountProgress | DataReady | LookedUp | MeasuringOutput | MeasuringEnded
