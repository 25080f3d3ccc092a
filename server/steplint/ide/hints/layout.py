"""Inlay hints: the candidates for each line, fitted into the room that an editor gives them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from steplint.ide import commands
from steplint.ide.hints.candidates import RunHints
from steplint.ide.hints.deepspeed import auto_hints, entries
from steplint.ide.hints.steps import Situation
from steplint.ide.hints.wording import (
    SEPARATOR,
    HintCandidate,
    Part,
    Topic,
    Wording,
    plain,
    separated,
    text_of,
)
from steplint.ide.places import anchor_of, call_of, choice_of, home_of, lends_constants
from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.text.phrases import counted
from steplint.text.source import Language
from steplint.text.span import Span

WIDTH = 43  # VS Code cuts a line's hints here
GAP = 2

AT_REST = Situation()

_ESSENTIAL = (Topic.BATCH, Topic.STEPS, Topic.CHOICE)


class Hint(NamedTuple):
    """Stands at the end of its line."""

    cell: int | None
    line: int
    parts: tuple[Part, ...]
    topic: Topic  # the first on the line

    @property
    def text(self) -> str:
        return text_of(self.parts)

    def set_apart(self) -> "Hint":
        """VS Code pads a hint by a hair, so that `epochs: 5` and `545 steps` would read as 5545."""
        gap = " " * min(GAP, WIDTH - len(self.text))
        return self._replace(parts=_joined([Part(gap), *self.parts]))


def hints(analysis: Analysis, files: Files, situation: Situation = AT_REST) -> list[Hint]:
    lines: dict[tuple[int | None, int], dict[Topic, HintCandidate]] = defaultdict(dict)
    for candidate in (*_candidates(analysis, situation), *_deepspeed(analysis, files)):
        lines[candidate.place.cell, candidate.place.line].setdefault(candidate.topic, candidate)
    fitted = [Hint(*line, _fit_line(by_topic), min(by_topic)) for line, by_topic in lines.items()]
    return sorted((hint for hint in fitted if hint.parts), key=lambda hint: (hint.cell or 0, hint.line))


def _candidates(analysis: Analysis, situation: Situation) -> list[HintCandidate]:
    if lends_constants(analysis):
        return _constants(analysis, situation)
    sharing: dict[Span, list[Run]] = defaultdict(list)
    for run in analysis.runs:
        sharing[anchor_of(run, analysis.document.path)].append(run)
    return [each for site in sharing.items() for each in _shared_site(analysis, *site, situation)]


def _deepspeed(analysis: Analysis, files: Files) -> list[HintCandidate]:
    """As at any site that several runs share, the values are the first run's, and a mark says so."""
    uses = entries(analysis, files)
    runs = list({id(run): run for each in uses.values() for run, _ in each}.values())
    candidates = list(auto_hints(uses, runs[0])) if runs else []
    if candidates and not analysis.runs:
        top = (
            min(uses)._replace(line=0, end_line=0)
            if analysis.document.language is Language.JSON
            else min(uses)
        )
        candidates += _marks(analysis, top, runs, unseen=len(runs) > 1)
    return candidates


def _constants(analysis: Analysis, situation: Situation) -> list[HintCandidate]:
    """What the module does not give is said only where it starts the run."""
    start = Span.start_of(analysis.document.path)
    candidates = _shared_site(analysis, start, list(analysis.related), situation)
    if call := call_of(analysis, analysis.related[0]):
        return [each._replace(place=call) if each.place == start else each for each in candidates]
    placed = [candidate for candidate in candidates if candidate.place != start]
    marks = [candidate for candidate in candidates if candidate.topic is Topic.CHOICE]
    return placed + [mark._replace(place=candidate.place) for mark in marks for candidate in placed]


def _shared_site(
    analysis: Analysis, anchor: Span, runs: list[Run], situation: Situation
) -> list[HintCandidate]:
    """The first run has the site's lines; another speaks beside its own changes and Trainer."""
    path = analysis.document.path
    candidates = [*RunHints(runs[0], path, anchor, situation)]
    taken = {(candidate.topic, candidate.place): candidate.alone[0] for candidate in candidates}
    unseen = False
    for run in runs[1:]:
        home = home_of(analysis, run)
        for candidate in RunHints(run, path, home, situation):
            wording = taken.setdefault((candidate.topic, candidate.place), candidate.alone[0])
            if wording == candidate.alone[0]:
                candidates.append(candidate)
            elif home == anchor:
                unseen = True
            elif candidate.topic in (*_ESSENTIAL, Topic.MEMORY):
                candidates.append(candidate._replace(place=home, alone=candidate.shared))
    return candidates + _marks(analysis, anchor, runs, unseen)


def _marks(analysis: Analysis, anchor: Span, runs: list[Run], unseen: bool) -> list[HintCandidate]:
    """Says which of several runs the numbers are for. `unseen` is whether another has other numbers."""
    choices, command = analysis.choices, commands.choose_launch(anchor)
    if not commands.has_choice(analysis):
        wordings = plain(f"run 1 of {len(runs)}", f"run 1/{len(runs)}")
        return [HintCandidate(Topic.CHOICE, anchor, wordings, wordings)] * unseen
    if current := choice_of(analysis, runs[0]):
        ordinal = choices.index(current) + 1
        texts = [f"launch {ordinal} of {len(choices)}", f"launch {ordinal}/{len(choices)}"]
    else:
        launches = counted(len(choices), "launch", "launches")
        texts = [f"{launches} to choose from" if len(choices) > 1 else "use the documented launch", launches]
    wordings = [(Part(text, command),) for text in texts]
    return [HintCandidate(Topic.CHOICE, anchor, wordings, wordings)]


def _fit_line(by_topic: dict[Topic, HintCandidate]) -> tuple[Part, ...]:
    """The memory gets only the room that the others leave: none of them is shortened for it."""
    memory = by_topic.get(Topic.MEMORY) if len(by_topic) > 1 else None
    parts = _fit([by_topic[topic] for topic in sorted(by_topic) if by_topic[topic] is not memory])
    wording = memory and _longest(memory.shared, WIDTH - _length(parts) - len(SEPARATOR))
    return _joined(separated(parts, wording)) if wording else parts


def _fit(candidates: list[HintCandidate]) -> tuple[Part, ...]:
    shown = (
        _share_line([candidate for candidate in candidates if candidate.shared])
        if len(candidates) > 1
        else []
    )
    if len(shown) < 2:
        candidate = shown[0][0] if shown else candidates[0]
        shown = [(candidate, _longest(candidate.alone, WIDTH) or candidate.alone[-1])]
    return _joined(separated(*(wording for _, wording in shown)))


def _share_line(candidates: list[HintCandidate]) -> list[tuple[HintCandidate, Wording]]:
    """Each candidate takes its longest wording that leaves room for the essential ones after it."""
    shown: list[tuple[HintCandidate, Wording]] = []
    room = WIDTH
    for index, candidate in enumerate(candidates):
        later = [other for other in candidates[index + 1 :] if other.topic in _ESSENTIAL]
        reserved = sum(len(SEPARATOR) + _length(other.shared[-1]) for other in later)
        if wording := _longest(candidate.shared, room - reserved) or (
            None if shown else candidate.shared[-1]
        ):
            shown.append((candidate, wording))
            room -= _length(wording) + len(SEPARATOR)
    return shown


def _longest(wordings: Sequence[Wording], room: int) -> Wording | None:
    return next((wording for wording in wordings if _length(wording) <= room), None)


def _length(wording: Wording) -> int:
    return len(text_of(wording))


def _joined(parts: Sequence[Part]) -> tuple[Part, ...]:
    joined: list[Part] = []
    for part in parts:
        if joined and not part.command and not joined[-1].command:
            joined[-1] = Part(joined[-1].text + part.text)
        elif part.text:
            joined.append(part)
    return tuple(joined)
