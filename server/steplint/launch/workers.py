"""How many workers each launcher starts."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import replace

from steplint.configs.loading import load_config
from steplint.launch.locations import locate
from steplint.launch.origins import LaunchOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.files import Files, Unreadable
from steplint.model.launch import Workers
from steplint.model.value import Value, derived, exact, unknown
from steplint.text.span import Span

Environment = Mapping[str, Value[str]]

_VISIBLE = (
    "CUDA_VISIBLE_DEVICES",
    "ASCEND_RT_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
)
_DISTRIBUTING = ("multi_gpu", "use_fsdp", "use_deepspeed", "use_megatron_lm")
_DEEPSPEED_ALIASES = {"i": "include", "e": "exclude", "H": "hostfile", "num_accelerators": "num_gpus"}
_NARROWING = ("include", "exclude", "num_nodes")
_SECTIONS = ("parallelism_config", "deepspeed_config")


def launcher_options(
    launcher: str, flags: Arguments, environment: Environment, directory: str, files: Files
) -> Arguments:
    """accelerate's flags lie over its config, whose sections' keys are flags too."""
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


def workers_of(
    launcher: str, options: Arguments, environment: Environment, directory: str, files: Files
) -> Workers:
    visible = visible_devices(environment)
    if launcher == "torchrun":
        return _distributed(_torchrun(options, environment, visible))
    if launcher == "accelerate":
        return _accelerate(options, visible)
    if launcher == "deepspeed":
        return _distributed(_deepspeed(options, visible, directory, files))
    if options.hidden:
        return Workers(unknown(LaunchOrigin.UNKNOWN_LAUNCHER(), options.hidden.span), "ddp")
    allotted = environment.get("SLURM_GPUS_ON_NODE")
    return Workers(visible, "dp", several_likely=not visible and bool(allotted and allotted.value != "1"))


def visible_devices(environment: Environment) -> Value[int] | None:
    name = next((name for name in _VISIBLE if name in environment), None)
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
    for name, spelling in (("nproc_per_node", "nproc"), ("nnodes", "nnode")):
        # argparse accepts a flag's start, and torchrun takes its defaults from PET_ variables.
        if found := next(
            (given[flag] for flag in given if flag.startswith(spelling) and name.startswith(flag)), None
        ):
            given.setdefault(name, found)
        elif preset := environment.get(f"PET_{name.upper()}"):
            given[name] = Argument(name, preset, Syntax.FLAG)
    options = replace(options, given=given)
    nodes, per_node = _positive(options, "nnodes"), _positive(options, "nproc_per_node")
    if same := re.fullmatch(r"([1-9]\d{0,5}):\1", str(options.get("nnodes").value)):
        nodes = options.get("nnodes").carrying(int(same[1]))
    if options.get("nproc_per_node").value in ("gpu", "auto", "xpu"):
        per_node = _every_gpu("torchrun", visible)
    elif "nproc_per_node" not in options and per_node.known:
        per_node = exact(1, LaunchOrigin.ONE_PROCESS("torchrun", "--nproc_per_node"))
    return _across_nodes(nodes, per_node)


def _accelerate_config(
    flags: Arguments, environment: Environment, directory: str, files: Files
) -> Value[str] | None:
    # argparse takes `--config` for `--config_file`.
    if named := [
        name for name in flags.given if name.startswith("config") and "config_file".startswith(name)
    ]:
        path = flags.text(named[-1])
        return path.carrying(path.value and locate(path.value, directory, files))
    user = files.variable("HOME") or files.variable("USERPROFILE") or ""
    cache = files.variable("XDG_CACHE_HOME") or os.path.join(user, ".cache")
    home = environment["HF_HOME"].value if "HF_HOME" in environment else files.variable("HF_HOME")
    folder = os.path.join(directory, home or os.path.join(cache, "huggingface"))
    default = os.path.normpath(os.path.join(folder, "accelerate", "default_config.yaml"))
    if "cpu" in flags or not files.is_file(default):
        return None
    return exact(default, LaunchOrigin.DEFAULT_CONFIG())


def _accelerate(options: Arguments, visible: Value[int] | None) -> Workers:
    gpus = options.get("gpu_ids")
    if "gpu_ids" in options and gpus.value not in ("all", None):
        visible = _listed(gpus.carrying(str(gpus.value)))
    kind = options.get("distributed_type")
    if "cpu" in options:
        return Workers(options.get("cpu").carrying(1))
    asked = any(name in options for name in _DISTRIBUTING)
    if not asked and kind.value in (False, "NO", "no", "MULTI_CPU"):
        return Workers(visible)  # one process, whatever num_processes says
    if "num_processes" not in options and not options.hidden:
        return _distributed(_every_gpu("accelerate launch", visible), _per_replica(options))
    count, machines = _positive(options, "num_processes"), _positive(options, "num_machines")
    if not asked and kind.known and kind.value is None and 1 in (count.value, visible and visible.value):
        return Workers(visible)  # with one process or one GPU, accelerate does not distribute
    if count.value and machines.value and count.value > machines.value:
        count = count.carrying(count.value - count.value % machines.value)  # each machine gets the same share
    return _distributed(count, _per_replica(options))


def _per_replica(options: Arguments) -> Value[int] | None:
    """How many processes work on the same batch."""
    names = [name for kind in ("tp", "cp", "sp") if (name := f"parallelism_config_{kind}_size") in options]
    sizes = [size for name in names if (size := _positive(options, name)).value != 1]
    if not sizes:
        return None
    product = math.prod(size.value or 1 for size in sizes)
    return derived(
        product, LaunchOrigin.SHARED(tuple(size.origin for size in sizes)), *sizes, span=sizes[0].span
    )


def _deepspeed(options: Arguments, visible: Value[int] | None, directory: str, files: Files) -> Value[int]:
    # -1 is DeepSpeed's way of leaving a count unset.
    given = {_DEEPSPEED_ALIASES.get(name, name): entry for name, entry in options.given.items()}
    options = replace(
        options, given={name: entry for name, entry in given.items() if entry.value.value != -1}
    )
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
