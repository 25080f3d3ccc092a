"""The methods of strings, which name files, splits and modes."""

from functools import partial
from typing import Any

from steplint.python.interpreter.operators import MAX_STRING_LENGTH, refuse_wide_fields, within_limits
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import AbstractValue, Call, Const, as_text, computed
from steplint.python.values.sequences import SequenceValue

_METHODS = """capitalize casefold count endswith find format isalpha isdigit isnumeric join lower lstrip
    partition removeprefix removesuffix replace rfind rpartition rsplit rstrip split splitlines startswith
    strip title upper"""


def _method(name: str, call: Call) -> AbstractValue:
    text, arguments = call.receiver, [as_text(argument) for argument in call.args]
    if not isinstance(text, Const) or call.spread or call.hidden:
        return call.pure()
    if name == "format":
        return _format(text, call)
    several = arguments[0].members() if len(arguments) == 1 else None
    if name == "join" and several is not None:
        return computed(_join, (text, *several), call.span)
    if name in ("startswith", "endswith") and several is not None:
        return computed(lambda whole, *ends: getattr(whole, name)(ends), (text, *several), call.span)
    if name == "join" or call.keywords:
        return call.pure()
    result = computed(lambda whole, *rest: _apply(whole, name, rest), (text, *arguments), call.span)
    if isinstance(result, Const) and isinstance(result.constant, list | tuple):
        return SequenceValue(call.interpreter, [result.becoming(part) for part in result.constant])
    return result if isinstance(result, Const) else result.unknown()


def _join(separator: str, *parts: str) -> Any:
    if len(separator) * len(parts) + sum(map(len, parts)) > MAX_STRING_LENGTH:
        raise OverflowError
    return separator.join(parts)


def _apply(text: str, name: str, arguments: tuple[Any, ...]) -> Any:
    if name == "replace" and len(text) * len(arguments[1]) > 10 * MAX_STRING_LENGTH:
        raise OverflowError
    return within_limits(getattr(text, name)(*arguments))


def _format(template: Const, call: Call) -> AbstractValue:
    count = len(call.positional)

    def fill(text: str, *values: Any) -> Any:
        refuse_wide_fields(text)
        longest = max((len(str(value)) for value in values), default=0)
        # Fields may look up attributes, which would run more than formatting.
        if "._" in text or text.count("{") * longest > 10 * MAX_STRING_LENGTH:
            raise OverflowError
        return within_limits(
            text.format(*values[:count], **dict(zip(call.keywords, values[count:], strict=True)))
        )

    return computed(fill, (template, *map(as_text, call.values())), call.span)


FUNCTIONS: dict[str, Behaviour] = {
    f"builtins.str.{name}": partial(_method, name) for name in _METHODS.split()
}
