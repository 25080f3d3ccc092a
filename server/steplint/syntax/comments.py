"""Finds the comments of Python, YAML, shell and TOML that hold a word."""

import re
from collections.abc import Iterator

from steplint.text.source import Language, Source
from steplint.text.span import Span

# Strings are matched only to be skipped. One that is left open matches nothing, and hides nothing.
_PYTHON = (
    r"(?P<comment>#[^\r\n]*)"
    r'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    r'|"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"'
    r"|'[^'\\\r\n]*(?:\\.[^'\\\r\n]*)*'"
)
_LINE_BASED = r"""(?<!\S)(?P<comment>#[^\r\n]*)|(?<!\w)(?:"[^"\r\n]*"|'[^'\r\n]*')"""

_TOKENS = {
    Language.PYTHON: _PYTHON,
    Language.YAML: _LINE_BASED,
    Language.SHELL: _LINE_BASED,
    Language.MAKE: _LINE_BASED,
    Language.TOML: _LINE_BASED,
}


def comments_with(word: str, source: Source) -> Iterator[tuple[str, Span]]:
    """Each comment that has `word` in any case, from its `#` to the end of the line."""
    last = source.text.lower().rfind(word) if source.language in _TOKENS else -1
    if last < 0:
        return
    for token in re.finditer(_TOKENS[source.language], source.text, re.DOTALL):
        if token.start() > last:
            return
        if (comment := token["comment"]) and word in comment.lower():
            yield comment, source.span(*token.span())
