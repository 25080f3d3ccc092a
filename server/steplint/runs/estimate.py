"""Joins a run's model, step and facts into an estimate of its memory and disk."""

from collections.abc import Iterator, Mapping
from typing import Any

from steplint.frameworks.registry import framework_for
from steplint.measure.origins import MeasureOrigin
from steplint.memory import modules, states
from steplint.memory.networks import labels, most_tokens, network_of, requested_type
from steplint.memory.origins import Caveat, MemoryOrigin, UnmodelledError, need
from steplint.memory.peak import peak
from steplint.memory.setup import Head, Network, Sharding, Step
from steplint.memory.steps import is_mixed, optimizer_of, sharding_of, since, step_of
from steplint.model.memory import Breakdown, Memory, MemoryFiles
from steplint.model.origin import Origin
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Certainty, Value, exact, unknown
from steplint.python.libraries.origins import LibraryOrigin

LOADS_SAVED_TYPE = Release(5, 0, 0)
TRL_HALVES_ADAPTERS = Release(0, 25, 0)
RECORDED = {"transformers": Release(5, 17, 0), "trl": Release(1, 20, 0)}


def _estimated(size: float, origin: Origin) -> Value[int]:
    return Value(round(size), Certainty.ESTIMATE, origin)


class Estimate:
    """Its private methods raise UnmodelledError."""

    def __init__(self, run: Run) -> None:
        self._run, self._workload = run, framework_for(run).workload(run.declaration, run.facts)
        self._found = run.memory_files or MemoryFiles(
            unknown(MemoryOrigin.NO_MODEL()), self._workload.arguments
        )
        self._arguments = self._workload.arguments

    def setup(self) -> tuple[Network, Step] | None:
        try:
            return self._setup(self._network())
        except UnmodelledError:
            return None

    def memory(self) -> Memory:
        length = self._length("length")
        try:
            network = self._network()
        except UnmodelledError as error:
            gap: Value[Any] = self._workload.unmodelled or error.value
            return Memory(
                gap, (), length, *self._measured_counts(error.value), gap, gap, (), self._found.look_up
            )
        checkpoint, kept = self._checkpoint(network), self._run.plan.checkpoints_kept
        disk = kept.carrying(None) if checkpoint.known else checkpoint
        if checkpoint.value is not None and kept.value is not None:
            disk = _estimated(checkpoint.value * kept.value, MemoryOrigin.DISK(kept.value))
        counts = self._counts(network)
        try:
            network, step = self._setup(network)
        except UnmodelledError as error:
            return Memory(error.value, tuple(self._lasting(network)), length, *counts, checkpoint, disk)
        sizes = peak(network, step)
        parts = tuple(
            (name, _estimated(size, MemoryOrigin.PART()))
            for name, size in zip(Breakdown._fields, sizes, strict=True)
        )
        whole = _estimated(sum(sizes), MemoryOrigin.PEAK(step.batch, step.length))
        return Memory(whole, parts, length, *counts, checkpoint, disk, tuple(self._caveats(step, length)))

    def _network(self) -> Network:
        run, model = self._run, self._workload.model
        if model is None:
            raise UnmodelledError(MemoryOrigin.NO_MODEL(), run.declaration.sites[0].anchor)
        network = network_of(model, self._found.config, since(run, "transformers", LOADS_SAVED_TYPE))
        halves = run.framework == "trl" and since(run, "trl", TRL_HALVES_ADAPTERS)
        if network.lora and network.quantised and halves and self._arguments.flag("bf16").value:
            return network._replace(lora=network.lora._replace(dtype=2))
        return network

    def _sharded(self, network: Network) -> tuple[Network, Sharding]:
        """DeepSpeed trains in 16 bits throughout, and FSDP keeps its shards of trained weights in 32."""
        sharding = sharding_of(self._run, self._found.deepspeed, self._arguments)
        if sharding.deepspeed and is_mixed(self._run, self._arguments):
            network = network._replace(dtype=2, lora=network.lora and network.lora._replace(dtype=2))
        elif sharding.stage and not network.lora and is_mixed(self._run, self._arguments):
            network = network._replace(dtype=4)
        return network, sharding

    def _setup(self, network: Network) -> tuple[Network, Step]:
        workload = self._workload
        if workload.unmodelled:
            need(workload.unmodelled)
        assert workload.model
        network, sharding = self._sharded(network)
        length = need(self._length("length")) or 0
        target = need(self._length("target_length")) or 0 if network.head is Head.SEQ2SEQ else 0
        if not 0 < length <= 2**24:
            raise UnmodelledError(MemoryOrigin.CHOICE("the length", length), workload.length.span)
        return network, step_of(self._run, workload, workload.model, length, target, sharding)

    def _length(self, name: str) -> Value[int]:
        found, supplied = self._run.measurement, self._run.facts.length
        cap: Value[int] | None = getattr(self._workload, name)
        longest = getattr(found.measurement, name).get("longest") if found and not found.outdated else None
        if supplied and (name == "length" or not (longest or (cap and cap.value))):
            return supplied
        if longest and not (cap and cap.value and cap.value < longest):
            return exact(longest, MeasureOrigin.MEASURED())
        is_own_limit = name == "length" and cap and cap.origin.kind is LibraryOrigin.NOT_TRUNCATED
        if is_own_limit and self._workload.padded and (most := most_tokens(self._found.config)):
            return exact(most, MemoryOrigin.POSITIONS(), self._workload.length.span)
        return cap or unknown(MemoryOrigin.NO_TARGET(), self._workload.length.span)

    def _counts(self, network: Network) -> tuple[Value[int], Value[int]]:
        assert self._workload.model
        config = self._found.config
        entries: Mapping[str, object] = config.value or {}
        if (count := labels(self._workload.model, entries, network.head)).value is None:
            return self._measured_counts(unknown(MemoryOrigin.NO_LABELS(), count.span))
        whole, trained = modules.parameters(network), modules.trainable_parameters(network)
        return config.carrying(whole), config.carrying(trained)

    def _measured_counts(self, otherwise: Value[Any]) -> tuple[Value[int], Value[int]]:
        found = self._run.measurement
        if not found or found.outdated or found.measurement.parameters is None:
            return otherwise, otherwise
        whole, trained = found.measurement.parameters, found.measurement.trainable_parameters or 0
        return exact(whole, MeasureOrigin.MEASURED()), exact(trained, MeasureOrigin.MEASURED())

    def _checkpoint(self, network: Network) -> Value[int]:
        try:
            if need(self._arguments.flag("save_only_model")):
                return _estimated(states.checkpoint_size(network, None), MemoryOrigin.MODEL_ONLY())
            optimizer = optimizer_of(self._run, self._arguments)
            if any(need(self._arguments.get(name)) for name in ("deepspeed", "fsdp")):
                raise UnmodelledError(MemoryOrigin.SETTING("a sharded checkpoint"))
        except UnmodelledError as error:
            return error.value
        return _estimated(states.checkpoint_size(network, optimizer), MemoryOrigin.CHECKPOINT())

    def _lasting(self, network: Network) -> Iterator[tuple[str, Value[int]]]:
        """The parts that do not depend on the step."""
        try:
            network, sharding = self._sharded(network)
            yield "weights", _estimated(states.weights(network, sharding), MemoryOrigin.WHOLE())
            yield "gradients", _estimated(states.gradients(network, sharding), MemoryOrigin.WHOLE())
            size = states.optimizer_states(network, optimizer_of(self._run, self._arguments), sharding)
            yield "optimizer", _estimated(size, MemoryOrigin.WHOLE())
        except UnmodelledError:
            return

    def _caveats(self, step: Step, length: Value[int]) -> Iterator[Origin]:
        run, workload, sharding = self._run, self._workload, step.sharding
        assert workload.model
        if length is workload.length and not workload.padded:
            yield Caveat.CAP()
        if sharding.devices > 1 or sharding.deepspeed:
            yield Caveat.PARTITIONED("ZeRO" if sharding.deepspeed else "FSDP" if sharding.stage else "DDP")
        if step.optimizer.paged:
            yield Caveat.PAGED()
        if workload.model.keywords.get("device_map").value in ("auto", "balanced", "sequential"):
            yield Caveat.SPREAD()
        is_assumed = run.facts.versions["transformers"].certainty is not Certainty.EXACT
        if is_assumed and requested_type(workload.model).value is None:
            yield Caveat.DEFAULT_TYPE()
        if run.framework not in RECORDED:
            yield Caveat.OTHER_FRAMEWORK()
        elif (release := run.facts.versions[run.framework].value) and release[0] != RECORDED[run.framework][
            0
        ]:
            yield Caveat.OTHER_RELEASE(run.framework, RECORDED[run.framework])
