"""CSV as pandas reads it, which is also how `datasets` does."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

from steplint.datasets.origins import FileOrigin
from steplint.host.counting.blocks import (
    MAX_ROW_BYTES,
    Blocks,
    Count,
    Options,
    Uncountable,
    refused,
    row_too_long,
)
from steplint.model.origin import Origin

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# Follows the last line, and so ends up inside a field if a quotation is still open.
_END = "\ud800"


def count(blocks: Blocks, options: Options) -> Count:
    records = _Records(blocks, options)
    remaining = iter(records)
    header = options.get("header", "infer")
    if header == "infer":
        header = None if "names" in options else 0
    heading = [] if header is None else next(islice(remaining, _whole(header, "header"), None), None)
    first = next(remaining, None)
    if heading is None or not (heading or first):
        raise refused(FileOrigin.NO_COLUMNS())
    # Fields that the first row has beyond the header become an index, so it sets the width too.
    width = max(options.get("names", len(heading)), len(first or ()))
    limit = _whole(options.get("nrows", 2**62), "nrows")
    rows = 0
    for record in chain([first], remaining) if first is not None and limit else ():
        if len(record) <= width or "usecols" in options:
            rows += 1
            if rows == limit:
                break
        elif options.get("on_bad_lines") not in ("skip", "warn"):
            cause = FileOrigin.WIDE_LINE(records.line, len(record), width)
            remark = _misreading(heading, len(record), options)
            raise refused(FileOrigin.REMARKED(cause, remark) if remark else cause)
    named = heading and not options.keys() & {"names", "usecols", "index_col"}
    return Count(rows, frozenset(heading) if named else None, _misreading(heading, width, options))


def _misreading(heading: list[str], widest: int, options: Options) -> Origin | None:
    if not heading or "names" in options:
        return None
    title, used = heading[0], options.get("sep", ",")
    others = [name for separator, name in _SEPARATORS.items() if separator != used and separator in title]
    if others and len(heading) == 1 and not title.startswith("sep="):
        return FileOrigin.OTHER_SEPARATOR(others[0])
    # Spreadsheets pad a title with empty fields.
    if title.startswith("sep=") or (title and widest > 1 and not any(heading[1:])):
        return FileOrigin.NO_HEADER()
    return None


def _whole(value: object, option: str) -> int:
    if type(value) is not int or not 0 <= value < 2**63:
        raise Uncountable(FileOrigin.UNMODELLED_OPTION(option))
    return value


class _Records:
    def __init__(self, blocks: Blocks, options: Options) -> None:
        self._blocks, self._options = blocks, options
        self._text = ""  # of the latest line
        self._record_bytes = 0
        self.line = 0

    def __iter__(self) -> Iterator[list[str]]:
        options = self._options
        separator = str(options.get("sep", ",")).replace("\\t", "\t")
        csv.field_size_limit(MAX_ROW_BYTES)
        try:
            reader = csv.reader(
                self._lines(),
                delimiter=separator,
                quotechar=options.get("quotechar", '"'),
                quoting=csv.QUOTE_NONE if options.get("quoting") == csv.QUOTE_NONE else csv.QUOTE_MINIMAL,
                escapechar=options.get("escapechar"),
                skipinitialspace=bool(options.get("skipinitialspace")),
            )
        except (TypeError, ValueError):
            raise Uncountable(FileOrigin.WIDE_SEPARATOR()) from None
        skipped = _whole(options.get("skiprows", 0), "skiprows")
        keeps_blanks = not options.get("skip_blank_lines", True)
        start = 1
        try:
            for index, record in enumerate(reader):
                if self._text is _END:
                    if start < self.line:
                        raise refused(FileOrigin.OPEN_QUOTE(start))
                    return
                blank = len(record) <= 1 and start == self.line and not self._text.strip(" \t")
                if index >= skipped and (keeps_blanks or not blank):
                    yield record
                start, self._record_bytes = self.line + 1, 0
        except csv.Error:
            raise row_too_long() from None

    def _lines(self) -> Iterator[str]:
        for text in chain(self._blocks.lines(self._options), [_END]):
            self._text = text if self.line or text is _END else text.removeprefix("\ufeff")
            self.line += 1
            self._record_bytes += len(self._text) + 1
            if self._record_bytes > MAX_ROW_BYTES // 4:  # each field costs far more than its text
                raise Uncountable(FileOrigin.LONG_RECORD(self.line))
            yield self._text.replace("\0", " ")
