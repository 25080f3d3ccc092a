"""One editor's session: joins the parts, and keeps them in step with its documents and folders."""

import logging
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, BinaryIO, get_args

from lsprotocol import types

from steplint.host.disk import Disk
from steplint.host.process import is_alive
from steplint.lsp import measuring
from steplint.lsp.buffers import Buffers, file_path, file_uri
from steplint.lsp.client import Client
from steplint.lsp.commands import Commands
from steplint.lsp.configuration import Configuration
from steplint.lsp.connection import Connection
from steplint.lsp.events import (
    CountProgress,
    DataReady,
    Event,
    LookedUp,
    MeasuringEnded,
    MeasuringOutput,
    Received,
    Signal,
)
from steplint.lsp.features import ACTION_OPTIONS, Features
from steplint.lsp.keystrokes import QUIET_SECONDS
from steplint.lsp.loop import Job, Loop, logging_failure
from steplint.lsp.progress import Progress
from steplint.lsp.publishing import DIAGNOSTIC_OPTIONS, Publisher
from steplint.lsp.watching import Watcher
from steplint.lsp.workspace import Workspace
from steplint.text.columns import Encoding

CLIENT_CHECK_SECONDS = 1.0
TYPING_SECONDS = 0.3  # longer than the gap between two keystrokes
FAILURE = "Something failed inside steplint, so some results may be missing. The log has the traceback."


def run(incoming: int, outgoing: BinaryIO) -> bool:
    """The main loop. True if the editor asked for the shutdown."""
    loop = Loop()
    connection, sessions = Connection(loop), list[Session]()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # it logs a traceback for every refused request
    logging.getLogger().addHandler(_Reports(loop))

    @connection.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        sessions.append(Session(connection, loop, params))

    connection.listen(incoming, outgoing)
    for event in loop.events():
        with logging_failure("handle an event"):
            if isinstance(event, Received):
                connection.dispatch(event.message)
            elif sessions:
                sessions[0].handle(event)
    for session in sessions:
        session.close()
    return connection.shut_down


class _Reports(logging.Handler):
    """Turns what any thread reports into events: counts, look-ups and the first logged failure."""

    def __init__(self, loop: Loop) -> None:
        super().__init__(logging.ERROR)
        self._post = loop.post

    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        self._post(Signal.FAILED)

    def progress(self, path: str, done: int, total: int) -> None:
        self._post(CountProgress(path, min(100 * done // max(total, 1), 100)))

    def finished(self, key: str) -> None:
        self._post(DataReady(key))


class Session:
    def __init__(self, connection: Connection, loop: Loop, params: types.InitializeParams) -> None:
        self._connection, self._loop = connection, loop
        folders = _folders(folder.uri for folder in params.workspace_folders or ())
        folders = folders or _folders([params.root_uri or file_uri(params.root_path or "")])
        self._progress = Progress(connection)
        disk = Disk(_Reports(loop))
        encoding = next(each for each in get_args(Encoding) if each == connection.workspace.position_encoding)
        self._buffers = Buffers(disk, encoding, next(iter(folders), os.getcwd()))
        self._client = client = Client(params, self._buffers)
        self._workspace = workspace = Workspace(disk, self._buffers, loop)
        self._publisher = Publisher(connection, client, workspace)
        self._watches = bool(client.capability("workspace.did_change_watched_files.dynamic_registration"))
        self._configuration = Configuration(connection, client, workspace, self._reconfigured)
        self._watcher = Watcher(workspace, loop, self._watches)
        workspace.folders, workspace.is_trusted = folders, client.options.get("trusted") is not False
        self._measuring = measuring.Measuring(connection, loop, client, workspace, self._progress)
        features = Features(client, workspace, self._publisher)
        self._commands = Commands(connection, loop, client, workspace, features, self._progress)
        self._register(features)
        self._client_process = params.process_id or 0
        # In a container, the client's process is not one that the server can see.
        if is_alive(self._client_process):
            loop.later(Signal.CHECK_CLIENT, CLIENT_CHECK_SECONDS)

    def _register(self, features: Features) -> None:
        def on(method: str, handler: Callable[[Any], object], options: object = None) -> None:
            self._connection.feature(method, options)(partial(handler))  # it cannot mark a bound method

        on(types.INITIALIZED, self._initialized)
        on(types.SHUTDOWN, lambda _: self.close())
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
        on(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, self._cancel)
        on(types.TEXT_DOCUMENT_INLAY_HINT, features.inlay_hints)
        on(types.INLAY_HINT_RESOLVE, features.resolve_hint)
        on(types.TEXT_DOCUMENT_HOVER, features.hover)
        on(types.TEXT_DOCUMENT_COMPLETION, features.completion, types.CompletionOptions(["-", "="]))
        on(types.TEXT_DOCUMENT_CODE_ACTION, features.code_actions, ACTION_OPTIONS)
        on(types.TEXT_DOCUMENT_DIAGNOSTIC, self._publisher.pull, DIAGNOSTIC_OPTIONS)
        self._commands.register(self._measuring)

    def handle(self, event: Event) -> None:
        match event:
            case Signal.PUBLISH:
                self._loop.start(Job.PUBLISH, self._publisher.update())
            case Signal.TYPING_ENDED if self._buffers.end_typing():
                self._workspace.outdate(self._buffers.paths)
            case Signal.POLL:
                self._watcher.poll()
            case Signal.WALK:
                self._watcher.walk()
            case Signal.CHECK_CLIENT if is_alive(self._client_process):
                self._loop.later(event, CLIENT_CHECK_SECONDS)
            case Signal.CHECK_CLIENT:
                self._loop.post(Signal.STOP)
            case Signal.FAILED:
                self._connection.tell(FAILURE)
            case CountProgress(path, percentage):
                self._progress.report(path, f"Counting the rows of {os.path.basename(path)}", percentage)
            case DataReady(key):
                self._progress.end(key)
                self._workspace.changed_on_disk(key)
            case LookedUp():
                self._commands.looked_up(event)
            case MeasuringOutput(text):
                self._measuring.output(text)
            case MeasuringEnded():
                self._measuring.ended(event)

    def close(self) -> None:
        self._loop.drop_background_work()
        self._measuring.cancel()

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

    def _reconfigured(self) -> None:
        self._publisher.refresh_all()
        self._watcher.walk_soon()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        folders = self._workspace.folders
        for path in _folders(folder.uri for folder in params.event.removed):
            folders.pop(path, None)
        folders.update(_folders(folder.uri for folder in params.event.added))
        self._configuration.fetch()
        self._watcher.walk_soon()

    def _cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        if (key := self._progress.key_of(params.token)) == measuring.KEY:
            self._measuring.cancel()
        elif key:
            self._workspace.disk.cancel(key)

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
        self._loop.later(Signal.TYPING_ENDED, QUIET_SECONDS)
        for job in (Job.INDEX, Job.CATCH_UP):
            self._loop.debounce(job, TYPING_SECONDS)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if not self._buffers.is_notebook(self._buffers.locate(params.text_document.uri)[0]):
            self._close(params.text_document.uri)

    def _close(self, uri: str) -> None:
        path = self._buffers.path(uri)
        for address, _ in self._buffers.addresses(path):
            self._publisher.closed(address)
        self._workspace.close(path)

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
