"""What code could do, judged from its text alone, for when it is not followed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steplint.python.analysis.summaries import summary
from steplint.syntax.python.parser import Unit

_CALLED = re.compile(r"\((?: *)(\w+)")  # on reversed text, so that a match can start at a bracket


Route = tuple[Any, ...]  # a name, then attributes, keys and the two steps below

ANY = None  # some item or member
RESULT = ...  # of calling it


class Invocation(NamedTuple):
    receivers: list[Route]
    method: str  # empty where the receiver itself is called
    arguments: list[tuple[int | str | None, list[Route]]]  # by position or keyword; None after `*` or `**`


@dataclass
class Effects:
    """Any use of a value that is not listed as something milder counts as giving it away."""

    assigned: set[str] = field(default_factory=set)  # in its own scope
    declared: set[str] = field(default_factory=set)  # as `global` or `nonlocal`
    aliases: dict[str, list[Route]] = field(default_factory=dict)  # what its variables may be
    read: set[Route] = field(default_factory=set)
    stores: set[Route] = field(default_factory=set)  # whose last step is set or deleted
    calls: list[Invocation] = field(default_factory=list)
    given_away: set[Route] = field(default_factory=set)

    @property
    def mutated(self) -> set[str]:
        """The names of the objects that it plainly changes in place."""
        changing = [route for call in self.calls if call.method in _MUTATORS for route in call.receivers]
        return {route[0] for route in (*self.stores, *changing)}


_MUTATORS = frozenset(
    ("append", "extend", "insert", "pop", "remove", "clear", "update", "setdefault", "popitem", "add", "sort")
)
_ONLY_READ = (
    ast.Compare,
    ast.UnaryOp,
    ast.JoinedStr,
    ast.FormattedValue,
    ast.Slice,
    ast.Expr,
    ast.If,
    ast.While,
    ast.Assert,
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


@summary
def effects_of(root: Any, _: Unit) -> Effects:
    """Of a function when it is called, and of any other node when it is run."""
    scan = _Scan()
    if isinstance(root, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        parts = root.body if isinstance(root.body, list) else [root.body]
    else:
        parts = [root]
    try:
        for part in parts:
            scan.give_away(part)
    except RecursionError:
        names = [node for node in ast.walk(root) if isinstance(node, ast.Name)]
        scan.effects.given_away.update((name.id,) for name in names)
        scan.effects.assigned.update(name.id for name in names if not isinstance(name.ctx, ast.Load))
    return scan.effects


class _Scan:
    def __init__(self) -> None:
        self.effects = Effects()
        self.nested = 0  # inside an inner scope, whose names hide nothing from the outer one

    def give_away(self, node: ast.AST) -> None:
        self.effects.given_away.update(self.visit(node))

    def visit(self, node: ast.AST) -> list[Route]:
        """Notes what the node does, and returns what its value may be."""
        match node:
            case ast.Name(name):
                return [(name,)]
            case ast.Constant():
                return []
            case ast.Attribute() | ast.Subscript():
                routes = self._steps(node)
                self.effects.read.update(routes)
                return routes
            case ast.Call():
                return self._call(node)
            case ast.NamedExpr(target, value):
                self._bind(target, routes := self.visit(value))
                return routes
            case ast.Starred(value):
                return _members(self.visit(value))
            case ast.BoolOp(_, values):
                return [route for value in values for route in self.visit(value)]
            case ast.IfExp(test, body, orelse):
                self.visit(test)
                return self.visit(body) + self.visit(orelse)
        self._run(node)
        return []

    def _run(self, node: ast.AST) -> None:
        """A statement, or an expression whose value is a new object."""
        match node:
            case ast.BinOp(left, _, right):
                self.effects.given_away.update(_members(self.visit(left) + self.visit(right)))
            case ast.Assign(_, value) | ast.AnnAssign(_, _, ast.expr() as value):
                routes = self.visit(value)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._bind(target, routes)
            case ast.AugAssign(target, _, value):
                self._bind(target, _members(self.visit(value)))
                self.give_away(target)
            case ast.Delete(targets):
                for target in targets:
                    self._bind(target, [])
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._loop(node)
            case ast.withitem(manager, target):
                self.effects.calls.append(Invocation(routes := self.visit(manager), "__enter__", []))
                if target:
                    self._bind(target, routes)
            case ast.Global(names) | ast.Nonlocal(names):
                self.effects.declared.update(names)
            case _:
                self._other(node)

    def _other(self, node: ast.AST) -> None:
        """Definitions, imports, handlers and patterns bind a name that is not a `Name` node."""
        name = getattr(node, "asname", None) or getattr(node, "name", None) or getattr(node, "rest", None)
        if isinstance(name, str) and not self.nested:
            self.effects.assigned.add(name.partition(".")[0])
        self.nested += isinstance(node, _SCOPES)
        for child in ast.iter_child_nodes(node):
            if isinstance(node, _ONLY_READ):
                self.visit(child)
            elif not isinstance(child, ast.expr_context | ast.arg):
                self.give_away(child)
        self.nested -= isinstance(node, _SCOPES)

    def _steps(self, node: ast.Attribute | ast.Subscript) -> list[Route]:
        step: object
        if isinstance(node, ast.Attribute):
            step = ANY if node.attr.startswith("__") and not node.attr.endswith("__") else node.attr
        else:
            self.visit(node.slice)
            step = _key(node.slice)
        return [(*route, step) for route in self.visit(node.value)]

    def _call(self, node: ast.Call) -> list[Route]:
        callee, method = (
            (node.func.value, node.func.attr) if isinstance(node.func, ast.Attribute) else (node.func, "")
        )
        receivers, given = self.visit(callee), [self.visit(argument) for argument in node.args]
        if getattr(node.func, "id", "") == "getattr" and len(given) > 1 and _key(node.args[1]) is not ANY:
            return [(*route, _key(node.args[1])) for route in given[0]] + given[-1]
        spread = any(isinstance(argument, ast.Starred) for argument in node.args)
        arguments: list[tuple[int | str | None, list[Route]]] = [
            (None if spread else index, routes) for index, routes in enumerate(given)
        ]
        for keyword in node.keywords:
            routes = self.visit(keyword.value)
            arguments.append((keyword.arg, routes if keyword.arg else _members(routes)))
        self.effects.calls.append(Invocation(receivers, method, arguments))
        if method == "get" and given:
            return [(*route, _key(node.args[0])) for route in receivers] + given[-1]
        if method in ("values", "items", "copy"):
            self.effects.given_away.update(_members(receivers))
        return [(*route, method, RESULT) if method else (*route, RESULT) for route in receivers]

    def _loop(self, node: ast.For | ast.AsyncFor | ast.comprehension) -> None:
        is_comprehension = isinstance(node, ast.comprehension)
        self.nested += is_comprehension
        match node.iter, node.target:
            case (
                ast.Call(ast.Attribute(source, "items"), []) | ast.Call(ast.Name("enumerate"), [source]),
                ast.Tuple([first, target]),
            ):
                self._bind(first, [])
            case (ast.Call(ast.Attribute(source, "values"), []), target) | (source, target):
                pass
        self._bind(target, routes := _members(self.visit(source)))
        self.effects.read.update(routes)
        self.nested -= is_comprehension
        for part in node.ifs if isinstance(node, ast.comprehension) else (*node.body, *node.orelse):
            self.visit(part)

    def _bind(self, target: ast.expr, routes: list[Route]) -> None:
        if isinstance(target, ast.Name):
            self.effects.aliases.setdefault(target.id, []).extend(routes)
            if not self.nested:
                self.effects.assigned.add(target.id)
        elif isinstance(target, ast.Attribute | ast.Subscript):
            self.effects.stores.update(self._steps(target))
            self.effects.given_away.update(routes)
        elif isinstance(target, ast.Starred):
            self._bind(target.value, [])
            self.effects.given_away.update(routes)
        else:
            for part in getattr(target, "elts", ()):
                self._bind(part, _members(routes))


def _members(routes: list[Route]) -> list[Route]:
    return [(*route, ANY) for route in routes]


def _key(node: ast.expr) -> object:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ANY


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def names_called_in(text: str) -> set[str]:
    """The last word of every callee, and some words that only look like one."""
    return {name[::-1] for name in _CALLED.findall(text[::-1])}


@summary
def names_called_by(node: ast.AST, unit: Unit) -> set[str]:
    return names_called_in(unit.lines(node))


def called_names(nodes: Iterable[Any], unit: Unit) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        names |= names_called_by(node, unit)
    return names


@summary
def has_call(node: ast.AST, _: Unit) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))


@summary
def returned_callees(function: ast.AST, _: Unit) -> set[str] | None:
    """The first names of the callees, if all that a function ever returns is what calls gave it."""
    nodes = list(ast.walk(function))
    returned = [node.value for node in nodes if isinstance(node, ast.Return)]
    returned += [function.body] if isinstance(function, ast.Lambda) else []
    assigned = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    values = [assigned.get(one.id) if isinstance(one, ast.Name) else one for one in returned]
    calls = [value for value in values if isinstance(value, ast.Call)]
    return {_root(call.func) for call in calls} if calls and len(calls) == len(values) else None


@summary
def returned_keys(function: ast.AST, _: Unit) -> list[str] | None:
    """The keys of a function's result, if it only ever returns dict displays with literal keys."""
    returns = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    keys = [key for value in returns for key in (value.keys if isinstance(value, ast.Dict) else [None])]
    texts = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
    return list(dict.fromkeys(texts)) if returns and len(texts) == len(keys) else None


@summary
def is_generator(function: ast.AST, unit: Unit) -> bool:
    """Whether it yields, not counting the functions inside it."""
    waiting = list(ast.iter_child_nodes(function)) if "yield" in unit.lines(function) else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            waiting.extend(ast.iter_child_nodes(node))
    return False
