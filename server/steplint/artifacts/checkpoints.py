"""The checkpoints in an output folder, and the Trainer's state in each."""

import json
import math
import os
import re
from typing import Any, NamedTuple

from steplint.model.files import Files
from steplint.model.paths import absolute, locate
from steplint.text.span import Span

STATE_FILE = "trainer_state.json"


class TrainerState(NamedTuple):
    """By the Trainer's names. Older releases leave some out."""

    span: Span
    global_step: int | None = None
    max_steps: int | None = None  # the planned total, however it was set
    epoch: float | None = None
    num_train_epochs: int | None = None  # rounded up
    train_batch_size: int | None = None  # of one process, so over all of its GPUs under DataParallel
    save_steps: int | None = None
    eval_steps: int | None = None
    logging_steps: int | None = None


class Checkpoint(NamedTuple):
    path: str
    names: frozenset[str]  # of the files and folders in it
    state: TrainerState | None  # None where the file is missing or damaged

    @property
    def processes(self) -> int | None:
        """Each saves its random state, under a numbered name if there are several."""
        count = sum(bool(re.fullmatch(r"rng_state_\d+\.pth", name)) for name in self.names)
        if count > 1 and f"rng_state_{count - 1}.pth" in self.names:
            return count
        return 1 if "rng_state.pth" in self.names and not count else None


def output_folder(given: str, directory: str, files: Files, *, in_notebook: bool = False) -> str:
    """A script may have been started from a folder above its own, but a kernel starts beside its notebook."""
    return (absolute if in_notebook else locate)(given, directory, files)


def checkpoints_in(folder: str, files: Files) -> list[str]:
    """By step, so that the last is the one that `resume_from_checkpoint=True` takes."""
    numbered = filter(None, map(re.compile(r"checkpoint-([0-9]+)").fullmatch, files.entries(folder)))
    paths = (os.path.join(folder, name[0]) for name in sorted(numbered, key=lambda name: int(name[1])))
    return [path for path in paths if files.is_folder(path)]


def read_checkpoint(path: str, files: Files) -> Checkpoint | None:
    """None if there is no such folder."""
    if not files.is_folder(path):
        return None
    file = os.path.join(path, STATE_FILE)
    ends = files.ends(file)
    return Checkpoint(path, frozenset(files.entries(path)), ends and parse_state("".join(ends), file))


def parse_state(text: str, path: str = "") -> TrainerState | None:
    """`text` may lack its middle: all but the history stands at the two ends, in the order of the keys."""
    start = text.find('"log_history"')
    end = re.compile(r'"(?:logging_steps|max_steps)"').search(text, start)
    is_sorted = start >= 0 and end and '"max_steps"' not in text[:start] and '"global_step"' in text[:start]
    try:
        state = json.loads(text[:start] + text[end.start() :] if is_sorted and end else text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(state, dict) or "global_step" not in state:
        return None
    numbers: dict[str, Any] = {
        name: value if name == "epoch" else math.ceil(value)
        for name, value in state.items()
        if name in TrainerState._fields[1:] and type(value) in (int, float) and 0 <= value < 1e19
    }
    return TrainerState(Span.start_of(path), **numbers)
