"""Values and names as each kind of file writes them."""

import json
import re

from steplint.model.arguments import Syntax

_PYTHON = (Syntax.KEYWORD, Syntax.ASSIGNMENT, Syntax.DICT)
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def spelt(value: object, syntax: Syntax, quote: str = '"') -> str:
    """A scalar, or a list or dict of scalars."""
    if isinstance(value, str):
        return _text(value, syntax, quote)
    if isinstance(value, float) and 0 < abs(value) < 0.001:
        digits, _, exponent = f"{value:.12e}".partition("e")
        digits = digits.rstrip("0")
        # Without a point, PyYAML reads text.
        whole = f"{digits}0" if syntax is Syntax.YAML else digits[:-1]
        return f"{whole if digits.endswith('.') else digits}e{int(exponent)}"
    if isinstance(value, list):
        items = [spelt(item, syntax, quote) for item in value]
        return " ".join(items) if syntax is Syntax.FLAG else f"[{', '.join(items)}]"
    if isinstance(value, dict) and syntax in _PYTHON:
        pairs = (f"{spelt(key, syntax, quote)}: {spelt(item, syntax, quote)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, dict) and syntax is Syntax.FLAG:
        return f"'{json.dumps(value)}'"
    return repr(value) if syntax in _PYTHON else json.dumps(value)


def _text(value: str, syntax: Syntax, quote: str) -> str:
    if syntax in _PYTHON and quote == "'":
        return repr(value)
    bare = re.fullmatch(r"[A-Za-z_][\w./-]*", value) is not None
    if bare and (syntax is Syntax.FLAG or (syntax is Syntax.YAML and value.lower() not in _YAML_WORDS)):
        return value
    return json.dumps(value, ensure_ascii=False)
