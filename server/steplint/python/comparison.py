"""Decides whether an edit could change anything that an evaluation did."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from steplint.python.analysis.effects import names_called_by
from steplint.python.analysis.summaries import summaries_of
from steplint.python.interpreter.operators import is_plain_number
from steplint.python.interpreter.state import Interpreter
from steplint.python.values.numerals import Numeral
from steplint.syntax.python.parser import Unit
from steplint.text.shift import Shift
from steplint.text.span import Span

Statement = tuple[Any, Unit]


class Comparison:
    """Of one source's trees. They may differ in comments, in code that did not run, and in unread numbers."""

    def __init__(self, interpreter: Interpreter, shift: Shift) -> None:
        self._interpreter, self._shift = interpreter, shift
        self.numbers: dict[Numeral, float] = {}  # those that changed
        self._extents: dict[Span, Span] = {}  # of blocks, whose ends may be in code that changed

    def moved(self, span: Span) -> Span:
        return self._extents.get(span) or self._shift(span)

    @property
    def moves_anything(self) -> bool:
        return self._shift.moves_anything or bool(self._extents)

    def alike(self, old: Sequence[Unit], new: Sequence[Unit]) -> bool:
        if any(unit.gave_up for unit in new):
            return False
        pairs = zip(old, new, strict=False)
        same = next((n for n, (one, other) in enumerate(pairs) if one.body is not other.body), 0)
        return self._block(_statements(old[same:]), _statements(new[same:]))

    def _block(self, old: list[Statement], new: list[Statement]) -> bool:
        read = len(old)
        while read and not self._was_read(old[read - 1][0]):
            read -= 1
        # More may follow only from a statement that was never reached.
        fits = len(new) == read or (read < len(old) and read < len(new))
        return (
            fits and all(map(self._statement, old[:read], new)) and _called(old[read:]) == _called(new[read:])
        )

    def _was_read(self, node: ast.stmt) -> bool:
        """Of the others, only the names that they call can have mattered."""
        return node in self._interpreter.followed or any(
            ask is not names_called_by for ask in summaries_of(node)
        )

    def _statement(self, old: Statement, new: Statement) -> bool:
        (one, before), (other, after) = old, new
        is_untouched = one is other or _written_alike(old, new)
        if is_untouched and self._stays(one, other, before, after):
            return all(self._stays(mark, mark, before, after) for mark in _decorators(one))
        return (_is_remark(one) and _is_remark(other)) or self._node(one, other, before, after)

    def _stays(self, one: Any, other: Any, before: Unit, after: Unit) -> bool:
        return self._shift(before.span(one)) == after.span(other)

    def _node(self, one: Any, other: Any, before: Unit, after: Unit) -> bool:
        if type(one) is not type(other):
            return False
        if isinstance(one, list):
            if isinstance((one or other or [None])[0], ast.stmt):
                return self._block([(node, before) for node in one], [(node, after) for node in other])
            pairs = zip(one, other, strict=False)
            return len(one) == len(other) and all(self._node(a, b, before, after) for a, b in pairs)
        if not isinstance(one, ast.AST):
            return bool(one == other)
        if hasattr(one, "lineno") and not self._stays(one, other, before, after):
            if not isinstance(getattr(one, "body", None) or getattr(one, "cases", None), list):
                return False
            self._extents[before.span(one)] = after.span(other)
        if isinstance(one, ast.Constant) and repr(one.value) != repr(other.value):
            return self._renumber(self._interpreter.numerals.get((one, before.span(one))), other.value)
        for name in one._fields:
            part, counterpart = getattr(one, name, None), getattr(other, name, None)
            is_word = part is counterpart and not hasattr(part, "lineno") and not isinstance(part, list)
            if not is_word and not self._node(part, counterpart, before, after):
                return False
        return all(ask(other, after) == answer for ask, answer in summaries_of(one).items())

    def _renumber(self, numeral: Numeral | None, number: Any) -> bool:
        if numeral is None or not is_plain_number(number):
            return False
        self.numbers[numeral] = number
        return True


def _statements(units: Sequence[Unit]) -> list[Statement]:
    return [(node, unit) for unit in units for node in unit.body]


def _called(statements: list[Statement]) -> set[str]:
    return set[str]().union(*(names_called_by(*statement) for statement in statements))


def _written_alike(old: Statement, new: Statement) -> bool:
    """Mended code is what the text around it made of it, and decorators lie outside a statement's lines."""
    (one, before), (other, after) = old, new
    if before.is_mended or after.is_mended or _decorators(one) or _decorators(other):
        return False
    return before.lines(one) == after.lines(other)


def _decorators(node: ast.stmt) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])


def _is_remark(node: ast.stmt) -> bool:
    """A docstring."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and not summaries_of(node)
