"""The files below a folder, chosen as Ruff chooses them, less what training runs write."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator

from steplint.host.files.ignoring import IGNORE_FILES, Ignored, inherited
from steplint.host.files.reading import SHEBANG_BYTES, open_regular, shebang_language
from steplint.model.outputs import is_output_name
from steplint.text.source import Language

# Ruff's default exclusions, and Python's own cache.
_SKIPPED_FOLDERS = frozenset(
    """.bzr .direnv .eggs .git .git-rewrite .hg .ipynb_checkpoints .mypy_cache .nox .pants.d .pyenv
    .pytest_cache .pytype .ruff_cache .svn .tox .venv .vscode __pycache__ __pypackages__ _build buck-out
    dist node_modules site-packages venv""".split()  # noqa: SIM905
)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


def walk(folder: str, exclude: Iterable[str] = ()) -> Iterator[str]:
    """Each folder's files by name, then its folders. Links to folders are not followed.

    `exclude` holds patterns as in a `.gitignore` in `folder`.
    """
    top = os.path.abspath(folder)
    excluded = Ignored().adding(top, exclude)
    pending = [(top, inherited(top))]
    while pending:
        current, ignored = pending.pop()
        entries = _entries(current)
        if current != top and not _ENVIRONMENT_MARKERS.isdisjoint(entries):
            continue
        ignored = ignored.reading(current, [name for name in IGNORE_FILES if name in entries])
        below = []
        for name, entry in sorted(entries.items()):
            if is_output_name(name):
                continue
            if entry.is_dir(follow_symlinks=False):
                if name not in _SKIPPED_FOLDERS and not _is_junction(entry):
                    below.append(entry.path)
                elif name == ".vscode":
                    yield from _debugger_launches(entry.path, excluded)
            elif _is_wanted(entry) and not (excluded.has(entry.path) or ignored.has(entry.path)):
                yield entry.path
        kept = (path for path in reversed(below) if not (excluded.has(path, True) or ignored.has(path, True)))
        pending.extend((path, ignored) for path in kept)


def _debugger_launches(folder: str, excluded: Ignored) -> Iterator[str]:
    """Git is often told to ignore this file, but it is the user's own launcher."""
    path = os.path.join(folder, "launch.json")
    if os.path.isfile(path) and not (excluded.has(folder, True) or excluded.has(path)):
        yield path


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return {entry.name: entry for entry in listing}
    except (OSError, ValueError):
        return {}


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows's other kind of link, which passes for a folder."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    try:
        if "." in entry.name or Language.of(entry.name) is Language.MAKE:
            return Language.of(entry.name) is not Language.OTHER and entry.is_file()
        with open_regular(entry.path) as stream:
            return shebang_language(stream.read(SHEBANG_BYTES)) is not Language.OTHER
    except OSError:
        return False
