"""The facts that files rarely hold: as someone supplies them, and as settled for a run."""

from collections.abc import Mapping
from dataclasses import field, replace

from steplint.model.launch import Parallel
from steplint.model.measurement import Sampling
from steplint.model.record import record
from steplint.model.release import Release
from steplint.model.resume import Resume
from steplint.model.value import Value


@record
class Supplied:
    """The facts that one source has: flags, comments, a settings table."""

    examples: Value[int] | None = None
    devices: Value[int] | None = None
    parallel: Parallel | None = None
    versions: Mapping[str, Value[Release]] = field(default_factory=dict)
    gpu_memory: Value[float] | None = None  # GiB on one device
    length: Value[int] | None = None  # tokens in the longest example, as the model gets it

    def beside(self, earlier: "Supplied") -> "Supplied":
        """With other facts from the same source; these win."""
        return Supplied(
            self.examples or earlier.examples,
            self.devices or earlier.devices,
            self.parallel or earlier.parallel,
            {**earlier.versions, **self.versions},
            self.gpu_memory or earlier.gpu_memory,
            self.length or earlier.length,
        )

    def over(self, weaker: "Supplied") -> "Supplied":
        """With the facts of a weaker source. A count means ddp unless its own source says otherwise."""
        return self.beside(replace(weaker, parallel=None) if self.devices else weaker)


@record
class Facts:
    examples: Value[int]
    devices: Value[int]  # data-parallel workers
    parallel: Parallel
    versions: Mapping[str, Value[Release]]  # transformers, and each library of the framework
    several_devices_likely: bool = False  # although their count is assumed
    gpu_memory: Value[float] | None = None  # these two only where they were supplied or measured
    length: Value[int] | None = None
    sampling: Sampling | None = None  # measured, where the loader is not the usual one
    resume: Resume | None = None  # the checkpoint that it goes on from
