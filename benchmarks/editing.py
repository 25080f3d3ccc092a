"""Times language servers. An answer counts only if it reflects the latest edit."""

import json
import sys
import sysconfig
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks.protocol import Client
from benchmarks.workloads import ACCUMULATION, SCRIPT, edited

BURSTS, EDITS_IN_A_BURST = 10, 10
LARGEST_BATCH = 2_000  # beyond it, steplint shortens the hint that proves an answer fresh
PAUSE_SECONDS = 0.03  # between keystrokes
REST_SECONDS = 0.1  # between bursts, for what the other server does once typing stops
PATIENCE_SECONDS = 60

HINTS, DIAGNOSTICS = "textDocument/inlayHint", "textDocument/diagnostic"


class Server(NamedTuple):
    name: str
    command: Sequence[str]
    method: str
    proof: Callable[[int], str]  # what its answer holds once it has seen edit number n


def program(name: str) -> str:
    return str(Path(sysconfig.get_path("scripts"), name))


COMMAND = (sys.executable, "-m", "steplint")
STEPLINT = Server("steplint", [*COMMAND, "server"], HINTS, lambda n: f"{n * ACCUMULATION:,} = {n:,} ×")
TY = Server("ty", [program("ty"), "server"], HINTS, "edit_{}".format)
RUFF = Server("Ruff", [program("ruff"), "server"], DIAGNOSTICS, "undefined_{}".format)
PYRIGHT = Server("basedpyright", [program("basedpyright-langserver"), "--stdio"], HINTS, "edit_{}".format)
BARE = Server(
    "bare pygls", [sys.executable, str(Path(__file__).with_name("bare_server.py"))], HINTS, "edit_{}".format
)


class Session(NamedTuple):
    server: Server
    root: Path
    text: str | list[str] = SCRIPT  # a script, or a notebook's cells
    name: str = "train.py"
    indexing_seconds: float = 1  # in which the project's launchers are found


class Latency(NamedTuple):
    median: float
    p95: float


class Editor:
    """One open document on one server."""

    def __init__(self, server: Server, client: Client, uri: str, text: str) -> None:
        self.server, self.client, self.uri, self.text = server, client, uri, text
        self.version = 1

    def open(self) -> None:
        self.client.notify("textDocument/didOpen", {"textDocument": _item(self.uri, edited(self.text, 1))})

    def change(self, text: str) -> None:
        changes = {
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"text": text}],
        }
        self.client.notify("textDocument/didChange", changes)

    def wait_for(self, proof: str) -> None:
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": self.text.count("\n"), "character": 0}}
        params = {"textDocument": {"uri": self.uri}, "range": whole}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while proof not in json.dumps(self.client.request(self.server.method, params), ensure_ascii=False):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.server.name} never answered with {proof!r}")

    def keystroke(self, pause: float = 0) -> float:
        time.sleep(pause)
        self.version += 1
        number = self.version % LARGEST_BATCH + 1
        text = edited(self.text, number)
        start = time.perf_counter()
        self.change(text)
        self.wait_for(self.server.proof(number))
        return (time.perf_counter() - start) * 1000


class CellEditor(Editor):
    """The cell that holds the arguments, in an open notebook."""

    def __init__(self, server: Server, client: Client, path: Path, cells: Sequence[str]) -> None:
        self.notebook = path.as_uri()
        self.cells = {
            f"vscode-notebook-cell:{path.as_posix()}#c{number}": text for number, text in enumerate(cells)
        }
        super().__init__(server, client, *next(cell for cell in self.cells.items() if "NUMBER" in cell[1]))

    def open(self) -> None:
        cells = [{"kind": 2, "document": uri} for uri in self.cells]
        notebook = {"uri": self.notebook, "notebookType": "jupyter-notebook", "version": 1, "cells": cells}
        texts = [_item(uri, edited(text, 1)) for uri, text in self.cells.items()]
        self.client.notify(
            "notebookDocument/didOpen", {"notebookDocument": notebook, "cellTextDocuments": texts}
        )

    def change(self, text: str) -> None:
        content = [{"document": {"uri": self.uri, "version": self.version}, "changes": [{"text": text}]}]
        notebook = {"uri": self.notebook, "version": self.version}
        change = {"notebookDocument": notebook, "change": {"cells": {"textContent": content}}}
        self.client.notify("notebookDocument/didChange", change)


def opened(client: Client, session: Session) -> Editor:
    server, root, text, name, _ = session
    if isinstance(text, str):
        editor = Editor(server, client, (root / name).as_uri(), text)
    else:
        editor = CellEditor(server, client, root / "train.ipynb", text)
    editor.open()
    return editor


def typing_ms(editors: Sequence[Editor], indexing_seconds: float) -> list[Latency]:
    """The editors take turns at a burst of typing, so that a slow spell of the machine falls on all alike."""
    times: dict[Editor, list[float]] = {editor: [] for editor in editors}
    for editor in editors:
        editor.wait_for(editor.server.proof(1))
    time.sleep(indexing_seconds)
    for _ in range(BURSTS):
        for editor in editors:
            time.sleep(REST_SECONDS)
            times[editor] += [editor.keystroke(PAUSE_SECONDS) for _ in range(EDITS_IN_A_BURST)]
    return [Latency(median(each), quantiles(each, n=20)[-1]) for each in times.values()]


def keystroke_ms(*sessions: Session) -> list[Latency]:
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(each.server.command, each.root)) for each in sessions]
        return typing_ms(list(map(opened, clients, sessions)), sessions[0].indexing_seconds)


def start_ms(server: Server, root: Path) -> float:
    began = time.perf_counter()
    with Client(server.command, root) as client:
        opened(client, Session(server, root)).wait_for(server.proof(1))
        return (time.perf_counter() - began) * 1000


def resident_mib(session: Session, more_edits: int = 0) -> tuple[float, float]:
    """After a little typing, and after that many more edits."""
    with Client(session.server.command, session.root) as client:
        editor = opened(client, session)
        typing_ms([editor], session.indexing_seconds)
        before = client.resident_mib()
        for _ in range(more_edits):
            editor.keystroke()
        return before, client.resident_mib()


def busy_percent(session: Session, keys_per_second: int, seconds: int = 5) -> float:
    """Of one core, with whatever the server does between the keys."""
    with Client(session.server.command, session.root) as client:
        editor = opened(client, session)
        editor.wait_for(session.server.proof(1))
        time.sleep(session.indexing_seconds)
        began, used = time.perf_counter(), client.cpu_seconds()
        for key in range(1, keys_per_second * seconds + 1):
            editor.keystroke(max(began + key / keys_per_second - time.perf_counter(), 0))
        return 100 * (client.cpu_seconds() - used) / (time.perf_counter() - began)


def _item(uri: str, text: str) -> dict[str, object]:
    return {"uri": uri, "languageId": "python", "version": 1, "text": text}
