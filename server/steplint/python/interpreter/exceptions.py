"""`try` and `with`. Where an exception is caught, a slot may hold anything that it held in the body."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from steplint.python.interpreter.expressions import assign, evaluate
from steplint.python.interpreter.external import ExternalResult
from steplint.python.interpreter.flow import Path, fork
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.interpreter.skimming import give_up
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, AbstractValue, Call, Unknown, join_slots, options_of
from steplint.python.values.heap import ABSENT, HeapObject, Write
from steplint.syntax.python.nodes import spelled
from steplint.text.span import Span


def run_try(node: ast.Try, frame: Frame, look_into: Callable[[list[ast.stmt], None, Frame], None]) -> bool:
    interpreter, span = frame.interpreter, frame.unit.span(node.handlers[0] if node.handlers else node)
    run_block, entered = interpreter.walkers.run_block, set()

    def handle(handler: ast.ExceptHandler) -> bool:
        entered.add(handler)
        if isinstance(handler.type, ast.Call):
            evaluate(handler.type, frame)
        if handler.name:
            frame.scope.bind(handler.name, Unknown(PythonOrigin.RUN_TIME(handler.name), span))
        return run_block(handler.body, frame)

    def final() -> bool:
        if not interpreter.budget.exhausted:
            return run_block(node.finalbody, frame)
        for statement in node.finalbody:
            give_up(statement, frame, Unknown(PythonOrigin.EFFORT(), span))
        return True

    def guarded() -> bool:
        handlers = [partial(handle, handler) for handler in node.handlers]
        return _catching(
            frame,
            partial(run_block, node.body, frame),
            partial(run_block, node.orelse, frame),
            handlers,
            span,
        )

    goes_on = (
        _finishing(frame, guarded, final, lambda: final() and False, span) if node.finalbody else guarded()
    )
    for handler in node.handlers:
        if handler not in entered:
            look_into(handler.body, None, frame)
    return goes_on


def run_with(node: ast.With | ast.AsyncWith, frame: Frame, index: int = 0) -> bool:
    interpreter = frame.interpreter
    if index == len(node.items):
        return interpreter.walkers.run_block(node.body, frame)
    item, body = node.items[index], partial(run_with, node, frame, index + 1)
    manager = evaluate(item.context_expr, frame)
    call = Call(interpreter, frame.unit.span(item.context_expr), [], {})
    call.callee = spelled(item.context_expr).removesuffix("()")

    def invoke(name: str, *args: AbstractValue) -> AbstractValue:
        interpreter.place = (frame.unit, item.context_expr)
        prefix = "a" * isinstance(node, ast.AsyncWith)
        return call.invoke(manager.attribute(f"__{prefix}{name}__", interpreter), *args)

    is_plain = all(_is_plain_manager(option, frame) for option in options_of(manager))
    entered = manager if is_plain else invoke("enter")
    if item.optional_vars:
        assign(item.optional_vars, entered, None, frame)
    if is_plain:
        return body()
    error = call.unknown(PythonOrigin.RUN_TIME("the exception"))
    return _finishing(
        frame,
        body,
        lambda: bool(invoke("exit", NONE, NONE, NONE)),
        lambda: invoke("exit", error, error, error).truth() is not False,
        call.span,
    )


def _is_plain_manager(manager: AbstractValue, frame: Frame) -> bool:
    is_listed = isinstance(manager, ExternalResult) and frame.interpreter.models.is_pure(
        f"{manager.path}.__enter__"
    )
    return is_listed or manager.is_context_manager


def run_finals(frame: Frame, outside: int) -> bool:
    """On the way out by `return`, `break` or `continue`. Says whether it gets through them."""
    finals = frame.finals
    try:
        for index in reversed(range(outside, len(finals))):
            frame.finals = finals[:index]
            if not finals[index]():
                return False
        return True
    finally:
        frame.finals = finals


def _finishing(frame: Frame, body: Path, final: Path, on_error: Path, span: Span) -> bool:
    """`final` follows `body` however it is left, except by an exception."""

    def guarded() -> bool:
        frame.finals.append(final)
        try:
            return body()
        finally:
            frame.finals.pop()

    return _catching(frame, guarded, final, [on_error], span)


def _catching(frame: Frame, body: Path, after: Path, handlers: Sequence[Path], span: Span) -> bool:
    interpreter, heap = frame.interpreter, frame.interpreter.heap
    writes: list[Write] = []
    may_have_raised, made = False, len(heap.stores)

    def attempt() -> bool:
        nonlocal may_have_raised
        outer, heap.trace, risks, exits = heap.trace, writes, interpreter.risks, frame.exits
        try:
            goes_on = body()
        finally:
            heap.trace = outer
            if outer is not None:
                outer += writes
        may_have_raised = interpreter.risks > risks or (not goes_on and frame.exits == exits)
        return goes_on and after()

    def handle(handler: Path) -> bool:
        if may_have_raised:
            _as_at_any_time(writes, set(heap.stores[made:]), span)
        return may_have_raised and handler()

    return fork(frame, [attempt, *(partial(handle, handler) for handler in handlers)], span)


def _as_at_any_time(writes: list[Write], new: set[HeapObject], span: Span) -> None:
    held: dict[tuple[HeapObject, Any], list[Any]] = {}
    for store, key, value in writes:
        if not (store in new and isinstance(store, Scope)):
            held.setdefault((store, key), []).append(value)
    for store in new.intersection(store for store, _ in held):
        store.heap.adopt(store)
    for (store, key), values in held.items():
        if any(value is not ABSENT for value in values):
            store.set(key, join_slots(values[store in new and values[0] is ABSENT :], span))
