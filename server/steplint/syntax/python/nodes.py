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


def unfinished(word: str) -> str:
    """The keyword for a word that may be the start of a name, or a name and its number without the `=`."""
    return word.rstrip("0123456789") + UNFINISHED


def spelled(node: ast.AST | None, depth: int = 6) -> str:
    """An expression by its names, as in `load().sizes[…]`. Other text may be a secret."""
    match node if depth else None:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{spelled(owner, depth - 1)}.{name}"
        case ast.Subscript(owner, key):
            return f"{spelled(owner, depth - 1)}[{repr(key.value) if isinstance(key, ast.Constant) else '…'}]"
        case ast.Call(callee):
            return f"{spelled(callee, depth - 1)}()"
        case ast.keyword(_, value) | ast.Starred(value) | ast.AugAssign(value):
            return spelled(value, depth - 1)
        case ast.Tuple([first, *_]) | ast.List([first, *_]):
            return f"{spelled(first, depth - 1)}, …"
        case ast.ListComp(_, loops) | ast.SetComp(_, loops) | ast.GeneratorExp(_, loops):
            return f"[… for … in {spelled(loops[0].iter, depth - 1)}]"
    return "this expression"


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
