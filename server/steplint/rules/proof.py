"""Tries an edit in memory before it is offered or applied.

Analysed again, the files must give what the fix promises and no new warning, and no other run or
command may change.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from steplint.frameworks.registry import framework_for
from steplint.launch.edits import HANDED_ON
from steplint.launch.workers import visible_devices
from steplint.model.finding import Finding, Fix, Severity
from steplint.model.launch import Launch
from steplint.model.plan import FIELDS
from steplint.model.run import Analysis, Run
from steplint.model.value import Value
from steplint.project.project import Project
from steplint.rules.registry import DEFAULT_RULES, enabled, findings_of_run, findings_while_reading
from steplint.rules.support.edits import are_apart
from steplint.text.phrases import listed
from steplint.text.source import Edit
from steplint.text.span import Span

_Shares = Callable[[Run], bool]


def _alone(run: Run) -> bool:
    return False


class UnprovenError(Exception):
    """Its text says what the edit would really do."""


class _Outcome:
    """The runs that some files take part in, and what the rules say of them, silenced or not."""

    def __init__(self, project: Project, analyses: Sequence[Analysis]) -> None:
        self.files, self._analyses = project.files, analyses
        self.runs = {run.id: run for each in analyses for run in (*each.runs, *each.related)}

    @cached_property
    def findings(self) -> Mapping[str | None, list[Finding]]:
        """By run. Those that are met while reading belong to none."""
        found: dict[str | None, list[Finding]] = {None: []}
        for analysis in self._analyses:
            found[None] += findings_while_reading(analysis)
            names = DEFAULT_RULES | enabled(analysis.settings)
            for run in (*analysis.runs, *analysis.related):
                if run.id not in found:
                    found[run.id] = list(findings_of_run(run, names, analysis, self.files))
        return found

    @cached_property
    def other_commands(self) -> list[Launch]:
        """Those that start no run, such as an evaluation that shares a variable with the training."""
        from steplint.runs.link.commands import all_launches  # a script's first hint needs no shell

        own = {run.declaration.launch.span for run in self.runs.values() if run.declaration.launch}
        launches = (launch for each in self._analyses for launch in all_launches(each.document, self.files))
        return [launch for launch in launches if launch.span not in own]


class Prover:
    """For the fixes that are offered in one file, while no file changes."""

    def __init__(self, project: Project, analysis: Analysis) -> None:
        self.analysis, self.files = analysis, project.files
        self._project, self._path = project, analysis.document.path
        self._affected = cache(project.affected)
        self._originals: dict[frozenset[str], _Outcome] = {}
        self.runs_analysed = 0  # a measure of the work done

    def prove(self, fix: Fix, run: Run | None = None, shares: _Shares = _alone) -> Fix:
        """`fix` as it may be offered. Raises UnprovenError.

        It is for `run`, and for each run with a finding that proposes it. A run for which `shares` is
        true may change too.
        """
        self._try([fix], run, shares)
        return replace(self.titled(fix), proven=True)

    def titled(self, fix: Fix) -> Fix:
        """With the other files that it edits in its title."""
        others = {os.path.basename(edit.span.path) for edit in fix.edits if edit.span.path != self._path}
        return replace(fix, title=f"{fix.title} (edits {listed(sorted(others))})") if others else fix

    def first(self, fixes: Iterable[Fix], run: Run | None = None, shares: _Shares = _alone) -> Fix:
        """The first of several ways that is proven. Raises the error of the first if none is."""
        errors = []
        for fix in fixes:
            try:
                return self.prove(fix, run, shares)
            except UnprovenError as error:
                errors.append(error)
        raise next(iter(errors), UnprovenError("It is not written where it can be edited."))

    def automatic(self, findings: Iterable[Finding]) -> list[Fix]:
        """What `--fix` and fix-on-save apply: safe fixes that keep to the file, and are proven together."""
        safe: list[Fix] = []
        for finding in findings:
            fix = next((fix for fix in finding.fixes if fix.safe), None)
            if fix and {finding.span.path, *(edit.span.path for edit in fix.edits)} == {self._path}:
                safe += [fix] * are_apart(_edits_of([*safe, fix]))
        if not safe or self._holds(safe):
            return safe
        chosen: list[Fix] = []
        for fix in safe if len(safe) > 1 else ():
            chosen += [fix] * self._holds([*chosen, fix])
        return chosen

    def after(self, edits: Sequence[Edit], run: Run) -> Run | None:
        """What `run` becomes."""
        return self._outcome(edits, frozenset({self._path})).runs.get(run.id)

    def _holds(self, fixes: Sequence[Fix]) -> bool:
        try:
            self._try(fixes)
        except UnprovenError:
            return False
        return True

    def _try(self, fixes: Sequence[Fix], run: Run | None = None, shares: _Shares = _alone) -> None:
        edits = _edits_of(fixes)
        if not are_apart(edits):
            raise UnprovenError("Its edits would overlap.")
        paths = frozenset({self._path}).union(*(self._affected(edit.span.path) for edit in edits))
        if paths not in self._originals:
            self._originals[paths] = self._outcome((), paths)
        before, after = self._originals[paths], self._outcome(edits, paths)
        if before.runs.keys() != after.runs.keys():
            raise UnprovenError("It would change which runs there are.")
        # A corrected comment or setting is there to change the runs, and says nothing of their arguments.
        corrects_fact = any(_proposed(fixes, finding) for finding in before.findings[None])
        for key, old in before.runs.items():
            own = [fix for finding in before.findings[key] for fix in _proposed(fixes, finding)]
            own += fixes if run and _is_meant(old, run, fixes) else ()
            if own:
                _keeps_promises(own, old, after.runs[key], after)
            elif not (corrects_fact or shares(old)) and _state(old) != _state(after.runs[key]):
                raise UnprovenError(f"It would also change the run at {_place(_anchor(old))}.")
        for was, now in zip(before.other_commands, after.other_commands, strict=False):
            if _command_state(was) != _command_state(now):
                raise UnprovenError(f"It would also change the command at {_place(was.span)}.")
        only_informs = corrects_fact or all(fix.supplies_fact for fix in fixes)
        for owner in [None] if only_informs else before.findings:
            _adds_no_warning(fixes, before.findings[owner], after.findings[owner])

    def _outcome(self, edits: Sequence[Edit], paths: frozenset[str]) -> _Outcome:
        project = self._project.edited(edits)
        outcome = _Outcome(project, [project.analyse(path) for path in sorted(paths)])
        self.runs_analysed += max(len(outcome.runs), 1)
        return outcome


def _edits_of(fixes: Iterable[Fix]) -> list[Edit]:
    return [edit for fix in fixes for edit in fix.edits]


def _proposed(fixes: Iterable[Fix], finding: Finding) -> list[Fix]:
    return [
        fix for fix in fixes if any((fix.title, fix.edits) == (it.title, it.edits) for it in finding.fixes)
    ]


def _is_meant(other: Run, run: Run, fixes: Sequence[Fix]) -> bool:
    """The rounds of a loop are written as one, so the promise is made for each. A fact may hold for one."""
    is_twin = other.declaration.sites == run.declaration.sites
    return other.id == run.id or (is_twin and not any(fix.supplies_fact for fix in fixes))


def _keeps_promises(fixes: Sequence[Fix], old: Run, new: Run, outcome: _Outcome) -> None:
    """What no promise names stays as it was, unless a supplied fact bears on it."""
    supplies_fact, now = any(fix.supplies_fact for fix in fixes), _arguments(new)
    kept = {name: was.value for name, was in _arguments(old).items() if isinstance(was.value, int | float)}
    if any("devices" in fix.numbers for fix in fixes):  # a framework's command has the count among its flags
        kept = {name: value for name, value in kept.items() if name not in HANDED_ON}
    for name, promised in ({} if supplies_fact else kept | _joined(fix.values for fix in fixes)).items():
        found = now.get(name)
        if found.value != promised or not found.known if found else promised is not None:
            raise UnprovenError(
                f"{name} would be {_shown(found)}, not {'unset' if promised is None else promised}."
            )
    for name, promised in _joined(fix.numbers for fix in fixes).items():
        found = getattr(new.plan, name)
        if name == "devices" and new.declaration.launch and not supplies_fact:
            # What the command starts is what counts, whatever a comment says.
            found = framework_for(new).workers(new.declaration, outcome.files).count
        if found is None or found.value != promised:
            raise UnprovenError(f"The {name.replace('_', ' ')} would be {_shown(found)}, not {promised}.")


def _adds_no_warning(fixes: Sequence[Fix], before: Sequence[Finding], after: Sequence[Finding]) -> None:
    """Nor may what it mends remain. An edit shifts places and numbers, so findings are counted by rule."""
    staying = [finding for finding in before if not _proposed(fixes, finding)]
    known = {finding.message for finding in staying}
    mended = {finding.rule for finding in before if _proposed(fixes, finding)}
    for level in (Severity.ERROR, Severity.WARNING, Severity.HINT):
        allowed = Counter(finding.rule for finding in staying if finding.severity <= level)
        grave = [
            each
            for each in after
            if each.severity <= level and (level < Severity.HINT or each.rule in mended)
        ]
        if more := Counter(finding.rule for finding in grave) - allowed:
            new = min((each for each in grave if each.rule in more), key=lambda each: each.message in known)
            raise UnprovenError(f"It would leave this finding: {new.message}")


def _joined(promises: Iterable[Mapping[str, object]]) -> dict[str, object]:
    return {name: value for promise in promises for name, value in promise.items()}


def _arguments(run: Run) -> dict[str, Value[object]]:
    """With the Trainer's own keywords."""
    trainer = run.declaration.trainer
    given = {**(trainer.keywords.given if trainer else {}), **run.declaration.arguments.given}
    return {name: argument.value for name, argument in given.items()}


def _state(run: Run) -> object:
    """All that is known of what it does, without the places that an edit shifts."""
    plain = {
        name: it.value for name, it in _arguments(run).items() if isinstance(it.value, int | float | str)
    }
    return plain, run.spec.parallel, [getattr(run.plan, name).value for name in FIELDS]


def _command_state(launch: Launch) -> object:
    counts = launch.workers.count, visible_devices(launch.environment)
    return [count and count.value for count in counts], [word.value.value for word in launch.words]


def _shown(value: Value[object] | None) -> str:
    return "unset" if value is None else str(value.value) if value.known else "unknown"


def _anchor(run: Run) -> Span:
    return max(run.declaration.sites, key=lambda site: site.role).anchor


def _place(anchor: Span) -> str:
    cell = "" if anchor.cell is None else f"cell {anchor.cell}, "
    return f"{os.path.basename(anchor.path)}, {cell}line {anchor.line + 1}"
