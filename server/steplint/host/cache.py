"""What steplint remembers between runs, in the user's cache folder."""

import contextlib
import json
import os
import sys
import zlib

from steplint.host.files.reading import read_bytes

MAX_STORED_ENTRIES = 5_000


def cache_folder() -> str:
    """It may not exist yet."""
    home = os.path.expanduser("~")
    usual = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": os.path.join(home, "Library", "Caches")}
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    base = chosen if os.path.isabs(chosen) else usual.get(sys.platform) or os.path.join(home, ".cache")
    return os.path.join(base, "steplint")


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
        from steplint.host.files.writing import write_whole

        with contextlib.suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            write_whole(self._path(key), json.dumps([key, value]).encode())
            if not self._pruned:
                self._pruned = True
                self._prune()

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, f"{zlib.crc32(key.encode(errors='replace')):08x}.json")

    def _prune(self) -> None:
        paths = [os.path.join(self._folder, name) for name in os.listdir(self._folder)]
        if len(paths) > MAX_STORED_ENTRIES:
            for path in sorted(paths, key=os.path.getmtime)[:-MAX_STORED_ENTRIES]:
                os.unlink(path)
