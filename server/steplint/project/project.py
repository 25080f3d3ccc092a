"""The files that are analysed together, and what is remembered of them between edits."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from steplint.model.cancellation import NEVER, CancellationToken
from steplint.model.files import Files, Unreadable
from steplint.model.finding import Finding, failure, unreadable
from steplint.model.run import Analysis, Choice, Run
from steplint.model.settings import Settings
from steplint.project.cache import QueryCache
from steplint.project.choices import choose
from steplint.project.dependencies import ReverseDependencies, files_used, superseded
from steplint.runs import scan
from steplint.runs.facts.settings import SETTINGS_FILE, read_settings_file
from steplint.runs.link.declarations import Declared, declare
from steplint.runs.link.inputs import NOTHING, EvaluationInputs
from steplint.runs.resolver import Resolver
from steplint.text.source import Document, Language
from steplint.text.span import Span

NO_SETTINGS = Settings()
_REFUSE_A_BOM = {
    Language.SHELL: "the shell takes for part of a command",
    Language.JSON: "Python's JSON reader refuses",
    Language.NOTEBOOK: "Jupyter refuses",
}
MAX_USERS_AT_ONCE = 3  # how many files that use an edited one are evaluated again before its hints


class _Resolved(NamedTuple):
    runs: Sequence[Run] = ()
    findings: Sequence[Finding] = ()


class Project:
    """What a file names is always followed; what uses it is looked for among the indexed files.

    It is not safe to use from two threads at once.
    """

    def __init__(
        self, files: Files, flags: Settings = NO_SETTINGS, stamp: Callable[[str], object] = lambda path: None
    ) -> None:
        self.files = QueryCache(files, stamp)
        self._resolver = Resolver(self.files, flags, NO_SETTINGS)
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
        with self.files.request():
            return self.files.cached(key, partial(self._analyse, path, chosen))

    def started_by(self, path: str) -> list[Run]:
        """The runs that running this file reaches, even where all their sites are in other files."""
        with self.files.request():
            return list(self._resolved(path).runs)

    def index(self, path: str, cancellation: CancellationToken = NEVER, counting: bool = False) -> set[str]:
        """Learns what a file launches, loads and imports. Returns the paths whose analysis may now differ.

        Its data is left unread, unless `counting`. After `Cancelled`, it is still to be indexed.
        """
        touched = self._relink(counting) | self._scan(path, self._read(path))
        return self._drop_analyses(touched | self._relink(counting, cancellation))

    def changed(self, path: str) -> set[str]:
        """After an edit, creation or deletion. Returns the paths whose analysis may now differ."""
        return self._outdate(path, self._read(path))

    def postpone(self) -> bool:
        """Leaves most outdated files out of analyses until `catch_up`, so that a script which a hundred
        commands launch is as quick to edit as any other. Returns whether there is anything to catch up on.
        """
        chosen = {key[2] for key in self._analysed.values()}
        shown = {
            choice.span.path for each in self._offered.values() for choice in each if choice.id in chosen
        }
        others = sorted(self._outdated - shown - self._analysed.keys())
        self._behind.update(others[MAX_USERS_AT_ONCE:])
        self._outdated.difference_update(others[MAX_USERS_AT_ONCE:])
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
        self._resolver = Resolver(self.files, self._resolver.flags, editor, by_folder)
        self.files.clear()

    def close(self, path: str) -> None:
        self.files.drop(self._analysed.pop(path, None))
        self._offered.pop(path, None)

    def dependencies(self, path: str) -> set[str]:
        """Every file and folder that the last analysis of `path` consulted, or found missing."""
        return self.files.consulted(self._analysed.get(path))

    def in_runs(self) -> set[str]:
        """The indexed files that may start a run, and the files that they use."""
        return self._starters | self._users.all_used()

    def settings(self, folder: str) -> Settings:
        return self._resolver.flags.over(self._resolver.settings(folder))

    def _read(self, path: str) -> Document | Unreadable:
        with self.files.request():
            return self.files.read(path)

    def _outdate(self, path: str, document: Document | Unreadable | None) -> set[str]:
        if dropped := self.files.invalidate(path):
            self._outdated.update(starter for starter in self._starters if ("declared", starter) in dropped)
        touched = {path, *self._scan(path, document)}
        touched.update(analysed for analysed, key in self._analysed.items() if key in dropped)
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

    def _relink(self, counting: bool = False, cancellation: CancellationToken = NEVER) -> set[str]:
        touched: set[str] = set()
        while self._outdated:
            path = self._outdated.pop()
            self._behind.discard(path)
            # Where its rows will be wanted at once, leaving them out would mean evaluating it twice.
            wanted = counting or any(
                path == shown or self._users.uses(path, shown) for shown in self._analysed
            )
            with self.files.request(wanted, cancellation):
                touched |= self._users.note_used(path, self._used_by(path))
        return touched

    def _drop_analyses(self, paths: Iterable[str]) -> set[str]:
        dropped = self._analysed.keys() & set(paths)
        for path in dropped:
            self.files.drop(self._analysed[path])
        return dropped

    def _used_by(self, path: str) -> frozenset[str]:
        declarations, findings = self._declared(path)
        if any(finding.is_failure for finding in findings):
            return self.files.contents_read(("declared", path))  # any of them may lack a run
        return frozenset[str]().union(*(files_used(found, self.files) for found in declarations))

    def _declare(self, path: str, inputs: EvaluationInputs = NOTHING) -> Declared:
        document = self.files.read(path)
        if isinstance(document, Unreadable) or scan.only_defines(document):
            return Declared()
        return declare(document, self.files, inputs)

    def _declared(self, path: str) -> Declared:
        def compute() -> Declared:
            try:
                return self._declare(path)
            except Exception as error:  # a reader that fails costs only its own file
                return Declared((), (failure(path, error),))

        return self.files.cached(("declared", path), compute)

    def _resolved(self, path: str) -> _Resolved:
        def compute() -> _Resolved:
            declarations, findings = self._declared(path)
            try:
                runs = self._resolver.runs(path, declarations, lambda inputs: self._declare(path, inputs)[0])
            except Exception as error:
                return _Resolved((), (*findings, failure(path, error)))
            return _Resolved(runs, findings)

        return self.files.cached(("runs", path), compute)

    def _analyse(self, path: str, chosen: str | None) -> Analysis:
        document, settings = self.files.read(path), self.settings(os.path.dirname(path))
        if isinstance(document, Unreadable):
            message = f"{os.path.basename(path)} cannot be read: {document.cause}."
            finding = unreadable(message, Span.start_of(path))
            return Analysis(Document.of_text(path, ""), settings, findings=(finding,))
        try:
            return self._analyse_document(document, settings, chosen)
        except Exception as error:
            return Analysis(document, settings, failures=(failure(path, error),))

    def _analyse_document(self, document: Document, settings: Settings, chosen: str | None) -> Analysis:
        path = document.path
        own, findings = self._resolved(path) if scan.may_start_run(document) else _Resolved()
        runs, failures = self._with_users(document, own)
        offered, runs = choose(document, runs, chosen, self._resolver, self.files)
        if self._behind.isdisjoint(self._users.of(path)):
            self._offered[path] = offered
        sited = [run for run in runs if run.declaration.site(path)]
        comments, mistyped = self._resolver.comments(document)
        findings = [*findings, *mistyped, *(_mark_findings(document) if runs else ())]
        findings += (found for run in sited for found in run.findings if found.span.path == path)
        if os.path.basename(path) == SETTINGS_FILE and (stored := read_settings_file(path, self.files)):
            findings += stored[1]
        return Analysis(
            document,
            settings,
            tuple(sorted(sited, key=lambda run: _order(run, path))),
            tuple(run for run in runs if not run.declaration.site(path)),
            tuple(comments),
            tuple(found for found in dict.fromkeys(findings) if not found.is_failure),
            self._offered.get(path, offered),
            self._resolver.settings_file(os.path.dirname(path)),
            tuple(found for found in (*findings, *failures) if found.is_failure),
        )

    def _with_users(self, document: Document, own: Sequence[Run]) -> tuple[list[Run], list[Finding]]:
        """The file's own runs and its users', less those that a launcher or a caller completes.

        With them come steplint's failures on the users.
        """
        path = document.path

        @cache
        def runs_of(user: str) -> list[Run]:
            return [run for run in self._standing(user) if path in files_used(run.declaration, self.files)]

        def completes(user: str) -> bool:
            return any(not run.declaration.uncalled for run in runs_of(user))

        callers = self._users.callers(document, (run.declaration for run in own), self.files, completes)
        passed_through: set[str] = set()
        for caller, callee in reversed(callers.items()):
            if runs_of(caller) or caller in passed_through:
                passed_through.add(callee)
        users = sorted({*self._current_users(path), *callers} - passed_through)
        foreign = [run for user in users for run in runs_of(user)]
        called = [run for run in foreign if run.declaration.launch or not _repeats(run, own)]
        theirs = [run.declaration for run in called]
        failures = [found for user in users for found in self._resolved(user).findings if found.is_failure]
        return [run for run in own if not superseded(run.declaration, path, theirs)] + called, failures

    def _standing(self, path: str) -> list[Run]:
        """A user's runs, unless it is launched itself: then its launchers' stand for them."""
        launches = [
            found
            for user in self._current_users(path)
            for found in self._declared(user).declarations
            if found.launch
        ]
        return [run for run in self._resolved(path).runs if not superseded(run.declaration, path, launches)]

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


def _mark_findings(document: Document) -> Iterator[Finding]:
    if document.has_bom and (effect := _REFUSE_A_BOM.get(document.language)):
        name = os.path.basename(document.path)
        message = f"{name} starts with a byte-order mark, which {effect}. Save it as plain UTF-8."
        yield unreadable(message, Span.start_of(document.path, document.source().cell))
