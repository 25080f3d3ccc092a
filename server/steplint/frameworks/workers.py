"""How many data-parallel workers a Trainer gets, from its launch and its code."""

import math
from collections.abc import Mapping
from dataclasses import replace

from steplint.frameworks import deepspeed
from steplint.frameworks.origins import Devices, FrameworkOrigin
from steplint.frameworks.placement import (
    as_arguments,
    environment_of,
    one_process,
    options_of,
    sharded_at_load,
)
from steplint.launch.workers import accelerate_workers, visible_devices, workers_of
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.origin import DEFAULT, Origin
from steplint.model.spec import RunSpec
from steplint.model.value import Value, derived, exact, unknown
from steplint.trainer.values import blamed

SHARING_SIZES = ("tp_size", "cp_size", "sp_size")
# The launchers' options that bear on the count, which a framework's command has among its own flags.
ACCELERATE_OPTIONS = (
    *("config_file", "num_processes", "num_machines", "gpu_ids", "cpu", "tpu", "multi_gpu"),
    *("use_fsdp", "use_deepspeed", "use_megatron_lm", "use_parallelism_config"),
    *(f"parallelism_config_{size}" for size in SHARING_SIZES),
)
TORCHRUN_OPTIONS = ("nproc_per_node", "nnodes")


def trainer_workers(declaration: Declaration, files: Files) -> Workers:
    workers = declaration.launch.workers if declaration.launch else Workers()
    sharded = sharded_at_load(declaration)
    if isinstance(sharded, Workers):
        return sharded
    if workers.parallel == "dp":
        if "CUDA_VISIBLE_DEVICES" in declaration.environment:
            workers = replace(workers, count=visible_gpus(declaration))
        workers = one_process(declaration, workers)
    if workers.count is None and is_sharded(declaration):
        workers = replace(workers, parallel="ddp", several_likely=True)
    return shared_by(workers, sharded or _replica_size(declaration, files) or workers.per_replica)


def is_sharded(declaration: Declaration) -> bool:
    """Whether DeepSpeed or FSDP is asked for, which few people use on one device."""
    values = (declaration.arguments.get(name).value for name in ("deepspeed", "fsdp"))
    return any(value and value != "false" for value in values)


def visible_gpus(declaration: Declaration) -> Value[int] | None:
    return visible_devices(environment_of(declaration))


def every_gpu(declaration: Declaration) -> Workers:
    """For a command that starts a process on each GPU that it sees."""
    return Workers(visible_gpus(declaration), "ddp", several_likely=True)


def torchrun_workers(
    environment: Mapping[str, Value[str]], per_node: Value[int] | None = None
) -> Workers | None:
    """For a command that passes NNODES and NPROC_PER_NODE on to torchrun; None if neither is set."""
    if "NNODES" not in environment and "NPROC_PER_NODE" not in environment:
        return None
    variables = as_arguments(environment)
    nodes, each = variables.integer("NNODES", 1), variables.integer("NPROC_PER_NODE", 1)
    if per_node and "NPROC_PER_NODE" not in environment:
        each = per_node
    origin = (
        Devices.VARIABLE("NPROC_PER_NODE", each.value) if "NPROC_PER_NODE" in environment else each.origin
    )
    if "NNODES" in environment:
        origin = Devices.PRODUCT(origin, Devices.VARIABLE("NNODES", nodes.value))
    return Workers(product(each, nodes, origin=origin), "ddp", several_likely=True)


def handed_to_accelerate(flags: Arguments, launch: Launch, files: Files) -> Workers:
    """For a command that starts `accelerate launch`, whose default config then holds."""
    own = Arguments({name: flags.given[name] for name in ACCELERATE_OPTIONS if name in flags})
    workers = accelerate_workers(own, launch.environment, launch.directory, files)
    return replace(workers, several_likely=workers.several_likely or workers.parallel == "ddp")


def handed_to_torchrun(flags: Arguments, launch: Launch, files: Files) -> Workers:
    own = Arguments({name: flags.given[name] for name in TORCHRUN_OPTIONS if name in flags})
    return workers_of("torchrun", own, launch.environment, launch.directory, files)


def processes_of(spec: RunSpec) -> Value[int]:
    return (
        spec.devices if spec.parallel == "ddp" or spec.devices.value == 1 else exact(1, Devices.ONE_PROCESS())
    )


def shared_by(workers: Workers, size: Value[int] | None) -> Workers:
    """Processes that split a model or a sequence among them work on one batch."""
    count = workers.count
    if size is None or size.value == 1 or (size.known and size.value is None):
        return replace(workers, per_replica=None)
    if count is None:
        return Workers(None, "ddp", several_likely=True)
    if count.value is None or size.value is None:
        return Workers(blamed(count.origin, count, size), "ddp", several_likely=True)
    if size.value < 1 or count.value % size.value:
        return Workers(unknown(Devices.UNEVEN_GROUPS(count.value, size.value), size.span), "ddp")
    origin = Devices.GROUPS(count.value, count.origin, size.value)
    return Workers(derived(count.value // size.value, origin, count, size, span=count.span), "ddp")


def product(*sizes: Value[int], origin: Origin = DEFAULT) -> Value[int]:
    span = next((size.span for size in sizes if size.span), None)
    if any(size.value is not None and size.value < 1 for size in sizes):
        return unknown(FrameworkOrigin.NOT_POSITIVE(("a number of processes",)), span)
    return derived(math.prod(size.value or 1 for size in sizes), origin, *sizes, span=span)


def sequence_parallel_size(declaration: Declaration) -> Value[int]:
    """Of DeepSpeed's sequence parallelism, as the arguments or accelerate set it up."""
    if "sp_size" in (config := options_of(declaration.arguments, "parallelism_config")):
        return product(config.integer("sp_size"))
    options = declaration.launch.launcher_options if declaration.launch else Arguments()
    name = "parallelism_config_sp_size"
    return options.integer(name) if name in options else exact(1, DEFAULT)


def _replica_size(declaration: Declaration, files: Files) -> Value[int] | None:
    """Tensor, context and sequence parallelism, where the arguments ask for them."""
    arguments = declaration.arguments
    config = options_of(arguments, "parallelism_config")
    if config.given or config.hidden:
        return product(*(config.integer(name) for name in SHARING_SIZES))
    variables = as_arguments(environment_of(declaration))
    if variables.flag("ACCELERATE_USE_PARALLELISM_CONFIG").value:
        return product(
            *(variables.integer(f"PARALLELISM_CONFIG_{name.upper()}", 1) for name in SHARING_SIZES)
        )
    if "tp_size" in arguments and arguments.integer("tp_size").value != 0:
        return arguments.integer("tp_size")
    tensor_parallel = deepspeed.config(declaration, files).section("tensor_parallel")
    if tensor_parallel.integer("autotp_size").value:
        return tensor_parallel.integer("autotp_size")
    return None
