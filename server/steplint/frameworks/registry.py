"""Finds a run's framework. Each one's module is imported when a run may be its own."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from steplint.frameworks.framework import Framework, Invocation
from steplint.frameworks.manifests import MANIFESTS
from steplint.model.declaration import Declaration
from steplint.model.launch import Launch
from steplint.model.run import Run


def framework_of(declaration: Declaration) -> Framework | None:
    """None for what is not a training run."""
    return next((each for each in _candidates(declaration) if each.recognises(declaration)), None)


def framework_for(run: Run) -> Framework:
    """The one that planned `run`. Its name would not tell, since ms-swift has two."""
    return framework_of(run.declaration) or _frameworks("transformers")[0]


def invocation_of(launch: Launch) -> tuple[Framework, Invocation] | None:
    for manifest in MANIFESTS:
        for framework in _frameworks(manifest.folder) if manifest.commands else ():
            if invocation := framework.invocation(launch):
                return framework, invocation
    return None


def _candidates(declaration: Declaration) -> Iterator[Framework]:
    """Code belongs to a framework whose package it uses, or else to the last, which takes any."""
    classes = (declaration.class_name or "", declaration.trainer.class_name if declaration.trainer else "")
    packages = {*declaration.imports, *(name.partition(".")[0] for name in classes)}
    for manifest in MANIFESTS:
        is_used = any(each.package in packages for each in manifest.classes)
        if is_used or declaration.class_name is None or not manifest.libraries:
            yield from _frameworks(manifest.folder)


@cache
def _frameworks(folder: str) -> tuple[Framework, ...]:
    return tuple(import_module(f"steplint.frameworks.{folder}.framework").FRAMEWORKS)
