"""The texts that the editor has open, and the mapping between its addresses and steplint's."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from urllib.parse import quote, unquote, urlsplit

from lsprotocol import types
from pygls import uris

from steplint.lsp.keystrokes import Typed, is_being_typed, typed_position
from steplint.lsp.outputs import saved_outputs
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.text.columns import Encoding, from_units, to_units
from steplint.text.source import Document, Edit, Language, Source
from steplint.text.span import Position, Span

_LANGUAGE_BY_ID = {
    "python": Language.PYTHON,
    "yaml": Language.YAML,
    "toml": Language.TOML,
    "markdown": Language.MARKDOWN,
    **dict.fromkeys(("json", "jsonc"), Language.JSON),
    **dict.fromkeys(("shellscript", "sh", "bash", "zsh", "slurm"), Language.SHELL),
}


def file_path(uri: str) -> str | None:
    path = uris.to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    return os.path.normpath(path) if path else None


def file_uri(path: str) -> str:
    return uris.from_fs_path(path.encode(errors="replace").decode()) or ""


class Buffer:
    """An open file, or a cell of an open notebook."""

    def __init__(self, item: types.TextDocumentItem, path: str, language: Language) -> None:
        self.uri, self.version, self.language_id = item.uri, item.version, item.language_id
        self.source = Source(path, item.text, language)
        self.typed: Typed | None = None  # the place of the last key, for a while


class Buffers:
    """Unsaved buffers get a path in `home`, so that they can name the project's files."""

    def __init__(self, files: Files, encoding: Encoding, home: str) -> None:
        self._files, self._home = files, home
        self.encoding = encoding
        self._by_path: dict[str, list[Buffer]] = {}
        self._cells: dict[str, Buffer] = {}  # by URI
        self._notebooks: set[str] = set()

    def __contains__(self, path: str) -> bool:
        return path in self._by_path

    @property
    def paths(self) -> list[str]:
        return list(self._by_path)

    def is_notebook(self, path: str) -> bool:
        return path in self._notebooks

    def path(self, uri: str) -> str:
        if path := file_path(uri):
            return path
        parts = urlsplit(uri)
        if parts.scheme == "untitled":
            return os.path.normpath(os.path.join(self._home, unquote(parts.path)))
        # Such as an old revision in a diff, which must not stand in for the file itself.
        return os.path.join(os.path.abspath(os.sep), quote(uri, safe=""), os.path.basename(parts.path))

    def locate(self, uri: str) -> tuple[str, int | None]:
        """The path and cell that a URI stands for."""
        if cell := self._cells.get(uri):
            return cell.source.path, self._by_path[cell.source.path].index(cell)
        return self.path(uri), None

    def open_file(self, item: types.TextDocumentItem) -> str | None:
        path = self.path(item.uri)
        language = Language.of(path)
        if language is Language.NOTEBOOK and item.language_id == "python" and file_path(item.uri):
            language = Language.PYTHON  # as Jupytext shows a notebook
        if language is Language.NOTEBOOK or item.uri in self._cells:
            return None
        if language is Language.OTHER:
            language = _LANGUAGE_BY_ID.get(item.language_id, language)
        self._by_path[path] = [Buffer(item, path, language)]
        return path

    def change(
        self,
        document: types.VersionedTextDocumentIdentifier,
        changes: Iterable[types.TextDocumentContentChangeEvent],
    ) -> str | None:
        path, cell = self.locate(document.uri)
        if not (buffer := self._buffer(path, cell)):
            return None
        buffer.version = document.version
        for change in changes:
            old, text = buffer.source, change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                text = old.edited([Edit(self.span(document.uri, change.range.start, change.range.end), text)])
            buffer.source = Source(old.path, text, old.language)
            buffer.typed = typed_position(old, buffer.source, change, buffer.typed)
        return path

    def is_being_typed(self, finding: Finding) -> bool:
        buffer = self._buffer(finding.span.path, finding.span.cell)
        return bool(buffer and buffer.typed and is_being_typed(finding, buffer.source, buffer.typed))

    def is_typed_in(self, path: str) -> bool:
        return any(buffer.typed for buffer in self._by_path.get(path, []))

    def end_typing(self) -> bool:
        """Whether there was any."""
        typed = [buffer for buffers in self._by_path.values() for buffer in buffers if buffer.typed]
        for buffer in typed:
            buffer.typed = None
        return bool(typed)

    def open_notebook(self, uri: str) -> str:
        path = self.path(uri)
        self.close(path)
        self._by_path[path] = []
        self._notebooks.add(path)
        return path

    def splice_cells(
        self, path: str, change: types.NotebookCellArrayChange, opened: Sequence[types.TextDocumentItem]
    ) -> None:
        """A cell that was only moved is taken out and put back without being opened again."""
        cells, items = self._by_path[path], {item.uri: item for item in opened}
        added = []
        for cell in change.cells or ():
            if item := items.get(cell.document):
                added.append(Buffer(item, path, _cell_language(cell, item.language_id)))
            elif moved := self._cells.get(cell.document):
                added.append(moved)
        removed = slice(change.start, change.start + change.delete_count)
        for buffer in cells[removed]:
            self._cells.pop(buffer.uri, None)
        cells[removed] = added
        self._cells.update((buffer.uri, buffer) for buffer in added)

    def set_kind(self, cell: types.NotebookCell) -> bool:
        """Returns whether it changed: the editor also reports each run of a cell this way."""
        buffer = self._cells.get(cell.document)
        if not buffer or (language := _cell_language(cell, buffer.language_id)) is buffer.source.language:
            return False
        buffer.source = replace(buffer.source, language=language)
        return True

    def close(self, path: str) -> None:
        for buffer in self._by_path.pop(path, []):
            self._cells.pop(buffer.uri, None)
        self._notebooks.discard(path)

    def document(self, path: str, saved: Document | None = None) -> Document:
        """A notebook's cells keep the outputs that `saved` has for the same code."""
        buffers = self._by_path[path]
        if path not in self._notebooks:
            return Document(path, buffers[0].source.language, (buffers[0].source,))
        outputs = saved_outputs([buffer.source for buffer in buffers], saved.sources if saved else ())
        for index, (buffer, output) in enumerate(zip(buffers, outputs, strict=True)):
            # An unchanged cell stays the same object, and keeps what was worked out for it.
            cell = buffer.source
            if (cell.cell, cell.output) != (index, output):
                buffer.source = replace(cell, cell=index, output=output)
        return Document(path, Language.NOTEBOOK, tuple(buffer.source for buffer in buffers))

    def addresses(self, path: str) -> list[tuple[str, int | None]]:
        """The URI and cell number of each of a file's open texts."""
        numbered = enumerate(self._by_path.get(path, []))
        return [(buffer.uri, index if self.is_notebook(path) else None) for index, buffer in numbered]

    def uri(self, path: str, cell: int | None) -> str:
        buffer = self._buffer(path, cell)
        return buffer.uri if buffer else file_uri(path)

    def version(self, path: str, cell: int | None) -> int | None:
        buffer = self._buffer(path, cell)
        return buffer.version if buffer else None

    def is_addressable(self, span: Span) -> bool:
        """The cells of a closed notebook have no address."""
        return span.cell is None or self._buffer(span.path, span.cell) is not None

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.path, span.cell), self.range(span))

    def range(self, span: Span) -> types.Range:
        if not self.is_addressable(span):
            span = Span.start_of(span.path)
        source = self.source(span.path, span.cell)
        return types.Range(self.position(source, span.start), self.position(source, span.end))

    def position(self, source: Source, position: Position) -> types.Position:
        line, column = position
        return types.Position(line, to_units(source.line(line), column, self.encoding))

    def span(self, uri: str, start: types.Position, end: types.Position) -> Span:
        path, cell = self.locate(uri)
        source = self.source(path, cell)
        first, last = (from_units(source.line(at.line), at.character, self.encoding) for at in (start, end))
        return Span(path, cell, start.line, first, end.line, last)

    def _buffer(self, path: str, cell: int | None) -> Buffer | None:
        buffers, index = self._by_path.get(path, []), cell or 0
        if index >= len(buffers) or (cell is None) == self.is_notebook(path):
            return None
        return buffers[index]

    def source(self, path: str, cell: int | None) -> Source:
        if buffer := self._buffer(path, cell):
            return buffer.source
        document = self._files.read(path)
        if isinstance(document, Document) and document.language is not Language.NOTEBOOK:
            return document.source()
        return Source(path, "", Language.OTHER)


def _cell_language(cell: types.NotebookCell, language_id: str) -> Language:
    if cell.kind != types.NotebookCellKind.Code or language_id == "raw":
        return Language.MARKDOWN
    return Language.SHELL if _LANGUAGE_BY_ID.get(language_id) is Language.SHELL else Language.PYTHON
