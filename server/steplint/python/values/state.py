"""Everything that one evaluation shares. It lies below the values, which is why they appear as `Any`."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.manifest import LibraryClass
from steplint.model.paths import starting_points
from steplint.model.value import Value
from steplint.python.values.heap import Heap, HeapObject
from steplint.syntax.python.nodes import spelled
from steplint.syntax.python.parser import Unit
from steplint.text.source import Document, Source
from steplint.text.span import Span

T = TypeVar("T")

# Steps are statements, calls and iterations. Past a limit, calls are skimmed and loops are summarised.
MAX_STEPS = 100_000
MAX_STEPS_ASIDE = 2_500  # for one call or loop in which no run is written
MAX_STEPS_ASIDE_LATER = 300  # for each of them, once the evaluation has taken four times the above
MAX_PER_FILE = 500  # runs, and a notebook's commands


class MoreRunsAhead(Exception):
    """Code was skipped because training seemed to be over, and it is not."""


class Models(NamedTuple):
    """All that the interpreter knows of libraries, by dotted name.

    `pkg.f().m` is a method of what `pkg.f` returns, `pkg.f()()` a call of that and `pkg.f()[]` an item.
    """

    function: Callable[[str], Callable[[Any], Any] | None]  # gives a `(Call) -> AbstractValue`
    value: Callable[[str], Callable[[Interpreter], Any] | None]
    is_pure: Callable[[str], bool]  # it changes no argument, and its result holds none
    is_library: Callable[[str], bool]  # and so never a folder of the project
    is_installed: Callable[[str], bool]  # importing this package never fails
    qualify: Callable[[str, list[str]], str | None]  # an unbound name, given the `import *`s
    run_class: Callable[[str], LibraryClass | None]
    sounds_like_a_run: Callable[[str], bool]  # by its last name alone


class Walkers(NamedTuple):
    """The ways through code. Values call back into them, as code calls functions that hold code."""

    run_block: Callable[[list[ast.stmt], Any], bool]
    run_magic: Callable[[Any, Any], None]
    skim: Callable[..., list[Any]]
    leads_to_run: Callable[..., bool]


@dataclass
class Budget:
    steps: int = 0
    limit: int = MAX_STEPS
    unrolled: int = 1  # the iterations of the loops around here, multiplied
    may_exit_early: bool = False  # by skipping what follows the one call of `train()`
    exited_early: bool = False

    @property
    def exhausted(self) -> bool:
        return self.steps > self.limit

    @property
    def is_aside(self) -> bool:
        return self.limit < MAX_STEPS

    def aside(self, action: Callable[[], T]) -> T:
        """Spends little on code that can matter to a run only through what it computes."""
        outer = self.limit
        allowance = MAX_STEPS_ASIDE if self.steps < 4 * MAX_STEPS_ASIDE else MAX_STEPS_ASIDE_LATER
        self.limit = min(outer, self.steps + allowance)
        try:
            return action()
        finally:
            self.limit = outer


@dataclass
class Observations:
    """What the code has been seen to do. Unlike the heap, it is not wound back between branches."""

    records: list[Any] = field(default_factory=list)  # arguments objects and Trainers, as they are made
    imports: dict[str, None] = field(default_factory=dict)  # top-level packages, in order
    installs: list[Value[str]] = field(default_factory=list)
    commands: list[Any] = field(default_factory=list)
    loaders: dict[str, str] = field(default_factory=dict)  # of the config files that were read, by path
    written: dict[str, Source] = field(default_factory=dict)  # a notebook's `%%writefile` cells, by path
    logs: dict[int, Mapping[str, Value[int]]] = field(default_factory=dict)  # saved banners, by cell
    stale_output: bool = False  # a saved size contradicts the code, so later outputs are of other code too
    measured: dict[Span, set[object]] = field(default_factory=dict)  # datasets that a place measures in vain
    reads_devices: bool = False
    functions: list[Any] = field(default_factory=list)  # those that the document itself defines
    defined: dict[str, list[Any]] = field(default_factory=dict)  # those of every file, by name
    followed: set[ast.stmt] = field(default_factory=set)


class Interpreter:
    def __init__(
        self,
        document: Document,
        files: Files,
        models: Models,
        walkers: Walkers,
        launch: Launch | None,
        workers: Workers | None,
        lengths: Mapping[Span, Value[int]],
    ) -> None:
        self.document, self.files, self.models, self.walkers = document, files, models, walkers
        self.launch = launch
        self.workers = workers or (launch.workers if launch else None)
        self.lengths = lengths  # supplied, by the place that asks for one
        self.heap, self.budget, self.observed = Heap(), Budget(limit=MAX_STEPS), Observations()
        self.directory = launch.directory if launch else os.path.dirname(document.path)
        self.environment = HeapObject(self.heap)  # the variables that the code sets
        self.patched = HeapObject(self.heap)  # the libraries' attributes that it sets, by dotted name
        self.stack: list[ast.AST] = []  # the functions being called
        self.risks = 0  # counts the operations that may have raised
        self.unreachable = 0  # inside code that this run does not reach
        self.uncalled = False  # inside a function that nothing in sight calls
        self.place: tuple[Unit, Any] | None = None  # the node being worked out
        self._shared: dict[Callable[..., Any], Any] = {}

    @property
    def span(self) -> Span:
        return self.place[0].span(self.place[1]) if self.place else Span.start_of(self.document.path)

    @property
    def subject(self) -> str:
        """The expression being worked out, to name in a reason."""
        return spelled(self.place[1] if self.place else None)

    def shared(self, make: Callable[[Interpreter], T]) -> T:
        """The one object that `make` gives for this evaluation."""
        if make not in self._shared:
            mark = self.heap.mark()
            self._shared[make] = make(self)
            self.heap.keep_new_objects(mark)
        found: T = self._shared[make]
        return found

    def dispose(self) -> None:
        """Breaks its cycles. Left to the collector, they would stall every tenth keystroke or so."""
        self.heap.dispose()
        vars(self).clear()

    def directory_for(self, path: str) -> str:
        """Where a relative path starts. Without a command, the nearest folder upward that has it."""
        first = os.path.normpath(path).split(os.sep)[0]
        if not self.launch and not os.path.isabs(path) and first not in (".", ".."):
            for folder in starting_points(self.directory, self.files):
                target = os.path.normpath(os.path.join(folder, path))
                if self.files.is_file(target) or self.files.is_folder(target):
                    return folder
        return self.directory

    def locate(self, path: str) -> str:
        """The absolute path of a file that the code names."""
        return os.path.normpath(os.path.join(self.directory_for(path), path))

    def change_directory(self, path: str | None) -> None:
        """A folder that is not here, such as Colab's, is taken to be where the notebook is."""
        if path and not self.unreachable and self.files.is_folder(target := self.locate(path)):
            self.directory = target
