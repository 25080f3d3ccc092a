"""Imports: the project's own modules are evaluated, and all others are known by name."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterable
from functools import partial

from steplint.model.files import Unreadable
from steplint.model.interruption import give_way
from steplint.model.paths import starting_points
from steplint.python.interpreter.external import LIBRARIES, External, external, is_trusted
from steplint.python.interpreter.scopes import Deferred, Frame, Scope
from steplint.python.interpreter.state import MOST_STEPS, World
from steplint.python.values.base import Known, Thing, Unknown, forget
from steplint.python.values.calls import Entry
from steplint.syntax.python.parser import parse_python, too_large
from steplint.text.source import Source

MOST_MODULES = 200
DEEPEST_IMPORT = 20
READ_AT_ONCE = 60_000  # characters of imported modules; after them, one is read when a name of it is used

_ALWAYS_THERE = sys.stdlib_module_names.union(
    ("accelerate", "datasets", "numpy", "omegaconf", "pandas", "peft", "torch", "transformers", "trl", "yaml")
)


class Module(Thing):
    def __init__(self, world: World, name: str, path: str, folder: str | None) -> None:
        self.name = name
        self.folder = folder  # of a package
        self.scope = module_scope(world, name, path)
        self.loading = False

    def attribute(self, name: str, world: World) -> Thing:
        found = self.scope.find(name)
        if found is None and self.folder:
            found = world.shared(Modules).within(self.folder, name, f"{self.name}.{name}")
        if found:
            return found
        cause = (
            "the import is cyclic, so it is not defined yet" if self.loading else "it is not defined there"
        )
        return External(f"{self.name}.{name}", cause)

    def set_attribute(self, name: str, entry: Entry, world: World) -> None:
        self.scope.set(name, entry.thing)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        return self.scope.blur(why)

    def truth(self) -> bool | None:
        return True


def module_scope(world: World, name: str, path: str) -> Scope:
    scope = Scope(world)
    scope.cells.update(__name__=Known(name), __file__=Known(path))
    return scope


class Modules:
    """The project's modules that this evaluation has met, and where it looks for more."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.added: list[str] = []  # to `sys.path`
        self._loaded: dict[str, Thing] = {}
        self._depth = 0
        self.characters = 0

    def named(self, name: str, importer: str) -> Thing:
        """A top-level module or package."""
        if not is_trusted(name):
            for root in self._roots(importer):
                if found := self.within(root, name, name):
                    return found
        return external(name, self.world)

    def _roots(self, importer: str) -> list[str]:
        world = self.world
        upward = starting_points(os.path.dirname(world.document.path), world.files)
        sources = [os.path.join(folder, "src") for folder in upward]
        return list(
            dict.fromkeys(
                [*self.added, upward[0], world.directory, *upward, *sources, os.path.dirname(importer)]
            )
        )

    def within(self, folder: str, part: str, name: str) -> Thing | None:
        files, stem = self.world.files, os.path.join(folder, part)
        if stem + ".py" in self.world.written or files.is_file(stem + ".py"):
            return self._load(name, stem + ".py", None)
        return self.package(stem, name) if files.is_folder(stem) else None

    def package(self, folder: str, name: str) -> Thing:
        return self._load(name, os.path.join(folder, "__init__.py"), folder)

    def _load(self, name: str, path: str, folder: str | None) -> Thing:
        world = self.world
        if path in self._loaded:
            return self._loaded[path]
        if len(self._loaded) >= MOST_MODULES or self._depth >= DEEPEST_IMPORT or world.exhausted:
            return External(name, "it is past the limit on imports")
        source, first_line = world.written.get(path), 1
        if source is None and (not folder or world.files.is_file(path)):
            document = world.files.read(path)
            if isinstance(document, Unreadable):
                return External(name, document.cause)
            if excess := too_large(document):
                return External(name, f"it {excess}")
            source, first_line = document.source(), 0
        mark = world.heap.mark()
        module = self._loaded[path] = Module(world, name, path, folder)
        if source:
            self._run(module, source, first_line)
        world.heap.keep_new_objects(mark)
        return module

    def _run(self, module: Module, source: Source, first_line: int) -> None:
        give_way()
        module.loading = True
        self.characters += len(source.text)
        self._depth += 1
        try:
            for unit in parse_python(source, first_line):
                self.world.run_block(unit.body, Frame(self.world, module.scope, unit))
        finally:
            self._depth -= 1
            module.loading = False


def _resolve(dotted: str, level: int, frame: Frame) -> tuple[Thing, Thing]:
    """The first module of a dotted name, and the last."""
    world, path = frame.world, frame.unit.source.path
    modules, parts = world.shared(Modules), dotted.split(".") if dotted else []
    if level:
        folders = os.path.dirname(path).split(os.sep)
        folders = folders[: max(len(folders) - level + 1, 1)]
        first = _own_library(folders, world) or modules.package(os.sep.join(folders) or os.sep, folders[-1])
    else:
        name = parts.pop(0)
        world.imports.setdefault(name)
        first = modules.named(name, path)
        if isinstance(first, External) and name not in _ALWAYS_THERE:
            world.doubts += 1  # so that an `except ImportError` counts
    last = first
    for part in parts:
        inner = (
            last.folder and modules.within(last.folder, part, dotted) if isinstance(last, Module) else None
        )
        last = inner or last.attribute(part, world)
    return first, last


def _own_library(folders: list[str], world: World) -> Thing | None:
    """Inside a library's own source, a relative import names that library."""
    for index in reversed(range(len(folders))):
        if not world.files.is_file(os.sep.join([*folders[: index + 1], "__init__.py"])):
            break
        if folders[index] in LIBRARIES:
            return External(".".join(folders[index:]))
    return None


def run_import(node: ast.Import, frame: Frame) -> bool:
    for alias in node.names:
        frame.world.place = (frame.unit, node)
        first, last = _resolve(alias.name, 0, frame)
        frame.scope.bind(alias.asname or alias.name.partition(".")[0], last if alias.asname else first)
    return True


def _imported(node: ast.ImportFrom, name: str, frame: Frame) -> Thing:
    world = frame.world
    place, limit, coasting = world.place, world.limit, world.coasting
    world.limit, world.coasting = MOST_STEPS, False
    try:
        return _resolve(node.module or "", node.level, frame)[1].attribute(name, world)
    finally:
        world.place, world.limit, world.coasting = place, limit, coasting


def run_import_from(node: ast.ImportFrom, frame: Frame) -> bool:
    world = frame.world
    world.place = (frame.unit, node)
    starred = node.names[0].name == "*"
    is_own = node.level or not is_trusted(node.module or "")
    if is_own and not starred and not frame.forks and world.shared(Modules).characters > READ_AT_ONCE:
        for alias in node.names:
            frame.scope.bind(
                alias.asname or alias.name, Deferred(partial(_imported, node, alias.name, frame))
            )
        return True
    _, module = _resolve(node.module or "", node.level, frame)
    for alias in node.names:
        if alias.name == "*":
            _import_all(module, frame)
        else:
            frame.scope.bind(alias.asname or alias.name, module.attribute(alias.name, world))
    return True


def _import_all(module: Thing, frame: Frame) -> None:
    if isinstance(module, Module):
        listed = module.scope.cells["__all__"].members() if "__all__" in module.scope.cells else None
        names = [getattr(name, "constant", "") for name in listed] if listed is not None else None
        for name, thing in list(module.scope.cells.items()):
            if name in names if names is not None else not name.startswith("_"):
                frame.scope.bind(name, thing)
        frame.scope.module.stars += [
            star for star in module.scope.stars if star not in frame.scope.module.stars
        ]
    elif isinstance(module, External) and module.present:
        frame.scope.module.stars.append(module.name)
    else:
        why = Unknown(f"`import *` may have replaced it, and {module.unknown('').why}", frame.world.span)
        forget(frame.scope.blur(why), why)
