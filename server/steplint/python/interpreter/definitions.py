"""`def` and `class` statements, with their decorators."""

from __future__ import annotations

import ast

from steplint.model.arguments import Syntax
from steplint.python.analysis.summaries import text_of
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.expressions import evaluate, make_function
from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.libraries.registry import function_named
from steplint.python.values.base import AbstractValue, Method, Unknown
from steplint.python.values.calls import Binding, Call
from steplint.python.values.heap import HeapObject

_BINDINGS = {
    "builtins.staticmethod": "staticmethod",
    "builtins.classmethod": "classmethod",
    "builtins.property": "property",
    "functools.cached_property": "property",
}
_CACHES = ("functools.cache", "functools.lru_cache")


def define_function(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> bool:
    function = make_function(node, frame)
    frame.interpreter.defined.setdefault(node.name, []).append(function)
    if frame.unit.source.path == frame.interpreter.document.path:
        frame.interpreter.functions.append(function)
    frame.scope.bind(node.name, _decorated(function, node.decorator_list, frame))
    return True


def define_class(node: ast.ClassDef, frame: Frame) -> bool:
    bases = [evaluate(base, frame) for base in node.bases]
    inner = frame.inner(Scope(frame.interpreter, frame.scope, is_class=True))
    frame.interpreter.run_block(node.body, inner)
    entries = {name: Binding(value, Syntax.ASSIGNMENT) for name, value in inner.scope.slots.items()}
    annotations = {}
    frame.interpreter.followed.update(node.body)
    for statement in node.body:
        if not isinstance(statement, ast.Assign | ast.AnnAssign):
            continue
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if not isinstance(target, ast.Name):
            continue
        if target.id in entries and statement.value:
            key, text = frame.unit.span(target), frame.unit.span(statement.value)
            entries[target.id] = Binding(entries[target.id].value, Syntax.ASSIGNMENT, key, text)
        if isinstance(statement, ast.AnnAssign):
            annotation = text_of(statement.annotation, frame.unit)
            if "ClassVar" not in annotation:
                annotations[target.id] = annotation
    made = Class(frame.interpreter, node.name, bases, entries, annotations)
    made.scope = frame.scope
    frame.scope.bind(node.name, _decorated(made, node.decorator_list, frame))
    return True


def _decorated(value: AbstractValue, decorators: list[ast.expr], frame: Frame) -> AbstractValue:
    for node, decorator in reversed([(node, evaluate(node, frame)) for node in decorators]):
        span = frame.unit.span(node)
        if (
            isinstance(decorator, ExternalName)
            and decorator.name in _BINDINGS
            and isinstance(value, Function)
        ):
            value.binding = _BINDINGS[decorator.name]
            if decorator.name.endswith("cached_property"):
                value.cache = HeapObject(frame.interpreter.heap)
        elif getattr(decorator, "name", "") in _CACHES and isinstance(value, Function):
            value.cache = HeapObject(frame.interpreter.heap)
        elif isinstance(decorator, Method) and isinstance(decorator.owner, Function):
            value = decorator.owner  # a property's setter, which `Instance` does not follow
        elif _is_followed(decorator):
            frame.interpreter.place = (frame.unit, node)
            value = Call(frame.interpreter, span, [], {}).invoke(decorator, value)
        elif isinstance(value, Function) and not decorator.unknown("").pure:
            value.intercepted = Unknown(f"a decorator may supply the parameters of {value.name}()", span)
    return value


def _is_followed(decorator: AbstractValue) -> bool:
    """A library's decorator that steplint does not know is taken to leave the function as it is."""
    if isinstance(decorator, ExternalName):
        return function_named(decorator.name) is not None
    return isinstance(decorator, Method) or not decorator.may_raise
