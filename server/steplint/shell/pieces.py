"""Strings that remember where each stretch came from, and that may have unknown stretches."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from steplint.model.launch import HOLE as HOLE
from steplint.model.origin import Origin, OriginKind
from steplint.model.value import Value, exact, unknown
from steplint.shell.origins import ShellOrigin
from steplint.text.source import Source
from steplint.text.span import Span

MAX_CANDIDATES = 8
MAX_CHOICE = 400  # pieces in all the options of a choice, nested ones included


class Place(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.end)

    @property
    def line(self) -> Origin:
        return ShellOrigin.LINE(self.source.position(self.start).line + 1, os.path.basename(self.source.path))

    def covers(self, other: "Place") -> bool:
        return self.source is other.source and self.start <= other.start and other.end <= self.end

    def through(self, last: "Place") -> "Place":
        follows = last is not self and self.source is last.source and self.start <= last.end
        return self._replace(end=last.end) if follows else self


@dataclass(slots=True, eq=False)
class Gap:
    """What is known of an unknown piece."""

    why: Value[str]
    outside: str = ""  # the name of the input that it is, if only the script's caller can set that
    is_word: bool = False  # it holds no blanks
    options: Sequence["String"] = ()  # what it is in each branch
    size: int = 0  # of the options, in pieces


class Piece(NamedTuple):
    text: str
    written: Place  # its very characters, or else the expression that computed it
    shown: Place  # what stands for it among a command's words, such as `$BATCH`
    verbatim: bool = False
    unless: str = ""  # the variable or argument that would change it from outside; "@" for any option
    gap: Gap | None = None
    basis: Value[object] | None = None  # an assumption that it rests on
    literal: Span | None = None  # in a notebook's Python, the number that it is a copy of

    def cut(self, start: int, end: int) -> "Piece":
        if (start, end) == (0, len(self.text)):
            return self
        if not self.verbatim:
            return self._replace(text=self.text[start:end], literal=None)
        written = Place(self.written.source, self.written.start + start, self.written.start + end)
        shown = written if self.shown == self.written else self.shown
        return Piece(self.text[start:end], written, shown, True, self.unless)


String = tuple[Piece, ...]


def verbatim(source: Source, start: int, end: int) -> Piece:
    place = Place(source, start, end)
    return Piece(source.text[start:end], place, place, True)


def computed(text: str, place: Place, *inputs: String) -> String:
    """Unknown if any of its inputs is."""
    pieces = [piece for string in inputs for piece in string]
    if gap := first_gap(pieces):
        why = replace(gap.why, candidates=())
        return (Piece(HOLE, place, place, gap=Gap(why, is_word=gap.is_word or text.isdigit())),)
    unless = next((piece.unless for piece in pieces if piece.unless), "")
    return (Piece(text, place, place, unless=unless, basis=first_basis(pieces)),)


def hole(
    kind: OriginKind, place: Place, *details: object, outside: str = "", is_word: bool = False
) -> String:
    why = unknown(kind(place.line, *details), place.span)
    return (Piece(HOLE, place, place, gap=Gap(why, outside, is_word)),)


def given(value: Value[str], place: Place) -> String:
    """A value from outside the script, such as a notebook's variable."""
    if value.value is None:
        return (Piece(HOLE, place, place, gap=Gap(replace(value, span=value.span or place.span))),)
    span, is_number = value.span, value.value.isdecimal()
    literal = span if span and is_number and span.end == (span.line, span.column + len(value.value)) else None
    return (Piece(value.value, place, place, basis=value if value.certainty else None, literal=literal),)


def spelling(string: Iterable[Piece]) -> str:
    return "".join([piece.text for piece in string])


def first_gap(string: Iterable[Piece]) -> Gap | None:
    return next((piece.gap for piece in string if piece.gap), None)


def first_basis(string: Iterable[Piece]) -> Value[object] | None:
    return next((piece.basis for piece in string if piece.basis), None)


def known_text(string: String) -> str | None:
    """None for an assumed string too, since no branch may be chosen by one."""
    return None if any(piece.gap or piece.basis for piece in string) else spelling(string)


def sliced(string: String, start: int, end: int) -> String:
    pieces, at = [], 0
    for piece in string:
        if at < end and start < at + len(piece.text):
            pieces.append(piece.cut(max(start - at, 0), min(end - at, len(piece.text))))
        at += len(piece.text)
    return tuple(pieces)


def joined(strings: Iterable[String], place: Place, separator: str = " ") -> String:
    between = Piece(separator, place, place)
    return tuple(piece for string in strings for piece in (between, *string))[1:]


def shown_at(string: String, place: Place) -> String:
    """A single value is shown where it is used, but a string of flags where it is written."""
    if re.search(r"^\s*--?[A-Za-z]|\S\s+\S", spelling(string)):
        return string
    return tuple(piece._replace(shown=place) for piece in string)


def either(options: Sequence[String], name: str, place: Place) -> String:
    """One of several strings. What they start and end with alike stays known."""
    if len({tuple(map(_identity, option)) for option in options}) == 1:
        return options[0]
    head = _shared(options)
    rests = [option[len(head) :] for option in options]
    tail = _shared([rest[::-1] for rest in rests])[::-1]
    rests = [rest[: len(rest) - len(tail)] for rest in rests]
    if all(spelling(rest)[:1] in ("", " ") for rest in rests) and head:
        head += (Piece(" ", place, place),)
    if all(spelling(rest)[-1:] in ("", " ") for rest in rests) and tail:
        tail = (Piece(" ", place, place), *tail)
    return (*head, choice(rests, name, place), *tail)


def _identity(piece: Piece) -> object:
    return piece.gap.outside or piece.gap if piece.gap else (piece.text, not piece.basis)


def _shared(options: Sequence[String]) -> String:
    length = 0
    for pieces in zip(*options, strict=False):
        if len(set(map(_identity, pieces))) > 1:
            break
        length += 1
    return options[0][:length]


def choice(options: Sequence[String], name: str, place: Place) -> Piece:
    candidates: list[Value[object]] = []
    for option in options:
        if gap := first_gap(option):
            candidates += gap.why.candidates if len(option) == 1 else ()
        elif re.fullmatch(r"\d{1,7}(\.\d{1,7})?", text := spelling(option)):  # other text may be a secret
            written = option[0].written
            candidates.append(exact(text, ShellOrigin.SET(written.line), written.span))
    place = next((option[0].shown for option in options if option), place)
    why = unknown(ShellOrigin.BRANCH(place.line, name), place.span)
    why = replace(why, candidates=tuple(candidates[:MAX_CANDIDATES]))
    is_word = all(re.fullmatch(r"[^\s-]\S*", spelling(option)) for option in options) and all(
        piece.gap.is_word for option in options for piece in option if piece.gap
    )
    size = sum(piece.gap.size + 1 if piece.gap else 1 for option in options for piece in option)
    return Piece(HOLE, place, place, gap=Gap(why, "", is_word, options if size <= MAX_CHOICE else (), size))


def forks(string: String) -> list[String]:
    """What a string that starts with a choice may be; nothing for any other string."""
    start = next((at for at, piece in enumerate(string) if piece.text.strip()), 0)
    gap = string[start].gap if string else None
    return [(*option, *string[start + 1 :]) for option in gap.options] if gap else []


class Script:
    """Text to read as commands: a file's, or a string that `eval` is given."""

    def __init__(self, pieces: Iterable[Piece], whole: Place) -> None:
        self._pieces = [piece for piece in pieces if piece.text] or [Piece("", whole, whole)]
        self._starts = [0, *accumulate(len(piece.text) for piece in self._pieces[:-1])]
        self.whole = whole
        self.text = spelling(self._pieces)

    @classmethod
    def of(cls, source: Source) -> "Script":
        piece = verbatim(source, 0, len(source.text))
        return cls((piece,), piece.written)

    def string(self, start: int, end: int) -> String:
        if len(self._pieces) == 1:
            return (self._pieces[0].cut(start, end),)
        first = bisect_right(self._starts, start) - 1
        last = max(bisect_right(self._starts, end - 1) - 1, first)
        return tuple(
            piece.cut(max(start - at, 0), min(end - at, len(piece.text)))
            for at, piece in zip(self._starts[first : last + 1], self._pieces[first : last + 1], strict=True)
        )

    def place(self, start: int, end: int) -> Place:
        pieces = self.string(start, end)
        return pieces[0].shown.through(pieces[-1].shown) if pieces[1:] else pieces[0].shown
