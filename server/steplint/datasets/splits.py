"""A dataset's splits, and requests for parts of them such as `train[:10%]+test`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from steplint.datasets.operations import Refused, concatenate, resized, sliced, uncounted
from steplint.datasets.origins import DataOrigin
from steplint.model.dataset import Dataset
from steplint.text.span import Span

MAX_PARTS = 100

_BOUND = r"(?:(-?\d(?:_?\d){0,17})(%)?)?"
_REQUEST = rf"(\w+(?:\.\w+)*)(?:\[{_BOUND}:{_BOUND}\])?(?:\((closest|pct1_dropremainder)\))?"


class Splits(dict[str, Dataset]):
    """Indexing never fails: a split that is not listed is made on demand, or says why there is none."""

    def __init__(
        self,
        known: Mapping[str, Dataset] | Iterable[tuple[str, Dataset]] = (),
        other: Callable[[str], Dataset] | None = None,
    ) -> None:
        super().__init__(known)
        self.other = other  # None when every split is listed

    def __missing__(self, name: str) -> Dataset:
        if self.other:
            return self.other(name)
        span = next((dataset.rows.span for dataset in self.values()), None)
        return uncounted(DataOrigin.NO_SPLIT(name, tuple(self) or ("none",)), span)


def requested(splits: Splits, request: str, span: Span | None) -> Dataset:
    if request == "all" and request not in splits:
        if splits.other and not splits[request].stream:
            return uncounted(DataOrigin.SPLITS_UNKNOWN(), span, splits[request].identity)
        return splits[request] if splits.other else concatenate(list(splits.values()), span)
    parts = [_part(splits, part, span) for part in re.split(r"\s*\+\s*", request, maxsplit=MAX_PARTS)]
    whole = concatenate(parts, span)
    return uncounted(DataOrigin.EMPTY_SPLIT(request), span) if whole.rows.value == 0 else whole


def _part(splits: Splits, request: str, span: Span | None) -> Dataset:
    found = re.fullmatch(_REQUEST, request)
    if not found or (found[6] and "%" not in request):  # only percentages can be rounded
        return uncounted(DataOrigin.RAISES("datasets", DataOrigin.BAD_VALUE("split", request)), span)
    name, start, start_percent, stop, stop_percent, rounding = found.groups()
    dataset = splits[name]
    if request == name:
        return dataset
    if dataset.stream:
        return replace(dataset, identity=f"{dataset.identity}; {request}")
    bounds = [None if bound is None else int(bound) for bound in (start, stop)]
    if start_percent or stop_percent:
        return resized(dataset, request, lambda rows: _percent_size(rows, bounds, rounding), span)
    return sliced(dataset, slice(*bounds), request, span)


def _percent_size(rows: int, percents: list[int | None], rounding: str | None) -> int:
    if any(abs(percent or 0) > 100 for percent in percents):
        raise Refused(DataOrigin.OUT_OF_RANGE("a percentage", 100))
    dropping = rounding == "pct1_dropremainder"
    if dropping and rows < 100:
        raise Refused(DataOrigin.TOO_FEW_ROWS(rows))

    def position(percent: int | None) -> int | None:
        if percent is None:
            return None
        return percent * (rows // 100) if dropping else round(percent * rows / 100.0)

    return len(range(rows)[slice(*map(position, percents))])
