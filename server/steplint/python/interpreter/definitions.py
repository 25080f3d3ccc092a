"""`def` and `class` statements, with their decorators."""

from __future__ import annotations

import ast

from steplint.model.arguments import Syntax
from steplint.python.analysis.summaries import text_of
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.expressions import evaluate, make_function
from steplint.python.interpreter.external import External
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.libraries.registry import function_named
from steplint.python.values.base import Method, Thing, Unknown
from steplint.python.values.calls import Call, Entry
from steplint.python.values.heap import Store

_BINDINGS = {
    "builtins.staticmethod": "staticmethod",
    "builtins.classmethod": "classmethod",
    "builtins.property": "property",
    "functools.cached_property": "property",
}
_CACHES = ("functools.cache", "functools.lru_cache")


def define_function(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> bool:
    function = make_function(node, frame)
    frame.world.defined.setdefault(node.name, []).append(function)
    if frame.unit.source.path == frame.world.document.path:
        frame.world.functions.append(function)
    frame.scope.bind(node.name, _decorated(function, node.decorator_list, frame))
    return True


def define_class(node: ast.ClassDef, frame: Frame) -> bool:
    bases = [evaluate(base, frame) for base in node.bases]
    inner = frame.inner(Scope(frame.world, frame.scope, is_class=True))
    frame.world.run_block(node.body, inner)
    entries = {name: Entry(thing, Syntax.ASSIGNMENT) for name, thing in inner.scope.cells.items()}
    annotations = {}
    frame.world.followed.update(node.body)
    for statement in node.body:
        if not isinstance(statement, ast.Assign | ast.AnnAssign):
            continue
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        if not isinstance(target, ast.Name):
            continue
        if target.id in entries and statement.value:
            key, text = frame.unit.span(target), frame.unit.span(statement.value)
            entries[target.id] = Entry(entries[target.id].thing, Syntax.ASSIGNMENT, key, text)
        if isinstance(statement, ast.AnnAssign):
            annotation = text_of(statement.annotation, frame.unit)
            if "ClassVar" not in annotation:
                annotations[target.id] = annotation
    made = Class(frame.world, node.name, bases, entries, annotations)
    made.scope = frame.scope
    frame.scope.bind(node.name, _decorated(made, node.decorator_list, frame))
    return True


def _decorated(thing: Thing, decorators: list[ast.expr], frame: Frame) -> Thing:
    for node, decorator in reversed([(node, evaluate(node, frame)) for node in decorators]):
        span = frame.unit.span(node)
        if isinstance(decorator, External) and decorator.name in _BINDINGS and isinstance(thing, Function):
            thing.binding = _BINDINGS[decorator.name]
            if decorator.name.endswith("cached_property"):
                thing.cache = Store(frame.world.heap)
        elif getattr(decorator, "name", "") in _CACHES and isinstance(thing, Function):
            thing.cache = Store(frame.world.heap)
        elif isinstance(decorator, Method) and isinstance(decorator.owner, Function):
            thing = decorator.owner  # a property's setter, which `Instance` does not follow
        elif _is_followed(decorator):
            frame.world.place = (frame.unit, node)
            thing = Call(frame.world, span, [], {}).invoke(decorator, thing)
        elif isinstance(thing, Function) and not decorator.unknown("").harmless:
            thing.intercepted = Unknown(f"a decorator may supply the parameters of {thing.name}()", span)
    return thing


def _is_followed(decorator: Thing) -> bool:
    """A library's decorator that steplint does not know is taken to leave the function as it is."""
    if isinstance(decorator, External):
        return function_named(decorator.name) is not None
    return isinstance(decorator, Method) or not decorator.vague
