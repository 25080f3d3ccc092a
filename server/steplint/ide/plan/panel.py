"""The run plan panel as HTML: the picture, the run on other device counts, its memory and its inputs."""

import html
from collections.abc import Iterator, Sequence

from steplint.ide.figures import (
    USUAL_DEVICES,
    devices_in_doubt,
    figure,
    is_answer,
    legend,
    per_device_share,
    release_figure,
)
from steplint.ide.lines import lines_of
from steplint.ide.markup import place_name
from steplint.ide.memory import best_saving, caveats, is_about_a_model, memory_lines
from steplint.ide.plan.picture import NARROW, PANEL, schedule_address, schedule_svg
from steplint.model.run import Run
from steplint.model.value import Value
from steplint.runs.memory import COMMON_CARDS, MAX_SPLIT, fitting, memory_of
from steplint.runs.planning import replan
from steplint.text.escape import printable
from steplint.text.phrases import counted, number, size

_RESULTS = {
    "effective_batch_size": "Effective batch",
    "prompts_per_step": "Prompts per step",
    "tokens_per_step": "Tokens per step",
    "steps_per_epoch": "Steps per epoch",
    "total_steps": "Total steps",
    "steps_run": "Steps really run",
    "steps_remaining": "Steps left",
    "smallest_step": "Smallest step",
    "largest_step": "Largest step",
    "examples_seen": "Examples seen",
    "warmup_steps": "Warmup steps",
    "evaluations": "Evaluations",
    "checkpoints": "Checkpoints",
}


def panel_html(run: Run) -> str:
    """The body of the page. It has no scripts, and all text from files is escaped."""
    missing = run.plan.total_steps.origin if run.plan.total_steps.value is None else "the run takes no step"
    return "\n".join(
        [
            f"<h1>{_escaped(_headline(run))}</h1>",
            _note(" · ".join([*(place_name(site.anchor) for site in run.declaration.sites), run.framework])),
            _pictures(run) or _note(f"There is no picture: {missing}."),
            "<h2>The same arguments on other device counts</h2>",
            _device_table(run),
            *_memory(run),
            "<h2>Inputs</h2>",
            _input_table(run),
        ]
    )


def _pictures(run: Run) -> str | None:
    """The style sheet shows the one that suits the panel's width."""
    wide, narrow = schedule_svg(run, PANEL), schedule_address(run, NARROW)
    return wide and f'{wide}<img class="narrow" alt="The schedule of the run" src="{narrow}"/>'


def _headline(run: Run) -> str:
    batch, total = run.plan.effective_batch_size, run.plan.total_steps
    parts = [
        figure(total, "step") if is_answer(run, total) else "",
        f"effective batch {figure(batch)}" if is_answer(run, batch) else "",
    ]
    return " · ".join(filter(None, parts)).capitalize() or "Run plan"


def _device_table(run: Run) -> str:
    own = None if devices_in_doubt(run) else run.facts.devices.value
    counts = sorted({*USUAL_DEVICES, own or 1})
    plans = [replan(run, devices=count).plan for count in counts]
    styles = [' class="current"' if count == own else "" for count in counts]
    heads = (
        f"<th{style}>{counted(count, 'device')}</th>" for count, style in zip(counts, styles, strict=True)
    )
    rows = [f"<tr><td></td>{''.join(heads)}</tr>"]
    shown: list[Value[float]] = []
    for field, label in _RESULTS.items():
        values = [getattr(plan, field) for plan in plans]
        if None not in values and (run.spec.resumed or field != "steps_remaining"):
            shown += values
            rows.append(_row(label, list(map(_cell, values, styles))))
    note = _note(f"{legend(shown)} Hover a number for its origin.".lstrip())
    return f'<table id="devices">{"".join(rows)}</table>{note}'


def _memory(run: Run) -> Iterator[str]:
    memory = memory_of(run)
    if not is_about_a_model(peak := memory.peak):
        return
    yield "<h2>Memory and disk</h2>"
    lines, rows = memory_lines(run, memory), []
    for label, value, is_part in lines:
        bar = f'<meter max="{peak.value}" value="{value.value}"></meter>'
        note = bar if is_part and peak.known and value.value else _escaped(_origin(value))
        rows.append(
            _row(
                label.capitalize(),
                [f"<td>{figure(value)}</td>", f'<td class="note">{note}</td>'],
                "part" * is_part,
            )
        )
    yield f'<table id="memory">{"".join(rows)}</table>' if rows else _note(f"Not known: {_origin(peak)}.")
    marks = legend(line.value for line in lines)
    yield _note(" ".join(filter(None, (marks, best_saving(run), *caveats(memory)))))
    share = per_device_share(run)
    if peak.known and share and (share.value or 0) <= MAX_SPLIT:
        yield "<h2>The largest batch that fits a card</h2>"
        yield _card_table(run)
        yield _note("Each split keeps the effective batch and the total, and leaves room for CUDA's own use.")


def _card_table(run: Run) -> str:
    own = run.facts.gpu_memory and run.facts.gpu_memory.value
    rows = ["<tr><td></td><th>Batch × accumulation</th><th>Peak</th></tr>"]
    for gib in sorted({*COMMON_CARDS, own or COMMON_CARDS[0]}):
        cells = ["<td>none fits</td>", "<td></td>"]
        if split := fitting(run, gib):
            cells = [f"<td>{split.batch} × {split.accumulation}</td>", f"<td>≈{size(split.peak)}</td>"]
        rows.append(_row(f"{number(gib)} GiB", cells, "current" * (gib == own)))
    return f'<table id="cards">{"".join(rows)}</table>'


def _input_table(run: Run) -> str:
    inputs: list[tuple[str, str, Value[object]]] = [
        *((label, figure(value), value) for label, value, is_result in lines_of(run) if not is_result),
        *((library, release_figure(value), value) for library, value in run.facts.versions.items()),
    ]
    rows = (
        _row(label, [f"<td>{_escaped(shown)}</td>", f'<td class="note">{_escaped(_origin(value))}</td>'])
        for label, shown, value in inputs
    )
    return f'<table id="inputs">{"".join(rows)}</table>'


def _origin(value: Value[object]) -> str:
    return f"{value.origin} ({place_name(value.span)})" if value.span else str(value.origin)


def _row(label: str, cells: Sequence[str], style: str = "") -> str:
    opening = f'<tr class="{style}">' if style else "<tr>"
    return f'{opening}<th scope="row">{_escaped(label)}</th> {" ".join(cells)}</tr>'


def _cell(value: Value[float], style: str) -> str:
    return f'<td{style} title="{_escaped(str(value.origin))}">{figure(value)}</td>'


def _note(text: str) -> str:
    return f'<p class="note">{_escaped(text)}</p>'


def _escaped(text: str) -> str:
    return html.escape(printable(text))
