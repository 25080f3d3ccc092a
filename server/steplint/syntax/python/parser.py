"""Python, parsed a stretch at a time so that an edit costs at most the stretch that it is in."""

import ast
import re
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, NamedTuple

from steplint.syntax.python.nodes import parse_statements
from steplint.text.columns import from_units
from steplint.text.source import Document, Language, Source
from steplint.text.span import Span

MAX_CHARACTERS = 500_000
MAX_LINES = 25_000
CACHED_CHARACTERS = 800_000  # a tree takes about 60 bytes for each
CACHED_WHILE_INDEXING = 200_000  # most of a workspace's files are never opened

# After a blank line, a statement at the margin that does not continue the one before.
_BREAK = re.compile(r"\n\n(?=(?:#.*\n)*(?!el|except|finally)[A-Za-z_@])")
_new_span: Any = tuple.__new__


class _Tree(NamedTuple):
    body: list[ast.stmt]
    first_line: int  # what `ast` numbers the stretch's first line
    gave_up: ast.AST | None = None  # where mending it went past a limit


class Unit:
    """Whole top-level statements, and where they stand in their source."""

    __slots__ = ("_ascii", "_shift", "body", "gave_up", "source")

    def __init__(self, source: Source, line: int, tree: _Tree, is_ascii: bool) -> None:
        self.source = source
        self.body, self.gave_up = tree.body, tree.gave_up
        self._shift = line - tree.first_line
        self._ascii = is_ascii

    @property
    def identity(self) -> object:
        """Equal in two versions of a source if it has the same text in the same place."""
        return self.body, self._shift

    def span(self, node: Any) -> Span:
        """Kept on the node until its line moves."""
        span: Span | None = getattr(node, "span", None)
        if span is None or span.line != node.lineno + self._shift:
            span = node.span = self._place(node)
        return span

    def _place(self, node: Any) -> Span:
        source, line, end_line = self.source, node.lineno + self._shift, node.end_lineno + self._shift
        column, end_column = node.col_offset, node.end_col_offset
        if not self._ascii:
            column = from_units(source.line(line), column, "utf-8")
            end_column = from_units(source.line(end_line), end_column, "utf-8")
        span: Span = _new_span(Span, (source.path, source.cell, line, column, end_line, end_column))
        return span

    def text(self, node: Any) -> str:
        span = self.span(node)
        whole = self.lines(node)
        return whole[span.column : len(whole) - len(self.source.line(span.end_line)) + span.end_column]

    def lines(self, node: Any) -> str:
        """The whole lines that a node stands on."""
        return "\n".join(self.source.lines[node.lineno + self._shift : node.end_lineno + self._shift + 1])


class _Parsed(NamedTuple):
    source: Source
    units: list[Unit]
    trees: dict[str, _Tree | None]  # by text; None for a stretch that is cut short or broken


class _Cache:
    """The latest version of the sources that were last parsed."""

    def __init__(self) -> None:
        self._parsed = OrderedDict[tuple[str, int | None, int], _Parsed]()
        self._characters = 0
        self._edited = ""  # the path of the last

    def units(self, source: Source, first_line: int) -> list[Unit]:
        key = (source.path, source.cell, first_line)
        old = self._parsed.pop(key, None)
        same = old and (old.source is source or old.source == source)
        new = old if old and same else _parse(source, first_line, old.trees if old else {})
        self._characters += len(source.text) - (len(old.source.text) if old else 0)
        self._edited = source.path if old and not same else self._edited
        self.trim(CACHED_CHARACTERS)
        self._parsed[key] = new
        return new.units

    def trim(self, characters: int) -> None:
        """Drops the least recently used, but not the file that is being edited."""
        while self._characters > characters:
            if not (oldest := next((key for key in self._parsed if key[0] != self._edited), None)):
                return
            self._characters -= len(self._parsed.pop(oldest).source.text)


_cache = _Cache()


def release_trees() -> None:
    _cache.trim(CACHED_WHILE_INDEXING)


def too_large(document: Document) -> str | None:
    """How its code is past what steplint parses, if it is."""
    texts = [source.text for source in document.sources if source.language is Language.PYTHON]
    if sum(map(len, texts)) > MAX_CHARACTERS:
        return f"has more than {MAX_CHARACTERS:,} characters of code"
    if sum(text.count("\n") for text in texts) > MAX_LINES:
        return f"has more than {MAX_LINES:,} lines of code"
    return None


def parse_python(source: Source, first_line: int = 0) -> list[Unit]:
    """Never fails: what does not parse becomes a `Broken` node, and IPython's syntax a `Magic` one."""
    return _cache.units(source, first_line)


def _parse(source: Source, first_line: int, earlier: dict[str, _Tree | None]) -> _Parsed:
    plain = not first_line and "\r" not in source.text
    text = source.text if plain else "\n".join(source.lines[first_line:])
    parsed = _Parsed(source, [], {})
    line = first_line
    for stretch, tree in _stretches(text, earlier, parsed.trees):
        parsed.units.append(Unit(source, line, tree, stretch.isascii()))
        line += stretch.count("\n")
    return parsed


def _stretches(
    text: str, earlier: dict[str, _Tree | None], trees: dict[str, _Tree | None]
) -> Iterator[tuple[str, _Tree]]:
    start, unclosed = 0, set[int]()
    unmet = dict(earlier)  # in order, so that the first is the likeliest to have become an edited stretch
    while start < len(text):
        found = _BREAK.search(text, start)
        end = found.end() if found else len(text)
        stretch = text[start:end]
        tree = earlier[stretch] if stretch in earlier else _whole(stretch, next(iter(unmet.items()), None))
        trees[stretch] = tree
        unmet.pop(stretch, None)
        if tree is None:
            # The break may be inside a string or a bracket. A key that ends in NUL is a recovered one.
            end = _true_end(text, start, end, unclosed)
            stretch = text[start:end]
            tree = trees[stretch + "\0"] = earlier.get(stretch + "\0") or _recovered(stretch)
            unmet.pop(stretch + "\0", None)
        yield stretch, tree
        start = end


def _whole(text: str, before: tuple[str, _Tree | None] | None) -> _Tree | None:
    body = None
    if before and before[1] and not before[0].endswith("\0"):
        from steplint.syntax.python.patching import patched

        body = patched(before[1].body, before[0].split("\n"), text.split("\n"))
    body = body or parse_statements(text)
    return None if body is None else _Tree(body, 1)


def _recovered(text: str) -> _Tree:
    from steplint.syntax.python.recovery import LINES_ADDED, recover

    body, gave_up = recover(text)
    return _Tree(body, 1 + LINES_ADDED, gave_up)


def _true_end(text: str, start: int, earliest: int, unclosed: set[int]) -> int:
    if earliest == len(text):
        return earliest
    from steplint.syntax.python.lines import logical_lines

    decorated = False
    for line in logical_lines(text, start, unclosed):
        continues = line.indent or decorated or line.keyword in ("elif", "else", "except", "finally")
        if line.margin >= earliest and not continues:
            return line.margin
        decorated = line.keyword == "@"
    return len(text)
