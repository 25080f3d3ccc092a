"""Which comments hold for a run."""

from collections.abc import Sequence
from dataclasses import replace

from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration, Role, Site
from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.run import Comment
from steplint.runs.facts.comments import comments_in
from steplint.text.source import Document, Language
from steplint.text.span import Span

Comments = list[tuple[Role, Comment]]  # the weakest comes first


class CommentScope:
    """For the runs that one file starts, which must be asked about in their order."""

    def __init__(self, declarations: Sequence[Declaration], files: Files) -> None:
        self._declarations, self._files = declarations, files
        self._data_of: dict[tuple[Span, Span | None], str | None] = {}

    def holding_for(self, declaration: Declaration) -> Comments:
        found = []
        for site in sorted(declaration.sites, key=lambda site: site.role):
            document = self._files.read(site.anchor.path)
            if not isinstance(document, Document):
                continue
            if comments := [comment for comment in comments_in(document, self._files)[0] if comment.written]:
                peers = [peer for peer in self._declarations if peer.site(document.path)]
                found += [
                    (site.role, each) for each in _in_file(declaration, site, document, comments, peers)
                ]
        return found

    def about_data(self, comments: Comments, declaration: Declaration, dataset: Dataset) -> Comments:
        """A comment's `examples` is of the first data that it meets, and ends at a run on other data."""
        kept = []
        for role, comment in comments:
            # Each launch reads the script and its config afresh.
            reading = declaration.launch.span if declaration.launch and role is not Role.LAUNCHER else None
            key = (comment.span, reading)
            if dataset.identity and self._data_of.setdefault(key, dataset.identity) != dataset.identity:
                self._data_of[key] = None
            kept.append((role, _without_examples(comment) if self._data_of.get(key, "") is None else comment))
        return kept


def joined(comments: Comments) -> Supplied:
    by_role = dict.fromkeys(Role, Supplied())
    for role, comment in comments:
        by_role[role] = comment.facts.beside(by_role[role])
    return by_role[Role.LAUNCHER].over(by_role[Role.CONFIG].over(by_role[Role.SCRIPT]))


def _without_examples(comment: Comment) -> Comment:
    written = {name: span for name, span in comment.written.items() if name != "examples"}
    return replace(comment, facts=replace(comment.facts, examples=None), written=written)


def _in_file(
    declaration: Declaration,
    site: Site,
    document: Document,
    comments: Sequence[Comment],
    peers: Sequence[Declaration],
) -> list[Comment]:
    """The weakest comes first. `peers` are all the runs with a site in the document."""
    if document.language is Language.YAML:
        return _in_yaml(declaration, site, document, comments)
    calls = {call for peer in peers for call in _calls(peer, document.path)}
    own_calls = _calls(declaration, document.path)
    inside = [comment for comment in comments if any(_on_lines_of(call, comment.span) for call in own_calls)]
    before = [
        comment
        for comment in comments
        if not any(call.covers(comment.span) for call in calls)
        and (comment.span.order < site.anchor.order or _leads_to_trainer(comment.span, declaration, peers))
    ]
    return before + inside


def _calls(declaration: Declaration, path: str) -> list[Span]:
    spans = [site.extent for site in declaration.sites]
    if declaration.trainer:
        spans.append(declaration.trainer.span)
    return [span for span in spans if span.path == path]


def _on_lines_of(call: Span, comment: Span) -> bool:
    return call.cell == comment.cell and call.line <= comment.line <= call.end_line


def _leads_to_trainer(comment: Span, declaration: Declaration, peers: Sequence[Declaration]) -> bool:
    """After its arguments a comment still counts, unless it introduces another run's arguments."""
    trainer = declaration.trainer
    if not trainer or trainer.span.path != comment.path or trainer.span.order < comment.order:
        return False
    sites = (peer.site(comment.path) for peer in peers)
    return not any(site and comment.order < site.anchor.order < trainer.span.order for site in sites)


def _in_yaml(
    declaration: Declaration, site: Site, document: Document, comments: Sequence[Comment]
) -> list[Comment]:
    starts = [number for number, line in enumerate(document.source().lines) if line.startswith("---")]
    first = max((number for number in starts if number <= site.anchor.line), default=0)
    end = min((number for number in starts if number > site.anchor.line), default=float("inf"))
    keys = [argument.key for argument in declaration.arguments.given.values()]
    lines = [key.line for key in keys if key and key.path == document.path] or [site.anchor.line]

    def closeness(comment: Comment) -> int:
        if comment.span.line < first:
            return 0
        if comment.span.line > max(lines):
            return 1
        return 2 if comment.span.line < min(lines) else 3

    return sorted((comment for comment in comments if comment.span.line < end), key=closeness)
