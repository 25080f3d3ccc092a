"""What recipes commonly do to a dataset's size."""

from collections.abc import Callable, Mapping
from typing import Any

from steplint.datasets import operations
from steplint.datasets.loaders import load_split
from steplint.frameworks.origins import Rows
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


def unnamed(key: str, listed: Value[object]) -> Dataset:
    """For a recipe whose `key` gives no names of datasets."""
    return operations.uncounted(Rows.UNNAMED(key) if listed.known else listed.origin, listed.span)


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
        return operations.streamed(dataset, Rows.STREAMED(name), streaming.span)
    return unless_unknown(dataset, streaming)


def each_entry(listed: Value[object], load: Callable[[Entry], Dataset]) -> list[Dataset]:
    """A dataset for each mapping in a recipe's list."""
    if not isinstance(listed.value, list):
        return [unnamed("datasets", listed)]
    unreadable = operations.uncounted(Rows.UNREADABLE_ENTRY(), listed.span)
    return [load(entry) if _is_plain(entry) else unreadable for entry in listed.value]


def loaded(entry: Entry, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    """`load_dataset`, given the entry's `path`, `name`, `split`, `data_files` and `data_dir`."""
    path, name, split, folder = (entry.get(key) for key in ("path", "name", "split", "data_dir"))
    if not isinstance(path, str) or not all(isinstance(text, str | None) for text in (name, split, folder)):
        return operations.uncounted(Rows.UNREADABLE_ENTRY(), span)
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


def _is_plain(entry: object) -> bool:
    return isinstance(entry, dict) and not any(isinstance(value, Opaque) for value in entry.values())
