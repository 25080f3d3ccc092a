"""New text for some cells of a saved notebook, with every other character left as it was."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_DECODER = json.JSONDecoder(strict=False)
_PUNCTUATION = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    value: object
    start: int
    end: int


def with_cells(notebook: str, texts: Mapping[int, str]) -> str:
    """`notebook` is JSON that `parse_notebook` accepts; `texts` are by cell number."""
    pieces, done = [], 0
    for index, cell in enumerate(_cells(notebook)):
        if index in texts:
            fields = _fields(notebook, cell.start)
            old = fields.get("source") or fields.get("input")
            if old is None:
                raise ValueError(f"cell {index} has no source")
            pieces += [notebook[done : old.start], _written_like(notebook, old, texts[index])]
            done = old.end
    return "".join([*pieces, notebook[done:]])


def _cells(notebook: str) -> Iterator[_Member]:
    top = _fields(notebook, notebook.index("{"))
    sheets = (
        [top]
        if "cells" in top
        else [_fields(notebook, sheet.start) for sheet in _items(notebook, top["worksheets"])]
    )
    for sheet in sheets:
        if "cells" in sheet:
            yield from _items(notebook, sheet["cells"])


def _members(text: str, start: int) -> Iterator[_Member]:
    """The items of the array at `start`, or the keys and values of the object there."""
    position = start + 1
    while gap := _PUNCTUATION.match(text, position):
        if text[gap.end()] in "]}":
            return
        value, position = _DECODER.raw_decode(text, gap.end())
        yield _Member(value, gap.end(), position)


def _items(text: str, array: _Member) -> list[_Member]:
    return list(_members(text, array.start)) if isinstance(array.value, list) else []


def _fields(text: str, start: int) -> dict[object, _Member]:
    members = list(_members(text, start)) if text[start] == "{" else []
    return {key.value: value for key, value in zip(members[::2], members[1::2], strict=True)}


def _written_like(notebook: str, old: _Member, text: str) -> str:
    def quoted(line: str) -> str:
        return json.dumps(line, ensure_ascii=notebook.isascii() and "\\u" in notebook)

    if not isinstance(old.value, list):
        return quoted(text)
    items = _items(notebook, old)
    saved = {item.value: notebook[item.start : item.end] for item in items if isinstance(item.value, str)}
    lines = [saved.get(line) or quoted(line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    opening = notebook[old.start : items[0].start] if items else "["
    closing = notebook[items[-1].end : old.end] if items else "]"
    separator = notebook[items[0].end : items[1].start] if len(items) > 1 else "," + opening[1:]
    return opening + separator.join(lines) + closing
