"""Everything that one evaluation shares."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.paths import starting_points
from steplint.model.value import Value
from steplint.python.values.base import NONE, AbstractValue, join
from steplint.python.values.calls import join_slots
from steplint.python.values.heap import Changes, Heap, HeapObject
from steplint.text.source import Document, Source
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.functions import Function
    from steplint.python.interpreter.scopes import Frame
    from steplint.python.notebook.magics import Command
    from steplint.python.values.numerals import Numeral
    from steplint.syntax.python.parser import Unit

T = TypeVar("T")

# Steps are statements, calls and turns. Past a limit, calls are skimmed and loops take one turn.
MAX_STEPS = 100_000
STEPS_ASIDE = 2_500  # for one call or loop in which no run is written
STEPS_ASIDE_LATER = 300  # for each of them, once the evaluation has taken four times the above
MAX_PER_FILE = 500  # runs, and a notebook's commands


class MoreRunsAhead(Exception):
    """Code was skipped because training seemed to be over, and it is not."""


class Interpreter:
    def __init__(
        self,
        document: Document,
        files: Files,
        launch: Launch | None,
        workers: Workers | None,
        run_block: Callable[[list[ast.stmt], Frame], bool],
    ) -> None:
        self.document = document
        self.files = files
        self.launch = launch
        self.workers = workers or (launch.workers if launch else None)
        self.run_block = run_block
        self.heap = Heap()
        self.directory = launch.directory if launch else os.path.dirname(document.path)
        self.environment = HeapObject(self.heap)  # the variables that the code sets
        self.imports: dict[str, None] = {}  # top-level packages, in order
        self.installs: list[Value[str]] = []
        self.loaders: dict[str, str] = {}  # of the config files that were read, by path
        self.written: dict[str, Source] = {}  # a notebook's `%%writefile` cells, by path
        self.logs: dict[int, Mapping[str, Value[int]]] = {}  # saved banners, by cell
        self.commands: list[Command] = []
        self.records: list[AbstractValue] = []  # arguments objects and Trainers, as they are made
        self.functions: list[Function] = []  # those that the document itself defines
        self.defined: dict[str, list[Function]] = {}  # those of every file, by name
        self.reads_devices = False
        self.lengths: Mapping[Span, Value[int]] = {}  # supplied, by the place that asks for one
        self.measured: dict[Span, set[object]] = {}  # the datasets whose length a place asks for in vain
        self.may_coast = False  # skip what follows the one call of `train()`
        self.coasting = False
        self.steps = 0
        self.limit = MAX_STEPS
        self.stack: list[ast.AST] = []  # the functions being called
        self.unrolled = 1  # the turns of the loops around here, multiplied
        self.trying = 0  # `try` statements around here
        self.doubts = 0  # counts the operations that may have raised
        self.supposing = 0  # inside code that this run does not reach
        self.uncalled = False  # inside a function that nothing in sight calls
        self.place: tuple[Unit, Any] | None = None  # the node being worked out
        # What an edit is checked against: see `reuse`.
        self.units: dict[int | None, list[Unit]] = {}  # the document's, by cell
        self.followed: set[ast.stmt] = set()
        self.numerals: dict[tuple[ast.Constant, Span], Numeral] = {}
        self.searched: dict[Callable[[Document], bool], bool] = {}
        self._shared: dict[Callable[..., Any], Any] = {}

    @property
    def span(self) -> Span:
        return self.place[0].span(self.place[1]) if self.place else Span.start_of(self.document.path)

    @property
    def exhausted(self) -> bool:
        return self.steps > self.limit

    def aside(self, action: Callable[[], T], allowance: int | None = None) -> T:
        """Spends little on code that can matter to a run only through what it computes."""
        outer = self.limit
        if allowance is None:
            allowance = STEPS_ASIDE if self.steps < 4 * STEPS_ASIDE else STEPS_ASIDE_LATER
        self.limit = min(outer, self.steps + allowance)
        try:
            return action()
        finally:
            self.limit = outer

    @property
    def is_aside(self) -> bool:
        return self.limit < MAX_STEPS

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

    def search(self, test: Callable[[Document], bool]) -> bool:
        """The way to ask something of the document's whole text."""
        if test not in self.searched:
            self.searched[test] = test(self.document)
        return self.searched[test]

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

    def merge(self, paths: Sequence[Changes], span: Span | None) -> None:
        self.steps += sum(map(len, paths))
        self.heap.merge(paths, lambda values: join_slots(values, span))

    def each_of(
        self, options: Sequence[T], action: Callable[[T], AbstractValue | None], span: Span | None
    ) -> AbstractValue:
        """Does `action` for one of the options, not knowing which."""
        if len(options) == 1:
            return action(options[0]) or NONE
        mark = self.heap.mark()
        results, paths = [], []
        for option in options:
            results.append(action(option) or NONE)
            paths.append(self.heap.rewind(mark))
        self.merge(paths, span)
        return join(results, span)
