"""`steplint explain`."""

import argparse

from steplint.cli.facts import add_fact_flags, supplied_by
from steplint.cli.findings import finding_lines
from steplint.cli.fixing import with_proofs
from steplint.cli.report import print_report, run_json
from steplint.cli.summary import brief_lines, run_lines
from steplint.cli.survey import Listed, Survey, add_path_arguments, survey
from steplint.cli.terminal import FAILURE
from steplint.model.settings import Settings
from steplint.text.phrases import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--brief", action="store_true", help="print one row for each run, and no findings")
    add_fact_flags(parser)


def run(options: argparse.Namespace) -> int:
    found = survey(options, Settings(supplied_by(options)))
    if options.format == "json" or not options.brief:
        found = found._replace(findings=with_proofs(found))
    if options.format == "json":
        print_report((run_json(*listed) for listed in found.runs), found.findings)
    elif blocks := _blocks(found, options.brief):
        print("\n\n".join("\n".join(lines) for lines in blocks))
    return FAILURE if found.failed else 0


def _blocks(found: Survey, brief: bool) -> list[list[str]]:
    """A run that spans files is shown once; each file's findings follow its runs."""
    once: dict[str, Listed] = {}
    for listed in found.runs:
        once.setdefault(listed.run.id, listed)
    if brief and once:
        return [brief_lines(list(once.values()))]
    placed = [(anchor.path, 0, run_lines(run, anchor)) for run, anchor in once.values()]
    placed += [
        (finding.span.path, 1, finding_lines(finding, found.project.files)) for finding in found.findings
    ]
    paths = {path: number for number, path in enumerate(dict.fromkeys(path for path, _, _ in placed))}
    blocks = [lines for _, _, lines in sorted(placed, key=lambda block: (paths[block[0]], block[1]))]
    if not once and found.files:
        blocks.append([f"No training run found in {counted(found.files, 'file')}."])
    return blocks
