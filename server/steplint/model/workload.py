"""What one training step computes, whichever framework's keys say so."""

from typing import NamedTuple

from steplint.model.arguments import Arguments
from steplint.model.declaration import Model
from steplint.model.value import Value


class Workload(NamedTuple):
    model: Model | None  # for a recipe, the `from_pretrained` call that comes to the same
    length: Value[int]  # tokens in the longest example
    arguments: Arguments  # by the Trainer's names, with the framework's defaults
    target_length: Value[int] | None = None
    padded: bool = False  # every example has that length
    unmodelled: Value[object] | None = None  # why a step is not one plain forward and backward of `model`
