"""Two editors that drive the server as a real subprocess: one as able as VS Code, and a minimal one."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

from lsprotocol import converters, types
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, make_test_lsp_client

from steplint.text.source import LINE_END

PATIENCE_SECONDS = 30
SERVER = [sys.executable, "-m", "steplint", "server"]
EVERYTHING = types.Range(types.Position(0, 0), types.Position(100_000, 0))

LITERALS = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}
RICH = {
    "capabilities": {
        "workspace": {
            "applyEdit": True,
            "configuration": True,
            "workspaceFolders": True,
            "workspaceEdit": {"documentChanges": True},
            "didChangeWatchedFiles": {"dynamicRegistration": True},
            "inlayHint": {"refreshSupport": True},
            "diagnostics": {"refreshSupport": True},
        },
        "textDocument": {
            "hover": {"contentFormat": ["markdown"]},
            "diagnostic": {},
            "codeAction": LITERALS | {"disabledSupport": True},
        },
        "notebookDocument": {"synchronization": {}},
        "window": {"workDoneProgress": True},
    },
    "initializationOptions": {
        "clientCommands": [
            f"steplint.{name}" for name in ("setFact", "chooseLaunch", "keepBatchOnDevices", "showRunPlan")
        ],
        "rulePageUri": "steplint-rule:/{name}.md",
    },
}
MINIMAL = {
    "capabilities": {
        "general": {"positionEncodings": ["utf-8"]},
        "workspace": {"applyEdit": True},
        "textDocument": {"codeAction": LITERALS},
    },
    "clientInfo": {"name": "Neovim"},
}


def environment(cache):
    """Without the machine's own libraries, caches and tokens."""
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("HF_", "CONDA", "VIRTUAL"))
    }
    return kept | {"XDG_CACHE_HOME": str(cache), "HF_HUB_OFFLINE": "1"}


@asynccontextmanager
async def started(profile, cache, folder=None, server=SERVER, **variables):
    config = ClientServerConfig(server, make_test_lsp_client, environment(cache) | variables)
    editor = Editor(await config.start(), "utf-8" if profile is MINIMAL else "utf-16-le")
    params = {"processId": None, "rootUri": folder and folder.as_uri(), **profile}
    await editor.client.initialize_session(
        converters.get_converter().structure(params, types.InitializeParams)
    )
    try:
        yield editor
    finally:
        await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE_SECONDS)
        await editor.client.stop()


async def eventually(probe, expected=True):
    """Waits for what the server does in the background."""
    deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
    while True:
        found = probe()
        found = await found if asyncio.iscoroutine(found) else found
        if found == expected or asyncio.get_running_loop().time() > deadline:
            break
        await asyncio.sleep(0.02)
    assert found == expected, found


def _path(uri):
    return to_fs_path(uri) or uri  # a cell or an untitled buffer has none


def label(hint):
    text = hint.label if isinstance(hint.label, str) else "".join(part.value for part in hint.label)
    assert len(text) <= 43, text
    return text.lstrip()


class Editor:
    def __init__(self, client, codec):
        self.client, self.root = client, None
        self._codec, self._unit = codec, len("a".encode(codec))
        self.texts, self._versions = {}, {}
        self.hint_refreshes, self.edits = 0, []
        client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
        client.feature("steplint/changed")(lambda params: None)
        client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)(lambda params: self._refreshed())
        client.feature(types.WORKSPACE_APPLY_EDIT)(lambda params: self._asked_to_edit(params.edit))

    def _refreshed(self):
        self.hint_refreshes += 1

    def _asked_to_edit(self, edit):
        self.edits.append(edit)
        return types.ApplyWorkspaceEditResult(True)

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def change_folders(self, added=(), removed=()):
        folders = (
            [types.WorkspaceFolder(path.as_uri(), path.name) for path in paths] for paths in (added, removed)
        )
        event = types.WorkspaceFoldersChangeEvent(*folders)
        self.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    def open(self, name, text=None, language="plaintext"):
        uri = self.uri(name)
        self.texts[uri] = (self.root / name).read_bytes().decode() if text is None else text
        self._versions[uri] = 1
        item = types.TextDocumentItem(uri, language, 1, self.texts[uri])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self, name):
        del self.texts[self.uri(name)]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def position(self, name, offset):
        lines = LINE_END.split(self.texts[self.uri(name)][:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(self._codec)) // self._unit)

    def position_of(self, name, word):
        return self.position(name, self.texts[self.uri(name)].index(word))

    def splice(self, name, start, end, new):
        changed = types.Range(self.position(name, start), self.position(name, end))
        uri = self.uri(name)
        self.texts[uri] = self.texts[uri][:start] + new + self.texts[uri][end:]
        self._versions[uri] += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self._versions[uri], uri),
                [types.TextDocumentContentChangePartial(changed, new)],
            )
        )

    def replace(self, name, old, new):
        start = self.texts[self.uri(name)].index(old)
        self.splice(name, start, start + len(old), new)

    def apply(self, edit):
        changes = edit.changes or {each.text_document.uri: each.edits for each in edit.document_changes}
        for uri, edits in changes.items():
            spans = [
                (self._offset(uri, e.range.start), self._offset(uri, e.range.end), e.new_text) for e in edits
            ]
            for span in sorted(spans, reverse=True):
                self.splice(uri, *span)

    def _offset(self, uri, position):
        text = self.texts[uri]
        start = [0, *(end.end() for end in LINE_END.finditer(text))][position.line]
        return start + len(
            text[start:].encode(self._codec)[: position.character * self._unit].decode(self._codec)
        )

    def report(self, name, kind=types.FileChangeType.Changed):
        events = [types.FileEvent(self.uri(name), kind)]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))

    def progress(self):
        reports = (report for each in self.client.progress_reports.values() for report in each)
        return [getattr(report, "title", report.kind) for report in reports]

    def type(self, name, after, key):
        at = self.texts[self.uri(name)].index(after) + len(after)
        self.splice(name, at, at, key)

    async def hints(self, name):
        return await self.client.text_document_inlay_hint_async(
            types.InlayHintParams(self.document(name), EVERYTHING)
        )

    async def labels(self, name):
        return [label(hint) for hint in await self.hints(name)]

    async def hover(self, name, word):
        params = types.HoverParams(self.document(name), self.position_of(name, word))
        return await self.client.text_document_hover_async(params)

    async def pull(self, name):
        params = types.DocumentDiagnosticParams(self.document(name))
        return list((await self.client.text_document_diagnostic_async(params)).items)

    def pushed(self, name):
        """By path, as the server and pathlib spell a Windows drive differently."""
        wanted = _path(self.uri(name))
        pushed = (each for uri, each in self.client.diagnostics.items() if _path(uri) == wanted)
        return [diagnostic.code for each in pushed for diagnostic in each]

    async def actions(self, name, word, only=None, trigger=None):
        at = self.position_of(name, word)
        params = types.CodeActionParams(
            self.document(name), types.Range(at, at), types.CodeActionContext([], only, trigger)
        )
        return {action.title: action for action in await self.client.text_document_code_action_async(params)}

    async def complete(self, name, after):
        at = self.position(name, self.texts[self.uri(name)].index(after) + len(after))
        items = await self.client.text_document_completion_async(
            types.CompletionParams(self.document(name), at)
        )
        return {item.label: item for item in items}

    async def ask(self, method, **params):
        return await self.client.protocol.send_request_async(method, params)

    async def execute(self, command, **argument):
        params = types.ExecuteCommandParams(command, [argument])
        return await self.client.workspace_execute_command_async(params)

    def place(self, name, line=0):
        return {"uri": self.uri(name), "line": line}
