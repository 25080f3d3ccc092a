"""The commands that a project installs, from `[project.scripts]` in its pyproject.toml."""

import os
import re
from collections.abc import Mapping

from steplint.configs.loading import load_config
from steplint.model.arguments import Arguments
from steplint.model.files import Files
from steplint.model.paths import starting_points

_TARGET = re.compile(r"[\w.]+:[\w.]+")


def entry_points(folder: str, files: Files) -> Mapping[str, str]:
    """Each command's `module:function`."""

    def read() -> dict[str, str]:
        paths = (os.path.join(each, "pyproject.toml") for each in starting_points(folder, files))
        path = next(filter(files.is_file, paths), None)
        root = (path and load_config(path, files, "toml").nested) or Arguments()
        scripts = {
            **root.section("tool").section("poetry").section("scripts").given,
            **root.section("project").section("scripts").given,
        }
        targets = {name: str(entry.value.value).replace(" ", "") for name, entry in scripts.items()}
        return {name: target for name, target in targets.items() if _TARGET.fullmatch(target)}

    return files.cached(("entry points", folder), read)
