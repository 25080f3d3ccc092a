"""What the editor at the other end can do, and steplint's commands and links in its terms."""

import json
from typing import Any
from urllib.parse import quote

from lsprotocol import types

from steplint.ide.commands import PLACEHOLDER, Command, Task
from steplint.ide.markup import plain_text
from steplint.lsp.buffers import Buffers
from steplint.text.span import Span

# They would show a picture as its base64 text.
_TERMINAL_EDITORS = ("vim", "helix", "eglot", "emacs", "kakoune")
_COMPLETION_FORMATS = "text_document.completion.completion_item.documentation_format"
_SERVER_TASKS = (Task.LOOK_UP_DATASET, Task.LOOK_UP_MODEL, Task.USE_LAUNCH)


class Client:
    def __init__(self, params: types.InitializeParams, buffers: Buffers) -> None:
        self._capabilities, self._buffers = params.capabilities, buffers
        options = params.initialization_options
        self.options: dict[str, Any] = options if isinstance(options, dict) else {}
        commands, self.notifications = map(self._listed, ("clientCommands", "clientNotifications"))
        self.prompts = frozenset(task for task in Task if f"steplint.{task.value}" in commands)
        self.is_own = bool(self.prompts)  # steplint's extension for VS Code
        name = params.client_info.name.lower() if params.client_info else ""
        formats = self.capability("text_document.hover.content_format")
        self._renders_hovers = not formats or types.MarkupKind.Markdown in formats
        self.cell_gap = "&emsp;" * (self.is_own and self._renders_hovers)
        self.shows_pictures = self._renders_hovers and not any(editor in name for editor in _TERMINAL_EDITORS)

    def _listed(self, option: str) -> list[object]:
        given = self.options.get(option)
        return given if isinstance(given, list) else []

    def capability(self, path: str) -> Any:
        found: Any = self._capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    def hover_text(self, markdown: str) -> types.MarkupContent:
        if self._renders_hovers:
            return types.MarkupContent(types.MarkupKind.Markdown, markdown)
        return types.MarkupContent(types.MarkupKind.PlainText, plain_text(markdown))

    def documentation(self, markdown: str) -> types.MarkupContent | str | None:
        if markdown and types.MarkupKind.Markdown in (self.capability(_COMPLETION_FORMATS) or ()):
            return types.MarkupContent(types.MarkupKind.Markdown, markdown)
        return plain_text(markdown) or None

    def to_place(self, span: Span) -> str:
        uri = quote(self._buffers.uri(span.path, span.cell), safe=":/%#?=")
        # A cell's own fragment names the cell.
        return uri if span.cell is not None or "#" in uri else f"{uri}#L{span.line + 1}"

    def to_command(self, command: Command) -> str | None:
        """Only steplint's own client follows links to commands."""
        sent = self.command(command) if self.is_own else None
        return f"command:{sent.command}?{quote(json.dumps(sent.arguments), safe='')}" if sent else None

    def command(self, command: Command) -> types.Command | None:
        task, title, span, subject = command
        argument: dict[str, object] = {
            "place": {"uri": self._buffers.uri(span.path, span.cell), "line": span.line}
        }
        if subject:
            argument["id" if task is Task.USE_LAUNCH else "name"] = subject
        if task in self.prompts or task in _SERVER_TASKS:
            return types.Command(title, f"steplint.{task.value}", arguments=[argument])
        if task is Task.MEASURE:
            return types.Command(title, "steplint.runMeasurement", arguments=[argument])
        if task is Task.SET_FACT:
            return types.Command(title, "steplint.writeFact", arguments=[{**argument, "value": PLACEHOLDER}])
        return None
