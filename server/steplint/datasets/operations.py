"""What each operation of `datasets` does to the number of rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice

from steplint.datasets.origins import DataOrigin, Explained, within
from steplint.model.dataset import Dataset
from steplint.model.origin import Origin
from steplint.model.value import Certainty, Value, derived, unknown
from steplint.text.phrases import number
from steplint.text.span import Span

MAX_ROWS = 10**15
MAX_IDENTITY_LENGTH = 240
MAX_ORIGIN_SIZE = 24  # origins within one

Size = int | float | None  # a number of rows, or a share of them
Operation = Origin | str  # a step that is described, or code such as `take(5)`


class Refused(Explained):
    """The library raises."""


def uncounted(why: Origin, span: Span | None = None, identity: str = "") -> Dataset:
    return Dataset(unknown(why, span), identity)


def stream(why: Origin, span: Span | None = None, identity: str = "") -> Dataset:
    return Dataset(unknown(DataOrigin.STREAM(why), span), identity, stream=True)


def streamed(dataset: Dataset, why: Origin, span: Span | None = None) -> Dataset:
    return replace(
        stream(why, span, dataset.identity), length=dataset.length, target_length=dataset.target_length
    )


def obscured(dataset: Dataset, why: Origin, span: Span | None = None) -> Dataset:
    """The same data after something that may have changed its size in any way."""
    return dataset if dataset.stream else uncounted(why, span, dataset.identity)


def filtered(dataset: Dataset, by: Operation = "a filter", span: Span | None = None) -> Dataset:
    """Some of the rows, so that their former number is an upper bound."""
    rows = dataset.rows
    if rows.known and rows.certainty is not Certainty.AT_MOST:
        origin = _then(rows.origin, DataOrigin.MAY_DROP(by))
        rows = Value(rows.value, Certainty.AT_MOST, origin, span or rows.span, rows.assumes)
    return replace(dataset, rows=rows)


def resized(
    dataset: Dataset, operation: Operation, size: Callable[[int], int], span: Span | None = None
) -> Dataset:
    """Applies `size`, which may raise Refused. Bounds stay bounds, so it must not fall as rows rise."""
    rows = dataset.rows
    if rows.value is not None:
        try:
            count = size(rows.value)
            if count > MAX_ROWS:
                raise Refused(DataOrigin.TOO_MANY_ROWS(MAX_ROWS))
            origin = _then(rows.origin, DataOrigin.AFTER(count, operation))
            rows = derived(count, origin, rows, span=span or rows.span)
        except Refused as refusal:
            rows = unknown(DataOrigin.RAISES(operation, refusal.origin), span or rows.span)
    identity = dataset.identity and f"{dataset.identity[:MAX_IDENTITY_LENGTH]}; {operation}"
    return replace(dataset, rows=rows, identity=identity)


def exactly(
    dataset: Dataset, count: int, operation: Operation, span: Span | None = None, *, repeats: bool = False
) -> Dataset:
    """An operation that gives `count` rows or raises, so that the size before it need not be known."""

    def size(rows: int) -> int:
        if count > rows and not repeats:
            raise Refused(DataOrigin.TOO_FEW_ROWS(rows))
        return count

    result = resized(dataset, operation, size, span)
    if dataset.stream or (dataset.rows.known and result.rows.certainty is not Certainty.AT_MOST):
        return result
    origin = DataOrigin.CHOSEN(count, operation)
    return replace(result, rows=Value(count, Certainty.EXACT, origin, span or dataset.rows.span), lookups=())


def capped(dataset: Dataset, count: int, operation: Operation, span: Span | None = None) -> Dataset:
    """No more than `count` of the rows."""
    result = resized(dataset, operation, lambda rows: min(rows, count), span)
    if dataset.rows.known or dataset.stream:
        return result
    origin = DataOrigin.KEEPS_AT_MOST(operation, count, _brief(dataset.rows.origin))
    return replace(result, rows=Value(count, Certainty.AT_MOST, origin, span or dataset.rows.span))


def take(dataset: Dataset, count: int, span: Span | None = None) -> Dataset:
    return capped(dataset, max(count, 0), f"take({count})", span)


def skip(dataset: Dataset, count: int, span: Span | None = None) -> Dataset:
    return resized(dataset, f"skip({count})", lambda rows: max(rows - max(count, 0), 0), span)


def repeat(dataset: Dataset, times: int, span: Span | None = None) -> Dataset:
    return resized(dataset, f"repeat({times})", lambda rows: rows * max(times, 0), span)


def shard(dataset: Dataset, shards: int, index: int, span: Span | None = None) -> Dataset:
    def size(rows: int) -> int:
        if not 0 <= index < shards:
            raise Refused(DataOrigin.OUT_OF_RANGE("index", shards - 1))
        return rows // shards + (index < rows % shards)

    return resized(dataset, f"shard({shards}, {index})", size, span)


def sliced(dataset: Dataset, bounds: slice, operation: Operation, span: Span | None = None) -> Dataset:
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
    for name, size in (("test_size", test_size), ("train_size", train_size)):
        whole = 1 if isinstance(size, float) else rows
        if size is not None and not 0 < size < whole:
            raise Refused(DataOrigin.OUT_OF_RANGE(name, whole))
    # In doubles, as the libraries do it: 0.07 of 100 rows is 8.
    test = math.ceil(test_size * rows) if isinstance(test_size, float) else test_size
    train = math.floor(train_size * rows) if isinstance(train_size, float) else train_size
    train = rows - (test or 0) if train is None else train
    test = rows - train if test is None else test
    both_shares = isinstance(test_size, float) and isinstance(train_size, float)
    if train + test > rows or (both_shares and (test_size or 0) + (train_size or 0) > 1):
        raise Refused(DataOrigin.PARTS_TOO_LARGE(rows))
    if train == 0:
        raise Refused(DataOrigin.NOTHING_LEFT())
    return {"train": train, "test": test}


def concatenate(datasets: Sequence[Dataset], span: Span | None = None) -> Dataset:
    if len(datasets) == 1:
        return datasets[0]
    counts = [dataset.rows.value or 0 for dataset in datasets]
    parts = " + ".join(map(number, counts)) if len(counts) <= 6 else DataOrigin.PARTS(len(counts))
    origins = list(dict.fromkeys(dataset.rows.origin for dataset in datasets))[:MAX_ORIGIN_SIZE]
    origin = DataOrigin.TOGETHER(parts, _brief(reduce(_then, origins or [DataOrigin.NOTHING_TO_JOIN()])))
    return _combined(datasets, sum(counts), origin, span)


def interleave(datasets: Sequence[Dataset], strategy: str, span: Span | None = None) -> Dataset:
    """`interleave_datasets` without probabilities: a row of each in turn."""
    counts = [dataset.rows.value or 0 for dataset in datasets]
    totals = {
        "first_exhausted": len(counts) * min(counts, default=0),
        "all_exhausted": len(counts) * max(counts, default=0),
        "all_exhausted_without_replacement": sum(counts),
    }
    if strategy not in totals:
        return uncounted(DataOrigin.BAD_VALUE("stopping_strategy", strategy), span)
    origin = DataOrigin.IN_TURN(totals[strategy], len(counts), strategy)
    return _combined(datasets, totals[strategy], origin, span)


def _combined(datasets: Sequence[Dataset], count: int, origin: Origin, span: Span | None) -> Dataset:
    identity = " + ".join(dataset.identity for dataset in datasets if dataset.identity)[:MAX_IDENTITY_LENGTH]
    if stream := next((dataset for dataset in datasets if dataset.stream), None):
        return replace(stream, identity=identity)
    if not datasets or count > MAX_ROWS:
        return uncounted(
            DataOrigin.TOO_MANY_ROWS(MAX_ROWS) if datasets else DataOrigin.NOTHING_TO_JOIN(), span
        )
    sizes = [dataset.rows for dataset in datasets]
    lookups = tuple(dict.fromkeys(split for dataset in datasets for split in dataset.lookups))
    rows = derived(count, origin, *sizes, span=span or sizes[0].span)
    named = [dataset.columns for dataset in datasets if dataset.columns is not None]
    columns = frozenset[str]().union(*named) if len(named) == len(datasets) else None
    joined, first = Dataset(rows, identity, lookups=lookups, columns=columns), datasets[0]
    alike = all((each.length, each.target_length) == (first.length, first.target_length) for each in datasets)
    return replace(joined, length=first.length, target_length=first.target_length) if alike else joined


def _then(history: Origin, step: Origin) -> Origin:
    return DataOrigin.THEN(_brief(history), step)


def _brief(history: Origin) -> Origin:
    """The start of a long history is kept, as it names the data."""
    parts = list(islice(within(history), MAX_ORIGIN_SIZE))
    joining = (DataOrigin.THEN, DataOrigin.AND_MORE, DataOrigin.TOGETHER, DataOrigin.KEEPS_AT_MOST)
    start = next((part for part in parts if part.kind not in joining), parts[-1])
    return history if len(parts) < MAX_ORIGIN_SIZE else DataOrigin.AND_MORE(start)
