"""The editor's settings, for the user and for each workspace folder."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lsprotocol import types

from steplint.lsp.client import Client
from steplint.lsp.connection import Connection
from steplint.lsp.workspace import Workspace
from steplint.model.settings import Settings
from steplint.rules.registry import mistyped_settings
from steplint.runs.facts.settings import read_settings
from steplint.runs.origins import RunOrigin

SECTION = "steplint"

_LOOK_UP, _MEMORY_HINTS = "lookUpHubDatasets", "memoryHints"
_CLIENTS_OWN = (_LOOK_UP, _MEMORY_HINTS, "trace", "serverPython")


class Configuration:
    def __init__(
        self, connection: Connection, client: Client, workspace: Workspace, on_change: Callable[[], None]
    ) -> None:
        self._connection, self._client, self._workspace = connection, client, workspace
        self._on_change = on_change
        self._sent = _table(client.options.get("settings"))  # counts where the editor answers with nothing
        self._in_force: tuple[Settings, dict[str, Settings], bool] = (Settings(), {}, False)
        self._mistakes: set[str] = set()

    def start(self) -> None:
        self._apply(self._sent, {})
        self.fetch()

    def changed(self, params: types.DidChangeConfigurationParams) -> None:
        """Some editors send the settings along; others only say that they are worth asking for."""
        sent = params.settings
        if isinstance(sent, dict) and SECTION in sent:
            self._sent = _table(sent[SECTION])
            self._apply(self._sent, {})
        self.fetch()

    def fetch(self) -> None:
        if not self._client.capability("workspace.configuration"):
            return
        folders = dict(self._workspace.folders)
        items = [types.ConfigurationItem(uri, SECTION) for uri in (None, *folders.values())]

        def received(tables: Sequence[object]) -> None:
            general, *by_folder = map(_table, tables)
            given = {path: table for path, table in zip(folders, by_folder, strict=False) if table}
            self._apply(general or self._sent, given)

        self._connection.ask(types.WORKSPACE_CONFIGURATION, types.ConfigurationParams(items), received)

    def _apply(self, unscoped: Mapping[str, Any], by_folder: Mapping[str, Mapping[str, Any]]) -> None:
        mistakes: set[str] = set()
        general = self._read(unscoped, next(iter(self._workspace.folders), ""), mistakes)
        folders = {path: self._read(table, path, mistakes) for path, table in by_folder.items()}
        differing = folders if any(settings != general for settings in folders.values()) else {}
        for mistake in sorted(mistakes - self._mistakes):
            self._connection.tell(mistake)
        self._mistakes = mistakes
        if (shows_memory := unscoped.get(_MEMORY_HINTS) is not False) != self._workspace.shows_memory:
            self._workspace.shows_memory = shows_memory
            self._workspace.reword()
        wanted = (general, differing, unscoped.get(_LOOK_UP) is True)
        if wanted != self._in_force:
            self._in_force = wanted
            self._workspace.disk.look_up_hub = wanted[2]
            self._workspace.project.configure(general, differing)
            self._on_change()

    def _read(self, table: Mapping[str, Any], folder: str, mistakes: set[str]) -> Settings:
        own = {name: value for name, value in table.items() if name not in _CLIENTS_OWN}
        settings, found = read_settings(own, RunOrigin.EDITOR())
        mistakes.update(
            found, (f"{RunOrigin.EDITOR()}: {message}" for message in mistyped_settings(settings))
        )
        if not settings.python:
            return settings
        python = os.path.expanduser(settings.python.replace("${workspaceFolder}", folder))
        return replace(settings, python=os.path.normpath(os.path.join(folder, python)))


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
