"""Digests of data files and of folders' listings."""

import hashlib
import os
import stat
from functools import lru_cache

from steplint.host.cache import Store

BLOCK = 2**18
MAX_BLOCKS = 64  # of a larger file, this many are read, evenly spread


def digest(path: str) -> str | None:
    """Of a file, or of the names that `folder/*.suffix` matches. None where there is nothing.

    A relative path is a name that `remember` was given.
    """
    if not os.path.isabs(path):
        remembered = Store("outside").get(path)
        return digest(remembered) if isinstance(remembered, str) and os.path.isabs(remembered) else None
    folder, name = os.path.split(path)
    try:
        if name.startswith("*"):
            return _of_names(folder, name[1:], os.stat(folder).st_mtime_ns)
        found = os.stat(path)
        return _of_file(path, found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else None
    except (OSError, ValueError):
        return None


def remember(name: str, path: str) -> None:
    """Keeps on this machine a path that must not be written to a project's files."""
    Store("outside").put(name, path)


@lru_cache(maxsize=512)
def _of_names(folder: str, suffix: str, modified: int) -> str | None:
    names = sorted(name for name in os.listdir(folder) if name.endswith(suffix) and name[0] not in "._")
    return hashlib.sha256(ascii(names).encode()).hexdigest()[:16] if names else None


@lru_cache(maxsize=512)
def _of_file(path: str, size: int, modified: int) -> str:
    found = hashlib.sha256(str(size).encode())
    with open(path, "rb") as file:
        for start in range(0, size, max(BLOCK, (size - BLOCK) // (MAX_BLOCKS - 1))):
            file.seek(start)
            found.update(file.read(BLOCK))
    return found.hexdigest()[:16]
