"""Files as they would be after some edits."""

from collections.abc import Iterable
from typing import Any

from steplint.model.files import Files, Unreadable
from steplint.text.source import Document, Edit


class EditedFiles:
    """A `Files` that writes nothing. An edit to a missing file makes it."""

    def __init__(self, files: Files, edits: Iterable[Edit]) -> None:
        self._files = files
        by_path: dict[str, list[Edit]] = {}
        for edit in edits:
            by_path.setdefault(edit.span.path, []).append(edit)
        self.documents = {path: self._before(path).edited(own) for path, own in by_path.items()}

    def read(self, path: str) -> Document | Unreadable:
        return self.documents.get(path) or self._files.read(path)

    def is_file(self, path: str) -> bool:
        return path in self.documents or self._files.is_file(path)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)

    def _before(self, path: str) -> Document:
        document = self._files.read(path)
        return document if isinstance(document, Document) else Document.of_text(path, "")
