"""The runs that an editor shows, which are all that a keystroke waits for."""

from collections.abc import Container, Iterable, Sequence
from functools import partial

from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.project.queries import runs_of_command
from steplint.runs.facts.comments import comments_in
from steplint.runs.resolver import Resolver
from steplint.text.source import Document, Language


def shown_runs(analyses: Iterable[Analysis]) -> list[Run]:
    """The first run at each place in each file."""
    first = {
        (each.document.path, run.declaration.site(each.document.path)): run
        for each in analyses
        for run in reversed((*each.runs, *each.related))
    }
    return list(reversed(first.values()))


def is_only_launched(analysis: Analysis) -> bool:
    """Whether it is a script that shows no run of its own."""
    launches = [run.declaration.launch for run in shown_runs([analysis])]
    return bool(launches) and all(launch and launch.script == analysis.document.path for launch in launches)


def can_repeat(run: Run, open_files: Container[str], files: Files) -> bool:
    """Whether its command means the same without the rest of its file. A comment's reach depends on that."""
    launcher = files.read(run.start.path)
    if (
        not run.choice
        or not isinstance(launcher, Document)
        or launcher.language not in (Language.SHELL, Language.MAKE)
    ):
        return False
    return run.start.path not in open_files and not comments_in(launcher, files)[0]


def repeated(runs: Sequence[Run], resolver: Resolver, files: Files) -> list[Run]:
    """What the commands of these runs start now, with the ids that reading their whole file would give."""

    def repeat(run: Run) -> list[Run]:
        assert run.declaration.launch
        first = run.start.number - run.start.trainer
        return runs_of_command(run.declaration.launch, run.start.path, resolver, files, first)

    return [
        new
        for choice, run in {run.choice: run for run in runs}.items()
        for new in files.cached(("repeated", choice), partial(repeat, run), run.declaration.launch)
    ]
