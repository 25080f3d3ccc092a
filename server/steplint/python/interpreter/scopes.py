"""Where names live, and the state of one running body of code."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from steplint.python.interpreter.external import ExternalName, external
from steplint.python.libraries.huggingface.classes import TRL_METHODS, library_class
from steplint.python.libraries.registry import function_named
from steplint.python.values.base import AbstractValue, Const, Unknown, constant_of
from steplint.python.values.calls import Binding, Call
from steplint.python.values.heap import ABSENT, Changes, HeapObject
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.classes import Class
    from steplint.python.interpreter.state import Interpreter
    from steplint.syntax.python.parser import Unit

_BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython"}


class Deferred(AbstractValue):
    """An imported name whose module is only read if the name is used."""

    __slots__ = ("_load", "_thing")

    def __init__(self, load: Callable[[], AbstractValue]) -> None:
        self._load = load
        self._thing: AbstractValue | None = None

    def value(self) -> AbstractValue:
        if self._thing is None:
            self._thing = Unknown("the import is cyclic, so it is not defined yet")
            self._thing = self._load()
        return self._thing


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
        self.slots.clear()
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
        for star in reversed(self.module.stars):
            if library_class(f"{star}.{name}") or function_named(f"{star}.{name}"):
                return ExternalName(f"{star}.{name}")
        if name in _BUILTINS:
            return ExternalName(f"builtins.{name}")
        # Code that is being written, or was pasted, often lacks its imports.
        if name in ("transformers", "os", "torch"):
            return external(name, interpreter)
        if library_class(f"transformers.{name}"):
            return ExternalName(f"transformers.{name}")
        if name.removesuffix("Config").removesuffix("Trainer") in TRL_METHODS - {name}:
            return ExternalName(f"trl.{name}")
        return Unknown(f"{name} is not defined in any code that steplint can see", interpreter.span)

    def invalidate_keys(self, why: Unknown) -> list[AbstractValue]:
        """Any variable may have been assigned. Classes, functions and imports are taken to stay."""
        values = list(self.slots.values())
        for name, value in list(self.slots.items()):
            if (isinstance(value, Const) or value.may_raise) and not name.startswith("__"):
                self.set(name, why)
        return values


class Namespace(AbstractValue):
    """What `globals()` and `locals()` give."""

    __slots__ = ("scope",)

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        name = constant_of(key)
        return (isinstance(name, str) and name in self.scope.slots and self.scope.find(name)) or super().item(
            key, interpreter
        )

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if isinstance(name := constant_of(key), str):
            self.scope.set(name, entry.value)
        else:
            self.invalidate(
                Unknown("a variable is set by a name that is only known at run time", interpreter.span)
            )

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "get":
            return self.item(call.get(0), call.interpreter)
        if name == "pop":
            found = self.item(call.get(0), call.interpreter)
            self.remove(call.get(0), call.span)
            return found
        if name not in ("keys", "items", "values", "copy"):
            self.invalidate(Unknown(f"variables are changed by {name}()", call.span))
        return super().method(name, call)

    def remove(self, key: AbstractValue, span: Span) -> None:
        """If it is not known which variable is gone, that does not matter: code that read it would raise."""
        if isinstance(name := constant_of(key), str):
            self.scope.set(name, ABSENT)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return self.scope.invalidate_keys(why)


class Loop:
    """The paths that left a loop, and those that left its present turn."""

    __slots__ = ("breaks", "continues", "mark", "turn_mark")

    def __init__(self, mark: int) -> None:
        self.mark = self.turn_mark = mark
        self.breaks: list[Changes] = []
        self.continues: list[Changes] = []


class Frame:
    __slots__ = (
        "exits",
        "finals",
        "forks",
        "interpreter",
        "loop",
        "mark",
        "method",
        "returns",
        "scope",
        "unit",
    )

    def __init__(self, interpreter: Interpreter, scope: Scope, unit: Unit) -> None:
        self.interpreter = interpreter
        self.scope = scope
        self.unit = unit
        self.mark = interpreter.heap.mark()
        self.returns: list[tuple[AbstractValue, Changes | None]] = []  # None: the heap is as it stands
        self.forks = 0  # undecided branches and loops around the present statement
        self.exits = 0  # how many times a path returned, broke or continued
        self.loop: Loop | None = None
        self.finals: list[list[ast.stmt]] = []
        self.method: tuple[Class, AbstractValue] | None = None  # for `super()`

    def inner(self, scope: Scope) -> Frame:
        frame = Frame(self.interpreter, scope, self.unit)
        frame.method = self.method
        return frame
