"""`def` and `class` statements, with their decorators."""

from __future__ import annotations

import ast

from steplint.model.arguments import Syntax
from steplint.python.analysis.summaries import text_of
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.expressions import add_keywords, evaluate, make_function
from steplint.python.interpreter.external import ExternalName, ExternalResult, call_external
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Const, Method, Union, run_unknown_code
from steplint.python.values.heap import HeapObject
from steplint.syntax.python.nodes import spelled

_BINDINGS = {
    "builtins.staticmethod": "staticmethod",
    "builtins.classmethod": "classmethod",
    "builtins.property": "property",
    "functools.cached_property": "cached_property",
}
_CACHES = ("functools.cache", "functools.lru_cache")


def define_function(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> bool:
    function = make_function(node, frame)
    frame.interpreter.observed.defined.setdefault(node.name, []).append(function)
    if frame.unit.source.path == frame.interpreter.document.path:
        frame.interpreter.observed.functions.append(function)
    frame.scope.bind(node.name, _decorated(function, node.decorator_list, frame))
    return True


def define_class(node: ast.ClassDef, frame: Frame) -> bool:
    bases = [evaluate(base, frame) for base in node.bases]
    options = Call(frame.interpreter, frame.unit.span(node), [], {})
    add_keywords(options, node.keywords, frame)
    inner = frame.inner(Scope(frame.interpreter, frame.scope, is_class=True))
    inner.class_name = node.name
    frame.interpreter.walkers.run_block(node.body, inner)
    entries = {
        inner.mangled(name): Binding(value, Syntax.ASSIGNMENT) for name, value in inner.scope.slots.items()
    }
    annotations = {}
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
    _run_hooks(made, options)
    frame.scope.bind(node.name, _decorated(made, node.decorator_list, frame))
    return True


def _run_hooks(made: Class, call: Call) -> None:
    """What Python calls when it has made a class. `call` has the keywords among the bases."""
    metaclass = call.keywords.pop("metaclass", None)
    for name, entry in made.attributes.entries.items():
        if (
            isinstance(owner := entry.value, Instance)
            and owner.of
            and (hook := owner.of.lookup("__set_name__"))
        ):
            call.invoke(hook, owner, made, Const(name))
    if hook := made.lookup("__init_subclass__", made):
        hook.call(call.with_arguments([Binding(made)]))
    if model := made.inherited(".__init_subclass__"):
        call_external(model, call, made)
    metaclasses = (
        [metaclass.value] if metaclass and getattr(metaclass.value, "name", "") != "abc.ABCMeta" else []
    )
    if metaclasses or any(ancestor.tampered for ancestor in made.own_ancestors):
        made.tampered = call.unknown(PythonOrigin.METACLASS(made.name))
        run_unknown_code([made, *metaclasses], made.tampered, call.interpreter)


def _decorated(value: AbstractValue, decorators: list[ast.expr], frame: Frame) -> AbstractValue:
    for node, decorator in reversed([(node, evaluate(node, frame)) for node in decorators]):
        name = _name_of(decorator)
        if isinstance(value, Function) and name in _BINDINGS:
            value.binding = _BINDINGS[name]
        elif isinstance(value, Function) and name in _CACHES:
            value.cache = HeapObject(frame.interpreter.heap)
        elif isinstance(decorator, Method) and isinstance(decorator.owner, Function):
            if decorator.name == "setter":
                decorator.owner.setter = value
            value = decorator.owner
        elif name != "contextlib.contextmanager":  # a generator's result is unknown code anyway
            value = _applied(decorator, value, node, frame)
    return value


def _name_of(decorator: AbstractValue) -> str:
    return decorator.name if isinstance(decorator, ExternalName | ExternalResult) else ""


def _applied(decorator: AbstractValue, value: AbstractValue, node: ast.expr, frame: Frame) -> AbstractValue:
    """What an unknown decorator is given stays in sight, for the runs that are written in it."""
    frame.interpreter.place = (frame.unit, node)
    call = Call(frame.interpreter, frame.unit.span(node), [], {})
    call.callee = spelled(node).removesuffix("()")
    result = call.invoke(decorator, value)
    if not result.may_raise or isinstance(result, Union) or not isinstance(value, Function | Class):
        return result
    why = call.unknown(PythonOrigin.DECORATED(call.callee, value.name))
    if isinstance(value, Function):
        value.intercepted = why
    else:
        value.tampered = why
    return value
