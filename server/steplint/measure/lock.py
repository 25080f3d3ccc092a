"""The format of `steplint.lock`."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import lru_cache

from steplint.model.files import Files
from steplint.model.measurement import Measurement
from steplint.model.paths import project_folders, working_folders
from steplint.model.run import Start

LOCK = "steplint.lock"
VERSION = 1
MAX_COUNT = 10**18

Entries = Mapping[str, Measurement]

_EMPTY = Measurement()
_MEMBERS = {"length": int, "target_length": int, "versions": str, "code": str, "data": str}


class LockError(Exception):
    """Its message says what is wrong with the file, and what to do."""


def find_lock(folder: str, files: Files) -> str | None:
    paths = (os.path.join(each, LOCK) for each in project_folders(folder, files))
    return next(filter(files.is_file, paths), None)


def lock_path(folder: str, files: Files) -> str:
    """The one in force, or else where it belongs: at the project's root."""
    return find_lock(folder, files) or os.path.join(working_folders(folder, files)[-1], LOCK)


def relative(path: str, lock: str) -> str:
    return os.path.relpath(path, os.path.dirname(lock)).replace(os.sep, "/")


def key_of(start: Start, lock: str) -> str:
    return f"{relative(start.path, lock)}#{start.number + 1}"


@lru_cache(maxsize=4)
def parse(text: str) -> Entries:
    try:
        stored = json.loads(text)
        version = stored["version"]
        if type(version) is int and version > VERSION:
            raise LockError(
                f"{LOCK} has format {version}, from a newer steplint. Upgrade steplint to use it."
            )
        if version != VERSION:
            raise ValueError("its version is not a known one")
        return {key: _entry(entry) for key, entry in stored["runs"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is not laid out as steplint writes it"
        raise LockError(f"{LOCK} is damaged ({cause}). Restore it, or delete it and measure again.") from None


def _entry(stored: Mapping[str, object]) -> Measurement:
    known = {each.name: stored[each.name] for each in fields(Measurement) if each.name in stored}
    for name, value in known.items():
        if not _is_valid(name, value, getattr(_EMPTY, name)):
            raise ValueError(f"a run's {name} is not valid")
    if not known.get("code"):
        raise ValueError("a run does not say which code it measured")
    return Measurement(**known)  # type: ignore[arg-type]


def _is_valid(name: str, value: object, default: object) -> bool:
    if default is None:
        return type(value) is int and 0 <= value < MAX_COUNT
    if isinstance(value, dict) and isinstance(default, dict):
        return all(isinstance(each, _MEMBERS.get(name, (int, float, str))) for each in value.values())
    return type(value) is type(default)


def dump(entries: Entries) -> str:
    runs = {
        key: {name: value for name, value in asdict(entries[key]).items() if value != getattr(_EMPTY, name)}
        for key in sorted(entries)
    }
    return json.dumps({"version": VERSION, "runs": runs}, indent=2) + "\n"
