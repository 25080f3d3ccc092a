"""Measures a run because the user asked for it. Nothing else in the server starts a program."""

import os
import threading
from codecs import getincrementaldecoder
from typing import NamedTuple

from lsprotocol import types

from steplint.host.cache import Store
from steplint.host.measuring import Measurer
from steplint.lsp.client import Client
from steplint.lsp.connection import Connection, without_links
from steplint.lsp.events import MeasuringEnded, MeasuringOutput
from steplint.lsp.loop import Loop, logging_failure
from steplint.lsp.progress import Progress
from steplint.lsp.workspace import Workspace
from steplint.measure.job import MeasureError, interpreter_for
from steplint.model.run import Analysis, Run
from steplint.runs.facts.measured import misreadings
from steplint.text.escape import printable
from steplint.text.phrases import counted, listed
from steplint.text.source import Document

KEY = "measuring"  # of its progress
NOTIFICATION = "steplint/measuring"

_AGREE = types.MessageActionItem("Run it")


class _Request(NamedTuple):
    runs: list[Run]  # all that its file starts
    run: Run
    python: str
    load_model: bool


class Measuring:
    def __init__(
        self, connection: Connection, loop: Loop, client: Client, workspace: Workspace, progress: Progress
    ) -> None:
        self._connection, self._loop, self._workspace, self._progress = connection, loop, workspace, progress
        self._is_shown_by_client = NOTIFICATION in client.notifications
        self._agreed = Store("measuring")  # by folder
        self._cancelled: threading.Event | None = None  # while one runs

    def ask(self, analysis: Analysis, run: Run, load_model: bool) -> None:
        """The first time in a folder, it waits for the user to agree."""
        workspace, start = self._workspace, run.start.path
        folder = os.path.dirname(start)
        runs = workspace.project.started_by(start)
        run = next((each for each in runs if each.id == run.id), run)
        document, selected = workspace.files.read(start), workspace.project.settings(folder).python
        python = isinstance(document, Document) and interpreter_for(document, None, selected, workspace.files)
        used = {start, *workspace.project.dependencies(analysis.document.path)}
        if not workspace.is_trusted:
            return self._connection.tell("Measuring runs your script, so it needs a trusted workspace.")
        if unsaved := sorted(os.path.basename(path) for path in used if workspace.is_unsaved(path)):
            return self._connection.tell(f"Save {printable(listed(unsaved))} first.")
        if not python:
            return self._connection.tell("No Python was found. Select the project's, or set steplint.python.")
        request, root = _Request(runs, run, python, load_model), workspace.root_of(start) or folder
        if self._agreed.get(root):
            return self._start(request)

        def answered(answer: types.MessageActionItem | None) -> None:
            if answer and answer.title == _AGREE.title:
                self._agreed.put(root, True)
                self._start(request)

        question = (
            f"steplint: Measuring will run your script, {os.path.basename(start)}, with {python}. It does "
            "all that your code does before the first training step, downloads included, and then stops."
        )
        params = types.ShowMessageRequestParams(
            types.MessageType.Warning, without_links(printable(question)), [_AGREE]
        )
        return self._connection.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params, answered)

    def cancel(self) -> None:
        if self._cancelled:
            self._cancelled.set()

    def output(self, text: str) -> None:
        if self._is_shown_by_client:
            self._connection.protocol.notify(NOTIFICATION, {"kind": "output", "text": text})
        else:
            self._connection.window_log_message(types.LogMessageParams(types.MessageType.Log, text))

    def ended(self, event: MeasuringEnded) -> None:
        was_cancelled, self._cancelled = self._cancelled and self._cancelled.is_set(), None
        failed = event.outcome is None and not was_cancelled
        text = event.failure
        if outcome := event.outcome:
            self._workspace.changed_on_disk(outcome.lock)
            size = outcome.measurement.examples
            seen = "a stream, which has no length" if size is None else counted(size, "example")
            text = " ".join([f"Measured {seen}.", *misreadings(outcome.run, outcome.measurement)])
        self._workspace.is_measuring = False
        self._workspace.reword()
        self._progress.end(KEY)
        if self._is_shown_by_client:
            ending = {"kind": "failed" if failed else "ended", "text": without_links(printable(text))}
            self._connection.protocol.notify(NOTIFICATION, ending)
        elif not was_cancelled:
            self._connection.tell(
                printable(text), types.MessageType.Error if failed else types.MessageType.Info
            )

    def _start(self, request: _Request) -> None:
        if self._cancelled:
            return self._connection.tell("A measurement is running already.")
        self._cancelled, self._workspace.is_measuring = threading.Event(), True
        self._workspace.reword()
        title = f"Measuring {printable(os.path.basename(request.run.start.path))}"
        if self._is_shown_by_client:
            self._connection.protocol.notify(NOTIFICATION, {"kind": "began", "text": without_links(title)})
        else:
            self._progress.report(KEY, title)
        # Not a daemon: the server waits for it to end the script's processes.
        return threading.Thread(target=self._measure, args=(request, self._cancelled), name=KEY).start()

    def _measure(self, request: _Request, cancelled: threading.Event) -> None:
        decode = getincrementaldecoder("utf-8")("replace").decode

        def output(data: bytes) -> None:
            self._loop.post(MeasuringOutput(decode(data)))

        ended = MeasuringEnded(None, "The measurement failed inside steplint. The log has the traceback.")
        with logging_failure("measure"):
            try:
                measurer = Measurer(request.python, output, cancelled, request.load_model)
                ended = MeasuringEnded(measurer.measure(request.runs, request.run))
            except MeasureError as error:
                ended = MeasuringEnded(None, str(error))
        self._loop.post(ended)
