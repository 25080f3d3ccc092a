"""Works out what an expression stands for."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from steplint.model.arguments import Syntax
from steplint.model.origin import WRITTEN, Common
from steplint.model.value import Certainty
from steplint.python.interpreter import operators
from steplint.python.interpreter.classes import Class, Instance, Super
from steplint.python.interpreter.comprehensions import Comprehension
from steplint.python.interpreter.external import ExternalName, ExternalPart
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame, Namespace
from steplint.python.interpreter.skimming import Code, give_up
from steplint.python.origins import PythonOrigin, chosen
from steplint.python.values.base import (
    ELLIPSIS,
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Method,
    Union,
    Unknown,
    as_text,
    computed,
    constant_of,
    each_of,
    invalidate,
    join,
    options_of,
    result_of,
)
from steplint.python.values.mappings import DictValue, entries_of, entry_for
from steplint.python.values.sequences import SequenceValue, UnknownSlice, in_order, lazily
from steplint.syntax.python.nodes import Broken, parse_statements, spelled, unfinished
from steplint.text.span import Span

_NEVER_MISSING = ("get", "items", "keys", "values")


def evaluate(node: ast.expr, frame: Frame) -> AbstractValue:
    value = _HANDLERS.get(type(node), _unread)(node, frame)
    if value.may_raise:
        frame.interpreter.risks += 1
    return value.used(frame.interpreter) if value.is_lazy else value


def _unread(node: ast.expr, frame: Frame) -> AbstractValue:
    why = PythonOrigin.HALF_TYPED() if isinstance(node, Broken) else PythonOrigin.RUN_TIME(spelled(node))
    return give_up(node, frame, Unknown(why, frame.unit.span(node)))


def _constant(node: ast.Constant, frame: Frame) -> AbstractValue:
    span = frame.unit.span(node)
    value: Any = node.value
    if type(value) is int and value.bit_length() > operators.MAX_NUMBER_BITS:
        return Unknown(PythonOrigin.TOO_LARGE(), span)
    if value is Ellipsis:
        return ELLIPSIS
    if isinstance(value, complex | bytes):
        return Unknown(PythonOrigin.RUN_TIME(type(value).__name__), span)
    return Const(value, WRITTEN, span, span)


def _name(node: ast.Name, frame: Frame) -> AbstractValue:
    if value := frame.scope.find(node.id):
        return value
    frame.interpreter.place = (frame.unit, node)
    return frame.scope.unbound(node.id, frame.interpreter)


def _attribute(node: ast.Attribute, frame: Frame) -> AbstractValue:
    owner = evaluate(node.value, frame)
    frame.interpreter.place = (frame.unit, node)
    return owner.attribute(frame.mangled(node.attr), frame.interpreter)


def _subscript(node: ast.Subscript, frame: Frame) -> AbstractValue:
    owner, key = evaluate(node.value, frame), evaluate(node.slice, frame)
    frame.interpreter.place = (frame.unit, node)
    return owner.item(key, frame.interpreter)


def _slice(node: ast.Slice, frame: Frame) -> AbstractValue:
    bounds = [evaluate(bound, frame) if bound else NONE for bound in (node.lower, node.upper, node.step)]
    made = computed(_whole_slice, bounds, frame.unit.span(node))
    return made if isinstance(made, Const) else UnknownSlice(made.unknown())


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
            return operand.unknown(PythonOrigin.CONDITION(), span)
        return result_of(not truth, [operand] if isinstance(operand, Const) else [], span)
    frame.interpreter.place = (frame.unit, node)
    result = operators.unary(type(node.op), operand, frame.interpreter)
    if isinstance(result, Const) and isinstance(node.operand, ast.Constant):
        result.literal = span
    return result


def _compare(node: ast.Compare, frame: Frame) -> AbstractValue:
    def rest(left: AbstractValue, index: int) -> AbstractValue:
        right = evaluate(node.comparators[index], frame)
        frame.interpreter.place = (frame.unit, node)
        answer = operators.compare(type(node.ops[index]), left, right, frame.interpreter)
        if index + 1 == len(node.ops) or answer.truth() is False:
            return answer
        if answer.truth():
            return rest(right, index + 1)
        return each_of(frame.interpreter, (0, 1), lambda on: rest(right, index + 1) if on else answer, None)

    return rest(evaluate(node.left, frame), 0)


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
    return each_of(frame.interpreter, paths, lambda path: path(), span)


def _conditional(node: ast.IfExp, frame: Frame) -> AbstractValue:
    test = evaluate(node.test, frame)
    if (truth := test.truth()) is not None:
        return chosen_by(test, evaluate(node.body if truth else node.orelse, frame))
    span = frame.unit.span(node.test)
    return each_of(frame.interpreter, [node.body, node.orelse], lambda side: evaluate(side, frame), span)


def chosen_by(test: AbstractValue, value: AbstractValue) -> AbstractValue:
    """A value is no surer than the condition that chose it, and as open to flags."""
    if not (isinstance(test, Const) and isinstance(value, Const) and is_provisional(test)):
        return value
    origin = chosen(value.origin, test.origin)
    certainty = max(value.certainty, min(test.certainty, Certainty.ASSUMED))
    return Const(value.constant, origin, value.span, value.literal, certainty, value.assumes | test.assumes)


def is_provisional(test: AbstractValue) -> bool:
    return isinstance(test, Const) and bool(test.assumes or test.origin.find(Common.OVERRIDABLE))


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
    comprehension = Comprehension(node, frame, evaluate, assign)
    if not isinstance(node, ast.GeneratorExp):
        return comprehension.result()
    call = Call(frame.interpreter, frame.unit.span(node), [], {})
    return lazily(call, comprehension.result, [Code(node, frame)])


def _walrus(node: ast.NamedExpr, frame: Frame) -> AbstractValue:
    value = evaluate(node.value, frame)
    assign(node.target, value, node.value, frame)
    return value


def _await(node: ast.Await, frame: Frame) -> AbstractValue:
    return evaluate(node.value, frame)


def _yield(node: ast.Yield | ast.YieldFrom, frame: Frame) -> AbstractValue:
    if not isinstance(made := frame.yields, SequenceValue):
        return _unread(node, frame)
    value, span = evaluate(node.value, frame) if node.value else NONE, frame.unit.span(node)
    if isinstance(node, ast.Yield):
        made.append(value, span)
    else:
        made.extend(value, frame.interpreter)
    return Unknown(PythonOrigin.RESULT("send"), span)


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
        frame.interpreter.risks -= 1  # looking it up raised nothing, and its result speaks for itself
    special = _OF_THE_FRAME.get(callee.name) if type(callee) is ExternalName else None
    if isinstance(callee, ExternalPart) and callee.name == "builtins.get_ipython":
        frame.interpreter.walkers.run_magic(node, frame)
    if special and (found := special(node, frame)):
        return found
    call = call_of(node, frame)
    if call.positional and type(callee) is ExternalName:
        _note_begun_keywords(callee, call)
    frame.interpreter.place = (frame.unit, node)
    frame.interpreter.budget.steps += 1
    return callee.call(call)


def _note_begun_keywords(callee: ExternalName, call: Call) -> None:
    """Before the first `=` of a run's arguments, a half-typed keyword is a valid name that is not defined."""
    if (kind := call.interpreter.models.run_class(callee.name)) and not kind.trains:
        for entry in call.positional:
            if isinstance(why := entry.value, Unknown) and why.why.kind is PythonOrigin.UNDEFINED:
                call.keywords[unfinished(str(why.why.details[0]))] = entry


def call_of(node: ast.Call, frame: Frame) -> Call:
    span, interpreter = frame.unit.span, frame.interpreter
    call = Call(interpreter, span(node), [], {}, span(node.func))
    call.callee = getattr(node.func, "attr", None) or getattr(node.func, "id", call.callee)
    for argument in node.args:
        if call.spread or type(argument) is ast.Starred:
            _spread(argument, call, frame)
        else:
            call.positional.append(Binding(evaluate(argument, frame), Syntax.KEYWORD, None, span(argument)))
    add_keywords(call, node.keywords, frame)
    return call


def add_keywords(call: Call, keywords: list[ast.keyword], frame: Frame) -> None:
    span, interpreter = frame.unit.span, frame.interpreter
    for keyword in keywords:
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


def _spread(argument: ast.expr, call: Call, frame: Frame) -> None:
    """A `*` argument, or any that follows one of unknown length."""
    value = evaluate(argument.value if isinstance(argument, ast.Starred) else argument, frame)
    frame.interpreter.place = (frame.unit, argument)
    value = value.iterated(frame.interpreter) if isinstance(argument, ast.Starred) else value
    if not call.spread and (members := in_order(value)) is not None:
        call.positional += map(Binding, members)
        return
    call.spread = call.spread or value.unknown(PythonOrigin.RUN_TIME(spelled(argument)), call.span)
    call.escape(value.any_member(frame.interpreter) if isinstance(argument, ast.Starred) else value)


def _execute(node: ast.Call, frame: Frame) -> AbstractValue:
    """`exec` and `eval`. An expression can change objects, but only statements set variables."""
    call = call_of(node, frame)
    why = call.unknown(PythonOrigin.CHANGED(call.callee))
    scopes = [] if isinstance(call.get(1), DictValue) else [frame.scope, frame.scope.module]
    text = constant_of(call.get(0))
    parsed = parse_statements(text.strip()) if isinstance(text, str) and call.callee == "eval" else None
    if parsed and scopes:
        give_up(parsed[0], frame, why)
        scopes = []
    for scope in scopes:
        invalidate(list(scope.slots.values()) if call.callee == "eval" else scope.invalidate_keys(why), why)
    return call.out_of_sight(call.callee)


def _locals(node: ast.Call, frame: Frame) -> AbstractValue | None:
    """A function's are a copy."""
    scope = frame.scope
    if node.args:
        return None
    if scope.is_class or not scope.parent:
        return Namespace(scope)
    return DictValue(frame.interpreter, {name: Binding(value) for name, value in scope.slots.items()})


def _super(node: ast.Call, frame: Frame) -> AbstractValue | None:
    given: list[Any] = [evaluate(argument, frame) for argument in node.args] or list(frame.method or ())
    return Super(*given) if len(given) == 2 and isinstance(given[0], Class) else None


_OF_THE_FRAME: dict[str, Callable[[ast.Call, Frame], AbstractValue | None]] = {
    "builtins.eval": _execute,
    "builtins.exec": _execute,
    "builtins.super": _super,
    "builtins.globals": lambda node, frame: Namespace(frame.scope.module),
    "builtins.locals": _locals,
    "builtins.vars": _locals,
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
        owner.set_attribute(frame.mangled(target.attr), entry, frame.interpreter)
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
    value = value.iterated(interpreter)
    members = in_order(value)
    interpreter.risks += members is None or len(members) != count
    star = next((index for index, part in enumerate(target.elts) if isinstance(part, ast.Starred)), None)
    if members is not None and star is not None and len(members) >= count - 1:
        stop = len(members) - (count - star - 1)
        members = [*members[:star], SequenceValue(interpreter, members[star:stop]), *members[stop:]]
    elif star is not None or any(map(_is_not_indexed, options_of(value))):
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


def _is_not_indexed(value: AbstractValue) -> bool:
    return isinstance(value, DictValue | Const | Instance) or getattr(value, "kind", "") == "set"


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
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    ast.Lambda: make_function,
    ast.Call: _call,
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
