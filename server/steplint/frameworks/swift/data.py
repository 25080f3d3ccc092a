"""The rows that ms-swift trains on: `#K` sampling, and the share that it holds out."""

import re

from steplint.datasets import operations
from steplint.frameworks import rows
from steplint.frameworks.remarks import is_unset
from steplint.frameworks.transformers.framework import NO_DATASET, at_least
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, derived, exact
from steplint.text.phrases import counted
from steplint.text.span import Span

KEEPS_ALL_FOR_TRAINING = Release(3, 6, 0)  # before, 1% was held out unless told otherwise


def named_datasets(
    declaration: Declaration, release: Value[Release], files: Files, keeps_long_rows: bool
) -> Dataset:
    arguments = declaration.arguments
    listed, ratio = arguments.get("dataset"), held_out(arguments, release)
    names = [listed.value] if isinstance(listed.value, str) else listed.value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return rows.unless_unknown(NO_DATASET, listed)
    parts = [_named(name, ratio, declaration, files, listed.span) for name in names]
    whole, long_rows = operations.concatenate(parts, listed.span), arguments.text("truncation_strategy").value
    if not all(is_unset(arguments, name) for name in ("cached_dataset", "interleave_prob")):
        whole = operations.obscured(whole, "cached or interleaved data is not counted", listed.span)
    elif long_rows == "split":
        whole = operations.obscured(whole, "long rows are split, which takes tokenising to count")
    elif not (keeps_long_rows or long_rows in ("left", "right") or arguments.flag("lazy_tokenize").value):
        whole = operations.filtered(whole, "deleting rows over max_length")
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
        return exact(0, "nothing is held out")
    if "split_dataset_ratio" in arguments or arguments.hidden:
        return arguments.number("split_dataset_ratio")
    return derived(0 if at_least(release, KEEPS_ALL_FOR_TRAINING) else 0.01, "ms-swift's default", release)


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
        rows_drawn = Value(
            kept(1),
            Certainty.AT_MOST if share else Certainty.EXACT,
            f"{text}: {counted(wanted, 'row')} drawn",
            span,
        )
        dataset = Dataset(rows_drawn, text, lookups=dataset.lookups if share else ())
    elif operation:
        dataset = operations.resized(dataset, operation, kept, span)
    return rows.unless_unknown(dataset, ratio)


def _stored(name: str, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    from steplint.datasets.loaders import load_files
    from steplint.model.paths import locate

    path = locate(name, declaration.directory, files)
    if files.is_file(path) or name.endswith((".json", ".jsonl", ".csv", ".txt", ".parquet")):
        return load_files([name], directory=declaration.directory, files=files, span=span)
    if files.is_folder(path):
        return rows.loaded({"path": name}, declaration, files, span)
    # It has its own subsets, splits and filters for the many datasets that it knows by name.
    return operations.uncounted(f"ms-swift downloads {name}, with preprocessing of its own", span, name)
