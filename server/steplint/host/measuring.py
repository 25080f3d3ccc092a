"""Runs the user's script under the probe, and writes `steplint.lock`."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from threading import Event
from typing import Any, NamedTuple

from steplint.host.digests import remember
from steplint.host.disk import Disk
from steplint.host.files.writing import write_whole
from steplint.host.subprocesses import run_until
from steplint.measure.digests import PLACEMENT
from steplint.measure.freshness import OUTSIDE, stored_in
from steplint.measure.job import PROBE_FOLDER, Job, MeasureError, job_for, reached
from steplint.measure.lock import LockError, dump, key_of, lock_path
from steplint.measure.report import Report, data_names, measurement_of
from steplint.model.measurement import Measurement
from steplint.model.run import Run


class Outcome(NamedTuple):
    run: Run  # as it was read before
    measurement: Measurement
    lock: str


class Measurer(NamedTuple):
    python: str
    output: Callable[[bytes], object]  # gets what the script prints, as it comes
    cancelled: Event
    load_model: bool = False

    def measure(self, runs: Sequence[Run], chosen: Run | None = None) -> Outcome:
        """`runs` are those of one starting file, as saved. With none chosen, the first that trains is taken.

        Raises MeasureError, and then has changed nothing.
        """
        disk, began, first = Disk(), time.time(), chosen or runs[0]
        lock = lock_path(os.path.dirname(first.start.path), disk)
        _stored(lock)  # a damaged file is better met before the wait
        earlier = runs[: chosen.start.number] if chosen else None
        report = self._report(job_for(first, earlier, os.path.dirname(lock), disk))
        together = [run for run in runs if run.declaration.launch == first.declaration.launch]
        run = chosen or reached(together, report["built_at"])
        for path in {*report["code"], run.start.path}:
            if os.path.isfile(path) and began < os.path.getmtime(path) <= time.time():
                raise MeasureError(f"{os.path.basename(path)} changed during the measurement. Measure again.")
        data = data_names(report, run, lock, disk)
        measurement = measurement_of(report, run, data, lock, disk)
        for name in measurement.data:
            if name.startswith(OUTSIDE):
                remember(name, data[name])
        try:
            write_whole(lock, dump({**_stored(lock), key_of(run.start, lock): measurement}).encode())
            os.chmod(lock, 0o644)
        except OSError as error:
            raise MeasureError(f"{lock} cannot be written: {error.strerror}.") from None
        return Outcome(run, measurement, lock)

    def _report(self, job: Job, pretend_gpu: bool = False) -> Report:
        with tempfile.TemporaryDirectory(prefix="steplint-", ignore_cleanup_errors=True) as scratch:
            with open(os.path.join(scratch, "request.json"), "w", encoding="utf-8") as file:
                json.dump({**job.request, "load_model": self.load_model, "pretend_gpu": pretend_gpu}, file)
            # An interpreter that passes over the probe would really train.
            if self._run(job._replace(words=("-c", _HAS_PROBE)), scratch) and not self.cancelled.is_set():
                raise MeasureError(f"{self.python} did not load the probe. It needs Python 3.8 or newer.")
            status, left = self._run(job, scratch), os.listdir(scratch)
            if self.cancelled.is_set():
                raise MeasureError("The measurement was cancelled.")
            if "report.json" in left:
                with open(os.path.join(scratch, "report.json"), encoding="utf-8") as file:
                    return _complete(json.load(file))
        if "asked for a GPU" in left and not pretend_gpu:
            self.output(
                b"steplint: the script asked for a GPU. Trying again, and telling it that there is one.\n"
            )
            return self._report(job, pretend_gpu=True)
        if not status:
            raise MeasureError("The script ended before a Trainer's train() was called.")
        advice = " If it needs the model's weights, add --load-model." * ("built an empty model" in left)
        raise MeasureError(f"The script failed with exit status {status}, before training.{advice}")

    def _run(self, job: Job, scratch: str) -> int | None:
        report = os.path.join(scratch, "report.json")
        try:
            return run_until(
                lambda: self.cancelled.is_set() or os.path.exists(report),
                [self.python, *job.words],
                job.directory,
                _environment(job, self.python, scratch),
                self.output,
            )
        except OSError as error:
            raise MeasureError(f"{self.python} cannot be started: {error.strerror}.") from None


_HAS_PROBE = "import sys; sys.exit('steplint_probe.start' not in sys.modules)"


def _environment(job: Job, python: str, scratch: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not PLACEMENT.fullmatch(name)}
    variables = {**inherited, **job.variables}
    return {
        **variables,
        "PATH": os.pathsep.join(filter(None, (os.path.dirname(python), variables.get("PATH")))),
        "STEPLINT_PROBE": scratch,
        "PYTHONPATH": os.pathsep.join(
            filter(None, (PROBE_FOLDER, variables.get("PYTHONPATH"), job.directory))
        ),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "MPLBACKEND": "Agg",  # a window would wait to be closed
        "CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0],
    }


def _stored(lock: str) -> dict[str, Measurement]:
    try:
        return stored_in(lock, Disk()) if os.path.lexists(lock) else {}
    except LockError as error:
        raise MeasureError(str(error)) from None


def _complete(report: dict[str, Any]) -> Report:
    if "stopped" in report:
        raise MeasureError("The script began to train in a loop of its own, so it was stopped.")
    return report
