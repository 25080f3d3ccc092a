"""Diagnostics, and telling the editor when what it shows is out of date."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from steplint.ide.hints.layout import Hint
from steplint.lsp.buffers import file_uri
from steplint.lsp.client import Client
from steplint.lsp.connection import Connection
from steplint.lsp.loop import Loop, logging_failure
from steplint.lsp.workspace import Workspace
from steplint.model.finding import Finding
from steplint.text.escape import printable

# Lets the hints go first and a burst of changes end, and still feels immediate.
DELAY_SECONDS = 0.05


class Publisher:
    def __init__(self, connection: Connection, loop: Loop, client: Client, workspace: Workspace) -> None:
        self._connection, self._loop, self._client, self._workspace = connection, loop, client, workspace
        self._buffers = workspace.buffers
        self._pulls = client.capability("text_document.diagnostic") is not None
        self._pulls_cells = False  # not every editor that pulls does so for notebooks
        self._stale: set[str] = set()
        self._outdated: set[str] = set()  # the refresh requests that are due
        self._pages: dict[str, str | None] = {}
        # By URI: what the editor shows, or will once it has asked.
        self._hints: dict[str, list[Hint]] = {}
        self._pulled: dict[str, list[types.Diagnostic]] = {}
        self._pushed: dict[str, list[types.Diagnostic]] = {}
        self._settings_files: dict[str, str] = {}  # by open file

    def stale(self, paths: Iterable[str]) -> None:
        if paths:
            self._stale.update(paths)
            self._loop.later(
                "publish", DELAY_SECONDS, lambda: self._loop.in_pauses("publish", self._update())
            )

    def refresh_all(self) -> None:
        self._outdated |= {types.WORKSPACE_INLAY_HINT_REFRESH, types.WORKSPACE_DIAGNOSTIC_REFRESH}
        self.stale(self._buffers.paths)

    def edited(self, uri: str) -> None:
        """The editor asks again for the text that it changed, without being told to."""
        self._hints.pop(uri, None)
        self._pulled.pop(uri, None)

    def closed(self, uri: str) -> None:
        self.edited(uri)
        if self._pushed.pop(uri, None):
            self._connection.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def served(self, uri: str, hints: list[Hint]) -> None:
        """A second view of the same text may still show the earlier ones."""
        self._hints.setdefault(uri, hints)

    def pull(self, params: types.DocumentDiagnosticParams) -> types.RelatedFullDocumentDiagnosticReport:
        uri = params.text_document.uri
        path, cell = self._buffers.locate(uri)
        items = self._diagnostics(path, cell)
        if cell is not None and not self._pulls_cells:
            self._pulls_cells = True
            self.stale(self._buffers.paths)
        if path in self._buffers:
            self._pulled[uri] = items
        self._workspace.release(path)
        return types.RelatedFullDocumentDiagnosticReport(items)

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        buffers, page = self._buffers, self._page(finding.rule)
        related = [
            types.DiagnosticRelatedInformation(
                types.Location(buffers.uri(span.path, span.cell), buffers.range(span)), printable(message)
            )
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
        findings = self._workspace.findings(path)
        return [self.diagnostic(finding) for finding in findings if (finding.span.cell or 0) == (cell or 0)]

    def _page(self, rule: str) -> str | None:
        if rule not in self._pages:
            template = self._client.options.get("rulePageUri")
            is_given = template and isinstance(template, str)
            self._pages[rule] = str(template).replace("{name}", rule) if is_given else _written_page(rule)
        return self._pages[rule]

    def _update(self) -> Iterator[None]:
        while self._stale:
            if (path := self._stale.pop()) in self._buffers:
                with logging_failure(f"update {path!r}"):
                    self._update_file(path)
                yield
        self._update_settings_files()
        supported = {
            types.WORKSPACE_INLAY_HINT_REFRESH: "workspace.inlay_hint.refresh_support",
            types.WORKSPACE_DIAGNOSTIC_REFRESH: "workspace.diagnostics.refresh_support",
        }
        while self._outdated:
            if self._client.capability(supported[method := self._outdated.pop()]):
                self._connection.ask(method)
        if self._client.is_own:
            self._connection.protocol.notify("steplint/changed", {})

    def _update_file(self, path: str) -> None:
        all_hints = self._workspace.hints(path)
        for uri, cell in self._buffers.addresses(path):
            hints = [hint for hint in all_hints if hint.cell == cell]
            if self._hints.get(uri, hints) != hints:
                self._outdated.add(types.WORKSPACE_INLAY_HINT_REFRESH)
            self._hints[uri] = hints
            items = self._diagnostics(path, cell)
            if not self._pulls or (cell is not None and not self._pulls_cells):
                self._push(uri, items, self._buffers.version(path, cell), always=cell is None)
                continue
            self._push(uri, [])
            if self._pulled.get(uri, items) != items:
                self._outdated.add(types.WORKSPACE_DIAGNOSTIC_REFRESH)
            self._pulled[uri] = items

    def _update_settings_files(self) -> None:
        """A mistyped setting changes the numbers, so it is reported even while its file is closed."""
        workspace = self._workspace
        in_force = {workspace.analysis(path).settings_file for path in self._buffers.paths}
        for path, uri in list(self._settings_files.items()):
            if path not in in_force and path not in self._buffers:
                self._push(uri, [])
                workspace.release(path)
        self._settings_files = {
            path: file_uri(path) for path in in_force if path and path not in self._buffers
        }
        for path, uri in self._settings_files.items():
            self._push(uri, self._diagnostics(path, None))

    def _push(
        self, uri: str, items: list[types.Diagnostic], version: int | None = None, always: bool = False
    ) -> None:
        if always or self._pushed.get(uri, []) != items:
            self._pushed[uri] = items
            self._connection.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, items, version)
            )


def _written_page(rule: str) -> str | None:
    """For an editor that can open only files."""
    from steplint.host.files.pages import write_page
    from steplint.rules.pages import page

    path = write_page(f"{rule}.md", page(rule))
    return file_uri(path) if path else None
