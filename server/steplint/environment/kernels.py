"""The environment of a notebook's kernel, which need not be that of its folder."""

import os
import re
from collections.abc import Iterator

from steplint.environment.interpreters import (
    PROJECT_ENVIRONMENTS,
    Environment,
    environment_at,
    environments,
    venv_settings,
)
from steplint.environment.origins import ReleaseOrigin
from steplint.model.files import Files
from steplint.model.origin import Origin
from steplint.model.paths import home_folder, project_folders
from steplint.syntax.metadata import entry, json_at, source_at
from steplint.text.source import Document

# As in `Python [conda env:x]`, `Python 3.9.7 ('x': conda)`, `Python (x)`, `x (3.12.3)`.
_ENVIRONMENT_NAME = (
    r"conda env: ?([\w.-]+)|\('([\w.-]+)'|^Python[ \d.]*\(((?!ipykernel)[\w.-]+)\)"
    r"|^(?!Python\b|python3?$)([\w.-]+)(?: \([\w .]+\))?$"
)


def kernel_environment(notebook: Document, python: str | None, files: Files) -> Environment | None:
    """None for the default kernel, which is that of any environment, and for one that is not found."""
    directory = os.path.dirname(notebook.path)
    nearby = list(environments(directory, python, files))
    spec_name, name = _text(notebook, "kernelspec", "name"), _environment_name(notebook)
    origin = ReleaseOrigin.KERNEL(name or spec_name)
    if re.fullmatch(r"(?!python3?$)[\w.-]+", spec_name):
        for folder in _jupyter_folders(nearby, files):
            match entry(json_at(os.path.join(folder, "kernels", spec_name, "kernel.json"), files), "argv"):
                case [str(program), *_] if os.path.isabs(program):
                    return environment_at(os.path.normpath(program), origin, files)
    named = (environment_at(each, origin, files) for each in _prefixes(name, directory, nearby, files))
    return next((each for each in named if each.folders), None) if name else None


def doubt(notebook: Document, environment: Environment | None, found: Origin) -> Origin | None:
    """Why what was `found` in the notebook's folder may not be what its kernel has."""
    name = _environment_name(notebook)
    if host := host_of(notebook):
        return ReleaseOrigin.HOSTED(found, host)
    if name and name not in (*PROJECT_ENVIRONMENTS, *notebook.path.split(os.sep)):
        return ReleaseOrigin.OTHER_KERNEL(found, name)
    ran_on = re.match(r"3\.\d+", _text(notebook, "language_info", "version"))
    if ran_on and environment and environment.version not in ("", ran_on[0]):
        return ReleaseOrigin.OTHER_PYTHON(found, ran_on[0])
    return None


def host_of(notebook: Document) -> str | None:
    """Their metadata stays in a notebook that is downloaded, until a named kernel shows that it moved."""
    hosts = (host for host in ("Kaggle", "Colab") if host.lower() in notebook.metadata)
    return None if _environment_name(notebook) else next(hosts, None)


def _environment_name(notebook: Document) -> str:
    if found := re.search(_ENVIRONMENT_NAME, _text(notebook, "kernelspec", "display_name")):
        return next(filter(None, found.groups()))
    name = _text(notebook, "kernelspec", "name")
    return name if re.fullmatch(r"(?!python[23]?$)[\w.-]+", name) else ""


def _text(notebook: Document, *keys: str) -> str:
    return str(entry(dict(notebook.metadata), *keys) or "")[:200]


def _jupyter_folders(nearby: list[Environment], files: Files) -> list[str]:
    home = home_folder(files)
    data = (
        files.variable("XDG_DATA_HOME") or files.variable("APPDATA") or os.path.join(home, ".local", "share")
    )
    shared = (
        os.path.join(prefix, "share") for prefix in (*(each.prefix for each in nearby), "/usr/local", "/usr")
    )
    folders = [
        *(files.variable("JUPYTER_PATH") or "").split(os.pathsep),
        files.variable("JUPYTER_DATA_DIR") or os.path.join(data, "jupyter"),
        os.path.join(home, "Library", "Jupyter"),
        *(os.path.join(each, "jupyter") for each in shared),
    ]
    return [os.path.normpath(folder) for folder in folders if os.path.isabs(folder)]


def _prefixes(name: str, directory: str, nearby: list[Environment], files: Files) -> Iterator[str]:
    """Where an environment of this name may be. Editors name a virtual environment by its prompt."""
    for each in nearby:
        if name in (
            os.path.basename(each.prefix),
            venv_settings(each.prefix, files).get("prompt", "").strip("'"),
        ):
            yield each.prefix
    home = home_folder(files)
    for folder in (*project_folders(directory, files), os.path.join(home, ".virtualenvs")):
        if venv_settings(prefix := os.path.join(folder, name), files):
            yield prefix
    conda = source_at(os.path.join(home, ".conda", "environments.txt"), files)
    for prefix in map(os.path.normpath, filter(os.path.isabs, conda.lines if conda else ())):
        parent, last = os.path.split(prefix)
        if name == (last if os.path.basename(parent) == "envs" else "base"):
            yield prefix
