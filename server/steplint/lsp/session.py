"""One editor's session: joins the parts, and keeps them in step with its documents and folders."""

import os
from collections.abc import Iterable
from functools import partial
from typing import get_args

from lsprotocol import types

from steplint.host.files.stamps import StampedDisk
from steplint.host.process import is_alive
from steplint.lsp.buffers import Buffers, file_path, file_uri
from steplint.lsp.client import Client
from steplint.lsp.commands import Commands
from steplint.lsp.configuration import Configuration
from steplint.lsp.connection import Connection
from steplint.lsp.counting import Counting
from steplint.lsp.features import ACTION_KINDS, Features
from steplint.lsp.loop import Loop
from steplint.lsp.publishing import Publisher
from steplint.lsp.watching import INDEX, Watcher
from steplint.lsp.workspace import Workspace
from steplint.text.columns import Encoding

CLIENT_CHECK_SECONDS = 1.0
TYPING_SECONDS = 0.3  # longer than the gap between two keystrokes

_CATCH_UP = "catch up"


class Session:
    def __init__(self, connection: Connection, loop: Loop, params: types.InitializeParams) -> None:
        self._connection, self._loop = connection, loop
        folders = _folders(folder.uri for folder in params.workspace_folders or ())
        folders = folders or _folders([params.root_uri or file_uri(params.root_path or "")])
        window = params.capabilities.window
        self._counting = Counting(connection, loop, bool(window and window.work_done_progress))
        disk = StampedDisk(self._counting)
        encoding = next(each for each in get_args(Encoding) if each == connection.workspace.position_encoding)
        self._buffers = Buffers(disk, encoding, next(iter(folders), os.getcwd()))
        self._client = client = Client(params, self._buffers)
        self._workspace = workspace = Workspace(disk, self._buffers)
        self._publisher = Publisher(connection, loop, client, workspace)
        self._watches = bool(client.capability("workspace.did_change_watched_files.dynamic_registration"))
        self._configuration = Configuration(connection, client, workspace, self._reconfigured)
        self._configuration.folders = folders
        self._watcher = Watcher(workspace, loop, folders, self._watches)
        workspace.on_stale = self._publisher.stale
        workspace.on_postponed = partial(loop.in_pauses, _CATCH_UP)
        self._counting.on_finished = workspace.changed_on_disk
        # In a container, the client's process is not one that the server can see.
        if params.process_id and is_alive(params.process_id):
            self._exit_with(params.process_id)

    def register(self) -> None:
        on = self._connection.on
        features = Features(self._client, self._workspace, self._publisher)
        commands = Commands(self._connection, self._loop, self._workspace, features)
        on(types.INITIALIZED, self._initialized)
        on(types.SHUTDOWN, lambda _: self._loop.drop_background_work())
        on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        on(types.TEXT_DOCUMENT_DID_SAVE, lambda _: self._watcher.check_soon())
        on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        on(types.NOTEBOOK_DOCUMENT_DID_OPEN, self._notebook_opened)
        on(types.NOTEBOOK_DOCUMENT_DID_CHANGE, self._notebook_changed)
        on(types.NOTEBOOK_DOCUMENT_DID_SAVE, self._notebook_saved)
        on(types.NOTEBOOK_DOCUMENT_DID_CLOSE, lambda params: self._close(params.notebook_document.uri))
        on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, self._configuration.changed)
        on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._watcher.files_changed)
        on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._folders_changed)
        on(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._cancel_count)
        on(types.TEXT_DOCUMENT_INLAY_HINT, features.inlay_hints)
        on(types.INLAY_HINT_RESOLVE, features.resolve_hint)
        on(types.TEXT_DOCUMENT_HOVER, features.hover)
        on(types.TEXT_DOCUMENT_COMPLETION, features.completion, types.CompletionOptions(["-", "="]))
        on(
            types.TEXT_DOCUMENT_CODE_ACTION,
            features.code_actions,
            types.CodeActionOptions(list(ACTION_KINDS)),
        )
        on(
            types.TEXT_DOCUMENT_DIAGNOSTIC,
            self._publisher.pull,
            types.DiagnosticOptions(True, False, "steplint"),
        )
        for method, handler in commands.requests.items():
            on(method, handler)
        self._connection.on_commands(commands.commands)

    def _initialized(self, params: types.InitializedParams) -> None:
        self._configuration.start()
        self._watcher.walk_soon()
        wanted = []
        if self._watches:
            everything = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            wanted.append(types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, everything))
        if self._client.capability("workspace.did_change_configuration.dynamic_registration"):
            wanted.append(types.Registration("settings", types.WORKSPACE_DID_CHANGE_CONFIGURATION))
        if wanted:
            self._connection.ask(types.CLIENT_REGISTER_CAPABILITY, types.RegistrationParams(wanted))

    def _exit_with(self, process: int) -> None:
        if is_alive(process):
            self._loop.later("client", CLIENT_CHECK_SECONDS, partial(self._exit_with, process))
        else:
            self._loop.stop()

    def _reconfigured(self) -> None:
        self._publisher.refresh_all()
        self._watcher.walk_soon()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        folders = self._configuration.folders
        for path in _folders(folder.uri for folder in params.event.removed):
            folders.pop(path, None)
        folders.update(_folders(folder.uri for folder in params.event.added))
        self._configuration.fetch()
        self._watcher.walk_soon()

    def _cancel_count(self, params: types.WorkDoneProgressCancelParams) -> None:
        if path := self._counting.path_of(params.token):
            self._workspace.disk.cancel(path)

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        if path := self._buffers.open_file(params.text_document):
            self._publisher.closed(file_uri(path))  # it may have been reported as a settings file
            self._workspace.synchronise(path)
            self._watcher.opened()

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if path := self._buffers.change(params.text_document, params.content_changes):
            self._publisher.edited(params.text_document.uri)
            self._typed(path)

    def _typed(self, path: str) -> None:
        """One step of these jobs evaluates a whole script, which the next keystroke would wait for."""
        self._workspace.synchronise(path)
        for job in (INDEX, _CATCH_UP):
            self._loop.debounce(job, TYPING_SECONDS)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if not self._buffers.is_notebook(self._buffers.locate(params.text_document.uri)[0]):
            self._close(params.text_document.uri)

    def _close(self, uri: str) -> None:
        path = self._buffers.path(uri)
        for address, _ in self._buffers.addresses(path):
            self._publisher.closed(address)
        self._workspace.close(path)
        self._publisher.stale([path])

    def _notebook_opened(self, params: types.DidOpenNotebookDocumentParams) -> None:
        path = self._buffers.open_notebook(params.notebook_document.uri)
        cells = types.NotebookCellArrayChange(0, 0, params.notebook_document.cells)
        self._buffers.splice_cells(path, cells, params.cell_text_documents)
        self._workspace.synchronise(path)
        self._watcher.opened()

    def _notebook_changed(self, params: types.DidChangeNotebookDocumentParams) -> None:
        path, cells = self._buffers.path(params.notebook_document.uri), params.change.cells
        if not cells or not self._buffers.is_notebook(path):
            return
        if cells.structure:
            self._buffers.splice_cells(path, cells.structure.array, cells.structure.did_open or ())
            for closed in cells.structure.did_close or ():
                self._publisher.closed(closed.uri)
        for content in cells.text_content or ():
            self._buffers.change(content.document, content.changes)
            self._publisher.edited(content.document.uri)
        converted = [cell for cell in cells.data or () if self._buffers.set_kind(cell)]
        if cells.structure or cells.text_content or converted:
            self._typed(path)

    def _notebook_saved(self, params: types.DidSaveNotebookDocumentParams) -> None:
        self._workspace.changed_on_disk(self._buffers.path(params.notebook_document.uri))


def _folders(uris: Iterable[str]) -> dict[str, str]:
    """URIs by path. Nobody means the whole file system as a workspace."""
    paths = ((file_path(uri), uri) for uri in uris)
    return {path: uri for path, uri in paths if path and os.path.dirname(path) != path}
