"""The files that are analysed together, and what is remembered of them between edits."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from steplint.model.cancellation import NEVER, CancellationToken, Cancelled
from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.model.settings import Settings
from steplint.project.analysis import Analyser
from steplint.project.cache import QueryCache, Results
from steplint.project.index import Index
from steplint.project.overlay import EditedFiles
from steplint.project.queries import Queries, declared_key, runs_key
from steplint.project.shown import can_repeat, is_only_launched, shown_runs
from steplint.runs import scan
from steplint.runs.resolver import Resolver
from steplint.syntax.python.parser import release_trees
from steplint.text.source import Document, Edit, Language

NO_SETTINGS = Settings()


class Project:
    """What a file names is always followed; what uses it is looked for among the indexed files.

    A method that changes something returns the paths whose analysis may now differ. It is not safe to use
    from two threads at once.
    """

    def __init__(
        self, files: Files, flags: Settings = NO_SETTINGS, stamp: Callable[[str], object] = lambda path: None
    ) -> None:
        self.files = QueryCache(files, stamp)
        self._host, self._flags = files, flags
        self._index = Index()
        self._outdated: set[str] = set()  # starters that must be read again for what they use
        self._postponed: set[str] = set()  # outdated too, but left out until `catch_up`
        self._repeats: list[Run] = []  # shown runs whose commands stand in for their postponed files
        self._commands_hold: set[str] = set()  # analysed files since whose analysis only code has changed
        self._chosen: dict[str, str] = {}
        self._analysed: dict[str, Analysis] = {}  # by path: the last analysis that left nothing out
        self.configure(NO_SETTINGS)

    def configure(self, editor: Settings, by_folder: Mapping[str, Settings] | None = None) -> None:
        """Below one of the folders, its settings stand in for `editor`."""
        self._editor = editor, by_folder or {}
        self._queries = Queries(self.files, Resolver(self.files, self._flags, *self._editor))
        self.files.clear()

    def analyse(self, path: str) -> Analysis:
        if path not in self._analysed:
            self._outdated |= self._postponed
        self._relink()
        with self.files.request():
            return self.files.cached(_analysis_key(path), partial(self._analyse, path))

    def started_by(self, path: str) -> list[Run]:
        """The runs that running this file reaches, even where all their sites are in other files."""
        with self.files.request():
            return list(self._queries.resolved(path).runs)

    def choose(self, choice: str | None, script: str) -> set[str]:
        """Puts one launch of a script first in all the files of its runs. None undoes that."""
        self._chosen.pop(script, None)
        if choice:
            self._chosen[script] = choice
        self._outdated |= self._postponed
        return self._drop_analyses(self._analysed)

    def index(self, path: str, cancellation: CancellationToken = NEVER, counting: bool = False) -> set[str]:
        """Learns what a file launches, loads and imports. Its data is left unread, unless `counting`.

        After `Cancelled`, it is still to be indexed.
        """
        release_trees()
        touched = self._relink(counting) | self._scan(path)
        return self._drop_analyses(touched | self._relink(counting, cancellation))

    def index_later(self, path: str) -> None:
        """The quick part of `index`. The rest is done by `evaluate`, or before the next analysis."""
        self._drop_analyses(self._scan(path))

    def evaluate(self, each: Callable[[Callable[[str], Results], list[str]], Iterable[Results]]) -> None:
        """Finds the runs of all outdated files. `each` is like `map`, and may use other processes."""

        def results_of(path: str) -> Results:
            with self.files.request():
                self._queries.resolved(path)
            return self.files.results([declared_key(path), runs_key(path)])

        for results in each(results_of, sorted(self._outdated)):
            self.files.adopt(results)
        self._drop_analyses(self._relink(counting=True))

    def changed(self, path: str) -> set[str]:
        """After an edit, creation or deletion."""
        return self._outdate(path, indexed=True)

    def forget(self, path: str) -> set[str]:
        """The same for what is not to be read or indexed, such as data."""
        return self._outdate(path, indexed=False)

    def edited(self, edits: Iterable[Edit]) -> "Project":
        """Another project, with these edits made in memory. It shares the results that they leave alone."""
        files = EditedFiles(self._host, edits)
        other = Project(files, self._flags)
        other.configure(*self._editor)
        other.files.adopt(self.files.results(), filter(self._host.is_file, files.documents))
        for path in self._analysed:
            other.files.drop(_analysis_key(path))
        other._index, other._chosen = self._index.copy(), dict(self._chosen)
        other._outdated = self._outdated | self._postponed
        for path in files.documents:
            other.changed(path)
        return other

    def affected(self, path: str) -> set[str]:
        """A file, and those that start a run which reads it."""
        self._outdated |= self._postponed
        self._relink()
        found = {path, *self._index.users(path), *self._index.importers(path)}
        with self.files.request(counting=False):
            for starter in self._index.starters:
                self._queries.declared(starter)
                if any(path in self.files.contents_read(key(starter)) for key in (declared_key, runs_key)):
                    found.add(starter)
        return found

    def postpone(self) -> bool:
        """Leaves the outdated files that give no shown run out of analyses until `catch_up`.

        So a script that a hundred commands launch is as quick to edit as any other. Returns whether there
        is anything to catch up on.
        """
        stale = self._outdated | self._postponed
        holding = shown_runs(each for path, each in self._analysed.items() if path in self._commands_hold)
        self._repeats = [run for run in holding if can_repeat(run, self._analysed, self.files)]
        repeated = {run.choice for run in self._repeats}
        needed = {run.start.path for run in shown_runs(self._analysed.values()) if run.choice not in repeated}
        needed.update(path for path, analysis in self._analysed.items() if not is_only_launched(analysis))
        self._postponed = set(filter(self._can_wait, stale)) - needed
        self._outdated = stale - self._postponed
        return bool(self._postponed)

    def catch_up(self, cancellation: CancellationToken = NEVER) -> Iterator[set[str]]:
        """Evaluates a postponed file at each turn. One that is cancelled is tried again."""
        while self._postponed:
            path = min(self._postponed)
            try:
                with self.files.request(cancellation=cancellation):
                    self._queries.resolved(path)
                    self._index.note_used(path, self._queries.used_by(path))
                self._postponed.discard(path)
            except Cancelled:
                pass
            yield set()
        yield self._drop_analyses(self._analysed)

    def close(self, path: str) -> None:
        self._drop_analyses([path])
        self._analysed.pop(path, None)

    def dependencies(self, path: str) -> set[str]:
        """Every file and folder that the last analysis of `path` consulted, or found missing."""
        return self.files.consulted(_analysis_key(path))

    def in_runs(self) -> set[str]:
        """The indexed files that may start a run, and the files that they use."""
        return self._index.in_runs()

    def settings(self, folder: str) -> Settings:
        return self._queries.resolver.all_settings(folder)

    def _can_wait(self, path: str) -> bool:
        """A launcher or script that has no run yet may be about to give the one to show."""
        return bool(self._index.used(path)) or Language.of(path) in (Language.YAML, Language.JSON)

    def _analyse(self, path: str) -> Analysis:
        stand_ins = {
            each: [run for run in self._repeats if run.start.path == each] for each in self._postponed
        }
        analysis = Analyser(self._queries, self._index, self._chosen, stand_ins).analyse(path)
        if path not in self._analysed or self._postponed.isdisjoint([path, *self._index.users(path)]):
            self._analysed[path] = analysis
            self._commands_hold.add(path)
            return analysis
        return replace(analysis, choices=self._analysed[path].choices)

    def _outdate(self, path: str, indexed: bool) -> set[str]:
        if Language.of(path) is not Language.PYTHON or not self._host.is_file(path):
            self._commands_hold.clear()
            self._repeats = []
        if dropped := self.files.invalidate(path):
            self._outdated.update(each for each in self._index.starters if declared_key(each) in dropped)
        touched = {path, *self._scan(path, indexed)}
        touched.update(analysed for analysed in self._analysed if _analysis_key(analysed) in dropped)
        # Which files an outdated one uses now is learnt later, off the keystroke's path.
        return self._drop_analyses(self._analysed if self._outdated else touched) | {path}

    def _scan(self, path: str, indexed: bool = True) -> set[str]:
        """Reads no more than the file's words. Returns the files that may have gained or lost a user."""
        with self.files.request():
            found = self.files.read(path) if indexed else None
            document = found if isinstance(found, Document) else None
            starts = document is not None and scan.starts_run(document, self.files)
        # What code imports and loads decides who may call a module or read a config, however far away.
        is_news = self._index.note_words(path, document, starts) and Language.of(path) in scan.CODE
        touched = set(self._analysed if is_news else self._imported_by(path))
        if starts:
            self._outdated.add(path)
            return touched
        self._outdated.discard(path)
        self._postponed.discard(path)
        return touched | self._index.note_used(path, frozenset())

    def _imported_by(self, path: str) -> Iterator[str]:
        return (module for module in self._analysed if self._index.imports(path, module))

    def _relink(self, counting: bool = False, cancellation: CancellationToken = NEVER) -> set[str]:
        touched: set[str] = set()
        while self._outdated:
            path = self._outdated.pop()
            self._postponed.discard(path)
            # Where its rows will be wanted at once, leaving them out would mean evaluating it twice.
            wanted = (
                counting
                or path in self._analysed
                or not self._analysed.keys().isdisjoint(self._index.used(path))
            )
            with self.files.request(wanted, cancellation):
                touched |= self._index.note_used(path, self._queries.used_by(path))
        return touched

    def _drop_analyses(self, paths: Iterable[str]) -> set[str]:
        dropped = self._analysed.keys() & paths
        for path in dropped:
            self.files.drop(_analysis_key(path))
        return dropped


def _analysis_key(path: str) -> tuple[str, str]:
    return "analysis", path
