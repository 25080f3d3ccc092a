"""Diagnostics, and telling the editor when what it shows is out of date."""

from collections.abc import Iterator
from functools import cache

from lsprotocol import types

from steplint.host.cache import write_page
from steplint.ide.hints.layout import Hint
from steplint.lsp.buffers import file_uri
from steplint.lsp.client import Client
from steplint.lsp.connection import Connection
from steplint.lsp.keystrokes import can_wait
from steplint.lsp.loop import logging_failure
from steplint.lsp.workspace import Workspace
from steplint.model.finding import Finding
from steplint.rules.pages import page
from steplint.text.escape import printable

DIAGNOSTIC_OPTIONS = types.DiagnosticOptions(True, False, "steplint")

_HINTS, _DIAGNOSTICS = types.WORKSPACE_INLAY_HINT_REFRESH, types.WORKSPACE_DIAGNOSTIC_REFRESH
_SUPPORT = {_HINTS: "inlay_hint", _DIAGNOSTICS: "diagnostics"}


class Publisher:
    def __init__(self, connection: Connection, client: Client, workspace: Workspace) -> None:
        self._connection, self._client, self._workspace = connection, client, workspace
        self._buffers = workspace.buffers
        self._pulls = client.capability("text_document.diagnostic") is not None
        self._pulls_cells = False  # not every editor that pulls does so for notebooks
        self._outdated: set[str] = set()  # the refresh requests that are due
        # By URI and refresh request: what the editor shows, or will once it has asked.
        self._shown: dict[tuple[str, str], object] = {}
        self._pushed: dict[str, list[types.Diagnostic]] = {}
        self._before_typing: dict[str, set[str]] = {}  # by open file: the rules that it broke
        self._settings_files: set[str] = set()  # those in force that are not open

    def refresh_all(self) -> None:
        self._outdated |= {_HINTS, _DIAGNOSTICS}
        self._workspace.outdate(self._buffers.paths)

    def edited(self, uri: str) -> None:
        """The editor asks again for the text that it changed, without being told to."""
        self._shown.pop((uri, _HINTS), None)
        self._shown.pop((uri, _DIAGNOSTICS), None)

    def closed(self, uri: str) -> None:
        self.edited(uri)
        self._before_typing.pop(self._buffers.path(uri), None)
        self._push(uri, [])
        self._pushed.pop(uri, None)

    def served(self, uri: str, hints: list[Hint]) -> None:
        """A second view of the same text may still show the earlier ones."""
        self._shown.setdefault((uri, _HINTS), hints)

    def pull(self, params: types.DocumentDiagnosticParams) -> types.RelatedFullDocumentDiagnosticReport:
        uri = params.text_document.uri
        path, cell = self._buffers.locate(uri)
        items = self._diagnostics(path, cell)
        if cell is not None and not self._pulls_cells:
            self._pulls_cells = True
            self._workspace.outdate(self._buffers.paths)
        if path in self._buffers:
            self._shown[uri, _DIAGNOSTICS] = items
        self._workspace.release(path)
        return types.RelatedFullDocumentDiagnosticReport(items)

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        buffers, page = self._buffers, self._page(finding.rule)
        related = [
            types.DiagnosticRelatedInformation(buffers.location(span), printable(message))
            for span, message in finding.related
        ]
        return types.Diagnostic(
            buffers.range(finding.span),
            printable(finding.message),
            types.DiagnosticSeverity(finding.severity),
            finding.rule,
            types.CodeDescription(page) if page else None,
            "steplint",
            related_information=related or None,
        )

    def _diagnostics(self, path: str, cell: int | None) -> list[types.Diagnostic]:
        """What is said of a notebook as a whole stands in its first cell."""
        findings = self._settled(path)
        return [self.diagnostic(finding) for finding in findings if (finding.span.cell or 0) == (cell or 0)]

    def _settled(self, path: str) -> list[Finding]:
        """During typing no new rule is reported, as a half-typed constant is wrong wherever it is used."""
        buffers, findings = self._buffers, self._workspace.findings(path)
        if path not in buffers:
            return findings
        if path not in self._before_typing or not any(map(buffers.is_typed_in, buffers.paths)):
            self._before_typing[path] = {finding.rule for finding in findings}
        known = self._before_typing[path]
        return [
            each
            for each in findings
            if (each.rule in known or not can_wait(each)) and not buffers.is_being_typed(each)
        ]

    def _page(self, rule: str) -> str | None:
        template = self._client.options.get("rulePageUri")
        return (
            template.replace("{name}", rule)
            if template and isinstance(template, str)
            else _written_page(rule)
        )

    def update(self) -> Iterator[None]:
        while self._workspace.stale:
            if (path := self._workspace.stale.pop()) in self._buffers:
                with logging_failure(f"update {path!r}"):
                    self._update_file(path)
                yield
        self._update_settings_files()
        for method in self._outdated:
            if self._client.capability(f"workspace.{_SUPPORT[method]}.refresh_support"):
                self._connection.ask(method)
        self._outdated.clear()
        if self._client.is_own:
            self._connection.protocol.notify("steplint/changed", {})

    def _update_file(self, path: str) -> None:
        for uri, cell in self._buffers.addresses(path):
            self._refresh(uri, _HINTS, [hint for hint in self._workspace.hints(path) if hint.cell == cell])
            items = self._diagnostics(path, cell)
            if self._pulls and (cell is None or self._pulls_cells):
                self._push(uri, [])
                self._refresh(uri, _DIAGNOSTICS, items)
            else:
                self._push(uri, items, self._buffers.version(path, cell), always=cell is None)

    def _refresh(self, uri: str, method: str, current: object) -> None:
        if self._shown.get((uri, method), current) != current:
            self._outdated.add(method)
        self._shown[uri, method] = current

    def _update_settings_files(self) -> None:
        """A mistyped setting changes the numbers, so it is reported even while its file is closed."""
        workspace = self._workspace
        in_force = {workspace.analysis(path).settings_file for path in self._buffers.paths}
        for path in self._settings_files.difference(in_force, self._buffers.paths):
            self._push(file_uri(path), [])
            workspace.release(path)
        self._settings_files = {path for path in in_force if path and path not in self._buffers}
        for path in self._settings_files:
            self._push(file_uri(path), self._diagnostics(path, None))

    def _push(
        self, uri: str, items: list[types.Diagnostic], version: int | None = None, always: bool = False
    ) -> None:
        if always or self._pushed.get(uri, []) != items:
            self._pushed[uri] = items
            params = types.PublishDiagnosticsParams(uri, items, version)
            self._connection.text_document_publish_diagnostics(params)


@cache
def _written_page(rule: str) -> str | None:
    """For an editor that can open only files."""
    path = write_page(f"{rule}.md", page(rule))
    return file_uri(path) if path else None
