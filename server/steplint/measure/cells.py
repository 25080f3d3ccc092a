"""A notebook's cells as plain Python, in which each magic is a call of `__magic__`."""

import ast
import re
from collections.abc import Iterator

from steplint.text.source import Document, Language, Source

_TRANSPARENT = ("%%time", "%%capture")  # they run their cell as it is
_MAGIC = re.compile(r"(?m)^([ \t]*)(\w+ *= *)?((?:[!%]|pip\s)(?:.*\\\n)*.*)")
_TIMED = re.compile(r"(?m)^([ \t]*)%time +")


def cell_name(path: str, cell: int | None) -> str:
    """As tracebacks show it."""
    return path if cell is None else f"{path} cell {cell}"


def code_cells(document: Document) -> Iterator[tuple[Source, str]]:
    for source in document.sources:
        if source.language is not Language.MARKDOWN and source.text.strip():
            yield source, _as_python("\n".join(source.lines))


def _as_python(text: str) -> str:
    first, _, body = text.lstrip().partition("\n")
    if first.startswith("%%"):
        is_transparent = first.split()[0] in _TRANSPARENT
        return "\n" + _as_python(body) if is_transparent else f"__magic__({first!r}, {body!r})"
    code = _TIMED.sub(r"\1", text)
    # A line that starts with % may also continue an expression or a string, so only a refused one is a magic.
    while line := _refused_line(code):
        start = sum(len(each) + 1 for each in code.split("\n")[: line - 1])
        if not (found := _MAGIC.match(code, start)):
            break
        indent, target, magic = found.groups("")
        call = f"{indent}{target}__magic__({magic!r})" + "\n" * magic.count("\n")
        code = code[:start] + call + code[found.end() :]
    return code


def _refused_line(code: str) -> int | None:
    try:
        ast.parse(code)
    except SyntaxError as error:
        return error.lineno
    except (ValueError, RecursionError, MemoryError):
        pass
    return None
