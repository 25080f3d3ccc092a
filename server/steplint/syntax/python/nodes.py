"""The two kinds of node that Python's own grammar lacks, and the one call of its parser."""

import ast
import warnings

UNFINISHED = "…"  # ends the name of a keyword that is still being typed
MAX_EXPRESSION_LENGTH = 20_000  # operators in one statement; older parsers overflow the C stack


class Broken(ast.expr):
    """Text that does not parse: half typed, or newer than this Python."""

    _fields = ()


class Magic(ast.expr):
    """One of IPython's `!` and `%` lines, or a `%%` line with its cell."""

    _fields = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def parse_statements(text: str) -> list[ast.stmt] | None:
    if len(text) > MAX_EXPRESSION_LENGTH and _has_endless_chain(text):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as for invalid escapes, which are the user's affair
        try:
            return ast.parse(text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _has_endless_chain(text: str) -> bool:
    stretches = (stretch for stretch in text.split("=") if len(stretch) > MAX_EXPRESSION_LENGTH)
    return any(
        sum(map(stretch.count, "+-*/%@&|^<>.([")) - 4 * stretch.count(",") > MAX_EXPRESSION_LENGTH
        for stretch in stretches
    )
