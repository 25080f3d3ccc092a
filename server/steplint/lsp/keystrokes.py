"""Keeps quiet about the value that is being typed, which is wrong at nearly every key."""

from itertools import takewhile
from operator import eq

from lsprotocol import types

from steplint.model.finding import Finding, Severity
from steplint.text.source import Source

QUIET_SECONDS = 2.0  # after the last key
MAX_KEY_LENGTH = 2  # an editor adds the closing quote or bracket


Typed = tuple[int, int]  # a line and a column


def typed_position(
    old: Source, new: Source, change: types.TextDocumentContentChangeEvent, last: Typed | None
) -> Typed | None:
    """Where one key changed the end of a word, or followed the `last`. None for a paste or a fix."""
    if len(old.lines) != len(new.lines):
        return None
    if isinstance(change, types.TextDocumentContentChangePartial):
        changed = [change.range.start.line] * (len(change.text) <= MAX_KEY_LENGTH)
    else:
        changed = [line for line, (a, b) in enumerate(zip(old.lines, new.lines, strict=True)) if a != b]
    if len(changed) != 1:
        return None
    line, before, after = changed[0], old.line(changed[0]), new.line(changed[0])
    start = _shared(before, after)
    end = len(after) - _shared(before[start:][::-1], after[start:][::-1])
    goes_on = last is not None and last[0] == line and abs(last[1] - start) <= MAX_KEY_LENGTH
    at_word_end = len(before) != len(after) and not after[end : end + 1].isalnum()
    is_key = end - start <= MAX_KEY_LENGTH and (goes_on or at_word_end)
    return (line, start) if is_key else None


def _shared(one: str, other: str) -> int:
    """The length of what both start with."""
    return sum(takewhile(bool, map(eq, one, other)))


def can_wait(finding: Finding) -> bool:
    """Whether it is an error or a warning about the user's files."""
    return finding.severity <= Severity.WARNING and not finding.is_failure


def is_being_typed(finding: Finding, source: Source, typed: Typed) -> bool:
    """Whether it is an error or a warning about the argument at `typed`."""
    span, (line, column) = finding.span, typed
    if not can_wait(finding) or span.line != line:
        return False
    end = span.end_column if span.end_line == line else len(source.line(line))
    between = source.line(line)[min(end, column) : max(span.column, column)]
    return span.column <= column <= end or not ("," in between or " --" in between)
