"""The numbers that a document writes. One that the code only hands on can change without a new evaluation."""

from __future__ import annotations

from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty
from steplint.python.values.base import Const
from steplint.text.span import Span


class Numeral:
    __slots__ = ("number", "was_read")

    def __init__(self, number: float) -> None:
        self.number = number
        self.was_read = False


class Copy(Const):
    """Stands for whichever number its numeral has, and notes any look at that."""

    __slots__ = ("_name", "_numeral", "_origin")

    present = True

    def __init__(
        self, numeral: Numeral, origin: str, span: Span | None, literal: Span | None, name: str = ""
    ) -> None:
        self._numeral, self._origin, self._name = numeral, origin, name
        self.span, self.literal = span, literal
        self.certainty, self.assumes = Certainty.EXACT, frozenset()

    @property
    def constant(self) -> float:
        self._numeral.was_read = True
        return self._numeral.number

    @property
    def origin(self) -> str:  # type: ignore[override]
        return self._as_named(self._name) if self._name else self._origin

    @property
    def is_text(self) -> bool:
        return False

    def described(self, origin: str, span: Span | None = None) -> Const:
        return Copy(self._numeral, origin, span or self.span, self.literal)

    def named(self, name: str) -> Const:
        is_bare = self._origin is WRITTEN and not self._name
        return Copy(self._numeral, "", self.span, self.literal, name) if is_bare else self
