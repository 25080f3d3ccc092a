"""Turns the declarations that one file starts into runs, gathering their facts."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from zlib import crc32

from steplint.frameworks.registry import framework_of
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration, Role, Site
from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.model.paths import folders_up
from steplint.model.run import Comment, Run
from steplint.model.settings import Settings
from steplint.runs.facts import precedence
from steplint.runs.facts.comments import read_comments
from steplint.runs.facts.releases import find_releases
from steplint.runs.facts.scope import comments_for
from steplint.runs.facts.settings import find_settings_file, read_settings_file
from steplint.runs.link.inputs import NOTHING, EvaluationInputs, to_tell
from steplint.runs.planning import with_flags_named, with_logged_size
from steplint.runs.positional import with_positional_named
from steplint.text.source import Document
from steplint.text.span import Span

MAX_READINGS = 16  # of one file, for different facts; past that, its values stay assumed or unknown


def identifier(path: str, *parts: object) -> str:
    """Stays the same as lines are added to the file."""
    return f"{crc32(ascii((path, *parts)).encode()):08x}"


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

    def comments(self, document: Document) -> tuple[list[Comment], list[Finding]]:
        def read() -> tuple[list[Comment], list[Finding]]:
            self._files.read(document.path)
            return read_comments(document)

        return self._files.cached(("comments", document.path), read)

    def runs(
        self,
        group: str,
        declarations: Sequence[Declaration],
        again: Callable[[EvaluationInputs], Sequence[Declaration]],
    ) -> list[Run]:
        """Code that asks for its device count or its dataset's length is read `again` once told them."""
        runs = self._runs(group, declarations)
        wanted = list(map(to_tell, runs))
        for inputs in list(dict.fromkeys(want for want in wanted if want != NOTHING))[:MAX_READINGS]:
            informed = self._runs(group, again(inputs))
            if len(set(wanted)) == 1:
                return informed
            if len(informed) == len(runs):
                runs = [
                    new if want == inputs else old
                    for old, new, want in zip(runs, informed, wanted, strict=True)
                ]
        return runs

    def _runs(self, group: str, declarations: Sequence[Declaration]) -> list[Run]:
        data_of: dict[tuple[Span, Span | None], str | None] = {}
        runs, choices = [], dict[int, str]()
        for number, declaration in enumerate(declarations):
            run = self._run(identifier(group, number), declaration, declarations, data_of)
            choice = choices.setdefault(id(declaration.launch), run.id) if declaration.launch else None
            runs.append(replace(run, starter=group, choice=choice))
        return runs

    def _run(
        self,
        run_id: str,
        declaration: Declaration,
        group: Sequence[Declaration],
        data_of: dict[tuple[Span, Span | None], str | None],
    ) -> Run:
        framework = framework_of(declaration)
        assert framework, "only what a framework recognises is declared"
        comments = self._comments_for(declaration, group)
        sources = self._version_sources(declaration, ("transformers", *framework.libraries), comments)
        versions = precedence.settle_versions(framework, sources)
        declaration = with_positional_named(declaration, versions)
        dataset = framework.dataset(declaration, versions, self._files)
        workers = framework.workers(declaration, self._files)
        comments = [
            (
                role,
                comment
                if _describes(dataset, comment, role, declaration, data_of)
                else _without_examples(comment),
            )
            for role, comment in comments
        ]
        own = precedence.own_facts(workers, dataset, sources.settings).beside(sources.own)
        sources = sources._replace(comments=_joined(comments), own=own)
        facts = precedence.settle_facts(sources, versions, workers, dataset)
        spec, plan = framework.plan(declaration, facts, dataset)
        written = {name: span for _, comment in comments for name, span in comment.written.items()}
        findings = tuple(precedence.contradictions(sources))
        run = Run(
            run_id, framework.name, declaration, facts, dataset, spec, plan, framework.keys, written, findings
        )
        return with_flags_named(with_logged_size(run))

    def _comments_for(
        self, declaration: Declaration, group: Sequence[Declaration]
    ) -> list[tuple[Role, Comment]]:
        """The weakest comes first."""
        found = []
        for site in sorted(declaration.sites, key=lambda site: site.role):
            document = self._files.read(site.anchor.path)
            if not isinstance(document, Document):
                continue
            if comments := [comment for comment in self.comments(document)[0] if comment.written]:
                peers = [peer for peer in group if peer.site(document.path)]
                found += [
                    (site.role, comment)
                    for comment in comments_for(declaration, site, document, comments, peers)
                ]
        return found

    def _version_sources(
        self, declaration: Declaration, libraries: Sequence[str], comments: Sequence[tuple[Role, Comment]]
    ) -> precedence.Sources:
        # The same whichever of the run's files is open: the folder of the one that starts it.
        folder = os.path.dirname(max(declaration.sites, key=_starts_run).anchor.path)
        settings = self.settings(folder)
        python = self.flags.python or settings.python
        own, found = find_releases(libraries, declaration, folder, python, self._files)
        return precedence.Sources(self.flags.facts, _joined(comments), own, settings.facts, found)


def _starts_run(site: Site) -> int:
    return (Role.CONFIG, Role.SCRIPT, Role.LAUNCHER).index(site.role)


def _joined(comments: Sequence[tuple[Role, Comment]]) -> Supplied:
    by_role = dict.fromkeys(Role, Supplied())
    for role, comment in comments:
        by_role[role] = comment.facts.beside(by_role[role])
    return by_role[Role.LAUNCHER].over(by_role[Role.CONFIG].over(by_role[Role.SCRIPT]))


def _describes(
    dataset: Dataset,
    comment: Comment,
    role: Role,
    declaration: Declaration,
    data_of: dict[tuple[Span, Span | None], str | None],
) -> bool:
    """A comment's `examples` is of the first data that it meets, and ends at a run on other data."""
    # Each launch reads the script and its config afresh.
    reading = declaration.launch.span if declaration.launch and role is not Role.LAUNCHER else None
    key = (comment.span, reading)
    if dataset.identity and data_of.setdefault(key, dataset.identity) != dataset.identity:
        data_of[key] = None
    return data_of.get(key, "") is not None


def _without_examples(comment: Comment) -> Comment:
    written = {name: span for name, span in comment.written.items() if name != "examples"}
    return replace(comment, facts=replace(comment.facts, examples=None), written=written)
