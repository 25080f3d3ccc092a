"""Finds what a library's name does. A library's module is imported when code first uses it.

A module here has `FUNCTIONS`, from dotted name to `(Call) -> Thing`, and may have `VALUES`, from
dotted name to `(World) -> Thing`. A name may leave out submodules: `sklearn.train_test_split`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from steplint.python.interpreter.state import Interpreter
    from steplint.python.values.base import AbstractValue
    from steplint.python.values.calls import Call

_PACKAGES_BY_MODULE = {
    "stdlib.builtins": "builtins",
    "stdlib.attributes": "builtins",
    "stdlib.standard": "math numpy copy functools itertools random types typing tqdm collections threading"
    " importlib",
    "stdlib.records": "dataclasses pydantic easydict munch box collections",
    "stdlib.system": "os sys dotenv",
    "stdlib.paths": "os pathlib glob",
    "stdlib.reading": "builtins io codecs json yaml toml tomli tomllib jsonlines csv",
    "cli.argparse": "argparse",
    "cli.commands": "click typer fire tyro",
    "huggingface.hf_parser": "transformers trl",
    "config.omegaconf": "omegaconf hydra",
    "huggingface.devices": "torch accelerate",
    "huggingface.introspection": "inspect",
    "cli.marimo": "marimo",
    "config.wandb": "wandb",
    "huggingface.unsloth": "unsloth unsloth_zoo",
    "data.datasets": "datasets unsloth",
    "data.pandas": "pandas",
    "data.sklearn": "sklearn",
    "data.torch_data": "torch",
}


def short_name(name: str) -> str:
    """Without submodules: `datasets.arrow_dataset.Dataset.from_dict` is `datasets.Dataset.from_dict`."""
    package, *parts = name.split(".")
    first = next((index for index, part in enumerate(parts) if part[:1].isupper()), len(parts) - 1)
    return ".".join([package, *parts[first:]])


@lru_cache(maxsize=4096)
def _find(table: str, name: str) -> Any:
    package = name.partition(".")[0]
    for module, packages in _PACKAGES_BY_MODULE.items():
        if package in packages.split():
            entries = getattr(import_module(f"{__package__}.{module}"), table, {})
            if found := entries.get(name) or entries.get(short_name(name)):
                return found
    return None


def function_named(name: str) -> Callable[[Call], AbstractValue] | None:
    found: Callable[[Call], AbstractValue] | None = _find("FUNCTIONS", name)
    return found


def value_named(name: str) -> Callable[[Interpreter], AbstractValue] | None:
    found: Callable[[Interpreter], AbstractValue] | None = _find("VALUES", name)
    return found
