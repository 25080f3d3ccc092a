"""The project as the editor has it, unsaved edits included."""

from collections.abc import Callable, Iterable, Iterator

from steplint.host.files.disk import Disk
from steplint.host.files.stamps import StampedDisk
from steplint.ide.hints.layout import Hint, hints
from steplint.lsp.buffers import Buffers
from steplint.lsp.loop import logging_failure
from steplint.model.finding import Finding
from steplint.model.interruption import Interrupted
from steplint.model.run import Analysis
from steplint.project.project import Project
from steplint.text.source import Document


class _Answers:
    """Worked out once for each analysis: a notebook's are asked for cell by cell."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.hints: list[Hint] | None = None
        self.findings: list[Finding] | None = None


class Workspace:
    def __init__(self, disk: StampedDisk, buffers: Buffers) -> None:
        self.disk, self.buffers = disk, buffers
        self.project = Project(disk)
        self.indexed: set[str] = set()
        self.chosen: dict[str, str] = {}  # by script: the launch that the user chose
        self.on_stale: Callable[[Iterable[str]], None] = lambda paths: None
        self.on_postponed: Callable[[Iterator[object]], None] = lambda work: None
        self._saved = Disk()  # notebooks' outputs are not sent by the editor
        self._answers: dict[str, _Answers] = {}

    def analysis(self, path: str) -> Analysis:
        return self.project.analyse(path, self.chosen.get(path))

    def suppose(self, document: Document) -> Analysis:
        """What an open file would come to with another text."""
        self.disk.open(document)
        self._changed(self.project.changed(document.path))
        try:
            return self.analysis(document.path)
        finally:
            self.synchronise(document.path)

    def hints(self, path: str) -> list[Hint]:
        answers = self._answers_for(path)
        if answers.hints is None:
            answers.hints = []
            lacking = any(not run.facts.examples.known for run in answers.analysis.runs)
            counting = lacking and any(map(self.disk.is_counting, self.project.dependencies(path)))
            with logging_failure(f"write the hints of {path!r}"):
                answers.hints = hints(answers.analysis, self.disk, self.chosen.get(path), counting)
        return answers.hints

    def findings(self, path: str) -> list[Finding]:
        from steplint.rules.registry import check  # the first hints do not wait for the rules to load

        answers = self._answers_for(path)
        if answers.findings is None:
            answers.findings = []
            with logging_failure(f"check {path!r}"):
                answers.findings = check(answers.analysis, self.disk)
        return answers.findings

    def _answers_for(self, path: str) -> _Answers:
        analysis = self.analysis(path)
        if path not in self._answers or self._answers[path].analysis is not analysis:
            self._answers[path] = _Answers(analysis)
        return self._answers[path]

    def index(self, path: str, *reasons_to_stop: Callable[[], bool]) -> bool:
        """False if it was stopped."""
        if path not in self.indexed and path not in self.buffers:
            try:
                self.on_stale(self.project.index(path, *reasons_to_stop))
            except Interrupted:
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
            self._answers.pop(path, None)

    def changed_on_disk(self, path: str) -> None:
        if path in self.buffers:
            self.synchronise(path)  # a notebook has new outputs, a data file new rows
        else:
            self._changed(self.project.changed(path) if path in self.indexed else self.project.forget(path))

    def _changed(self, stale: set[str]) -> None:
        self.on_stale(stale)
        if self.project.postpone():
            self.on_postponed(map(self.on_stale, self.project.catch_up()))
