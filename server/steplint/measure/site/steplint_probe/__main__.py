"""Starts what Python cannot start by a path: `notebook`, whose cells are in the request, or a command."""

from __future__ import annotations

import ast
import asyncio
import linecache
import os
import sys
import traceback
from importlib.metadata import distributions
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

from .request import REQUEST


def _run_command(name: str) -> None:
    for distribution in distributions():
        for entry in distribution.entry_points:
            if (entry.group, entry.name) == ("console_scripts", name):
                sys.exit(entry.load()())
    sys.exit(f"{name} is not installed for {sys.executable}")


def _run_cells() -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    names = vars(main)
    names.update(display=print, get_ipython=MagicMock(), __magic__=lambda *words: _magic(names, *words))
    for name, code in REQUEST["cells"]:
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        try:
            if awaited := eval(compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True), names):
                asyncio.run(awaited)
        except Exception as error:
            traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
            sys.exit(1)


def _magic(names: dict[str, Any], line: str, body: str = "") -> list[str]:
    """Shell lines are not run: they may install, delete, upload or train."""
    name, _, rest = line.partition(" ")
    rest = rest.strip()
    if name == "%cd":
        os.chdir(os.path.expanduser(rest.strip("\"'").format_map(names)))
    elif name in ("%env", "%set_env") and rest.replace("=", " ").count(" "):
        variable, value = rest.replace("=", " ", 1).split(None, 1)
        os.environ[variable] = value
    elif name == "%%writefile":
        with open(rest.split()[-1], "a" if rest.startswith("-a ") else "w", encoding="utf-8") as file:
            file.write(body)
    else:
        print(f"steplint: not run: {' '.join(line.split()[:2])} ...", file=sys.stderr)
    return []


if __name__ == "__main__":
    sys.argv = sys.argv[1:]
    if REQUEST["cells"]:
        _run_cells()
    else:
        _run_command(sys.argv[0])
