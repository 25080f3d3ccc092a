"""Plain text, by line, paragraph or document."""

from collections.abc import Iterable

from steplint.datasets.origins import FileOrigin
from steplint.host.counting.blocks import Blocks, Count, Options, refused


def count(blocks: Blocks, options: Options) -> Count:
    unit = options.get("sample_by", "line")
    if unit == "line":
        rows = _lines(blocks.text(options))
    elif unit == "unicode line":  # as `str.splitlines` breaks them
        rows = sum(len((line + "\n").splitlines()) for line in blocks.lines(options))
    elif unit == "filled line":
        rows = sum(1 for line in blocks.lines(options) if line.strip())
    elif unit == "paragraph":
        rows = _paragraphs(blocks.text(options))
    elif unit == "document":
        _lines(blocks.text(options))  # it must still decode
        rows = 1
    else:
        raise refused(FileOrigin.BAD_UNIT())
    return Count(rows, frozenset({"text"}))


def _lines(texts: Iterable[str]) -> int:
    ends, text = 0, "\n"
    for text in texts:
        ends += text.count("\n")
    return ends + (not text.endswith("\n"))


def _paragraphs(texts: Iterable[str]) -> int:
    """The pieces that are not empty, between pairs of line ends."""
    rows, last = 0, ""
    for text in texts:
        *finished, last = (last + text).split("\n\n")
        rows += len(finished) - finished.count("")
        last = last[-2:]  # enough to tell that it has begun, and whether it ends in half a separator
    return rows + bool(last)
