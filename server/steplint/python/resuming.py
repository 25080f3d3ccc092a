"""While a script is being edited, its evaluation resumes just above the edit, with its imports done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any

from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.python.interpreter.imports import Modules
from steplint.python.notebook.cells import run_document, run_units
from steplint.python.snapshot import Snapshot
from steplint.python.values.base import Const, Unknown
from steplint.python.values.state import Interpreter, Models, Walkers
from steplint.syntax.python.parser import Unit, parse_python
from steplint.text.source import Document, Language, Source
from steplint.text.span import Span

MAX_REMEMBERED = 8  # scripts, to tell where they are edited
MAX_CHECKPOINTS = 2  # for the run that is shown, and for reading it again once its facts are known

_UNCHANGING = (Span, Const, Unknown, Models, Walkers, Unit)


@dataclass
class _Version:
    units: list[Unit]
    unchanged: int  # how many of them lie above the edit that made it
    evaluations: int = 0


class _Watched:
    """Stands in for a document or source, to tell whether code above the edit depends on the text below."""

    def __init__(self, whole: Document | Source, *harmless: str) -> None:
        vars(self).update((name, getattr(whole, name)) for name in harmless)
        self.was_read, self._whole = False, whole

    def __getattr__(self, name: str) -> Any:
        self.was_read = True
        return getattr(self._whole, name)


class _Checkpoint:
    """An interpreter that has run these units, or as many as do not depend on the text below them."""

    def __init__(self, start: Callable[[], Interpreter], units: list[Unit]) -> None:
        self.interpreter = start()
        while (done := self._run(units)) < len(units):
            self.interpreter.dispose()
            self.interpreter, units = start(), units[:done]
        self.interpreter.heap.journal.clear()
        self.snapshot = Snapshot(self.interpreter, (*_UNCHANGING, type(self.interpreter.files)))

    def __del__(self) -> None:
        self.interpreter.dispose()

    def _run(self, units: list[Unit]) -> int:
        interpreter = self.interpreter
        document: Any = _Watched(interpreter.document, "path", "language")
        source: Any = _Watched(interpreter.document.source(), "path", "cell", "line", "lines")
        interpreter.document, self.units, self.problems = document, list(map(copy, units)), list[Finding]()
        for done, unit in enumerate(self.units):
            unit.source = source
            self.problems += run_units([unit], interpreter.shared(Modules).main.scope, interpreter)
            if document.was_read or source.was_read or interpreter.observed.commands:  # they keep the source
                return done
        return len(units)

    @contextmanager
    def resumed(self, document: Document, units: list[Unit]) -> Iterator[tuple[Interpreter, list[Finding]]]:
        interpreter, made = self.interpreter, len(self.interpreter.heap.stores)
        interpreter.document = document
        for unit in self.units:
            unit.source = document.source()
        try:
            scope = interpreter.shared(Modules).main.scope
            yield interpreter, self.problems + run_units(units[len(self.units) :], scope, interpreter)
        finally:
            for store in interpreter.heap.stores[made:]:
                store.dispose()
            self.snapshot.restore()


@contextmanager
def evaluated(
    document: Document, files: Files, inputs: object, start: Callable[[], Interpreter]
) -> Iterator[tuple[Interpreter, list[Finding]]]:
    """An interpreter that has run the document. `inputs` is all else that `start` gives it."""
    version = _version(document, files) if document.language is Language.PYTHON else None
    if version and version.unchanged and version.evaluations <= MAX_CHECKPOINTS:
        above = version.units[: version.unchanged]
        made_of = (document.path, files, inputs, [unit.identity for unit in above])
        kept = files.cached(("checkpoint", version.evaluations), lambda: _Checkpoint(start, above), made_of)
        if not kept.snapshot.missed:
            with kept.resumed(document, version.units) as result:
                yield result
            return
    interpreter = start()
    try:
        yield interpreter, run_document(interpreter)
    finally:
        interpreter.dispose()


def _version(document: Document, files: Files) -> _Version:
    """Counts this evaluation of it."""
    seen, units = files.cached("versions", dict[str, _Version], id(files)), parse_python(document.source())
    version = seen.pop(document.path, None) or _Version(units, 0)
    if version.units is not units:
        pairs = enumerate(zip(units, version.units, strict=False))
        version = _Version(units, next((at for at, (new, old) in pairs if new.identity != old.identity), 0))
    seen[document.path] = version
    if len(seen) > MAX_REMEMBERED:
        del seen[next(iter(seen))]
    version.evaluations += 1
    return version
