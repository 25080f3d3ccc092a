"""Keeps a run's effective batch size on another number of devices."""

from collections.abc import Iterator, Mapping
from itertools import product

from steplint.frameworks.placement import options_of
from steplint.frameworks.recognition import ACCUMULATION, BATCH
from steplint.ide.actions.facts import set_fact
from steplint.launch.edits import device_count_edits, device_setting, visible_in_code_edits
from steplint.model.finding import Fix
from steplint.model.run import Run
from steplint.rules.proof import Prover, UnprovenError
from steplint.rules.support.splits import (
    Edits,
    argument_edits,
    changed_values,
    config_edits,
    is_formula,
    narrowest_first,
)
from steplint.text.phrases import counted, listed, number
from steplint.text.source import Edit

MAX_BATCH_SEARCHED = 1 << 20

_MESH_SIZES = ("dp_shard_size", "dp_replicate_size")


def rescale(prover: Prover, run: Run, devices: int) -> Fix:
    """Changes the accumulation, and lowers the batch per device only if it must: a larger one may not fit.

    Raises UnprovenError, which says what to change by hand.
    """
    batch, size = run.plan.effective_batch_size.value, run.plan.per_device_batch_size.value
    if not batch or not size or min(batch, size) < 0:
        raise UnprovenError("The effective batch size is not known.")
    gpus = counted(devices, "GPU")
    if devices < 1 or batch % devices:
        raise UnprovenError(f"A batch of {number(batch)} does not divide among {gpus}.")
    share = batch // devices
    size = next(each for each in range(min(size, share, MAX_BATCH_SEARCHED), 0, -1) if share % each == 0)
    wanted = {BATCH: size, ACCUMULATION: share // size}
    try:
        return prover.first(_ways(prover, run, devices, wanted), run)
    except UnprovenError as error:
        settings = listed(f"{run.keys.get(name, name)}={value}" for name, value in wanted.items())
        formula = next((name for name in wanted if is_formula(run.argument(name))), None)
        cause = f"{run.keys.get(formula, formula)} is a formula." if formula else error
        raise UnprovenError(f"{cause} To keep {number(batch)}, launch on {gpus} with {settings}.") from None


def _ways(prover: Prover, run: Run, devices: int, wanted: Mapping[str, int]) -> Iterator[Fix]:
    batch = wanted[BATCH] * wanted[ACCUMULATION] * devices
    for count_edits in _count_edits(prover, run, devices):
        if (moved := prover.after(count_edits, run)) is None:
            continue
        factors = wanted
        if moved.plan.effective_batch_size.value == batch:  # a formula or the framework has kept it
            size, accumulation = moved.plan.per_device_batch_size, moved.plan.gradient_accumulation_steps
            factors = {BATCH: size.value or 0, ACCUMULATION: accumulation.value or 0}
        title = (
            f"Keep batch {number(batch)} on {counted(devices, 'GPU')}: "
            f"{number(factors[BATCH])} × {number(factors[ACCUMULATION])} × {devices}"
        )
        values = changed_values(run, factors, moved)
        promised = {run.keys.get(name, name): value for name, value in factors.items() if run.argument(name)}
        numbers = {"devices": devices, "effective_batch_size": batch}
        ways = argument_edits(run, values, prover.files)
        for in_arguments, in_config in product(ways, config_edits(run, factors, prover.files)):
            edits = tuple(dict.fromkeys((*count_edits, *in_arguments, *in_config)))
            yield Fix(title, edits, values={**promised, **values}, numbers=numbers)


def _count_edits(prover: Prover, run: Run, devices: int) -> list[Edits]:
    """Only where no command is in sight does a comment stand for the count."""
    launch = run.declaration.launch
    if mesh := _fixed_mesh(run):
        raise UnprovenError(f"{mesh} fixes the number of processes.")
    comment = (Edit(run.comments["devices"], str(devices)),) if "devices" in run.comments else ()
    in_code = visible_in_code_edits(run.declaration.environment, devices, prover.files)
    if in_code and not (launch and launch.workers.parallel == "ddp"):
        return [(*in_code, *comment)]
    if launch is None:
        return [set_fact(prover, run, "devices", str(devices)).edits]
    ways = [(*edits, *comment) for edits in device_count_edits(launch, devices, prover.files)]
    if not ways:
        raise UnprovenError(f"The command's {device_setting(launch)} cannot be edited.")
    return narrowest_first(ways, run, prover.files)


def _fixed_mesh(run: Run) -> str | None:
    """accelerate raises unless the sizes of a device mesh multiply to the number of processes."""
    arguments, launch = run.declaration.arguments, run.declaration.launch
    tables = [
        arguments,
        options_of(arguments, "parallelism_config"),
        *([launch.launcher_options] if launch else []),
    ]
    sizes = (each for table in tables for each in table.given.values() if each.name.endswith(_MESH_SIZES))
    return next((size.name for size in sizes if size.value.value not in (None, 1)), None)
