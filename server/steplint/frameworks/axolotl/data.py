"""The rows that an Axolotl recipe trains on."""

from steplint.datasets import operations
from steplint.datasets.loaders import load_from_disk
from steplint.frameworks import rows
from steplint.frameworks.axolotl.origins import AxolotlOrigin
from steplint.frameworks.origins import Rows
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.paths import locate
from steplint.text.span import Span

FORMATS = {".parquet": "parquet", ".arrow": "arrow", ".csv": "csv", ".txt": "text"}

# Prompt types that may make several examples of a row.
SPLITTING_TYPES = ("completion", "pretrain", "stepwise_supervised", "_synthetic")


def recipe_dataset(declaration: Declaration, files: Files) -> Dataset:
    arguments = declaration.arguments
    listed, pretraining = arguments.get("datasets"), arguments.get("pretraining_dataset")
    if pretraining.value:
        return operations.stream(Rows.STREAMED("pretraining_dataset"), pretraining.span)
    parts = rows.each_entry(listed, lambda entry: _entry(entry, declaration, files, listed.span))
    dataset = operations.filtered(operations.concatenate(parts, listed.span), AxolotlOrigin.LENGTH_FILTER())
    shards, index = arguments.integer("dataset_shard_num"), arguments.integer("dataset_shard_idx")
    if shards.value and index.value is not None:
        dataset = operations.shard(dataset, shards.value, index.value, shards.span)
    return rows.streamed_if(
        rows.without_validation(dataset, arguments, "val_set_size"), arguments, "streaming"
    )


def _entry(entry: rows.Entry, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    names = entry.get("name")
    if isinstance(names, list):
        return operations.concatenate(
            [_entry({**entry, "name": str(name)}, declaration, files, span) for name in names]
        )
    dataset = _stored(entry, declaration, files, span)
    shards, index, weight = entry.get("shards"), entry.get("shards_idx") or 0, entry.get("weight")
    if isinstance(shards, int) and shards > 0 and isinstance(index, int):
        dataset = operations.shard(dataset, shards, index, span)
    if isinstance(weight, float) and 0 <= weight < 1:
        dataset = operations.resized(
            dataset, f"weight {weight}", lambda count: max(1, int(count * weight)), span
        )
    if entry.get("type") in SPLITTING_TYPES:
        return operations.obscured(dataset, AxolotlOrigin.SPLIT_ROWS(entry["type"]), span)
    return dataset


def _stored(entry: rows.Entry, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    path = str(entry.get("path") or "")
    place = locate(path, declaration.directory, files)
    builder = entry.get("ds_type") or next(
        (kind for suffix, kind in FORMATS.items() if suffix in path), "json"
    )
    if files.is_file(place) or path.endswith((".json", ".jsonl", *FORMATS)):
        entry = {"path": builder, "data_files": path, "split": entry.get("split")}
    elif files.is_folder(place) and entry.get("data_files"):
        entry = {**entry, "path": builder}
    elif {"state.json", "dataset_dict.json"} & set(files.entries(place) if files.is_folder(place) else ()):
        saved = load_from_disk(path, directory=declaration.directory, files=files, span=span)
        return saved if isinstance(saved, Dataset) else saved[str(entry.get("split") or "train")]
    return rows.loaded(entry, declaration, files, span)
