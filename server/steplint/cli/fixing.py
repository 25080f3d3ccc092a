"""Applies safe fixes, or shows them as a diff."""

import difflib
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from steplint.cli.report import shown_path
from steplint.cli.terminal import print_error
from steplint.host.files.writing import rewrite
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.rules.fixes import automatic_fixes
from steplint.text.escape import printable
from steplint.text.source import Document, Edit


class Change(NamedTuple):
    document: Document
    edits: list[Edit]
    fixes: int


def safe_changes(findings: Sequence[Finding], files: Files) -> Iterator[Change]:
    for path in dict.fromkeys(finding.span.path for finding in findings if finding.fixes):
        document, fixes = files.read(path), automatic_fixes(findings, path)
        if fixes and isinstance(document, Document):
            yield Change(document, [edit for fix in fixes for edit in fix.edits], len(fixes))


def write(change: Change) -> bool:
    try:
        rewrite(change.document, change.edits)
    except OSError as error:
        print_error(f"{shown_path(change.document.path)} was left as it is: {error.strerror or error}")
        return False
    return True


def print_diff(changes: Iterable[Change], stream: TextIO) -> None:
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
    return io.StringIO(text, newline="").readlines()
