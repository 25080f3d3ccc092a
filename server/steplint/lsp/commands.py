"""steplint's own requests and commands, as docs/contributing/protocol.md describes them."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from steplint.ide.actions.facts import set_fact
from steplint.ide.actions.rescale import rescale
from steplint.ide.commands import PLACEHOLDER
from steplint.ide.markup import place_name
from steplint.ide.places import anchor_of, choice_of, run_at
from steplint.ide.plan.panel import panel_html
from steplint.ide.status import status
from steplint.lsp.client import Client
from steplint.lsp.connection import Connection, without_links
from steplint.lsp.events import LookedUp
from steplint.lsp.features import APPLY_EDIT, Features
from steplint.lsp.loop import Loop
from steplint.lsp.measuring import Measuring
from steplint.lsp.progress import Progress
from steplint.lsp.workspace import Workspace
from steplint.model.dataset import HubModel, HubSplit
from steplint.model.finding import Fix
from steplint.model.run import Analysis, Run
from steplint.rules.pages import page
from steplint.rules.proof import Prover, UnprovenError
from steplint.rules.registry import RULES
from steplint.runs.facts.supplied import InvalidFactError, known_name
from steplint.text.escape import printable
from steplint.text.phrases import listed
from steplint.text.source import Edit
from steplint.why.open_run import why_markdown

T = TypeVar("T")
Json = dict[str, Any]


class Commands:
    def __init__(
        self,
        connection: Connection,
        loop: Loop,
        client: Client,
        workspace: Workspace,
        features: Features,
        progress: Progress,
    ) -> None:
        self._client, self._progress = client, progress
        self._connection, self._loop, self._workspace, self._features = connection, loop, workspace, features

    def register(self, measuring: Measuring) -> None:
        feature = self._connection.feature
        feature("steplint/status")(partial(self._status))
        feature("steplint/runPlan")(partial(self._run_plan))
        feature("steplint/why")(partial(self._why))
        feature("steplint/rulePage")(partial(self._rule_page))
        self._command("writeFact", self._write_fact)
        self._command("lookUpDataset", self._look_up_dataset)
        self._command("lookUpModel", self._look_up_model)
        self._command("useLaunch", self._use_launch)
        self._command("rescale", self._rescale)
        self._command(
            "runMeasurement",
            lambda analysis, run, given: measuring.ask(analysis, run, given.get("loadModel") is True),
        )
        feature("steplint/cancelMeasuring")(lambda params: measuring.cancel())

        @self._connection.command(APPLY_EDIT)
        def apply_edit(edit: types.WorkspaceEdit) -> None:
            self._connection.ask(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit))

    def _command(self, name: str, handler: Callable[[Analysis, Run, Json], None]) -> None:
        @self._connection.command(f"steplint.{name}")
        def execute(ls: Connection, *arguments: Any) -> None:
            argument = arguments[0] if len(arguments) == 1 else None
            analysis, run = self._find(_field(argument, "place", dict))
            if not run:
                return ls.tell("This file has no training run.")
            try:
                return handler(analysis, run, argument or {})
            except (InvalidFactError, UnprovenError) as error:
                return ls.tell(str(error))

    def _find(self, place: object) -> tuple[Analysis, Run | None]:
        path, cell = self._workspace.buffers.locate(_field(place, "uri", str))
        analysis = self._workspace.analysis(path)
        self._workspace.release(path)
        return analysis, run_at(analysis, cell, _field(place, "line", int))

    def _status(self, place: Json) -> Json | None:
        analysis, run = self._find(place)
        if not run:
            return None
        current = choice_of(analysis, run)
        return {
            **status(run),
            "choices": [
                {
                    "id": choice.id,
                    "label": choice.label,
                    "folder": self._workspace.folder_of(choice.span.path),
                    "current": choice is current,
                }
                for choice in analysis.choices
            ],
        }

    def _run_plan(self, place: Json) -> Json | None:
        analysis, run = self._find(place)
        if not run:
            return None
        return {"title": place_name(anchor_of(run, analysis.document.path)), "html": panel_html(run)}

    def _why(self, params: Json) -> Json:
        run = self._find(params["place"])[1] if params.get("place") else None
        return {"markdown": why_markdown(_field(params, "text", str), run)}

    def _rule_page(self, params: Json) -> Json:
        if (name := _field(params, "name", str)) not in RULES:
            raise JsonRpcInvalidParams(f"There is no rule named {name!r}")
        return {"markdown": page(name)}

    def _write_fact(self, analysis: Analysis, run: Run, argument: Json) -> None:
        name, value = _field(argument, "name", str), str(argument.get("value", PLACEHOLDER)).strip()
        self._apply(set_fact(Prover(self._workspace.project, analysis), run, known_name(name), value))

    def _rescale(self, analysis: Analysis, run: Run, argument: Json) -> None:
        self._apply(rescale(Prover(self._workspace.project, analysis), run, _field(argument, "devices", int)))

    def _use_launch(self, analysis: Analysis, run: Run, argument: Json) -> None:
        wanted = next((choice for choice in analysis.choices if choice.id == argument.get("id")), None)
        if wanted:
            self._workspace.choose(wanted.id, wanted.script)
        for script in () if wanted else {choice.script for choice in analysis.choices}:
            self._workspace.choose(None, script)

    def _look_up_dataset(self, analysis: Analysis, run: Run, argument: Json) -> None:
        if not run.dataset.lookups:
            self._connection.tell("This run's data does not come from a dataset on the Hub.")
        for split in run.dataset.lookups:
            self._look_up(split, f"Looking up the size of {split.name}", argument["place"])

    def _look_up_model(self, analysis: Analysis, run: Run, argument: Json) -> None:
        if name := run.memory_files and run.memory_files.look_up:
            self._look_up(HubModel(name), f"Looking up the config of {name}", argument["place"])
        else:
            self._connection.tell("This run has no model whose config is missing and on the Hub.")

    def _look_up(self, subject: HubSplit | HubModel, title: str, place: object) -> None:
        disk = self._workspace.disk

        def ask() -> None:
            found = (
                disk.look_up(subject) if isinstance(subject, HubSplit) else disk.look_up_model(subject.name)
            )
            self._loop.post(LookedUp(subject, found, place))

        if subject not in self._workspace.looking_up:
            self._workspace.looking_up.add(subject)
            self._workspace.reword()
            self._progress.report(subject.key, title, cancellable=False)
            threading.Thread(target=ask, daemon=True).start()

    def looked_up(self, event: LookedUp) -> None:
        self._progress.end(event.subject.key)
        self._workspace.looking_up.discard(event.subject)
        self._workspace.changed_on_disk(event.subject.key)
        self._workspace.reword()
        failure = None if event.found.known else f"{printable(str(event.found.origin))}."
        is_size = isinstance(event.subject, HubSplit)
        if "steplint/lookedUp" in self._client.notifications:
            outcome = {"place": event.place, "failure": failure and without_links(failure)}
            self._connection.protocol.notify("steplint/lookedUp", outcome | {"isSize": is_size})
        elif failure:
            self._connection.tell(failure + " You can type it in a comment: # steplint: examples=N" * is_size)

    def _apply(self, fix: Fix) -> None:
        edits = fix.edits
        if not all(self._workspace.buffers.is_addressable(edit.span) for edit in edits):
            return self._connection.tell("The edit belongs in a notebook. Open that first.")
        if not self._client.capability("workspace.apply_edit"):
            return self._connection.tell(f"This editor takes no edits from a command. {_by_hand(edits)}")
        params = types.ApplyWorkspaceEditParams(self._features.workspace_edit(edits), fix.title)
        return self._connection.ask(types.WORKSPACE_APPLY_EDIT, params)


def _by_hand(edits: Sequence[Edit]) -> str:
    changes = (f"{printable(text.strip())} at {place_name(span)}" for span, text in edits)
    return f"Write {listed(changes)}."


def _field(parent: object, name: str, kind: type[T]) -> T:
    value = parent.get(name) if isinstance(parent, dict) else None
    if not isinstance(value, kind):
        raise JsonRpcInvalidParams(f"{name} must be given, as {kind.__name__}")
    return value
