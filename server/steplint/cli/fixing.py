"""Proves fixes, applies the safe ones, or shows those as a diff."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TextIO

from steplint.cli.report import shown_path
from steplint.cli.survey import Survey
from steplint.cli.terminal import print_error
from steplint.host.files.writing import before_and_after, rewrite
from steplint.model.finding import Finding
from steplint.rules.proof import Prover, UnprovenError
from steplint.text.escape import printable
from steplint.text.source import Document, Edit

MAX_RUNS_ANALYSED_AGAIN = 30  # to list fixes; applying them has no limit


class Change(NamedTuple):
    document: Document
    edits: list[Edit]
    fixes: int


def safe_changes(found: Survey) -> Iterator[Change]:
    """One for each saved file, however many links lead to it."""
    done = set()
    by_path = groupby((finding for finding in found.findings if finding.fixes), lambda each: each.span.path)
    for path, findings in by_path:
        analysis, real = found.analyses[path], os.path.realpath(path)
        if (
            real not in done
            and os.path.isfile(real)
            and (fixes := Prover(found.project, analysis).automatic(findings))
        ):
            done.add(real)
            yield Change(analysis.document, [edit for fix in fixes for edit in fix.edits], len(fixes))


def with_proofs(found: Survey) -> list[Finding]:
    """The findings without the fixes that fail their proof. In a large project, some stay untried."""
    provers = {path: Prover(found.project, analysis) for path, analysis in found.analyses.items()}
    tried, spent = {}, 0
    for finding in sorted(found.findings, key=lambda finding: finding.severity):
        if finding.fixes and spent < MAX_RUNS_ANALYSED_AGAIN:
            prover, fixes = provers[finding.span.path], []
            spent -= prover.runs_analysed
            for fix in finding.fixes:
                with suppress(UnprovenError):
                    fixes.append(prover.prove(fix))
            spent += prover.runs_analysed
            tried[finding] = replace(finding, fixes=tuple(fixes))
    return [tried.get(finding, finding) for finding in found.findings]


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
    name = _patch_name(os.path.realpath(change.document.path))  # git patches no file through a link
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
