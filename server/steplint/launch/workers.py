"""How many workers each launcher starts."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace

from steplint.configs.loading import load_config
from steplint.launch.locations import locate
from steplint.launch.options import OPTIONS
from steplint.launch.origins import LaunchOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.files import Files, Unreadable
from steplint.model.launch import Workers
from steplint.model.value import Value, derived, exact, unknown
from steplint.text.span import Span

Environment = Mapping[str, Value[str]]

_NPUS = "ASCEND_RT_VISIBLE_DEVICES"
VISIBLE = ("CUDA_VISIBLE_DEVICES", _NPUS, "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
_DISTRIBUTING = ("multi_gpu", "use_fsdp", "use_deepspeed", "use_megatron_lm", "tpu")
# With these, the launcher leaves the count to something else.
_DELEGATING = ("tpu", "tpu_cluster", "mpirun_hostfile", "autotuning", "elastic_training", "max_elastic_nodes")
_NARROWING = ("include", "exclude", "num_nodes")
_SECTIONS = ("parallelism_config", "deepspeed_config", "megatron_lm_config", "mpirun_config")


def launcher_options(
    launcher: str, flags: Arguments, environment: Environment, directory: str, files: Files
) -> Arguments:
    """accelerate's flags lie over its config, whose sections' keys are flags too."""
    flags = OPTIONS[launcher].spelt_out(flags) if launcher in OPTIONS else flags
    path = _accelerate_config(flags, environment, directory, files) if launcher == "accelerate" else None
    if path is None:
        return flags
    if path.value is None:
        return Arguments(hidden=path).overridden_by(flags)
    root = load_config(path.value, files, "json" if path.value.endswith(".json") else "pyyaml")
    config = Arguments({"": root}).section("")
    for section in _SECTIONS:
        config = replace(config, given={**config.section(section).given, **config.given})
    return config.overridden_by(flags)


def accelerate_workers(flags: Arguments, environment: Environment, directory: str, files: Files) -> Workers:
    """For a command that hands these flags to `accelerate launch`."""
    options = launcher_options("accelerate", flags, environment, directory, files)
    return workers_of("accelerate", options, environment, directory, files)


def workers_of(
    launcher: str, options: Arguments, environment: Environment, directory: str, files: Files
) -> Workers:
    visible = visible_devices(environment)
    if launcher in OPTIONS and (doubt := _doubt(launcher, options)):
        return _distributed(doubt)
    if launcher == "torchrun":
        return _distributed(_torchrun(options, environment, visible))
    if launcher == "accelerate":
        return _accelerate(options, environment, directory, files)
    if launcher == "deepspeed":
        return _distributed(_deepspeed(options, visible, directory, files))
    if options.hidden:
        return Workers(unknown(LaunchOrigin.UNKNOWN_LAUNCHER(), options.hidden.span), "ddp")
    if launcher == "python" and (rank := environment.get("LOCAL_RANK")) and rank.value != "-1":
        return _distributed(world_size(environment) or unknown(LaunchOrigin.OPTION("LOCAL_RANK"), rank.span))
    allotted = environment.get("SLURM_GPUS_ON_NODE")
    count = _one_process(environment, visible) if launcher else visible
    return Workers(count, "dp", several_likely=not visible and bool(allotted and allotted.value != "1"))


def world_size(environment: Environment) -> Value[int] | None:
    """What a script that sets up its workers by hand tells them."""
    size = environment.get("WORLD_SIZE")
    given = {"WORLD_SIZE": Argument("", size, Syntax.ASSIGNMENT)} if size else {}
    return _positive(Arguments(given), "WORLD_SIZE") if given else None


def _doubt(launcher: str, options: Arguments) -> Value[int] | None:
    """Why none of the options settles the count."""
    flags = {name: flag for name, flag in options.given.items() if flag.syntax is Syntax.FLAG}
    if unlisted := OPTIONS[launcher].unlisted(Arguments(flags)):
        return unknown(LaunchOrigin.UNLISTED_OPTION(unlisted.name), unlisted.key)
    found = [name for name in _DELEGATING if name in options and options.get(name).value not in (False, "")]
    found += [name for name in ("distributed_type",) if options.get(name).value in ("XLA", "TPU")]
    found += [name for name in ("compute_environment",) if options.get(name).value == "AMAZON_SAGEMAKER"]
    return unknown(LaunchOrigin.OPTION(found[0]), options.given[found[0]].key) if found else None


def _one_process(environment: Environment, visible: Value[int] | None) -> Value[int] | None:
    """The Trainer spreads a batch over GPUs, but not over NPUs or CPUs."""
    if (cpu := environment.get("ACCELERATE_USE_CPU")) and str(cpu.value).lower() not in ("false", "0"):
        return derived(1, cpu.origin, cpu, span=cpu.span)
    if _NPUS not in environment or not visible or visible.value == 1:
        return visible
    if VISIBLE[0] in environment:
        return unknown(LaunchOrigin.OPTION(_NPUS), visible.span)
    return exact(1, LaunchOrigin.ONE_NPU(), visible.span)


def visible_devices(environment: Environment) -> Value[int] | None:
    name = next((name for name in VISIBLE if name in environment), None)
    return _listed(environment[name]) if name else None


def _listed(devices: Value[str]) -> Value[int]:
    """CUDA stops at the first entry that names no device; with none, the CPU is the one device."""
    names = [name.strip() for name in (devices.value or "").split(",")]
    count = [bool(re.fullmatch(r"\d+|(GPU|MIG)-\S+", name)) for name in [*names, ""]].index(False)
    return derived(max(count, 1), devices.origin, devices, span=devices.span)


def _distributed(count: Value[int], per_replica: Value[int] | None = None) -> Workers:
    return Workers(count, "ddp", not count.known, per_replica)


def _positive(options: Arguments, name: str, default: int = 1) -> Value[int]:
    count = options.integer(name, default)
    return (
        count
        if not count.known or (count.value or 0) > 0
        else unknown(LaunchOrigin.NOT_A_COUNT(name), count.span)
    )


def _across_nodes(nodes: Value[int], per_node: Value[int]) -> Value[int]:
    if nodes.value == 1:
        return per_node
    origin = LaunchOrigin.NODES(nodes.value or 0, per_node.value, per_node.origin)
    return derived((nodes.value or 0) * (per_node.value or 0), origin, per_node, nodes, span=per_node.span)


def _every_gpu(launcher: str, visible: Value[int] | None) -> Value[int]:
    return visible or unknown(LaunchOrigin.EVERY_GPU(launcher))


def _torchrun(options: Arguments, environment: Environment, visible: Value[int] | None) -> Value[int]:
    given = dict(options.given)
    for name in ("nproc_per_node", "nnodes"):  # torchrun takes its defaults from PET_ variables
        if preset := environment.get(f"PET_{name.upper()}"):
            given.setdefault(name, Argument(name, preset, Syntax.FLAG))
    options = replace(options, given=given)
    nodes, per_node = _positive(options, "nnodes"), _positive(options, "nproc_per_node")
    if same := re.fullmatch(r"([1-9]\d{0,5}):\1", str(options.get("nnodes").value)):
        nodes = options.get("nnodes").carrying(int(same[1]))
    if options.get("nproc_per_node").value in ("gpu", "auto", "xpu", "npu"):
        per_node = _every_gpu("torchrun", visible)
    elif "nproc_per_node" not in options and per_node.known:
        per_node = exact(1, LaunchOrigin.ONE_PROCESS("torchrun", "--nproc_per_node"))
    return _across_nodes(nodes, per_node)


def _accelerate_config(
    flags: Arguments, environment: Environment, directory: str, files: Files
) -> Value[str] | None:
    if "config_file" in flags:
        path = flags.text("config_file")
        return path.carrying(path.value and locate(path.value, directory, files))
    user = files.variable("HOME") or files.variable("USERPROFILE") or ""
    cache = files.variable("XDG_CACHE_HOME") or os.path.join(user, ".cache")
    home = environment["HF_HOME"].value if "HF_HOME" in environment else files.variable("HF_HOME")
    folder = os.path.join(directory, home or os.path.join(cache, "huggingface"))
    default = os.path.normpath(os.path.join(folder, "accelerate", "default_config.yaml"))
    if "cpu" in flags or not files.is_file(default):
        return None
    return exact(default, LaunchOrigin.DEFAULT_CONFIG())


def _accelerate(options: Arguments, environment: Environment, directory: str, files: Files) -> Workers:
    gpus, kind, visible = (
        options.get("gpu_ids"),
        options.get("distributed_type"),
        visible_devices(environment),
    )
    if "gpu_ids" in options and gpus.value not in ("all", None):
        visible = _listed(gpus.carrying(str(gpus.value)))
    asked = any(name in options for name in _DISTRIBUTING)
    is_alone = not asked and kind.value in (False, "NO", "no", "MULTI_CPU")  # whatever num_processes says
    if "cpu" in options or (is_alone and options.flag("use_cpu").value):
        return Workers(options.get("cpu" if "cpu" in options else "use_cpu").carrying(1))
    if is_alone:
        return Workers(_one_process(environment, visible))
    if "num_processes" not in options and not options.hidden:
        return _distributed(_every_gpu("accelerate launch", visible), _per_replica(options, asked))
    count, machines = _positive(options, "num_processes"), _positive(options, "num_machines")
    if not asked and kind.known and kind.value is None and 1 in (count.value, visible and visible.value):
        return Workers(
            _one_process(environment, visible)
        )  # with one process or one GPU, accelerate does not distribute
    if count.value and machines.value and count.value > machines.value:
        count = count.carrying(count.value - count.value % machines.value)  # each machine gets the same share
    uses_deepspeed = "use_deepspeed" in options or (not asked and kind.value == "DEEPSPEED")
    if uses_deepspeed and count.value and (machines.value or 0) > 1:
        count = _through_deepspeed(options, count, machines.value or 1, directory, files)
    return _distributed(count, _per_replica(options, asked))


def _through_deepspeed(
    options: Arguments, count: Value[int], machines: int, directory: str, files: Files
) -> Value[int]:
    """On several machines, accelerate leaves the hosts to DeepSpeed's launcher unless told `standard`."""
    if options.get("deepspeed_multinode_launcher").value == "standard":
        return count
    names = {
        "hostfile": "deepspeed_hostfile",
        "include": "deepspeed_inclusion_filter",
        "exclude": "deepspeed_exclusion_filter",
    }
    given = {name: options.given[own] for name, own in names.items() if own in options}
    if "hostfile" not in given:
        return unknown(LaunchOrigin.UNKNOWN_HOSTS(), count.span)
    if not given.keys() & {"include", "exclude"}:
        given["num_gpus"] = Argument("num_gpus", count.carrying((count.value or 0) // machines), Syntax.FLAG)
    return _deepspeed(Arguments(given), None, directory, files)


def _per_replica(options: Arguments, asked: bool) -> Value[int] | None:
    """How many processes work on the same batch. A strategy `asked` for by a flag voids the config's."""
    names = []
    if "use_parallelism_config" in options or (not asked and "parallelism_config" in options):
        names += [f"parallelism_config_{kind}_size" for kind in ("tp", "cp", "sp")]
    if "use_megatron_lm" in options or options.get("distributed_type").value == "MEGATRON_LM":
        names += [f"megatron_lm_{kind}" for kind in ("tp_degree", "pp_degree", "context_parallel_size")]
    sizes = [size for name in names if name in options and (size := _positive(options, name)).value != 1]
    if not sizes:
        return None
    product = math.prod(size.value or 1 for size in sizes)
    return derived(
        product, LaunchOrigin.SHARED(tuple(size.origin for size in sizes)), *sizes, span=sizes[0].span
    )


def _deepspeed(options: Arguments, visible: Value[int] | None, directory: str, files: Files) -> Value[int]:
    # -1 is DeepSpeed's way of leaving a count unset.
    given = {name: entry for name, entry in options.given.items() if entry.value.value != -1}
    options = replace(options, given=given)
    included = _slots(options.get("include"))
    if included and all(included.values()):
        return options.get("include").carrying(sum(map(len, included.values())))
    if "num_gpus" in options and ("num_nodes" in options or "hostfile" not in options):
        return _across_nodes(_positive(options, "num_nodes"), _positive(options, "num_gpus"))
    hosts = _hosts(options.get("hostfile"), directory, files)
    if hosts.value is None or not all(options.get(name).known for name in _NARROWING):
        return unknown(LaunchOrigin.UNKNOWN_HOSTS(), hosts.span)
    counts = _narrowed(hosts.value, options)[: options.integer("num_nodes").value]
    if "num_gpus" in options:
        return _across_nodes(hosts.carrying(len(counts) or 1), _positive(options, "num_gpus"))
    if not hosts.value:  # CUDA_VISIBLE_DEVICES counts only where no option says which GPUs to use
        return _every_gpu("deepspeed", None if any(name in options for name in _NARROWING) else visible)
    return (
        hosts.carrying(sum(counts)) if sum(counts) > 0 else unknown(LaunchOrigin.UNKNOWN_HOSTS(), hosts.span)
    )


def _slots(selection: Value[object]) -> dict[str, set[str]]:
    """`host-1@host-2:0,2`; a host with no slots listed stands for all of its own."""
    parts = (part.partition(":") for part in str(selection.value or "").split("@"))
    return {host: set(filter(None, slots.split(","))) for host, _, slots in parts if host}


def _narrowed(hosts: dict[str, int], options: Arguments) -> list[int]:
    """The number of slots that are left on each host that is left."""
    if included := _slots(options.get("include")):
        return [len(slots) or hosts.get(host, 0) for host, slots in included.items()]
    excluded = _slots(options.get("exclude"))
    return [count - len(excluded.get(host, ())) for host, count in hosts.items() if excluded.get(host, True)]


def _hosts(hostfile: Value[object], directory: str, files: Files) -> Value[dict[str, int]]:
    """The slots of each host. An empty name or /dev/null means the local machine."""
    if hostfile.known and hostfile.value in (None, "", "None", "none", "/dev/null"):
        return hostfile.carrying({})
    path = locate(str(hostfile.value), directory, files)
    document = files.read(path) if hostfile.known else None
    if document is None or isinstance(document, Unreadable):
        return unknown(LaunchOrigin.UNKNOWN_HOSTS(), hostfile.span)
    lines = re.findall(r"^[ \t]*([^#\s]+)[ \t]+slots=(\d{1,6})", document.source().text, re.MULTILINE)
    return exact(
        {host: int(slots) for host, slots in lines},
        LaunchOrigin.SLOTS(os.path.basename(path)),
        Span.start_of(path),
    )
