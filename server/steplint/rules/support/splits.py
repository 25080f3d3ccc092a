"""Edits that split a step in another way between the batch per device and the accumulation."""

import re
from collections.abc import Iterable, Mapping

from steplint.frameworks.deepspeed import AUTO, links
from steplint.frameworks.recognition import ACCUMULATION, BATCH
from steplint.frameworks.registry import framework_for
from steplint.model.arguments import Argument
from steplint.model.files import Files
from steplint.model.finding import Fix
from steplint.model.run import Run
from steplint.rules.support.edits import changes, set_value, source_of
from steplint.runs.memory import fitting
from steplint.text.phrases import number
from steplint.text.source import Edit, Language
from steplint.text.span import Span

Edits = tuple[Edit, ...]

_ONLY_SHOWS = r"\s*(#|echo\b|print\(|log\w*\.)"


def split_fix(
    run: Run, title: str, batch: int, accumulation: int, numbers: Mapping[str, object], files: Files
) -> Fix | None:
    factors = {BATCH: batch, ACCUMULATION: accumulation}
    values = changed_values(run, factors, run)
    if not (values and (ways := argument_edits(run, values, files))):
        return None
    return Fix(title, (*ways[0], *config_edits(run, factors, files)[0]), values=values, numbers=numbers)


def fit_fix(run: Run, files: Files) -> Fix | None:
    """The largest batch per device that fits the GPU, with the same effective batch and total."""
    gib = run.facts.gpu_memory and run.facts.gpu_memory.value
    if not (gib and (split := fitting(run, gib))):
        return None
    title = f"Fit on {number(gib)} GiB: batch {split.batch} × accumulation {split.accumulation}"
    kept = {name: getattr(run.plan, name).value for name in ("effective_batch_size", "total_steps")}
    return split_fix(run, title, split.batch, split.accumulation, kept, files)


def changed_values(run: Run, factors: Mapping[str, int], now: Run) -> dict[str, object]:
    """The factors that `now` does not have yet, by the files' own names."""
    current = {BATCH: now.plan.per_device_batch_size, ACCUMULATION: now.plan.gradient_accumulation_steps}
    changed = {name: value for name, value in factors.items() if value != current[name].value}
    if changed and run.argument(ACCUMULATION) is None and framework_for(run).vocabulary(run).options:
        changed[ACCUMULATION] = factors[ACCUMULATION]  # a framework's default may follow the batch
    return {run.keys.get(name, name): value for name, value in changed.items()}


def argument_edits(run: Run, values: Mapping[str, object], files: Files) -> list[Edits]:
    """Through the variables that they come from, or in place.

    A formula is never overwritten. It may follow the other factor, which only the proof can tell.
    """
    if not values:
        return [()]
    given = run.declaration.arguments.given
    plain = {name: value for name, value in values.items() if not is_formula(given.get(name))}
    ways = dict.fromkeys(changes(run, plain, files, in_place) for in_place in (False, True))
    if len(plain) < len(values):
        return list(filter(None, ways))
    return narrowest_first(filter(None, ways), run, files)


def narrowest_first(ways: Iterable[Edits], run: Run, files: Files) -> list[Edits]:
    return sorted(ways, key=lambda edits: any(_is_used_elsewhere(edit.span, run, files) for edit in edits))


def config_edits(run: Run, factors: Mapping[str, int], files: Files) -> list[Edits]:
    """The numbers in the DeepSpeed config follow, or give way to "auto", which suits other runs too."""
    stale = [
        (link.entry, factors[link.source])
        for link in links(run, files)
        if link.source in factors and link.entry.value.value not in (AUTO, factors[link.source])
    ]
    following = tuple(filter(None, (set_value(entry, value, files) for entry, value in stale)))
    automatic = tuple(filter(None, (set_value(entry, AUTO, files) for entry, _ in stale)))
    return list(dict.fromkeys((following, automatic)))


def is_formula(argument: Argument | None) -> bool:
    return argument is not None and argument.literal is None


def _is_used_elsewhere(span: Span, run: Run, files: Files) -> bool:
    """Whether it is the value of a variable that is also read outside the run, as by a scheduler's length."""
    source, own = source_of(span, files), [site.extent for site in run.declaration.sites]
    if not source or any(extent.covers(span) for extent in own):
        return False
    before = source.line(span.line)[: span.column]
    if source.language is Language.PYTHON:
        assigned = re.fullmatch(r"\s*(\w+) *(:[^=]*)?= *", before)
        use, harmless = r"\b{}\b(?! *=[^=])", _ONLY_SHOWS
    else:
        assigned = re.search(r"(\w+)=\S*$", before)
        use, harmless = r"\$\{{?{}\b", rf"{_ONLY_SHOWS}|\s*(export +)?\w+=\S*\s*$"
    uses = re.finditer(use.format(assigned[1]), source.text) if assigned else ()
    places = (source.span(*found.span()) for found in uses)
    return any(
        place.line != span.line
        and not any(extent.covers(place) for extent in own)
        and not re.match(harmless, source.line(place.line))
        for place in places
    )
