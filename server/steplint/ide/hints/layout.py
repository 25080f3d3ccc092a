"""Inlay hints: the notes on each line, fitted into the room that an editor gives them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from steplint.ide import commands as offers
from steplint.ide.commands import Command
from steplint.ide.hints.candidates import HintCandidate, RunNotes, Topic, Wording
from steplint.ide.hints.deepspeed import auto_notes
from steplint.ide.places import anchor_of, choice_of, home_of, lends_constants
from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.text.phrases import counted
from steplint.text.span import Span

WIDTH = 43  # VS Code cuts a line's hints here
GAP = 2
SEPARATOR = " · "

_ESSENTIAL = (Topic.BATCH, Topic.STEPS, Topic.CHOICE)


class Part(NamedTuple):
    text: str
    offer: Command | None = None


class Hint(NamedTuple):
    """Stands at the end of its line."""

    cell: int | None
    line: int
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    def set_apart(self) -> "Hint":
        """VS Code pads a hint by a hair, so that `epochs: 5` and `545 steps` would read as 5545."""
        gap = " " * min(GAP, WIDTH - len(self.text))
        return self._replace(parts=_joined([Part(gap), *self.parts]))


def hints(analysis: Analysis, files: Files, chosen: str | None = None, counting: bool = False) -> list[Hint]:
    """`chosen` is the launch that the user chose; `counting` says that the file's data is being counted."""
    lines: dict[tuple[int | None, int], dict[Topic, HintCandidate]] = defaultdict(dict)
    for note in (*_notes(analysis, chosen, counting), *auto_notes(analysis, files)):
        lines[note.place.cell, note.place.line].setdefault(note.topic, note)
    fitted = [Hint(*line, _fit(sorted(notes.values(), key=_topic))) for line, notes in lines.items()]
    return sorted((hint for hint in fitted if hint.parts), key=lambda hint: (hint.cell or 0, hint.line))


def _topic(note: HintCandidate) -> Topic:
    return note.topic


def _notes(analysis: Analysis, chosen: str | None, counting: bool) -> list[HintCandidate]:
    if lends_constants(analysis):
        return _constants(analysis, counting)
    path = analysis.document.path
    sharing: dict[Span, list[Run]] = defaultdict(list)
    for run in analysis.runs:
        sharing[anchor_of(run, path)].append(run)
    notes: list[HintCandidate] = []
    for anchor, runs in sharing.items():
        notes += _shared_site(analysis, anchor, runs, chosen, counting)
    return notes


def _constants(analysis: Analysis, counting: bool) -> list[HintCandidate]:
    """The runs have no first line here, so nothing is said of what the module does not give."""
    start = Span.start_of(analysis.document.path)
    notes = _shared_site(analysis, start, list(analysis.related), None, counting)
    placed = [note for note in notes if note.place != start]
    marks = [note for note in notes if note.topic is Topic.CHOICE]
    return placed + [mark._replace(place=note.place) for mark in marks for note in placed]


def _shared_site(
    analysis: Analysis, anchor: Span, runs: list[Run], chosen: str | None, counting: bool
) -> list[HintCandidate]:
    """The first run has the site's lines; another speaks beside its own changes and Trainer."""
    path = analysis.document.path
    notes = [*RunNotes(runs[0], path, anchor, counting)]
    taken = {(note.topic, note.place): note.alone[0] for note in notes}
    unseen = False
    for run in runs[1:]:
        home = home_of(analysis, run)
        for note in RunNotes(run, path, home, counting):
            wording = taken.setdefault((note.topic, note.place), note.alone[0])
            if wording == note.alone[0]:
                notes.append(note)
            elif home == anchor:
                unseen = True
            elif note.topic in _ESSENTIAL:
                notes.append(note._replace(place=home, alone=note.shared))
    if choice := _launch_choice(analysis, anchor, runs[0], chosen):
        notes.append(choice)
    elif unseen:
        wordings = [Wording(f"run 1 of {len(runs)}"), Wording(f"run 1/{len(runs)}")]
        notes.append(HintCandidate(Topic.CHOICE, anchor, wordings, wordings))
    return notes


def _launch_choice(analysis: Analysis, anchor: Span, run: Run, chosen: str | None) -> HintCandidate | None:
    choices = analysis.choices
    if not offers.has_choice(analysis):
        return None
    if current := choice_of(analysis, run, chosen):
        ordinal = choices.index(current) + 1
        texts = [f"launch {ordinal} of {len(choices)}", f"launch {ordinal}/{len(choices)}"]
    else:
        commands = counted(len(choices), "launch", "launches")
        texts = [f"{commands} to choose from" if len(choices) > 1 else "use the documented launch", commands]
    wordings = [Wording("", text) for text in texts]
    return HintCandidate(Topic.CHOICE, anchor, wordings, wordings, offers.choose_launch(anchor))


def _fit(notes: list[HintCandidate]) -> tuple[Part, ...]:
    shown = _share_line([note for note in notes if note.shared]) if len(notes) > 1 else []
    if len(shown) < 2:
        note = shown[0][0] if shown else notes[0]
        shown = [(note, _longest(note.alone, WIDTH) or note.alone[-1])]
    parts: list[Part] = []
    for note, (text, link) in shown:
        parts += [Part(SEPARATOR * bool(parts) + text), Part(link, note.offer)]
    return _joined(parts)


def _share_line(notes: list[HintCandidate]) -> list[tuple[HintCandidate, Wording]]:
    """Each note takes its longest wording that leaves room for the essential ones after it."""
    shown: list[tuple[HintCandidate, Wording]] = []
    room = WIDTH
    for index, note in enumerate(notes):
        later = [other for other in notes[index + 1 :] if other.topic in _ESSENTIAL]
        reserved = sum(len(SEPARATOR) + _length(other.shared[-1]) for other in later)
        if wording := _longest(note.shared, room - reserved) or (None if shown else note.shared[-1]):
            shown.append((note, wording))
            room -= _length(wording) + len(SEPARATOR)
    return shown


def _longest(wordings: Sequence[Wording], room: int) -> Wording | None:
    return next((wording for wording in wordings if _length(wording) <= room), None)


def _length(wording: Wording) -> int:
    return len(wording.text) + len(wording.link)


def _joined(parts: list[Part]) -> tuple[Part, ...]:
    joined: list[Part] = []
    for part in parts:
        if joined and not part.offer and not joined[-1].offer:
            joined[-1] = Part(joined[-1].text + part.text)
        elif part.text:
            joined.append(part)
    return tuple(joined)
