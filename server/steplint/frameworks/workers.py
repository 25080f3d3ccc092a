"""How many data-parallel workers a Trainer gets, from its launch and its code."""

import math
from collections.abc import Mapping
from dataclasses import replace

from steplint.frameworks import deepspeed
from steplint.frameworks.origins import Devices, FrameworkOrigin
from steplint.launch.workers import visible_devices
from steplint.model.arguments import Argument, ArgumentOrigin, Arguments, Syntax
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.launch import Workers
from steplint.model.origin import DEFAULT, Origin
from steplint.model.spec import RunSpec
from steplint.model.value import Opaque, Value, derived, exact, unknown
from steplint.trainer.values import blamed

SPREADING_MAPS = ("auto", "balanced", "balanced_low_0")
FIRST_DEVICE = (0, "cuda", "cuda:0")
SHARING_SIZES = ("tp_size", "cp_size", "sp_size")


def trainer_workers(declaration: Declaration, files: Files) -> Workers:
    workers = declaration.launch.workers if declaration.launch else Workers()
    if workers.parallel == "dp":
        workers = _one_process(declaration, workers)
    if workers.count is None and is_sharded(declaration):
        workers = replace(workers, parallel="ddp", several_likely=True)
    return shared_by(workers, _replica_size(declaration, files) or workers.per_replica)


def is_sharded(declaration: Declaration) -> bool:
    """Whether DeepSpeed or FSDP is asked for, which few people use on one device."""
    values = (declaration.arguments.get(name).value for name in ("deepspeed", "fsdp"))
    return any(value and value != "false" for value in values)


def visible_gpus(declaration: Declaration) -> Value[int] | None:
    """The code's own setting comes after the command's, and so wins."""
    launched = declaration.launch.environment if declaration.launch else {}
    environment = {**launched, **declaration.environment}
    return visible_devices(environment) if "CUDA_VISIBLE_DEVICES" in environment else None


def every_gpu(declaration: Declaration) -> Workers:
    """For a command that starts a process on each GPU that it sees."""
    return Workers(visible_gpus(declaration), "ddp", several_likely=True)


def torchrun_workers(
    environment: Mapping[str, Value[str]], per_node: Value[int] | None = None
) -> Workers | None:
    """For a command that passes NNODES and NPROC_PER_NODE on to torchrun; None if neither is set."""
    if "NNODES" not in environment and "NPROC_PER_NODE" not in environment:
        return None
    variables = Arguments({name: Argument(name, value, Syntax.FLAG) for name, value in environment.items()})
    nodes, each = variables.integer("NNODES", 1), variables.integer("NPROC_PER_NODE", 1)
    if per_node and "NPROC_PER_NODE" not in environment:
        each = per_node
    origin = (
        Devices.VARIABLE("NPROC_PER_NODE", each.value) if "NPROC_PER_NODE" in environment else each.origin
    )
    if "NNODES" in environment:
        origin = Devices.PRODUCT(origin, Devices.VARIABLE("NNODES", nodes.value))
    return Workers(product(each, nodes, origin=origin), "ddp", several_likely=True)


def flagged_workers(flags: Arguments) -> Workers | None:
    """For a command that hands its flags on to accelerate or torchrun; None if they give no count."""
    if "num_processes" in flags:
        return Workers(flags.integer("num_processes"), "ddp", several_likely=True)
    if "nproc_per_node" not in flags and flags.get("launcher").value != "torchrun":
        return None
    sizes = flags.integer("nproc_per_node", 1), flags.integer("nnodes", 1)
    return Workers(product(*sizes, origin=Devices.PRODUCT("--nproc_per_node", "--nnodes")), "ddp", True)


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


def _one_process(declaration: Declaration, launched: Workers) -> Workers:
    """Without a distributed launch, the Trainer gives every visible GPU a batch."""
    device_map = _model_keyword(declaration, "device_map")
    if device_map and _is_spread(device_map.value):
        return Workers(derived(1, Devices.SPLIT_MODEL(), device_map, span=device_map.span))
    if "CUDA_VISIBLE_DEVICES" in declaration.environment:
        return replace(launched, count=visible_gpus(declaration))
    return launched


def _is_spread(device_map: object) -> bool:
    if not isinstance(device_map, dict):
        return device_map in SPREADING_MAPS
    places = list(device_map.values())
    if not all(isinstance(place, int | str) for place in places):
        return False
    # A model on one GPU other than the first counts as split too.
    return any(place not in (*FIRST_DEVICE, "cpu", "disk") for place in places)


def sequence_parallel_size(declaration: Declaration) -> Value[int]:
    """Of DeepSpeed's sequence parallelism, as the arguments or accelerate set it up."""
    config = declaration.arguments.get("parallelism_config").value
    if isinstance(config, Opaque) and "sp_size" in config.keywords:
        return _whole(config.keywords["sp_size"])
    options = declaration.launch.launcher_options if declaration.launch else Arguments()
    name = "parallelism_config_sp_size"
    return options.integer(name) if name in options else exact(1, DEFAULT)


def _model_keyword(declaration: Declaration, name: str) -> Value[object] | None:
    if not declaration.trainer:
        return None
    model = declaration.trainer.keywords.get("model").value
    if isinstance(model, Opaque):
        return model.keywords.get(name)
    options = declaration.arguments.section("model_init_kwargs")
    return options.get(name) if name in options else None


def _replica_size(declaration: Declaration, files: Files) -> Value[int] | None:
    """Tensor, context and sequence parallelism, where the arguments or the model ask for them."""
    arguments = declaration.arguments
    config = arguments.get("parallelism_config").value
    if isinstance(config, Opaque):
        return product(*(_whole(config.keywords[name]) for name in SHARING_SIZES if name in config.keywords))
    if (size := _model_keyword(declaration, "tp_size")) and size.value:
        return _whole(size)
    if "tp_size" in arguments and arguments.integer("tp_size").value != 0:
        return arguments.integer("tp_size")
    tensor_parallel = deepspeed.config(declaration, files).section("tensor_parallel")
    if tensor_parallel.integer("autotp_size").value:
        return tensor_parallel.integer("autotp_size")
    return None


def _whole(size: Value[object]) -> Value[int]:
    if isinstance(size.value, int):
        return size.carrying(size.value)
    if size.known and size.value is None:
        return exact(1, size.origin)
    return unknown(ArgumentOrigin.AT_RUN_TIME("the degree of parallelism"), size.span)
