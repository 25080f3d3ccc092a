"""marimo's notebooks: scripts whose cells are functions that share their variables."""

from __future__ import annotations

import ast
from collections.abc import Callable

from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame
from steplint.python.interpreter.state import World
from steplint.python.values.base import NONE, Native, Thing
from steplint.python.values.calls import Call


class _App(Thing):
    """A cell runs as soon as the variables that it takes are defined."""

    def __init__(self, call: Call) -> None:
        self.waiting: list[Function] = []

    def method(self, name: str, call: Call) -> Thing:
        if name == "run":
            while self.waiting:
                self._run(self.waiting[0], call.world)
            return NONE
        if not call.positional:
            return Native(lambda inner: self.method(name, inner))
        if name == "cell" and isinstance(cell := call.get(0), Function):
            self.waiting.append(cell)
            while ready := next(filter(_is_ready, self.waiting), None):
                self._run(ready, call.world)
        return call.get(0)

    def _run(self, cell: Function, world: World) -> None:
        self.waiting.remove(cell)
        cell.called = True
        world.followed.update(cell.body)
        body = [statement for statement in cell.body if not isinstance(statement, ast.Return)]
        world.run_block(body, Frame(world, cell.scope, cell.unit))


def _is_ready(cell: Function) -> bool:
    return all(parameter.arg in cell.scope.cells for parameter in cell.parameters)


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {"marimo.App": _App}
