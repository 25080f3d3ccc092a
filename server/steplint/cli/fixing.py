"""Applies safe fixes, or shows them as a diff."""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from steplint.cli.main import complain
from steplint.cli.report import shown_path
from steplint.host.files.writing import rewrite
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.text.escape import printable
from steplint.text.source import LINE_END, Document, Edit
from steplint.text.span import Span


class Change(NamedTuple):
    document: Document
    edits: list[Edit]
    fixes: int


def safe_changes(findings: Iterable[Finding], files: Files) -> list[Change]:
    """A fix is left for another time if it overlaps an earlier one, or reaches into another file."""
    changes: dict[str, Change] = {}
    for finding in findings:
        fix = next((fix for fix in finding.fixes if fix.safe), None)
        document = files.read(path := finding.span.path)
        if fix is None or not isinstance(document, Document):
            continue
        _, edits, count = changes.get(path) or Change(document, [], 0)
        if all(
            new.span.path == path and not any(_overlap(new.span, old.span) for old in edits)
            for new in fix.edits
        ):
            changes[path] = Change(document, [*edits, *fix.edits], count + 1)
    return list(changes.values())


def write(change: Change) -> bool:
    try:
        rewrite(change.document, change.edits)
    except OSError as error:
        complain(f"{shown_path(change.document.path)} was left as it is: {error.strerror or error}")
        return False
    return True


def print_diff(changes: Sequence[Change], stream: TextIO) -> None:
    for document, edits, _ in changes:
        for source in document.sources:
            name = printable(shown_path(source.path)) + (
                "" if source.cell is None else f":cell {source.cell}"
            )
            fixed = source.edited(edit for edit in edits if edit.span.cell == source.cell)
            for line in difflib.unified_diff(_lines(source.text), _lines(fixed), name, name):
                # A patch must stay exact, but a terminal must not be sent a file's escape codes.
                text = line.rstrip("\r\n")
                print(printable(text.expandtabs()) + "\n" if stream.isatty() else line, end="", file=stream)
                if text == line and not stream.isatty():
                    print("\n\\ No newline at end of file", file=stream)


def _lines(text: str) -> list[str]:
    ends = [end.end() for end in LINE_END.finditer(text)]
    return [
        line for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if (line := text[start:end])
    ]


def _overlap(one: Span, other: Span) -> bool:
    return one.cell == other.cell and (
        one.start == other.start or (one.start < other.end and other.start < one.end)
    )
