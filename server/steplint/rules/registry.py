"""The rules, and checking a file against them."""

from collections.abc import Container, Iterable
from dataclasses import replace

from steplint.model.files import Files
from steplint.model.finding import Finding, failure
from steplint.model.run import Analysis, Run
from steplint.model.settings import Settings
from steplint.rules.rule import Rule
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.suppression import mistyped_names, no_such_rule, unsuppressed

_GROUPS = {
    "crashes": """
        unknown-argument removed-argument premature-argument missing-argument invalid-choice invalid-value
        number-as-text conflicting-precision loader-without-workers conflicting-sharding
        conflicting-trainer-arguments mismatched-strategies mismatched-intervals missing-eval-dataset
        missing-best-metric incomplete-scheduler incomplete-early-stopping stream-without-max-steps
        empty-data-loader half-precision-weights quantised-without-adapters reentrant-checkpointing
        indivisible-generations framework-refusal deepspeed-mismatch conflicting-launcher-options
        outdated-override removed-attribute ragged-stream removed-columns out-of-memory""",
    "waste": """
        uneven-batches no-training-steps overridden-epochs miscounted-steps warmup-outlasts-run ignored-warmup
        evaluation-never-runs best-model-never-saved worst-checkpoint-chosen ignored-assignment
        ignored-resume overridden-scheduler replaced-batch-size framework-adjustment
        implicit-data-parallel logits-kept-in-memory deprecated-argument unused-interval
        discarded-data""",
    "resuming": """
        missing-checkpoint finished-checkpoint overridden-by-checkpoint shifted-resume
        model-only-checkpoint""",
    "reading": "unreadable-file invalid-comment invalid-setting contradicting-comment internal-error",
}
_OPT_IN = ("unused-interval",)

RULES = {
    name: Rule(name, group, name not in _OPT_IN) for group, names in _GROUPS.items() for name in names.split()
}
DEFAULT_RULES = frozenset(RULES).difference(_OPT_IN)


def check(analysis: Analysis, files: Files) -> list[Finding]:
    """What is to be said of this file, in reading order. Nothing silences a failure inside steplint."""
    path, names = analysis.document.path, enabled(analysis.settings)
    found = _merged([*findings_while_reading(analysis), *_of_runs(analysis, files)])
    failures = [finding for finding in found if finding.is_failure]
    here = (each for each in found if each.span.path == path and each.rule in names and not each.is_failure)
    return failures + sorted(unsuppressed(here, analysis), key=lambda each: (each.span.order, each.severity))


def findings_while_reading(analysis: Analysis) -> list[Finding]:
    return [*analysis.failures, *analysis.findings, *mistyped_names(analysis, RULES)]


def findings_of_run(run: Run, names: Container[str], analysis: Analysis, files: Files) -> Findings:
    """Of the rules with these names, in all of the run's files."""
    try:
        context = RuleContext(run, analysis.settings, files)
    except Exception as error:
        yield failure(analysis.document.path, error)
        return
    for name, rule in RULES.items():
        try:
            if context.is_understood and name in names and rule.check:
                yield from (replace(finding, rule=name) for finding in rule.check(context))
        except Exception as error:
            yield failure(analysis.document.path, error, f"the rule {name}")


def mistyped_settings(settings: Settings) -> list[str]:
    """What to tell of rule names in settings that come from no file, as an editor's do."""
    names = (*(settings.select or ()), *settings.ignore)
    return [no_such_rule(name, RULES) for name in names if name not in RULES and name.lower() != "all"]


def files_at_fault(analysis: Analysis, files: Files) -> set[str]:
    """The other files of this file's runs that `check` has something to say of, such as a config."""
    return {finding.span.path for finding in _of_runs(analysis, files)} - {analysis.document.path}


def enabled(settings: Settings) -> set[str]:
    return _named(DEFAULT_RULES if settings.select is None else settings.select) - _named(settings.ignore)


def _named(names: Iterable[str]) -> set[str]:
    return set(RULES) if any(name.lower() == "all" for name in names) else set(names)


def _of_runs(analysis: Analysis, files: Files) -> Findings:
    names = enabled(analysis.settings)
    for run in (*analysis.runs, *analysis.related):
        yield from findings_of_run(run, names, analysis, files)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Runs that share their arguments share a finding, at the highest severity among them."""
    merged: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        first = merged.setdefault(key := (finding.rule, finding.span, finding.message), finding)
        merged[key] = replace(first, severity=min(first.severity, finding.severity))
    return list(merged.values())
