"""The rows of an Arrow stream or file, from the headers of its record batches."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from steplint.datasets.origins import FileOrigin
from steplint.host.counting.blocks import Blocks, Count, Options, refused
from steplint.host.files.reading import MEGABYTE

MAX_HEADER_BYTES = 16 * MEGABYTE

_FILE_MAGIC = b"ARROW1\0\0"
_CONTINUATION = b"\xff\xff\xff\xff"
_KIND, _HEADER, _BODY_BYTES = 1, 2, 3  # fields of Message
_SCHEMA, _RECORD_BATCH = 1, 3  # kinds of header
_FIELDS, _NAME, _ROWS = 1, 0, 0  # fields of Schema, Field and RecordBatch


def count(blocks: Blocks, options: Options) -> Count:
    rows, columns = 0, None
    try:
        for message in _messages(blocks):
            kind = message.scalar(_KIND, "<B")
            if kind == _SCHEMA:
                columns = frozenset(field.text(_NAME) for field in message.table(_HEADER).tables(_FIELDS))
            elif kind == _RECORD_BATCH:
                rows += message.table(_HEADER).scalar(_ROWS, "<Q")
    except (struct.error, ValueError):
        raise refused(FileOrigin.DAMAGED() if columns is not None else FileOrigin.NOT_ARROW()) from None
    if columns is None or rows >= 2**63:
        raise refused(FileOrigin.NOT_ARROW())
    return Count(rows, columns)


def _messages(blocks: Blocks) -> Iterator["_Table"]:
    position = len(_FILE_MAGIC) if blocks.at(0, 8) == _FILE_MAGIC else 0
    while position and position < 64 and blocks.at(position, 8) == bytes(8):  # some writers pad further
        position += 8
    while position < blocks.size:
        if blocks.at(position, 4) == _CONTINUATION:  # absent in streams from before 2019
            position += 4
        (length,) = struct.unpack("<I", blocks.at(position, 4))
        if not length:
            return
        if length > MAX_HEADER_BYTES:
            raise ValueError
        message = _Table.at(blocks.at(position + 4, length), 0)
        position += 4 + length + message.scalar(_BODY_BYTES, "<Q")
        if position > blocks.size:
            raise ValueError
        blocks.advance(position)
        yield message


class _Table(NamedTuple):
    """A table of a FlatBuffer."""

    data: bytes
    start: int

    @classmethod
    def at(cls, data: bytes, pointer: int) -> "_Table":
        return cls(data, _target(data, pointer))

    def scalar(self, field: int, layout: str) -> int:
        position = self._position(field)
        return _number(self.data, position, layout) if position else 0

    def table(self, field: int) -> "_Table":
        return _Table.at(self.data, self._position(field))

    def tables(self, field: int) -> Iterator["_Table"]:
        start, length = self._vector(field)
        return (_Table.at(self.data, start + 4 * index) for index in range(length))

    def text(self, field: int) -> str:
        start, length = self._vector(field)
        return self.data[start : start + min(length, 1000)].decode(errors="replace")

    def _vector(self, field: int) -> tuple[int, int]:
        if not (pointer := self._position(field)):
            return 0, 0
        start = _target(self.data, pointer)
        return start + 4, _number(self.data, start, "<I")

    def _position(self, field: int) -> int:
        """0 for a field that is left out."""
        directory = self.start - _number(self.data, self.start, "<i")
        slot = 4 + 2 * field
        offset = (
            _number(self.data, directory + slot, "<H") if slot < _number(self.data, directory, "<H") else 0
        )
        return offset and self.start + offset


def _target(data: bytes, pointer: int) -> int:
    return pointer + _number(data, pointer, "<I")


def _number(data: bytes, position: int, layout: str) -> int:
    return int(struct.unpack_from(layout, data, position)[0])
