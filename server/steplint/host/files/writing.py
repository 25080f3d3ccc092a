"""Replaces files whole or not at all."""

import contextlib
import io
import os
import stat
import tempfile
import tokenize
from collections.abc import Iterable, Iterator

from steplint.host.files.reading import document_of, read_bytes
from steplint.syntax.notebook.edits import with_cells
from steplint.text.source import Document, Edit, Language


def rewrite(document: Document, edits: Iterable[Edit]) -> None:
    """Applies the edits to the saved file and changes no other byte. Raises OSError with the cause."""
    old, new = before_and_after(document, edits)
    if new != old:
        _replace(os.path.realpath(document.path), old, new)


def before_and_after(document: Document, edits: Iterable[Edit]) -> tuple[bytes, bytes]:
    """The saved file, and what the edits make of it. Raises OSError with the cause."""
    data, edits = read_bytes(document.path), list(edits)
    if (saved := document_of(document.path, data)) != document:
        if saved == document.edited(edits):  # it was reached through a link too
            return data, data
        raise OSError("it has changed since it was read")
    encoding = "utf-8-sig" if document.has_bom else "utf-8"
    if document.language is Language.PYTHON:
        encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    try:
        text = data.decode(encoding)  # with the line ends that Python's reader translates
        if text.encode(encoding) != data:
            raise OSError(f"it cannot be written back unharmed as {encoding}")
        return data, _edited(document, text, edits).encode(encoding)
    except UnicodeError:
        raise OSError(f"the new text cannot be written as {encoding}") from None
    except ValueError as error:
        raise OSError(str(error)) from None


def _edited(document: Document, text: str, edits: Iterable[Edit]) -> str:
    if document.language is not Language.NOTEBOOK:
        return Document.of_text(document.path, text).edited(edits).source().text
    cells = zip(document.sources, document.edited(edits).sources, strict=True)
    return with_cells(text, {new.cell or 0: new.text for old, new in cells if new is not old})


def _replace(path: str, old: bytes, new: bytes) -> None:
    found = os.stat(path)
    if not found.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise OSError("it is read-only")
    with _replacing(path, new, durable=True) as temporary:
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(temporary, found.st_uid, found.st_gid)
        os.chmod(temporary, stat.S_IMODE(found.st_mode))
        if read_bytes(path) != old:
            raise OSError("it has changed since it was read")


def write_whole(path: str, data: bytes) -> None:
    """For a cache: a reader sees the old file or the new one, but a power cut may leave neither."""
    with _replacing(path, data, durable=False):
        pass


@contextlib.contextmanager
def _replacing(path: str, data: bytes, durable: bool) -> Iterator[str]:
    """Yields a private file that holds `data`, and then moves it to `path` unless the block raised."""
    descriptor, temporary = tempfile.mkstemp(".tmp", ".steplint-", os.path.dirname(path))
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        yield temporary
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
