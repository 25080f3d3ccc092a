"""Hints and hovers inside a DeepSpeed config."""

from collections.abc import Iterator

from steplint.frameworks.deepspeed import Link, links
from steplint.ide import commands
from steplint.ide.figures import figure, needs_devices
from steplint.ide.hints.wording import HintCandidate, Part, Topic, plain, separated
from steplint.ide.markup import Links, code, origin, paragraphs, place_link
from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.model.value import Value
from steplint.text.escape import markdown
from steplint.text.span import Span

MAX_LISTED_RUNS = 8


def entries(analysis: Analysis, files: Files) -> dict[Span, list[tuple[Run, Link]]]:
    """The file's DeepSpeed keys that the Trainer fills in or checks, each with the runs that use it."""
    found: dict[Span, list[tuple[Run, Link]]] = {}
    for run in (*analysis.runs, *analysis.related):
        for link in links(run, files):
            if (span := link.entry.span) and span.path == analysis.document.path:
                found.setdefault(span, []).append((run, link))
    return found


def auto_hints(uses: dict[Span, list[tuple[Run, Link]]], run: Run) -> Iterator[HintCandidate]:
    """What each "auto" becomes in one of the runs."""
    lines: dict[tuple[int | None, int], list[tuple[Span, Link, str]]] = {}
    for span, link in ((span, link) for span, each in uses.items() for its, link in each if its is run):
        if link.auto and (values := _shown(run, link.expected)) != "?":
            lines.setdefault((span.cell, span.line), []).append((span, link, values))
        elif link.auto and needs_devices(run, link.expected):
            asking = separated("?", Part("set GPUs", commands.set_fact("devices", span)))
            yield HintCandidate(Topic.DETAIL, span, [asking], [])
    for autos in lines.values():
        span, link, values = autos[0]
        named = " · ".join(f"{values} {link.key.rpartition('.')[2]}" for _, link, values in autos)
        bare = " · ".join(values for _, _, values in autos)
        texts = (
            [f"{values} from {link.source}", f"{values} from the arguments"] if len(autos) == 1 else [named]
        )
        yield HintCandidate(Topic.DETAIL, span, plain(*texts, bare, "several values"), plain(named))


def describe(uses: list[tuple[Run, Link]], addresses: Links) -> str:
    link = uses[0][1]
    rule = "The Trainer fills this in from" if link.auto else "The Trainer raises unless this equals"
    lines = [
        f"- **{_shown(run, link.expected)}** in the run at "
        f"{place_link(run.declaration.sites[-1].anchor, addresses)}: {origin(link.expected, addresses)}"
        for run, link in uses[:MAX_LISTED_RUNS]
    ]
    return paragraphs(f"**{code(link.key)}**", f"{rule} {markdown(link.source)}.", "\n".join(lines))


def _shown(run: Run, expected: Value[object]) -> str:
    value = expected.value
    if needs_devices(run, expected):
        return "?"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return figure(expected.carrying(value))
    numbers = value if isinstance(value, list | tuple) else [value]
    if all(isinstance(each, int | float) for each in numbers):
        return ", ".join(f"{each:g}" for each in numbers)
    return "?"
