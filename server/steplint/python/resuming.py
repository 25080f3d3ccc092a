"""While a script is being edited, its evaluation resumes just above the edit, with its imports done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any, NamedTuple, cast

from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.python.interpreter.imports import Modules
from steplint.python.notebook.cells import run_document, run_units
from steplint.python.snapshot import Snapshot
from steplint.python.values.base import Const, Unknown
from steplint.python.values.state import Interpreter, Models, Walkers
from steplint.syntax.python.parser import Unit, parse_python
from steplint.text.source import Document, Language
from steplint.text.span import Span

MAX_REMEMBERED = 8  # scripts, to tell where they are edited

_UNCHANGING = (str, int, Enum, Span, Const, Unknown, Models, Walkers)


class _Checkpoint(NamedTuple):
    interpreter: Interpreter
    snapshot: Snapshot
    units: list[Unit]
    problems: list[Finding]
    is_reusable: bool


class _Watched:
    """Stands in for the document, to tell whether code above the edit depends on the text below it."""

    def __init__(self, document: Document) -> None:
        self.path, self.was_read, self._document = document.path, False, document

    def __getattr__(self, name: str) -> Any:
        self.was_read = True
        return getattr(self._document, name)


@contextmanager
def evaluated(
    document: Document, files: Files, inputs: object, start: Callable[[], Interpreter]
) -> Iterator[tuple[Interpreter, list[Finding]]]:
    """An interpreter that has run the document. `inputs` is all else that `start` gives it."""
    units = parse_python(document.source()) if document.language is Language.PYTHON else []
    above = units[: _unchanged(document.path, units, files)]
    version = (document.path, inputs, [unit.identity for unit in above])
    kept = files.cached("checkpoint", lambda: _checkpoint(start(), above), version) if above else None
    if not kept or not kept.is_reusable:
        interpreter = start()
        try:
            yield interpreter, run_document(interpreter)
        finally:
            interpreter.dispose()
        return
    interpreter, made = kept.interpreter, len(kept.interpreter.heap.stores)
    interpreter.document, interpreter.files = document, files
    for unit in kept.units:
        unit.source = document.source()
    try:
        scope = interpreter.shared(Modules).main.scope
        yield interpreter, kept.problems + run_units(units[len(above) :], scope, interpreter)
    finally:
        for store in interpreter.heap.stores[made:]:
            store.dispose()
        kept.snapshot.restore()


def _unchanged(path: str, units: list[Unit], files: Files) -> int:
    """How many units lie above the edit. Only a version's first evaluation, the one shown, has any."""
    seen = files.cached("evaluated scripts", dict[str, list[Unit]])
    earlier = seen.pop(path, [])
    seen[path] = units
    if len(seen) > MAX_REMEMBERED:
        del seen[next(iter(seen))]
    pairs = enumerate(zip(units, earlier, strict=False))
    return next((index for index, (new, old) in pairs if new.identity != old.identity), 0)


def _checkpoint(interpreter: Interpreter, units: list[Unit]) -> _Checkpoint:
    watched = _Watched(interpreter.document)
    interpreter.document = cast(Document, watched)
    problems = run_units(units, interpreter.shared(Modules).main.scope, interpreter)
    interpreter.heap.journal.clear()
    return _Checkpoint(interpreter, Snapshot(interpreter, _UNCHANGING), units, problems, not watched.was_read)
