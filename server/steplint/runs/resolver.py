"""Turns the declarations that one file starts into runs, gathering their facts."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from zlib import crc32

from steplint.frameworks.registry import framework_of
from steplint.model.declaration import Declaration, Role, Site
from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.paths import folders_up
from steplint.model.run import Run, Start
from steplint.model.settings import Settings
from steplint.runs.facts import precedence
from steplint.runs.facts.earlier import with_earlier_run
from steplint.runs.facts.measured import with_measurement
from steplint.runs.facts.releases import find_releases, unread_requirements
from steplint.runs.facts.scope import CommentScope, joined
from steplint.runs.facts.settings import find_settings_file, read_settings_file
from steplint.runs.facts.startable import with_startable
from steplint.runs.link.inputs import NOTHING, EvaluationInputs, to_tell
from steplint.runs.memory import with_memory_files
from steplint.runs.planning import with_flags_named
from steplint.runs.positional import with_positional_named

MAX_READINGS = 16  # of one file, for different facts; past that, its values stay assumed or unknown


def identifier(path: str, number: int) -> str:
    """Stays the same as lines are added to the file."""
    return f"{crc32(ascii((path, number)).encode()):08x}"


class Resolver:
    def __init__(
        self,
        files: Files,
        flags: Settings,
        editor: Settings,
        by_folder: Mapping[str, Settings] | None = None,
    ) -> None:
        self._files, self.flags, self._editor, self._by_folder = files, flags, editor, by_folder or {}

    def settings_file(self, folder: str) -> str | None:
        return self._files.cached(("settings file", folder), lambda: find_settings_file(folder, self._files))

    def settings(self, folder: str) -> Settings:
        """`[tool.steplint]` over the editor's. Flags stand apart, as a run's own files come between."""

        def read() -> Settings:
            path = self.settings_file(folder)
            stored, _ = (path and read_settings_file(path, self._files)) or (Settings(), [])
            editor = (self._by_folder[parent] for parent in folders_up(folder) if parent in self._by_folder)
            return stored.over(next(editor, self._editor))

        return self._files.cached(("settings", folder), read)

    def all_settings(self, folder: str) -> Settings:
        return self.flags.over(self.settings(folder))

    def runs(
        self,
        group: str,
        declarations: Sequence[Declaration],
        again: Callable[[EvaluationInputs], Sequence[Declaration]],
        first: int = 0,
    ) -> list[Run]:
        """Code that asks for its device count or its dataset's length is read `again` once told them.

        `first` is how many runs of the group come before these.
        """
        runs = self._runs(group, declarations, first)
        wanted = list(map(to_tell, runs))
        for inputs in list(dict.fromkeys(want for want in wanted if want != NOTHING))[:MAX_READINGS]:
            informed = self._runs(group, again(inputs), first)
            if len(set(wanted)) == 1:
                return informed
            if len(informed) == len(runs):
                runs = [
                    new if want == inputs else old
                    for old, new, want in zip(runs, informed, wanted, strict=True)
                ]
        return runs

    def _runs(self, group: str, declarations: Sequence[Declaration], first: int) -> list[Run]:
        scope = CommentScope(declarations, self._files)
        runs, choices, trainers = [], dict[int, str](), Counter[int]()
        for number, declaration in enumerate(declarations, first):
            start = Start(group, number, trainers[id(declaration.launch)])
            trainers[id(declaration.launch)] += 1
            run = self._run(start, declaration, scope)
            choice = choices.setdefault(id(declaration.launch), run.id) if declaration.launch else None
            runs.append(replace(run, choice=choice))
        return runs

    def _run(self, start: Start, declaration: Declaration, scope: CommentScope) -> Run:
        """The releases are settled first, since they decide what the arguments and the data mean."""
        framework, files = framework_of(declaration), self._files
        assert framework, "only what a framework recognises is declared"
        comments = scope.holding_for(declaration)
        sources = self._sources(declaration, ("transformers", *framework.libraries), joined(comments))
        versions = precedence.settle_versions(framework, sources)
        versions = with_startable(versions, sources.together().versions, declaration)
        declaration = framework.interpreted(with_positional_named(declaration, versions), versions)

        dataset = framework.dataset(declaration, versions, files)
        workers = framework.workers(declaration, files)
        comments = scope.about_data(comments, declaration, dataset)
        own = precedence.own_facts(workers, dataset, sources.settings).beside(sources.own)
        sources = sources._replace(comments=joined(comments), own=own)
        facts = precedence.settle_facts(sources, versions, workers, dataset)
        facts = replace(facts, resume=framework.resume(declaration, files))

        spec, plan = framework.plan(declaration, facts, dataset)
        written = {name: span for _, comment in comments for name, span in comment.written.items()}
        findings = (
            *precedence.contradictions(sources),
            *unread_requirements(declaration, versions["transformers"], files),
        )
        run_id = identifier(start.path, start.number)
        run = Run(
            run_id, framework.name, declaration, facts, dataset, spec, plan, framework.keys, written, findings
        )
        run = with_measurement(replace(run, start=start), sources.flags.over(sources.comments), files)
        run = with_memory_files(run, files)
        return with_flags_named(with_earlier_run(run, files))

    def _sources(
        self, declaration: Declaration, libraries: Sequence[str], comments: Supplied
    ) -> precedence.Sources:
        """Of the run's own files, they have only the releases so far."""
        # The same whichever of the run's files is open: the folder of the one that starts it.
        folder = os.path.dirname(max(declaration.sites, key=_starts_run).anchor.path)
        settings = self.settings(folder)
        python = self.flags.python or settings.python
        own, found = find_releases(libraries, declaration, folder, python, self._files)
        return precedence.Sources(self.flags.facts, comments, own, settings.facts, found)


def _starts_run(site: Site) -> int:
    return (Role.CONFIG, Role.SCRIPT, Role.LAUNCHER).index(site.role)
