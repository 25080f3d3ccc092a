"""The project as the editor has it, unsaved edits included."""

from collections.abc import Collection
from pathlib import PurePath

from steplint.host.cache import Store
from steplint.host.disk import Disk
from steplint.host.files.documents import Stamp
from steplint.ide.hints.layout import Hint, hints
from steplint.ide.hints.steps import Situation
from steplint.lsp.buffers import Buffers
from steplint.lsp.events import Signal
from steplint.lsp.loop import Job, Loop, logging_failure
from steplint.model.cancellation import NEVER, CancellationToken, Cancelled
from steplint.model.dataset import HubModel, HubSplit
from steplint.model.finding import Finding
from steplint.model.run import Analysis
from steplint.project.project import Project
from steplint.rules.proof import Prover
from steplint.rules.registry import check
from steplint.text.escape import printable
from steplint.text.source import Document, Edit, Language

# Lets the hints go first and a burst of changes end, and still feels immediate.
PUBLISH_SECONDS = 0.05
MAX_KEPT_CHOICES = 200


class _Results:
    """Worked out once for each analysis: a notebook's are asked for cell by cell."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.hints: list[Hint] | None = None
        self.findings: list[Finding] | None = None


class Workspace:
    def __init__(self, disk: Disk, buffers: Buffers, loop: Loop) -> None:
        self.disk, self.buffers, self._loop = disk, buffers, loop
        self.project = Project(disk, stamp=Stamp.find)
        self.files = self.project.files
        self.folders: dict[str, str] = {}  # URIs by path
        self.is_trusted, self.is_measuring, self.shows_memory = True, False, True
        self.indexed: set[str] = set()
        self.looking_up: set[HubSplit | HubModel] = set()  # because the user asked
        self.stale: set[str] = set()  # what the editor shows of these may be out of date
        self._choices = Store("launches")  # so that a choice outlasts the server
        self._saved = Disk()  # notebooks' outputs are not sent by the editor
        self._results: dict[str, _Results] = {}
        for script, choice in self._chosen().items():
            self.project.choose(choice, script)

    def choose(self, choice: str | None, script: str) -> None:
        others = [each for each in self._chosen().items() if each[0] != script][-MAX_KEPT_CHOICES:]
        self._choices.put("chosen", dict(others) | ({script: choice} if choice else {}))
        self.outdate(self.project.choose(choice, script))

    def _chosen(self) -> dict[str, str]:
        """By script, the latest last."""
        kept = self._choices.get("chosen")
        return {script: str(choice) for script, choice in kept.items()} if isinstance(kept, dict) else {}

    def root_of(self, path: str) -> str | None:
        return max(
            (root for root in self.folders if PurePath(path).is_relative_to(root)), key=len, default=None
        )

    def folder_of(self, path: str) -> str:
        """A file's folder as the user knows it: from the workspace's root, if it lies below one."""
        folder, root = PurePath(path).parent, self.root_of(path)
        return printable("/".join(folder.relative_to(root).parts) if root else str(folder))

    def is_unsaved(self, path: str) -> bool:
        if path not in self.buffers:
            return False
        saved = self._saved.read(path)
        return not isinstance(saved, Document) or _code(saved) != _code(self.buffers.document(path, saved))

    def may_measure(self, path: str) -> bool:
        return self.is_trusted and not self.is_measuring and self._saved.is_file(path)

    def analysis(self, path: str) -> Analysis:
        return self.project.analyse(path)

    def prover(self, path: str) -> Prover:
        return Prover(self.project, self.analysis(path))

    def analyse_as(self, document: Document) -> Analysis:
        """What an open file would come to with another text."""
        source = self.buffers.source(document.path, None)
        rewriting = Edit(source.span(0, len(source.text)), document.source().text)
        return self.project.edited([rewriting]).analyse(document.path)

    def hints(self, path: str) -> list[Hint]:
        results = self._results_for(path)
        if results.hints is None:
            results.hints = []
            with logging_failure(f"write the hints of {path!r}"):
                results.hints = hints(results.analysis, self.files, self._situation(results.analysis))
        return results.hints

    def _situation(self, analysis: Analysis) -> Situation:
        lacking = [run for run in analysis.runs if not run.facts.examples.known]
        path, waiting = analysis.document.path, ""
        if self.is_measuring:
            waiting = "measuring…"
        elif lacking and any(map(self.disk.is_counting, self.project.dependencies(path))):
            waiting = "counting rows…"
        elif any(self.looking_up.intersection(run.dataset.lookups) for run in lacking):
            waiting = "looking up size…"
        return Situation(waiting, self.may_measure(path), self.shows_memory)

    def findings(self, path: str) -> list[Finding]:
        results = self._results_for(path)
        if results.findings is None:
            results.findings = []
            with logging_failure(f"check {path!r}"):
                results.findings = check(results.analysis, self.files)
        return results.findings

    def _results_for(self, path: str) -> _Results:
        analysis = self.analysis(path)
        if path not in self._results or self._results[path].analysis is not analysis:
            self._results[path] = _Results(analysis)
        return self._results[path]

    def index(self, path: str, token: CancellationToken = NEVER) -> bool:
        """False if it was cancelled."""
        if path not in self.indexed and path not in self.buffers:
            try:
                self.outdate(self.project.index(path, token))
            except Cancelled:
                return False
        self.indexed.add(path)
        return True

    def synchronise(self, path: str) -> None:
        """After the editor opened or changed a file."""
        saved = self._saved.read(path) if self.buffers.is_notebook(path) else None
        self.disk.open(self.buffers.document(path, saved if isinstance(saved, Document) else None))
        self._changed(self.project.changed(path))

    def close(self, path: str) -> None:
        self.buffers.close(path)
        self.disk.close(path)
        self.release(path)
        self.changed_on_disk(path)

    def release(self, path: str) -> None:
        """Keeps nothing for a file that is not open."""
        if path not in self.buffers:
            self.project.close(path)
            self._results.pop(path, None)

    def changed_on_disk(self, path: str) -> None:
        if path in self.buffers:
            self.synchronise(path)  # a notebook has new outputs, a data file new rows
        else:
            self._changed(self.project.changed(path) if path in self.indexed else self.project.forget(path))

    def reword(self) -> None:
        """After a change in what hints depend on besides the files."""
        self._results.clear()
        self.outdate(self.buffers.paths)

    def outdate(self, paths: Collection[str]) -> None:
        if paths:
            self.stale.update(paths)
            self._loop.later(Signal.PUBLISH, PUBLISH_SECONDS)

    def _changed(self, stale: set[str]) -> None:
        self.outdate(stale)
        if self.project.postpone():
            token = CancellationToken(self._loop.keeps_a_message_waiting)
            self._loop.start(Job.CATCH_UP, map(self.outdate, self.project.catch_up(token)))


def _code(document: Document) -> list[list[str]]:
    """Line by line, so that line ends do not count. An editor may not send a notebook's Markdown."""
    return [source.lines for source in document.sources if source.language is not Language.MARKDOWN]
