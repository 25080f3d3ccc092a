"""Data files that code names by another machine's path, as a notebook from Colab or Windows does."""

import os
import re
from glob import escape

from steplint.model.files import Files


def relocated(path: str, root: str, files: Files) -> str | None:
    """The project's one file of that name, or the one whose folders also end as the path's do."""
    parts = re.split(r"[\\/]+", path)
    pattern = os.path.join(escape(root), "**", escape(parts[-1]))
    found = files.cached(
        ("named", pattern), lambda: [each for each in files.glob(pattern) if files.is_file(each)]
    )
    for length in range(1, len(parts)):
        found = [each for each in found if each.split(os.sep)[-length:] == parts[-length:]]
        if len(found) < 2:
            break
    return found[0] if len(found) == 1 else None
