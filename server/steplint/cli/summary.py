"""One run, as `explain` shows it in a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from steplint.cli.findings import place
from steplint.cli.terminal import BLUE, BOLD, DIM, styled, width, wrapped
from steplint.cli.timeline import timeline_lines
from steplint.ide.figures import figure, is_answer, mark
from steplint.ide.memory import best_saving, caveats, memory_lines
from steplint.model.facts import Facts
from steplint.model.memory import Memory
from steplint.model.plan import Plan
from steplint.model.run import Run
from steplint.model.value import Certainty, Value
from steplint.runs.memory import memory_of
from steplint.text.phrases import listed
from steplint.text.span import Span

LABEL_WIDTH = 20

_LEGEND = {
    "~": "~ rests on an assumption",
    "≤": "≤ is an upper bound",
    "≈": "≈ is an estimate",
    "?": "? is not known",
}


class Row(NamedTuple):
    label: str
    value: Value[object]


def run_lines(run: Run, anchor: Span) -> list[str]:
    others = [place(site.anchor, column=False) for site in run.declaration.sites if site.anchor != anchor]
    detail = f"{run.framework}, with {listed(others)}" if others else run.framework
    lines = [f"{styled(place(anchor, column=False), BOLD)}  {styled(detail, DIM)}"]
    memory = memory_of(run)
    rows = [Row("  " * is_part + label, value) for label, value, is_part in memory_lines(run, memory)]
    lines += plan_lines(run.plan, run.facts, anchor, rows)
    lines += _dimmed([*_advice(run), *_memory_advice(run, memory)])
    if timeline := timeline_lines(run, min(width(), 100) - 4):
        lines += ["", *(f"  {line}" for line in timeline)]
    return lines


def brief_lines(runs: Sequence[tuple[Run, Span]]) -> list[str]:
    """A row for each run, named by its command if it has one."""
    rows = [
        (
            place(run.declaration.launch.span if run.declaration.launch else anchor, column=False),
            f"batch {_answer(run, run.plan.effective_batch_size)}",
            _answer(run, run.plan.total_steps, "step"),
            run.framework,
        )
        for run, anchor in runs
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        f"{styled(name.ljust(widths[0]), BOLD)}  {batch:<{widths[1]}}  {steps:>{widths[2]}}  {framework}"
        for name, batch, steps, framework in rows
    ]


def _answer(run: Run, value: Value[float], noun: str = "") -> str:
    """With no room to explain, a figure for one device would mislead where there are probably more."""
    return figure(value if is_answer(run, value) else value.carrying(None), noun)


def plan_lines(plan: Plan, facts: Facts, anchor: Span | None = None, memory: Sequence[Row] = ()) -> list[str]:
    results, sections = (
        list(_results(plan)),
        {"Memory and disk": memory, "Inputs": list(_inputs(plan, facts))},
    )
    figures = [_figure(row.value) for row in chain(results, *sections.values())]
    figure_width = max(map(len, figures))
    lines = [line for row in results for line in _row_lines(row, figure_width, str(row.value.origin))]
    for title, rows in sections.items():
        lines += ["", f"  {styled(title, BOLD)}"] if rows else []
        lines += [line for row in rows for line in _row_lines(row, figure_width, _origin(row.value, anchor))]
    if legend := [meaning for sign, meaning in _LEGEND.items() if any(sign in figure for figure in figures)]:
        lines += ["", *_dimmed(["; ".join(legend) + "."])]
    return lines


def _dimmed(notes: Iterable[str]) -> list[str]:
    return [f"  {styled(line, DIM)}" for note in notes for line in wrapped(note, 2)]


def _results(plan: Plan) -> Iterator[Row]:
    """The main numbers always; the others where they are known and add something."""
    yield Row("Effective batch", plan.effective_batch_size)
    yield Row("Total steps", plan.total_steps)
    full_step = plan.effective_batch_size.value
    for label, value, plain in (
        ("Prompts per step", plan.prompts_per_step, None),
        ("Tokens per step", plan.tokens_per_step, None),
        ("Steps per epoch", plan.steps_per_epoch, None),
        ("Steps really run", plan.steps_run, plan.total_steps.value),
        ("Steps left", plan.steps_remaining, plan.steps_run.value),
        ("Ends at epoch", plan.final_epoch, plan.epochs.value),
        ("Smallest step", plan.smallest_step, full_step),
        ("Largest step", plan.largest_step, full_step),
        ("Examples seen", plan.examples_seen, None),
        ("Warmup steps", plan.warmup_steps, 0),
        ("Evaluations", plan.evaluations, 0),
        ("Checkpoints", plan.checkpoints, None),
        ("Checkpoints kept", plan.checkpoints_kept, plan.checkpoints.value),
    ):
        if value and value.value not in (None, plain):
            yield Row(label, value)


def _inputs(plan: Plan, facts: Facts) -> Iterator[Row]:
    yield Row("Batch per device", plan.per_device_batch_size)
    yield Row("Accumulation", plan.gradient_accumulation_steps)
    yield Row("Devices", plan.devices)
    yield Row("Examples", plan.examples)
    if (plan.max_steps.value or 0) <= 0:
        yield Row("Epochs", plan.epochs)
    if plan.max_steps.value != -1:
        yield Row("Max steps", plan.max_steps)
    for library, release in facts.versions.items():
        yield Row(library, release)


def _memory_advice(run: Run, memory: Memory) -> Iterator[str]:
    if memory.look_up:
        yield "--look-up asks the Hugging Face Hub for the model's config, which gives the memory."
    yield from filter(None, (*caveats(memory), best_saving(run)))


def _row_lines(row: Row, figure_width: int, origin: str) -> list[str]:
    indent = 2 + LABEL_WIDTH + figure_width + 3
    first, *rest = wrapped(origin, indent)
    label = row.label.ljust(LABEL_WIDTH)
    figure = styled(_figure(row.value).rjust(figure_width - (len(label) - LABEL_WIDTH) + 1), BLUE)
    return [f"  {label}{figure}  {styled(first, DIM)}", *(" " * indent + styled(line, DIM) for line in rest)]


def _figure(value: Value[object]) -> str:
    if isinstance(value.value, int | float | None):
        return figure(value.carrying(value.value))
    return f"{mark(value)}{value.value}"


def _origin(value: Value[object], anchor: Span | None) -> str:
    origin = str(value.origin)
    if candidates := [
        _figure(candidate) for candidate in value.candidates if isinstance(candidate.value, int | float)
    ]:
        origin += f"; it may be {listed(candidates, 'or')}"
    if value.span is None:
        return origin
    if anchor and value.span[:2] == anchor[:2]:
        return f"{origin} (line {value.span.line + 1})"
    return f"{origin} ({place(value.span, column=False)})"


def _advice(run: Run) -> Iterator[str]:
    missing = [
        name
        for name, wanted in (
            ("examples", not run.facts.examples.known and not run.dataset.stream),
            ("devices", run.facts.devices.certainty is Certainty.ASSUMED),
        )
        if wanted
    ]
    if run.facts.several_devices_likely:
        yield "This run probably uses several devices; the numbers above are for one."
    if missing:
        flags, facts = " ".join(f"--{name} N" for name in missing), " ".join(f"{name}=N" for name in missing)
        yield f"Supply what is missing with {flags}, or with the comment # steplint: {facts}"
        if "examples" in missing and run.dataset.lookups:
            yield "--look-up asks the Hugging Face Hub for the dataset's size."
