"""What is installed in a project's environment, read from package metadata. Nothing is started."""

import os
import re
from collections.abc import Iterator

from steplint.environment.interpreters import Environment, environment_on_path, environments
from steplint.environment.origins import ReleaseOrigin
from steplint.environment.requirements import released
from steplint.model.files import Files
from steplint.model.release import Release
from steplint.model.value import Value, assumed, exact
from steplint.syntax.metadata import source_at
from steplint.text.span import Span


def find_interpreter(directory: str, python: str | None, files: Files) -> str | None:
    """The setting `python` even if nothing is there, else the project's environment, else PATH's."""
    if python:
        selected = next(environments(directory, python, files))
        return selected.python or selected.prefix
    candidates = (find_environment("transformers", directory, None, files), environment_on_path(files))
    return next((each.python for each in candidates if each and each.python), None)


def find_environment(library: str, directory: str, python: str | None, files: Files) -> Environment | None:
    """The first that can train. All libraries come from the one environment."""
    for environment in environments(directory, python, files):
        if any(installed_in(name, environment, files) for name in {"transformers", library}):
            return environment
    return None


def installed_in(library: str, environment: Environment | None, files: Files) -> Value[Release] | None:
    if environment is None:
        return None
    for folder in environment.folders:
        if found := sorted(_distributions(library, folder, files)):
            release, metadata = found[-1]
            origin, span = ReleaseOrigin.INSTALLED(environment.name), Span.start_of(metadata)
            if found[0][0] == release:
                return exact(release, origin, span)
            releases = tuple(each for each, _ in found)
            return assumed(release, library, ReleaseOrigin.SEVERAL_INSTALLED(origin, releases), span)
    return None


def installed_version(
    library: str, directory: str, python: str | None, files: Files
) -> Value[Release] | None:
    """Of the package that `package_folder` finds."""
    return installed_in(library, _any_environment(library, directory, python, files), files)


def package_folder(package: str, directory: str, python: str | None, files: Files) -> str | None:
    """The folder of the installed library's source, also when it is installed as editable."""
    environment = _any_environment(package, directory, python, files)
    for folder in environment.folders if environment else ():
        for root in (folder, *_editable_roots(package, folder, files)):
            if files.is_file(os.path.join(root, package, "__init__.py")):
                return os.path.join(root, package)
    return None


def _any_environment(library: str, directory: str, python: str | None, files: Files) -> Environment | None:
    return find_environment(library, directory, python, files) or environment_on_path(files)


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
