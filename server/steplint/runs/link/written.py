"""The files that a notebook's `%%writefile` cells make, as its commands find them."""

import os
import re
from collections.abc import Callable, Hashable
from typing import Any

from steplint.model.files import Files, T, Unreadable
from steplint.text.source import Document, Language, Source


class WithWrittenFiles:
    """`Files`, as they are once the cells before `cell` have run. A written file's spans are its cell's."""

    def __init__(self, files: Files, notebook: Document, cell: int | None) -> None:
        self._files = files
        self._written = dict(filter(None, map(_written, notebook.sources[:cell])))

    def read(self, path: str) -> Document | Unreadable:
        return self._written.get(path) or self._files.read(path)

    def is_file(self, path: str) -> bool:
        return path in self._written or self._files.is_file(path)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        return compute()  # what rests on a written file is not the project's

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)


def _written(cell: Source) -> tuple[str, Document] | None:
    magic = re.match(r"""%%(?:write)?file +["']?([^\s"'$-][^\s"'$]*)["']? *(?=[\r\n])""", cell.text)
    if not magic or cell.language is not Language.PYTHON:
        return None
    path = os.path.normpath(os.path.join(os.path.dirname(cell.path), magic[1]))
    language = Language.of(path)
    # The magic's line stays, empty, so that positions in the file are positions in the cell.
    source = Source(cell.path, cell.text[magic.end() :], language, cell.cell)
    return path, Document(cell.path, language, (source,))
