"""Inlay hints: the candidates for each line, fitted into the room that an editor gives them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from steplint.ide import commands
from steplint.ide.commands import Command
from steplint.ide.hints.candidates import HintCandidate, RunHints, Topic, Wording, plain
from steplint.ide.hints.deepspeed import auto_hints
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
    command: Command | None = None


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
    for candidate in (*_candidates(analysis, chosen, counting), *auto_hints(analysis, files)):
        lines[candidate.place.cell, candidate.place.line].setdefault(candidate.topic, candidate)
    fitted = [
        Hint(*line, _fit([by_topic[topic] for topic in sorted(by_topic)])) for line, by_topic in lines.items()
    ]
    return sorted((hint for hint in fitted if hint.parts), key=lambda hint: (hint.cell or 0, hint.line))


def _candidates(analysis: Analysis, chosen: str | None, counting: bool) -> list[HintCandidate]:
    if lends_constants(analysis):
        return _constants(analysis, counting)
    sharing: dict[Span, list[Run]] = defaultdict(list)
    for run in analysis.runs:
        sharing[anchor_of(run, analysis.document.path)].append(run)
    return [each for site in sharing.items() for each in _shared_site(analysis, *site, chosen, counting)]


def _constants(analysis: Analysis, counting: bool) -> list[HintCandidate]:
    """The runs have no first line here, so nothing is said of what the module does not give."""
    start = Span.start_of(analysis.document.path)
    candidates = _shared_site(analysis, start, list(analysis.related), None, counting)
    placed = [candidate for candidate in candidates if candidate.place != start]
    marks = [candidate for candidate in candidates if candidate.topic is Topic.CHOICE]
    return placed + [mark._replace(place=candidate.place) for mark in marks for candidate in placed]


def _shared_site(
    analysis: Analysis, anchor: Span, runs: list[Run], chosen: str | None, counting: bool
) -> list[HintCandidate]:
    """The first run has the site's lines; another speaks beside its own changes and Trainer."""
    path = analysis.document.path
    candidates = [*RunHints(runs[0], path, anchor, counting)]
    taken = {(candidate.topic, candidate.place): candidate.alone[0] for candidate in candidates}
    unseen = False
    for run in runs[1:]:
        home = home_of(analysis, run)
        for candidate in RunHints(run, path, home, counting):
            wording = taken.setdefault((candidate.topic, candidate.place), candidate.alone[0])
            if wording == candidate.alone[0]:
                candidates.append(candidate)
            elif home == anchor:
                unseen = True
            elif candidate.topic in _ESSENTIAL:
                candidates.append(candidate._replace(place=home, alone=candidate.shared))
    if choice := _launch_choice(analysis, anchor, runs[0], chosen):
        candidates.append(choice)
    elif unseen:
        wordings = plain(f"run 1 of {len(runs)}", f"run 1/{len(runs)}")
        candidates.append(HintCandidate(Topic.CHOICE, anchor, wordings, wordings))
    return candidates


def _launch_choice(analysis: Analysis, anchor: Span, run: Run, chosen: str | None) -> HintCandidate | None:
    choices = analysis.choices
    if not commands.has_choice(analysis):
        return None
    if current := choice_of(analysis, run, chosen):
        ordinal = choices.index(current) + 1
        texts = [f"launch {ordinal} of {len(choices)}", f"launch {ordinal}/{len(choices)}"]
    else:
        launches = counted(len(choices), "launch", "launches")
        texts = [f"{launches} to choose from" if len(choices) > 1 else "use the documented launch", launches]
    wordings = [Wording("", text) for text in texts]
    return HintCandidate(Topic.CHOICE, anchor, wordings, wordings, commands.choose_launch(anchor))


def _fit(candidates: list[HintCandidate]) -> tuple[Part, ...]:
    shown = (
        _share_line([candidate for candidate in candidates if candidate.shared])
        if len(candidates) > 1
        else []
    )
    if len(shown) < 2:
        candidate = shown[0][0] if shown else candidates[0]
        shown = [(candidate, _longest(candidate.alone, WIDTH) or candidate.alone[-1])]
    parts: list[Part] = []
    for candidate, (text, link) in shown:
        parts += [Part(SEPARATOR * bool(parts) + text), Part(link, candidate.command)]
    return _joined(parts)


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
    return len(wording.text) + len(wording.link)


def _joined(parts: list[Part]) -> tuple[Part, ...]:
    joined: list[Part] = []
    for part in parts:
        if joined and not part.command and not joined[-1].command:
            joined[-1] = Part(joined[-1].text + part.text)
        elif part.text:
            joined.append(part)
    return tuple(joined)
