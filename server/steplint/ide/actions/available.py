"""Code actions: fixes for findings, missing facts, and the sums that people do on paper."""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import Enum
from functools import partial
from typing import NamedTuple

from steplint.ide import commands
from steplint.ide.actions.conversions import conversions
from steplint.ide.actions.facts import set_fact
from steplint.ide.actions.rescale import rescale
from steplint.ide.commands import PLACEHOLDER, Command, Task
from steplint.ide.figures import USUAL_DEVICES, is_answer
from steplint.ide.places import BATCH, anchor_of, home_of, on_line, runs_on_line, spans_of
from steplint.ide.vocabulary import terms, trainer_name
from steplint.model.finding import Finding, Fix
from steplint.model.run import Run
from steplint.rules.proof import Prover, UnprovenError
from steplint.rules.support.splits import fit_fix
from steplint.rules.suppression import ignore_edit
from steplint.text.phrases import counted, number
from steplint.text.source import Edit
from steplint.text.span import Span


class Kind(Enum):
    QUICK_FIX = "quickfix"
    REWRITE = "refactor.rewrite"
    FIX_ALL = "source.fixAll.steplint"


class Action(NamedTuple):
    """Edits, or a command that the editor or the server takes up, or the reason that it has neither."""

    title: str
    kind: Kind
    edits: tuple[Edit, ...] = ()
    offer: Command | None = None
    finding: Finding | None = None
    preferred: bool = False
    disabled: str = ""


def fixes(prover: Prover, findings: Sequence[Finding], selection: Span) -> Iterator[Action]:
    touched = [
        finding
        for finding in findings
        if finding.span.cell == selection.cell
        and finding.span.line <= selection.end_line
        and selection.line <= finding.span.end_line
    ]
    proposed = [(fix, finding) for finding in touched for fix in finding.fixes]
    for finding in touched:
        if not finding.is_failure and (edit := ignore_edit(prover.analysis.document, finding)):
            proposed.append((Fix(f"Ignore {finding.rule} here", (edit,)), finding))
    for fix, finding in proposed:
        yield _proven(fix.title, Kind.QUICK_FIX, partial(prover.prove, fix))._replace(finding=finding)


def fix_all(prover: Prover, findings: Sequence[Finding]) -> Iterator[Action]:
    if edits := tuple(edit for fix in prover.automatic(findings) for edit in fix.edits):
        yield Action("Apply steplint's safe fixes", Kind.FIX_ALL, edits)


def _proven(title: str, kind: Kind, prove: Callable[[], Fix]) -> Action:
    try:
        fix = prove()
    except UnprovenError as error:
        return Action(title, kind, disabled=str(error))
    return Action(fix.title, kind, fix.edits, preferred=fix.safe)


class RunActions:
    """For the run on a line. `prompts` are the tasks for which the editor can ask the user a question."""

    def __init__(self, prover: Prover, selection: Span, prompts: Collection[Task]) -> None:
        self._prover, self._analysis, self._files, self._prompts = (
            prover,
            prover.analysis,
            prover.files,
            prompts,
        )
        self._cell, self._line = selection.cell, selection.line
        self._runs = runs_on_line(self._analysis, self._cell, self._line)

    def facts(self) -> Iterator[Action]:
        for run in self._runs[:1]:
            home = home_of(self._analysis, run)
            if commands.can_look_up(run):
                yield _commanding(commands.look_up(home), Kind.QUICK_FIX)
            for fact in commands.missing_facts(run):
                offer = commands.set_fact(fact, home)
                if Task.SET_FACT in self._prompts:
                    yield _commanding(offer._replace(title=f"{offer.title}…"), Kind.QUICK_FIX)
                else:
                    yield from self._comments(run, offer.title, fact)

    def rewrites(self) -> Iterator[Action]:
        for run in self._runs[:1]:
            path, home = self._analysis.document.path, home_of(self._analysis, run)
            names = [
                trainer_name(run, argument.name)
                for argument in run.declaration.arguments.given.values()
                if any(on_line(span, self._cell, self._line) for span in spans_of(run, argument, path))
            ]
            at_start = on_line(anchor_of(run, path), self._cell, self._line)
            if at_start or not set(BATCH).isdisjoint(names):
                yield from self._rescalings(run, home)
                if fit := fit_fix(run, self._files):
                    yield _proven(fit.title, Kind.REWRITE, partial(self._prover.prove, fit, run))
            if at_start and run.argument("num_train_epochs") is None and run.argument("max_steps") is None:
                names.append("num_train_epochs")
            accepted = terms(run, self._analysis.settings, self._files) if names else {}
            for name in names:
                for fix in conversions(run, name, accepted, self._files):
                    yield _proven(fix.title, Kind.REWRITE, partial(self._prover.prove, fix, run))
            if Task.CHOOSE_LAUNCH in self._prompts and commands.has_choice(self._analysis):
                yield _commanding(commands.choose_launch(home), Kind.REWRITE)
            elif commands.has_choice(self._analysis):
                for choice in self._analysis.choices:
                    offer = Command(Task.USE_LAUNCH, f"Use launch: {choice.label}", home, choice.id)
                    yield _commanding(offer, Kind.REWRITE)

    def _comments(self, run: Run, title: str, fact: str) -> Iterator[Action]:
        """An editor that cannot ask gets the likely values, or a comment to fill in."""
        release = run.facts.versions.get(fact)
        values = [str(release.value)] if release and release.value else [PLACEHOLDER]
        if fact == "devices":
            values = [str(count) for count in USUAL_DEVICES]
        for value in values:
            full = f"{title}: {fact}={value}"
            yield _proven(full, Kind.QUICK_FIX, partial(set_fact, self._prover, run, fact, value, full))

    def _rescalings(self, run: Run, home: Span) -> Iterator[Action]:
        batch = run.plan.effective_batch_size
        if not batch.value or not is_answer(run, batch):
            return
        for devices in USUAL_DEVICES:
            if devices != run.facts.devices.value and batch.value % devices == 0:
                title = f"Keep batch {number(batch.value)} on {counted(devices, 'GPU')}"
                yield _proven(title, Kind.REWRITE, partial(rescale, self._prover, run, devices))
        if Task.KEEP_BATCH in self._prompts:
            title = f"Keep batch {number(batch.value)} on another number of GPUs…"
            yield _commanding(Command(Task.KEEP_BATCH, title, home), Kind.REWRITE)


def _commanding(offer: Command, kind: Kind) -> Action:
    return Action(offer.title, kind, offer=offer)
