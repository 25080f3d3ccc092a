"""The integer arithmetic of `$(( ))` and `expr`."""

import operator
import re
from collections.abc import Callable
from typing import Protocol

MAX_TOKENS = 200

_TOKEN = re.compile(r"\s*([\w#]+(?:\[[^][]*\])?|\*\*|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%<>=!&|^]=|\S)")
_NAME = re.compile(r"[A-Za-z_]\w*(\[.*\])?")
_PRECEDENCE = {
    symbol: rank
    for rank, symbols in enumerate(
        ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**")
    )
    for symbol in symbols.split()
}


class CalculationError(Exception):
    """The expression has no value that can be known."""


class Names(Protocol):
    def number(self, name: str) -> int: ...

    def set_number(self, name: str, value: int) -> None: ...


def _quotient(left: int, right: int) -> int:
    """Rounded towards zero, as in C."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _power(left: int, right: int) -> int:
    if right < 0:
        raise CalculationError
    return pow(left, right, 2**64)


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "**": _power,
    "<<": lambda left, right: left << right % 64,
    ">>": lambda left, right: left >> right % 64,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}


def calculate(expression: str, names: Names | None = None) -> int:
    """Raises CalculationError."""
    tokens = _TOKEN.findall(expression.rstrip())
    if len(tokens) > MAX_TOKENS:
        raise CalculationError
    calculator = _Calculator(tokens, names)
    try:
        value = calculator.sequence(live=True) if tokens else 0
    except (IndexError, ValueError, ZeroDivisionError, RecursionError):
        raise CalculationError from None
    if calculator.tokens:
        raise CalculationError
    return value


def assigned_names(expression: str) -> list[str]:
    """The variables that an expression may change."""
    changes = re.findall(
        r"(\w+)(?:\[[^][]*\])?\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)(\w+)", expression
    )
    return [before or after for before, after in changes]


class _Calculator:
    """`live` is false in the operand that `&&`, `||` or `?:` skips."""

    def __init__(self, tokens: list[str], names: Names | None) -> None:
        self.tokens = tokens[::-1]
        self.names = names

    def sequence(self, live: bool) -> int:
        value = self._assignment(live)
        while self._take(","):
            value = self._assignment(live)
        return value

    def _take(self, *expected: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in expected else ""

    def _assignment(self, live: bool) -> int:
        symbol = self.tokens[-2] if len(self.tokens) > 1 else ""
        if symbol.endswith("=") and symbol not in _PRECEDENCE and _NAME.fullmatch(self.tokens[-1]):
            name, _ = self.tokens.pop(), self.tokens.pop()
            old = self._read(name, live and symbol != "=")
            value = self._assignment(live)
            return self._write(name, value if symbol == "=" else _apply(symbol[:-1], old, value, live), live)
        condition = self._binary(0, live)
        if not self._take("?"):
            return condition
        chosen = self.sequence(live and bool(condition))
        if not self._take(":"):
            raise CalculationError
        other = self._assignment(live and not condition)
        return chosen if condition else other

    def _binary(self, least: int, live: bool) -> int:
        left = self._unary(live)
        while self.tokens and (rank := _PRECEDENCE.get(self.tokens[-1], -1)) >= least:
            symbol = self.tokens.pop()
            skipped = symbol == ("||" if left else "&&")
            left = _apply(symbol, left, self._binary(rank + (symbol != "**"), live and not skipped), live)
        return left

    def _unary(self, live: bool) -> int:
        token = self.tokens.pop()
        if token in ("++", "--") and _NAME.fullmatch(name := self.tokens.pop()):
            return self._write(name, self._read(name, live) + int(token[0] + "1"), live)
        if token in ("-", "+", "!", "~"):
            value = self._unary(live)
            return {"-": -value, "+": value, "!": int(not value), "~": ~value}[token]
        if token == "(":
            value = self.sequence(live)
            if not self._take(")"):
                raise CalculationError
            return value
        if not _NAME.fullmatch(token):
            return _literal(token)
        value = self._read(token, live)
        if change := self._take("++", "--"):
            self._write(token, value + int(change[0] + "1"), live)
        return value

    def _read(self, name: str, live: bool) -> int:
        if self.names is None:
            raise CalculationError
        return self.names.number(name) if live else 0

    def _write(self, name: str, value: int, live: bool) -> int:
        if live and self.names:
            self.names.set_number(name, value)
        return value


def _apply(symbol: str, left: int, right: int, live: bool) -> int:
    return _wrapped(_OPERATIONS[symbol](left, right)) if live else 0


def _literal(token: str) -> int:
    base, _, digits = token.rpartition("#")
    if len(token) > 64 or "_" in token:
        raise CalculationError
    radix = int(base) if base else 16 if digits[:2].lower() == "0x" else 8 if digits[0] == "0" else 10
    return _wrapped(int(digits, radix))


def _wrapped(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63
