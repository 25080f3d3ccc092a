"""Files as a command finds them, after what came before it has written some."""

import os
import re
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from steplint.model.files import Files, T, Unreadable
from steplint.model.launch import Launch
from steplint.text.source import Document, Language, Source


class WithWrittenFiles:
    """`Files`, with some replaced."""

    def __init__(self, files: Files, written: Mapping[str, Document | Unreadable]) -> None:
        self._files, self._written = files, written

    def read(self, path: str) -> Document | Unreadable:
        return self._written.get(path) or self._files.read(path)

    def is_file(self, path: str) -> bool:
        return path in self._written or self._files.is_file(path)

    def cached(self, key: Hashable, compute: Callable[[], T], version: object = None) -> T:
        return compute()  # what rests on a written file is not the project's

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)


def after_cells(files: Files, notebook: Document, cell: int | None) -> Files:
    """With what the `%%writefile` cells before `cell` make. A written file's spans are its cell's."""
    written = dict(filter(None, map(_written, notebook.sources[:cell])))
    return WithWrittenFiles(files, written) if written else files


def before_launch(files: Files, launch: Launch) -> Files:
    """Without the configs that the launcher's earlier commands may rewrite."""
    unread = {
        path: Unreadable(path, f"line {writer.line + 1} of {os.path.basename(writer.path)} may rewrite it")
        for path, writer in launch.rewritten.items()
        if Language.of(path) in (Language.YAML, Language.JSON, Language.TOML) and files.is_file(path)
    }
    return WithWrittenFiles(files, unread) if unread else files


def _written(cell: Source) -> tuple[str, Document] | None:
    magic = re.match(r"""%%(?:write)?file +["']?([^\s"'$-][^\s"'$]*)["']? *(?=[\r\n])""", cell.text)
    if not magic or cell.language is not Language.PYTHON:
        return None
    path = os.path.normpath(os.path.join(os.path.dirname(cell.path), magic[1]))
    language = Language.of(path)
    # The magic's line stays, empty, so that positions in the file are positions in the cell.
    source = Source(cell.path, cell.text[magic.end() :], language, cell.cell)
    return path, Document(cell.path, language, (source,))
