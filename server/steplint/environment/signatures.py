"""The parameters of a class, with their documentation, from the library that the project has installed."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from steplint.environment.installed import package_folder
from steplint.environment.package_source import Package
from steplint.model.files import Files, Unreadable
from steplint.trainer.catalog import BASE, LIBRARIES, Parameter


class _Reading(NamedTuple):
    texts: dict[str, int | None]  # by path, a hash of each text that it was read from
    parameters: Mapping[str, Parameter] | None


_readings: dict[tuple[str, str], _Reading] = {}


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
    known = _readings.get((folder, name))
    if known and all(_hash(_text(path, files)) == before for path, before in known.texts.items()):
        return known.parameters
    parent, package = os.path.split(folder)
    texts: dict[str, int | None] = {}

    def read(relative: str) -> str | None:
        path = os.path.join(parent, *relative.split("/"))
        text = _text(path, files)
        texts[path] = _hash(text)
        return text

    reading = _readings[folder, name] = _Reading(texts, Package(package, read).parameters(name))
    return reading.parameters


def _text(path: str, files: Files) -> str | None:
    document = files.read(path)
    return None if isinstance(document, Unreadable) else document.source().text


def _hash(text: str | None) -> int | None:
    return None if text is None else hash(text)
