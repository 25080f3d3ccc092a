"""Applies safe fixes, or shows them as a diff."""

import difflib
import io
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from steplint.cli.report import shown_path
from steplint.cli.terminal import print_error
from steplint.host.files.writing import before_and_after, rewrite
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


def print_diff(change: Change, stream: TextIO) -> bool:
    """Of the file's bytes, so that `git apply` and `patch -p0` both take it."""
    try:
        old, new = (io.BytesIO(data).readlines() for data in before_and_after(change.document, change.edits))
    except OSError as error:
        print_error(f"{shown_path(change.document.path)} cannot be fixed: {error.strerror or error}")
        return False
    if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
        stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    name = _patch_name(change.document.path)
    for data in difflib.diff_bytes(difflib.unified_diff, old, new, name, name):
        line = data.decode("utf-8", "surrogateescape")
        if stream.isatty():  # a terminal must not be sent a file's escape codes
            print(printable(line.rstrip("\r\n").expandtabs()), file=stream)
        else:
            stream.write(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return True


def _patch_name(path: str) -> bytes:
    """Quoted as git quotes it. git drops its first component."""
    name = os.fsencode(os.path.join(".", shown_path(path)).replace(os.sep, "/"))
    escaped = re.sub(rb'[\0-\x1f"\\]', lambda found: b"\\%03o" % ord(found[0]), name)
    return b'"%s"' % escaped if escaped != name else name + b"\t" * (b" " in name)
