"""From a path to a Document, for files as people save them."""

import codecs
import errno
import os
import re
import stat
from typing import BinaryIO

from steplint.model.files import Unreadable
from steplint.text.source import Document, Language

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 20 * MEGABYTE
MAX_NOTEBOOK_BYTES = 200 * MEGABYTE
MAX_NOTEBOOK_TEXT_BYTES = 60 * MEGABYTE  # without its pictures
MAX_LINES = 1_000_000
SHEBANG_BYTES = 200

# Longest first: UTF-32's little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_MARKED_CODECS = {"utf-8": "utf-8-sig", "utf-16": "utf-16", "utf-32": "utf-32"}
_DECLARATION = rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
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


def byte_order_mark(data: bytes) -> tuple[bytes, str]:
    """The mark that `data` starts with and the codec of what follows; both empty without one."""
    return next(((mark, codec) for mark, codec in _MARKS if data.startswith(mark)), (b"", ""))


def shebang_language(start: bytes) -> Language:
    line = start.removeprefix(codecs.BOM_UTF8)[:SHEBANG_BYTES].partition(b"\n")[0]
    if not line.startswith(b"#!"):
        return Language.OTHER
    if re.search(rb"\bpython[\d.]*\b|\buv run\b", line):
        return Language.PYTHON
    return Language.SHELL if re.search(rb"\b(?:ba|z|da|k)?sh\b", line) else Language.OTHER


def decode(data: bytes, language: Language) -> tuple[str, str]:
    """The text, and the name of its encoding. Raises ValueError with the cause."""
    mark, codec = byte_order_mark(data)
    codec = codec or _unmarked_utf16(data) or (language is Language.PYTHON and _declared(data)) or ""
    if not codec:
        if b"\0" in data[:8000]:
            raise ValueError("it holds a NUL byte, as binary files do")
        return _guessed(data)
    try:
        text = data[len(mark) :].decode(codec)
    except LookupError:
        raise ValueError(f"it declares the unknown encoding {codec[:40]}") from None
    except UnicodeError:
        raise ValueError(f"it is marked as {codec} but is not valid {codec}") from None
    return text, _MARKED_CODECS[codec.removesuffix("-le").removesuffix("-be")] if mark else codec


def _unmarked_utf16(data: bytes) -> str:
    start = data[:8]
    for codec, letters, zeros in (
        ("utf-16-le", start[::2], start[1::2]),
        ("utf-16-be", start[1::2], start[::2]),
    ):
        if zeros == bytes(4) and all(letters):
            return codec
    return ""


def _declared(data: bytes) -> str:
    """The encoding that a comment in a Python file's first two lines names."""
    start = data[:1000]
    found = b"coding" in start and re.match(_DECLARATION, start)
    if not found:
        return ""
    name = found.group(1).decode().lower().replace("_", "-")
    # Python takes Emacs's suffixes, as in utf-8-unix.
    return next((known for known in ("utf-8", "latin-1") if f"{name}-".startswith(f"{known}-")), name)


def _guessed(data: bytes) -> tuple[str, str]:
    """Whatever the legacy code page really is, these two write every byte back as it was."""
    for codec in ("utf-8", "cp1252"):
        try:
            return data.decode(codec), codec
        except UnicodeDecodeError:
            continue
    return data.decode("latin-1"), "latin-1"


def document_of(path: str, data: bytes) -> Document | Unreadable:
    language = Language.of(path)
    if language is Language.OTHER:
        language = shebang_language(data[:SHEBANG_BYTES])
    try:
        if language is Language.NOTEBOOK:
            return _notebook_of(path, data)
        text, encoding = decode(data, language)
    except ValueError as error:
        return Unreadable(path, str(error))
    except MemoryError:
        return Unreadable(path, "there is not enough memory to read it")
    return within_limits(Document.of_text(path, text, language, encoding))


def within_limits(document: Document) -> Document | Unreadable:
    """For a text from any source, as an editor's has not been through `read_bytes`."""
    if document.language is Language.NOTEBOOK:
        from steplint.syntax.notebook.parser import MAX_CELLS, TOO_MANY_CELLS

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


def _notebook_of(path: str, data: bytes) -> Document | Unreadable:
    from steplint.syntax.notebook.parser import parse_notebook, without_pictures

    data = without_pictures(data)
    if len(data) > MAX_NOTEBOOK_TEXT_BYTES:
        raise ValueError(f"it holds more than {MAX_NOTEBOOK_TEXT_BYTES // MEGABYTE} MB besides pictures")
    text, encoding = decode(data, Language.NOTEBOOK)
    parsed = parse_notebook(path, text)
    if isinstance(parsed, Unreadable):
        return parsed
    return within_limits(Document(path, parsed.language, parsed.sources, encoding))
