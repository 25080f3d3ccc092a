"""`steplint check`."""

import argparse
import os
import sys
from collections.abc import Iterator

from steplint.cli import annotations, fixing
from steplint.cli.facts import add_fact_flags, supplied_by
from steplint.cli.findings import finding_lines, tally
from steplint.cli.report import assumed_facts, print_report, run_json
from steplint.cli.survey import Survey, add_path_arguments, survey
from steplint.cli.terminal import FAILURE
from steplint.ide.figures import is_answer
from steplint.model.finding import Finding, Fix, Severity
from steplint.model.settings import Settings
from steplint.rules.registry import RULES
from steplint.rules.suppression import no_such_rule
from steplint.text.phrases import counted, number

HAS_FINDINGS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(parser)
    parser.add_argument("--format", choices=("text", "json", "github", "sarif"), default="text")
    for name, summary in (
        ("select", "run only these rules; 'all' is every rule"),
        ("ignore", "leave out these rules"),
    ):
        parser.add_argument(f"--{name}", metavar="RULE,…", type=_rule_names, action="extend", help=summary)
    parser.add_argument("--fix", action="store_true", help="apply the fixes that keep a run's meaning")
    parser.add_argument("--diff", action="store_true", help="show those fixes, and change no file")
    add_fact_flags(parser)


def run(options: argparse.Namespace) -> int:
    select = None if options.select is None else tuple(options.select)
    flags = Settings(supplied_by(options), select, tuple(options.ignore or ()))
    found = survey(options, flags)
    fixed, failed = 0, found.failed
    if options.diff or options.fix:
        changes = list(fixing.safe_changes(found))
        if options.diff:
            stream = sys.stdout if options.format == "text" else sys.stderr
            failed |= sum(fixing.print_diff(change, stream) for change in changes) < len(changes)
        elif changes:
            written = [change for change in changes if fixing.write(change)]
            fixed, failed = sum(change.fixes for change in written), failed or len(written) < len(changes)
            found = survey(options, flags)
    if not (options.diff and options.format == "text"):
        _print(found, options.format, fixed)
    if failed or found.failed:
        return FAILURE
    return HAS_FINDINGS if any(finding.severity <= Severity.WARNING for finding in found.findings) else 0


def _print(found: Survey, form: str, fixed: int) -> None:
    if form in ("text", "json"):
        found = found._replace(findings=fixing.with_proofs(found))
    if form == "json":
        print_report((run_json(*listed) for listed in found.runs), found.findings)
    elif form == "text":
        for finding in sorted(found.findings, key=lambda finding: finding.severity):
            print("\n".join(finding_lines(finding, found.project.files)), end="\n\n")
        print(_summary(found, fixed), *_unchecked(found), sep="\n")
    else:
        render = annotations.sarif if form == "sarif" else annotations.github
        print(render(found.findings), end="")


def _summary(found: Survey, fixed: int) -> str:
    runs = len({listed.run.id for listed in found.runs})
    text = f"Checked {counted(runs, 'run')} in {counted(found.files, 'file')}: {tally(found.findings)}."
    if fixed:
        text += f" Applied {counted(fixed, 'fix', 'fixes')}."
    if safe := [fix for finding in found.findings for fix in finding.fixes if _is_automatic(fix, finding)]:
        text += f" --fix would mend {'' if all(fix.proven for fix in safe) else 'up to '}{len(safe)}."
    return text


def _is_automatic(fix: Fix, finding: Finding) -> bool:
    path = finding.span.path
    return fix.safe and all(edit.span.path == path for edit in fix.edits) and os.path.isfile(path)


def _unchecked(found: Survey) -> Iterator[str]:
    """So that a quiet result is not taken for more than it is."""
    runs = list({listed.run.id: listed.run for listed in found.runs}.values())
    without_total = sum(not is_answer(run, run.plan.total_steps) for run in runs)
    assumed = sum("transformers" in assumed_facts(run.facts) for run in runs)
    for count, lack, consequence in (
        (without_total, "no total", "steps and intervals were not checked ('steplint explain' says why)"),
        (sum(run.untraced for run in runs), "a config whose reader was not traced", "it gets only notes"),
        (assumed, "an assumed release of transformers", "the real one may accept or refuse other arguments"),
    ):
        if count:
            verb = "has" if count == 1 else "have"
            yield f"{number(count)} of {counted(len(runs), 'run')} {verb} {lack}: {consequence}."
    if failed := {finding.span.path for finding in found.findings if finding.is_failure}:
        yield f"steplint failed on {counted(len(failed), 'file')}, so findings may be missing."


def _rule_names(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    for name in names:
        if name not in RULES and name.lower() != "all":
            raise argparse.ArgumentTypeError(no_such_rule(name, RULES))
    return names
