"""Reads what a training log shows of its run: a banner, a progress bar, logged metrics, releases.

Nothing depends on line ends or on what starts a line, since pasted logs lose the one and gain prefixes.
"""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from steplint.model.release import Release
from steplint.syntax.progress_bars import NOTEBOOK_BAR, read_bars

MAX_LOG_LENGTH = 4_000_000  # characters; of a longer log only the start is read, where the banner is

# By the contract's names, where it has one. Unsloth's wordings follow the Trainer's.
_LABELS = {
    "examples": r"Num examples",
    "epochs": r"Num Epochs",
    "steps_per_epoch": r"Num update steps per epoch",
    "per_device_batch_size": r"Instantaneous batch size per (?:device|GPU)|Batch size per device",
    "adjusted_batch_size": r"batch size has been adjusted to",
    "effective_batch_size": r"Total (?:train )?batch size(?: ?\([^()=]{0,80}\))?",
    "gradient_accumulation_steps": r"Gradient Accumulation steps",
    "total_steps": r"Total (?:optimization )?steps",
    "devices": r"Data Parallel GPUs",
    "visible_devices": r"Num GPUs(?: used)?",
}
_NUMBER = r"\d{1,3}(?:,\d{3}){1,7}(?!\d)|\d{1,24}(?!\d)"
_HEADING = r"(?P<trains>Running training|Unsloth[ -]{1,3}2x faster)|Running (?:evaluation|prediction)"
_ESCAPE = r"(?:\x1b|\\x1b|\\u001b|\\033|\ufffd)"
_CONTROL = rf"{_ESCAPE}(?:(?=\[A)|\[[0-9;]{{0,20}}[A-Za-z])"  # what is left of "cursor up" marks an inner bar
_DECIMAL = r"\d{1,12}(?:\.\d{1,20})?(?![\d.e])"
# ms-swift's and LLaMA-Factory's lines, which have the epoch before and after the step.
_LOGGED_STEP = (
    rf"""(?:['"]epoch['"]: ['"]?(?P<before>{_DECIMAL})[^{{}}]{{0,2000}}?)?"""
    r"""(?:global_step/max_steps['"]: ['"]|"current_steps": )(?P<step>\d{1,12})"""
    r"""(?:/|, "total_steps": )(?P<total>\d{1,12})"""
    rf"""(?:[^{{}}]{{0,2000}}?['"]epoch['"]: ['"]?(?P<after>{_DECIMAL}))?"""
)
_GATHERS = "Was asked to gather along dimension 0"  # torch's warning, under DataParallel alone
# The ways in which pip, uv, banners, configs and model cards name an installed release, up to its number.
_RELEASE_LINES = (
    r"already satisfied: {0}(?![\w-])\S{{0,200}} in [^\n]{{0,600}}?\((?=[\w.+]+\)\s)",
    r"Successfully installed (?:\S+ ){{0,500}}?{0}-",
    r"^[ +-]{{0,3}}{0}(?:==|[ :]+)",
    r"(?<![\w-]){0}(?:[`'\"]? version[`'\"]?:? |_version\"?: \"?|\.__version__[ :=]+|: | = )",
    r"==  {0} ",
)


class Progress(NamedTuple):
    """A step with the epoch that was logged at it."""

    step: int
    epoch: float
    error: float = 0.0  # how far rounding may have moved the epoch


class Log(NamedTuple):
    """`fields` goes by the contract's names. Its `epochs` are rounded up, as the Trainer shows them.

    Beside those, `fewest_samples` and `most_samples` bound the examples of all epochs together,
    `fewest_steps` and `most_steps` the total, and `data_parallel` is 1 where one process used several GPUs.
    """

    fields: Mapping[str, int] = {}
    banner: bool = False
    transformers: Release | None = None
    progress: Progress | None = None  # the latest
    evaluation_bars: tuple[int, ...] = ()  # the totals of bars that count an evaluation's batches


def read_log(text: str) -> Log:
    """Of several runs in one log, the last."""
    text = re.sub(_CONTROL, "", text[:MAX_LOG_LENGTH].replace("\0", ""))
    text = text.replace("\N{FIGURE SPACE}", " ")  # tqdm's, in notebooks
    banner = _banner(_training_section(text))
    bars = read_bars(text)
    steps, progress = _logged_steps(text)
    fields = {**_summary(text), **({"total_steps": bars.total} if bars.total else {}), **steps, **banner}
    adjusted, visible = fields.pop("adjusted_batch_size", 0), fields.pop("visible_devices", None)
    if "devices" not in fields and (count := _devices(fields) or visible):
        fields["devices"] = count
    if adjusted > fields.get("per_device_batch_size", adjusted) or (fields and _GATHERS in text):
        fields["data_parallel"] = 1
    if not progress and bars.finished and (epoch := _final_epoch(text)):
        progress = _progress(bars.total or 0, epoch)
    return Log(fields, bool(banner), shown_release("transformers", text), progress, bars.evaluations)


def read_logs(text: str) -> list[Log]:
    """One for each run in a notebook cell's output, where each has drawn one bar."""
    ends = [bar.end() for bar in re.finditer(NOTEBOOK_BAR, text)][:-1]
    return [read_log(text[start:end]) for start, end in pairwise([0, *ends, len(text)])]


def shown_release(library: str, text: str) -> Release | None:
    """The last that the text shows to be installed."""
    name = library.replace("-", "[-_]")
    if not re.search(name, text, re.IGNORECASE):
        return None
    starts = "|".join(line.format(name) for line in _RELEASE_LINES)
    found = re.findall(rf"(?im)(?:{starts})(\d{{1,4}}\.\d{{1,3}}\.\d{{1,3}})", text + "\n")
    return Release.parse(found[-1]) if found else None


def _logged_steps(text: str) -> tuple[dict[str, int], Progress | None]:
    """The total from the last line or notebook bar that has a step, and the last epoch beside a step."""
    fields: dict[str, int] = {}
    progress = None
    for line in re.finditer(_LOGGED_STEP, text) if "_steps" in text else ():
        fields["total_steps"] = int(line["total"])
        progress = _progress(int(line["step"]), line["before"] or line["after"]) or progress
    for bar in re.finditer(NOTEBOOK_BAR, text):
        fields = {"total_steps": int(bar["total"]), "epochs": int(bar["epochs"])}
        # A finished bar cuts its epoch to a whole number.
        progress = _progress(int(bar["step"]), bar["epoch"]) if "." in bar["epoch"] else None
    return fields, progress


def _progress(step: int, epoch: str | None) -> Progress | None:
    if not (step and epoch and float(epoch)):
        return None
    # Logs round the epoch to two decimals at worst, and drop the zeros at its end.
    return Progress(step, float(epoch), 0.5 / 10 ** max(len(epoch.partition(".")[2]), 2))


def _metric(name: str, text: str) -> str | None:
    """The last value, from a dict, a JSON file or the table that `log_metrics` prints."""
    found = re.findall(rf"""\b{name}(?:['"]: ['"]?|\s{{1,40}}=\s{{1,40}})({_DECIMAL})(?!:)""", text)
    return found[-1] if found else None


def _final_epoch(text: str) -> str | None:
    summaries = re.findall(r"train_runtime[^{}]{0,600}", text)
    return _metric("epoch", summaries[-1]) if summaries else None


def _summary(text: str) -> dict[str, int]:
    """What is logged when training ends. The rates are the planned samples and steps over the runtime."""
    fields = {}
    if size := re.search(r"""train_dataset['"]: ['"][^'"]{0,200}size=(\d{1,15})""", text):  # ms-swift
        fields["examples"] = int(size[1])
    runtime = _metric("train_runtime", text) if "train_runtime" in text else None
    for unit, low, high in (
        ("samples", "fewest_samples", "most_samples"),
        ("steps", "fewest_steps", "most_steps"),
    ):
        if runtime and (rate := _metric(f"train_{unit}_per_second", text)):
            (least_time, most_time), (least_rate, most_rate) = _unrounded(runtime), _unrounded(rate)
            fields |= {low: math.floor(least_time * least_rate), high: math.ceil(most_time * most_rate)}
    return fields


def _unrounded(number: str) -> tuple[float, float]:
    """Metrics are kept to three decimals or more, and printed to four significant digits or more."""
    whole, _, decimals = number.partition(".")
    error = 0.5 / 10 ** min(max(len(decimals), 4 - len(whole.lstrip("0"))), 3)
    return max(float(number) - error, 0), float(number) + error


def _training_section(text: str) -> str:
    """From the last training heading to the next heading: an evaluation's banner has examples too."""
    headings = list(re.finditer(_HEADING, text, re.IGNORECASE))
    ends = [*(heading.start() for heading in headings), len(text)]
    sections = [text[: ends[0]]]  # a banner may have been pasted without its heading
    sections += [
        text[heading.end() : end]
        for heading, end in zip(headings, ends[1:], strict=True)
        if heading["trains"]
    ]
    # Each process may print the heading, and only one of them the rest.
    return next(filter(re.compile(_pattern("total_steps")).search, reversed(sections)), sections[-1])


def _pattern(name: str) -> str:
    label = _LABELS[name].replace(" ?", r"\s?").replace(" ", r"\s{1,8}")
    return rf"(?i)(?:{label})\s{{0,8}}[=:]\s{{0,8}}({_NUMBER})"


def _banner(section: str) -> dict[str, int]:
    found = {name: re.search(_pattern(name), section) for name in _LABELS}
    return {name: int(match[1].replace(",", "")) for name, match in found.items() if match}


def _devices(fields: Mapping[str, int]) -> int | None:
    each = fields.get("per_device_batch_size", 0) * fields.get("gradient_accumulation_steps", 0)
    total = fields.get("effective_batch_size", 0)
    return total // each if each and total and total % each == 0 else None
