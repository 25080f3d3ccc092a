"""The loaders of `datasets`, as far as sizes go."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from steplint.datasets import media
from steplint.datasets.cards import CARD_KEYS, card_config
from steplint.datasets.data_files import (
    FORMATS,
    Unresolved,
    commonest_extension,
    extension,
    matching,
    patterns_by_split,
    splits_in,
)
from steplint.datasets.hub import hub_identity, hub_splits, is_hub_name
from steplint.datasets.operations import stream, uncounted
from steplint.datasets.origins import DataOrigin, HubOrigin
from steplint.datasets.splits import Splits, requested
from steplint.datasets.tables import table
from steplint.model.dataset import Dataset
from steplint.model.files import Files
from steplint.model.paths import locate
from steplint.syntax.metadata import entry, json_at
from steplint.text.span import Span

_OTHER_BUILDERS = ("pdffolder", "webdataset", "pandas", "xml", "hdf5", "conll", "lance")
# Options of `load_dataset` itself that leave the rows as they are.
_LOADING_OPTIONS = frozenset(
    """cache_dir features download_config download_mode verification_mode ignore_verifications keep_in_memory
    save_infos token use_auth_token num_proc storage_options trust_remote_code streaming""".split()  # noqa: SIM905
)


def load_splits(
    path: str,
    *,
    name: str | None = None,
    data_files: object = None,
    data_dir: str | None = None,
    options: Mapping[str, object] = {},
    directory: str,
    files: Files,
    span: Span | None,
) -> Splits:
    """As `load_dataset` without a split. In `options` and `data_files`, what is not plain is not known."""
    identity = partial(hub_identity, f"{path} {data_files or data_dir or ''}".strip(), name)
    streaming = options.get("streaming")
    try:
        if streaming is True:
            return Splits(other=lambda split: stream(DataOrigin.STREAMED(), span, identity(split)))
        if streaming not in (None, False):
            raise Unresolved(DataOrigin.MAYBE_STREAMED())
        return _Loader(name, data_files, data_dir, dict(options), directory, files, span).splits(path)
    except Unresolved as cause:
        why = cause.origin
        return Splits(other=lambda split: uncounted(why, span, identity(split)))


def load_split(path: str, split: str = "train", *, span: Span | None, **arguments: Any) -> Dataset:
    """As `load_dataset` with a split, which may be sliced. The other arguments are `load_splits`'s."""
    return requested(load_splits(path, span=span, **arguments), split, span)


def load_files(paths: Sequence[str], *, directory: str, files: Files, span: Span | None) -> Dataset:
    """Files or patterns whose extension tells their format, as recipes name them."""
    try:
        found = matching(paths, directory, files)
        return table(found, FORMATS[commonest_extension(found)], {}, files, span)
    except Unresolved as cause:
        return uncounted(cause.origin, span, " + ".join(paths))


def load_from_disk(path: str, *, directory: str, files: Files, span: Span | None) -> Dataset | Splits:
    """A folder that `save_to_disk` wrote. Splits too when it is not there, and so may be either."""
    folder = locate(path, directory, files)
    names = entry(json_at(os.path.join(folder, "dataset_dict.json"), files), "splits")
    if isinstance(names, list):
        return Splits((str(name), _saved(os.path.join(folder, str(name)), files, span)) for name in names)
    if files.is_file(os.path.join(folder, "state.json")):
        return _saved(folder, files, span)
    why = DataOrigin.NOT_SAVED(path)
    return Splits(other=lambda name: uncounted(why, span, os.path.join(folder, name)))


def _saved(folder: str, files: Files, span: Span | None) -> Dataset:
    # The count in dataset_info.json is that of the data as first loaded, so the shards are counted.
    shards = entry(json_at(os.path.join(folder, "state.json"), files), "_data_files")
    if not isinstance(shards, list) or not shards:
        return uncounted(DataOrigin.NO_SHARDS(os.path.basename(folder)), span, folder)
    paths = [os.path.normpath(os.path.join(folder, str(entry(shard, "filename")))) for shard in shards]
    return table(paths, "arrow", {}, files, span)


@dataclass
class _Loader:
    name: str | None
    data_files: object
    data_dir: str | None
    options: dict[str, object]
    directory: str
    files: Files
    span: Span | None

    def __post_init__(self) -> None:
        self.cache = self.options.get("cache_dir")
        self.options = {key: value for key, value in self.options.items() if key not in _LOADING_OPTIONS}

    def splits(self, path: str) -> Splits:
        if path in FORMATS.values() or path in media.LOADERS:
            return self._of_format(path)
        if path in _OTHER_BUILDERS:
            raise Unresolved(DataOrigin.OTHER_LOADER(path))
        place = locate(path, self.directory, self.files)
        script = os.path.join(place, os.path.basename(place) + ".py")
        if path.endswith(".py") or self.files.is_file(script):
            raise Unresolved(DataOrigin.LOADING_SCRIPT())
        if self.files.is_folder(place):
            return self._of_folder(place)
        if self.files.is_file(place):
            raise Unresolved(DataOrigin.FILE_AS_PATH())
        if not is_hub_name(path):
            raise Unresolved(DataOrigin.REMOTE() if "://" in path else DataOrigin.NO_FOLDER(path))
        return self._of_hub(path)

    def _of_format(self, format: str) -> Splits:
        if not self.data_files and not self.data_dir:
            raise Unresolved(DataOrigin.NO_FILES())
        base = locate(self.data_dir, self.directory, self.files) if self.data_dir else self.directory
        return self._tables(self._sources(self.data_files, base), lambda paths: self._table(paths, format))

    def _of_folder(self, folder: str) -> Splits:
        if any(
            self.files.is_file(os.path.join(folder, name)) for name in ("state.json", "dataset_dict.json")
        ):
            raise Unresolved(DataOrigin.SAVED())
        card = {} if self.data_files or self.data_dir else card_config(folder, self.name, self.files)
        self.options = {**{key: card[key] for key in card.keys() - CARD_KEYS}, **self.options}
        inner = self.data_dir or card.get("data_dir")
        base = os.path.normpath(os.path.join(folder, inner)) if isinstance(inner, str) else folder
        return self._tables(self._sources(self.data_files or card.get("data_files"), base), self._inferred)

    def _of_hub(self, path: str) -> Splits:
        if self.options.get("revision") in (None, "main"):
            self.options.pop("revision", None)
        given = {"data_files": self.data_files, "data_dir": self.data_dir, **self.options}
        if narrowing := next((key for key, value in given.items() if value is not None), None):
            raise Unresolved(HubOrigin.NARROWED(path, narrowing))
        cache = locate(self.cache, self.directory, self.files) if isinstance(self.cache, str) else None
        return hub_splits(path, self.name, cache, self.files, self.span)

    def _sources(self, data_files: object, base: str) -> dict[str, Callable[[], list[str]]]:
        if data_files is None:
            return {split: paths.copy for split, paths in splits_in(base, self.files).items()}
        patterns = patterns_by_split(data_files)
        return {split: partial(matching, patterns[split], base, self.files) for split in patterns}

    def _tables(
        self, sources: dict[str, Callable[[], list[str]]], count: Callable[[list[str]], Dataset]
    ) -> Splits:
        """One split's missing files leave the others' sizes known."""
        splits = Splits()
        for split, paths in sources.items():
            try:
                splits[split] = count(paths())
            except Unresolved as cause:
                splits[split] = uncounted(cause.origin, self.span)
        return splits

    def _inferred(self, paths: list[str]) -> Dataset:
        if loader := media.loader_for(paths):
            return self._table(paths, loader)
        chosen = commonest_extension(paths)
        kept = [path for path in paths if FORMATS.get(extension(path)) == FORMATS[chosen]]
        return self._table(kept, FORMATS[chosen], {"sep": "\t"} if chosen == "tsv" else {})

    def _table(self, paths: list[str], format: str, defaults: Mapping[str, object] = {}) -> Dataset:
        if format in media.LOADERS:
            return media.media(format, paths, self.options, self.files, self.span)
        data = table(paths, format, {**defaults, **self.options}, self.files, self.span)
        if data.rows.value == 0:
            return uncounted(DataOrigin.NO_ROWS(data.rows.origin), self.span, data.identity)
        return data
