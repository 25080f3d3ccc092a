"""The datasets and samplers of `torch.utils.data` and torchvision."""

import math
import os
from functools import partial
from glob import escape

from steplint.datasets import operations
from steplint.datasets.origins import DataOrigin
from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, exact, unknown
from steplint.python.libraries.data.sizes import Unclear, chosen, path_of, surest
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, unread
from steplint.python.values.base import AbstractValue, Call, constant_of, is_none
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.sequences import SequenceValue

_IMAGES = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


class _TorchDataset(DatasetValue):
    maker = "torch.utils.data.Dataset"


def _subset(call: Call) -> AbstractValue:
    whole = call.get(0, "dataset").dataset(call.interpreter)
    count = call.get(1, "indices").length(call.interpreter)
    return _TorchDataset(chosen(whole, count, "a Subset", call.span, repeats=True))


def _concat_dataset(call: Call) -> AbstractValue:
    given = call.get(0, "datasets")
    if (members := given.members()) is None:
        return _TorchDataset(Unclear(unread(call, given)).data)
    parts = [member.dataset(call.interpreter) for member in members]
    return _TorchDataset(operations.concatenate(parts, call.span))


def _tensor_dataset(call: Call) -> AbstractValue:
    return _TorchDataset(surest((tensor.dataset(call.interpreter) for tensor in call.args), call))


def _random_split(call: Call) -> AbstractValue:
    whole, lengths = call.get(0, "dataset").dataset(call.interpreter), call.get(1, "lengths").members()
    if lengths is None:
        return unread(call, call.get(1, "lengths"))
    numbers = [constant_of(length) for length in lengths]
    known = all(isinstance(number, int | float) and 0 <= number <= operations.MAX_ROWS for number in numbers)

    def part(index: int, length: AbstractValue) -> Dataset:
        name, count = LibraryOrigin.PART(index + 1, "random_split"), length.to_value()
        if known and math.isclose(sum(numbers), 1) and sum(numbers) <= 1:
            return operations.resized(whole, name, partial(_share, numbers, index), call.span)
        if known and whole.rows.certainty < Certainty.AT_MOST and sum(numbers) != whole.rows.value:
            return operations.obscured(
                whole, DataOrigin.RAISES("random_split", LibraryOrigin.WRONG_SUM()), call.span
            )
        if count.known and type(count.value) is not int:
            count = unknown(LibraryOrigin.BAD_ARGUMENT("lengths"), call.span)
        return chosen(whole, count, name, call.span)

    return SequenceValue(call.interpreter, [_TorchDataset(part(*each)) for each in enumerate(lengths)])


def _share(shares: list[float], index: int, rows: int) -> int:
    """Each share is rounded down, and the rows left over are dealt out in turn."""
    sizes = [math.floor(rows * share) for share in shares]
    return sizes[index] + len(range(index, rows - sum(sizes), len(sizes)))


def _sampler(position: int, name: str, call: Call) -> AbstractValue:
    """It gives as many indices as that argument has members, unless it is told another number."""
    count = call.get(2 if name == "data_source" else None, "num_samples")
    rows = call.get(position, name).length(call.interpreter) if is_none(count) else count.to_value()
    return _TorchDataset(Dataset(rows))


def _image_folder(call: Call) -> AbstractValue:
    """torchvision's: the images in the folders below `root`."""
    interpreter = call.interpreter
    call.escape_functions()
    try:
        root = interpreter.locate(path_of(call, 0, "root") or "")
    except Unclear as unclear:
        return _TorchDataset(unclear.data)
    if len(call.positional) > 4 or call.find(None, "is_valid_file"):
        return _TorchDataset(Unclear(unread(call)).data)
    pattern, name = os.path.join(escape(root), "*", "**"), os.path.basename(root)
    paths = interpreter.files.cached(("glob", pattern), lambda: interpreter.files.glob(pattern))
    count = sum(path.lower().endswith(_IMAGES) for path in paths)
    rows = exact(count, DataOrigin.IN_FOLDER(count, name), call.span)
    return _TorchDataset(Dataset(rows if count else unknown(DataOrigin.EMPTY_FOLDER(name), call.span), root))


FUNCTIONS: dict[str, Behaviour] = {
    "torch.Subset": _subset,
    "torch.ConcatDataset": _concat_dataset,
    "torch.TensorDataset": _tensor_dataset,
    **{f"torch.{kind}Sampler": partial(_sampler, 0, "data_source") for kind in ("Sequential", "Random")},
    "torch.SubsetRandomSampler": partial(_sampler, 0, "indices"),
    "torch.WeightedRandomSampler": lambda call: _TorchDataset(Dataset(call.get(1, "num_samples").to_value())),
    "transformers.LengthGroupedSampler": lambda call: _sampler(
        1, "lengths" if call.find(1, "dataset") is None else "dataset", call
    ),
    "torch.random_split": _random_split,
    "torchvision.ImageFolder": _image_folder,
}
