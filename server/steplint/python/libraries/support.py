"""What the models of all libraries share."""

from collections.abc import Callable

from steplint.python.libraries.names import short_name
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Unknown, is_none
from steplint.python.values.mappings import entries_of
from steplint.python.values.sequences import SequenceValue

Behaviour = Callable[[Call], AbstractValue]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unread(call: Call, cause: AbstractValue | None = None) -> Unknown:
    """The result of a call that cannot be worked out. An argument that is unknown gives its own reason."""
    origin = LibraryOrigin.UNMODELLED_USE(short_name(call.callee).removeprefix("builtins."))
    if isinstance(cause, SequenceValue) and not (length := cause.length(call.interpreter)).known:
        return Unknown(length.origin, length.span)
    return cause.unknown(origin, call.span) if cause else call.unknown(origin)


def pair(call: Call, *members: AbstractValue) -> SequenceValue:
    return SequenceValue(call.interpreter, members, "tuple")


def call_with(
    function: AbstractValue, call: Call, keywords: AbstractValue, *positional: Binding
) -> AbstractValue:
    """`function(*positional, **keywords)`, at the place of `call`. `keywords` may be None."""
    entries, hidden = ({}, None) if is_none(keywords) else entries_of(keywords, call.interpreter)
    inner = Call(call.interpreter, call.span, list(positional), entries, call.anchor)
    inner.hidden = hidden
    return function.call(inner)
