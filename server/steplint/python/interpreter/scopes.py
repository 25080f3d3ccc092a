"""Where names live, and the state of one running body of code."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from steplint.python.interpreter.external import External, external
from steplint.python.libraries.huggingface.classes import TRL_METHODS, library_class
from steplint.python.libraries.registry import function_named
from steplint.python.values.base import Known, Thing, Unknown, constant_of
from steplint.python.values.calls import Call, Entry
from steplint.python.values.heap import ABSENT, Changes, Store
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.classes import Class
    from steplint.python.interpreter.state import World
    from steplint.syntax.python.parser import Unit

_BUILTINS = frozenset(vars(builtins)) | {"display", "get_ipython"}


class Deferred(Thing):
    """An imported name whose module is only read if the name is used."""

    __slots__ = ("_load", "_thing")

    def __init__(self, load: Callable[[], Thing]) -> None:
        self._load = load
        self._thing: Thing | None = None

    def thing(self) -> Thing:
        if self._thing is None:
            self._thing = Unknown("the import is cyclic, so it is not defined yet")
            self._thing = self._load()
        return self._thing


class Scope(Store):
    __slots__ = ("is_class", "module", "outer_names", "parent", "stars")

    def __init__(self, world: World, parent: Scope | None = None, is_class: bool = False) -> None:
        super().__init__(world.heap)
        # A class's names are not visible from its methods.
        self.parent: Scope | None = parent.parent if parent and parent.is_class else parent
        self.module: Scope = parent.module if parent else self
        self.is_class: bool = is_class
        self.outer_names: dict[str, Scope] = {}  # declared `global` or `nonlocal`
        self.stars: list[str] = []  # libraries that `import *` was used on

    def dispose(self) -> None:
        self.cells.clear()
        del self.module

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self.outer_names.get(name, self)
        while scope and name not in scope.cells:
            scope = scope.parent
        return scope

    def find(self, name: str) -> Thing | None:
        scope: Scope | None = self.outer_names.get(name, self) if self.outer_names else self
        while scope:
            if thing := scope.cells.get(name):
                return thing.thing() if type(thing) is Deferred else thing
            scope = scope.parent
        return None

    def bind(self, name: str, thing: Thing) -> None:
        self.outer_names.get(name, self).set(name, thing)

    def unbound(self, name: str, world: World) -> Thing:
        """A name that no statement in sight has bound."""
        for star in reversed(self.module.stars):
            if library_class(f"{star}.{name}") or function_named(f"{star}.{name}"):
                return External(f"{star}.{name}")
        if name in _BUILTINS:
            return External(f"builtins.{name}")
        # Code that is being written, or was pasted, often lacks its imports.
        if name in ("transformers", "os", "torch"):
            return external(name, world)
        if library_class(f"transformers.{name}"):
            return External(f"transformers.{name}")
        if name.removesuffix("Config").removesuffix("Trainer") in TRL_METHODS - {name}:
            return External(f"trl.{name}")
        return Unknown(f"{name} is not defined in any code that steplint can see", world.span)

    def blur(self, why: Unknown) -> list[Thing]:
        """Any variable may have been assigned. Classes, functions and imports are taken to stay."""
        things = list(self.cells.values())
        for name, thing in list(self.cells.items()):
            if (isinstance(thing, Known) or thing.vague) and not name.startswith("__"):
                self.set(name, why)
        return things


class Namespace(Thing):
    """What `globals()` and `locals()` give."""

    __slots__ = ("scope",)

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def item(self, key: Thing, world: World) -> Thing:
        name = constant_of(key)
        return (isinstance(name, str) and name in self.scope.cells and self.scope.find(name)) or super().item(
            key, world
        )

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        if isinstance(name := constant_of(key), str):
            self.scope.set(name, entry.thing)
        else:
            self.forget(Unknown("a variable is set by a name that is only known at run time", world.span))

    def method(self, name: str, call: Call) -> Thing:
        if name == "get":
            return self.item(call.get(0), call.world)
        if name == "pop":
            found = self.item(call.get(0), call.world)
            self.remove(call.get(0), call.span)
            return found
        if name not in ("keys", "items", "values", "copy"):
            self.forget(Unknown(f"variables are changed by {name}()", call.span))
        return super().method(name, call)

    def remove(self, key: Thing, span: Span) -> None:
        """If it is not known which variable is gone, that does not matter: code that read it would raise."""
        if isinstance(name := constant_of(key), str):
            self.scope.set(name, ABSENT)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        return self.scope.blur(why)


class Loop:
    """The paths that left a loop, and those that left its present turn."""

    __slots__ = ("breaks", "continues", "mark", "turn_mark")

    def __init__(self, mark: int) -> None:
        self.mark = self.turn_mark = mark
        self.breaks: list[Changes] = []
        self.continues: list[Changes] = []


class Frame:
    __slots__ = ("exits", "finals", "forks", "loop", "mark", "method", "returns", "scope", "unit", "world")

    def __init__(self, world: World, scope: Scope, unit: Unit) -> None:
        self.world = world
        self.scope = scope
        self.unit = unit
        self.mark = world.heap.mark()
        self.returns: list[tuple[Thing, Changes | None]] = []  # None: the heap is as it stands
        self.forks = 0  # undecided branches and loops around the present statement
        self.exits = 0  # how many times a path returned, broke or continued
        self.loop: Loop | None = None
        self.finals: list[list[ast.stmt]] = []
        self.method: tuple[Class, Thing] | None = None  # for `super()`

    def inner(self, scope: Scope) -> Frame:
        frame = Frame(self.world, scope, self.unit)
        frame.method = self.method
        return frame
