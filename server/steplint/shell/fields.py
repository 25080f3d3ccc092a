"""The last steps from a word to a command's fields: braces and splitting."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from steplint.shell import patterns
from steplint.shell.pieces import Piece, Place, String, computed, hole, sliced, spelling

_BLANKS = re.compile(r"[ \t\r\n]+")


class Field:
    """A word after expansion."""

    __slots__ = ("globs", "loose", "place", "string", "text")

    def __init__(self, string: String, place: Place, loose: bool = False, globs: bool = False) -> None:
        self.string, self.place, self.text = string, place, spelling(string)
        self.loose = loose  # it has an unknown piece that the shell may split into several words
        self.globs = globs  # it stands for the names of files

    def cut(self, start: int, end: int | None = None) -> "Field":
        string = sliced(self.string, start, len(self.text) if end is None else end)
        return Field(string, _extent(string, self.place))

    @property
    def options(self) -> "list[list[Field]]":
        """The words that it stands for in each branch, if it is a choice that the shell splits."""
        gap = self.string[0].gap if self.loose and len(self.string) == 1 else None
        return (
            [split([Chunk(piece, True) for piece in option], self.place) for option in gap.options]
            if gap
            else []
        )


class Chunk(NamedTuple):
    piece: Piece | None  # None ends a word, between the items of an array
    splits: bool = False
    active: bool = False  # unquoted, so that `*` and `{a,b}` are special


def split(chunks: Sequence[Chunk], place: Place, separators: str | None = None) -> list[Field]:
    """`separators` is $IFS."""
    delimiter = re.compile(f"[{re.escape(separators)}]+") if separators else _BLANKS
    groups: list[list[Chunk]] = [[]]
    for chunk in chunks:
        piece, done = chunk.piece, 0
        if piece is None:
            groups.append([])
            continue
        for found in delimiter.finditer(piece.text) if chunk.splits and separators != "" else ():
            if found.start():
                groups[-1].append(chunk._replace(piece=piece.cut(done, found.start())))
            groups.append([])
            done = found.end()
        if done < len(piece.text) or not (chunk.splits or chunk.active):
            groups[-1].append(chunk._replace(piece=piece.cut(done, len(piece.text))) if done else chunk)
    return [_field(group, place) for group in groups if group]


def braced(chunks: list[Chunk], place: Place) -> list[list[Chunk]]:
    """The words that `{a,b}` and `{1..4}` make of one."""
    words: list[list[Chunk]] = [[]]
    for chunk in chunks:
        piece, done = chunk.piece, 0
        for braces in patterns.BRACES.finditer(piece.text) if piece and chunk.active else ():
            options = patterns.alternatives(braces)
            if (
                not piece
                or not options
                or len(words) * len(options) * len(chunks) > patterns.MAX_ALTERNATIVES
            ):
                why = f"the braces on {place.line} give more than {patterns.MAX_ALTERNATIVES:,} words"
                return [[Chunk(hole(why, place)[0], True)]]
            before = chunk._replace(piece=piece.cut(done, braces.start()))
            words = [
                [*word, before, Chunk(computed(text, place)[0], active=True)]
                for word in words
                for text in options
            ]
            done = braces.end()
        for word in words:
            word.append(chunk._replace(piece=piece.cut(done, len(piece.text))) if piece and done else chunk)
    return words


def _field(group: Sequence[Chunk], place: Place) -> Field:
    string = tuple(chunk.piece for chunk in group if chunk.piece and chunk.piece.text)
    loose = any(splits and piece and piece.gap and not piece.gap.is_word for piece, splits, _ in group)
    globs = any((active or splits) and piece and "*" in piece.text for piece, splits, active in group)
    return Field(string, _extent(string, place), loose, globs)


def _extent(string: String, fallback: Place) -> Place:
    if not string:
        return fallback
    first, last = string[0].shown, string[-1].shown
    adjacent = first.source is last.source and "\n" not in first.source.text[first.end : last.start]
    return first.through(last) if adjacent else first
