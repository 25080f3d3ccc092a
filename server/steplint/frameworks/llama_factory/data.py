"""The rows that a LLaMA-Factory recipe trains on, by the names in `dataset_info.json`."""

import os

from steplint.configs.loading import load_config
from steplint.datasets import operations
from steplint.datasets.loaders import load_files, load_from_disk
from steplint.frameworks import rows
from steplint.frameworks.llama_factory.origins import FactoryOrigin
from steplint.model.arguments import Argument, Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.paths import locate
from steplint.model.value import exact
from steplint.text.span import Span

INTERLEAVING = {
    "interleave_under": "first_exhausted",
    "interleave_over": "all_exhausted",
    "interleave_once": "all_exhausted_without_replacement",
}


def recipe_dataset(declaration: Declaration, files: Files) -> Dataset:
    arguments = declaration.arguments
    if saved := _tokenised(declaration, files):
        return saved
    listed = arguments.get("dataset")
    names = listed.value.split(",") if isinstance(listed.value, str) else listed.value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return rows.unnamed("dataset", listed)
    # A name that is listed twice is loaded once.
    parts = [_named(name, declaration, files, listed.span) for name in dict.fromkeys(map(str.strip, names))]
    whole = rows.without_validation(_mixed(parts, arguments, listed.span), arguments, "val_size")
    return rows.streamed_if(whole, arguments, "streaming")


def _tokenised(declaration: Declaration, files: Files) -> Dataset | None:
    path = declaration.arguments.text("tokenized_path")
    if not path.value or not files.is_folder(locate(path.value, declaration.directory, files)):
        return None
    saved = load_from_disk(path.value, directory=declaration.directory, files=files, span=path.span)
    return saved if isinstance(saved, Dataset) else saved["train"]


def _named(name: str, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    arguments = declaration.arguments
    folder, cap = arguments.text("dataset_dir", "data"), arguments.integer("max_samples")
    if folder.value is None:
        return operations.uncounted(folder.origin, folder.span, name)
    if folder.value == "ONLINE":
        dataset = rows.loaded({"path": name}, declaration, files, span)
    else:
        path = locate(os.path.join(folder.value, "dataset_info.json"), declaration.directory, files)
        index = load_config(path, files, "json")
        if index.nested and name in index.nested:
            dataset = _described(index.nested.given[name], os.path.dirname(path), declaration, files)
        else:
            why = FactoryOrigin.UNLISTED(name) if index.value.known else index.value.origin
            dataset = operations.uncounted(why, span, name)
    if cap.value is None:
        return rows.unless_unknown(dataset, cap)
    return operations.capped(dataset, max(cap.value, 0), f"max_samples: {cap.value}", cap.span)


def _described(described: Argument, folder: str, declaration: Declaration, files: Files) -> Dataset:
    entry, span = described.nested or Arguments(), described.key
    environment = declaration.launch.environment if declaration.launch else {}
    other_hub = "ms_hub_url" in entry and ("USE_MODELSCOPE_HUB" in environment or "hf_hub_url" not in entry)
    file_name, split = entry.text("file_name").value, entry.text("split", "train").value
    if "hf_hub_url" in entry and not other_hub:
        keys = {"path": "hf_hub_url", "name": "subset", "split": "split", "data_dir": "folder"}
        dataset = rows.loaded(
            {key: entry.get(name).value for key, name in keys.items()}, declaration, files, span
        )
    elif (
        file_name
        and split == "train"
        and not any(key.endswith(("_url", "cloud_file_name")) for key in entry.given)
    ):
        path = os.path.join(folder, file_name)
        paths = (
            [os.path.join(path, name) for name in files.entries(path)] if files.is_folder(path) else [path]
        )
        dataset = load_files(paths, directory=folder, files=files, span=span)
    else:
        dataset = operations.uncounted(FactoryOrigin.ELSEWHERE(described.name), span, described.name)
    wanted = entry.integer("num_samples")
    if wanted.value is None:
        return rows.unless_unknown(dataset, wanted)
    origin = FactoryOrigin.DRAWN(wanted.value, described.name)
    return Dataset(exact(wanted.value, origin, wanted.span), f"{dataset.identity}#{wanted.value}")


def _mixed(parts: list[Dataset], arguments: Arguments, span: Span | None) -> Dataset:
    strategy = arguments.text("mix_strategy", "concat")
    whole = operations.concatenate(parts, span)
    if len(parts) == 1 or strategy.value == "concat":
        return whole
    if strategy.value in INTERLEAVING and arguments.is_unset("interleave_probs"):
        return operations.interleave(parts, INTERLEAVING[strategy.value], strategy.span)
    return operations.obscured(whole, FactoryOrigin.RANDOM_MIXTURE(), strategy.span)
