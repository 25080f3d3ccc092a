"""The learning-rate curve as SVG, with warmup, epoch ends, evaluations and checkpoints marked."""

import html
from base64 import b64encode
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from steplint.ide.figures import figure, needs_devices
from steplint.model.run import Run
from steplint.text.escape import printable
from steplint.text.phrases import number, shortened
from steplint.trainer.timeline import Timeline, timeline


class Size(NamedTuple):
    width: int
    plot_height: int  # the rows of marks, the axis and the legend come below it
    font: int


HOVER = Size(470, 50, 11)
NARROW = Size(310, 110, 12)  # for a panel too narrow to shrink the wide one into
PANEL = Size(640, 190, 13)

# An image in a hover cannot see the theme, so each colour is a middle tone with a contrast of more
# than 3:1 on both white and VS Code's dark grey. Text takes `currentColor`, which the panel overrides.
INK = "#808080"
RATE = "#2f81e0"
WARMUP = "#c27a00"
EVALUATION = "#1f9558"
CHECKPOINT = "#b455d1"

_LETTER_WIDTH = 0.58  # of the font size, on average


def schedule_image(run: Run) -> str | None:
    """The picture as a Markdown image."""
    address = schedule_address(run, HOVER)
    return address and f"![The run's schedule]({address})"


def schedule_address(run: Run, size: Size) -> str | None:
    svg = schedule_svg(run, size)
    return svg and f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def schedule_svg(run: Run, size: Size = HOVER) -> str | None:
    """None when the run's length is not known."""
    line = timeline(run.spec, run.plan)
    return line and _Picture(run, line, size).svg()


class _Picture:
    def __init__(self, run: Run, line: Timeline, size: Size) -> None:
        self.run, self.line, self.size = run, line, size
        self.row = round(size.font * 1.4)
        self.left, self.right = round(size.font * 4.6), size.width - size.font
        self.top = self.row + 3
        self.floor = self.top + size.plot_height
        marks = (
            ("eval", line.evaluations, EVALUATION, "round"),
            ("save", line.checkpoints, CHECKPOINT, "square"),
        )
        self.lanes = [lane for lane in marks if lane[1]]
        self.axis = self.floor + self.row * (len(self.lanes) + 1)

    def svg(self) -> str:
        legend, baseline = self._legend()
        width, height = self.size.width, baseline + 5
        parts = (self._bands(), self._epochs(), self._curve(), self._lanes(), self._axis(), legend)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="The schedule of the run" color="{INK}" '
            f'fill="currentColor" font-family="system-ui,sans-serif" font-size="{self.size.font}">'
            f"{''.join(element for part in parts for element in part)}</svg>"
        )

    def _x(self, step: float) -> float:
        return round(self.left + (self.right - self.left) * (min(step, self.line.total) / self.line.total), 1)

    def _bands(self) -> Iterator[str]:
        line = self.line
        for start, end, colour in ((0, line.warmup_end or 0, WARMUP), (line.steps_run, line.total, INK)):
            if start < end:
                x, width = self._x(start), max(self._x(end) - self._x(start), 1.5)
                yield _band(x, self.top, width, self.size.plot_height, colour)

    def _epochs(self) -> Iterator[str]:
        places = sorted({self._x(step) for step in self.line.epoch_ends})
        if places:
            # A crowd of them would hide the curve, so they shrink to ticks.
            top = self.top if len(places) <= (self.right - self.left) / 12 else self.floor - 4
            yield _dashes("".join(f"M{x:g} {self.floor}V{top}" for x in places))

    def _curve(self) -> Iterator[str]:
        rates, scheduler = self.line.rates, self.run.spec.scheduler.value
        yield _text(
            self.left, self.row - 3, f"learning rate, {shortened(scheduler or '', 30)}" if rates else ""
        )
        peak = max((rate for _, rate in rates), default=0.0)
        if not 0 < peak < float("inf"):
            why = self.line.no_rates or "the learning rate is not above 0"
            room = int((self.right - self.left) / (self.size.font * _LETTER_WIDTH))
            yield _text(self.left + 6, (self.top + self.floor) / 2, shortened(f"No curve: {why}", room))
            return
        heights = {self._x(step): max(rate, 0) / peak for step, rate in rates}
        points = " ".join(f"{x:g},{self.floor - self.size.plot_height * y:.1f}" for x, y in heights.items())
        yield f'<polyline points="{points}" fill="none" stroke="{RATE}" stroke-width="2"/>'
        yield _text(self.left - 6, self.top + 4, f"{peak:.2g}", "end")
        yield _text(self.left - 6, self.floor + 2, "0", "end")

    def _lanes(self) -> Iterator[str]:
        for index, (name, steps, colour, cap) in enumerate(self.lanes):
            y = self.floor + self.row * (index + 0.7)
            places = sorted({self._x(step) for step in steps})
            width = min(max(0.6 * (self.right - self.left) / len(places), 2), self.size.font * 0.6)
            yield _text(self.left - 12, y + self.size.font * 0.3, name, "end")
            yield _marks(places, y, width, colour, cap)

    def _axis(self) -> Iterator[str]:
        total = self.run.plan.total_steps
        end = figure(total)
        ticks = [(self._x(step), number(step)) for step in _round_steps(self.line.total)]
        lines = "".join(f"M{x:g} {self.floor}v3" for x, _ in ticks)
        frame = f"M{self.left} {self.top}V{self.floor}H{self.right}v3"
        yield f'<path d="{frame}{lines}" fill="none" stroke="{INK}"/>'
        free = 0.0  # where the labels so far end
        for x, label in ticks:
            reach = (self._width(label) + self.size.font) / 2
            if free <= x - reach and x + reach < self.size.width - self._width(end):
                yield _text(x, self.axis, label, "middle")
                free = x + reach
        yield _text(self.left - 12, self.axis, "step", "end")
        yield _text(self.size.width - 1, self.axis, end, "end")
        if needs_devices(self.run, total):
            yield _text(self.right, self.row - 3, "if on 1 device", "end")
        elif self.line.steps_run < self.line.total:
            yield _text(self.right, self.row - 3, f"stops at step {figure(self.run.plan.steps_run)}", "end")

    def _legend(self) -> tuple[list[str], int]:
        """Its entries, on as many lines as they need, and the last one's baseline."""
        x, y, elements = float(self.left + 4), self.axis + self.row + 3, []
        for symbol, label in self._legend_entries():
            width = self.size.font + self._width(label)
            if x + width > self.size.width:
                x, y = self.left + 4, y + self.row
            middle = y - 0.35 * self.size.font
            elements += [f'<g transform="translate({x:.0f} {middle:g})">{symbol}</g>', _text(x + 9, y, label)]
            x += width + self.size.font
        return elements, y

    def _legend_entries(self) -> Iterator[tuple[str, str]]:
        plan, line, mark = self.run.plan, self.line, self.size.font * 0.6
        if line.warmup_end:
            yield _band(-4, -5, 9, 10, WARMUP), f"warmup {figure(plan.warmup_steps)}"
        if line.epoch_ends:
            yield _dashes("M0 -6v13"), "epoch end"
        if line.evaluations:
            yield _marks([0], 0, mark, EVALUATION, "round"), figure(plan.evaluations, "evaluation")
        if line.checkpoints:
            yield _marks([0], 0, mark, CHECKPOINT, "square"), figure(plan.checkpoints, "checkpoint")

    def _width(self, text: str) -> float:
        return len(text) * self.size.font * _LETTER_WIDTH


def _round_steps(total: int) -> range:
    """At most six round step numbers below `total`."""
    magnitude = 10 ** max(len(str(total)) - 2, 0)
    stride = next(magnitude * factor for factor in (1, 2, 5, 10, 20) if 6 * magnitude * factor >= total)
    return range(0, total, stride)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{html.escape(printable(text))}</text>'


def _band(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height}" fill="{colour}" opacity=".28"/>'


def _dashes(path: str) -> str:
    return f'<path d="{path}" stroke="{INK}" stroke-dasharray="3 2"/>'


def _marks(places: Sequence[float], y: float, width: float, colour: str, cap: str) -> str:
    """Strokes with no length, of which only the round or square ends show."""
    path = "".join(f"M{x:g} {y:g}h.01" for x in places)
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width:.1f}" stroke-linecap="{cap}"/>'
