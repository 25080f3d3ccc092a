"""Findings, as a terminal shows them."""

from collections import Counter
from collections.abc import Sequence
from unicodedata import east_asian_width

from steplint.cli.report import shown_path
from steplint.cli.terminal import BLUE, BOLD, DIM, GREEN, RED, YELLOW, styled, wrapped
from steplint.model.files import Files
from steplint.model.finding import Finding, Severity
from steplint.rules.support.edits import source_of
from steplint.text.escape import printable
from steplint.text.phrases import counted, listed
from steplint.text.source import LINE_END
from steplint.text.span import Span

MAX_EXCERPT_LENGTH = 90

_STYLES = {Severity.ERROR: RED, Severity.WARNING: YELLOW, Severity.INFORMATION: BLUE, Severity.HINT: DIM}


def place(span: Span, *, column: bool = True) -> str:
    cell = "" if span.cell is None else f":cell {span.cell}"
    return f"{shown_path(span.path)}{cell}:{span.line + 1}" + (f":{span.column + 1}" if column else "")


def finding_lines(finding: Finding, files: Files) -> list[str]:
    style = _STYLES[finding.severity]
    lines = [f"{styled(place(finding.span), BOLD)}: {styled(f'{finding.severity}[{finding.rule}]', style)}"]
    lines += [f"  {line}" for line in wrapped(finding.message, 2)]
    lines += _excerpt(finding.span, style, files)
    lines += [
        f"  {styled('see', DIM)} {printable(f'{place(span)}: {note}')}" for span, note in finding.related
    ]
    lines += [
        f"  {styled('fix' if fix.safe else 'try', GREEN)} {printable(fix.title)}"
        for fix in finding.fixes
        if fix.proven
    ]
    return lines


def tally(findings: Sequence[Finding]) -> str:
    severities = sorted(finding.severity for finding in findings)
    counts = Counter("note" if each is Severity.INFORMATION else str(each) for each in severities)
    return listed(counted(count, noun) for noun, count in counts.items()) or "no findings"


def _excerpt(span: Span, style: str, files: Files) -> list[str]:
    """The marked text alone with its indentation, since the rest of its line may hold a secret."""
    if not (source := source_of(span, files)) or span.start == span.end:
        return []
    marked = printable(LINE_END.split(source.slice(span))[0].expandtabs(1))[:MAX_EXCERPT_LENGTH]
    columns = sum(2 if east_asian_width(character) in "WF" else 1 for character in marked)
    gutter = f"{span.line + 1:>6} | "
    return [styled(gutter, DIM) + marked, styled("| ".rjust(len(gutter)), DIM) + styled("^" * columns, style)]
