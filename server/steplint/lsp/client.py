"""What the editor at the other end can do, and steplint's offers and links in its terms."""

import json
from typing import Any
from urllib.parse import quote

from lsprotocol import types

from steplint.ide.actions.facts import PLACEHOLDER
from steplint.ide.commands import Command, Task
from steplint.ide.markup import plain_text
from steplint.lsp.buffers import Buffers
from steplint.text.span import Span

# They would show a picture as its base64 text.
_TERMINAL_EDITORS = ("vim", "helix", "eglot", "emacs", "kakoune")
_COMPLETION_FORMATS = "text_document.completion.completion_item.documentation_format"
_SERVER_TASKS = (Task.LOOK_UP_DATASET, Task.USE_LAUNCH)


class Client:
    def __init__(self, params: types.InitializeParams, buffers: Buffers) -> None:
        self._capabilities, self._buffers = params.capabilities, buffers
        options = params.initialization_options
        self.options: dict[str, Any] = options if isinstance(options, dict) else {}
        commands = self.options.get("clientCommands")
        commands = commands if isinstance(commands, list) else []
        self.prompts = frozenset(task for task in Task if f"steplint.{task.value}" in commands)
        self.is_own = bool(self.prompts)  # steplint's extension for VS Code
        name = params.client_info.name.lower() if params.client_info else ""
        self._in_terminal = any(editor in name for editor in _TERMINAL_EDITORS)
        formats = self.capability("text_document.hover.content_format")
        self._renders_hovers = not formats or types.MarkupKind.Markdown in formats

    def capability(self, path: str) -> Any:
        """None where the editor does not state it."""
        found: object = self._capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    @property
    def shows_pictures(self) -> bool:
        return self._renders_hovers and not self._in_terminal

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

    def to_offer(self, offer: Command) -> str | None:
        """Only steplint's own client follows links to commands."""
        command = self.command(offer) if self.is_own else None
        if command is None:
            return None
        return f"command:{command.command}?{quote(json.dumps(command.arguments), safe='')}"

    def command(self, offer: Command) -> types.Command | None:
        place = {"uri": self._buffers.uri(offer.place.path, offer.place.cell), "line": offer.place.line}
        argument: dict[str, object] = {"place": place}
        if offer.subject:
            argument["id" if offer.task is Task.USE_LAUNCH else "name"] = offer.subject
        if offer.task in self.prompts or offer.task in _SERVER_TASKS:
            return types.Command(offer.title, f"steplint.{offer.task.value}", arguments=[argument])
        if offer.task is Task.SET_FACT:
            return types.Command(
                offer.title, "steplint.writeFact", arguments=[{**argument, "value": PLACEHOLDER}]
            )
        return None
