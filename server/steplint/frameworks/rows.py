"""What recipes commonly do to a dataset's size."""

from collections.abc import Callable, Mapping
from typing import Any

from steplint.datasets import operations
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.value import Opaque, Value
from steplint.text.span import Span

Entry = Mapping[str, Any]


def unless_unknown(dataset: Dataset, *settings: Value[object]) -> Dataset:
    """A setting that cannot be read may have changed the size."""
    for setting in settings:
        if not setting.known:
            return operations.obscured(dataset, setting.origin, setting.span)
    return dataset


def without_validation(dataset: Dataset, arguments: Arguments, name: str) -> Dataset:
    """`train_test_split`, where a size above 1 counts rows and any other is a share."""
    size = arguments.number(name)
    if not size.value:
        return unless_unknown(dataset, size)
    held_out = int(size.value) if size.value > 1 else float(size.value)
    return operations.train_test_split(dataset, held_out, span=size.span)["train"]


def streamed_if(dataset: Dataset, arguments: Arguments, name: str) -> Dataset:
    streaming = arguments.flag(name)
    if streaming.value:
        return operations.streamed(dataset, f"{name} makes the data a stream", streaming.span)
    return unless_unknown(dataset, streaming)


def each_entry(listed: Value[object], load: Callable[[Entry], Dataset]) -> list[Dataset]:
    """A dataset for each mapping in a recipe's list."""
    if not isinstance(listed.value, list):
        why = "datasets is not a list" if listed.known else listed.origin
        return [operations.uncounted(why, listed.span)]
    unreadable = operations.uncounted("an entry of datasets cannot be read", listed.span)
    return [load(entry) if _is_plain(entry) else unreadable for entry in listed.value]


def loaded(entry: Entry, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    """`load_dataset`, given the entry's `path`, `name`, `split`, `data_files` and `data_dir`."""
    from steplint.datasets.loaders import load_split

    path, name, split, folder = (entry.get(key) for key in ("path", "name", "split", "data_dir"))
    if not isinstance(path, str) or not all(isinstance(text, str | None) for text in (name, split, folder)):
        return operations.uncounted("the dataset's path, name and split must be text", span)
    return load_split(
        path,
        split or "train",
        name=name,
        data_files=entry.get("data_files"),
        data_dir=folder,
        directory=declaration.directory,
        files=files,
        span=span,
    )


def is_share(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < 1e15


def _is_plain(entry: object) -> bool:
    return isinstance(entry, dict) and not any(isinstance(value, Opaque) for value in entry.values())
