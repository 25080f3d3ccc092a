"""Chooses the fixes that are applied without asking: by `--fix`, and on saving."""

from collections.abc import Iterable

from steplint.model.finding import Finding, Fix
from steplint.rules.support.edits import are_apart


def automatic_fixes(findings: Iterable[Finding], path: str) -> list[Fix]:
    """A fix is left for another time if it overlaps an earlier one, or reaches into another file."""
    chosen: list[Fix] = []
    for finding in findings:
        fix = next((fix for fix in finding.fixes if fix.safe), None)
        is_here = fix and finding.span.path == path and all(edit.span.path == path for edit in fix.edits)
        if fix and is_here and are_apart(edit for each in (*chosen, fix) for edit in each.edits):
            chosen.append(fix)
    return chosen
