"""What the files in a run's output folder say of the run that wrote them."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from steplint.artifacts.checkpoints import Checkpoint, TrainerState, checkpoints_in, read_checkpoint
from steplint.artifacts.logs import recorded_in
from steplint.artifacts.origins import ArtifactOrigin
from steplint.model.files import Files
from steplint.model.manifest import Library
from steplint.model.origin import Origin
from steplint.model.release import Release
from steplint.model.value import Value, assumed
from steplint.syntax.log import Log, Progress, read_log, shown_release
from steplint.syntax.metadata import entry, json_at
from steplint.text.span import Span

_LOGS = ("trainer_log.jsonl", "logging.jsonl")  # LLaMA-Factory's and ms-swift's
_RESULTS = ("train_results.json", "all_results.json")
_CARD = "README.md"
_CARD_HEADING = "### Framework versions"
_SWIFT_ARGUMENTS = "args.json"

# The names of a Log's fields, by the names that these files have for them.
_STATE_NAMES = {
    "max_steps": "total_steps",
    "num_train_epochs": "epochs",
    "train_batch_size": "process_batch_size",
    "save_steps": "save_steps",
    "logging_steps": "logging_steps",
}
_CARD_NAMES = {
    "train_batch_size": "process_batch_size",
    "gradient_accumulation_steps": "gradient_accumulation_steps",
    "num_devices": "processes",
    "num_epochs": "epochs",
}
_SWIFT_NAMES = {
    "per_device_train_batch_size": "per_device_batch_size",
    "gradient_accumulation_steps": "gradient_accumulation_steps",
    "global_world_size": "processes",
}


class EarlierRun(NamedTuple):
    fields: Mapping[str, int]  # as a Log's
    origin: Origin
    span: Span | None


def earlier_runs(output: str, files: Files) -> list[EarlierRun]:
    """A folder that is used again holds the checkpoints of several runs, so the first and last are read."""
    folder = _run_folder(output, files)
    found = [
        _record({**recorded_in(log_of_state(each.state)), **_processes(each)}, each.state.span.path, folder)
        for path in (folder, *_outermost(folder, files))
        if (each := read_checkpoint(path, files)) and each.state
    ]
    summaries = list(_summaries(folder, files))
    shared = {name: value for each in summaries for name, value in each.fields.items()}
    sized = next((each for each in summaries if "examples" in each.fields), None)
    return [(sized or each)._replace(fields={**shared, **each.fields}) for each in found or summaries[-1:]]


def recorded_release(library: Library, output: str, files: Files) -> Value[Release] | None:
    """From a saved model's config or card."""
    folder = _run_folder(output, files)
    for place in (*_outermost(folder, files), folder):
        for name in ("config.json", "generation_config.json", _SWIFT_ARGUMENTS, _CARD):
            path = os.path.join(place, name)
            if name == _CARD:
                release = shown_release(library.name, _text(path, files).partition(_CARD_HEADING)[2])
            else:
                release = Release.parse(str(entry(json_at(path, files), f"{library.package}_version")))
            if release:
                _, origin, span = _record({}, path, folder)
                return assumed(release, library.name, ArtifactOrigin.SHOWN(origin), span)
    return None


def log_of_state(state: TrainerState) -> Log:
    step, epoch = state.global_step, state.epoch
    return Log(
        _renamed(state._asdict(), _STATE_NAMES), progress=Progress(step, epoch) if step and epoch else None
    )


def _run_folder(output: str, files: Files) -> str:
    """ms-swift gives each run a folder such as `v3-20250102-101112` in the output folder."""
    runs = filter(None, map(re.compile(r"v([0-9]+)-\d{8}-\d{6}").fullmatch, files.entries(output)))
    last = max(runs, key=lambda run: int(run[1]), default=None)
    return os.path.join(output, last[0]) if last else output


def _outermost(folder: str, files: Files) -> list[str]:
    paths = checkpoints_in(folder, files)
    return list(dict.fromkeys(paths[-1:] + paths[:1]))


def _summaries(folder: str, files: Files) -> Iterator[EarlierRun]:
    """The most telling comes last."""
    for name in (_CARD, _SWIFT_ARGUMENTS, *_RESULTS, *_LOGS):
        path = os.path.join(folder, name)
        if name == _CARD:
            fields = _card(_text(path, files))
        elif name == _SWIFT_ARGUMENTS:
            arguments = json_at(path, files)
            fields = _renamed(arguments, _SWIFT_NAMES) if entry(arguments, "swift_version") else {}
        else:
            fields = recorded_in(read_log(_text(path, files)))
        if fields:
            yield _record(fields, path, folder)


def _card(text: str) -> Mapping[str, int]:
    """The Trainer's model card leaves out an accumulation of 1."""
    section = text.partition("### Training hyperparameters")[2].partition("###")[0]
    listed = {
        name: float(value) for name, value in re.findall(r"(?m)^- (\w+): (\d{1,9}(?:\.\d+)?)\s*$", section)
    }
    return _renamed({"gradient_accumulation_steps": 1, **listed}, _CARD_NAMES) if listed else {}


def _processes(checkpoint: Checkpoint) -> Mapping[str, int]:
    return {"processes": count} if (count := checkpoint.processes) else {}


def _renamed(saved: object, names: Mapping[str, str]) -> Mapping[str, int]:
    values = {name: entry(saved, theirs) for theirs, name in names.items()}
    return {name: math.ceil(n) for name, n in values.items() if type(n) in (int, float) and 0 < n < 1e19}


def _record(fields: Mapping[str, int], path: str, folder: str) -> EarlierRun:
    name = os.path.relpath(path, os.path.dirname(folder)).replace(os.sep, "/")
    return EarlierRun(fields, ArtifactOrigin.FILE(name), Span.start_of(path))


def _text(path: str, files: Files) -> str:
    return "\n".join(files.ends(path) or ())
