"""Where a project's relative paths lead."""

import os
from collections.abc import Iterator

from steplint.model.files import Files

MAX_FOLDERS_UP = 12


def folders_up(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def project_folders(directory: str, files: Files) -> tuple[str, ...]:
    """`directory` and the folders above it, up to its repository's root and never into the home folder."""
    return files.cached(("project folders", directory), lambda: tuple(_up_to_root(directory, files)))


def _up_to_root(directory: str, files: Files) -> Iterator[str]:
    # On Windows an editor writes the drive's letter in lower case, and the environment in upper case.
    folder, home = directory, os.path.normcase(os.path.normpath(home_folder(files)))
    for _ in range(MAX_FOLDERS_UP):
        yield folder
        marker = os.path.join(folder, ".git")
        parent = os.path.dirname(folder)
        if (
            parent == folder
            or os.path.normcase(parent) == home
            or files.is_folder(marker)
            or files.is_file(marker)
        ):
            return
        folder = parent


def starting_points(folder: str, files: Files) -> list[str]:
    """The same without the top of the file system, whose `data` and `lib` are not a script's."""
    return [each for each in project_folders(folder, files) if each != os.path.dirname(each)] or [folder]


def home_folder(files: Files) -> str:
    return files.variable("HOME") or files.variable("USERPROFILE") or os.sep


def absolute(path: str, directory: str, files: Files) -> str:
    if path == "~" or path.startswith(("~/", "~" + os.sep)):
        path = home_folder(files) + path[1:]
    return os.path.normpath(os.path.join(directory, path))


def locate(path: str, directory: str, files: Files) -> str:
    """Where `path` is. Scripts are often started from a folder above their own, so those are tried too."""
    folders = [directory] if os.path.isabs(path) else working_folders(directory, files)
    candidates = [absolute(path, folder, files) for folder in folders]
    return next(
        (found for found in candidates if files.is_file(found) or files.is_folder(found)), candidates[0]
    )


def working_folders(directory: str, files: Files) -> list[str]:
    """The folders that a program in `directory` may be started from: those of its own project."""
    folders = list(project_folders(directory, files))
    roots = files.cached(
        ("roots", directory), lambda: [at for at, folder in enumerate(folders) if _is_root(folder, files)]
    )
    return folders[: roots[-1] + 1] if roots else [directory]


def _is_root(folder: str, files: Files) -> bool:
    markers = [
        os.path.join(folder, name) for name in (".git", "pyproject.toml", "setup.py", "requirements.txt")
    ]
    return files.is_folder(markers[0]) or any(map(files.is_file, markers))
