"""What would be different if a condition had come out otherwise.

Variables, attributes and keys are matched by their names alone, wherever they are. So `args.mode` stands for
`self.config["mode"]` too, which at worst leaves more unknown.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from steplint.model.arguments import Syntax
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.imports import Module
from steplint.python.interpreter.scopes import Deferred, Frame, Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Const, Unknown
from steplint.python.values.mappings import holder_of
from steplint.python.values.state import MAX_STEPS
from steplint.syntax.python.parser import Unit

LOOKS_IN_A_STEP = 20  # of effort, at a statement or an object

Route = tuple[str, ...]  # a variable, then attributes or keys, as in `self.config["train"].get("epochs")`


class _Flow(NamedTuple):
    reads: frozenset[str]  # `f()` is what any function or method of that name returns
    writes: frozenset[Route]


def invalidate_dependents(test: ast.expr, frame: Frame) -> None:
    """Makes unknown the settings behind `test`, and what they have chosen or gone into so far."""
    interpreter, span = frame.interpreter, frame.unit.span(test)
    if interpreter.budget.steps > MAX_STEPS or not (settings := set(_settings_in(test, frame.scope))):
        return
    interpreter.budget.steps += (
        len(interpreter.observed.followed) + len(interpreter.heap.stores)
    ) // LOOKS_IN_A_STEP
    flows = {node: _flow_of(node, frame.unit) for node in interpreter.observed.followed}
    tested = {route[-1] for route in settings}
    for node, flow in flows.items():
        if isinstance(node, ast.Assign) and any(route[-1] in tested for route in flow.writes):
            settings.update(_settings_in(node.value, frame.scope))
    dependents = _dependents(settings, flows, test)
    interpreter.budget.steps += len(dependents)

    follows = Unknown(PythonOrigin.FOLLOWS_UNREACHED(), span)
    reasons = dict.fromkeys((route[-1] for route in dependents), follows)
    reasons |= dict.fromkeys(tested, Unknown(PythonOrigin.UNREACHED(), span))
    for *way, last in sorted(dependents):
        if way and (entries := holder_of(_at(way, frame.scope))) and last not in entries.store.slots:
            entries.store.set(last, Binding(follows, Syntax.ASSIGNMENT, optional=True))
    for store in interpreter.heap.stores:
        for name in sorted(reasons.keys() & store.slots.keys()):
            old = store.slots[name]
            if isinstance(old, Binding) and not _is_kept(old.value):
                store.set(name, old.holding(reasons[name]))
            elif isinstance(store, Scope) and not _is_kept(old):
                store.set(name, reasons[name])


def _is_kept(value: AbstractValue) -> bool:
    """Code must stay within reach, and an arguments object is a run of its own."""
    return value.is_run or isinstance(value, Function | Class | Module | ExternalName | Deferred)


def _settings_in(expression: ast.expr, scope: Scope) -> Iterator[Route]:
    """What `get` looks for is a setting even where it is absent."""
    for node in ast.walk(expression):
        route = _route(node)
        if route and (isinstance(node, ast.Call) or isinstance(_at(route, scope), Const)):
            yield route


def _dependents(settings: set[Route], flows: Mapping[ast.stmt, _Flow], test: ast.expr) -> set[Route]:
    readers = defaultdict(list)
    for node, flow in flows.items():
        for name in flow.reads if flow.writes else ():
            readers[name].append(node)
    holders = {name for route in settings for name in route[:-1]}
    dependents, waiting, seen = set(settings), list(settings), set[ast.stmt]()
    while waiting:
        for node in set(readers.pop(waiting.pop()[-1], ())) - seen:
            seen.add(node)
            # Of a statement around the test, only the side that is now explored will have run.
            if isinstance(node, ast.Assign) or test not in ast.walk(node):
                new = [route for route in flows[node].writes if route[-1] not in holders]
                waiting += new
                dependents.update(new)
    return dependents


@summary
def _flow_of(node: Any, _: Unit) -> _Flow:
    if isinstance(node, ast.FunctionDef):
        return _Flow(_reads(node.body), frozenset({(f"{node.name}()",)}))
    heads = [head for part in ("test", "subject", "iter", "value") if (head := getattr(node, part, None))]
    inner = ast.walk(node) if heads else ()
    stores = (each for each in inner if isinstance(getattr(each, "ctx", None), ast.Store))
    return _Flow(_reads(heads), frozenset(filter(None, map(_route, stores))))


def _reads(roots: Iterable[ast.AST]) -> frozenset[str]:
    nodes = [node for root in roots for node in ast.walk(root)]
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    return frozenset(route[-1] + "()" * (node in callees) for node in nodes if (route := _route(node)))


def _route(node: ast.AST) -> Route:
    """Empty for any other expression."""
    match node:
        case ast.Name():
            return (node.id,)
        case (
            ast.Attribute(owner, step)
            | ast.Subscript(owner, ast.Constant(str(step)))
            | ast.Call(ast.Attribute(owner, "get" | "getenv"), [ast.Constant(str(step)), *_])
        ):
            return (*(_route(owner) or ("",)), step)
    return ()


def _at(route: Iterable[str], scope: Scope) -> AbstractValue | None:
    first, *steps = route
    value = scope.find(first)
    for step in steps:
        holder = value.scope if isinstance(value, Module) else holder_of(value)
        value = holder.find(step) if holder else None
    return value
