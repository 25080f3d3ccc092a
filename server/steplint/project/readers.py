"""The code that may read a config which no traced run reads."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from steplint.frameworks.trl.manifest import TRL
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.paths import working_folders
from steplint.model.run import Run
from steplint.model.value import unknown
from steplint.project.index import Index
from steplint.runs import scan
from steplint.runs.origins import RunOrigin
from steplint.text.source import Document, Language
from steplint.text.span import Span
from steplint.trainer.releases import TRANSFORMERS

MAX_NEARBY_SCRIPTS = 40  # in one folder
_SCRIPT_FOLDERS = ("", "src", "scripts")


def is_plain_recipe(run: Run) -> bool:
    """Whether it is a config by itself, whose keys any script might use. Other frameworks' are their own."""
    declaration = run.declaration
    alone = declaration.class_name is None and declaration.launch is None
    return alone and run.framework in (TRANSFORMERS.name, TRL.name)


def possible_reader(config: Document, index: Index, files: Files) -> str | None:
    """Training code of the same project that loads such files by itself, or through a module."""
    root = working_folders(os.path.dirname(config.path), files)[-1]
    scripts = [script for script in index.scripts() if _near(script, root, files)]
    for loader in index.loaders(config.language):
        for script in scripts:
            if script == loader or index.imports(script, loader) or index.imports(loader, script):
                return script
    # A hook that checks only the staged files must not take the config for a recipe either.
    nearby = nearby_scripts(config.path, files)
    return next((code.path for code in nearby if config.language in scan.configs_loaded(code)), None)


def nearby_scripts(path: str, files: Files) -> Iterator[Document]:
    """The training scripts in the usual places above a file, indexed or not."""
    for folder in _usual_places(path, files):
        yield from files.cached(("scripts in", folder), partial(_scripts_in, folder, files))


def nearby_code(path: str, files: Files) -> Iterator[Document]:
    """Any Python in those places."""
    found = (files.read(code) for folder in _usual_places(path, files) for code in _python_in(folder, files))
    return (document for document in found if isinstance(document, Document))


def without_defaults(declaration: Declaration, reader: str) -> Declaration:
    """The reader may lay it over another config, or take only some of its keys."""
    why = unknown(RunOrigin.UNTRACED(os.path.basename(reader)), Span.start_of(reader))
    return replace(declaration, arguments=replace(declaration.arguments, hidden=why))


def _near(script: str, root: str, files: Files) -> bool:
    """Below the config's root, or with the config below its own."""
    own_root = working_folders(os.path.dirname(script), files)[-1]
    inner, outer = sorted((os.path.join(root, ""), os.path.join(own_root, "")), key=len, reverse=True)
    return inner.startswith(outer) or os.path.dirname(root) == os.path.dirname(own_root)


def _usual_places(path: str, files: Files) -> Iterator[str]:
    for parent in working_folders(os.path.dirname(path), files):
        yield from (os.path.normpath(os.path.join(parent, name)) for name in _SCRIPT_FOLDERS)


def _python_in(folder: str, files: Files) -> Iterator[str]:
    names = (name for name in files.entries(folder) if Language.of(name) is Language.PYTHON)
    return (os.path.join(folder, name) for name in islice(names, MAX_NEARBY_SCRIPTS))


def _scripts_in(folder: str, files: Files) -> list[Document]:
    paths = _python_in(folder, files)
    found = (files.cached(("script", path), partial(_script_at, path, files)) for path in paths)
    return list(filter(None, found))


def _script_at(path: str, files: Files) -> Document | None:
    document = files.read(path)
    if not isinstance(document, Document):
        return None
    # A package's entry script takes the config, and leaves the Trainer to a module.
    is_entry = (
        re.search("train|tun[ei]|main|run", os.path.basename(path)) and "--config" in document.source().text
    )
    return document if is_entry or scan.may_start_run(document) else None
