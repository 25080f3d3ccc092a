"""steplint's own requests and commands, as docs/protocol.md describes them."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from steplint.ide.actions.facts import PLACEHOLDER, fact_edits
from steplint.ide.commands import can_look_up
from steplint.ide.places import anchor_of, choice_of, run_at
from steplint.lsp.connection import Connection
from steplint.lsp.features import Features
from steplint.lsp.loop import Loop
from steplint.lsp.workspace import Workspace
from steplint.model.dataset import HubSplit
from steplint.model.run import Analysis, Run
from steplint.runs.facts.supplied import InvalidFactError, known_name, read_fact
from steplint.text.source import Edit

T = TypeVar("T")
Json = dict[str, Any]


class Commands:
    def __init__(self, connection: Connection, loop: Loop, workspace: Workspace, features: Features) -> None:
        self._connection, self._loop, self._workspace, self._features = connection, loop, workspace, features

    @property
    def requests(self) -> dict[str, Callable[[Json], object]]:
        return {
            "steplint/status": self._status,
            "steplint/runPlan": self._run_plan,
            "steplint/why": self._why,
            "steplint/rulePage": self._rule_page,
        }

    @property
    def commands(self) -> dict[str, Callable[[Json], object]]:
        return {
            "steplint.writeFact": partial(self._on_run, self._write_fact),
            "steplint.lookUpDataset": partial(self._on_run, self._look_up),
            "steplint.useLaunch": partial(self._on_run, self._use_launch),
            "steplint.rescale": partial(self._on_run, self._rescale),
        }

    def _find(self, place: object) -> tuple[Analysis, Run | None]:
        path, cell = self._workspace.buffers.locate(_field(place, "uri", str))
        analysis = self._workspace.analysis(path)
        self._workspace.release(path)
        return analysis, run_at(analysis, cell, _field(place, "line", int))

    def _on_run(self, command: Callable[[Analysis, Run, Json], None], argument: Json) -> None:
        analysis, run = self._find(_field(argument, "place", dict))
        if run:
            command(analysis, run, argument)
        else:
            self._connection.tell("This file has no training run.")

    def _status(self, place: Json) -> Json | None:
        from steplint.ide.status import status

        analysis, run = self._find(place)
        if not run:
            return None
        release = run.facts.versions["transformers"].value
        current = choice_of(analysis, run, self._workspace.chosen.get(analysis.document.path))
        return {
            **status(run)._asdict(),
            "devices": run.facts.devices.value,
            "transformers": release and str(release),
            "choices": [
                {"id": choice.id, "label": choice.label, "current": choice is current}
                for choice in analysis.choices
            ],
            "datasets": [split.name for split in run.dataset.lookups if can_look_up(run)],
        }

    def _run_plan(self, place: Json) -> Json | None:
        from steplint.ide.markup import place_name
        from steplint.ide.plan.panel import panel_html

        analysis, run = self._find(place)
        if not run:
            return None
        return {"title": place_name(anchor_of(run, analysis.document.path)), "html": panel_html(run)}

    def _why(self, params: Json) -> Json:
        from steplint.why.search import why_markdown

        text = _field(params, "text", str)
        return {
            "markdown": why_markdown(text, self._find(params["place"])[1] if params.get("place") else None)
        }

    def _rule_page(self, params: Json) -> Json:
        from steplint.rules.pages import page
        from steplint.rules.registry import RULES

        if (name := _field(params, "name", str)) not in RULES:
            raise JsonRpcInvalidParams(f"There is no rule named {name!r}")
        return {"markdown": page(name)}

    def _write_fact(self, analysis: Analysis, run: Run, argument: Json) -> None:
        name, value = _field(argument, "name", str), str(argument.get("value", PLACEHOLDER)).strip()
        try:
            name = known_name(name)
            if value != PLACEHOLDER:
                read_fact(name, value, "")
        except InvalidFactError as error:
            return self._connection.tell(str(error))
        if edits := fact_edits(analysis, run, name, value, self._workspace.disk):
            return self._apply(f"Set {name}", edits)
        return self._connection.tell(
            f"JSON has no comments. Set {name} under [tool.steplint] in pyproject.toml."
        )

    def _rescale(self, analysis: Analysis, run: Run, argument: Json) -> None:
        from steplint.ide.actions.rescale import CannotRescaleError, rescale

        try:
            fix = rescale(analysis, run, _field(argument, "devices", int), self._workspace.disk)
        except CannotRescaleError as error:
            self._connection.tell(str(error))
        else:
            self._apply(fix.title, fix.edits)

    def _use_launch(self, analysis: Analysis, run: Run, argument: Json) -> None:
        self._workspace.chosen[analysis.document.path] = str(argument.get("id") or "")
        self._workspace.on_stale([analysis.document.path])

    def _look_up(self, analysis: Analysis, run: Run, argument: Json) -> None:
        if not run.dataset.lookups:
            self._connection.tell("This run's data does not come from a dataset on the Hub.")
        for split in run.dataset.lookups:
            threading.Thread(target=self._ask_hub, args=(split,), name="look-up", daemon=True).start()

    def _ask_hub(self, split: HubSplit) -> None:
        rows = self._workspace.disk.look_up(split)
        self._loop.post(partial(self._workspace.changed_on_disk, split.key))
        if not rows.known:
            self._loop.post(partial(self._connection.tell, rows.origin))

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
