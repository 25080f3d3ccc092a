"""Gathers all that is known of one file: its own runs, and those of the files that use it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from steplint.model.declaration import Declaration, Role
from steplint.model.files import Unreadable
from steplint.model.finding import Finding, failure, unreadable
from steplint.model.run import Analysis, Run
from steplint.model.settings import Settings
from steplint.project import readers
from steplint.project.callers import find_callers
from steplint.project.choices import choices_for, chosen_first, documented_runs
from steplint.project.index import Index
from steplint.project.queries import Queries, Resolved, files_used
from steplint.project.shown import repeated
from steplint.runs import scan
from steplint.runs.facts.comments import comments_in
from steplint.runs.facts.settings import SETTINGS_FILE, read_settings_file
from steplint.text.source import Document, Language
from steplint.text.span import Span

_REFUSE_A_BOM = {
    Language.SHELL: "the shell takes for part of a command",
    Language.JSON: "Python's JSON reader refuses",
    Language.NOTEBOOK: "Jupyter refuses",
}


class Analyser:
    """`chosen` has the id of a launch by script, the latest last.

    The files in `postponed` are left out, but for the commands of the earlier runs given with them.
    """

    def __init__(
        self,
        queries: Queries,
        index: Index,
        chosen: Mapping[str, str],
        postponed: Mapping[str, Sequence[Run]],
    ) -> None:
        self._queries, self._index, self._chosen, self._postponed = queries, index, chosen, postponed
        self._files, self._resolver = queries.files, queries.resolver

    def analyse(self, path: str) -> Analysis:
        document, settings = self._files.read(path), self._resolver.all_settings(os.path.dirname(path))
        if isinstance(document, Unreadable):
            message = f"{os.path.basename(path)} cannot be read: {document.cause}."
            finding = unreadable(message, Span.start_of(path))
            return Analysis(Document.of_text(path, ""), settings, findings=(finding,))
        try:
            return self._analyse(document, settings)
        except Exception as error:
            return Analysis(document, settings, failures=(failure(path, error),))

    def _analyse(self, document: Document, settings: Settings) -> Analysis:
        path = document.path
        runs, met = self._runs(document)
        choices = choices_for(document, runs, self._files)
        runs, chosen = chosen_first(runs, self._chosen)
        sited = [run for run in runs if run.declaration.site(path)]
        comments, mistyped = comments_in(document, self._files)
        findings = [*met, *mistyped, *(_mark_findings(document) if runs else ())]
        findings += (found for run in sited for found in run.findings if found.span.path == path)
        if os.path.basename(path) == SETTINGS_FILE and (stored := read_settings_file(path, self._files)):
            findings += stored[1]
        return Analysis(
            document,
            settings,
            tuple(sorted(sited, key=lambda run: _order(run, path))),
            tuple(run for run in runs if not run.declaration.site(path)),
            tuple(comments),
            tuple(found for found in dict.fromkeys(findings) if not found.is_failure),
            choices,
            self._resolver.settings_file(os.path.dirname(path)),
            tuple(found for found in findings if found.is_failure),
            chosen,
        )

    def _runs(self, document: Document) -> Resolved:
        """Its own runs and its users', less those that a launcher or a caller completes."""
        path = document.path
        users = self._users(path)
        waits = path in self._postponed and any(self._runs_using(user, path) for user in users)
        own, findings = Resolved() if waits else self._own(document)

        @cache
        def runs_of(user: str) -> list[Run]:
            """Unless the user is launched itself: then its launchers' runs stand for them."""
            theirs = (run.declaration for each in self._users(user) for run in self._runs_using(each, user))
            launched = [found for found in theirs if found.launch or _has_config(found)]
            runs = self._runs_using(user, path)
            return [run for run in runs if not _superseded(run.declaration, user, launched)]

        callers = find_callers(document, own, self._index, self._files, runs_of)
        users = sorted({*users, *callers.found} - callers.passed_through)
        foreign = [
            run for user in users for run in runs_of(user) if run.declaration.launch or not _repeats(run, own)
        ]
        foreign += (
            run
            for script, choice in self._chosen.items()
            for run in documented_runs(script, choice, self._queries)
            if path in files_used(run.declaration, self._files)
        )
        theirs = [run.declaration for run in foreign]
        alone = [run for run in own if not _superseded(run.declaration, path, theirs)]
        current = (self._queries.resolved(user) for user in users if user not in self._postponed)
        failures = (found for resolved in current for found in resolved.findings if found.is_failure)
        return Resolved([*self._doubted(document, alone), *foreign], (*findings, *failures))

    def _own(self, document: Document) -> Resolved:
        if not (scan.starts_run(document, self._files) or self._index.may_call_starter(document)):
            return Resolved()
        runs, findings = self._queries.resolved(document.path)
        # It does not have the runs of a module that it only imports.
        kept = [run for run in runs if run.declaration.site(document.path) or not run.declaration.uncalled]
        return Resolved(kept, findings)

    def _doubted(self, config: Document, runs: list[Run]) -> list[Run]:
        """Where code could read a config and no traced run does, its absent keys are not defaults."""
        plain = {run.id for run in runs if readers.is_plain_recipe(run)}
        if not plain or not (reader := readers.possible_reader(config, self._index, self._files)):
            return runs
        declared = self._queries.declared(config.path).declarations
        doubted = [readers.without_defaults(declaration, reader) for declaration in declared]
        by_id = {run.id: run for run in self._resolver.runs(config.path, doubted, lambda _: doubted)}
        return [replace(by_id[run.id], untraced=True) if run.id in plain else run for run in runs]

    def _users(self, path: str) -> list[str]:
        return [user for user in self._index.users(path) if self._postponed.get(user, True)]

    def _runs_using(self, user: str, path: str) -> list[Run]:
        if not (earlier := self._postponed.get(user)):
            return self._queries.runs_using(user, path)
        runs = repeated(earlier, self._resolver, self._files)
        return [run for run in runs if path in files_used(run.declaration, self._files)]


def _superseded(declaration: Declaration, path: str, by: Sequence[Declaration]) -> bool:
    """Whether a run that `path` has on its own gives way to runs of the files that use it."""
    site = declaration.site(path)
    if declaration.launch and not declaration.launch.tried:
        return False
    for other in by:
        theirs = other.site(path)
        if other.launch and other.launch.tried and _has_config(declaration):
            continue  # a script with a default config runs without one too
        if theirs is None:
            if other.launch and other.launch.script == path:
                return True
        elif theirs.role is Role.CONFIG:
            if site and (theirs.extent.covers(site.anchor) or site.extent.covers(theirs.anchor)):
                return True
        elif other.launch or (theirs == site and (declaration.uncalled or not declaration.trainer)):
            return True
    return False


def _has_config(declaration: Declaration) -> bool:
    return any(site.role is Role.CONFIG for site in declaration.sites)


def _order(run: Run, path: str) -> tuple[int, int, int]:
    site = run.declaration.site(path)
    return site.anchor.order if site else (0, 0, 0)


def _repeats(run: Run, own: Sequence[Run]) -> bool:
    """Whether an importer only reached a run that the module has by itself."""
    theirs = run.declaration
    return any(
        (theirs.sites, theirs.arguments, theirs.trainer) == (mine.sites, mine.arguments, mine.trainer)
        and theirs.dataset == mine.dataset
        for mine in (other.declaration for other in own)
    )


def _mark_findings(document: Document) -> Iterator[Finding]:
    name = os.path.basename(document.path)
    if document.has_bom and name != "launch.json" and (effect := _REFUSE_A_BOM.get(document.language)):
        message = f"{name} starts with a byte-order mark, which {effect}. Save it as plain UTF-8."
        yield unreadable(message, Span.start_of(document.path, document.source().cell))
