"""Markdown in which only steplint's own links are live."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from steplint.ide.commands import Command
from steplint.model.value import Value
from steplint.text.escape import markdown, printable
from steplint.text.span import Span

MAX_REFERENCE_LENGTH = 1500


class Links(Protocol):
    """What the editor can show and follow. Addresses are percent-encoded."""

    shows_pictures: bool
    cell_gap: str  # VS Code leaves no room between a table's cells, so "4" and "set in the code" would join

    def to_place(self, span: Span) -> str: ...

    def to_command(self, command: Command) -> str | None: ...


def code(text: str) -> str:
    """Code where `text` is a plain name or value, and escaped prose where it is anything else."""
    return f"`{text}`" if re.fullmatch(r"""[\w "'.,=+*/:{}()-]+""", text) else markdown(text)


def place_name(span: Span) -> str:
    """Cells are counted from 1, as editors show them."""
    name = os.path.basename(span.path)
    if span.cell is not None:
        return f"{name}, cell {span.cell + 1}, line {span.line + 1}"
    return name if span == Span.start_of(span.path) else f"{name}:{span.line + 1}"


def place_link(span: Span, links: Links) -> str:
    return f"[{markdown(place_name(span))}]({links.to_place(span)})"


def origin(value: Value[object], links: Links) -> str:
    """With a link to the place that it speaks of: for an unknown, the cause."""
    text = markdown(str(value.origin))
    return f"{text} ({place_link(value.span, links)})" if value.span else text


def command_links(commands: Iterable[Command], links: Links) -> str:
    addresses = ((command.title, links.to_command(command)) for command in commands)
    return " · ".join(f"[{markdown(title)}]({address})" for title, address in addresses if address)


def table(head: Sequence[str], rule: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *rows))


def paragraphs(*blocks: str | None) -> str:
    return "\n\n".join(block for block in blocks if block)


def plain_text(text: str) -> str:
    """steplint's own Markdown, for an editor that shows it as it is."""
    text = re.sub(r"(?m)^\| [-: |]+\|\n", "", text)
    text = re.sub(r"(?<!\\)\[((?:\\.|[^]\\])*)\]\([^()\s]*\)", r"\1", text)
    return re.sub(r"\\(.)|(`[^`]*`)|\*", r"\1\2", text)


def reference_text(documentation: str) -> str:
    """A library's docstring with its paragraphs, lists and code, but no link or other markup."""
    text = documentation[:MAX_REFERENCE_LENGTH] + "…" * (len(documentation) > MAX_REFERENCE_LENGTH)
    text = re.sub(r"</?Tip[^>]*>", "", text)
    text = re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", text)
    text = re.sub(r"\[`~?([^`]*)`\]", r"`\1`", text)
    blocks = re.split(r"\n\s*\n|\n(?=\s*[-*] )", text)
    return paragraphs(*(_block(" ".join(block.split())) for block in blocks))


def _block(text: str) -> str:
    bullet = text.startswith(("- ", "* "))
    pieces = printable(text[2:] if bullet else text).split("`")
    inline = (code(piece) if index % 2 else markdown(piece) for index, piece in enumerate(pieces))
    return "- " * bullet + "".join(inline)
