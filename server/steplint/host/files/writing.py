"""Replaces files whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator

from steplint.host.files.reading import byte_order_mark, decode, document_of, read_bytes
from steplint.text.source import LINE_END, Document, Edit, Language


def rewrite(document: Document, edits: Iterable[Edit]) -> None:
    """Applies the edits to the saved file and changes no other byte. Raises OSError with the cause."""
    data = read_bytes(document.path)
    saved = document_of(document.path, data)
    if not isinstance(saved, Document) or _texts(saved) != _texts(document):
        raise OSError("it has changed since it was read")
    text, encoding = decode(data, saved.language)
    mark, codec = byte_order_mark(data)
    try:
        if mark + text.encode(codec or encoding) != data:
            raise OSError(f"it cannot be written back unharmed as {encoding}")
        edited = mark + _edited(saved, text, list(edits)).encode(codec or encoding)
    except UnicodeError:
        raise OSError(f"the new text cannot be written as {encoding}") from None
    except ValueError as error:
        raise OSError(str(error)) from None
    if edited != data:
        _replace(os.path.realpath(document.path), data, edited)


def _texts(document: Document) -> list[str]:
    return [source.text for source in document.sources]


def _edited(document: Document, text: str, edits: list[Edit]) -> str:
    texts = {}
    for cell in {edit.span.cell or 0 for edit in edits}:
        source = document.source(cell)
        own = [
            Edit(span, LINE_END.sub(source.newline, new)) for span, new in edits if (span.cell or 0) == cell
        ]
        texts[cell] = source.edited(own)
    if document.language is not Language.NOTEBOOK:
        return texts.get(0, text)
    from steplint.syntax.notebook.edits import with_cells

    return with_cells(text, texts)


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
    temporary = os.path.join(os.path.dirname(path), f".steplint-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        yield temporary
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
