"""Which saved outputs are older than a constant that feeds the data, by the order in which cells ran."""

import re
from collections.abc import Iterator, Sequence

from steplint.text.source import Source

DATA_CALL = (
    r"(?:load_dataset|load_from_disk|concatenate_datasets|train_test_split|read_(?:csv|json|parquet)"
    r"|\.(?:select|filter|shard|take))\([^)]{0,2000}"
)
_CONSTANT = r"""(?m)^(\w+) *= *[\d."']"""


def outdated_outputs(cells: Sequence[Source], counts: Sequence[int | None]) -> Iterator[int]:
    """A constant's cell that ran again after the data was made from it may have been edited in between."""
    ran = [count for count in counts if count is not None]
    if ran == sorted(ran):
        return
    set_at, is_outdated = dict[str, int](), False
    for index, (cell, count) in enumerate(zip(cells, counts, strict=True)):
        if count is not None:
            set_at.update(dict.fromkeys(re.findall(_CONSTANT, cell.text), count))
            read = re.findall(r"\w+", " ".join(re.findall(DATA_CALL, cell.text)))
            is_outdated = is_outdated or any(set_at.get(name, 0) > count for name in read)
            if is_outdated:
                yield index
