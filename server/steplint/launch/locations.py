"""Where a command is run from. Its paths start there, and a script seldom says."""

import os
from collections.abc import Sequence

from steplint.model.files import Files
from steplint.model.launch import HOLE
from steplint.model.paths import starting_points

MAX_PARTS = 8  # of a path that is looked for by how it ends

_ROOT_MARKS = ("pyproject.toml", "setup.py", "requirements.txt")


def working_directory(
    folder: str, moved: str | None, programs: Sequence[str], paths: Sequence[str], files: Files
) -> str:
    """The nearest folder from which the program is found, or else most of the paths that it is given.

    `moved` is where `cd` has led, from wherever the script started.
    """
    starts = starting_points(folder, files)
    after_cd = [_joined(start, moved) for start in starts] if moved and moved != "." else []
    candidates = [found for found in dict.fromkeys(after_cd) if files.is_folder(found)] or starts
    for names, folders in ((programs, candidates), (programs, starts), (paths, candidates)):
        relative = [name for name in names if not os.path.isabs(name) and HOLE not in name]
        scores = [sum(_exists(_joined(each, name), files) for name in relative) for each in folders]
        if max(scores):
            return folders[scores.index(max(scores))]
    roots = (each for each in candidates if any(files.is_file(_joined(each, mark)) for mark in _ROOT_MARKS))
    return next(roots, candidates[0])


def find_file(path: str, directory: str, folder: str, files: Files) -> str | None:
    """A path that starts on another machine, or with an unknown, is looked for by how it ends."""
    if HOLE not in path and files.is_file(direct := _joined(directory, path)):
        return direct
    foreign = HOLE in path or path.startswith(("/", "~"))
    parts = [part for part in path.rpartition(HOLE)[2].split("/")[HOLE in path :] if part][-MAX_PARTS:]
    for dropped in range(len(parts) if foreign else 1):
        for start in starting_points(folder, files):
            fits = not dropped or dropped < len(parts) - 1 or parts[dropped - 1] == os.path.basename(start)
            if fits and files.is_file(found := _joined(start, "/".join(parts[dropped:]))):
                return found
    return None


def locate(path: str, directory: str, files: Files) -> str:
    """Where a file that a command names is, or else where it would be."""
    return find_file(path, directory, directory, files) or _joined(directory, path)


def _joined(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def _exists(path: str, files: Files) -> bool:
    return files.is_file(path) or files.is_folder(path)
