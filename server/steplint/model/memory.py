"""What a run takes on a GPU and on disk, in bytes."""

from collections.abc import Mapping
from typing import NamedTuple

from steplint.model.arguments import Arguments
from steplint.model.origin import Origin
from steplint.model.value import Value


class MemoryFiles(NamedTuple):
    """What the estimate needs from files other than the run's own."""

    config: Value[Mapping[str, object]]  # the model's
    deepspeed: Arguments
    look_up: str | None = None  # the Hub model whose config a look-up would give


class Breakdown(NamedTuple):
    """What is allocated at one moment."""

    weights: int
    gradients: int
    optimizer: int
    activations: int
    logits: int


class Memory(NamedTuple):
    peak: Value[int]  # on one device
    parts: tuple[tuple[str, Value[int]], ...]  # of the peak; without one, those that are known
    length: Value[int]  # the tokens in an example that it is for
    parameters: Value[int]
    trainable_parameters: Value[int]
    checkpoint_size: Value[int]
    disk: Value[int]  # all the checkpoints that are kept
    caveats: tuple[Origin, ...] = ()
    look_up: str | None = None
