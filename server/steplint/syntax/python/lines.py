"""Finds where statements end in Python that may be half typed."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

STRING = (
    r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"
)
_STRUCTURE = rf"{STRING}|#[^\n]*|\\\n|[][(){{}}\n]"
_CODE_LINE = r"(?m)^([ \t\f]*)[^\s#]"
_MAGIC = r"(?:[\w, ]+= *)?(?:!(?!=)|%[A-Za-z%])(?:\\\n|[^\n])*"
_ONLY_STARTS_STATEMENTS = r"(?:def|class|import|return|with|try|while|raise|elif|except|del|assert)\b"
_HEADER = r"(?:async +)?(def|class|if|elif|else|for|while|with|try|except|finally)\b"


@cache
def pattern(expression: str) -> re.Pattern[str]:
    """Compiled when first needed, since most files parse at once."""
    return re.compile(expression, re.DOTALL)


class Line(NamedTuple):
    """A logical line, by offsets: `margin` is where its physical line starts."""

    margin: int
    start: int
    end: int
    indent: int
    keyword: str  # that of a clause, "@" for a decorator, "!" for IPython's syntax


def logical_lines(text: str, offset: int, unclosed: set[int]) -> Iterator[Line]:
    """`unclosed` collects the brackets that never close, so that none is searched for twice."""
    while found := pattern(_CODE_LINE).search(text, offset):
        start, indent = found.end(1), _width(found[1])
        if magic := pattern(_MAGIC).match(text, start):
            keyword, offset = "!", magic.end()
        else:
            header = pattern(_HEADER).match(text, start)
            keyword = header[1] if header else "@" * (text[start] == "@")
            offset = _end(text, start, indent, bool(header), unclosed)
        yield Line(found.start(), start, offset, indent, keyword)


def _width(indentation: str) -> int:
    return len(indentation.expandtabs())


def _end(text: str, start: int, indent: int, is_header: bool, unclosed: set[int]) -> int:
    """A bracket that never closes ends its statement where the layout says that it ends."""
    opened: list[int] = []
    by_layout = None
    end = len(text)
    for token in pattern(_STRUCTURE).finditer(text, start):
        at, kind = token.start(), text[token.start()]
        if kind in "([{":
            opened.append(at)
        elif kind in ")]}":
            del opened[-1:]
        elif kind == "\n":
            if not opened:
                return at
            following = pattern(_CODE_LINE).match(text, at + 1)
            if not following:
                continue
            if by_layout is None and _starts_afresh(text, at, following, indent, is_header):
                by_layout = at
            hopeless = by_layout is not None and opened[0] in unclosed
            if hopeless or pattern(_ONLY_STARTS_STATEMENTS).match(text, following.end(1)):
                end = at
                break
    unclosed.update(opened)
    return by_layout if opened and by_layout is not None else end


def _starts_afresh(text: str, newline: int, following: re.Match[str], indent: int, is_header: bool) -> bool:
    if is_header and text[newline - 1] == ":":
        return True
    first = following.end(1)
    another_argument = pattern(r"(?m)[])}]|\w+ *=[^\n]*, *(?:#[^\n]*)?$").match(text, first)
    line = another_argument[0] if another_argument else ""
    opens_its_own = sum(map(line.count, "([{")) > sum(map(line.count, ")]}"))
    return _width(following[1]) <= indent and (opens_its_own or not another_argument)
