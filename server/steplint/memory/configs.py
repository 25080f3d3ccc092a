"""Finds a model's `config.json`. Its weights are never read."""

import os
from collections.abc import Mapping
from dataclasses import replace

from steplint.datasets.hub import hugging_face_home, is_hub_name
from steplint.memory.origins import MemoryOrigin
from steplint.model.files import Files
from steplint.model.paths import absolute, locate
from steplint.model.value import Value, exact, unknown
from steplint.syntax.metadata import json_at, source_at
from steplint.text.span import Span

Config = Value[Mapping[str, object]]


def on_disk(name: str, directory: str, files: Files) -> Config | None:
    """In a local folder, or in the cache of `huggingface_hub`."""

    def read() -> Config | None:
        paths = (
            os.path.join(folder, "config.json")
            for folder in (locate(name, directory, files), _cached(name, files))
            if folder
        )
        if not (path := next(filter(files.is_file, paths), None)):
            return None
        if isinstance(config := json_at(path, files), dict):
            return exact(config, MemoryOrigin.CONFIG(), Span.start_of(path))
        return unknown(MemoryOrigin.NOT_A_CONFIG(), Span.start_of(path))

    return files.cached(("model config", name, directory), read)


def on_hub(name: str, span: Span | None, files: Files) -> Config:
    if not is_hub_name(name):
        return unknown(MemoryOrigin.NO_CONFIG(name), span)
    return replace(files.hub_config(name), span=span)


def _cached(name: str, files: Files) -> str | None:
    if not is_hub_name(name):
        return None
    chosen = files.variable("HF_HUB_CACHE") or files.variable("HUGGINGFACE_HUB_CACHE")
    cache = absolute(chosen, os.sep, files) if chosen else os.path.join(hugging_face_home(files), "hub")
    folder = os.path.join(cache, "--".join(["models", *name.split("/")]))
    main = source_at(os.path.join(folder, "refs", "main"), files) if files.is_folder(folder) else None
    return (
        os.path.join(folder, "snapshots", main.text.strip()) if main and main.text.strip().isalnum() else None
    )
