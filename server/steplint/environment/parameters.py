"""One parameter as a library's source declares it: its type, default and documentation."""

import ast
import re
import textwrap

from steplint.trainer.catalog import COMPUTED

_ENTRY = re.compile(r"( +)(\w+) ?(?:\(.*|:)$")
_EMPTY_FACTORIES: dict[str, object] = {"list": [], "dict": {}}


def last_name(node: ast.expr) -> str:
    """`field` for `dataclasses.field(...)`, `Optional` for `Optional[int]`."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def keywords(call: ast.expr | None) -> dict[str, ast.expr]:
    return {given.arg or "": given.value for given in call.keywords} if isinstance(call, ast.Call) else {}


def literal(node: ast.expr | None) -> object:
    """As JSON could hold it, or COMPUTED."""
    match node:
        case ast.Constant(None | bool() | int() | float() | str() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.List(elements) | ast.Tuple(elements):
            values = [literal(element) for element in elements]
            return COMPUTED if COMPUTED in values else values
    return COMPUTED


def strings(node: ast.expr | None) -> tuple[str, ...]:
    """The texts in a literal sequence, or the keys of a literal dict."""
    elements = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [node])
    return tuple(value for value in map(literal, elements) if isinstance(value, str))


def field_default(options: dict[str, ast.expr]) -> object:
    """The default that `field(**options)` gives."""
    match options.get("default_factory"):
        case None:
            return literal(options.get("default"))
        case ast.Lambda(body=body):
            return literal(body)
        case factory:
            return _EMPTY_FACTORIES.get(last_name(factory), COMPUTED)


def metadata(options: dict[str, ast.expr]) -> dict[object, ast.expr]:
    given = options.get("metadata")
    pairs = zip(given.keys, given.values, strict=True) if isinstance(given, ast.Dict) else ()
    return {literal(key): value for key, value in pairs}


def alternatives(annotation: ast.expr | None) -> list[ast.expr]:
    """The members of a union, however it is spelt."""
    match annotation:
        case None:
            return []
        case ast.Constant(str(quoted)):
            try:
                return alternatives(ast.parse(quoted, mode="eval").body)
            except SyntaxError:
                return []
        case ast.BinOp(left, ast.BitOr(), right):
            return alternatives(left) + alternatives(right)
        case ast.Subscript(slice=inner) if last_name(annotation) == "Optional":
            return [*alternatives(inner), ast.Constant(None)]
        case ast.Subscript(slice=inner) if last_name(annotation) == "Union":
            return [each for member in getattr(inner, "elts", [inner]) for each in alternatives(member)]
    return [annotation]


def type_text(annotation: ast.expr | None) -> str:
    """One spelling for all the ways in which releases have written the same type."""
    names = [last_name(member) or "None" for member in alternatives(annotation)]
    plain = {"List": "list", "Dict": "dict", "Tuple": "tuple", "Literal": "str"}
    return " | ".join(
        sorted({plain.get(name, name) for name in names}, key=lambda name: (name == "None", name))
    )


def documented(docstring: str) -> dict[str, str]:
    """The text under each `name (type):` line of a docstring."""
    entries: dict[str, list[str]] = {}
    body: list[str] | None = None
    indent = ""
    for line in docstring.splitlines():
        if body is not None and (not line.strip() or line.startswith(indent + " ")):
            body.append(line)
        elif (entry := _ENTRY.match(line)) and "(" in line:
            indent, body = entry[1], entries.setdefault(entry[2], [])
        else:
            body = None
    return {name: textwrap.dedent("\n".join(lines)).strip() for name, lines in entries.items()}
