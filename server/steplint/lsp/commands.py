"""steplint's own requests and commands, as docs/protocol.md describes them."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from steplint.ide.actions.facts import fact_edits
from steplint.ide.actions.rescale import CannotRescaleError, rescale
from steplint.ide.commands import PLACEHOLDER
from steplint.ide.markup import place_name
from steplint.ide.places import anchor_of, choice_of, run_at
from steplint.ide.plan.panel import panel_html
from steplint.ide.status import status
from steplint.lsp.connection import Connection
from steplint.lsp.events import LookedUp
from steplint.lsp.features import Features
from steplint.lsp.loop import Loop
from steplint.lsp.workspace import Workspace
from steplint.model.dataset import HubSplit
from steplint.model.run import Analysis, Run
from steplint.rules.pages import page
from steplint.rules.registry import RULES
from steplint.runs.facts.supplied import InvalidFactError, known_name, read_fact
from steplint.runs.origins import RunOrigin
from steplint.text.source import Edit
from steplint.why.search import why_markdown

T = TypeVar("T")
Json = dict[str, Any]


class Commands:
    def __init__(self, connection: Connection, loop: Loop, workspace: Workspace, features: Features) -> None:
        self._connection, self._loop, self._workspace, self._features = connection, loop, workspace, features

    def register(self) -> None:
        feature = self._connection.feature
        feature("steplint/status")(partial(self._status))
        feature("steplint/runPlan")(partial(self._run_plan))
        feature("steplint/why")(partial(self._why))
        feature("steplint/rulePage")(partial(self._rule_page))
        self._command("writeFact", self._write_fact)
        self._command("lookUpDataset", self._look_up)
        self._command("useLaunch", self._use_launch)
        self._command("rescale", self._rescale)

    def _command(self, name: str, handler: Callable[[Analysis, Run, Json], None]) -> None:
        @self._connection.command(f"steplint.{name}")
        def execute(ls: Connection, *arguments: Any) -> None:
            argument = arguments[0] if len(arguments) == 1 else None
            analysis, run = self._find(_field(argument, "place", dict))
            if run:
                handler(analysis, run, argument or {})
            else:
                ls.tell("This file has no training run.")

    def _find(self, place: object) -> tuple[Analysis, Run | None]:
        path, cell = self._workspace.buffers.locate(_field(place, "uri", str))
        analysis = self._workspace.analysis(path)
        self._workspace.release(path)
        return analysis, run_at(analysis, cell, _field(place, "line", int))

    def _status(self, place: Json) -> Json | None:
        analysis, run = self._find(place)
        if not run:
            return None
        current = choice_of(analysis, run, self._workspace.chosen.get(analysis.document.path))
        return {
            **status(run),
            "choices": [
                {"id": choice.id, "label": choice.label, "current": choice is current}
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
        try:
            name = known_name(name)
            if value != PLACEHOLDER:
                read_fact(name, value, RunOrigin.EDITOR())
        except InvalidFactError as error:
            return self._connection.tell(str(error))
        if edits := fact_edits(analysis, run, name, value, self._workspace.files):
            return self._apply(f"Set {name}", edits)
        where = "under [tool.steplint] in pyproject.toml"
        return self._connection.tell(f"JSON has no comments. Set {name} {where}.")

    def _rescale(self, analysis: Analysis, run: Run, argument: Json) -> None:
        try:
            fix = rescale(analysis, run, _field(argument, "devices", int), self._workspace.files)
        except CannotRescaleError as error:
            self._connection.tell(str(error))
        else:
            self._apply(fix.title, fix.edits)

    def _use_launch(self, analysis: Analysis, run: Run, argument: Json) -> None:
        self._workspace.chosen[analysis.document.path] = str(argument.get("id") or "")
        self._workspace.outdate([analysis.document.path])

    def _look_up(self, analysis: Analysis, run: Run, argument: Json) -> None:
        if not run.dataset.lookups:
            self._connection.tell("This run's data does not come from a dataset on the Hub.")
        for split in run.dataset.lookups:
            threading.Thread(target=self._ask_hub, args=(split,), name="look-up", daemon=True).start()

    def _ask_hub(self, split: HubSplit) -> None:
        self._loop.post(LookedUp(split, self._workspace.disk.look_up(split)))

    def _apply(self, label: str, edits: Sequence[Edit]) -> None:
        if not all(self._workspace.buffers.is_addressable(edit.span) for edit in edits):
            return self._connection.tell("The edit belongs in a notebook. Open that first.")
        params = types.ApplyWorkspaceEditParams(self._features.workspace_edit(edits), label)
        return self._connection.ask(types.WORKSPACE_APPLY_EDIT, params)


def _field(parent: object, name: str, kind: type[T]) -> T:
    value = parent.get(name) if isinstance(parent, dict) else None
    if not isinstance(value, kind):
        raise JsonRpcInvalidParams(f"{name} must be given, as {kind.__name__}")
    return value
