"""The protocol's language features, from the plain data of `ide`."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from steplint.ide import commands
from steplint.ide.actions.available import Action, Kind, RunActions, fix_all, fixes
from steplint.ide.completion.items import Completion, completions
from steplint.ide.hints.layout import Hint
from steplint.ide.hints.wording import Topic
from steplint.ide.hover.content import Hovers
from steplint.ide.places import home_of, runs_on_line
from steplint.lsp.client import Client
from steplint.lsp.loop import logging_failure
from steplint.lsp.publishing import Publisher
from steplint.lsp.workspace import Workspace
from steplint.model.run import Analysis
from steplint.runs.memory import memory_of
from steplint.text.escape import printable
from steplint.text.source import Edit, Source
from steplint.text.span import Position, Span

APPLY_EDIT = "steplint.applyEdit"
ACTION_OPTIONS = types.CodeActionOptions([kind.value for kind in Kind])


class Features:
    def __init__(self, client: Client, workspace: Workspace, publisher: Publisher) -> None:
        self._client, self._workspace, self._publisher = client, workspace, publisher
        self._buffers = workspace.buffers

    def inlay_hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        uri = params.text_document.uri
        path, cell = self._buffers.locate(uri)
        hints = [hint for hint in self._workspace.hints(path) if hint.cell == cell]
        first, last = params.range.start.line, params.range.end.line
        source = self._buffers.source(path, cell)
        if path in self._buffers:
            self._publisher.served(uri, hints)
        self._workspace.release(path)
        return [self._inlay_hint(hint, source, uri) for hint in hints if first <= hint.line <= last]

    def _inlay_hint(self, hint: Hint, source: Source, uri: str) -> types.InlayHint:
        if self._client.is_own:
            hint = hint.set_apart()
        label: str | list[types.InlayHintLabelPart] = hint.text
        if any(part.command for part in hint.parts):
            label = [
                types.InlayHintLabelPart(text, command=command and self._client.command(command))
                for text, command in hint.parts
            ]
        end = self._buffers.position(source, Position(hint.line, len(source.line(hint.line))))
        return types.InlayHint(end, label, padding_left=True, data=uri)

    def resolve_hint(self, hint: types.InlayHint) -> types.InlayHint:
        path, cell = self._buffers.locate(str(hint.data))
        if path not in self._buffers:
            return hint
        line, hovers = hint.position.line, self._hovers(path)
        topics = [
            each.topic for each in self._workspace.hints(path) if (each.cell, each.line) == (cell, line)
        ]
        if markdown := (hovers.for_memory if Topic.MEMORY in topics else hovers.for_line)(cell, line):
            hint.tooltip = self._client.hover_text(markdown)
        return hint

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        cursor = self._buffers.span(params.text_document.uri, params.position, params.position)
        hover = None
        with logging_failure(f"write a hover in {cursor.path!r}"):
            hover = self._hovers(cursor.path).at(cursor)
        self._workspace.release(cursor.path)
        return hover and types.Hover(self._client.hover_text(hover.markdown), self._buffers.range(hover.span))

    def _hovers(self, path: str) -> Hovers:
        return Hovers(self._workspace.analysis(path), self._workspace.files, self._client)

    def completion(self, params: types.CompletionParams) -> list[types.CompletionItem]:
        workspace = self._workspace
        cursor = self._buffers.span(params.text_document.uri, params.position, params.position)
        if cursor.path not in self._buffers:
            return []
        found = completions(workspace.analysis(cursor.path), cursor, workspace.files, workspace.analyse_as)
        return [self._completion_item(completion) for completion in found]

    def _completion_item(self, completion: Completion) -> types.CompletionItem:
        label, (span, text), kinds = completion.label, completion.edit, types.CompletionItemKind
        return types.CompletionItem(
            label,
            kind=kinds.EnumMember if completion.is_value else kinds.Property,
            tags=[types.CompletionItemTag.Deprecated] if completion.deprecated else None,
            detail=completion.detail or None,
            documentation=self._client.documentation(completion.documentation),
            sort_text=f"{0 if completion.common else 1}{label}",
            text_edit=types.TextEdit(self._buffers.range(span), text),
        )

    def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction] | list[types.Command]:
        selection = self._buffers.span(params.text_document.uri, params.range.start, params.range.end)
        actions: dict[str, types.CodeAction] = {}
        for group in self._actions(selection, params.context):
            with logging_failure(f"find actions in {selection.path!r}"):
                for action in filter(self._can_show, group):
                    actions.setdefault(f"{action.title}{action.edits}", self._code_action(action))
        self._workspace.release(selection.path)
        if self._client.capability("text_document.code_action.code_action_literal_support"):
            return list(actions.values())
        return [command for action in actions.values() if (command := self._as_command(action))]

    def _as_command(self, action: types.CodeAction) -> types.Command | None:
        """For an editor that takes no other kind of action."""
        if action.edit and self._client.capability("workspace.apply_edit"):
            return types.Command(action.title, APPLY_EDIT, arguments=[action.edit])
        return action.command

    def _actions(self, selection: Span, context: types.CodeActionContext) -> Iterator[Iterator[Action]]:
        """Each edit is proven by analysing again, so a mere move of the cursor gets only the quick fixes."""
        only = context.only
        is_unasked = not only and context.trigger_kind == types.CodeActionTriggerKind.Automatic

        def wanted(kind: Kind) -> bool:
            prefixes = (getattr(prefix, "value", prefix) for prefix in only or ())
            return any(f"{kind.value}.".startswith(f"{prefix}.") or not prefix for prefix in prefixes)

        if is_unasked and self._buffers.is_typed_in(selection.path):
            return
        prover, findings = self._workspace.prover(selection.path), self._workspace.findings(selection.path)
        for_run = RunActions(prover, selection, self._client.prompts)
        if not only or wanted(Kind.QUICK_FIX):
            yield fixes(prover, findings, selection)
            yield self._measuring(prover.analysis, selection)
            yield for_run.facts()
            yield self._for_memory(prover.analysis, selection)
        if wanted(Kind.REWRITE) if only else not is_unasked:
            yield for_run.rewrites()
        if wanted(Kind.FIX_ALL):
            yield fix_all(prover, findings)

    def _measuring(self, analysis: Analysis, selection: Span) -> Iterator[Action]:
        for run in runs_on_line(analysis, selection.cell, selection.line)[:1]:
            if self._workspace.may_measure(selection.path) and commands.needs_measuring(run):
                command = commands.measure(home_of(analysis, run))
                yield Action(command.title, Kind.QUICK_FIX, offer=command)

    def _for_memory(self, analysis: Analysis, selection: Span) -> Iterator[Action]:
        for run in runs_on_line(analysis, selection.cell, selection.line)[:1]:
            for command in commands.for_memory(run, memory_of(run), home_of(analysis, run)):
                asks = command.task in self._client.prompts
                yield Action(command.title + "…" * asks, Kind.QUICK_FIX, offer=command)

    def _can_show(self, action: Action) -> bool:
        if action.disabled:
            return bool(self._client.capability("text_document.code_action.disabled_support"))
        return all(self._buffers.is_addressable(edit.span) for edit in action.edits)

    def _code_action(self, action: Action) -> types.CodeAction:
        return types.CodeAction(
            printable(action.title),
            action.kind.value,
            [self._publisher.diagnostic(action.finding)] if action.finding else None,
            action.preferred or None,
            types.CodeActionDisabled(printable(action.disabled)) if action.disabled else None,
            edit=self.workspace_edit(action.edits) if action.edits else None,
            command=action.offer and self._client.command(action.offer),
        )

    def workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        """With versions where the editor takes them, so that it refuses an edit to text that has moved on."""
        buffers = self._buffers
        by_text: dict[tuple[str, int | None], list[types.TextEdit]] = {}
        for span, text in edits:
            by_text.setdefault((span.path, span.cell), []).append(types.TextEdit(buffers.range(span), text))
        if not self._client.capability("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit({buffers.uri(*text): changes for text, changes in by_text.items()})
        named = types.OptionalVersionedTextDocumentIdentifier
        versioned = (
            types.TextDocumentEdit(named(buffers.uri(*text), buffers.version(*text)), changes)
            for text, changes in by_text.items()
        )
        return types.WorkspaceEdit(document_changes=list(versioned))
