"""Reads what a pasted training log shows of its run: a banner, a progress bar, a logged epoch.

Nothing depends on line ends or on what starts a line, since pasted logs lose the one and gain prefixes.
"""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

MAX_LOG_LENGTH = 4_000_000  # characters; of a longer log only the start is read, where the banner is
MAX_BARS = 20_000  # redrawings of other progress bars before the Trainer's
MAX_LABEL_LENGTH = 80  # of the text on either side of a bar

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
_COLOUR = r"(?:\x1b|\\x1b|\\u001b|\\033|\ufffd)\[[0-9;]{0,20}[A-Za-z]"
# A terminal's bar is drawn between pipes. One copied from a notebook has only its numbers and times.
_BAR = (
    r"(?<!\d)\d{1,3}%(?:\|[^|]{0,400}\|)?\s{0,8}\d{1,12}/(?P<after_percent>\d{1,12})"
    r"|(?<![\d/.])\d{1,12}/(?P<before_time>\d{1,12})(?= \[\d[\d:]{3,10}<| [\d:]{4,10}(?: <|, Epoch)| : <)"
)
_EPOCHS_IN_NOTEBOOK = r"Epoch [\d.]{1,12}/(\d{1,12})\]"
_TRAINING_LABEL = r"(?i)\b(?:train(?:ing)?|steps?|epoch\w*|rank\d*|node\d*|info|stderr)\b|^[^a-z]*$"
_OTHER_WORK = r"(?i)map|filter|token|generat|load|eval|split|format|pack|data|examples/s"
_VERSION = (
    r"(?i)\btransformers(?:[`'\"]? version[`'\"]?)?(?:: |==| = |_version\"?: \"?)(\d\.\d{1,3}\.\d{1,3})"
)


class Log(NamedTuple):
    """`fields` goes by the contract's names. Its `epochs` are rounded up, as banners print them."""

    fields: Mapping[str, int] = {}
    banner: bool = False  # False when the total, if any, comes from a progress bar
    data_parallel: bool = False
    transformers: str | None = None


def read_log(text: str) -> Log:
    """Of several runs in one log, the last."""
    text = re.sub(_COLOUR, "", text[:MAX_LOG_LENGTH].replace("\0", ""))
    text = text.replace("\N{FIGURE SPACE}", " ")  # tqdm's, in notebooks
    fields = _banner(_training_section(text))
    banner = bool(fields)
    if "total_steps" not in fields and (total := _bar_total(text)):
        fields["total_steps"] = total
    if "epochs" not in fields and (epochs := re.search(_EPOCHS_IN_NOTEBOOK, text)):
        fields["epochs"] = int(epochs[1])
    adjusted, visible = fields.pop("adjusted_batch_size", None), fields.pop("visible_devices", None)
    if "devices" not in fields and (count := _devices(fields) or visible):
        fields["devices"] = count
    version = re.search(_VERSION, text)
    data_parallel = adjusted is not None and adjusted > fields.get("per_device_batch_size", adjusted)
    return Log(fields, banner, data_parallel, version[1] if version else None)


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


def _bar_total(text: str) -> int | None:
    """The Trainer's bar has no label, and starts before the evaluation's, which has none either."""
    for bar in islice(re.finditer(_BAR, text), MAX_BARS):
        before = re.split(r"[\r\n\]]", text[max(0, bar.start() - MAX_LABEL_LENGTH) : bar.start()])[
            -1
        ].rstrip()
        label = before if before.endswith(":") else ""
        rate = re.split(r"[\r\n\]]", text[bar.end() : bar.end() + MAX_LABEL_LENGTH])[0]
        if re.search(_TRAINING_LABEL, label) and not re.search(_OTHER_WORK, label + rate):
            return int(bar["after_percent"] or bar["before_time"])
    return None
