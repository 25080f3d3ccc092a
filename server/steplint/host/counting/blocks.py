"""A data file as a series of small blocks, and what counting them comes to."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module
from io import IncrementalNewlineDecoder
from typing import IO, Any, NamedTuple

from steplint.datasets.origins import Explained, FileOrigin
from steplint.host.files.reading import MEGABYTE
from steplint.model.origin import Origin

# Each read lets other threads run, so a block must take well under a millisecond to count.
BLOCK_BYTES = 32_768
MAX_ROW_BYTES = 64 * MEGABYTE
# Beyond what gzip can reach at all, and far beyond what real data does.
MAX_EXPANSION = 2_000

Options = Mapping[str, Any]


class Count(NamedTuple):
    rows: int
    columns: frozenset[str] | None = None
    remark: Origin | None = None  # how the loader probably misreads the file


class Uncountable(Explained):
    """Its origin is one of the faults in `FileOrigin`."""


def refused(cause: Origin) -> Uncountable:
    return Uncountable(FileOrigin.REFUSED(cause))


def row_too_long() -> Uncountable:
    return Uncountable(FileOrigin.LONG_ROW(MAX_ROW_BYTES // MEGABYTE))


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
        left = max(self.size * MAX_EXPANSION, 10 * MEGABYTE)
        with _decompressing():
            content = self._content()
        while True:
            with _decompressing() if content is not self.stream else nullcontext():
                block = content.read(length) + (content.readline(MAX_ROW_BYTES // 16) if whole_lines else b"")
            if not block:
                return
            if (left := left - len(block)) < 0:
                raise Uncountable(FileOrigin.EXPANDS(MAX_EXPANSION))
            self.advance(self.stream.tell())
            yield block

    def text(self, options: Options) -> Iterator[str]:
        """Decoded as the loader is told to, with every line end as a line feed."""
        encoding, errors = options.get("encoding", "utf-8"), options.get("encoding_errors", "strict")
        try:
            b"\n".decode(encoding, "ignore")  # refuses codecs that are not for text
            codecs.lookup_error(errors)
        except (LookupError, TypeError, ValueError):
            raise refused(FileOrigin.NO_ENCODING()) from None
        decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
        try:
            yield from filter(None, map(decoder.decode, self.raw()))
            yield from filter(None, [decoder.decode(b"", final=True)])
        except UnicodeError:
            wide = self.start().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            raise refused((FileOrigin.UTF_16 if wide else FileOrigin.OTHER_ENCODING)(encoding)) from None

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

    def _content(self) -> IO[bytes]:
        magic = self.at(0, 10)
        self.stream.seek(0)
        for start, opened in _DECOMPRESSORS:
            if re.match(start, magic):
                return opened(self.stream)
        if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x04\x22\x4d\x18")):
            raise Uncountable(FileOrigin.OTHER_COMPRESSION())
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
        raise Uncountable(FileOrigin.ARCHIVE())
    return archive.open(names[0])


_DECOMPRESSORS: tuple[tuple[bytes, Callable[[IO[bytes]], IO[bytes]]], ...] = (
    (rb"\x1f\x8b", partial(_opened_by, "gzip")),
    (rb"BZh\d1AY&SY", partial(_opened_by, "bz2")),
    (rb"\xfd7zXZ", partial(_opened_by, "lzma")),
    (rb"PK\x03\x04", _only_member),
)


@contextmanager
def _decompressing() -> Iterator[None]:
    """Each decompressor has errors of its own, which all mean the same here."""
    try:
        yield
    except Uncountable:
        raise
    except ImportError:
        raise Uncountable(FileOrigin.NO_DECOMPRESSOR()) from None
    except Exception as error:
        raise refused(FileOrigin.DAMAGED()) from error
