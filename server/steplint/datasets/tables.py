"""Local files as a dataset, with the options of their loader."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from steplint.datasets.data_files import Unresolved
from steplint.datasets.operations import uncounted
from steplint.datasets.origins import DataOrigin, FileOrigin
from steplint.model.dataset import Dataset
from steplint.model.files import DataFile, Files
from steplint.model.value import Value, derived, unknown
from steplint.text.span import Span

MAX_TABLES = 10_000  # each is opened, and watched

_ENCODING = ("encoding", "encoding_errors")
# What each format's counter obeys.
_OBEYED = {
    "json": {"field", "layout", *_ENCODING},
    "csv": {"sep", "header", "names", "quotechar", "quoting", "escapechar", "skip_blank_lines", "skiprows",
            "skipinitialspace", "on_bad_lines", "usecols", "index_col", "nrows", *_ENCODING},
    "text": {"sample_by", *_ENCODING},
    "parquet": set(),
    "arrow": set(),
}  # fmt: skip
_SYNONYMS = {"delimiter": "sep", "column_names": "names"}
_HARMLESS = frozenset(
    """features columns batch_size chunksize block_size keep_linebreaks dtype dtype_backend na_values
    keep_default_na na_filter low_memory memory_map parse_dates converters true_values false_values thousands
    decimal float_precision engine on_mixed_types convert_dates""".split()  # noqa: SIM905
)


def reading_options(format: str, options: Mapping[str, object]) -> tuple[tuple[str, object], ...]:
    """The options that bear on the count. One whose effect is not modelled raises Unresolved."""
    kept: dict[str, object] = {}
    for given, value in options.items():
        name = _SYNONYMS.get(given, given)
        if name in _HARMLESS or (value is None and name != "header"):
            continue
        if name not in _OBEYED[format]:
            raise Unresolved(DataOrigin.UNMODELLED_OPTION(given))
        if name in ("names", "usecols") and isinstance(value, list | tuple):
            value = len(value)
        if not isinstance(value, str | int | None):
            raise Unresolved(DataOrigin.UNKNOWN_OPTION(given))
        kept[name] = value
    return tuple(sorted(kept.items()))


def fails_for_backslash(path: str) -> bool:
    """A relative path in Windows' spelling, on a system that takes it for one name."""
    return os.sep != "\\" and "\\" in path and not re.search(r"/[A-Za-z]:", path)


def _rows(file: DataFile, files: Files) -> Value[int]:
    rows = files.rows(file)
    if rows.known or not fails_for_backslash(file.path) or files.is_file(file.path):
        return rows
    return unknown(FileOrigin.REMARKED(rows.origin, FileOrigin.BACKSLASH()))


def table(
    paths: Sequence[str], format: str, options: Mapping[str, object], files: Files, span: Span | None
) -> Dataset:
    """The rows of all these files together. `format` is a DataFile's."""
    identity = " + ".join(paths) if len(paths) <= 2 else f"{paths[0]} … {paths[-1]} ({len(paths)})"
    try:
        settings = reading_options(format, options)
        if len(paths) > MAX_TABLES:
            raise Unresolved(DataOrigin.TOO_MANY_FILES(MAX_TABLES))
    except Unresolved as cause:
        return uncounted(cause.origin, span, identity)
    data = [DataFile(path, format, settings) for path in paths]
    sizes = [_rows(file, files) for file in data]
    total = sum(size.value or 0 for size in sizes)
    origin = DataOrigin.IN_FILES(total, len(paths), os.path.basename(paths[0]))
    rows = derived(total, origin if len(paths) > 1 else sizes[0].origin, *sizes)
    # Loaders take the columns of the first file, unless they are told which there are.
    own_columns = rows.known and not options.keys() & {"columns", "features"}
    return Dataset(
        replace(rows, span=span), identity, columns=files.columns(data[0]) if own_columns else None
    )
