"""What `steplint measure` saw of a run."""

from collections.abc import Mapping
from dataclasses import field
from typing import NamedTuple

from steplint.model.origin import Origin
from steplint.model.record import record


@record
class Measurement:
    """An entry of `steplint.lock`. Its paths start at that file's folder."""

    examples: int | None = None  # None for a stream
    evaluation_examples: int | None = None
    draws: int | None = None  # the examples in an epoch, where they are simply cut into batches
    batches: int | None = None  # the loader's length on one device
    length: Mapping[str, int] = field(default_factory=dict)  # tokens in a row: longest and mean
    target_length: Mapping[str, int] = field(default_factory=dict)
    arguments: Mapping[str, object] = field(default_factory=dict)
    parameters: int | None = None
    trainable_parameters: int | None = None
    model: Mapping[str, object] = field(default_factory=dict)  # the numbers of its config
    versions: Mapping[str, str] = field(default_factory=dict)
    trainer: int = 0  # its place among the runs of its script
    cells: int | None = None  # how many of a notebook's code cells were run
    code: Mapping[str, str] = field(default_factory=dict)  # digests of what may feed the data
    data: Mapping[str, str] = field(default_factory=dict)
    settings: str = ""  # a digest of the rest of the code, such as the batch size


class Measured(NamedTuple):
    """A measurement, beside the files as they are now."""

    measurement: Measurement
    outdated: Origin | None = None  # what has changed, if the data may have
    edited: bool = False  # whether the code has changed at all


class Sampling(NamedTuple):
    """An epoch of a loader that only running it could tell."""

    draws: int | None  # the examples in it, where they are simply cut into batches
    batches: int
    steps: int | None  # the total that a framework worked out, while the settings are as measured
    batch_size: int  # at which `batches` was measured, on one device
