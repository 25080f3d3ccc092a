"""The rules, and checking a file against them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.model.run import Analysis, Run
from steplint.model.settings import Settings
from steplint.rules.rule import Rule
from steplint.rules.suppression import mistyped_names, unsuppressed

if TYPE_CHECKING:
    from steplint.rules.support.context import Fault, RuleContext

_GROUPS = {
    "crashes": """
        unknown-argument removed-argument premature-argument missing-argument invalid-choice invalid-value
        number-as-text conflicting-precision loader-without-workers conflicting-sharding
        conflicting-trainer-arguments mismatched-strategies mismatched-intervals missing-eval-dataset
        missing-best-metric incomplete-scheduler incomplete-early-stopping stream-without-max-steps
        empty-data-loader half-precision-weights quantised-without-adapters reentrant-checkpointing
        indivisible-generations framework-refusal deepspeed-mismatch conflicting-launcher-options""",
    "waste": """
        uneven-batches no-training-steps overridden-epochs miscounted-steps warmup-outlasts-run ignored-warmup
        evaluation-never-runs best-model-never-saved worst-checkpoint-chosen ignored-assignment
        ignored-resume replaced-batch-size framework-adjustment
        implicit-data-parallel logits-kept-in-memory deprecated-argument unused-interval""",
    "reading": "unreadable-file invalid-comment invalid-setting contradicting-comment",
}
_OPT_IN = ("unused-interval",)

RULES = {
    name: Rule(name, group, name not in _OPT_IN) for group, names in _GROUPS.items() for name in names.split()
}


def check(analysis: Analysis, files: Files) -> list[Finding]:
    """What is to be said of this file, in reading order."""
    path, names = analysis.document.path, enabled(analysis.settings)
    found = [*analysis.problems, *mistyped_names(analysis, RULES), *_of_runs(analysis, files)]
    here = (finding for finding in found if finding.span.path == path and finding.rule in names)
    return sorted(
        unsuppressed(_merged(here), analysis), key=lambda finding: (finding.span.order, finding.severity)
    )


def files_at_fault(analysis: Analysis, files: Files) -> set[str]:
    """The other files of this file's runs that `check` has something to say of, such as a config."""
    return {finding.span.path for finding in _of_runs(analysis, files)} - {analysis.document.path}


def enabled(settings: Settings) -> set[str]:
    if settings.select is None:
        selected = {name for name, rule in RULES.items() if rule.default}
    else:
        selected = _named(settings.select)
    return selected - _named(settings.ignore)


def _named(names: Iterable[str]) -> set[str]:
    return set(RULES) if any(name.lower() == "all" for name in names) else set(names)


def _of_runs(analysis: Analysis, files: Files) -> Iterator[Finding]:
    names = enabled(analysis.settings)
    for run in (*analysis.runs, *analysis.related):
        yield from _of_run(run, names, analysis.settings, files)


def _of_run(run: Run, names: set[str], settings: Settings, files: Files) -> Iterator[Finding]:
    from steplint.rules.support.context import RuleContext

    try:
        context = RuleContext(run, settings, files)
    except Exception:
        _log_failure("every rule", run)
        return
    if not context.is_understood:
        return
    for name, rule in _checks():
        if name in names:
            try:
                yield from [Finding(name, *fault) for fault in rule(context)]
            except Exception:
                _log_failure(name, run)


def _log_failure(what: str, run: Run) -> None:
    import logging

    logging.getLogger(__name__).exception("%s failed on %s", what, run.declaration.sites[0].anchor)


@cache
def _checks() -> "list[tuple[str, Callable[[RuleContext], Iterable[Fault]]]]":
    return [(name, found) for name, rule in RULES.items() if (found := rule.check)]


def _merged(findings: Iterable[Finding]) -> Iterable[Finding]:
    """Runs that share their arguments share a finding, at the highest severity among them."""
    merged: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        first = merged.setdefault((finding.rule, finding.span, finding.message), finding)
        if finding.severity < first.severity:
            merged[finding.rule, finding.span, finding.message] = replace(first, severity=finding.severity)
    return merged.values()
