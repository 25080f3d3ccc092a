"""Imports: the project's own modules are evaluated, and all others are known by name."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Sequence
from functools import partial

from steplint.model.files import Unreadable
from steplint.model.paths import starting_points
from steplint.python.interpreter.external import ExternalName, external
from steplint.python.interpreter.scopes import Deferred, Frame, Namespace, Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Const, Unknown, invalidate
from steplint.python.values.state import MAX_STEPS, Interpreter
from steplint.syntax.python.parser import parse_python, too_large
from steplint.text.source import Source

MAX_MODULES = 200
MAX_IMPORT_DEPTH = 20
MAX_READ_AT_ONCE = 60_000  # characters of imported modules; after them, one is read when a name of it is used


class Module(AbstractValue):
    def __init__(self, interpreter: Interpreter, name: str, path: str, folder: str | None) -> None:
        self.name = name
        self.folder = folder  # of a package
        self.scope = module_scope(interpreter, name, path)
        self.namespace = Namespace(self.scope)
        self.loading = False

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        found = self.scope.find(name)
        if found is None and self.folder:
            found = interpreter.shared(Modules).within(self.folder, name, f"{self.name}.{name}")
        if found:
            return found
        if name == "__dict__":
            return self.namespace
        cause = PythonOrigin.CYCLIC_IMPORT if self.loading else PythonOrigin.NOT_IN_MODULE
        return ExternalName(f"{self.name}.{name}", cause())

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self.scope.set(name, entry.value)

    def held(self) -> Sequence[AbstractValue]:
        return (self.namespace,)

    def truth(self) -> bool | None:
        return True


def module_scope(interpreter: Interpreter, name: str, path: str) -> Scope:
    scope = Scope(interpreter)
    scope.slots.update(__name__=Const(name), __file__=Const(path))
    return scope


class Modules:
    """The project's modules that this evaluation has met, and where it looks for more."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.added: list[str] = []  # to `sys.path`
        self._loaded: dict[str, AbstractValue] = {}
        self._depth = 0
        self.characters = 0
        self.main = Module(interpreter, "__main__", interpreter.document.path, None)

    def named(self, name: str, importer: str) -> AbstractValue:
        """A top-level module or package."""
        if name == "__main__":
            return self.main
        if not self.interpreter.models.is_library(name):
            for root in self._roots(importer):
                if found := self.within(root, name, name):
                    return found
        return external(name, self.interpreter)

    @property
    def loaded(self) -> list[AbstractValue]:
        return [self.main, *self._loaded.values()]

    def _roots(self, importer: str) -> list[str]:
        interpreter = self.interpreter
        upward = starting_points(os.path.dirname(interpreter.document.path), interpreter.files)
        sources = [os.path.join(folder, "src") for folder in upward]
        return list(
            dict.fromkeys(
                [*self.added, upward[0], interpreter.directory, *upward, *sources, os.path.dirname(importer)]
            )
        )

    def within(self, folder: str, part: str, name: str) -> AbstractValue | None:
        files, stem = self.interpreter.files, os.path.join(folder, part)
        if stem + ".py" in self.interpreter.observed.written or files.is_file(stem + ".py"):
            return self._load(name, stem + ".py", None)
        return self.package(stem, name) if files.is_folder(stem) else None

    def package(self, folder: str, name: str) -> AbstractValue:
        return self._load(name, os.path.join(folder, "__init__.py"), folder)

    def _load(self, name: str, path: str, folder: str | None) -> AbstractValue:
        interpreter = self.interpreter
        if path in self._loaded:
            return self._loaded[path]
        if (
            len(self._loaded) >= MAX_MODULES
            or self._depth >= MAX_IMPORT_DEPTH
            or interpreter.budget.exhausted
        ):
            return ExternalName(name, PythonOrigin.EFFORT())
        source, first_line = interpreter.observed.written.get(path), 1
        if source is None and (not folder or interpreter.files.is_file(path)):
            document = interpreter.files.read(path)
            if isinstance(document, Unreadable):
                return ExternalName(name, PythonOrigin.UNREADABLE_MODULE(document.cause))
            if excess := too_large(document):
                return ExternalName(name, PythonOrigin.LARGE_MODULE(excess))
            source, first_line = document.source(), 0
        mark = interpreter.heap.mark()
        module = self._loaded[path] = Module(interpreter, name, path, folder)
        if source:
            self._run(module, source, first_line)
        interpreter.heap.keep_new_objects(mark)
        return module

    def _run(self, module: Module, source: Source, first_line: int) -> None:
        self.interpreter.files.raise_if_cancelled()
        module.loading = True
        self.characters += len(source.text)
        self._depth += 1
        try:
            for unit in parse_python(source, first_line):
                self.interpreter.walkers.run_block(unit.body, Frame(self.interpreter, module.scope, unit))
        finally:
            self._depth -= 1
            module.loading = False


def _resolve(
    dotted: str, level: int, path: str, interpreter: Interpreter
) -> tuple[AbstractValue, AbstractValue]:
    """The first module of a dotted name, and the last."""
    modules, parts = interpreter.shared(Modules), dotted.split(".") if dotted else []
    if level:
        folders = os.path.dirname(path).split(os.sep)
        folders = folders[: max(len(folders) - level + 1, 1)]
        first = _own_library(folders, interpreter) or modules.package(
            os.sep.join(folders) or os.sep, folders[-1]
        )
    else:
        name = parts.pop(0)
        interpreter.observed.imports.setdefault(name)
        first = modules.named(name, path)
        if isinstance(first, ExternalName) and not interpreter.models.is_installed(name):
            interpreter.risks += 1  # so that an `except ImportError` counts
    last = first
    for part in parts:
        inner = (
            last.folder and modules.within(last.folder, part, dotted) if isinstance(last, Module) else None
        )
        last = inner or last.attribute(part, interpreter)
    return first, last


def import_named(dotted: str, interpreter: Interpreter) -> AbstractValue:
    """A module by its absolute name."""
    return _resolve(dotted, 0, interpreter.document.path, interpreter)[1]


def any_module(call: Call) -> Unknown:
    """Something through which the variables of any of the project's modules can be set."""
    call.escape(*call.interpreter.shared(Modules).loaded)
    return call.pure()


def _own_library(folders: list[str], interpreter: Interpreter) -> AbstractValue | None:
    """Inside a library's own source, a relative import names that library."""
    for index in reversed(range(len(folders))):
        if not interpreter.files.is_file(os.sep.join([*folders[: index + 1], "__init__.py"])):
            break
        if interpreter.models.is_library(folders[index]) and folders[index] not in sys.stdlib_module_names:
            return ExternalName(".".join(folders[index:]))
    return None


def run_import(node: ast.Import, frame: Frame) -> bool:
    for alias in node.names:
        frame.interpreter.place = (frame.unit, node)
        first, last = _resolve(alias.name, 0, frame.unit.source.path, frame.interpreter)
        frame.scope.bind(alias.asname or alias.name.partition(".")[0], last if alias.asname else first)
    return True


def _imported(node: ast.ImportFrom, name: str, frame: Frame) -> AbstractValue:
    interpreter = frame.interpreter
    place, budget = interpreter.place, interpreter.budget
    limit, exited_early, budget.limit, budget.exited_early = (
        budget.limit,
        budget.exited_early,
        MAX_STEPS,
        False,
    )
    try:
        return _resolve(node.module or "", node.level, frame.unit.source.path, interpreter)[1].attribute(
            name, interpreter
        )
    finally:
        interpreter.place, budget.limit, budget.exited_early = place, limit, exited_early


def run_import_from(node: ast.ImportFrom, frame: Frame) -> bool:
    interpreter = frame.interpreter
    interpreter.place = (frame.unit, node)
    starred = node.names[0].name == "*"
    is_own = node.level or not interpreter.models.is_library(node.module or "")
    if (
        is_own
        and not starred
        and not frame.forks
        and interpreter.shared(Modules).characters > MAX_READ_AT_ONCE
    ):
        for alias in node.names:
            frame.scope.bind(
                alias.asname or alias.name, Deferred(partial(_imported, node, alias.name, frame))
            )
        return True
    _, module = _resolve(node.module or "", node.level, frame.unit.source.path, interpreter)
    for alias in node.names:
        if alias.name == "*":
            _import_all(module, frame)
        else:
            frame.scope.bind(alias.asname or alias.name, module.attribute(alias.name, interpreter))
    return True


def _import_all(module: AbstractValue, frame: Frame) -> None:
    if isinstance(module, Module):
        listed = module.scope.slots["__all__"].members() if "__all__" in module.scope.slots else None
        names = [getattr(name, "constant", "") for name in listed] if listed is not None else None
        for name, value in list(module.scope.slots.items()):
            if name in names if names is not None else not name.startswith("_"):
                frame.scope.bind(name, value)
        frame.scope.module.stars += [
            star for star in module.scope.stars if star not in frame.scope.module.stars
        ]
    elif isinstance(module, ExternalName) and module.present:
        frame.scope.module.stars.append(module.name)
    else:
        why = Unknown(PythonOrigin.STAR_IMPORT(module.unknown().why), frame.interpreter.span)
        invalidate(frame.scope.invalidate_keys(why), why)
