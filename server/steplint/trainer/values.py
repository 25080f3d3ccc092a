"""Passing on what a value rests on."""

from dataclasses import replace
from typing import Any

from steplint.model.origin import Origin
from steplint.model.value import Certainty, T, Value, derived, unknown


def resting_on(value: Value[T], *inputs: Value[object]) -> Value[T]:
    """`value`, which holds only because the release, or another input, is what it is."""
    result = derived(value.value, value.origin, value, *inputs, span=value.span)
    return result.carrying(result.value)


def blamed(why: Origin, *inputs: Value[object]) -> Value[Any]:
    """Unknown for the reason of the first input that is, and otherwise for `why`."""
    return next((given for given in inputs if not given.known), unknown(why)).carrying(None)


def as_bound(value: Value[T]) -> Value[T]:
    return replace(value, certainty=Certainty.AT_MOST) if value.known else value


def is_none(value: Value[object]) -> bool:
    """Known to be Python's None, as an argument is that is absent or left empty."""
    return value.known and value.value is None
