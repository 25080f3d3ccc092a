"""Arithmetic and comparisons, with limits on how large a result may grow."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from steplint.python.interpreter.classes import Instance, Member
from steplint.python.interpreter.external import ExternalName
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    AbstractValue,
    Const,
    Union,
    Unknown,
    computed,
    escape,
    is_none,
    options_of,
    result_of,
    run_unknown_code,
)
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import Range, SequenceValue
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

MAX_NUMBER_BITS = 1_024
MAX_STRING_LENGTH = 100_000

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.BitXor: "^",
    ast.MatMult: "@",
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "@": operator.matmul,
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.inv,
}
_ORDER: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# Of any other two names, one may be an alias of the other.
_TYPES = {f"builtins.{name}" for name in ("bool", "int", "float", "str", "list", "tuple", "dict", "set")}


def within_limits(result: Any) -> Any:
    if isinstance(result, str | bytes) and len(result) > MAX_STRING_LENGTH:
        raise OverflowError
    if isinstance(result, int) and result.bit_length() > MAX_NUMBER_BITS:
        raise OverflowError
    if isinstance(result, complex):
        raise ValueError
    return result


def refuse_wide_fields(template: str) -> None:
    """A format's width is a way to ask for a huge string."""
    if re.search(r"\d{5}|%[^a-z]*\*|\{[^}]*\{", template):
        raise OverflowError


def _arithmetic(symbol: str, left: Any, right: Any) -> Any:
    if symbol in ("**", "<<") and isinstance(left, int) and isinstance(right, int):
        if right > MAX_NUMBER_BITS and abs(left) > (symbol == "**"):
            raise OverflowError
    elif symbol == "*":
        for text, times in ((left, right), (right, left)):
            if (
                isinstance(text, str | bytes)
                and isinstance(times, int)
                and len(text) * times > MAX_STRING_LENGTH
            ):
                raise OverflowError
    elif symbol == "%" and isinstance(left, str | bytes):
        refuse_wide_fields(str(left))
    return within_limits(_ARITHMETIC[symbol](left, right))


def binary(symbol: str, left: AbstractValue, right: AbstractValue, interpreter: Interpreter) -> AbstractValue:
    span = interpreter.span
    if isinstance(left, Const):
        if isinstance(right, SequenceValue) and symbol == "*":
            left, right = right, left
        elif isinstance(right, SequenceValue) and symbol == "%" and (parts := right.members()) is not None:
            return computed(lambda text, *values: _arithmetic("%", text, values), (left, *parts), span)
    if found := left.operate(symbol, right, interpreter):
        return found
    if why := _by_special_method((left, right), interpreter):
        return why
    # A smaller count gives a smaller result, so the result of the bound is a bound.
    rises = {"+": (0, 1), "*": (0, 1), "-": (0,), "/": (0,), "//": (0,)}.get(symbol, ())
    result = monotonic(lambda a, b: _arithmetic(symbol, a, b), (left, right), rises, span)
    if result.may_raise:
        escape([*left.held(), *right.held()], result.unknown(), interpreter)
    return result


def _by_special_method(operands: Sequence[AbstractValue], interpreter: Interpreter) -> Unknown | None:
    """The project's own classes may do anything in an operator."""
    if not any(isinstance(one, Instance) for operand in operands for one in options_of(operand)):
        return None
    why = Unknown(PythonOrigin.OPERATOR(), interpreter.span)
    run_unknown_code(operands, why, interpreter)
    return why


def unary(kind: type, operand: AbstractValue, interpreter: Interpreter) -> AbstractValue:
    return _by_special_method([operand], interpreter) or computed(_UNARY[kind], (operand,), interpreter.span)


def monotonic(
    function: Callable[..., Any], operands: Sequence[AbstractValue], rises: Sequence[int], span: Span
) -> AbstractValue:
    """As `computed`, for a function that never falls as the operands at `rises` grow."""
    known = [operand for operand in operands if isinstance(operand, Const)]
    bounded = [index for index, operand in enumerate(known) if operand.bounded]
    numbers = all(isinstance(operand.constant, int | float) and operand.constant >= 0 for operand in known)
    if bounded and numbers and len(known) == len(operands) and set(bounded) <= set(rises):
        result = computed(function, [Const(operand.constant) for operand in known], span)
        return result_of(result.constant, known, span) if isinstance(result, Const) else result
    return computed(function, operands, span)


def compare(kind: type, left: AbstractValue, right: AbstractValue, interpreter: Interpreter) -> AbstractValue:
    span = interpreter.span
    if kind in _ORDER:
        return computed(_ORDER[kind], (left, right), span)
    if isinstance(left, Union):
        return left.each(lambda option: compare(kind, option, right, interpreter))
    if kind in (ast.In, ast.NotIn):
        if isinstance(right, Instance):
            right.any_member(interpreter)
        answer = _contains(right, left)
    else:
        answer = _identical(left, right) if kind in (ast.Is, ast.IsNot) else equal(left, right)
    if answer is None:
        return (right if isinstance(left, Const) else left).unknown(PythonOrigin.CONDITION(), span)
    known = [operand for operand in (left, right) if isinstance(operand, Const) and not operand.bounded]
    return result_of(answer == (kind in (ast.In, ast.Is, ast.Eq)), known, span)


def _identical(left: AbstractValue, right: AbstractValue) -> bool | None:
    if is_none(left) or is_none(right):
        other = right if is_none(left) else left
        return is_none(other) or (False if other.present else None)
    if isinstance(left, Const) and isinstance(right, Const):
        is_bool = isinstance(left.constant, bool) or isinstance(right.constant, bool)
        return left.constant is right.constant if is_bool else None
    if (
        isinstance(left, ExternalName)
        and isinstance(right, ExternalName)
        and {left.name, right.name} <= _TYPES
    ):
        return left.name == right.name
    return True if left is right and not left.may_raise else None


def equal(left: AbstractValue, right: AbstractValue, depth: int = 0) -> bool | None:
    if any(isinstance(one, Instance) and one.of and one.of.lookup("__eq__") for one in (left, right)):
        return None
    if is_none(left) or is_none(right):
        return _identical(left, right)
    if isinstance(left, Const) and isinstance(right, Const):
        return None if left.bounded or right.bounded else bool(left.constant == right.constant)
    if isinstance(left, Member) and isinstance(right, Member) and left.of_enum is right.of_enum:
        names, values = ((left.parts[part], right.parts[part]) for part in ("name", "value"))
        return equal(*names) or equal(*values)
    if isinstance(left, ExternalName) and isinstance(right, ExternalName):
        return left.name == right.name or _identical(left, right)
    if (
        isinstance(left, SequenceValue)
        and isinstance(right, SequenceValue)
        and left.kind == right.kind in ("list", "tuple")
        and not depth
    ):
        mine, theirs = left.members(), right.members()
        if mine is None or theirs is None:
            return None
        answers = {equal(a, b, 1) for a, b in zip(mine, theirs, strict=False)} | {len(mine) == len(theirs)}
        return False if False in answers else None if None in answers else True
    kinds = {type(left), type(right)}
    return False if Const in kinds and kinds & {SequenceValue, DictValue} else None


def _contains(container: AbstractValue, member: AbstractValue) -> bool | None:
    if not isinstance(container, SequenceValue | Range):
        return container.has(member)
    if (members := container.members()) is None:
        return None
    answers = {equal(other, member) for other in members}
    return True if True in answers else None if None in answers else False
