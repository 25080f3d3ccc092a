"""Formulas for batches: their size, and one epoch of them."""

from steplint.model.spec import Loader
from steplint.model.value import Value
from steplint.trainer.cadence import ceil_div
from steplint.trainer.calculation import Calculation
from steplint.trainer.origins import Doubt, Invalid


def per_device_batch_size(run: Calculation) -> int:
    return _positive(run, run.spec.per_device_batch_size, "the batch size")


def accumulation(run: Calculation) -> int:
    return _positive(run, run.spec.gradient_accumulation_steps, "gradient_accumulation_steps")


def devices(run: Calculation) -> int:
    return _positive(run, run.spec.devices, "the device count")


def examples(run: Calculation) -> int:
    if run.spec.stream:
        run.give_up(Doubt.STREAM(), run.spec.examples)
    return _positive(run, run.spec.examples, "the dataset size")


def splits_batches(run: Calculation) -> bool:
    """Whether the processes share one batch of the per-device size between them."""
    spec = run.spec
    if spec.parallel != "ddp" or (spec.devices.value == 1 and not spec.split_batches.value):
        return False
    return bool(run.optional(spec.split_batches))


def batch(run: Calculation) -> int:
    """Examples in a full batch, over all devices."""
    size = run(per_device_batch_size)
    if not run(splits_batches):
        return size * run(devices)
    if (count := run.peek(devices)) and size % count:
        run.refuse(Invalid.UNSHARED_BATCH(size, count), run.spec.split_batches)
    return size


def effective_batch_size(run: Calculation) -> int:
    run(per_device_batch_size)  # the first thing to report as missing
    return run(accumulation) * run(batch)


def processes(run: Calculation) -> int:
    return run(devices) if run.spec.parallel == "ddp" else 1


def batches_per_epoch(run: Calculation) -> int:
    if run.spec.loader:
        return run(loader).batches
    if run.spec.reordered:
        run.assuming(run.spec.reordered)
    size = run(batch)
    if run(examples) % size and run.optional(run.spec.drop_last):
        return run(_sampled) // size
    return ceil_div(run(examples), size)


def loader(run: Calculation) -> Loader:
    """One epoch, over all devices."""
    if run.spec.loader:
        return run.read(run.spec.loader, "the data loader")
    length, size, count = run(batches_per_epoch), run(batch), run(examples)
    if length * size <= count:
        return Loader(length, size, count, dropped=count - length * size)
    served = length * size if _fills_last_batch(run) else run(_sampled)
    return Loader(length, served - (length - 1) * size, count, repeated=served - count)


def _sampled(run: Calculation) -> int:
    """Examples that the sampler gives. Torch's, used before accelerate's, pads every process's share."""
    count, workers = run(examples), run(processes)
    if count % workers and not run.behaviour.fills_last_batch:
        return ceil_div(count, workers) * workers
    return count


def _fills_last_batch(run: Calculation) -> bool:
    if run(processes) == 1 or not run.behaviour.fills_last_batch:
        return False
    if run.optional(run.spec.even_batches) is False:
        run.give_up(Doubt.UNEVEN_BATCHES(), run.spec.even_batches)
    return True


def _positive(run: Calculation, given: Value[int], name: str) -> int:
    value = run.read(given, name)
    if value < 1:
        run.refuse(Invalid.IS(name, value), given)
    return value
