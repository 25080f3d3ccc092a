"""Jupyter notebooks, in format 4 and in the older formats that keep cells in worksheets."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from steplint.model.files import Unreadable
from steplint.syntax.notebook.staleness import outdated_outputs
from steplint.text.source import Document, Language, Source

MAX_CELLS = 5_000
MAX_OUTPUTS = 200_000
MAX_PICTURES = 100_000  # any more count as text
MAX_BRACKETS = 3_000_000  # each may open an array or object, which takes 30 times its room in the file
# Banners come at the start of an output and totals at its end, so both ends are kept.
OUTPUT_END_CHARACTERS = 20_000

TOO_MANY_CELLS = f"it has more than {MAX_CELLS:,} cells"

_KERNEL_LANGUAGES = {"bash": Language.SHELL, "sh": Language.SHELL, "shell": Language.SHELL}
_TERMINAL_ESCAPE = r"\x1b\[[0-9;?]*[A-Za-z]"
_PICTURE = rb'"(?:image/(?:png|jpeg|gif|webp)|png|jpeg)": ?"'


def parse_notebook(path: str, text: str) -> Document | Unreadable:
    """One source for every cell, so that a source's index is its cell's number."""
    if not text.strip():  # as editors create a new notebook
        return Document(path, Language.NOTEBOOK, (Source(path, "", Language.PYTHON, 0),))
    if len(text) > MAX_BRACKETS and text.count("{") + text.count("[") > MAX_BRACKETS:
        return Unreadable(path, f"its JSON has more than {MAX_BRACKETS:,} opening brackets")
    try:
        notebook = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        return Unreadable(path, _why_not_json(text, error))
    except (RecursionError, ValueError):
        return Unreadable(path, "its JSON is nested too deeply or holds too long a number")
    cells = _cells_of(notebook)
    if cells is None:
        return Unreadable(path, "it is not a notebook: it has no list of cells")
    if len(cells) > MAX_CELLS:
        return Unreadable(path, TOO_MANY_CELLS)
    if sum(len(_list(_mapping(cell).get("outputs"))) for cell in cells) > MAX_OUTPUTS:
        return Unreadable(path, f"it has more than {MAX_OUTPUTS:,} outputs")
    metadata = {key: value for key, value in _mapping(notebook.get("metadata")).items() if key != "widgets"}
    code = _kernel_language(metadata)
    sources = [_source(path, index, _mapping(cell), code) for index, cell in enumerate(cells or [{}])]
    counts = [_mapping(cell).get("execution_count") for cell in cells or [{}]]
    for index in outdated_outputs(sources, [count if type(count) is int else None for count in counts]):
        sources[index] = replace(sources[index], output="")
    return Document(path, Language.NOTEBOOK, tuple(sources), metadata=metadata)


def _cells_of(notebook: object) -> list[Any] | None:
    top = _mapping(notebook)
    if isinstance(top.get("cells"), list):
        return list(top["cells"])
    if isinstance(top.get("worksheets"), list):
        return [cell for sheet in top["worksheets"] for cell in _list(_mapping(sheet).get("cells"))]
    return None


def _text_key(cell: dict[str, Any]) -> str:
    """Before format 4 a code cell's text was its `input`."""
    return "input" if "input" in cell and "source" not in cell else "source"


def without_pictures(data: bytes) -> bytes:
    """A saved notebook with its embedded pictures emptied: they are most of a big one."""
    pieces: list[bytes] = []
    done, start = 0, re.compile(_PICTURE)
    while len(pieces) < MAX_PICTURES and (found := start.search(data, done)):
        end = data.find(b'"', found.end())
        if end < 0 or data[end - 1] == ord("\\"):
            break
        pieces.append(data[done : found.end()])
        done = end
    return b"".join([*pieces, data[done:]]) if pieces else data


def _why_not_json(text: str, error: json.JSONDecodeError) -> str:
    if text.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer, not the notebook itself"
    if text.startswith("<<<<<<<", error.pos):
        return f"it has an unresolved merge conflict at line {error.lineno}"
    return f"it is not valid JSON: {error.msg.removesuffix(' at').lower()} at line {error.lineno}"


def _kernel_language(metadata: dict[str, Any]) -> Language:
    named = _mapping(metadata.get("kernelspec")).get("language")
    name = str(named or _mapping(metadata.get("language_info")).get("name") or "python").lower()
    # Hosted notebooks also save "pyspark", "unknown" and the like for Python.
    if "py" in name or name in ("unknown", "plaintext"):
        return Language.PYTHON
    return _KERNEL_LANGUAGES.get(name, Language.OTHER)


def _source(path: str, index: int, cell: dict[str, Any], code: Language) -> Source:
    text = _joined(cell.get(_text_key(cell)))
    kind = cell.get("cell_type", "code")
    if kind != "code":
        return Source(path, text, Language.MARKDOWN if kind == "markdown" else Language.OTHER, index)
    if _mapping(_mapping(cell.get("metadata")).get("vscode")).get("languageId") == "shellscript":
        code = Language.SHELL
    return Source(path, text, code, index, output_text(_list(cell.get("outputs"))))


def output_text(outputs: list[Any]) -> str:
    """What a cell's outputs show, as plain text."""
    text = _ends("\n".join(part for output in outputs for part in _output_parts(_mapping(output))))
    return re.sub(_TERMINAL_ESCAPE, "", text) if "\x1b" in text else text


def _output_parts(output: dict[str, Any]) -> Iterator[str]:
    data = _mapping(output.get("data"))
    if plain := _joined(output.get("text") or data.get("text/plain")):
        yield _ends(plain).removesuffix("\n")
    # The Trainer draws its progress bar in HTML, and its plain form says nothing.
    page = _joined(data.get("text/html") or output.get("html"))[:OUTPUT_END_CHARACTERS]
    if "<progress" in page:
        yield " ".join(re.sub(r"<[^<>]*>", " ", page.partition("<table")[0]).split())


def _ends(text: str) -> str:
    if len(text) <= 2 * OUTPUT_END_CHARACTERS:
        return text
    # Cut between lines, so that no number is cut short.
    head, tail = text[:OUTPUT_END_CHARACTERS], text[-OUTPUT_END_CHARACTERS:]
    head_end = max(head.rfind("\n"), head.rfind("\r"), 0)
    return head[:head_end] + "\n" + re.sub(r"\A[^\r\n]*", "", tail)


def _joined(text: object) -> str:
    """nbformat allows a string or a list of lines wherever text may be long."""
    try:
        return text if isinstance(text, str) else "".join(_list(text))
    except TypeError:
        return ""


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
