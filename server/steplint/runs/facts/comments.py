"""Reads and writes `# steplint:` comments."""

import re
from collections.abc import Iterator

from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.finding import Finding, Fix, Severity
from steplint.model.run import Analysis, Comment, Run
from steplint.runs.facts.supplied import FACTS, InvalidFactError, known_name, read_fact
from steplint.runs.origins import RunOrigin
from steplint.syntax.comments import comments_with
from steplint.text.source import Document, Edit, Language
from steplint.text.span import Span

MAX_COMMENTS = 500
MAX_COMMENT_LENGTH = 1_000
MAX_FINDINGS = 3  # for one comment

# Without its colon, it counts as meant for us only if what follows looks like a directive.
_OPENING = r"#+\s*(?P<name>step-?lint)(?:\s*(?P<colon>:)|(?=\s+(?:[\w-]+\s*=|ignore[-\[])))"
_DIRECTIVE = (
    r"(?P<name>[^\s=:,;\[]+)"
    r"(?:\s*\[(?P<rules>[^\]]*)(?P<closed>\])?"
    r"|(?P<sign>\s*[=:](?:\s*(?![a-z][\w-]*\s*=))?|\s+(?=\d))(?P<value>(?:[^\s,;]|,(?=\d))*))?"
)


def comments_in(document: Document, files: Files) -> tuple[list[Comment], list[Finding]]:
    def read() -> tuple[list[Comment], list[Finding]]:
        files.read(document.path)
        return read_comments(document)

    return files.cached(("comments", document.path), read)


def read_comments(document: Document) -> tuple[list[Comment], list[Finding]]:
    comments: list[Comment] = []
    findings: list[Finding] = []
    for source in document.sources:
        for text, span in comments_with("lint", source):
            if opening := re.search(_OPENING, text, re.IGNORECASE):
                if len(comments) == MAX_COMMENTS or len(text) > MAX_COMMENT_LENGTH:
                    limit = (
                        f"{MAX_COMMENTS:,} comments a file, of up to {MAX_COMMENT_LENGTH:,} characters each"
                    )
                    message = f"This steplint comment and the later ones are not read: the limit is {limit}."
                    return comments, [*findings, Finding("invalid-comment", Severity.WARNING, message, span)]
                reader = _Reader(text, span)
                comments.append(reader.read(opening))
                findings += reader.findings
    return comments, findings


def fact_edit(document: Document, analysis: Analysis, run: Run, name: str, value: str) -> Edit | None:
    """Makes `name=value` hold for `run`. The comment in force may be in another of its files."""
    if written := run.comments.get(name):
        return Edit(written, value)
    place = _comment_place(document, analysis, run)
    if place is None:
        return None
    source = document.source(place.cell)
    line = place.line
    while source.line(line - 1).endswith("\\"):
        line -= 1
    for comment in analysis.comments:
        stands_alone = not source.line(line - 1)[: comment.span.column].strip()
        if (
            (comment.span.cell, comment.span.line) == (place.cell, line - 1)
            and stands_alone
            and comment.written
        ):
            if name in comment.written:
                return Edit(comment.written[name], value)
            last = max(comment.written.values())
            return Edit(last._replace(column=last.end_column), f" {name}={value}")
    indent = source.line(line)[: -len(source.line(line).lstrip())]
    above = Span(place.path, place.cell, line, 0, line, 0)
    return Edit(above, f"{indent}# steplint: {name}={value}{source.newline}")


def _comment_place(document: Document, analysis: Analysis, run: Run) -> Span | None:
    site = run.declaration.site(document.path)
    if site is None or document.language is Language.JSON:
        return None
    trainers = {
        other.declaration.trainer.span
        for other in analysis.runs
        if other.declaration.trainer and other.declaration.site(document.path) == site
    }
    trainer = run.declaration.trainer
    # Runs that share their arguments can only be told apart at their Trainers.
    if len(trainers) > 1 and trainer and trainer.span.path == document.path:
        return trainer.span
    return site.anchor


class _Reader:
    def __init__(self, text: str, span: Span) -> None:
        self.text, self.span = text, span
        self.findings: list[Finding] = []
        self.facts = Supplied()
        self.written: dict[str, Span] = {}
        self.ignored: dict[str, Span] = {}
        self.ignores_file = False

    def read(self, opening: re.Match[str]) -> Comment:
        if opening["name"].lower() != "steplint" or not opening["colon"]:
            wrong = self._span(opening.start("name"), opening.end())
            self._report("This comment is not used: it must start with 'steplint:'.", wrong, "steplint:")
        else:
            for directive in self._directives(opening.end()):
                self._read_directive(directive)
                is_prose = self.findings and directive.lastgroup == "name"
                if is_prose or len(self.findings) == MAX_FINDINGS:
                    break
        whole = self._span(opening.start(), len(self.text))
        return Comment(whole, self.facts, self.written, self.ignored, self.ignores_file)

    def _directives(self, start: int) -> Iterator[re.Match[str]]:
        remark = re.compile(r"\s(?:#|--\s|\()|$").search(self.text, start)
        return re.compile(_DIRECTIVE).finditer(self.text, start, remark.start() if remark else start)

    def _read_directive(self, directive: re.Match[str]) -> None:
        name_span = self._span(*directive.span("name"))
        try:
            name = known_name(directive["name"], (*FACTS, "ignore", "ignore-file"))
        except InvalidFactError as error:
            self._report(str(error), name_span, error.meant)
            return
        if name == "ignore-file" and directive["rules"] is None:
            self.ignores_file = True
        elif name == "ignore" and directive["closed"] and directive["rules"].strip():
            for rule in re.compile(r"[^\s,]+").finditer(self.text, *directive.span("rules")):
                self.ignored[rule.group()] = self._span(*rule.span())
        elif name.startswith("ignore"):
            remedy = "Write ignore[rule-name] to silence a line, or ignore-file to silence the file."
            self._report(remedy, self._span(*directive.span()))
        elif not directive["sign"]:
            self._report(f"{name} needs a value, as in {name}=….", name_span)
        elif "=" not in directive["sign"]:
            meant = f"{name}={directive['value']}"
            self._report(f"A fact is written with '=': {meant}.", self._span(*directive.span()), meant)
        else:
            self._read_fact(name, directive["value"], self._span(*directive.span("value")))

    def _read_fact(self, name: str, value: str, span: Span) -> None:
        self.written[name] = span
        try:
            self.facts = read_fact(name, value.strip("\"'"), RunOrigin.COMMENT(), span).beside(self.facts)
        except InvalidFactError as error:
            self._report(str(error), span, error.meant)

    def _report(self, message: str, span: Span, meant: str | None = None) -> None:
        fixes = (Fix(f"Change to {meant}", (Edit(span, meant),)),) if meant else ()
        self.findings.append(Finding("invalid-comment", Severity.WARNING, message, span, fixes))

    def _span(self, start: int, end: int) -> Span:
        return self.span._replace(column=self.span.column + start, end_column=self.span.column + end)
