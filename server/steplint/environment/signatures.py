"""The parameters of a class, with their documentation, from the library that the project has installed."""

import os
from collections.abc import Mapping

from steplint.environment.installed import package_folder
from steplint.environment.package_source import Package
from steplint.model.files import Files
from steplint.syntax.metadata import source_at
from steplint.trainer.catalog import BASE, LIBRARIES, Parameter


def reference(
    class_name: str, directory: str, python: str | None, files: Files
) -> Mapping[str, Parameter] | None:
    """As `catalog.parameters`, with `doc` filled in. None if the library or the class is not installed."""
    library, _, name = class_name.partition(".")
    folder = package_folder(library, directory, python, files) if library in LIBRARIES else None
    own = _own_parameters(folder, name, files) if folder else None
    if not own or BASE not in own:
        return own
    inherited = reference(own[BASE].type, directory, python, files)
    return inherited and {name: each for name, each in {**inherited, **own}.items() if name != BASE}


def _own_parameters(folder: str, name: str, files: Files) -> Mapping[str, Parameter] | None:
    parent, package = os.path.split(folder)

    def read(relative: str) -> str | None:
        source = source_at(os.path.join(parent, *relative.split("/")), files)
        return source.text if source else None

    return files.cached(("parameters", folder, name), lambda: Package(package, read).parameters(name))
