"""Indexes the workspace, and follows what changes on disk, with or without the editor's watcher."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from itertools import chain

from lsprotocol import types

from steplint.host.files.walk import walk
from steplint.lsp.buffers import file_path
from steplint.lsp.events import Signal
from steplint.lsp.loop import Job, Loop, logging_failure
from steplint.lsp.workspace import Workspace
from steplint.model.cancellation import CancellationToken

POLL_SECONDS = 2.0
REWALK_SECONDS = 5.0  # for an editor with no watcher
WALKING_SHARE = 0.02  # of the time that listing may take, however large the workspace
SETTLE_SECONDS = 0.05
SLICE_SECONDS = 0.001
HEAD_START_SECONDS = 0.02
MAX_INTERRUPTIONS = 5  # of one file

_DECIDE_THE_WALK = (".gitignore", ".ignore", "pyproject.toml")


class Watcher:
    def __init__(self, workspace: Workspace, loop: Loop, editor_watches: bool) -> None:
        self._workspace, self._loop, self._editor_watches = workspace, loop, editor_watches
        self._walking = self._walk_wanted = self._had_head_start = False
        self._rested_at = 0.0

    def walk_soon(self) -> None:
        """Files may have come or gone."""
        self._walk_wanted = True
        if not self._walking:
            self._loop.later(Signal.WALK, self._rested_at - time.monotonic())

    def opened(self) -> None:
        """A small workspace is indexed before the first hints, which then need no correcting."""
        if not self._had_head_start:
            self._had_head_start = True
            self.walk()
            self._loop.run_now(Job.INDEX, HEAD_START_SECONDS)
        self.check_soon()

    def check_soon(self) -> None:
        self._loop.later(Signal.POLL, SETTLE_SECONDS)

    def files_changed(self, params: types.DidChangeWatchedFilesParams) -> None:
        workspace = self._workspace
        for event in params.changes:
            if not (path := file_path(event.uri)) or f"{os.sep}.git{os.sep}" in path:
                continue
            if workspace.files.has_consulted(path):
                workspace.changed_on_disk(path)
            if event.type != types.FileChangeType.Changed or os.path.basename(path) in _DECIDE_THE_WALK:
                self.walk_soon()
        # A folder that is deleted or renamed is reported without its files.
        self.check_soon()

    def poll(self) -> None:
        """No watcher sees the data, caches and libraries that lie outside the workspace."""
        self._loop.later(Signal.POLL, POLL_SECONDS)
        workspace = self._workspace
        consulted = chain.from_iterable(map(workspace.project.dependencies, workspace.buffers.paths))
        self._loop.start(Job.POLL, map(self._check, consulted))

    def _check(self, path: str) -> None:
        if self._workspace.files.has_changed(path):
            self._workspace.changed_on_disk(path)

    def walk(self) -> None:
        if not self._walking:
            self._walking, self._walk_wanted = True, False
            self._loop.start(Job.INDEX, self._index())

    def _index(self) -> Iterator[None]:
        workspace = self._workspace
        listing = _Listing(
            {folder: workspace.project.settings(folder).exclude for folder in workspace.folders}
        )
        while not listing.advance():
            yield
        for path in workspace.indexed.difference(listing.paths):
            workspace.indexed.discard(path)
            workspace.changed_on_disk(path)
            yield
        for path in listing.paths:
            with logging_failure(f"index {path!r}"):
                self._check(path)
                yield from self._index_file(path)
            yield
        rest = listing.seconds / WALKING_SHARE
        self._walking, self._rested_at = False, time.monotonic() + rest
        if self._walk_wanted:
            self.walk_soon()
        elif not self._editor_watches:
            self._loop.later(Signal.WALK, max(REWALK_SECONDS, rest))

    def _index_file(self, path: str) -> Iterator[None]:
        """In the end it insists, or an editor that keeps asking would never get the file's runs."""
        for _ in range(MAX_INTERRUPTIONS):
            if self._workspace.index(path, CancellationToken(self._loop.keeps_a_message_waiting)):
                return
            yield
        self._workspace.index(path)


class _Listing(threading.Thread):
    """The files of some folders. A thread lists them, as a folder of a million pictures is one long step."""

    def __init__(self, exclusions: Mapping[str, tuple[str, ...]]) -> None:
        super().__init__(name="walk", daemon=True)
        self._exclusions = exclusions
        self._may_go_on = threading.Event()
        self.paths: list[str] = []
        self.seconds = 0.0
        self.start()

    def advance(self) -> bool:
        """Lets it work for a moment. True once it has finished."""
        self._may_go_on.set()
        self.join(SLICE_SECONDS)
        self._may_go_on.clear()
        return not self.is_alive()

    def run(self) -> None:
        for folder, exclude in self._exclusions.items():
            with logging_failure(f"walk {folder!r}"):
                for path in walk(folder, exclude):
                    self.paths.append(path)
                    self._may_go_on.wait()
        self.seconds = time.thread_time()
