"""The last steps from a word to a command's fields: braces and splitting."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from steplint.shell import patterns
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Piece, Place, String, computed, hole, sliced, spelling

BLANKS = " \t\r\n"

_BRACES_LEFT = re.compile(r"\{[^{}]*(,|\.\.).*\}", re.S)
_WILDCARD = re.compile(r"[*?]")
_NO_FILE = re.compile(
    r".*=.*|[^A-Za-z]*\d[^A-Za-z]*", re.S
)  # an override or a product, which matches nothing


class Field:
    """A word after expansion."""

    __slots__ = ("loose", "pattern", "place", "string", "text")

    def __init__(self, string: String, place: Place, loose: bool = False, pattern: str = "") -> None:
        self.string, self.place, self.text = string, place, spelling(string)
        self.loose = loose  # it has an unknown piece that the shell may split into several words
        self.pattern = pattern  # of the files that it stands for

    def cut(self, start: int, end: int | None = None) -> "Field":
        string = sliced(self.string, start, len(self.text) if end is None else end)
        return Field(string, _extent(string, self.place))

    @property
    def options(self) -> "list[list[Field]]":
        """The words that it stands for in each branch, if it is a choice that the shell splits."""
        gap = self.string[0].gap if self.loose and len(self.string) == 1 else None
        options = gap.options if gap else ()
        return [split([Chunk(piece, True) for piece in option], self.place) for option in options]


class Chunk(NamedTuple):
    piece: Piece | None  # None ends a word, between the items of an array
    splits: bool = False
    active: bool = False  # unquoted, so that `*` and `{a,b}` are special


def split(chunks: Sequence[Chunk], place: Place, separators: str | None = BLANKS) -> list[Field]:
    """`separators` is $IFS. Those that are not blanks can make empty words, which is not modelled."""
    if separators != BLANKS and (
        unquoted := [chunk.piece.text for chunk in chunks if chunk.splits and chunk.piece]
    ):
        marks = re.escape((separators or "").strip())
        if separators is None or (
            marks and any(re.search(rf"(^|[\s{marks}])[{marks}]", t) for t in unquoted)
        ):
            return [Field(hole(ShellOrigin.EXPANSION, place), place, loose=True)]
    delimiter = re.compile(f"[{re.escape(separators or BLANKS)}]+")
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
    """The words that `{a,b}` and `{1..4}` make of one. Other braces make an unknown number of words."""
    if not any(chunk.active and chunk.piece and "{" in chunk.piece.text for chunk in chunks):
        return [chunks]
    words: list[list[Chunk]] = [[]]
    unknown = [[Chunk(hole(ShellOrigin.EXPANSION, place)[0], True)]]
    for chunk in chunks:
        piece, done = chunk.piece, 0
        for braces in patterns.BRACES.finditer(piece.text) if piece and chunk.active else ():
            options = patterns.alternatives(braces) or []
            if not piece or not 0 < len(words) * len(options) * len(chunks) <= patterns.MAX_ALTERNATIVES:
                return unknown
            before = chunk._replace(piece=piece.cut(done, braces.start()))
            added = [Chunk(computed(text, place)[0], active=True) for text in options]
            words, done = [[*word, before, each] for word in words for each in added], braces.end()
        for word in words:
            word.append(chunk._replace(piece=piece.cut(done, len(piece.text))) if piece and done else chunk)
    left = "".join(chunk.piece.text for chunk in words[0] if chunk.piece and chunk.active)
    return unknown if _BRACES_LEFT.search(left[: patterns.MAX_SUBJECT]) else words


def _field(group: Sequence[Chunk], place: Place) -> Field:
    string = tuple(chunk.piece for chunk in group if chunk.piece and chunk.piece.text)
    loose = any(splits and piece and piece.gap and not piece.gap.is_word for piece, splits, _ in group)
    field = Field(string, _extent(string, place), loose)
    globs = any(
        (active or splits) and piece and _WILDCARD.search(piece.text) for piece, splits, active in group
    )
    if globs and not _NO_FILE.fullmatch(field.text):
        return Field(string + hole(ShellOrigin.EXPANSION, field.place), field.place, True, field.text)
    return field


def _extent(string: String, fallback: Place) -> Place:
    if not string:
        return fallback
    first, last = string[0].shown, string[-1].shown
    adjacent = first.source is last.source and "\n" not in first.source.text[first.end : last.start]
    return first.through(last) if adjacent else first
