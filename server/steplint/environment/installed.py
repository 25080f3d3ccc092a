"""What is installed in a project's environment, read from package metadata. Nothing is started."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from steplint.environment.origins import ReleaseOrigin
from steplint.environment.requirements import released
from steplint.model.files import Files
from steplint.model.origin import Origin
from steplint.model.paths import absolute, home_folder, project_folders
from steplint.model.release import Release
from steplint.model.value import Value, assumed, exact
from steplint.syntax.metadata import source_at
from steplint.text.span import Span

_PROJECT_ENVIRONMENTS = (".venv", "venv", "env", ".conda", os.path.join(".pixi", "envs", "default"))


class _Environment(NamedTuple):
    name: Origin
    folders: list[str]  # that packages are imported from, in order


def installed_version(
    library: str, directory: str, python: str | None, files: Files
) -> Value[Release] | None:
    name, folders = _environment(library, directory, python, files)
    for folder in folders:
        if found := sorted(_distributions(library, folder, files)):
            release, metadata = found[-1]
            origin, span = ReleaseOrigin.INSTALLED(name), Span.start_of(metadata)
            if found[0][0] == release:
                return exact(release, origin, span)
            releases = tuple(each for each, _ in found)
            return assumed(release, library, ReleaseOrigin.SEVERAL_INSTALLED(origin, releases), span)
    return None


def package_folder(package: str, directory: str, python: str | None, files: Files) -> str | None:
    """The folder of the installed library's source, also when it is installed as editable."""
    for folder in _environment(package, directory, python, files).folders:
        for root in (folder, *_editable_roots(package, folder, files)):
            if files.is_file(os.path.join(root, package, "__init__.py")):
                return os.path.join(root, package)
    return None


def _environment(library: str, directory: str, python: str | None, files: Files) -> _Environment:
    """The first that can train, else an empty one. All libraries come from the one environment."""
    for environment in _candidates(directory, python, files):
        for folder in environment.folders:
            if any(any(_distributions(name, folder, files)) for name in {"transformers", library}):
                return environment
    return _Environment(ReleaseOrigin.SELECTED(), [])


def _candidates(directory: str, python: str | None, files: Files) -> Iterator[_Environment]:
    if python:
        folders = _interpreter_folders(absolute(python, directory, files), files)
        yield _Environment(ReleaseOrigin.SELECTED(), folders)
    for folder in project_folders(directory, files):
        for name in _PROJECT_ENVIRONMENTS:
            if files.is_folder(prefix := os.path.join(folder, name)):
                yield _Environment(
                    ReleaseOrigin.PROJECT_ENVIRONMENT(name), _import_folders(prefix, "", files)
                )
    for variable, kind in (("VIRTUAL_ENV", "virtual"), ("CONDA_PREFIX", "conda")):
        if active := files.variable(variable):
            folders = _import_folders(os.path.normpath(active), "", files)
            yield _Environment(ReleaseOrigin.ACTIVE_ENVIRONMENT(kind), folders)


def _interpreter_folders(python: str, files: Files) -> list[str]:
    """Links are not followed: a virtual environment's interpreter is a link to the one that made it."""
    if files.is_folder(python):
        return _import_folders(python, "", files)
    folder, program = os.path.split(python)
    version = re.search(r"\d\.\d+", program)
    return _import_folders(_prefix(folder), version.group() if version else "", files)


def _import_folders(prefix: str, version: str, files: Files) -> list[str]:
    source = source_at(os.path.join(prefix, "pyvenv.cfg"), files)
    pairs = (line.partition("=") for line in (source.lines if source else ()))
    settings = {key.strip().lower(): value.strip() for key, _, value in pairs}
    own = _site_folders(prefix, version, files)
    if source and settings.get("include-system-site-packages", "").lower() != "true":
        return own
    version = version or next((found[1] for each in own if (found := re.search(r"python(3\.\d+)", each))), "")
    user = _site_folders(os.path.join(home_folder(files), ".local"), version, files) if version else []
    base = _prefix(settings.get("home", prefix))
    system = _site_folders(os.path.join(base, "local"), version, files) + _site_folders(base, version, files)
    return (own if source else []) + user + system


def _prefix(programs: str) -> str:
    return os.path.dirname(programs) if os.path.basename(programs).lower() in ("bin", "scripts") else programs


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


def _distributions(library: str, folder: str, files: Files) -> Iterator[tuple[Release, str]]:
    """Each release that has metadata here, with the file that says so."""
    own = re.compile(library.replace("-", "[-_.]") + r"(?:-\d|\.egg-)", re.IGNORECASE)
    for name in filter(own.match, files.entries(folder)):
        path = os.path.join(folder, name)
        if name.endswith(".egg-link"):
            roots = _listed_folders(path, files)
            path = os.path.join(roots[0], _normalised(library) + ".egg-info") if roots else path
        if not path.endswith((".dist-info", ".egg-info")):
            continue
        metadata = os.path.join(path, "METADATA" if name.endswith(".dist-info") else "PKG-INFO")
        named = re.search(r"-(\d[^-]*)", os.path.splitext(name)[0])
        source = None if named else source_at(metadata, files)
        version = named or (source and re.search(r"(?m)^Version: *(\S+)", source.text))
        if version and (release := released(version.group(1))):
            yield release, metadata


def _editable_roots(library: str, folder: str, files: Files) -> Iterator[str]:
    for name in files.entries(folder):
        if name.endswith((".pth", ".egg-link")) and _normalised(library) in _normalised(name):
            yield from _listed_folders(os.path.join(folder, name), files)


def _listed_folders(path: str, files: Files) -> list[str]:
    source = source_at(path, files)
    return [os.path.normpath(line.strip()) for line in source.lines if os.path.isabs(line)] if source else []


def _normalised(name: str) -> str:
    return name.lower().replace("-", "_")
