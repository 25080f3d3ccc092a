"""The table of models that the interpreter is handed.

A module here has `FUNCTIONS`, from dotted name to behaviour, and may have `VALUES`, from dotted name to
what makes the value. A name may leave out submodules, and start with a kind of object from `purity`.
"""

import builtins
import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import Any

from steplint.model.manifest import Manifests
from steplint.model.origin import WRITTEN
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.huggingface.introspection import ParameterNames
from steplint.python.libraries.huggingface.models import Config, LoadedModel
from steplint.python.libraries.huggingface.training import construct
from steplint.python.libraries.names import is_listed, kind_of, spellings
from steplint.python.libraries.purity import (
    DECORATORS,
    FACTORIES,
    HOLDING,
    INSTALLED,
    LIBRARIES,
    PURE,
    SETTABLE,
    TRANSPARENT,
)
from steplint.python.libraries.support import Behaviour
from steplint.python.values.base import NONE, AbstractValue, Call, Const
from steplint.python.values.state import Interpreter, Models

# A script uses few of these, so each is imported when code first names one of its packages.
_PACKAGES_BY_MODULE = {
    "stdlib.builtins": "builtins",
    "stdlib.attributes": "builtins",
    "stdlib.strings": "builtins",
    "stdlib.standard": "math numpy copy functools itertools random types typing tqdm collections threading"
    " importlib <generator> inspect sys modal",
    "stdlib.records": "dataclasses pydantic easydict munch box collections",
    "stdlib.system": "os sys dotenv",
    "stdlib.paths": "os pathlib glob shutil urllib",
    "stdlib.reading": "builtins io codecs json yaml toml tomli tomllib jsonlines csv gzip",
    "cli.argparse": "argparse",
    "cli.commands": "click typer fire tyro",
    "cli.hf_parser": "transformers trl",
    "cli.marimo": "marimo",
    "config.omegaconf": "omegaconf hydra",
    "config.pydantic": "pydantic pydantic_settings",
    "config.search": "optuna ray",
    "config.wandb": "wandb <tracker>",
    "huggingface.devices": "torch accelerate <accelerator>",
    "huggingface.introspection": "inspect",
    "huggingface.models": "<model> accelerate peft torch trl",
    "huggingface.unsloth": "unsloth unsloth_zoo",
    "data.arrays": "numpy torch <generator>",
    "data.datasets": "datasets",
    "data.pandas": "pandas",
    "data.sklearn": "sklearn",
    "data.tokenizers": "<tokenizer>",
    "data.torch_data": "torch torchvision transformers",
}
_OFTEN_UNIMPORTED = ("transformers", "os", "torch")


@cache
def models(manifests: Manifests) -> Models:
    libraries = {*LIBRARIES.split(), *manifests.packages, *sys.stdlib_module_names}
    remembered = lru_cache(maxsize=4096)
    qualify = remembered(partial(_qualify, manifests))
    return Models(
        function=remembered(partial(_function, manifests)),
        value=remembered(partial(_value, manifests)),
        is_pure=remembered(_is_pure),
        is_library=lambda name: name.partition(".")[0] in libraries,
        is_installed=sys.stdlib_module_names.union(INSTALLED.split()).__contains__,
        qualify=lambda name, stars: qualify(name, *stars),
        run_class=remembered(manifests.library_class),
        sounds_like_a_run=remembered(manifests.may_start_run),
    )


def _find(table: str, name: str) -> Any:
    for spelling in spellings(name):
        package = spelling.partition(".")[0].partition("(")[0].partition("[")[0]
        for module, packages in _PACKAGES_BY_MODULE.items():
            if package in packages.split():
                entries = getattr(import_module(f"{__package__}.{module}"), table, {})
                if spelling in entries:
                    return entries[spelling]
    return None


def _function(manifests: Manifests, name: str) -> Behaviour | None:
    found: Behaviour | None = _find("FUNCTIONS", name)
    if found:
        return found
    if run := manifests.library_class(name.removesuffix(".__new__")):
        return lambda call: construct(run, call, call.receiver if isinstance(call.receiver, Class) else None)
    if is_listed(name, DECORATORS) or (name.endswith("()()") and is_listed(name[:-4], TRANSPARENT)):
        return lambda call: call.get(0)
    if name.endswith(".__set__") and is_listed(name.removesuffix(".__set__"), SETTABLE):
        return lambda call: NONE
    if is_listed(name, HOLDING):
        return _holding
    kind = kind_of(f"{name}()") if "(" not in name and is_listed(name, PURE) else None
    if kind == "<model>":
        return LoadedModel
    if kind == "<config>" and name.endswith("Config"):
        return partial(Config, name)
    return _object if kind and is_listed(name, FACTORIES) else None


def _object(call: Call) -> AbstractValue:
    call.escape_functions()
    return ExternalResult(call.callee, call, present=True)


def _holding(call: Call) -> AbstractValue:
    call.escape_functions()
    return ExternalResult(call.callee, call, holds=(call.receiver, *call.values()))


def _is_pure(name: str) -> bool:
    if name.endswith("().__enter__"):
        return is_listed(name.removesuffix("().__enter__"), TRANSPARENT)
    called = (
        f"{name}()" if kind_of(name) and not name.endswith("()()") else name
    )  # an object that is called itself
    return is_listed(called, PURE) or is_listed(name, TRANSPARENT)


def _value(manifests: Manifests, name: str) -> Callable[[Interpreter], AbstractValue | None] | None:
    if (member := manifests.enum_value(name)) is not None:
        return lambda interpreter: Const(member, WRITTEN, interpreter.span)
    owner = name.removesuffix(".__dataclass_fields__").removesuffix(".__init__.__code__.co_varnames")
    if (kind := manifests.library_class(owner)) and owner != name:
        return lambda interpreter: ParameterNames(kind.name)
    if kind and not kind.trains and (package := name.partition(".")[0]) in manifests.patched:
        return partial(_note_look_up, package)
    found: Callable[[Interpreter], AbstractValue] | None = _find("VALUES", name)
    return found


def _note_look_up(package: str, interpreter: Interpreter) -> None:
    """Another library replaces its classes, so it matters whether this comes after that one's import."""
    imports = interpreter.observed.imports
    imports[package] = imports.pop(package, None)


def _qualify(manifests: Manifests, name: str, *stars: str) -> str | None:
    for dotted in (f"{star}.{name}" for star in reversed(stars)):
        if _function(manifests, dotted) or (name not in vars(builtins) and is_listed(dotted, PURE)):
            return dotted
    # Code that is being written, or was pasted, often lacks its imports.
    for classes in manifests.classes.values():
        method = name.removesuffix("Trainer").removesuffix(classes.suffix)
        if method != name and method in (classes.methods or ()):
            return f"{classes.package}.{name}"
    return name if name in _OFTEN_UNIMPORTED else None
