"""Follows statements. Each handler says whether the code after it is reached."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from steplint.python.analysis.effects import has_call
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter import operators
from steplint.python.interpreter.definitions import define_class, define_function
from steplint.python.interpreter.dependence import invalidate_dependents
from steplint.python.interpreter.exceptions import run_finals, run_try, run_with
from steplint.python.interpreter.expressions import assign, chosen_by, evaluate, is_provisional
from steplint.python.interpreter.flow import explore_unreachable, for_each, fork, while_true
from steplint.python.interpreter.imports import run_import, run_import_from
from steplint.python.interpreter.reachability import leads_to_run
from steplint.python.interpreter.scopes import Frame
from steplint.python.interpreter.skimming import give_up
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    EXIT,
    NONE,
    AbstractValue,
    Const,
    Union,
    Unknown,
    escape,
    invalidate,
    is_none,
    join,
    options_of,
    run_unknown_code,
)
from steplint.python.values.heap import ABSENT
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import MoreRunsAhead
from steplint.syntax.python.nodes import Magic
from steplint.syntax.python.parser import Unit


def run_block(body: list[ast.stmt], frame: Frame) -> bool:
    interpreter = frame.interpreter
    for index, node in enumerate(body):
        if interpreter.budget.exited_early:
            if leads_to_run(body[index:], frame.unit, frame.scope, interpreter):
                raise MoreRunsAhead
            return True
        interpreter.budget.steps += 1
        interpreter.observed.followed.add(node)
        goes_on = _HANDLERS.get(type(node), _unread)(node, frame)
        for hook in interpreter.heap.implicit:
            if hook in interpreter.heap.due:
                invalidate([hook], Unknown(PythonOrigin.CHANGED(hook.function.name), frame.unit.span(node)))
        if not goes_on:
            _look_into(body[index + 1 :], node.test if isinstance(node, ast.If) else None, frame)
            return False
    return True


def _unread(node: ast.stmt, frame: Frame) -> bool:
    give_up(node, frame, Unknown(PythonOrigin.CHANGED_BY(type(node).__name__), frame.unit.span(node)))
    return True


def _look_into(unreached: list[ast.stmt], test: ast.expr | None, frame: Frame) -> None:
    """A run that this one passes by is still shown, as it would be if `test` came out otherwise."""
    interpreter = frame.interpreter
    # Another file's unreached runs are that file's to show.
    if (
        not unreached
        or interpreter.budget.exhausted
        or interpreter.budget.is_aside
        or frame.unit.source.path != interpreter.document.path
    ):
        return
    if not leads_to_run(unreached, frame.unit, frame.scope, interpreter):
        return

    def path(inner: Frame) -> None:
        if test:
            invalidate_dependents(test, inner)
        run_block(unreached, inner)

    explore_unreachable(frame, path)


def _expression(node: ast.Expr, frame: Frame) -> bool:
    if isinstance(node.value, Magic):
        frame.interpreter.walkers.run_magic(node.value, frame)
        return True
    return isinstance(node.value, ast.Constant) or evaluate(node.value, frame) is not EXIT


def _assign(node: ast.Assign, frame: Frame) -> bool:
    value = evaluate(node.value, frame)
    for target in node.targets:
        assign(target, value, node.value, frame)
    return True


def _annotated(node: ast.AnnAssign, frame: Frame) -> bool:
    if isinstance(node.annotation, ast.Call):
        evaluate(node.annotation, frame)
    if node.value:
        assign(node.target, evaluate(node.value, frame), node.value, frame)
    return True


def _augmented(node: ast.AugAssign, frame: Frame) -> bool:
    if not isinstance(node.target, ast.Name) and has_call(node.target, frame.unit):  # it would be made twice
        return _unread(node, frame)
    old, other = evaluate(node.target, frame), evaluate(node.value, frame)
    interpreter, symbol = frame.interpreter, operators.SYMBOLS[type(node.op)]
    interpreter.place = (frame.unit, node)
    if isinstance(old, SequenceValue) and old.kind == "list" and symbol == "+":
        old.extend(other, interpreter)
    elif isinstance(old, DictValue) and symbol == "|":
        old.update(other, interpreter)
    else:
        new = operators.binary(symbol, old, other, interpreter)
        if not all(isinstance(option, Const) or hasattr(option, "text") for option in options_of(old)):
            why = Unknown(PythonOrigin.CHANGED_BY(f"{symbol}="), interpreter.span)
            run_unknown_code([old], why, interpreter)
        assign(node.target, new, None, frame)
    return True


def _delete(node: ast.Delete, frame: Frame) -> bool:
    for target in node.targets:
        if isinstance(target, ast.Name):
            frame.scope.bind(target.id, ABSENT)
        elif isinstance(target, ast.Subscript):
            owner, index = evaluate(target.value, frame), evaluate(target.slice, frame)
            frame.interpreter.place = (frame.unit, target)
            owner.remove(index, frame.interpreter)
        else:
            give_up(node, frame, Unknown(PythonOrigin.DELETED(), frame.unit.span(target)))
    return True


def _if(node: ast.If, frame: Frame) -> bool:
    test = evaluate(node.test, frame)
    if (truth := test.truth()) is None:
        sides = [lambda: _side(node, True, frame), lambda: _side(node, False, frame)]
        return fork(frame, sides, frame.unit.span(node.test))
    taken, passed = (node.body, node.orelse) if truth else (node.orelse, node.body)
    _look_into(passed, node.test, frame)
    exits = frame.exits
    goes_on = run_block(taken, frame)
    if is_provisional(test):
        _credit(test, node, frame)
    if goes_on or frame.exits != exits or frame.interpreter.heap.trace is not None:
        return goes_on
    # A check that stops the program on its defaults only means that the user will pass something else.
    if not isinstance(node.test, ast.BoolOp):  # of several checks in one, most are of sound settings
        invalidate_dependents(node.test, frame)
    return True


def _credit(test: AbstractValue, node: ast.If, frame: Frame) -> None:
    """What either side assigns directly rests on the condition."""
    for name in _assigned_directly(node, frame.unit):
        if isinstance(value := frame.scope.find(name), Const):
            frame.scope.bind(name, chosen_by(test, value))


@summary
def _assigned_directly(node: ast.If, _: Unit) -> list[str]:
    return [
        target.id
        for statement in (*node.body, *node.orelse)
        for target in getattr(statement, "targets", None) or [getattr(statement, "target", None)]
        if isinstance(target, ast.Name)
    ]


def _side(node: ast.If, holds: bool, frame: Frame) -> bool:
    _narrow(node.test, holds, frame)
    return run_block(node.body if holds else node.orelse, frame)


def _narrow(test: ast.expr, holds: bool, frame: Frame) -> None:
    """Within `if x:` or `if x is not None:`, drops the options of `x` that cannot get there."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, holds = test.operand, not holds
    with_none = isinstance(test, ast.Compare) and getattr(test.comparators[0], "value", 0) is None
    subject = test.left if isinstance(test, ast.Compare) and with_none else test
    if not (isinstance(subject, ast.Name) and isinstance(value := frame.scope.slots.get(subject.id), Union)):
        return
    if isinstance(test, ast.Compare):
        wants_none = isinstance(test.ops[0], ast.Is | ast.Eq) == holds
        kept = [
            option for option in value.options if (not option.present if wants_none else not is_none(option))
        ]
    else:
        kept = [option for option in value.options if option.truth() in (holds, None)]
    if kept:
        frame.scope.set(subject.id, join(kept, value.span))


def _match(node: ast.Match, frame: Frame, index: int = 0, subject: AbstractValue | None = None) -> bool:
    subject = subject or evaluate(node.subject, frame)
    if index == len(node.cases):
        return True
    case = node.cases[index]
    matches = _matches(case.pattern, subject, frame)
    if matches is not False and case.guard and (guard := evaluate(case.guard, frame).truth()) is not True:
        matches = guard
    paths = [lambda: run_block(case.body, frame), lambda: _match(node, frame, index + 1, subject)]
    if matches is None:
        return fork(frame, paths, frame.unit.span(node.subject))
    for passed in node.cases[index + 1 :] if matches else [case]:
        _look_into(passed.body, node.subject, frame)
    return paths[not matches]()


def _matches(pattern: ast.pattern, subject: AbstractValue, frame: Frame) -> bool | None:
    if isinstance(pattern, ast.MatchValue):
        return operators.equal(subject, evaluate(pattern.value, frame))
    if isinstance(pattern, ast.MatchOr):
        answers = {_matches(option, subject, frame) for option in pattern.patterns}
        return True if True in answers else None if None in answers else False
    if isinstance(pattern, ast.MatchAs) and pattern.pattern is None:
        if pattern.name:
            frame.scope.bind(pattern.name, subject)
        return True
    why = escape([subject], Unknown(PythonOrigin.PATTERN(), frame.unit.span(pattern)), frame.interpreter)
    for inner in ast.walk(pattern):
        if name := getattr(inner, "name", None) or getattr(inner, "rest", None):
            frame.scope.bind(name, why)
    return None


def _loop(follow: Callable[[Any, Frame], bool], node: ast.stmt, frame: Frame) -> bool:
    interpreter = frame.interpreter
    if interpreter.budget.is_aside or leads_to_run([node], frame.unit, frame.scope, interpreter):
        return follow(node, frame)
    return interpreter.budget.aside(lambda: follow(node, frame))


def _for(node: ast.For | ast.AsyncFor, frame: Frame) -> bool:
    entered = False

    def iteration(member: AbstractValue) -> bool:
        nonlocal entered
        entered = True
        assign(node.target, member, None, frame)
        return run_block(node.body, frame)

    iterable = evaluate(node.iter, frame)
    frame.interpreter.place = (frame.unit, node.iter)
    iterable = iterable.iterated(frame.interpreter)
    goes_on = for_each(
        frame, iterable, iteration, frame.interpreter.span, lambda: run_block(node.orelse, frame)
    )
    if not entered:
        _look_into(node.body, None, frame)
    return goes_on


def _while(node: ast.While, frame: Frame) -> bool:
    return while_true(
        frame,
        lambda: evaluate(node.test, frame).truth(),
        lambda: run_block(node.body, frame),
        frame.unit.span(node.test),
        lambda: run_block(node.orelse, frame),
    )


def _break(node: ast.Break | ast.Continue, frame: Frame) -> bool:
    if frame.loop and not run_finals(frame, frame.loop.finals):
        return False
    frame.exits += 1
    if (loop := frame.loop) and isinstance(node, ast.Break):
        loop.breaks.append(frame.interpreter.heap.changes(loop.mark))
    elif loop:
        loop.continues.append(frame.interpreter.heap.changes(loop.iteration_mark))
    return False


def _return(node: ast.Return, frame: Frame) -> bool:
    value = evaluate(node.value, frame) if node.value else NONE
    if not run_finals(frame, 0):
        return False
    frame.exits += 1
    frame.returns.append((value, frame.interpreter.heap.changes(frame.mark) if frame.forks else None))
    return False


def _raise(node: ast.Raise, frame: Frame) -> bool:
    """What is raised only matters where it can be caught."""
    frame.interpreter.risks += 1
    if node.exc and frame.interpreter.heap.trace is not None:
        why = Unknown(PythonOrigin.CHANGED_BY("except"), frame.unit.span(node))
        raised = evaluate(node.exc, frame)
        escape([raised, *getattr(raised, "args", ())], why, frame.interpreter)
    return False


def _assert(node: ast.Assert, frame: Frame) -> bool:
    """One that fails on the defaults only means that the user will pass something else."""
    frame.interpreter.risks += not evaluate(node.test, frame).truth()
    return True


def _global(node: ast.Global | ast.Nonlocal, frame: Frame) -> bool:
    scope = frame.scope
    for name in node.names:
        outer = scope.parent.owner(name) if isinstance(node, ast.Nonlocal) and scope.parent else None
        scope.outer_names[name] = outer or scope.module
    return True


_HANDLERS: dict[type, Callable[[Any, Frame], bool]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.Match: _match,
    ast.While: partial(_loop, _while),
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Pass: lambda node, frame: True,
    ast.Assert: _assert,
    ast.Import: run_import,
    ast.ImportFrom: run_import_from,
    ast.ClassDef: define_class,
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), define_function),
    **dict.fromkeys((ast.For, ast.AsyncFor), partial(_loop, _for)),
    **dict.fromkeys((ast.Break, ast.Continue), _break),
    **dict.fromkeys((ast.With, ast.AsyncWith), run_with),
    **dict.fromkeys((ast.Try, getattr(ast, "TryStar", ast.Try)), partial(run_try, look_into=_look_into)),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _global),
}
