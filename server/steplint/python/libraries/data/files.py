"""The project's data files as the program finds them: some it writes itself, and some have moved."""

import os
import re
from dataclasses import replace
from typing import Any, cast

from steplint.datasets.origins import FileOrigin
from steplint.datasets.relocation import relocated
from steplint.datasets.tables import fails_for_backslash
from steplint.model.dataset import Dataset
from steplint.model.files import DataFile, Files
from steplint.model.paths import working_folders
from steplint.model.value import Value, assumed, unknown
from steplint.python.libraries.data.sizes import plain
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.values.base import AbstractValue, Call, Const, Unknown, constant_of
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.heap import HeapObject
from steplint.python.values.state import Interpreter
from steplint.text.source import Language


def _writings(interpreter: Interpreter) -> HeapObject:
    return HeapObject(interpreter.heap)


def write(interpreter: Interpreter, path: str, format: str, content: AbstractValue) -> None:
    """What the program reads from `path` from now on is this, whatever an earlier run left there."""
    store = interpreter.shared(_writings)
    store.set((interpreter.locate(path), format), content)
    store.set(interpreter.locate(path), Const(format))


def written(interpreter: Interpreter, path: str, format: str) -> AbstractValue | None:
    cells = interpreter.shared(_writings).slots
    if not any(path == other or path.startswith(other + os.sep) for other in cells if isinstance(other, str)):
        return None
    if constant_of(cells.get(path)) == format and format:
        return cast(AbstractValue, cells[path, format])
    return Unknown(LibraryOrigin.REWRITTEN(os.path.basename(path)), interpreter.span)


def write_rows(call: Call, data: Dataset, format: str) -> None:
    """For a method such as `to_csv(path)`. An empty `format` is one that cannot be read back."""
    names = ("path_or_buf", "path", "dataset_path")
    path = next((path for name in names if isinstance(path := plain(call.get(0, name)), str)), None)
    if path:
        usual = not call.hidden and not call.keywords.keys() & {"mode", "header", "partition_cols"}
        write(call.interpreter, path, format if usual else "", DatasetValue(data))


def files_of(interpreter: Interpreter) -> Files:
    return cast(Files, _AsFound(interpreter))


class _AsFound:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._interpreter.files, name)

    def is_file(self, path: str) -> bool:
        return bool(written(self._interpreter, path, "")) or self._interpreter.files.is_file(path)

    def rows(self, file: DataFile) -> Value[int]:
        if not (content := written(self._interpreter, file.path, file.format)):
            return self._saved_rows(file)
        if dict(file.options).keys() - {"sep", "encoding", "layout", "index_col", "usecols"}:
            return unknown(LibraryOrigin.REWRITTEN(os.path.basename(file.path)))
        return content.length(self._interpreter)

    def columns(self, file: DataFile) -> frozenset[str] | None:
        content = written(self._interpreter, file.path, file.format)
        if content:
            return content.dataset(self._interpreter).columns
        return self._interpreter.files.columns(replace(file, path=self._moved(file.path) or file.path))

    def _saved_rows(self, file: DataFile) -> Value[int]:
        if not (moved := self._moved(file.path)):
            return self._interpreter.files.rows(file)
        rows = self._interpreter.files.rows(replace(file, path=moved))
        shown = os.path.relpath(moved, self._interpreter.directory).replace(os.sep, "/")
        cause = FileOrigin.BACKSLASH() if fails_for_backslash(file.path) else FileOrigin.NOT_THERE()
        return (
            assumed(rows.value, "examples", FileOrigin.MOVED(rows.origin, shown, cause))
            if rows.value
            else rows
        )

    def _moved(self, path: str) -> str | None:
        """A missing file in a folder of the project is more likely one that an earlier step makes."""
        interpreter, files = self._interpreter, self._interpreter.files
        if files.is_file(path) or files.is_folder(path):
            return None
        root = working_folders(interpreter.directory, files)[-1]
        uploaded = (
            interpreter.document.language is Language.NOTEBOOK
            and os.path.dirname(path) == interpreter.directory
        )
        is_foreign = not path.startswith(root + os.sep) or re.search(
            r"\\|/[A-Za-z]:/", path.replace(os.sep, "/")
        )
        return relocated(path, root, files) if is_foreign or uploaded else None
