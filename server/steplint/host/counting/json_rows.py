"""JSON and JSON Lines. The content decides which it is, not the file's name.

Without a `layout` option a file is read as `datasets` reads it. The layouts are `array` (as by
`json.load`), `table` (as by `pandas.read_json`) and `lines` (one value on each line that is not blank).
"""

import codecs
import json
from io import BytesIO

from steplint.datasets.origins import FileOrigin
from steplint.host.counting.blocks import BLOCK_BYTES, Blocks, Count, Options, Uncountable, refused
from steplint.host.counting.json_stream import JsonStream
from steplint.host.files.reading import MEGABYTE

# In a larger JSON Lines file, rows are told by how their lines start and only sampled for validity.
FULLY_PARSED_BYTES = 16 * MEGABYTE
_SAMPLE_EVERY_BLOCKS = 8


def count(blocks: Blocks, options: Options) -> Count:
    layout, field = options.get("layout"), options.get("field")
    start = blocks.start()
    marked = start.startswith(codecs.BOM_UTF8) and "sig" not in str(options.get("encoding"))
    if marked and (layout or field is not None):
        raise refused(FileOrigin.BYTE_ORDER_MARK())
    in_lines = layout == "lines" or (layout is None and field is None)
    big = blocks.size > FULLY_PARSED_BYTES and options.get("encoding", "utf-8") == "utf-8"
    if in_lines and big and (quick := _object_on_each_line(blocks, finite=layout is None)):
        return quick
    if layout == "lines":
        return _lines(blocks, options)
    is_array = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
    # pyarrow and Python refuse a raw tab in a string. The parser of pandas, which reads the rest, does not.
    by_pyarrow = in_lines and not is_array
    stream = JsonStream(blocks.text(options), strict=layout == "array" or by_pyarrow, finite=by_pyarrow)
    stream.take("\ufeff")
    if field is not None:
        found = _field(stream, str(field), layout)
    else:
        found = _objects(stream) if in_lines and stream.peek() != "[" else _table(stream, layout)
    if stream.peek():
        raise stream.expecting("the end of the file")
    return found


def _objects(stream: JsonStream) -> Count:
    rows, first = 0, None
    while opening := stream.peek():
        if opening != "{":
            raise stream.expecting("an object")
        row = stream.value()
        first = first if rows else row
        rows += 1
    wraps = not isinstance(first, dict) or any(isinstance(value, list | dict) for value in first.values())
    remark = FileOrigin.LONE_OBJECT() if rows == 1 and wraps else None
    return Count(rows, _columns(first), remark)


def _field(stream: JsonStream, field: str, layout: str | None) -> Count:
    found = None
    for key in stream.keys() if stream.peek() == "{" else ():
        if key == field:
            found = _table(stream, layout)
        else:
            stream.value()
    if found is None:
        raise refused(FileOrigin.NO_FIELD(field))
    return found


def _table(stream: JsonStream, layout: str | None) -> Count:
    """An array of rows, or an object of columns."""
    if stream.peek() == "[":
        return _array(stream)
    if stream.peek() != "{" or layout == "array":
        stream.value()
        raise Uncountable(FileOrigin.NO_LIST())
    columns = {key: _column(stream) for key in stream.keys()}  # noqa: SIM118
    shapes = set(columns.values()) - {None}
    if len(shapes) != 1:
        raise Uncountable(FileOrigin.NO_LIST())
    return Count(next(filter(None, shapes))[0], frozenset(columns))


def _array(stream: JsonStream) -> Count:
    rows, first = 0, None
    for _ in stream.items():
        row = stream.value()
        first = first if rows else row
        rows += 1
    return Count(rows, _columns(first))


def _column(stream: JsonStream) -> tuple[int, int] | None:
    """Its length and a digest of its labels, by which pandas aligns it. None for a constant."""
    if stream.peek() == "[":
        return _array(stream).rows, 0
    if stream.peek() != "{":
        stream.value()
        return None
    rows = digest = 0
    for label in stream.keys():  # noqa: SIM118
        stream.value()
        rows, digest = rows + 1, digest + hash(label)
    return rows, digest


def _lines(blocks: Blocks, options: Options) -> Count:
    rows, first = 0, None
    decode = json.JSONDecoder(strict=False).decode
    for line, text in enumerate(blocks.lines(options), 1):
        if text.strip():
            try:
                row = decode(text)
            except (ValueError, RecursionError):
                raise refused(FileOrigin.BAD_LINE(line)) from None
            first = first if rows else row
            if isinstance(first, dict) and not isinstance(row, dict):
                raise Uncountable(FileOrigin.NOT_AN_OBJECT(line))
            rows += 1
    return Count(rows, _columns(first))


def _object_on_each_line(blocks: Blocks, finite: bool) -> Count | None:
    """The usual layout of a big file, at the speed of finding line ends. None if it may not have it."""
    if not blocks.start().removeprefix(codecs.BOM_UTF8).startswith(b"{"):
        return None
    rows, first, joint, last = 0, None, b"", b""
    flat = True  # the only braces so far are those that start lines, so no two rows can share one
    try:
        for index, block in enumerate(blocks.raw(4 * BLOCK_BYTES, whole_lines=True)):
            lines = BytesIO(block if index else block.removeprefix(codecs.BOM_UTF8)).readlines()
            if not index:
                first = json.loads(lines[0])
                # What appending a file to one that lacks its last line end leaves behind.
                joint = b"}" + lines[0].partition(b":")[0][:40] + b":"
            if min(lines) < b"{":  # white space, letters and all other starts of a line sort before it
                lines = [line for line in lines if not line.isspace()]
                if min(lines, default=b"{") < b"{":
                    return None
            was_cut = index and not last.endswith(b"\n")  # a line too long for one block
            # `replace` is three times as quick as `count` or `rfind`, and that is quicker than `in`.
            flat = flat and b"{" not in block.replace(b"{", b" ", len(lines))
            if was_cut or (not flat and block.rfind(joint) >= 0):
                return None
            for line in lines if not index else () if index % _SAMPLE_EVERY_BLOCKS else lines[:1]:
                json.loads(line.decode())
            if finite and max(block.rfind(b"NaN"), block.rfind(b"Infinity")) >= 0:  # mostly words of a text
                for line in lines:
                    json.loads(line.decode(), parse_constant=int)  # which raises for both
            rows, last = rows + len(lines), lines[-1] if lines else last
        json.loads(last.decode())  # an interrupted writer leaves half a row
    except (ValueError, RecursionError):
        return None
    return Count(rows, _columns(first))


def _columns(row: object) -> frozenset[str] | None:
    return frozenset(row) if isinstance(row, dict) else None
