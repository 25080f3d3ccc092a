"""A run along one line of the terminal: its learning rate, epochs, evaluations and checkpoints."""

from collections.abc import Iterable

from steplint.ide.figures import figure, needs_devices
from steplint.model.run import Run
from steplint.trainer.timeline import Timeline, timeline

MAX_COLUMNS = 60  # of the timeline itself
MIN_COLUMNS = 20

_LABEL_WIDTH = len("epochs ")
_BARS = "▁▂▃▄▅▆▇█"


def timeline_lines(run: Run, width: int) -> list[str]:
    """Plain lines of at most `width` columns; none when the run's length is not known or nothing fits."""
    line, total = timeline(run.spec, run.plan), run.plan.total_steps
    if line is None or needs_devices(run, total):
        return []
    notes = {
        "rate": f"peak {max((rate for _, rate in line.rates), default=0):.2g}",
        "warmup": figure(run.plan.warmup_steps, "step"),
        "epochs": figure(run.plan.final_epoch),
        "eval": figure(run.plan.evaluations),
        "save": figure(run.plan.checkpoints),
    }
    columns = min(width - _LABEL_WIDTH - 2 - max(map(len, notes.values())), MAX_COLUMNS)
    end = figure(total, "step")
    if columns < max(MIN_COLUMNS, len(end) + 2):
        return []
    warmup = "━" * (_column(line, line.warmup_end, columns) + 1) if line.warmup_end else ""
    ground = ("─" * (_column(line, line.steps_run, columns) + 1)).ljust(columns)
    rows = {
        "rate": _bars(line, columns),
        "warmup": warmup,
        "epochs": _marked(line, ground, line.epoch_ends, "┼") if run.plan.final_epoch.known else "",
        "eval": _marked(line, " " * columns, line.evaluations, "●"),
        "save": _marked(line, " " * columns, line.checkpoints, "■"),
    }
    drawn = [
        f"{name:<{_LABEL_WIDTH}}{row:<{columns}}  {notes[name]}" for name, row in rows.items() if row.strip()
    ]
    return [*drawn, f"{'':<{_LABEL_WIDTH}}0{end:>{columns - 1}}"]


def _column(line: Timeline, step: float, columns: int) -> int:
    """The column in which `step` ends."""
    return max(-(-int(min(step, line.total)) * columns // line.total) - 1, 0)


def _marked(line: Timeline, ground: str, steps: Iterable[int], mark: str) -> str:
    marked = {_column(line, step, len(ground)) for step in steps}
    return "".join(mark if column in marked else cell for column, cell in enumerate(ground))


def _bars(line: Timeline, columns: int) -> str:
    """Each column shows the highest rate that its steps use."""
    peak = max((rate for _, rate in line.rates), default=0.0)
    if not 0 < peak < float("inf"):
        return ""
    highest: dict[int, float] = {}
    for step, rate in line.rates:
        if step < line.total:
            column = step * columns // line.total
            highest[column] = max(rate / peak, highest.get(column, 0))
    bars, height = [], 0.0
    for column in range(columns):
        height = highest.get(column, height)  # a short run's step spans several columns
        bars.append(_BARS[round(height * (len(_BARS) - 1))])
    return "".join(bars)
