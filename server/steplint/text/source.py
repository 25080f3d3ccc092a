"""Documents, the texts that they consist of, and edits to those."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from steplint.text.span import Position, Span

# Not str.splitlines: editors and Python end a line at these three alone.
LINE_END = re.compile(r"\r\n|\r|\n")


class Language(Enum):
    PYTHON = "python"
    NOTEBOOK = "notebook"
    YAML = "yaml"
    JSON = "json"
    SHELL = "shell"
    MAKE = "makefile"
    TOML = "toml"
    MARKDOWN = "markdown"
    OTHER = "other"

    @classmethod
    def of(cls, path: str) -> "Language":
        if os.path.basename(path) in ("Makefile", "makefile", "GNUmakefile"):
            return cls.MAKE
        return _LANGUAGE_BY_SUFFIX.get(os.path.splitext(path)[1].lower(), cls.OTHER)


_LANGUAGE_BY_SUFFIX = {
    ".py": Language.PYTHON,
    ".ipynb": Language.NOTEBOOK,
    ".yaml": Language.YAML,
    ".yml": Language.YAML,
    ".json": Language.JSON,
    ".toml": Language.TOML,
    ".mk": Language.MAKE,
    ".md": Language.MARKDOWN,
    **dict.fromkeys((".sh", ".bash", ".zsh", ".slurm", ".sbatch"), Language.SHELL),
}


class Edit(NamedTuple):
    """Replaces `span` with `text`; an empty span inserts."""

    span: Span
    text: str


@dataclass(frozen=True)
class Source:
    """One editable text: a file, or a cell of a notebook. Lines may end in any of the three ways."""

    path: str
    text: str
    language: Language
    cell: int | None = None
    output: str = ""  # a cell's saved output, as plain text

    @cached_property
    def lines(self) -> list[str]:
        return LINE_END.split(self.text) if "\r" in self.text else self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        if "\r" in self.text:
            return [0, *(end.end() for end in LINE_END.finditer(self.text))]
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]

    @property
    def newline(self) -> str:
        first = LINE_END.search(self.text)
        return first.group() if first else "\n"

    def line(self, number: int) -> str:
        return self.lines[number] if 0 <= number < len(self.lines) else ""

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset) - 1
        return Position(line, offset - self._line_starts[line])

    def offset(self, position: Position) -> int:
        if position.line >= len(self._line_starts):
            return len(self.text)
        return self._line_starts[position.line] + min(position.column, len(self.lines[position.line]))

    def span(self, start: int, end: int) -> Span:
        """The span between two offsets into `text`."""
        return Span(self.path, self.cell, *self.position(start), *self.position(end))

    def slice(self, span: Span) -> str:
        return self.text[self.offset(span.start) : self.offset(span.end)]

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text after edits that do not overlap."""
        pieces, done = [], 0
        for span, text in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
            pieces += [self.text[done : self.offset(span.start)], text]
            done = self.offset(span.end)
        return "".join([*pieces, self.text[done:]])


@dataclass(frozen=True)
class Document:
    """A file as text: one source, or one for every cell of a notebook."""

    path: str
    language: Language
    sources: tuple[Source, ...]
    has_bom: bool = False  # it was saved with a byte-order mark, which is no part of its text
    metadata: Mapping[str, object] = field(default_factory=dict, hash=False)  # a notebook's own

    @classmethod
    def of_text(cls, path: str, text: str, language: Language | None = None) -> "Document":
        language = language or Language.of(path)
        return cls(path, language, (Source(path, text, language),))

    def source(self, cell: int | None = None) -> Source:
        return self.sources[cell or 0]

    def edited(self, edits: Iterable[Edit]) -> "Document":
        """After edits that do not overlap. New lines end as those of their text do."""
        sources, edits = list(self.sources), list(edits)
        for cell in {span.cell or 0 for span, _ in edits}:
            source = sources[cell]
            own = (edit for edit in edits if (edit.span.cell or 0) == cell)
            text = source.edited(Edit(span, LINE_END.sub(source.newline, new)) for span, new in own)
            sources[cell] = replace(source, text=text)
        return replace(self, sources=tuple(sources))
