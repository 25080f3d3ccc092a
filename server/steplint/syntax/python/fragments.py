"""Parses the pieces of one broken statement, so that only the broken piece is lost."""

import ast
from bisect import bisect_right
from typing import TypeVar

from steplint.syntax.python.lines import STRING, pattern
from steplint.syntax.python.nodes import Broken, parse_statements, unfinished

Node = TypeVar("Node", bound=ast.AST)

MAX_REPAIR_DEPTH = 8  # calls within calls
MAX_PIECES = 1_000  # arguments or entries of one broken call or dict

_TOKEN = rf"{STRING}|#[^\n]*|\w+(?= *=(?!=))|\w+|[=!<>:]=|(?://|\*\*|[-+*/%|&])?=|[][(){{}},:;]"
_NAME_EQUALS = r"([^\W\d]\w*) *=(?!=)"
_NAME_WITHOUT_EQUALS = (
    r"""["']?(?!(?:lambda|not|await)\b)([^\W\d]\w*)["']?(?: *:| +(?!(?:if|for|in|is|not|and|or)\b)[\w"'])"""
)
_BLANK = r"(?:\s|\\\n|#[^\n]*)*"


class Fragments:
    """`text` starts with a newline, which leaves room for a prefix above any piece of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(found.end() for found in pattern("\n").finditer(text))]

    def _position(self, offset: int) -> tuple[int, int]:
        """As `ast` counts: lines from 1, columns in UTF-8 bytes."""
        line = bisect_right(self._line_starts, offset)
        return line, len(self.text[self._line_starts[line - 1] : offset].encode("utf-8", "replace"))

    def placed(self, node: Node, start: int, end: int) -> Node:
        names = ("lineno", "col_offset", "end_lineno", "end_col_offset")
        vars(node).update(zip(names, (*self._position(start), *self._position(end)), strict=True))
        return node

    def statements(self, start: int, end: int, suffix: str = "") -> list[ast.stmt] | None:
        """The text between two offsets, with its nodes where they stand in the whole."""
        line, column = self._position(start)
        parsed = parse_statements(self._padded("if 1:" * bool(column), line, column, start, end) + suffix)
        if parsed and column:
            return parsed[0].body if isinstance(parsed[0], ast.If) and len(parsed) == 1 else None
        return parsed

    def _padded(self, prefix: str, line: int, column: int, start: int, end: int) -> str:
        margin = self.text[self._line_starts[line - 1] : start]
        return (
            prefix + "\n" * (line - 1) + (margin if margin.isspace() else " " * column) + self.text[start:end]
        )

    def skip(self, start: int, end: int) -> int:
        blank = pattern(_BLANK).match(self.text, start, end)
        return blank.end() if blank else start

    def tokens(self, start: int, end: int) -> list[tuple[str, int, int]]:
        """Each token's text and offset, and how many brackets are around it."""
        found, depth = [], 0
        for token in pattern(_TOKEN).finditer(self.text, start, end):
            if token[0] in (")", "]", "}"):
                depth = max(depth - 1, 0)
            if token[0][0] != "#":
                found.append((token[0], token.start(), depth))
            if token[0] in ("(", "[", "{"):
                depth += 1
        return found

    def expression(self, start: int, end: int, depth: int = 0) -> ast.expr:
        """Whole if it parses; else a call or dict with the good parts that it has; else `Broken`."""
        first = self.skip(start, end)
        if first == end:
            return self.placed(Broken(), start, start)
        parsed = parse_statements(self._padded("(", *self._position(first), first, end) + "\n)")
        if parsed and len(parsed) == 1 and isinstance(parsed[0], ast.Expr):
            value = parsed[0].value
            # A tuple or generator takes in the brackets that were put around it.
            return self.placed(value, first, end) if value.lineno == 1 else value
        end = first + len(self.text[first:end].rstrip())
        repaired = self._bracketed(first, end, depth + 1) if depth < MAX_REPAIR_DEPTH else None
        return self.placed(repaired or Broken(), first, end)

    def _bracketed(self, start: int, end: int, depth: int) -> ast.expr | None:
        head = pattern(r"([^\W\d][\w.]*) *\(|\{").match(self.text, start, end)
        if not head:
            return None
        closer = next(
            (at for _, at, level in self.tokens(start, end) if at >= head.end() and not level), None
        )
        pieces = self._pieces(head.end(), end if closer is None else closer)
        if len(pieces) > MAX_PIECES:
            return None
        if head[1] is None:
            whole = closer is None or self.skip(closer + 1, end) == end
            return self._dict(pieces, depth) if whole else None
        call = self._call(self.expression(start, head.end(1), depth), pieces, depth)
        if closer is None and pieces and self._may_have_swallowed(*pieces[-1]):
            call.keywords.append(self._keyword(None, self.placed(Broken(), end, end), end, end))
        if closer is None or self.skip(closer + 1, end) == end:
            return call
        # The call still happens, but what becomes of its result cannot be read.
        return ast.BinOp(self.placed(call, start, closer + 1), ast.Add(), self.placed(Broken(), end, end))

    def _may_have_swallowed(self, start: int, end: int) -> bool:
        """In `f(a=g(1, b=2)` it is not clear whose `b` is."""
        tokens = self.tokens(start, end)
        comma = next((at for text, at, level in tokens if text == "," and level), end)
        return any(text == "=" and at > comma for text, at, _ in tokens)

    def _pieces(self, start: int, end: int) -> list[tuple[int, int]]:
        """The arguments between brackets. `name=` starts one even where a comma is missing."""
        pieces, column = [], None
        opened, first = 0, start
        for text, at, _ in self.tokens(start, end):
            named = pattern(_NAME_EQUALS).match(self.text, at, end)
            if named and (not opened or self._indentation(at) == column is not None):
                column = column if column is not None else self._indentation(at)
                pieces.append((first, at))
                opened, first = 0, at
            elif text == "," and not opened:
                pieces.append((first, at))
                first = at + 1
            opened = max(opened + (text in ("(", "[", "{")) - (text in (")", "]", "}")), 0)
        pieces.append((first, end))
        return [(self.skip(low, high), high) for low, high in pieces if self.skip(low, high) < high]

    def _indentation(self, offset: int) -> int | None:
        """None unless `offset` is the first thing on its line."""
        margin = self._line_starts[bisect_right(self._line_starts, offset) - 1]
        return None if self.text[margin:offset].strip() else offset - margin

    def _keyword(self, name: str | None, value: ast.expr, start: int, end: int) -> ast.keyword:
        return self.placed(ast.keyword(name, value), start, end)

    def _call(self, callee: ast.expr, pieces: list[tuple[int, int]], depth: int) -> ast.Call:
        call = ast.Call(callee, [], [])
        for start, end in pieces:
            if named := pattern(_NAME_EQUALS).match(self.text, start, end):
                value = self.expression(named.end(), end, depth)
                call.keywords.append(self._keyword(named[1], value, start, end))
            elif self.text.startswith("**", start):
                call.keywords.append(self._keyword(None, self.expression(start + 2, end, depth), start, end))
            elif self.text.startswith("*", start):
                starred = ast.Starred(self.expression(start + 1, end, depth), ast.Load())
                call.args.append(self.placed(starred, start, end))
            elif named := pattern(_NAME_WITHOUT_EQUALS).match(self.text, start, end):
                call.keywords.append(self._keyword(named[1], self.placed(Broken(), start, end), start, end))
            elif not call.keywords:
                call.args.append(self.expression(start, end, depth))
            elif named := pattern(r"""["']?([^\W\d]\w*)""").match(self.text, start, end):
                broken = self.placed(Broken(), start, end)
                call.keywords.append(self._keyword(unfinished(named[1]), broken, start, end))
        return call

    def _dict(self, pieces: list[tuple[int, int]], depth: int) -> ast.Dict:
        result = ast.Dict([], [])
        for start, end in pieces:
            colons = [at for text, at, level in self.tokens(start, end) if text == ":" and not level]
            if len(colons) == 1:
                result.keys.append(self.expression(start, colons[0], depth))
                result.values.append(self.expression(colons[0] + 1, end, depth))
            elif colons or self.text[start] not in "'\"":
                spread = self.text.startswith("**", start)
                result.keys.append(None)
                result.values.append(self.expression(start + 2 if spread else end, end, depth))
            elif named := pattern(r""".(\w+)(["']?)""").match(self.text, start, end):
                key = ast.Constant(named[1] if named[2] else unfinished(named[1]))
                result.keys.append(self.placed(key, start, named.end()))
                result.values.append(self.placed(Broken(), start, end))
        return result
