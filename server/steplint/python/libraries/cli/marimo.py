"""marimo's notebooks: scripts whose cells are functions that share their variables."""

import ast

from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import NONE, AbstractValue, Call, Native
from steplint.python.values.state import Interpreter


class _App(AbstractValue):
    """A cell runs as soon as the variables that it takes are defined."""

    def __init__(self, call: Call) -> None:
        self.waiting: list[Function] = []

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "run":
            while self.waiting:
                self._run(self.waiting[0], call.interpreter)
            return NONE
        if not call.positional:
            return Native(lambda inner: self.method(name, inner))
        if name == "cell" and isinstance(cell := call.get(0), Function):
            self.waiting.append(cell)
            while ready := next(filter(_is_ready, self.waiting), None):
                self._run(ready, call.interpreter)
        return call.get(0)

    def _run(self, cell: Function, interpreter: Interpreter) -> None:
        self.waiting.remove(cell)
        cell.called = True
        body = [statement for statement in cell.body if not isinstance(statement, ast.Return)]
        interpreter.walkers.run_block(body, Frame(interpreter, cell.scope, cell.unit))


def _is_ready(cell: Function) -> bool:
    return all(parameter.arg in cell.scope.slots for parameter in cell.parameters)


FUNCTIONS: dict[str, Behaviour] = {"marimo.App": _App}
