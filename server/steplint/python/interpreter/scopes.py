"""Where names live, and the state of one running body of code."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from steplint.python.interpreter.external import ExternalName, external
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Const, Unknown, constant_of, escape
from steplint.python.values.heap import ABSENT, Changes, HeapObject
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit

_BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython"}


class Deferred(AbstractValue):
    """An imported name whose module is only read if the name is used."""

    __slots__ = ("_load", "_value")

    def __init__(self, load: Callable[[], AbstractValue]) -> None:
        self._load = load
        self._value: AbstractValue | None = None

    def value(self) -> AbstractValue:
        if self._value is None:
            self._value = Unknown(PythonOrigin.CYCLIC_IMPORT())
            self._value = self._load()
        return self._value


class Scope(HeapObject):
    __slots__ = ("is_class", "module", "outer_names", "parent", "stars")

    def __init__(self, interpreter: Interpreter, parent: Scope | None = None, is_class: bool = False) -> None:
        super().__init__(interpreter.heap)
        # A class's names are not visible from its methods.
        self.parent: Scope | None = parent.parent if parent and parent.is_class else parent
        self.module: Scope = parent.module if parent else self
        self.is_class: bool = is_class
        self.outer_names: dict[str, Scope] = {}  # declared `global` or `nonlocal`
        self.stars: list[str] = []  # libraries that `import *` was used on

    def dispose(self) -> None:
        super().dispose()
        del self.module

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self.outer_names.get(name, self)
        while scope and name not in scope.slots:
            scope = scope.parent
        return scope

    def find(self, name: str) -> AbstractValue | None:
        scope: Scope | None = self.outer_names.get(name, self) if self.outer_names else self
        while scope:
            if value := scope.slots.get(name):
                return value.value() if type(value) is Deferred else value
            scope = scope.parent
        return None

    def bind(self, name: str, value: AbstractValue) -> None:
        self.outer_names.get(name, self).set(name, value)

    def unbound(self, name: str, interpreter: Interpreter) -> AbstractValue:
        """A name that no statement in sight has bound."""
        if dotted := interpreter.models.qualify(name, self.module.stars):
            return external(dotted, interpreter)
        if name in _BUILTINS:
            return ExternalName("builtins").attribute(name, interpreter)
        return Unknown(PythonOrigin.UNDEFINED(name), interpreter.span)

    def invalidate_keys(self, why: Unknown) -> list[AbstractValue]:
        """Any variable may have been assigned. Classes, functions and imports are taken to stay."""
        values = list(self.slots.values())
        for name, value in list(self.slots.items()):
            is_data = isinstance(value, Const) or value.may_raise or hasattr(value, "store")
            if is_data and not isinstance(value, Unknown) and not name.startswith("__"):
                self.set(name, why)
        return values


class Namespace(AbstractValue):
    """What `globals()` gives."""

    __slots__ = ("scope",)

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        name = constant_of(key)
        found = self.scope.find(name) if isinstance(name, str) and name in self.scope.slots else None
        return found or super().item(key, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if isinstance(name := constant_of(key), str):
            self.scope.set(name, entry.value)
        else:
            why = Unknown(PythonOrigin.UNKNOWN_KEY(interpreter.subject), interpreter.span)
            escape([entry.value, *self.scope.invalidate_keys(why)], why, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("get", "pop"):
            found = self.item(call.get(0), call.interpreter)
            if name == "pop":
                self.remove(call.get(0), call.interpreter)
            return found
        if self.changed_by(name):
            return super().method(name, call)
        call.escape(*(self.held() if name != "keys" else ()))
        return call.pure()

    def remove(self, key: AbstractValue, interpreter: Interpreter) -> None:
        """If it is not known which variable is gone, that does not matter: code that read it would raise."""
        if isinstance(name := constant_of(key), str):
            self.scope.set(name, ABSENT)

    def held(self) -> Sequence[AbstractValue]:
        return list(self.scope.slots.values())

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        values = self.scope.invalidate_keys(why)
        self.scope.watch(self)
        self.scope.heap.settle(self, why)
        return values


class Loop:
    """The paths that left a loop, and those that left its present iteration."""

    __slots__ = ("breaks", "continues", "finals", "iteration_mark", "mark")

    def __init__(self, mark: int, finals: int) -> None:
        self.finals = finals  # how many of the frame's are outside it
        self.mark = self.iteration_mark = mark
        self.breaks: list[Changes] = []
        self.continues: list[Changes] = []


class Frame:
    def __init__(self, interpreter: Interpreter, scope: Scope, unit: Unit) -> None:
        self.interpreter = interpreter
        self.scope = scope
        self.unit = unit
        self.mark = interpreter.heap.mark()
        self.returns: list[tuple[AbstractValue, Changes | None]] = []  # None: the heap is as it stands
        self.forks = 0  # undecided branches and loops around the present statement
        self.exits = 0  # how many times a path returned, broke or continued
        self.loop: Loop | None = None
        self.finals: list[Callable[[], bool]] = []  # the `finally` and `with` around here
        self.method: tuple[Any, AbstractValue] | None = None  # the class and `self`, for `super()`
        self.class_name = ""  # around this code
        self.yields: AbstractValue | None = None  # a list, while a generator is being counted

    def inner(self, scope: Scope) -> Frame:
        frame = Frame(self.interpreter, scope, self.unit)
        frame.method, frame.class_name = self.method, self.class_name
        return frame

    def mangled(self, name: str) -> str:
        """Inside a class, `__name` is private to it."""
        is_private = self.class_name and name.startswith("__") and not name.endswith("__")
        return f"_{self.class_name.lstrip('_')}{name}" if is_private else name
