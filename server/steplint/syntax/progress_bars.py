"""Finds the Trainer's progress bar in a log, among those of evaluations and other work."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

MAX_BARS = 20_000  # redrawings that are looked at
MAX_LABEL_LENGTH = 80  # of the text on either side of a bar

# Only the training bar of a notebook shows the epoch.
NOTEBOOK_BAR = (
    r"(?<![\d/.])(?P<step>\d{1,12})/(?P<total>\d{1,12}) [\d:][^\[\]]{0,80}?"
    r"Epoch (?P<epoch>\d{1,12}(?:\.\d{1,4})?)/(?P<epochs>\d{1,24})\]"
)
# A terminal's bar is drawn between pipes. One copied from a notebook has only its numbers and times.
_BAR = (
    r"(?<!\d)\d{1,3}%(?:\|[^|]{0,400}\|)?\s{0,8}(\d{1,12})/(\d{1,12})"
    r"|(?<![\d/.])(\d{1,12})/(\d{1,12})(?= \[\d[\d:]{3,10}<| [\d:]{4,10}(?: <|, Epoch)| : <)"
)
_TRAINING_LABEL = r"(?i)\b(?:train(?:ing)?|steps?|epoch\w*|rank\d*|node\d*|info|stderr)\b|^[^a-z]*$"
_EVALUATION_LABEL = r"(?i)\b(?:eval\w*|val|validation|predict\w*):$"
_OTHER_WORK = r"(?i)map|filter|token|generat|load|eval|split|format|pack|data|examples/s"
_EVALUATION_HEADING = r"(?i)Running (?:evaluation|prediction)"
_EVALUATION_METRICS = (
    r"""eval_runtime['"]: ['"]?(\d{1,9}(?:\.\d{1,9})?)[^{}]{0,200}?"""
    r"""eval_steps_per_second['"]: ['"]?(\d{1,9}(?:\.\d{1,9})?)"""
)


class Bars(NamedTuple):
    total: int | None  # of the training bar
    finished: bool
    evaluations: tuple[int, ...]  # the totals of evaluations' bars


class _Bar(NamedTuple):
    start: int
    done: int
    total: int
    evaluates: bool  # by its label, or because it is drawn below another bar


def read_bars(text: str) -> Bars:
    """The Trainer labels neither kind. Its own is the first that nothing shows to be an evaluation's."""
    bars = list(_bars(text))
    evaluations = {bar.total for bar in bars if bar.evaluates} | _announced(text, bars) | _timed(text, bars)
    total = next((bar.total for bar in bars if bar.total not in evaluations), None)
    finished = any(bar.done == bar.total == total for bar in bars)
    return Bars(total, finished, tuple(dict.fromkeys(bar.total for bar in bars if bar.total in evaluations)))


def _bars(text: str) -> Iterator[_Bar]:
    for bar in islice(re.finditer(_BAR, text), MAX_BARS):
        before = re.split(r"[\r\n\]]", text[max(0, bar.start() - MAX_LABEL_LENGTH) : bar.start()])[
            -1
        ].rstrip()
        label = before if before.endswith(":") else ""
        rate, _, after = re.split(r"[\r\n]", text[bar.end() : bar.end() + MAX_LABEL_LENGTH])[0].partition("]")
        done, total = (int(number) for number in bar.groups() if number)
        if re.search(_EVALUATION_LABEL, label):
            yield _Bar(bar.start(), done, total, True)
        elif re.search(_TRAINING_LABEL, label) and not re.search(_OTHER_WORK, label + rate):
            yield _Bar(bar.start(), done, total, after.startswith("[A"))


def _announced(text: str, bars: list[_Bar]) -> set[int]:
    """Bars that start right after an evaluation's heading."""
    headings = islice(re.finditer(_EVALUATION_HEADING, text), 20)
    following = (next((bar for bar in bars if bar.start > heading.end()), None) for heading in headings)
    return {
        bar.total
        for bar in following
        if bar and bar.done == 0 and "Running training" not in text[: bar.start]
    }


def _timed(text: str, bars: list[_Bar]) -> set[int]:
    """Bars that are as long as an evaluation whose runtime and rate were logged."""
    metrics = re.search(_EVALUATION_METRICS, text)
    if not metrics:
        return set()
    runtime, rate = map(float, metrics.groups())
    error = 0.5 + 0.001 * runtime * (1 + rate)
    return {bar.total for bar in bars if abs(bar.total - runtime * rate) <= error}
