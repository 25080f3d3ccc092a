"""Finds a run's measurement, and whether anything that may feed its data has changed since."""

import os
from collections.abc import Iterable
from functools import cache

from steplint.measure.dataflow import SETTINGS
from steplint.measure.digests import COMMAND, Digests, digests
from steplint.measure.lock import LOCK, LockError, key_of, parse, relative
from steplint.measure.origins import MeasureOrigin
from steplint.model.files import Files, Unreadable
from steplint.model.measurement import Measured, Measurement
from steplint.model.origin import Origin
from steplint.model.run import Run
from steplint.text.source import Document

OUTSIDE = "(outside)/"  # before a digest of the path, for data that is not below the lock file


def stored_in(lock: str, files: Files) -> dict[str, Measurement]:
    """Raises LockError."""
    document = files.read(lock)
    if isinstance(document, Unreadable):
        raise LockError(f"{LOCK} cannot be read: {document.cause}.")
    return dict(parse(document.source().text))


def measured(run: Run, lock: str, files: Files) -> Measured | None:
    """Its own entry, unless only another holds: launches that differ in settings alone share their data.

    Raises LockError.
    """
    entries, sites = stored_in(lock, files), sites_of(run, lock)
    own = entries.get(key_of(run.start, lock))
    now = cache(lambda names, cells: digests_of(run, names, cells, lock, files))

    def compared(entry: Measurement) -> Measured:
        current = now(tuple(entry.code), entry.cells)
        return Measured(entry, _change(entry, current, lock, files), current.settings != entry.settings)

    first = compared(own) if own and sites <= own.code.keys() else None
    if first and not first.outdated:
        return first
    alike = (
        each for each in entries.values() if each.trainer == run.start.trainer and sites <= each.code.keys()
    )
    return next((found for found in map(compared, alike) if not found.outdated), first)


def sites_of(run: Run, lock: str) -> set[str]:
    """The scripts and configs that make it this run. Of a launcher, only the command counts."""
    launch = run.declaration.launch
    paths = (site.anchor.path for site in run.declaration.sites)
    return {relative(path, lock) for path in paths if not launch or path != launch.span.path}


def digests_of(run: Run, names: Iterable[str], cells: int | None, lock: str, files: Files) -> Digests:
    found = {name: files.read(_absolute(name, lock)) for name in names if name != COMMAND}
    documents = {name: document for name, document in found.items() if isinstance(document, Document)}
    own_keys = (own for name, own in run.keys.items() if name in SETTINGS)
    return digests(documents, run.declaration.launch, own_keys, cells)


def _change(measurement: Measurement, now: Digests, lock: str, files: Files) -> Origin | None:
    for name in {**measurement.code, **now.code}:
        if measurement.code.get(name) != now.code.get(name):
            return MeasureOrigin.COMMAND_CHANGED() if name == COMMAND else MeasureOrigin.FILE_CHANGED(name)
    for name, digest in measurement.data.items():
        is_outside = name.startswith(OUTSIDE)
        # Data that is not here at all, as in CI, has not changed.
        if files.digest(name if is_outside else _absolute(name, lock)) not in (digest, None):
            return MeasureOrigin.OUTSIDE_CHANGED() if is_outside else MeasureOrigin.FILE_CHANGED(name)
    return None


def _absolute(name: str, lock: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(lock), name))
