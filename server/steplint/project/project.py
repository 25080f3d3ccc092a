"""The files that are analysed together, and what is remembered of them between edits."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

from steplint.model.declaration import Declaration
from steplint.model.files import Files, Unreadable
from steplint.model.finding import Finding, unreadable
from steplint.model.interruption import giving_way
from steplint.model.run import Analysis, Choice, Run
from steplint.model.settings import Settings
from steplint.project import scan
from steplint.project.choices import choose
from steplint.project.dependencies import ReverseDependencies, files_used, superseded
from steplint.runs.cache import QueryCache
from steplint.runs.facts.settings import SETTINGS_FILE, read_settings_file
from steplint.runs.link.declarations import Declared, declare
from steplint.runs.link.inputs import EvaluationInputs
from steplint.runs.resolver import Resolver
from steplint.text.source import Document
from steplint.text.span import Span

T = TypeVar("T")

NO_SETTINGS = Settings()
USERS_AT_ONCE = 3  # how many files that use an edited one are evaluated again before its hints


class Project:
    """What a file names is always followed; what uses it is looked for among the indexed files.

    It is not safe to use from two threads at once.
    """

    def __init__(self, files: Files, flags: Settings = NO_SETTINGS, editor: Settings = NO_SETTINGS) -> None:
        self._files, self._cache = files, QueryCache(files)
        self._resolver = Resolver(self._cache, flags, editor)
        self._users = ReverseDependencies()
        self._starters: set[str] = set()  # indexed files that may start a run
        self._outdated: set[str] = set()  # those among them that must be read again for what they use
        self._behind: set[str] = set()  # outdated too, but left out until `catch_up`
        self._analysed: dict[str, tuple[str, str, str | None]] = {}
        self._offered: dict[str, tuple[Choice, ...]] = {}  # by analysed file, from when none was behind

    def analyse(self, path: str, chosen: str | None = None) -> Analysis:
        """`chosen` is the id of a choice, whose runs then come first."""
        key = ("analysis", path, chosen)
        if self._analysed.get(path) != key:
            self.close(path)
            self._analysed[path] = key
        self._relink()
        with self._cache.request(counting=True):
            return self._cache.get(key, partial(self._analyse, path, chosen))

    def started_by(self, path: str) -> list[Run]:
        """The runs that running this file reaches, even where all their sites are in other files."""
        with self._cache.request(counting=True):
            return self._runs(path)

    def index(self, path: str, *reasons_to_stop: Callable[[], bool], counting: bool = False) -> set[str]:
        """Learns what a file launches, loads and imports. Returns the paths whose analysis may now differ.

        Its data is left unread, unless `counting`. After `Interrupted`, it is still to be indexed.
        """
        touched = self._relink(counting) | self._scan(path, self._files.read(path))
        with giving_way(*reasons_to_stop):
            return self._drop_analyses(touched | self._relink(counting))

    def changed(self, path: str) -> set[str]:
        """After an edit, creation or deletion. Returns the paths whose analysis may now differ."""
        return self._outdate(path, self._files.read(path))

    def postpone(self) -> bool:
        """Leaves most outdated files out of analyses until `catch_up`, so that a script which a hundred
        commands launch is as quick to edit as any other. Returns whether there is anything to catch up on.
        """
        chosen = {key[2] for key in self._analysed.values()}
        shown = {
            choice.span.path for each in self._offered.values() for choice in each if choice.id in chosen
        }
        others = sorted(self._outdated - shown - self._analysed.keys())
        self._behind.update(others[USERS_AT_ONCE:])
        self._outdated.difference_update(others[USERS_AT_ONCE:])
        return bool(self._behind)

    def catch_up(self) -> Iterator[set[str]]:
        """Evaluates a postponed file at each turn, and yields the paths whose analysis may now differ."""
        while self._behind:
            self._outdated.add(self._behind.pop())
            self._relink()
            yield set()
        yield self._drop_analyses(self._analysed)

    def forget(self, path: str) -> set[str]:
        """The same for what is not to be read or indexed, such as data."""
        return self._outdate(path, None)

    def configure(self, editor: Settings, by_folder: Mapping[str, Settings] | None = None) -> None:
        """Below one of the folders, its settings stand in for `editor`."""
        self._resolver = Resolver(self._cache, self._resolver.flags, editor, by_folder)
        self.reset()

    def reset(self) -> None:
        """Forgets every result, but not which files use which."""
        self._cache.clear()

    def close(self, path: str) -> None:
        self._cache.drop(self._analysed.pop(path, None))
        self._offered.pop(path, None)

    def dependencies(self, path: str) -> set[str]:
        """Every file and folder that the last analysis of `path` consulted, or found missing."""
        return self._cache.consulted(self._analysed.get(path))

    def in_runs(self) -> set[str]:
        """The indexed files that may start a run, and the files that they use."""
        return self._starters | self._users.all_used()

    def settings(self, folder: str) -> Settings:
        return self._resolver.flags.over(self._resolver.settings(folder))

    def _outdate(self, path: str, document: Document | Unreadable | None) -> set[str]:
        forgotten = set(self._cache.forget(path))
        if forgotten:
            self._outdated.update(starter for starter in self._starters if ("declared", starter) in forgotten)
        touched = {path, *self._scan(path, document)}
        touched.update(analysed for analysed, key in self._analysed.items() if key in forgotten)
        # Which files an outdated one uses now is learnt later, off the keystroke's path.
        return self._drop_analyses(self._analysed if self._outdated else touched) | {path}

    def _scan(self, path: str, document: Document | Unreadable | None) -> set[str]:
        """Reads no more than the file's words. Returns the files that may have gained or lost a user."""
        imports = scan.import_lines(document) if isinstance(document, Document) else ""
        touched = self._users.note_imports(path, imports, self._analysed)
        if isinstance(document, Document) and scan.may_start_run(document):
            self._starters.add(path)
            self._outdated.add(path)
            return touched
        self._starters.discard(path)
        self._outdated.discard(path)
        self._behind.discard(path)
        return touched | self._users.note_used(path, frozenset())

    def _relink(self, counting: bool = False) -> set[str]:
        touched: set[str] = set()
        while self._outdated:
            path = self._outdated.pop()
            self._behind.discard(path)
            # Where its rows will be wanted at once, leaving them out would mean evaluating it twice.
            wanted = counting or any(
                path == shown or self._users.uses(path, shown) for shown in self._analysed
            )
            with self._cache.request(counting=wanted):
                declarations = self._declared(path).declarations
                used = frozenset[str]().union(*(files_used(found, self._cache) for found in declarations))
            touched |= self._users.note_used(path, used)
        return touched

    def _drop_analyses(self, paths: Iterable[str]) -> set[str]:
        dropped = self._analysed.keys() & set(paths)
        for path in dropped:
            self._cache.drop(self._analysed[path])
        return dropped

    def _declared(self, path: str) -> Declared:
        def read() -> Declared:
            document = self._cache.read(path)
            if isinstance(document, Unreadable):
                return Declared()
            return _guarded(
                path, partial(declare, document, self._cache), lambda failure: Declared((), (failure,))
            )

        return self._cache.get(("declared", path), read)

    def _runs(self, path: str) -> list[Run]:
        return self._resolved(path)[0]

    def _resolved(self, path: str) -> tuple[list[Run], tuple[Finding, ...]]:
        def again(told: EvaluationInputs) -> Sequence[Declaration]:
            document = self._cache.read(path)
            return declare(document, self._cache, told).declarations if isinstance(document, Document) else ()

        def resolve() -> tuple[list[Run], tuple[Finding, ...]]:
            declared = self._declared(path)
            return _guarded(
                path,
                lambda: (self._resolver.runs(path, declared.declarations, again), declared.problems),
                lambda failure: ([], (*declared.problems, failure)),
            )

        return self._cache.get(("runs", path), resolve)

    def _analyse(self, path: str, chosen: str | None) -> Analysis:
        document, folder = self._cache.read(path), os.path.dirname(path)
        if isinstance(document, Unreadable):
            problem = _unreadable(path, f"{os.path.basename(path)} cannot be read: {document.cause}.")
            return Analysis(Document.of_text(path, ""), self.settings(folder), problems=(problem,))
        own, problems = self._resolved(path) if scan.may_start_run(document) else ([], ())
        runs = self._with_users(document, own)
        offered, runs = choose(document, runs, chosen, self._resolver, self._cache)
        if self._behind.isdisjoint(self._users.of(path)):
            self._offered[path] = offered
        sited = [run for run in runs if run.declaration.site(path)]
        comments, mistyped = self._resolver.comments(document)
        problems += (
            *mistyped,
            *(found for run in sited for found in run.problems if found.span.path == path),
        )
        if runs and document.encoding != "utf-8":
            from steplint.syntax.encodings import encoding_faults

            problems += tuple(encoding_faults(document))
        if os.path.basename(path) == SETTINGS_FILE:
            problems += tuple(read_settings_file(document)[1])
        return Analysis(
            document,
            self.settings(folder),
            tuple(sorted(sited, key=lambda run: _order(run, path))),
            tuple(run for run in runs if not run.declaration.site(path)),
            tuple(comments),
            tuple(dict.fromkeys(problems)),
            self._offered.get(path, offered),
            self._resolver.settings_file(folder),
        )

    def _with_users(self, document: Document, own: list[Run]) -> list[Run]:
        """The file's own runs and its users', less those that a launcher or a caller completes."""
        path = document.path

        @cache
        def runs_of(user: str) -> list[Run]:
            return [run for run in self._standing(user) if path in files_used(run.declaration, self._cache)]

        def completes(user: str) -> bool:
            return any(not run.declaration.uncalled for run in runs_of(user))

        callers = self._users.callers(document, (run.declaration for run in own), self._cache, completes)
        passed_through: set[str] = set()
        for caller, callee in reversed(callers.items()):
            if runs_of(caller) or caller in passed_through:
                passed_through.add(callee)
        users = sorted({*self._current_users(path), *callers} - passed_through)
        foreign = [run for user in users for run in runs_of(user)]
        called = [run for run in foreign if run.declaration.launch or not _repeats(run, own)]
        theirs = [run.declaration for run in called]
        return [run for run in own if not superseded(run.declaration, path, theirs)] + called

    def _standing(self, path: str) -> list[Run]:
        """A user's runs, unless it is launched itself: then its launchers' stand for them."""
        launches = [
            found
            for user in self._current_users(path)
            for found in self._declared(user).declarations
            if found.launch
        ]
        return [run for run in self._runs(path) if not superseded(run.declaration, path, launches)]

    def _current_users(self, path: str) -> list[str]:
        return [user for user in self._users.of(path) if user not in self._behind]


def _order(run: Run, path: str) -> tuple[int, int, int]:
    site = run.declaration.site(path)
    return site.anchor.order if site else (0, 0, 0)


def _repeats(run: Run, own: Sequence[Run]) -> bool:
    """Whether an importer only reached a run that the module has by itself."""
    theirs = run.declaration
    return any(
        (theirs.sites, theirs.arguments, theirs.trainer) == (mine.sites, mine.arguments, mine.trainer)
        and theirs.dataset == mine.dataset
        for mine in (other.declaration for other in own)
    )


def _guarded(path: str, compute: Callable[[], T], instead: Callable[[Finding], T]) -> T:
    """A reader that fails costs only its own file."""
    try:
        return compute()
    except Exception as error:
        import logging

        logging.getLogger("steplint").exception("Failed to analyse %r", path)
        name, cause = os.path.basename(path), type(error).__name__
        return instead(
            _unreadable(path, f"{name} was not analysed: steplint failed on it ({cause}; see the log).")
        )


def _unreadable(path: str, message: str) -> Finding:
    return unreadable(message, Span.start_of(path))
