"""Which code could lead to a run, so that only that is looked into where nothing reaches it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from steplint.python.analysis.effects import called_names, names_called_by
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Scope
from steplint.python.values.base import AbstractValue
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit

MAX_FUNCTIONS = 60  # that one question looks through, nearest first


def leads_to_run(nodes: Iterable[Any], unit: Unit, scope: Scope, interpreter: Interpreter) -> bool:
    seen: set[int] = set()
    sounds_like_a_run = interpreter.models.sounds_like_a_run
    waiting = [(called_names(nodes, unit), scope)]
    while waiting:
        names, scope = waiting.pop(0)
        if any(map(sounds_like_a_run, names)):
            return True
        for name in sorted(names):
            value = scope.find(name)
            if value is None and name not in interpreter.observed.defined:
                continue
            if value and is_run_class(value, interpreter):
                return True
            # A method, or a function of a module, is known only by its last name.
            for function in (value and _functions(value)) or interpreter.observed.defined.get(name, []):
                if id(function.node) not in seen and len(seen) < MAX_FUNCTIONS:
                    seen.add(id(function.node))
                    waiting.append((names_called_by(function.node, function.unit), function.scope))
    return False


def is_run_class(value: AbstractValue, interpreter: Interpreter) -> bool:
    if type(value) is ExternalName:
        return interpreter.models.run_class(value.name) is not None
    return type(value) is Class and value.is_run_class


def names_a_run(functions: list[Function], interpreter: Interpreter) -> bool:
    """Whether a run is written in any of these themselves, rather than in what they call."""
    scopes = {scope for function in functions for scope in (function.scope, function.scope.module)}
    aliases = {
        name for scope in scopes for name, value in scope.slots.items() if is_run_class(value, interpreter)
    }
    names = set[str]().union(*(names_called_by(function.node, function.unit) for function in functions))
    return bool(names & aliases) or any(map(interpreter.models.sounds_like_a_run, names))


def _functions(value: object) -> list[Function]:
    if isinstance(value, Class):
        return [method for _, method in value.methods()]
    return [value] if isinstance(value, Function) else []
