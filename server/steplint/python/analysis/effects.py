"""What code could do, judged from its text alone, for when it is not followed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from steplint.python.analysis.summaries import summary

if TYPE_CHECKING:
    from steplint.syntax.python.parser import Unit

_MUTATORS = frozenset(
    ("append", "extend", "insert", "pop", "remove", "clear", "update", "setdefault", "popitem", "add", "sort")
)
_CALLED = re.compile(r"\((?: *)(\w+)")  # on reversed text, so that a match can start at a bracket


class Passed(NamedTuple):
    callee: str
    slot: int | str | None  # the argument's position or keyword; None in a call with `*` or `**`
    name: str
    part: str  # the `b` of `name.b` or `name["b"]`, or empty


class Effects(NamedTuple):
    assigned: set[str]
    declared: set[str]  # as `global` or `nonlocal`
    mutated: set[str]  # names of objects that are changed in place
    invoked: set[str]  # names of objects whose other methods are called
    passed: set[Passed]
    stored: set[str]  # names whose objects themselves are assigned to something
    attributes: set[str]  # that are assigned, on any object


@summary
def effects_of(root: ast.AST, _: Unit) -> Effects:
    effects = Effects(set(), set(), set(), set(), set(), set(), set())
    aliases: list[tuple[str, str]] = []
    for node in ast.walk(root):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                effects.assigned.add(node.id)
        elif isinstance(node, ast.Attribute | ast.Subscript):
            if not isinstance(node.ctx, ast.Load):
                effects.attributes.add(getattr(node, "attr", ""))
                effects.mutated.add(_root(node))
        elif isinstance(node, ast.Call):
            _scan_call(node, effects)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            effects.declared.update(node.names)
        elif isinstance(node, ast.Assign):
            effects.stored.add(getattr(node.value, "id", ""))
            aliases += [
                (target.id, _root(node.value)) for target in node.targets if isinstance(target, ast.Name)
            ]
        elif isinstance(node, ast.For):
            aliases.append((_root(node.target), _root(node.iter)))
    for alias, original in reversed(aliases):
        if alias in effects.mutated:
            effects.mutated.add(original)
    return effects


def _scan_call(node: ast.Call, effects: Effects) -> None:
    if isinstance(node.func, ast.Attribute):
        (effects.mutated if node.func.attr in _MUTATORS else effects.invoked).add(_root(node.func))
    elif isinstance(node.func, ast.Name):
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        slots: list[int | str | None] = [*range(len(node.args)), *(keyword.arg for keyword in node.keywords)]
        spread = any(isinstance(argument, ast.Starred) for argument in node.args)
        effects.passed.update(
            Passed(node.func.id, None if spread else slot, _root(argument), _part(argument))
            for slot, argument in zip(slots, given, strict=True)
        )
        if node.func.id in ("setattr", "delattr"):
            effects.mutated.update(map(_root, given[:1]))


def _part(node: ast.expr) -> str:
    if not (isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)):
        return ""
    if isinstance(node, ast.Attribute):
        return node.attr
    return (
        node.slice.value if isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str) else ""
    )


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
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
