"""The part of a hover that breaks a run's memory down."""

from steplint.ide import commands
from steplint.ide.figures import figure
from steplint.ide.markup import Links, command_links, origin, paragraphs, table
from steplint.ide.memory import best_saving, caveats, is_about_a_model, memory_lines
from steplint.model.run import Run
from steplint.runs.memory import memory_of
from steplint.text.escape import markdown
from steplint.text.span import Span


def memory_section(run: Run, home: Span, links: Links) -> str:
    memory, gap = memory_of(run), links.cell_gap
    if not is_about_a_model(peak := memory.peak):
        return ""
    if peak.known:
        title, why = f"**Peak memory {figure(peak)} per GPU**", f"An estimate, {origin(peak, links)}."
    else:
        title, why = "**Peak memory unknown**", f"Why: {origin(peak, links)}."
    rows = [
        (
            label.capitalize(),
            figure(value),
            "" if is_part and peak.known and value.value else gap + origin(value, links),
        )
        for label, value, is_part in memory_lines(run, memory)[1:]  # the title has the peak
    ]
    advice = filter(None, (best_saving(run), *caveats(memory)))
    return paragraphs(
        " · ".join(filter(None, (title, command_links(commands.for_memory(run, memory, home), links)))),
        " ".join([why, *map(markdown, advice)]),
        table(("", "", f"{gap}From"), (":--", "--:", ":--"), rows) if rows else None,
    )
