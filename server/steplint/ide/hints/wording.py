"""What a hint could say at one place, in wordings from long to short."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from steplint.ide.commands import Command
from steplint.text.span import Span

SEPARATOR = " · "


class Topic(IntEnum):
    """In the order in which they stand on a line, and give way when it is full."""

    BATCH = 0
    STEPS = 1
    CHOICE = 2
    STEP_CONTENTS = 3
    WARMUP = 4
    EVALUATION = 5
    SAVING = 6
    DETAIL = 7
    MEMORY = 8


class Part(NamedTuple):
    text: str
    command: Command | None = None  # runs when the text is clicked


Wording = tuple[Part, ...]


class HintCandidate(NamedTuple):
    topic: Topic
    place: Span
    alone: Sequence[Wording]  # beside its own argument
    shared: Sequence[Wording]  # on a line with others, where it has to name its subject


def plain(*texts: str) -> list[Wording]:
    return [(Part(text),) for text in texts]


def separated(*items: str | Part | Wording) -> Wording:
    """One wording, with a dot between the items."""
    parts: list[Part] = []
    for item in items:
        wording = (Part(item),) if isinstance(item, str) else (item,) if isinstance(item, Part) else item
        parts += [Part(SEPARATOR), *wording]
    return tuple(parts[1:])


def text_of(wording: Wording) -> str:
    return "".join(part.text for part in wording)
