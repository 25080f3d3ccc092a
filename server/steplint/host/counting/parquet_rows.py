"""The row count in a Parquet file's footer, which is a struct in Thrift's compact protocol."""

from collections.abc import Iterator
from typing import Any

from steplint.datasets.origins import FileOrigin
from steplint.host.counting.blocks import Blocks, Count, Options, Uncountable, refused
from steplint.host.files.reading import MEGABYTE

# The count follows the schema, and comes before the row groups that make a footer large.
MAX_SCHEMA_BYTES = 2 * MEGABYTE

_MAGIC = b"PAR1"
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_SCHEMA, _ROWS = 2, 3  # fields of FileMetaData
_NAME, _CHILDREN = 4, 5  # fields of SchemaElement


def count(blocks: Blocks, options: Options) -> Count:
    ending = blocks.at(max(blocks.size - 8, 0), 8)
    length = int.from_bytes(ending[:4], "little")
    if ending.endswith(b"PARE"):
        raise Uncountable(FileOrigin.ENCRYPTED())
    if ending[4:] != _MAGIC or length > blocks.size - 12:
        raise refused(FileOrigin.DAMAGED() if blocks.at(0, 4) == _MAGIC else FileOrigin.NOT_PARQUET())
    footer = _Thrift(blocks.at(blocks.size - 8 - length, min(length, MAX_SCHEMA_BYTES)))
    columns = None
    try:
        for field, value in footer.fields():
            if field == _SCHEMA:
                columns = _columns(value)
            elif field == _ROWS and type(value) is int and value >= 0:
                return Count(value, columns)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        pass
    raise Uncountable(FileOrigin.BAD_FOOTER())


def _columns(schema: list[dict[int, Any]]) -> frozenset[str]:
    """The schema is a tree in preorder, and the columns are its root's children."""
    names, descendants = set(), 0
    for element in schema[1:]:
        if descendants:
            descendants -= 1
        else:
            names.add(element[_NAME].decode())
        descendants += element.get(_CHILDREN, 0)
    return frozenset(names)


class _Thrift:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def fields(self) -> Iterator[tuple[int, Any]]:
        field = 0
        while header := self._byte():
            step, kind = divmod(header, 16)
            field = field + step if step else self._signed()
            yield field, (kind == _TRUE if kind in (_TRUE, _FALSE) else self._value(kind))

    def _value(self, kind: int) -> Any:
        if kind in (_TRUE, _FALSE, _BYTE):
            return self._byte()
        if kind in (_I16, _I32, _I64):
            return self._signed()
        if kind in (_DOUBLE, _BINARY):
            length = 8 if kind == _DOUBLE else self._unsigned()
            self._position += length
            if self._position > len(self._data):
                raise ValueError("a value runs past the end")
            return self._data[self._position - length : self._position]
        if kind in (_LIST, _SET):
            length, kind = divmod(self._byte(), 16)
            return [self._value(kind) for _ in range(self._unsigned() if length == 15 else length)]
        if kind == _STRUCT:
            return dict(self.fields())
        raise ValueError("no footer has this type")

    def _byte(self) -> int:
        self._position += 1
        return self._data[self._position - 1]

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            more, bits = divmod(self._byte(), 128)
            value |= bits << shift
            if not more:
                return value
        raise ValueError("a number is too long")

    def _signed(self) -> int:
        zigzag = self._unsigned()
        return (zigzag >> 1) ^ -(zigzag & 1)
