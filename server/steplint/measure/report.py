"""Turns the probe's report into an entry of the lock file, with no absolute path in it."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

from steplint.measure.cells import cell_name, code_cells
from steplint.measure.freshness import OUTSIDE, digests_of, sites_of
from steplint.measure.lock import LOCK, relative
from steplint.model.files import Files
from steplint.model.measurement import Measurement
from steplint.model.run import Run
from steplint.text.source import Document, Language

MAX_FILES = 40  # past this, the folders' listings stand for them
MAX_CONFIG_LENGTH = 100_000

Report = Mapping[str, Any]


def measurement_of(report: Report, run: Run, data: Mapping[str, str], lock: str, files: Files) -> Measurement:
    """`data` is what `data_names` gave."""
    start, launch = run.start.path, run.declaration.launch
    code = {*report["code"], *_configs(report, run, lock, files), *([] if launch else [start])}
    cells = None if launch else _cells_run(report, files.read(start))
    names = sorted({relative(path, lock) for path in code} | sites_of(run, lock))
    digests, model = digests_of(run, names, cells, lock, files), report["model"]
    return Measurement(
        examples=report["examples"],
        evaluation_examples=report["evaluation_examples"],
        draws=report["draws"],
        batches=report["batches"],
        length=report["length"] or {},
        target_length=report["target_length"]
        if report["target_length"] not in (None, report["length"])
        else {},
        arguments=report["arguments"],
        parameters=model["parameters"],
        trainable_parameters=model["trainable_parameters"],
        model=model["config"],
        versions=report["versions"],
        trainer=run.start.trainer,
        cells=cells,
        code=digests.code,
        data={name: digest for name, path in data.items() if (digest := files.digest(path))},
        settings=digests.settings,
    )


def data_names(report: Report, run: Run, lock: str, files: Files) -> dict[str, str]:
    """The data that was read: each name in the lock file, with its path or its pattern."""
    configs = _configs(report, run, lock, files)
    read = [path for path in report["files"] if path not in configs and os.path.basename(path) != LOCK]
    patterns = {_pattern(path) for path in read if os.path.dirname(path) in report["folders"]}
    # A folder that was listed and not read from holds what is loaded later, such as images.
    unread = set(report["folders"]) - {os.path.dirname(path) for path in read} - {os.path.dirname(lock)}
    patterns |= {os.path.join(folder, "*") for folder in unread}
    if len(read) > MAX_FILES:
        crowd = Counter(map(_pattern, read))
        patterns |= {pattern for pattern, count in crowd.items() if count > 2}
        read = [path for path in read if crowd[_pattern(path)] <= 2]
    return {_name(path, lock): path for path in (*read[:MAX_FILES], *sorted(patterns)[: 5 * MAX_FILES])}


def _pattern(path: str) -> str:
    return os.path.join(os.path.dirname(path), "*" + os.path.splitext(path)[1])


def _is_inside(path: str, lock: str) -> bool:
    return path.startswith(os.path.join(os.path.dirname(lock), ""))


def _name(path: str, lock: str) -> str:
    if _is_inside(path, lock):
        return relative(path, lock)
    return OUTSIDE + hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def _configs(report: Report, run: Run, lock: str, files: Files) -> set[str]:
    """The files that were read and may hold settings. JSON is data, unless an argument is written there."""
    spans = [span for each in run.declaration.arguments.given.values() for span in (each.key, each.literal)]
    named = {span.path for span in (*spans, *(site.anchor for site in run.declaration.sites)) if span}
    return {
        path
        for path in report["files"]
        if _is_inside(path, lock)
        and (path in named or Language.of(path) in (Language.YAML, Language.TOML))
        and isinstance(document := files.read(path), Document)
        and len(document.source().text) < MAX_CONFIG_LENGTH
    }


def _cells_run(report: Report, document: object) -> int | None:
    if not isinstance(document, Document) or document.language is not Language.NOTEBOOK:
        return None
    names = [cell_name(document.path, source.cell) for source, _ in code_cells(document)]
    return max((names.index(name) + 1 for name, _ in report["trains_at"] if name in names), default=None)
