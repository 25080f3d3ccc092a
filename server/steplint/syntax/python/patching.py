"""Parses again only the statements whose lines changed, so that the others stay the very same nodes."""

import ast
from typing import Any

from steplint.syntax.python.nodes import parse_statements


def patched(body: list[ast.stmt], old: list[str], new: list[str]) -> list[ast.stmt] | None:
    """The statements of `new`, from those of `old`. None where the edit is too much for that."""
    if len(old) != len(new):
        return None
    return _Patch(old, new).block(body, [n + 1 for n, line in enumerate(new) if line != old[n]])


class _Patch:
    """Lines are numbered from 1, as in `ast`."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        self.old, self.new = ["", *old], ["", *new]

    def block(self, body: list[Any], changed: list[int]) -> list[ast.stmt] | None:
        statements: list[Any] = []
        between = set(changed)
        for statement in body:
            first, last = _first_line(statement), statement.end_lineno
            inside = [line for line in changed if first <= line <= last]
            between.difference_update(inside)
            statements.append(self._statement(statement, inside) if inside else statement)
        has_code = any(_is_code(lines[line]) for line in between for lines in (self.old, self.new))
        return None if has_code or None in statements else statements

    def _statement(self, statement: Any, changed: list[int]) -> ast.stmt | None:
        body = getattr(statement, "body", None)
        only_in_body = body and _first_line(body[0]) <= changed[0] and changed[-1] <= body[-1].end_lineno
        if only_in_body and (inner := self.block(statement.body, changed)):
            return _with_body(statement, inner)
        return self._parsed_alone(statement)

    def _parsed_alone(self, statement: Any) -> ast.stmt | None:
        first = _first_line(statement)
        margin = self.old[first][: statement.col_offset]
        if margin.strip() or self.old[first - 1].endswith("\\"):
            return None  # it shares a line with other code
        text = "\n".join(self.new[first : statement.end_lineno + 1]) + "\n"
        lead = "\n" * (first - 2) + "if 1:\n" if margin else "\n" * (first - 1)
        found: Any = parse_statements(lead + text) or []
        if margin:
            found = found[0].body if len(found) == 1 and not found[0].orelse else []
        if len(found) != 1 or self.new[_first_line(found[0])][: found[0].col_offset] != margin:
            return None
        again: ast.stmt = found[0]
        return again


def _first_line(statement: Any) -> int:
    line: int = (getattr(statement, "decorator_list", None) or [statement])[0].lineno
    return line


def _is_code(line: str) -> bool:
    return line.lstrip(" \t")[:1] not in ("", "#") or "\0" in line


def _with_body(statement: Any, body: list[ast.stmt]) -> ast.stmt:
    """A new node, without what has been noted on the old one."""
    parts = {name: getattr(statement, name) for name in (*statement._fields, *statement._attributes)}
    if statement.body[-1].end_lineno == statement.end_lineno:
        parts.update(end_lineno=body[-1].end_lineno, end_col_offset=body[-1].end_col_offset)
    twin: ast.stmt = type(statement)(**{**parts, "body": body})
    return twin
