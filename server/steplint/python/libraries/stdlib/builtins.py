"""Python's built-in functions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from steplint.model.value import Certainty
from steplint.python.interpreter.external import ExternalResult
from steplint.python.interpreter.operators import monotonic, within_limits
from steplint.python.libraries.huggingface.introspection import ParameterNames
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, pair, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values import base
from steplint.python.values.base import (
    EXIT,
    AbstractValue,
    Call,
    Const,
    Unknown,
    as_text,
    computed,
    constant_of,
    lift,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue, keywords_of
from steplint.python.values.sequences import Iterator, Range, SequenceValue, lazily

MAX_NUMBER_LENGTH = 400  # characters


def conversion(kind: Callable[..., Any]) -> Behaviour:
    """`int("4")` is still a copy of its literal."""

    def convert(value: Any) -> Any:
        if kind is not str and isinstance(value, str) and len(value) > MAX_NUMBER_LENGTH:
            raise OverflowError
        return within_limits(kind(value))

    def behaviour(call: Call) -> AbstractValue:
        if len(call.positional) != 1 or call.keywords:
            return call.pure()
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
    return given.unknown(PythonOrigin.CONDITION(), call.span) if truth is None else Const(truth)


def _iterated(call: Call, position: int = 0) -> AbstractValue:
    return call.get(position).iterated(call.interpreter)


def _operands(call: Call) -> list[AbstractValue] | None:
    if call.keywords or call.spread:
        return None
    members = _iterated(call).members() if len(call.positional) == 1 else call.args
    return None if members is None else list(members)


def _extreme(function: Callable[..., Any]) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        if (operands := _operands(call)) is None:
            call.escape_functions()
            call.escape(*call.values())
            return unread(call, call.get(0))
        numbers = [one for one in operands if isinstance(one, Const) and isinstance(one.constant, int)]
        if function is min and numbers and any(isinstance(one, Unknown) for one in operands):
            cap = min(numbers, key=lambda one: one.constant)
            return Const(
                cap.constant, LibraryOrigin.CAP(cap.origin), call.span, None, Certainty.AT_MOST, cap.assumes
            )
        return monotonic(lambda *values: function(values), operands, range(len(operands)), call.span)

    return behaviour


def _sum(call: Call) -> AbstractValue:
    if len(call.positional) != 1 or (operands := _operands(call)) is None:
        return unread(call, call.get(0))
    return monotonic(lambda *values: within_limits(sum(values)), operands, range(len(operands)), call.span)


def _quantifier(decisive: bool) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        members = _iterated(call).members()
        truths = {None} if members is None else {member.truth() for member in members}
        if decisive in truths or None not in truths:
            return Const(decisive if decisive in truths else not decisive)
        return call.unknown(PythonOrigin.CONDITION())

    return behaviour


def _range(call: Call) -> AbstractValue:
    bounds = [bound for bound in call.args if isinstance(bound, Const) and isinstance(bound.constant, int)]
    numbers = [bound.constant for bound in bounds]
    sound = 1 <= len(bounds) == len(call.positional) <= 3 and numbers[2:] != [0] and not call.spread
    if sound and max(map(abs, numbers)) < 2**62:
        stop = bounds[min(len(bounds), 2) - 1]
        if all(bound is stop or not bound.bounded for bound in bounds):
            return Range(
                range(*numbers), stop if len(bounds) == 1 else base.result_of(None, bounds, call.span)
            )
    cause = next((bound for bound in call.args if not isinstance(bound, Const)), None)
    return SequenceValue.sized(call.interpreter, unread(call, cause).to_value())


def _sequence(kind: str, call: Call) -> AbstractValue:
    given = call.find(0) or pair(call)
    if isinstance(given, ParameterNames):
        return given
    made = SequenceValue.copy_of(given, call.interpreter, kind)
    return made.as_set(call.interpreter) if kind == "set" else made


def _sorted(call: Call) -> AbstractValue:
    given = _iterated(call)
    members = given.members() or ()
    if not call.keywords and {type(constant_of(member)) for member in members} in ({str}, {int}, {float}):
        return SequenceValue(call.interpreter, sorted(members, key=constant_of))
    return same_length(given, call)


def same_length(given: AbstractValue, call: Call) -> SequenceValue:
    """A list with one unseen member for each of `given`."""
    call.escape_functions()
    return SequenceValue.copy_of(given, call.interpreter).holding()


def _lazy(produce: Callable[[Call], SequenceValue]) -> Behaviour:
    return lambda call: lazily(call, lambda: produce(call), call.args)


def _reversed(call: Call) -> SequenceValue:
    members = call.get(0).members()
    return same_length(call.get(0), call) if members is None else pair(call, *members[::-1])


def _enumerate(call: Call) -> SequenceValue:
    given, start = _iterated(call), constant_of(call.get(1, "start", 0))
    members = None if isinstance(given, Range) else given.members()
    if members is None or not isinstance(start, int):
        numbered = same_length(given, call)
        member = pair(call, call.pure(), given.any_member(call.interpreter))
        numbered.typical = (member, numbered.store.slots["length"])
        return numbered
    return pair(call, *(pair(call, Const(n), member) for n, member in enumerate(members, start)))


def _zip(call: Call) -> SequenceValue:
    columns = [given.iterated(call.interpreter) for given in (*call.args, *filter(None, [call.spread]))]
    members = [column.members() for column in columns]
    if None not in members:
        return pair(call, *(pair(call, *row) for row in zip(*(each or () for each in members), strict=False)))
    lengths = [lift(column.length(call.interpreter)) for column in columns]
    shortest = monotonic(lambda *all_: min(all_), lengths, range(len(lengths)), call.span)
    return SequenceValue.sized(call.interpreter, shortest.to_value()).holding(*columns)


def _map(call: Call) -> SequenceValue:
    if len(call.positional) != 2:
        return SequenceValue.sized(call.interpreter, call.out_of_sight("map").to_value())
    given = _iterated(call, 1)
    if (members := given.members()) is None:
        call.invoke(call.get(0), given.any_member(call.interpreter))
        return same_length(given, call)
    return pair(call, *(call.invoke(call.get(0), member) for member in members))


def _filter(call: Call) -> SequenceValue:
    whole = same_length(call.get(1), call)
    length = whole.length(call.interpreter)
    bound = replace(length, certainty=max(length.certainty, Certainty.AT_MOST))
    return SequenceValue.sized(call.interpreter, bound).holding(whole)


def _dict(call: Call) -> AbstractValue:
    made = DictValue(call.interpreter)
    for other in (*call.args, *filter(None, [call.spread]), keywords_of(call)):
        made.update(other, call.interpreter)
    return made


def _len(call: Call) -> AbstractValue:
    given = call.get(0)
    return lift((given.measure if isinstance(given, DatasetValue) else given.length)(call.interpreter))


def _next(call: Call) -> AbstractValue:
    """The interpreter sees to it that an iterator's members are in sight only when it is first used."""
    given = call.get(0)
    members = given.members() if isinstance(given, Iterator) else None
    if members:
        return members[0]
    rest = call.with_arguments(call.positional[1:])
    if isinstance(given, ExternalResult):
        return given.attribute("__next__", call.interpreter).call(rest)
    return given.method("__next__", rest)


_FUNCTIONS: dict[str, Behaviour] = {
    **{kind.__name__: conversion(kind) for kind in (int, float, str)},
    **{kind: partial(_sequence, kind) for kind in ("list", "tuple", "set")},
    **{lazy.__name__[1:]: _lazy(lazy) for lazy in (_reversed, _enumerate, _zip, _map, _filter)},
    "iter": _lazy(lambda call: SequenceValue.copy_of(call.get(0), call.interpreter)),
    "next": _next,
    "frozenset": partial(_sequence, "set"),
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
    "dict": _dict,
    "exit": lambda call: EXIT,
    "quit": lambda call: EXIT,
}
FUNCTIONS = {f"builtins.{name}": behaviour for name, behaviour in _FUNCTIONS.items()}
