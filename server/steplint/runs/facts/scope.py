"""Which of a file's comments hold for a run."""

from collections.abc import Sequence

from steplint.model.declaration import Declaration, Site
from steplint.model.run import Comment
from steplint.text.source import Document, Language
from steplint.text.span import Span


def comments_for(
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
