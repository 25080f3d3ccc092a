"""Python's built-in functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from steplint.model.value import Certainty, Value
from steplint.python.interpreter.operators import monotonic, within_limits
from steplint.python.libraries.huggingface.introspection import ParameterNames
from steplint.python.values.base import (
    EXIT,
    NONE,
    AbstractValue,
    Const,
    Method,
    Unknown,
    computed,
    constant_of,
    invalidate,
    lift,
    result_of,
)
from steplint.python.values.calls import Call
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue, keywords_of
from steplint.python.values.sequences import Range, SequenceValue
from steplint.python.values.strings import as_text

MAX_NUMBER_LENGTH = 400  # characters

Behaviour = Callable[[Call], AbstractValue]


def conversion(kind: Callable[..., Any]) -> Behaviour:
    """`int("4")` is still a copy of its literal."""

    def convert(value: Any) -> Any:
        if kind is not str and isinstance(value, str) and len(value) > MAX_NUMBER_LENGTH:
            raise OverflowError
        return within_limits(kind(value))

    def behaviour(call: Call) -> AbstractValue:
        if len(call.positional) != 1 or call.keywords:
            return call.unknown(f"{kind.__name__}() is only known at run time")
        given = as_text(call.get(0))
        result = monotonic(convert, [given], () if kind is str else (0,), call.span)
        if isinstance(given, Const) and isinstance(result, Const):
            same = isinstance(given.constant, str) or kind is str or result.constant == given.constant
            return given.becoming(result.constant) if same else result
        return result

    return behaviour


def rounding(function: Callable[..., Any]) -> Behaviour:
    def apply(value: Any, *digits: Any) -> Any:
        if digits and isinstance(digits[0], int) and abs(digits[0]) > MAX_NUMBER_LENGTH:
            raise OverflowError
        return function(value, *digits)

    return lambda call: call.spread or monotonic(apply, list(call.values()), (0,), call.span)


def _bool(call: Call) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, Const):
        return computed(bool, [given], call.span)
    truth = given.truth()
    return given.unknown("it is only decided at run time", call.span) if truth is None else Const(truth)


def _operands(call: Call) -> list[AbstractValue] | None:
    if call.keywords or call.spread:
        return None
    members = call.get(0).members() if len(call.positional) == 1 else call.args
    return None if members is None else list(members)


def _extreme(function: Callable[..., Any]) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        if (operands := _operands(call)) is None:
            return call.get(0).unknown(f"{function.__name__}() is only known at run time", call.span)
        numbers = [one for one in operands if isinstance(one, Const) and isinstance(one.constant, int)]
        if function is min and numbers and any(isinstance(one, Unknown) for one in operands):
            cap = min(numbers, key=lambda one: one.constant)
            return Const(
                cap.constant, f"a cap ({cap.origin})", call.span, None, Certainty.AT_MOST, cap.assumes
            )
        return monotonic(lambda *values: function(values), operands, range(len(operands)), call.span)

    return behaviour


def _sum(call: Call) -> AbstractValue:
    if len(call.positional) != 1 or (operands := _operands(call)) is None:
        return call.get(0).unknown("sum() is only known at run time", call.span)
    return monotonic(lambda *values: within_limits(sum(values)), operands, range(len(operands)), call.span)


def _quantifier(decisive: bool) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        members = call.get(0).members()
        truths = {None} if members is None else {member.truth() for member in members}
        if decisive in truths or None not in truths:
            return Const(decisive if decisive in truths else not decisive)
        return call.unknown("it is only decided at run time")

    return behaviour


def _range(call: Call) -> AbstractValue:
    bounds = [bound for bound in call.args if isinstance(bound, Const) and isinstance(bound.constant, int)]
    numbers = [bound.constant for bound in bounds]
    sound = 1 <= len(bounds) == len(call.positional) <= 3 and numbers[2:] != [0] and not call.spread
    stop = bounds[min(len(bounds), 2) - 1] if sound else None
    if (
        sound
        and max(map(abs, numbers)) < 2**62
        and all(bound is stop or not bound.bounded for bound in bounds)
    ):
        source = result_of(None, bounds, call.span)
        return Range(range(*numbers), bounds[0].described(bounds[0].origin) if len(bounds) == 1 else source)
    cause = next((bound for bound in call.args if not isinstance(bound, Const)), NONE)
    return SequenceValue.sized(
        call.interpreter, cause.unknown("the range is only known at run time", call.span).to_value()
    )


def _sequence(kind: str) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        given = call.find(0)
        if isinstance(given, ParameterNames):
            return given
        made = (
            SequenceValue.copy_of(given, call.interpreter, kind)
            if given
            else SequenceValue(call.interpreter, (), kind)
        )
        return made.as_set(call.interpreter) if kind == "set" else made

    return behaviour


def _sorted(call: Call) -> AbstractValue:
    given = call.get(0)
    members = given.members()
    constants = [constant_of(member) for member in members or ()]
    if (
        members
        and not call.keywords
        and {type(constant) for constant in constants} in ({str}, {int}, {float})
    ):
        return SequenceValue(call.interpreter, sorted(members, key=constant_of))
    return same_length(given, call)


def same_length(given: AbstractValue, call: Call) -> AbstractValue:
    """A list with one unseen member for each of `given`."""
    call.escape_functions()
    given.any_member(call.interpreter)
    return SequenceValue.sized(
        call.interpreter, given.length(call.interpreter), given.dataset(call.interpreter).identity
    )


def _reversed(call: Call) -> AbstractValue:
    members = call.get(0).members()
    return (
        same_length(call.get(0), call) if members is None else SequenceValue(call.interpreter, members[::-1])
    )


def _enumerate(call: Call) -> AbstractValue:
    members, start = call.get(0).members(), constant_of(call.get(1, "start", 0))
    if members is None or not isinstance(start, int) or isinstance(call.get(0), Range):
        return same_length(call.get(0), call)
    pairs = [
        SequenceValue(call.interpreter, (Const(n), member), "tuple")
        for n, member in enumerate(members, start)
    ]
    return SequenceValue(call.interpreter, pairs)


def _zip(call: Call) -> AbstractValue:
    interpreter, columns = call.interpreter, [given.members() for given in call.args]
    if call.spread:
        return call.spread
    if all(column is not None for column in columns):
        return SequenceValue(
            interpreter,
            [SequenceValue(interpreter, row, "tuple") for row in zip(*filter(None, columns), strict=False)]
            if all(columns)
            else [],
        )
    lengths = [lift(same_length(given, call).length(interpreter)) for given in call.args]
    return SequenceValue.sized(
        interpreter, monotonic(lambda *all_: min(all_), lengths, range(len(lengths)), call.span).to_value()
    )


def _map(call: Call) -> AbstractValue:
    members = call.get(1).members()
    if len(call.positional) != 2:
        call.escape_functions()
        return call.unknown("map() is only known at run time")
    if members is None:
        return same_length(call.get(1), call)
    return SequenceValue(call.interpreter, [call.invoke(call.get(0), member) for member in members])


def _filter(call: Call) -> AbstractValue:
    length = same_length(call.get(1), call).length(call.interpreter)
    certainty = max(length.certainty, Certainty.AT_MOST)
    return SequenceValue.sized(call.interpreter, Value(length.value, certainty, length.origin, length.span))


def _dict(call: Call) -> AbstractValue:
    made = DictValue(call.interpreter)
    for other in (*call.args, *filter(None, [call.spread]), keywords_of(call)):
        made.update(other, call.interpreter)
    return made


def _len(call: Call) -> AbstractValue:
    given = call.get(0)
    return lift(
        given.measure(call.interpreter) if isinstance(given, DatasetValue) else given.length(call.interpreter)
    )


def _next(call: Call) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, SequenceValue | Method):
        invalidate([given], Unknown("next() takes items from it", call.span, pure=True))
    return given.method("__next__", call)


_FUNCTIONS: dict[str, Behaviour] = {
    **{kind.__name__: conversion(kind) for kind in (int, float, str)},
    **{kind: _sequence(kind) for kind in ("list", "tuple", "set")},
    "frozenset": _sequence("set"),
    "bool": _bool,
    "round": rounding(round),
    "abs": lambda call: computed(abs, call.args, call.span),
    "len": _len,
    "min": _extreme(min),
    "max": _extreme(max),
    "sum": _sum,
    "any": _quantifier(True),
    "all": _quantifier(False),
    "range": _range,
    "sorted": _sorted,
    "reversed": _reversed,
    "enumerate": _enumerate,
    "zip": _zip,
    "map": _map,
    "filter": _filter,
    "next": _next,
    "dict": _dict,
    "exit": lambda call: EXIT,
    "quit": lambda call: EXIT,
}
FUNCTIONS = {f"builtins.{name}": behaviour for name, behaviour in _FUNCTIONS.items()}
