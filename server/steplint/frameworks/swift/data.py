"""The rows that ms-swift trains on: `#K` sampling, and the share that it holds out."""

import re

from steplint.datasets import operations
from steplint.datasets.loaders import load_files
from steplint.frameworks import rows
from steplint.frameworks.origins import FrameworkOrigin
from steplint.frameworks.swift.origins import SwiftOrigin
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.paths import locate
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, derived, exact
from steplint.text.span import Span
from steplint.trainer.releases import at_least
from steplint.trainer.values import as_bound

KEEPS_ALL_FOR_TRAINING = Release(3, 6, 0)  # before, 1% was held out unless told otherwise


def named_datasets(
    declaration: Declaration, release: Value[Release], files: Files, keeps_long_rows: bool
) -> Dataset:
    arguments = declaration.arguments
    listed, ratio = arguments.get("dataset"), held_out(arguments, release)
    names = [listed.value] if isinstance(listed.value, str) else listed.value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return rows.unnamed("dataset", listed)
    parts = [_named(name, ratio, declaration, files, listed.span) for name in names]
    whole, long_rows = operations.concatenate(parts, listed.span), arguments.text("truncation_strategy").value
    if not all(arguments.is_unset(name) for name in ("cached_dataset", "interleave_prob")):
        whole = operations.obscured(whole, SwiftOrigin.UNCOUNTED(), listed.span)
    elif long_rows == "split":
        whole = operations.obscured(whole, SwiftOrigin.SPLIT_ROWS())
    elif not (keeps_long_rows or long_rows in ("left", "right") or arguments.flag("lazy_tokenize").value):
        whole = operations.filtered(whole, SwiftOrigin.LONG_ROWS())
    return rows.streamed_if(whole, arguments, "streaming")


def evaluation_strategy(arguments: Arguments) -> Value[str]:
    name = next(
        (name for name in ("eval_strategy", "evaluation_strategy") if name in arguments), "save_strategy"
    )
    value = arguments.get(name, "steps")
    return value.carrying("no") if value.value is False else arguments.text(name, "steps")


def held_out(arguments: Arguments, release: Value[Release]) -> Value[float]:
    if (
        arguments.get("val_dataset").value
        or arguments.flag("streaming").value
        or evaluation_strategy(arguments).value == "no"
    ):
        return exact(0, FrameworkOrigin.NOTHING_TO_EVALUATE())
    if "split_dataset_ratio" in arguments or arguments.hidden:
        return arguments.number("split_dataset_ratio")
    return derived(
        0 if at_least(release, KEEPS_ALL_FOR_TRAINING) else 0.01, FrameworkOrigin.DEFAULT("ms-swift"), release
    )


def _named(
    text: str, ratio: Value[float], declaration: Declaration, files: Files, span: Span | None
) -> Dataset:
    parts = re.fullmatch(r"(?:(?:hf|ms)::)?(.*?)(?:#(\d{1,15}))?", text.strip(), re.IGNORECASE | re.DOTALL)
    assert parts, "the pattern takes any text"
    dataset = _stored(parts[1], declaration, files, span)
    wanted, share = int(parts[2] or 0), ratio.value or 0

    def kept(size: int) -> int:
        drawn = wanted or size
        return max(drawn - max(int(min(size, drawn) * share), 1), 0) if share else drawn

    operation = " and ".join([f"#{wanted}"] * bool(wanted) + [f"split_dataset_ratio {share}"] * bool(share))
    if wanted and not (dataset.rows.known and dataset.rows.certainty < Certainty.AT_MOST):
        # The fewer rows there are, the fewer are held out, down to one.
        least = exact(kept(1), SwiftOrigin.DRAWN(text, wanted), span)
        dataset = Dataset(as_bound(least), text, lookups=dataset.lookups) if share else Dataset(least, text)
    elif operation:
        dataset = operations.resized(dataset, operation, kept, span)
    return rows.unless_unknown(dataset, ratio)


def _stored(name: str, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    path = locate(name, declaration.directory, files)
    if files.is_file(path) or name.endswith((".json", ".jsonl", ".csv", ".txt", ".parquet")):
        return load_files([name], directory=declaration.directory, files=files, span=span)
    if files.is_folder(path):
        return rows.loaded({"path": name}, declaration, files, span)
    # It has its own subsets, splits and filters for the many datasets that it knows by name.
    return operations.uncounted(SwiftOrigin.DOWNLOADED(name), span, name)
