"""From a path to a Document, for files as people save them."""

import codecs
import errno
import os
import re
import stat
from dataclasses import replace
from importlib.util import decode_source
from typing import BinaryIO

from steplint.model.files import Unreadable
from steplint.syntax.notebook.parser import MAX_CELLS, TOO_MANY_CELLS, parse_notebook, without_pictures
from steplint.text.phrases import shortened
from steplint.text.source import Document, Language

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 20 * MEGABYTE
MAX_NOTEBOOK_BYTES = 200 * MEGABYTE
MAX_NOTEBOOK_TEXT_BYTES = 60 * MEGABYTE  # without its pictures
MAX_LINES = 1_000_000
SHEBANG_BYTES = 200
END_BYTES = 64_000

_KINDS = (
    (stat.S_ISDIR, "a folder"),
    (stat.S_ISFIFO, "a pipe"),
    (stat.S_ISSOCK, "a socket"),
)


def open_regular(path: str) -> BinaryIO:
    """Opens an ordinary file. A pipe or a device, which could block or never end, raises OSError."""
    _require_regular(status(path))  # merely opening a device can have effects
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    try:
        _require_regular(os.fstat(descriptor))
    except OSError:
        os.close(descriptor)
        raise
    return open(descriptor, "rb")


def status(path: str) -> os.stat_result:
    """`os.stat`, but a name that no file can have raises OSError like any missing file."""
    try:
        return os.stat(path)
    except ValueError:
        raise FileNotFoundError(errno.ENOENT, "no such file") from None


def _require_regular(found: os.stat_result) -> None:
    if not stat.S_ISREG(found.st_mode):
        kind = next((name for test, name in _KINDS if test(found.st_mode)), "a device")
        raise OSError(f"it is {kind}")


def cause_of(error: OSError) -> str:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "no such file"
    if error.errno == errno.ELOOP:
        return "its symbolic links form a loop"
    return error.strerror.lower() if error.strerror else str(error)


def read_bytes(path: str) -> bytes:
    """Raises OSError, also past the size limit."""
    limit = MAX_NOTEBOOK_BYTES if Language.of(path) is Language.NOTEBOOK else MAX_TEXT_BYTES
    with open_regular(path) as stream:
        size = os.fstat(stream.fileno()).st_size
        if size > limit:
            raise OSError(_larger_than(limit))
        return stream.read(size)  # not to its end: a file of the kernel's may have none


def read_ends(path: str) -> tuple[str, str] | None:
    try:
        with open_regular(path) as stream:
            size = os.fstat(stream.fileno()).st_size
            start = stream.read(size if size <= 2 * END_BYTES else END_BYTES)
            stream.seek(max(size - END_BYTES, len(start)))
            end = stream.read(min(size - len(start), END_BYTES))
    except OSError:
        return None
    return start.decode("utf-8-sig", "replace"), end.decode("utf-8", "replace")


def shebang_language(start: bytes) -> Language:
    line = start.removeprefix(codecs.BOM_UTF8)[:SHEBANG_BYTES].partition(b"\n")[0]
    if not line.startswith(b"#!"):
        return Language.OTHER
    if re.search(rb"\bpython[\d.]*\b|\buv run\b", line):
        return Language.PYTHON
    return Language.SHELL if re.search(rb"\b(?:ba|z|da|k)?sh\b", line) else Language.OTHER


def text_of(data: bytes, language: Language) -> str:
    """Raises ValueError with the cause."""
    if b"\0" in data[:8000]:
        raise ValueError("it holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8")
    try:
        return decode_source(data) if language is Language.PYTHON else data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not valid {error.encoding.upper()}; save it as UTF-8") from None
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise ValueError(f"Python cannot decode it ({shortened(str(error))}); save it as UTF-8") from None


def document_of(path: str, data: bytes) -> Document | Unreadable:
    language = Language.of(path)
    if language is Language.OTHER:
        language = shebang_language(data[:SHEBANG_BYTES])
    try:
        if language is Language.NOTEBOOK:
            document = parse_notebook(path, text_of(_without_pictures(data), language))
        else:
            document = Document.of_text(path, text_of(data, language), language)
    except ValueError as error:
        return Unreadable(path, str(error))
    except MemoryError:
        return Unreadable(path, "there is not enough memory to read it")
    if isinstance(document, Unreadable):
        return document
    return within_limits(replace(document, has_bom=data.startswith(codecs.BOM_UTF8)))


def within_limits(document: Document) -> Document | Unreadable:
    """For a text from any source, as an editor's has not been through `read_bytes`."""
    if len(document.sources) > MAX_CELLS:
        return Unreadable(document.path, TOO_MANY_CELLS)
    texts = [source.text for source in document.sources]
    size = sum(map(len, texts))
    if size > MAX_TEXT_BYTES and document.language is not Language.NOTEBOOK:
        return Unreadable(document.path, _larger_than(MAX_TEXT_BYTES))
    if size > MAX_LINES and document.language not in (Language.JSON, Language.OTHER):  # those may be data
        lines = sum(text.count("\n") or text.count("\r") for text in texts)
        if lines > MAX_LINES:
            return Unreadable(document.path, f"it has more than {MAX_LINES:,} lines")
    return document


def _larger_than(limit: int) -> str:
    return f"it is larger than {limit // MEGABYTE} MB"


def _without_pictures(notebook: bytes) -> bytes:
    data = without_pictures(notebook)
    if len(data) > MAX_NOTEBOOK_TEXT_BYTES:
        raise ValueError(f"it holds more than {MAX_NOTEBOOK_TEXT_BYTES // MEGABYTE} MB besides pictures")
    return data
