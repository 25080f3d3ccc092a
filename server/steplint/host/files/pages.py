"""Generated pages, written where an editor can open them."""

import os

from steplint.host.cache import cache_folder
from steplint.host.files.writing import write_whole


def write_page(name: str, text: str) -> str | None:
    """Its path, or None if the cache folder cannot be written."""
    path = os.path.join(cache_folder(), "pages", name)
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        write_whole(path, text.encode())
    except OSError:
        return None
    return path
