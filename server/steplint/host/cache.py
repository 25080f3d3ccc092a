"""What steplint remembers between runs, in the user's cache folder."""

import contextlib
import json
import os
import zlib

from platformdirs import user_cache_dir

from steplint.host.files.reading import read_bytes
from steplint.host.files.writing import write_whole

MAX_STORED_ENTRIES = 5_000


def cache_folder() -> str:
    """It may not exist yet."""
    return user_cache_dir("steplint", appauthor=False, opinion=False)


def write_page(name: str, text: str) -> str | None:
    """Puts a generated page where an editor can open it. None if the cache folder cannot be written."""
    path = os.path.join(cache_folder(), "pages", name)
    return path if _write(path, text.encode()) else None


def _write(path: str, data: bytes) -> bool:
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_whole(path, data)
    except OSError:
        return False
    return True


class Store:
    """One small file for each entry, so that processes need no lock. A broken store is merely empty."""

    def __init__(self, name: str) -> None:
        self._folder = os.path.join(cache_folder(), name)
        self._pruned = False

    def get(self, key: str) -> object:
        try:
            stored_key, value = json.loads(read_bytes(self._path(key)))
        except (OSError, ValueError, TypeError):
            return None
        return value if stored_key == key else None

    def put(self, key: str, value: object) -> None:
        if _write(self._path(key), json.dumps([key, value]).encode()) and not self._pruned:
            self._pruned = True
            with contextlib.suppress(OSError):
                self._prune()

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, f"{zlib.crc32(key.encode(errors='replace')):08x}.json")

    def _prune(self) -> None:
        paths = [os.path.join(self._folder, name) for name in os.listdir(self._folder)]
        if len(paths) > MAX_STORED_ENTRIES:
            for path in sorted(paths, key=os.path.getmtime)[:-MAX_STORED_ENTRIES]:
                os.unlink(path)
