"""Counts one file, whatever its format."""

from collections.abc import Callable
from typing import IO

from steplint.datasets.origins import FileOrigin
from steplint.host.counting import arrow_rows, csv_rows, json_rows, parquet_rows, text_rows
from steplint.host.counting.blocks import Blocks, Count, Uncountable
from steplint.model.files import DataFile

_COUNTERS = {
    "json": json_rows.count,
    "csv": csv_rows.count,
    "text": text_rows.count,
    "parquet": parquet_rows.count,
    "arrow": arrow_rows.count,
}


def count_rows(file: DataFile, stream: IO[bytes], advance: Callable[[int], None]) -> Count:
    """Raises Uncountable or OSError."""
    blocks = Blocks(stream, advance)
    if blocks.at(0, 23) == b"version https://git-lfs":
        raise Uncountable(FileOrigin.LFS_POINTER())
    return _COUNTERS[file.format](blocks, dict(file.options))
