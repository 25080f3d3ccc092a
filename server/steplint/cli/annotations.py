"""Findings for continuous integration: GitHub workflow commands and SARIF 2.1.0."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from steplint import __version__
from steplint.cli.report import Json, shown_path
from steplint.model.finding import Finding, Severity
from steplint.model.paths import folders_up
from steplint.rules.registry import RULES
from steplint.text.escape import printable
from steplint.text.span import Span

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def github(findings: Sequence[Finding]) -> str:
    return "".join(_workflow_command(finding) + "\n" for finding in findings)


def sarif(findings: Sequence[Finding]) -> str:
    names = sorted({finding.rule for finding in findings})
    driver = {"name": "steplint", "version": __version__, "rules": [_sarif_rule(name) for name in names]}
    results = [_sarif_result(finding, names.index(finding.rule)) for finding in findings]
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _repository_path(path: str) -> str:
    """Both formats name a file from the root of its repository, whichever folder the command ran in."""
    for folder in (*folders_up(os.getcwd()), *folders_up(os.path.dirname(path))):
        if path.startswith(os.path.join(folder, "")) and os.path.exists(os.path.join(folder, ".git")):
            return os.path.relpath(path, folder).replace(os.sep, "/")
    return shown_path(path)


def _level(severity: Severity, mildest: str) -> str:
    return str(severity) if severity <= Severity.WARNING else mildest


def _message(text: str, span: Span) -> str:
    """Neither format can point into a cell, so the text does."""
    return printable(text if span.cell is None else f"Cell {span.cell}, line {span.line + 1}: {text}")


def _workflow_command(finding: Finding) -> str:
    span = finding.span
    properties: Json = {"title": f"steplint ({finding.rule})", "file": _repository_path(span.path)}
    if span.cell is None:
        properties |= {"line": span.line + 1, "endLine": span.end_line + 1}
        if span.line == span.end_line:  # GitHub takes columns only within one line
            properties |= {"col": span.column + 1, "endColumn": span.end_column + 1}
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{_level(finding.severity, 'notice')} {listed}::{_escaped(_message(finding.message, span))}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")


def _sarif_rule(name: str) -> Json:
    rule = RULES[name]
    first_paragraph = " ".join(rule.explanation.partition("\n\n")[0].split())
    if not first_paragraph.endswith("."):  # it leads into a list, or is a heading
        first_paragraph = "".join(first_paragraph.rpartition(". ")[:2])
    return {
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary} {first_paragraph}".strip()},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
    }


def _sarif_result(finding: Finding, rule_index: int) -> Json:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _level(finding.severity, "note"),
        "message": _sarif_message(finding.message, finding.span),
        "locations": [_sarif_location(finding.span)],
        "relatedLocations": [
            {"id": number, "message": _sarif_message(note, span), **_sarif_location(span)}
            for number, (span, note) in enumerate(finding.related)
        ],
    }


def _sarif_message(text: str, span: Span) -> Json:
    # In SARIF's plain text, brackets make links and braces are placeholders.
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": _message(text, span).translate(str.maketrans(escapes))}


def _sarif_location(span: Span) -> Json:
    path = _repository_path(span.path)
    uri = Path(path).as_uri() if os.path.isabs(path) else quote(path, errors="surrogateescape")
    region = {"startLine": 1}
    if span.cell is None:
        region = {
            "startLine": span.line + 1,
            "startColumn": span.column + 1,
            "endLine": span.end_line + 1,
            "endColumn": span.end_column + 1,
        }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
