"""The edits that an editor offers, and making them."""

from steplint.host.disk import Disk
from steplint.host.files.walk import walk
from steplint.host.files.writing import rewrite
from steplint.ide.actions.available import RunActions, fix_all, fixes
from steplint.project.project import Project
from steplint.rules.proof import Prover
from steplint.rules.registry import check
from steplint.text.span import Span


def prover_for(workspace, name):
    project = Project(Disk())
    for path in walk(str(workspace.root)):
        project.index(path, counting=True)
    return Prover(project, project.analyse(workspace.path(name)))


def actions(workspace, name="train.py", word="", prompts=()):
    """By title, on every line that has `word`. Those that failed their proof are `disabled`."""
    prover = prover_for(workspace, name)
    findings = check(prover.analysis, prover.files)
    found = list(fix_all(prover, findings))
    for source in prover.analysis.document.sources:
        for number in (number for number, line in enumerate(source.lines) if word in line and line):
            cursor = Span(source.path, source.cell, number, 0, number, 0)
            for_run = RunActions(prover, cursor, prompts)
            found += (*fixes(prover, findings, cursor), *for_run.facts(), *for_run.rewrites())
    return {action.title: action for action in found}


def action(workspace, start, name="train.py", word=""):
    (found,) = (each for title, each in actions(workspace, name, word).items() if title.startswith(start))
    return found


def apply(offered):
    assert offered.edits, offered.disabled
    for path in {edit.span.path for edit in offered.edits}:
        rewrite(Disk().read(path), [edit for edit in offered.edits if edit.span.path == path])
