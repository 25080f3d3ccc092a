"""Datasets on the Hub: their sizes from the local cache of `datasets`, or from an earlier look-up."""

import os
import re
from dataclasses import replace
from glob import escape

from steplint.datasets.origins import HubOrigin
from steplint.datasets.splits import Splits
from steplint.model.dataset import Dataset, HubSplit
from steplint.model.files import Files
from steplint.model.paths import absolute, home_folder
from steplint.model.value import exact
from steplint.syntax.metadata import entry, json_at
from steplint.text.span import Span

# What datasets with a single configuration call it.
_DEFAULT_CONFIGS = ("default", "plain_text")


def is_hub_name(path: str) -> bool:
    return len(path) < 200 and bool(re.fullmatch(r"\w[\w.-]*(?:/\w[\w.-]*)?", path, re.ASCII))


def hub_identity(name: str, config: str | None, split: str) -> str:
    return "/".join(filter(None, (name, config, split)))


def hub_splits(name: str, config: str | None, cache: str | None, files: Files, span: Span | None) -> Splits:
    def looked_up(split: str) -> Dataset:
        wanted = HubSplit(name, config, split)
        rows = replace(files.hub_rows(wanted), span=span)
        return Dataset(rows, hub_identity(name, config, split), lookups=() if rows.known else (wanted,))

    def cached(split: str, rows: int) -> Dataset:
        origin = HubOrigin.CACHED(HubSplit(name, config, split), rows)
        return Dataset(exact(rows, origin, span), hub_identity(name, config, split))

    sizes = _cached_sizes(name, config, cache or _cache_folder(files), files)
    if not sizes:
        return Splits(other=looked_up)
    return Splits((split, cached(split, rows)) for split, rows in sizes.items())


def hugging_face_home(files: Files) -> str:
    caches = files.variable("XDG_CACHE_HOME") or os.path.join(home_folder(files), ".cache")
    return absolute(files.variable("HF_HOME") or os.path.join(caches, "huggingface"), os.sep, files)


def _cache_folder(files: Files) -> str:
    own = files.variable("HF_DATASETS_CACHE")
    return absolute(own, os.sep, files) if own else os.path.join(hugging_face_home(files), "datasets")


def _cached_sizes(name: str, config: str | None, cache: str, files: Files) -> dict[str, int]:
    """Empty unless every cached revision agrees, as the Hub decides which of them a run gets."""
    *owner, short = name.split("/")
    folder = os.path.join(cache, "___".join([*owner, _snake_case(short)]))
    cached = files.entries(folder)
    chosen = next((each for each in ([config] if config else _DEFAULT_CONFIGS) if each in cached), None)
    if chosen is None:
        return {}
    pattern = os.path.join(escape(os.path.join(folder, chosen)), "*", "*", "dataset_info.json")
    finished = [path for path in files.glob(pattern) if not os.path.dirname(path).endswith(".incomplete")]
    revisions = [_split_sizes(entry(json_at(path, files), "splits")) for path in finished]
    return revisions[0] if revisions and all(sizes == revisions[0] for sizes in revisions) else {}


def _split_sizes(splits: object) -> dict[str, int]:
    sizes = {name: entry(splits, name, "num_examples") for name in splits} if isinstance(splits, dict) else {}
    return sizes if all(type(size) is int and 0 <= size < 2**63 for size in sizes.values()) else {}


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z\d])(?=[A-Z])", "_", name).lower()
