"""`# steplint: ignore[rule-name]` and `# steplint: ignore-file`."""

import re
from collections.abc import Collection, Iterable, Iterator

from steplint.model.finding import Finding, Fix, Severity
from steplint.model.run import Analysis, Comment
from steplint.text.phrases import closest, shortened
from steplint.text.source import Document, Edit, Language, Source
from steplint.text.span import Span

_HAS_COMMENTS = (Language.PYTHON, Language.YAML, Language.SHELL, Language.TOML)


def unsuppressed(findings: Iterable[Finding], analysis: Analysis) -> list[Finding]:
    if any(comment.ignores_file for comment in analysis.comments):
        return []
    silenced = {
        (name, comment.span.cell, line)
        for comment in analysis.comments
        if comment.ignored
        for line in _silenced_lines(comment, analysis.document.source(comment.span.cell))
        for name in comment.ignored
    }
    return [each for each in findings if (each.rule, each.span.cell, each.span.line) not in silenced]


def ignore_edit(document: Document, finding: Finding) -> Edit | None:
    """Silences `finding` with a comment; None where a file has no comments."""
    source, number = document.source(finding.span.cell), finding.span.line
    if source.language not in _HAS_COMMENTS or (
        document.language is Language.NOTEBOOK and finding.span.cell is None
    ):
        return None
    lines = _logical_line(source, number)
    # After a backslash or inside a notebook's command, a comment would become part of the line.
    goes_above = len(lines) > 1 or source.line(number).lstrip().startswith(("!", "%"))
    holder = lines[0] - 1 if goes_above else number
    line = source.line(holder)
    if known := re.search(r"#\s*steplint:.*\bignore\[[^\]]*", line):
        return Edit(_point(finding.span, holder, known.end()), f", {finding.rule}")
    comment = f"# steplint: ignore[{finding.rule}]"
    if goes_above or "steplint:" in line:
        first = source.line(lines[0])
        return Edit(
            _point(finding.span, lines[0], 0), first[: -len(first.lstrip())] + comment + source.newline
        )
    return Edit(_point(finding.span, number, len(line.rstrip())), f"  {comment}")


def mistyped_names(analysis: Analysis, rules: Collection[str]) -> Iterator[Finding]:
    """Names in this file's comments, or in its settings if it is a pyproject.toml, that no rule has."""
    for comment in analysis.comments:
        for name, span in comment.ignored.items():
            if name not in rules:
                yield _mistyped("invalid-comment", name, span, rules)
    if analysis.document.language is Language.TOML:
        source, settings = analysis.document.source(), analysis.settings
        for name in (*(settings.select or ()), *settings.ignore):
            if name not in rules and name.lower() != "all":
                for written in re.finditer(rf"""(?<=["']){re.escape(name)}(?=["'])""", source.text):
                    yield _mistyped("invalid-setting", name, source.span(*written.span()), rules)


def no_such_rule(name: str, rules: Collection[str]) -> str:
    meant = _meant(name, rules)
    remedy = f"Did you mean {meant}?" if meant else "'steplint rule' lists them."
    return f"There is no rule named {shortened(name)}. {remedy}"


def _mistyped(rule: str, name: str, span: Span, rules: Collection[str]) -> Finding:
    meant = _meant(name, rules)
    fixes = (Fix(f"Change to {meant}", (Edit(span, meant),)),) if meant else ()
    return Finding(rule, Severity.WARNING, no_such_rule(name, rules), span, fixes)


def _meant(name: str, rules: Collection[str]) -> str | None:
    return closest(name.lower().replace("_", "-"), rules, 0.6)


def _silenced_lines(comment: Comment, source: Source) -> Iterable[int]:
    """Its own line; and if it has that to itself, the next one that is not blank or a comment."""
    number = comment.span.line
    if source.line(number).lstrip().startswith("#"):
        following = range(number + 1, len(source.lines))
        number = next((each for each in following if source.line(each).lstrip()[:1] not in ("", "#")), number)
    return (comment.span.line, *_logical_line(source, number))


def _logical_line(source: Source, number: int) -> range:
    """The lines that backslashes join to this one."""
    first = last = number
    while source.line(first - 1).endswith("\\"):
        first -= 1
    while source.line(last).endswith("\\"):
        last += 1
    return range(first, last + 1)


def _point(within: Span, line: int, column: int) -> Span:
    return Span(within.path, within.cell, line, column, line, column)
