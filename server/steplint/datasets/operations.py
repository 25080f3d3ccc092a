"""What each operation of `datasets` does to the number of rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, Value, derived, unknown
from steplint.text.phrases import counted, number, shortened
from steplint.text.span import Span

MAX_ROWS = 10**15
_DESCRIPTION_CHARACTERS = 240

Size = int | float | None  # a number of rows, or a share of them


class Refused(Exception):
    """The library raises; the message says why."""


def uncounted(why: str, span: Span | None = None, identity: str = "") -> Dataset:
    return Dataset(unknown(why, span), identity)


def streamed(dataset: Dataset, why: str, span: Span | None = None) -> Dataset:
    return Dataset(unknown(f"{why}, so it has no length", span), dataset.identity, stream=True)


def obscured(dataset: Dataset, why: str, span: Span | None = None) -> Dataset:
    """The same data after something that may have changed its size in any way."""
    return dataset if dataset.stream else uncounted(why, span, dataset.identity)


def filtered(dataset: Dataset, by: str = "a filter", span: Span | None = None) -> Dataset:
    """Some of the rows, so that their former number is an upper bound."""
    rows = dataset.rows
    if rows.known and rows.certainty is not Certainty.AT_MOST:
        origin = _then(rows.origin, f"{by} may drop some")
        rows = Value(rows.value, Certainty.AT_MOST, origin, span or rows.span, rows.assumes)
    return replace(dataset, rows=rows)


def resized(
    dataset: Dataset, operation: str, size: Callable[[int], int], span: Span | None = None
) -> Dataset:
    """Applies `size`, which may raise Refused. Bounds stay bounds, so it must not fall as rows rise."""
    rows = dataset.rows
    if rows.value is not None:
        try:
            count = size(rows.value)
            if count > MAX_ROWS:
                raise Refused(f"no dataset has more than {number(MAX_ROWS)} rows")
            origin = _then(rows.origin, f"{number(count)} after {operation}")
            rows = derived(count, origin, rows, span=span or rows.span)
        except Refused as refusal:
            rows = unknown(f"{operation} raises: {refusal}", span or rows.span)
    return replace(dataset, rows=rows, identity=dataset.identity and _then(dataset.identity, operation))


def exactly(
    dataset: Dataset, count: int, operation: str, span: Span | None = None, *, repeats: bool = False
) -> Dataset:
    """An operation that gives `count` rows or raises, so that the size before it need not be known."""

    def size(rows: int) -> int:
        if count > rows and not repeats:
            raise Refused(f"there are only {counted(rows, 'row')}")
        return count

    result = resized(dataset, operation, size, span)
    if dataset.stream or (dataset.rows.known and result.rows.certainty is not Certainty.AT_MOST):
        return result
    origin = f"{counted(count, 'row')} chosen by {operation}"
    return replace(result, rows=Value(count, Certainty.EXACT, origin, span or dataset.rows.span), lookups=())


def capped(dataset: Dataset, count: int, operation: str, span: Span | None = None) -> Dataset:
    """No more than `count` of the rows."""
    result = resized(dataset, operation, lambda rows: min(rows, count), span)
    if dataset.rows.known or dataset.stream:
        return result
    origin = f"{operation} keeps at most {counted(count, 'row')}; {dataset.rows.origin}"
    return replace(result, rows=Value(count, Certainty.AT_MOST, _brief(origin), span or dataset.rows.span))


def select(dataset: Dataset, count: int, span: Span | None = None) -> Dataset:
    """`select(range(count))`."""
    return exactly(dataset, max(count, 0), f"select(range({count}))", span)


def take(dataset: Dataset, count: int, span: Span | None = None) -> Dataset:
    return capped(dataset, max(count, 0), f"take({count})", span)


def skip(dataset: Dataset, count: int, span: Span | None = None) -> Dataset:
    return resized(dataset, f"skip({count})", lambda rows: max(rows - max(count, 0), 0), span)


def repeat(dataset: Dataset, times: int, span: Span | None = None) -> Dataset:
    return resized(dataset, f"repeat({times})", lambda rows: rows * max(times, 0), span)


def shard(dataset: Dataset, shards: int, index: int, span: Span | None = None) -> Dataset:
    def size(rows: int) -> int:
        if not 0 <= index < shards:
            raise Refused("the index is not below the number of shards")
        return rows // shards + (index < rows % shards)

    return resized(dataset, f"shard({shards}, {index})", size, span)


def sliced(dataset: Dataset, bounds: slice, operation: str, span: Span | None = None) -> Dataset:
    """As Python slices a list."""
    start, stop = bounds.start or 0, bounds.stop
    if dataset.rows.certainty >= Certainty.AT_MOST and (bounds.step or 1) > 0:
        if stop is not None and start >= 0 and stop >= 0 and not dataset.rows.known:
            return capped(dataset, len(range(stop)[bounds]), operation, span)
        if start < 0:  # the last rows, of which a late stop keeps more as the whole shrinks
            return capped(dataset, -start, operation, span)
    elif dataset.rows.certainty is Certainty.AT_MOST:
        return filtered(dataset, operation, span)
    return resized(dataset, operation, lambda rows: len(range(rows)[bounds]), span)


def train_test_split(
    dataset: Dataset, test_size: Size = None, train_size: Size = None, span: Span | None = None
) -> dict[str, Dataset]:
    """The `train` and `test` parts. scikit-learn's function has the same arithmetic."""
    sizes = {"train": train_size, "test": test_size}
    given = ", ".join(f"{part}_size={size}" for part, size in sizes.items() if size is not None)

    def part(name: str) -> Dataset:
        operation = f"train_test_split({given})" + ("" if name == "train" else "['test']")
        result = resized(
            dataset, operation, lambda rows: _part_sizes(rows, test_size, train_size)[name], span
        )
        count = sizes[name]
        if isinstance(count, int) and count > 0 and dataset.rows.certainty >= Certainty.AT_MOST:
            refused = dataset.rows.known and not result.rows.known
            return result if refused else exactly(dataset, count, operation, span)
        return result

    return {name: part(name) for name in sizes}


def _part_sizes(rows: int, test_size: Size, train_size: Size) -> dict[str, int]:
    if test_size is None and train_size is None:
        test_size = 0.25
    for size in (test_size, train_size):
        if isinstance(size, float) and not 0 < size < 1:
            raise Refused("a share must lie between 0 and 1")
        if isinstance(size, int) and not 0 < size < rows:
            raise Refused(f"a size must lie between 0 and the {counted(rows, 'row')}")
    # In doubles, as the libraries do it: 0.07 of 100 rows is 8.
    test = math.ceil(test_size * rows) if isinstance(test_size, float) else test_size
    train = math.floor(train_size * rows) if isinstance(train_size, float) else train_size
    train = rows - (test or 0) if train is None else train
    test = rows - train if test is None else test
    both_shares = isinstance(test_size, float) and isinstance(train_size, float)
    if train + test > rows or (both_shares and (test_size or 0) + (train_size or 0) > 1):
        raise Refused(f"the two parts need more than the {counted(rows, 'row')}")
    if train == 0:
        raise Refused("no row is left to train on")
    return {"train": train, "test": test}


def concatenate(datasets: Sequence[Dataset], span: Span | None = None) -> Dataset:
    if len(datasets) == 1:
        return datasets[0]
    counts = [dataset.rows.value or 0 for dataset in datasets]
    parts = " + ".join(map(number, counts)) if len(counts) <= 6 else counted(len(counts), "part")
    origins = "; ".join(dict.fromkeys(dataset.rows.origin for dataset in datasets))
    return _combined(datasets, sum(counts), f"{parts} rows together ({origins})", span)


def interleave(datasets: Sequence[Dataset], strategy: str, span: Span | None = None) -> Dataset:
    """`interleave_datasets` without probabilities: a row of each in turn."""
    counts = [dataset.rows.value or 0 for dataset in datasets]
    totals = {
        "first_exhausted": len(counts) * min(counts, default=0),
        "all_exhausted": len(counts) * max(counts, default=0),
        "all_exhausted_without_replacement": sum(counts),
    }
    if strategy not in totals:
        return uncounted("interleave_datasets has no such stopping strategy", span)
    origin = f"{counted(totals[strategy], 'row')} from {counted(len(counts), 'dataset')} in turn ({strategy})"
    return _combined(datasets, totals[strategy], origin, span)


def _combined(datasets: Sequence[Dataset], count: int, origin: str, span: Span | None) -> Dataset:
    identity = _brief(" + ".join(dataset.identity for dataset in datasets if dataset.identity))
    if stream := next((dataset for dataset in datasets if dataset.stream), None):
        return replace(stream, identity=identity)
    if not datasets or count > MAX_ROWS:
        return uncounted("too many rows to be real" if datasets else "there are no datasets to join", span)
    sizes = [dataset.rows for dataset in datasets]
    lookups = tuple(dict.fromkeys(split for dataset in datasets for split in dataset.lookups))
    rows = derived(count, _brief(origin), *sizes, span=span or sizes[0].span)
    named = [dataset.columns for dataset in datasets if dataset.columns is not None]
    columns = frozenset[str]().union(*named) if len(named) == len(datasets) else None
    return Dataset(rows, identity, lookups=lookups, columns=columns)


def _then(history: str, step: str) -> str:
    """The start of a long history is kept, as it names the data."""
    return f"{_brief(history)}; {step}"


def _brief(text: str) -> str:
    return text if len(text) <= _DESCRIPTION_CHARACTERS else shortened(text, _DESCRIPTION_CHARACTERS)
