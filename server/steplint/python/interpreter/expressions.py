"""Works out what an expression stands for."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from steplint.model.arguments import Syntax
from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty
from steplint.python.interpreter import operators
from steplint.python.interpreter.classes import Super
from steplint.python.interpreter.comprehensions import Comprehension
from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame, Namespace
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Const,
    Method,
    Union,
    Unknown,
    computed,
    invalidate,
    join,
    result_of,
)
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import DictValue, entries_of, entry_for
from steplint.python.values.numerals import Copy, Numeral
from steplint.python.values.sequences import SequenceValue, UnknownSlice
from steplint.python.values.strings import as_text
from steplint.syntax.python.nodes import Broken
from steplint.text.span import Span

_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.inv,
}


_NEVER_MISSING = ("get", "items", "keys", "values")


def evaluate(node: ast.expr, frame: Frame) -> AbstractValue:
    value = _HANDLERS.get(type(node), _unread)(node, frame)
    if value.may_raise:
        frame.interpreter.doubts += 1
    return value


def _unread(node: ast.expr, frame: Frame) -> AbstractValue:
    span = frame.unit.span(node)
    if isinstance(node, Broken):
        return Unknown("this is half typed, or is newer syntax than steplint's Python reads", span)
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            evaluate(child, frame)
    return Unknown("this expression is only known at run time", span)


def _constant(node: ast.Constant, frame: Frame) -> AbstractValue:
    span = frame.unit.span(node)
    value: Any = node.value
    if type(value) is str:
        return Const(value, WRITTEN, span, span)
    if operators.is_plain_number(value):
        return Copy(frame.interpreter.numerals.setdefault((node, span), Numeral(value)), WRITTEN, span, span)
    if type(value) is int:
        return Unknown("the number is too large to work with", span)
    if value is Ellipsis or isinstance(value, complex | bytes):
        return Unknown("a placeholder or constant that steplint does not read", span, pure=True)
    return Const(value, WRITTEN, span, span)


def _name(node: ast.Name, frame: Frame) -> AbstractValue:
    if value := frame.scope.find(node.id):
        return value
    frame.interpreter.place = (frame.unit, node)
    return frame.scope.unbound(node.id, frame.interpreter)


def _attribute(node: ast.Attribute, frame: Frame) -> AbstractValue:
    owner = evaluate(node.value, frame)
    frame.interpreter.place = (frame.unit, node)
    return owner.attribute(node.attr, frame.interpreter)


def _subscript(node: ast.Subscript, frame: Frame) -> AbstractValue:
    owner, key = evaluate(node.value, frame), evaluate(node.slice, frame)
    frame.interpreter.place = (frame.unit, node)
    return owner.item(key, frame.interpreter)


def _slice(node: ast.Slice, frame: Frame) -> AbstractValue:
    bounds = [evaluate(bound, frame) if bound else NONE for bound in (node.lower, node.upper, node.step)]
    made = computed(_whole_slice, bounds, frame.unit.span(node))
    return made if isinstance(made, Const) else UnknownSlice(made.unknown(""))


def _whole_slice(*bounds: Any) -> slice:
    if bounds[2] == 0 or not all(bound is None or isinstance(bound, int) for bound in bounds):
        raise TypeError
    return slice(*bounds)


def _binary(node: ast.BinOp, frame: Frame) -> AbstractValue:
    left, right = evaluate(node.left, frame), evaluate(node.right, frame)
    frame.interpreter.place = (frame.unit, node)
    return operators.binary(operators.SYMBOLS[type(node.op)], left, right, frame.interpreter)


def _unary(node: ast.UnaryOp, frame: Frame) -> AbstractValue:
    operand, span = evaluate(node.operand, frame), frame.unit.span(node)
    if isinstance(node.op, ast.Not):
        if (truth := operand.truth()) is None:
            return operand.unknown("it is only decided at run time", span)
        return result_of(not truth, [operand] if isinstance(operand, Const) else [], span)
    result = computed(_UNARY[type(node.op)], (operand,), span)
    if isinstance(result, Const) and isinstance(node.operand, ast.Constant):
        result.literal = span
    return result


def _compare(node: ast.Compare, frame: Frame) -> AbstractValue:
    left, result = evaluate(node.left, frame), None
    for kind, comparator in zip(node.ops, node.comparators, strict=True):
        right = evaluate(comparator, frame)
        frame.interpreter.place = (frame.unit, node)
        answer = operators.compare(type(kind), left, right, frame.interpreter)
        if answer.truth() is False:
            return answer
        left, result = right, answer if result is None or result.truth() else result
    return result or NONE


def _boolean(node: ast.BoolOp, frame: Frame, index: int = 0) -> AbstractValue:
    first = evaluate(node.values[index], frame)
    stops_at, truth = isinstance(node.op, ast.Or), first.truth()
    if index == len(node.values) - 1 or truth is stops_at:
        return first
    if truth is not None:
        return chosen_by(first, _boolean(node, frame, index + 1))
    span = frame.unit.span(node)
    if isinstance(first, Union):
        first = join([option for option in first.options if option.truth() in (stops_at, None)], span)
    paths: list[Callable[[], AbstractValue]] = [lambda: first, lambda: _boolean(node, frame, index + 1)]
    return frame.interpreter.each_of(paths, lambda path: path(), span)


def _conditional(node: ast.IfExp, frame: Frame) -> AbstractValue:
    test = evaluate(node.test, frame)
    if (truth := test.truth()) is not None:
        return chosen_by(test, evaluate(node.body if truth else node.orelse, frame))
    span = frame.unit.span(node.test)
    return frame.interpreter.each_of([node.body, node.orelse], lambda side: evaluate(side, frame), span)


def chosen_by(test: AbstractValue, value: AbstractValue) -> AbstractValue:
    """A value is no surer than the condition that chose it, and as open to flags."""
    if not (isinstance(test, Const) and isinstance(value, Const)) or test.origin in value.origin:
        return value
    if not is_swayed(test):
        return value
    origin = f"{value.origin}; chosen by {test.origin.removeprefix('computed from ')}"[:400]
    certainty = max(value.certainty, min(test.certainty, Certainty.ASSUMED))
    return Const(value.constant, origin, value.span, value.literal, certainty, value.assumes | test.assumes)


def is_swayed(test: AbstractValue) -> bool:
    return isinstance(test, Const) and (bool(test.assumes) or "could override" in test.origin)


def _formatted(node: ast.JoinedStr, frame: Frame) -> AbstractValue:
    # Before 3.12 the places inside an f-string are not to be trusted, so only the whole has one.
    span = frame.unit.span(node)
    parts = [
        _field(part, frame, span)
        if isinstance(part, ast.FormattedValue)
        else Const(getattr(part, "value", ""))
        for part in node.values
    ]
    return computed(lambda *texts: operators.within_limits("".join(texts)), parts, span)


def _field(node: ast.FormattedValue, frame: Frame, span: Span) -> AbstractValue:
    def shown(value: object, specification: str) -> str:
        operators.refuse_wide_fields(specification)
        conversions: dict[int, Callable[[object], str]] = {115: str, 114: repr, 97: ascii}
        return format(conversions[node.conversion](value) if node.conversion > 0 else value, specification)

    value = as_text(evaluate(node.value, frame))
    return computed(
        shown, (value, evaluate(node.format_spec, frame) if node.format_spec else Const("")), span
    )


def _sequence(node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> AbstractValue:
    kind, span = type(node).__name__.lower(), frame.unit.span(node)
    starred = [isinstance(element, ast.Starred) for element in node.elts]
    values = [evaluate(e.value if isinstance(e, ast.Starred) else e, frame) for e in node.elts]
    frame.interpreter.place = (frame.unit, node)
    items = SequenceValue(frame.interpreter, () if any(starred) else values, kind, span)
    if any(starred):
        for value, spread in zip(values, starred, strict=True):
            items.extend(value if spread else SequenceValue(frame.interpreter, [value]), frame.interpreter)
    return items.as_set(frame.interpreter) if kind == "set" else items


def _dict(node: ast.Dict, frame: Frame) -> AbstractValue:
    interpreter, span = frame.interpreter, frame.unit.span
    result = DictValue(interpreter)
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key = key_node and evaluate(key_node, frame)
        value = evaluate(value_node, frame)
        interpreter.place = (frame.unit, value_node)
        if key_node and key:
            result.set_item(
                key, Binding(value, Syntax.DICT, _key_span(key_node, frame), span(value_node)), interpreter
            )
        else:
            result.update(value, interpreter)
    return result


def _key_span(node: ast.expr, frame: Frame) -> Span | None:
    """A string's text without its quotes."""
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return None
    path, cell, line, column, end_line, end_column = frame.unit.span(node)
    return Span(path, cell, line, max(end_column - 1 - len(node.value), column), end_line, end_column - 1)


def _comprehension(node: Any, frame: Frame) -> AbstractValue:
    return Comprehension(node, frame, evaluate, assign).result()


def _walrus(node: ast.NamedExpr, frame: Frame) -> AbstractValue:
    value = evaluate(node.value, frame)
    assign(node.target, value, node.value, frame)
    return value


def _await(node: ast.Await, frame: Frame) -> AbstractValue:
    return evaluate(node.value, frame)


def make_function(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, frame: Frame) -> Function:
    if not node.args.defaults and not node.args.kw_defaults:
        return Function(node, frame, {})
    positional = [*node.args.posonlyargs, *node.args.args]
    defaults = [
        *zip(positional[len(positional) - len(node.args.defaults) :], node.args.defaults, strict=True),
        *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
    ]
    return Function(node, frame, {name.arg: evaluate(value, frame) for name, value in defaults if value})


def _call(node: ast.Call, frame: Frame) -> AbstractValue:
    callee = evaluate(node.func, frame)
    if type(callee) is Method and (isinstance(callee.owner, Const) or callee.name in _NEVER_MISSING):
        frame.interpreter.doubts -= (
            1  # looking the method up raised nothing, and its result speaks for itself
        )
    special = _OF_THE_FRAME.get(callee.name) if type(callee) is ExternalName else None
    if type(callee) is Unknown:
        special = _OF_ANY_OBJECT.get(getattr(node.func, "attr", ""))
    if special and (found := special(node, frame)):
        return found
    call = call_of(node, frame)
    frame.interpreter.place = (frame.unit, node)
    frame.interpreter.steps += 1
    return callee.call(call)


def call_of(node: ast.Call, frame: Frame) -> Call:
    span, interpreter = frame.unit.span, frame.interpreter
    call = Call(interpreter, span(node), [], {}, span(node.func))
    for argument in node.args:
        if call.spread or type(argument) is ast.Starred:
            _spread(argument, call, frame)
        else:
            call.positional.append(Binding(evaluate(argument, frame), Syntax.KEYWORD, None, span(argument)))
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        if keyword.arg:
            path, cell, line, column, _, _ = span(keyword)
            key = Span(path, cell, line, column, line, column + len(keyword.arg))
            call.keywords[keyword.arg] = Binding(value, Syntax.KEYWORD, key, span(keyword.value))
        else:
            interpreter.place = (frame.unit, keyword)
            entries, hidden = entries_of(value, interpreter)
            call.keywords.update((name, entry) for name, entry in entries.items() if isinstance(name, str))
            call.hidden = call.hidden or hidden
    return call


def _spread(argument: ast.expr, call: Call, frame: Frame) -> None:
    """A `*` argument, or any that follows one of unknown length."""
    value = evaluate(argument.value if isinstance(argument, ast.Starred) else argument, frame)
    if call.spread or (members := value.members()) is None:
        call.spread = call.spread or value.unknown("what * passes is only known at run time", call.span)
        invalidate([value], Unknown("it is passed in a way that steplint cannot follow", call.span))
    else:
        call.positional += map(Binding, members)


def _print(node: ast.Call, frame: Frame) -> AbstractValue:
    """Nothing comes of what is printed, so only calls of the project's own code are worked out."""
    for argument in node.args:
        parts = argument.values if isinstance(argument, ast.JoinedStr) else [argument]
        for part in parts:
            inner = part.value if isinstance(part, ast.FormattedValue) else part
            if not isinstance(inner, ast.Constant | ast.Name | ast.Attribute):
                evaluate(inner, frame)
    return NONE


def _execute(node: ast.Call, frame: Frame) -> AbstractValue:
    why = Unknown("exec() may have changed it", frame.unit.span(node))
    given = [evaluate(argument, frame) for argument in node.args[1:]]
    has_own_names = given and isinstance(given[0], DictValue)
    invalidate(
        given if has_own_names else [*given, Namespace(frame.scope), Namespace(frame.scope.module)], why
    )
    return why


def _exported_magic(node: ast.Call, frame: Frame) -> None:
    if "get_ipython()" in frame.unit.lines(node.func):
        from steplint.python.notebook.magics import run_exported

        run_exported(node, frame)


_OF_ANY_OBJECT: dict[str, Callable[[ast.Call, Frame], AbstractValue | None]] = {
    **dict.fromkeys(("debug", "info", "warning"), _print),
    **dict.fromkeys(("system", "run_line_magic", "run_cell_magic"), _exported_magic),
}
_OF_THE_FRAME: dict[str, Callable[[ast.Call, Frame], AbstractValue | None]] = {
    "builtins.print": _print,
    "builtins.exec": _execute,
    "builtins.super": lambda node, frame: frame.method and Super(*frame.method),
    "builtins.globals": lambda node, frame: Namespace(frame.scope.module),
    "builtins.locals": lambda node, frame: Namespace(frame.scope),
    "builtins.vars": lambda node, frame: None if node.args else Namespace(frame.scope),
}


def assign(target: ast.expr, value: AbstractValue, written: ast.expr | None, frame: Frame) -> None:
    """`written` is the expression that gave `value`, where there is one."""
    if isinstance(target, ast.Name):
        frame.scope.bind(target.id, value.named(target.id))
        return
    text = frame.unit.span(written) if written else None
    if isinstance(target, ast.Tuple | ast.List):
        _unpack(target, value, written, frame)
    elif isinstance(target, ast.Attribute):
        owner = evaluate(target.value, frame)
        whole = frame.unit.span(target)
        key = whole._replace(line=whole.end_line, column=max(whole.end_column - len(target.attr), 0))
        frame.interpreter.place = (frame.unit, target)
        entry = Binding(value.named(target.attr), Syntax.ASSIGNMENT, key, text)
        owner.set_attribute(target.attr, entry, frame.interpreter)
    elif isinstance(target, ast.Subscript):
        owner, index = evaluate(target.value, frame), evaluate(target.slice, frame)
        frame.interpreter.place = (frame.unit, target)
        entry = Binding(value, Syntax.ASSIGNMENT, _key_span(target.slice, frame), text)
        owner.set_item(index, entry_for(index, entry), frame.interpreter)


def _unpack(
    target: ast.Tuple | ast.List, value: AbstractValue, written: ast.expr | None, frame: Frame
) -> None:
    interpreter, count = frame.interpreter, len(target.elts)
    interpreter.place = (frame.unit, target)
    members = value.members()
    star = next((index for index, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
    if members is not None and star is not None and len(members) >= count - 1:
        stop = len(members) - (count - star - 1)
        members = [*members[:star], SequenceValue(interpreter, members[star:stop]), *members[stop:]]
    elif star is not None or isinstance(value, DictValue | Const):
        members = (
            members
            if members is not None and len(members) == count
            else [value.any_member(interpreter)] * count
        )
    elif members is None or len(members) != count:
        members = [value.item(Const(index), interpreter) for index in range(count)]
    texts = written.elts if isinstance(written, ast.Tuple) and len(written.elts) == count else [None] * count
    for part, member, text in zip(target.elts, members, texts, strict=True):
        assign(part.value if isinstance(part, ast.Starred) else part, member, text, frame)


_HANDLERS: dict[type, Callable[[Any, Frame], AbstractValue]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: _conditional,
    ast.JoinedStr: _formatted,
    ast.Dict: _dict,
    ast.NamedExpr: _walrus,
    ast.Await: _await,
    ast.Lambda: make_function,
    ast.Call: _call,
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
