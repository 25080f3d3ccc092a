"""The Python environments that a project may use, and the folders that each imports from."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from steplint.environment.origins import ReleaseOrigin
from steplint.model.files import Files
from steplint.model.origin import Origin
from steplint.model.paths import absolute, home_folder, project_folders
from steplint.syntax.metadata import source_at

PROJECT_ENVIRONMENTS = (".venv", "venv", "env", ".conda", os.path.join(".pixi", "envs", "default"))

_PROGRAMS = ("python", "python3", "python.exe")


class Environment(NamedTuple):
    name: Origin
    prefix: str
    python: str | None  # None where its interpreter is missing
    folders: list[str]  # that packages are imported from, in order

    @property
    def version(self) -> str:
        """Of Python, as in `3.12`; empty where the folders do not tell, as on Windows."""
        return _version_in(*self.folders)


def environments(directory: str, python: str | None, files: Files) -> Iterator[Environment]:
    """The likeliest comes first."""
    if python:
        yield environment_at(interpreter_path(python, directory, files), ReleaseOrigin.SELECTED(), files)
    for folder in project_folders(directory, files):
        for name in PROJECT_ENVIRONMENTS:
            if files.is_folder(prefix := os.path.join(folder, name)):
                yield environment_at(prefix, ReleaseOrigin.PROJECT_ENVIRONMENT(name), files)
    for variable, kind in (("VIRTUAL_ENV", "virtual"), ("CONDA_PREFIX", "conda")):
        if active := files.variable(variable):
            yield environment_at(os.path.normpath(active), ReleaseOrigin.ACTIVE_ENVIRONMENT(kind), files)


def environment_on_path(files: Files) -> Environment | None:
    python = _on_path(_PROGRAMS, files)
    return environment_at(python, ReleaseOrigin.ON_PATH(), files) if python else None


def interpreter_path(given: str, directory: str, files: Files) -> str:
    """A bare name such as `python3.11` is looked up on PATH, unless the project has that name."""
    path = absolute(given, directory, files)
    if os.path.dirname(given) or files.is_folder(path) or files.is_file(path):
        return path
    return _on_path((given, f"{given}.exe"), files) or path


def environment_at(path: str, name: Origin, files: Files) -> Environment:
    """`path` is an interpreter, or an environment's folder."""
    if files.is_folder(path):
        programs = (
            os.path.join(path, folder, each) for folder in ("bin", "Scripts", "") for each in _PROGRAMS
        )
        return Environment(name, path, next(filter(files.is_file, programs), None), _folders(path, "", files))
    prefix, target = _prefix(os.path.dirname(path)), files.real_path(path)
    # A virtual environment's interpreter is a link too, but has packages of its own.
    if not venv_settings(prefix, files):
        prefix = _prefix(os.path.dirname(target))
    version = _version_in(os.path.basename(target), os.path.basename(path))
    return Environment(name, prefix, path, _folders(prefix, version, files))


def venv_settings(prefix: str, files: Files) -> Mapping[str, str]:
    """Empty for anything but a virtual environment."""
    source = source_at(os.path.join(prefix, "pyvenv.cfg"), files)
    pairs = (line.partition("=") for line in (source.lines if source else ()))
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def _on_path(programs: tuple[str, ...], files: Files) -> str | None:
    folders = filter(os.path.isabs, (files.variable("PATH") or "").split(os.pathsep))
    paths = (os.path.normpath(os.path.join(folder, program)) for folder in folders for program in programs)
    return next(filter(files.is_file, paths), None)


def _folders(prefix: str, version: str, files: Files) -> list[str]:
    settings = venv_settings(prefix, files)
    own = _site_folders(prefix, version, files)
    if settings and settings.get("include-system-site-packages", "").lower() != "true":
        return own or _site_folders(prefix, "", files)
    version = version or _version_in(*own)
    user = _site_folders(os.path.join(home_folder(files), ".local"), version, files) if version else []
    base = _prefix(settings.get("home", prefix))
    system = _site_folders(os.path.join(base, "local"), version, files) + _site_folders(base, version, files)
    return (own if settings else []) + user + system


def _prefix(programs: str) -> str:
    return os.path.dirname(programs) if os.path.basename(programs).lower() in ("bin", "scripts") else programs


def _version_in(*paths: str) -> str:
    return next((found[-1] for path in paths if (found := re.findall(r"python(3\.\d+)", path))), "")


def _site_folders(prefix: str, version: str, files: Files) -> list[str]:
    wanted = re.escape(version) + "t?" if version else r"3\.\d\d?t?"
    parents = [
        os.path.join(prefix, lib, name)
        for lib in ("lib", "lib64")
        # The longer name first: conda links python3.1 to python3.10.
        for name in sorted(
            files.entries(os.path.join(prefix, lib)), key=lambda each: (len(each), each), reverse=True
        )
        if re.fullmatch(f"python(?:3|{wanted})", name)
    ]
    folders = [
        os.path.join(parent, name)
        for parent in (*parents, os.path.join(prefix, "Lib"))
        for name in ("site-packages", "dist-packages")
    ]
    return [folder for folder in folders if files.is_folder(folder)]
