"""The one interface through which analysis reaches the world. `host` implements it."""

from collections.abc import Callable, Hashable, Mapping
from typing import Protocol, TypeVar

from steplint.model.dataset import HubSplit
from steplint.model.record import record
from steplint.model.value import Value
from steplint.text.source import Document

T = TypeVar("T")


@record
class Unreadable:
    path: str
    cause: str  # "no such file", "it is a pipe", "larger than 50 MB"


@record
class DataFile:
    """A file of rows, and how its loader would read it."""

    path: str
    format: str  # json, csv, text, parquet or arrow
    options: tuple[tuple[str, object], ...] = ()  # such as field, sep and header


class Files(Protocol):
    """Paths are absolute and normalised. A file that is missing or broken raises nothing."""

    def read(self, path: str) -> Document | Unreadable:
        """The file with any unsaved edits. An unchanged file gives the very same object."""

    def is_file(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def entries(self, folder: str) -> tuple[str, ...]:
        """The sorted names in a folder."""

    def glob(self, pattern: str) -> tuple[str, ...]: ...

    def real_path(self, path: str) -> str:
        """With its links followed."""

    def ends(self, path: str) -> tuple[str, str] | None:
        """The start and the end of a saved text of any size. A short one is all start."""

    def variable(self, name: str) -> str | None:
        """From steplint's own environment, to locate caches and interpreters; never for display."""

    def rows(self, file: DataFile) -> Value[int]:
        """In an editor, unknown until a big file has been counted in the background."""

    def columns(self, file: DataFile) -> frozenset[str] | None:
        """From its schema, header or first row, once its rows are known."""

    def hub_rows(self, split: HubSplit) -> Value[int]:
        """What an earlier look-up found. Asking starts a look-up only if the user opted in."""

    def hub_config(self, name: str) -> Value[Mapping[str, object]]:
        """The same for a model's `config.json`."""

    def digest(self, path: str) -> str | None:
        """Of a data file, or of the names that `folder/*.suffix` matches. None where there is nothing."""

    def cached(self, key: Hashable, compute: Callable[[], T], version: object = None) -> T:
        """A project remembers the result until something changes that `compute` asked of these files.

        One that was stored with another `version` is replaced.
        """
        return compute()

    def raise_if_cancelled(self) -> None:
        """Call it in long work, where what was done so far can be thrown away."""
        return
