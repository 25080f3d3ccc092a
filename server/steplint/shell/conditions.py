"""`test`, `[` and `[[`."""

import operator
import re
from collections.abc import Sequence

from steplint.shell import patterns
from steplint.shell.pieces import HOLE, String, known_text, spelling
from steplint.shell.state import MAYBE, NO, YES, Outcome

MAX_WORDS = 60

_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def tested(words: Sequence[String], matching: bool) -> Outcome:
    """`matching` is for `[[`, where the right side of `==` is a pattern."""
    texts = [spelling(word) for word in words]
    if len(words) > MAX_WORDS or "(" in texts:
        return MAYBE
    for connectives, combine in ((("||", "-o"), either_holds), (("&&", "-a"), both_hold)):
        at = next((index for index, text in enumerate(texts) if index and text in connectives), 0)
        if at and (len(words) > 3 or at == 1):
            return combine(tested(words[:at], matching), tested(words[at + 1 :], matching))
    if len(words) in (2, 3, 4) and texts[0] == "!":
        return ~tested(words[1:], matching)
    if len(words) == 1 or (len(words) == 2 and texts[0] in ("-n", "-z")):
        return ~_is_filled(words[1]) if texts[0] == "-z" and words[1:] else _is_filled(words[-1])
    return _compared(words[0], texts[1], words[2], matching) if len(words) == 3 else MAYBE if words else NO


def both_hold(left: Outcome, right: Outcome) -> Outcome:
    if NO in (left, right):
        return NO
    if failing := next((side for side in (left, right) if side.succeeds is False), None):
        return failing
    return Outcome(True, left.presumed or right.presumed) if left.succeeds and right.succeeds else MAYBE


def either_holds(left: Outcome, right: Outcome) -> Outcome:
    return ~both_hold(~left, ~right)


def _is_filled(word: String) -> Outcome:
    if spelling(word).strip(HOLE):
        return YES
    if not word:
        return NO
    outside = word[0].gap.outside if len(word) == 1 and word[0].gap else ""
    return Outcome(False, outside) if outside else MAYBE


def _compared(left: String, symbol: str, right: String, matching: bool) -> Outcome:
    first, second = known_text(left), known_text(right)
    if symbol == "!=":
        return ~_compared(left, "=", right, matching)
    if symbol in ("=", "==") and second == "":
        return ~_is_filled(left)
    if first is None or second is None:
        return MAYBE
    if symbol in ("=", "=="):
        return Outcome(patterns.matches(first, second) if matching else first == second)
    if symbol in _COMPARISONS and all(re.fullmatch(r"-?[1-9]\d{0,17}|0", side) for side in (first, second)):
        return Outcome(getattr(operator, symbol[1:])(int(first), int(second)))
    return MAYBE
