"""A data file as a series of small blocks, and what counting them comes to."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from io import IncrementalNewlineDecoder
from typing import IO, Any, NamedTuple

from steplint.host.files.reading import MEGABYTE, byte_order_mark

# Each read lets other threads run, so a block must take well under a millisecond to count.
BLOCK_BYTES = 32_768
MAX_ROW_BYTES = 64 * MEGABYTE
# Beyond what gzip can reach at all, and far beyond what real data does.
MAX_EXPANSION = 2_000

Options = Mapping[str, Any]


class Count(NamedTuple):
    rows: int
    columns: frozenset[str] | None = None
    remark: str = ""  # how the loader probably misreads the file


class Uncountable(Exception):
    """The message continues a sentence that starts with the file's name."""


def refused(cause: str) -> Uncountable:
    return Uncountable(f"would not load: {cause}")


def row_too_long() -> Uncountable:
    return Uncountable(f"has a row of more than {MAX_ROW_BYTES // MEGABYTE} MB, which steplint does not read")


class Blocks:
    """Each of its iterators reads the file from the start. `advance` hears the position, and may raise."""

    def __init__(self, stream: IO[bytes], advance: Callable[[int], None]) -> None:
        self.stream = stream
        self.advance = advance
        self.size = stream.seek(0, os.SEEK_END)

    def at(self, position: int, length: int) -> bytes:
        self.stream.seek(position)
        return self.stream.read(length)

    def start(self) -> bytes:
        return next(self.raw(), b"")

    def raw(self, length: int = BLOCK_BYTES, whole_lines: bool = False) -> Iterator[bytes]:
        """Decompressed."""
        content = self._content()
        left = max(self.size * MAX_EXPANSION, 10 * MEGABYTE)
        while block := content.read(length):
            if whole_lines:
                block += content.readline(MAX_ROW_BYTES // 16)
            left -= len(block)
            if left < 0:
                raise Uncountable(f"expands to more than {MAX_EXPANSION:,} times its size")
            self.advance(self.stream.tell())
            yield block

    def text(self, options: Options) -> Iterator[str]:
        """Decoded as the loader is told to, with every line end as a line feed."""
        encoding, errors = options.get("encoding", "utf-8"), options.get("encoding_errors", "strict")
        try:
            b"\n".decode(encoding, "ignore")  # refuses codecs that are not for text
            codecs.lookup_error(errors)
        except (LookupError, TypeError, ValueError):
            raise refused("there is no such encoding") from None
        decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
        try:
            yield from filter(None, map(decoder.decode, self.raw()))
            yield from filter(None, [decoder.decode(b"", final=True)])
        except UnicodeError:
            saved = byte_order_mark(self.start())[1].removesuffix("-le").removesuffix("-be")
            found = f"is saved as {saved}, not" if saved not in ("", "utf-8") else "is not valid"
            raise refused(f"it {found} {encoding}; give the loader its encoding") from None

    def lines(self, options: Options) -> Iterator[str]:
        """Without their ends."""
        unfinished: list[str] = []
        for text in self.text(options):
            *finished, rest = text.split("\n")
            if finished:
                finished[0] = "".join([*unfinished, finished[0]])
                unfinished.clear()
                yield from finished
            elif len(unfinished) * BLOCK_BYTES > MAX_ROW_BYTES:
                raise row_too_long()
            unfinished.append(rest)
        yield from filter(None, ["".join(unfinished)])

    def _content(self) -> "IO[bytes] | _Decompressed":
        magic = self.at(0, 10)
        self.stream.seek(0)
        for start, opened in _DECOMPRESSORS:
            if re.match(start, magic):
                return _Decompressed(partial(opened, self.stream))
        if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x04\x22\x4d\x18")):
            raise Uncountable("is compressed with Zstandard or LZ4, which steplint does not read")
        return self.stream


def _opened_by(module: str, stream: IO[bytes]) -> Any:
    return import_module(module).open(stream, "rb")


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    from zipfile import ZipFile

    archive = ZipFile(stream)
    names = [
        name for name in archive.namelist() if not name.endswith("/") and not name.startswith(("__", "."))
    ]
    if len(names) != 1:
        raise Uncountable("is a spreadsheet or a zip archive of several files, which steplint does not read")
    return archive.open(names[0])


_DECOMPRESSORS: tuple[tuple[bytes, Callable[[IO[bytes]], Any]], ...] = (
    (rb"\x1f\x8b", partial(_opened_by, "gzip")),
    (rb"BZh\d1AY&SY", partial(_opened_by, "bz2")),
    (rb"\xfd7zXZ", partial(_opened_by, "lzma")),
    (rb"PK\x03\x04", _only_member),
)


class _Decompressed:
    """Each decompressor has errors of its own, which all mean the same here."""

    def __init__(self, opened: Callable[[], Any]) -> None:
        self._content = self._checked(opened)

    def read(self, length: int) -> bytes:
        return bytes(self._checked(self._content.read, length))

    def readline(self, length: int) -> bytes:
        return bytes(self._checked(self._content.readline, length))

    @staticmethod
    def _checked(action: Callable[..., Any], *arguments: int) -> Any:
        try:
            return action(*arguments)
        except Uncountable:
            raise
        except ImportError:
            raise Uncountable("is compressed in a way that this build of Python cannot read") from None
        except Exception as error:
            raise refused("its compressed data is damaged or cut short") from error
