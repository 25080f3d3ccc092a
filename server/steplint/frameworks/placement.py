"""Where the model and the arguments put a run: on the CPU, split over GPUs, or sharded over processes."""

from collections.abc import Mapping
from dataclasses import replace

from steplint.frameworks.origins import Devices
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.declaration import Declaration
from steplint.model.launch import Workers
from steplint.model.value import Opaque, Value, derived, exact, unknown
from steplint.trainer.origins import Derived

SPREADING_MAPS = ("auto", "balanced", "balanced_low_0")
FIRST_DEVICE = (0, "cuda", "cuda:0")
OFF_DEVICE = ("cpu", "disk")
SPLIT_MARKS = ("model_parallel", "hf_device_map")  # attributes of a model that the Trainer looks at
CPU_SWITCHES = ("use_cpu", "no_cuda")
COUNT_ATTRIBUTE = "_n_gpu"  # private, but forums tell people to set it to 1
CPU_VARIABLE = "ACCELERATE_USE_CPU"
CUDA_VARIABLES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
OTHER_VARIABLES = (
    "ASCEND_RT_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "MLU_VISIBLE_DEVICES",
    "HABANA_VISIBLE_MODULES",
)


def environment_of(declaration: Declaration) -> dict[str, Value[str]]:
    """The code's own settings come after the command's, and so win."""
    return {**(declaration.launch.environment if declaration.launch else {}), **declaration.environment}


def as_arguments(values: Mapping[str, Value[object]]) -> Arguments:
    return Arguments({name: Argument(name, value, Syntax.KEYWORD) for name, value in values.items()})


def options_of(holder: Arguments, name: str) -> Arguments:
    """Of a config that is given as an object or as a mapping. A rare one, so `**kwargs` is not suspected."""
    argument = holder.given.get(name)
    if argument and not argument.nested and isinstance(argument.value.value, Opaque):
        return as_arguments(argument.value.value.keywords)
    return holder.section(name) if argument else Arguments()


def model_keywords(declaration: Declaration) -> Arguments:
    """What the model is loaded with."""
    if declaration.model and declaration.model.loader:
        return declaration.model.keywords
    given = declaration.trainer.keywords if declaration.trainer else Arguments()
    if isinstance(model := given.get("model").value, Opaque):
        return as_arguments(model.keywords)
    options = options_of(
        given if "model_init_kwargs" in given else declaration.arguments, "model_init_kwargs"
    )
    return replace(
        options, given={**(declaration.model.keywords.given if declaration.model else {}), **options.given}
    )


def one_process(declaration: Declaration, visible: Workers) -> Workers:
    """Without a distributed launch the Trainer gives every visible GPU a batch, unless one of these holds."""
    device_map = model_keywords(declaration).get("device_map")
    is_spread = _is_spread(device_map)
    if is_spread:
        why = Derived.BOTH(Devices.SPLIT_MODEL(), device_map.origin)
        return Workers(derived(1, why, device_map, span=device_map.span))
    if not (visible.count or declaration.launch) or (visible.count and visible.count.value == 1):
        return visible
    environment = environment_of(declaration)
    switches = as_arguments(environment).overridden_by(Arguments(declaration.arguments.given))
    for name in (*CPU_SWITCHES, CPU_VARIABLE):
        switch = switches.flag(name)
        if switch.value:
            return Workers(derived(1, Devices.ON_CPU(name), switch, span=switch.span))
        if not switch.known and visible.count:
            return Workers(unknown(Devices.MAY_BE_ON_CPU(name, switch.origin), switch.span))
    if visible.count and COUNT_ATTRIBUTE in declaration.arguments:
        return Workers(declaration.arguments.integer(COUNT_ATTRIBUTE))
    other = next((environment[name] for name in OTHER_VARIABLES if name in environment), None)
    if other and environment.keys().isdisjoint(CUDA_VARIABLES):
        return Workers(exact(1, Devices.NOT_CUDA(), other.span))
    marks = declaration.model.attributes if declaration.model else Arguments()
    if visible.count and (mark := next((marks.given[name] for name in SPLIT_MARKS if name in marks), None)):
        return Workers(unknown(Devices.MARKED_SPLIT(mark.name), mark.span))
    if is_spread is None and visible.count:
        return Workers(unknown(Devices.MAY_BE_SPLIT(device_map.origin), device_map.span))
    return visible


def sharded_at_load(declaration: Declaration) -> Workers | Value[int] | None:
    """The workers where `from_pretrained` settles them, or else how many processes it has share a batch."""
    keywords = Arguments(model_keywords(declaration).given)
    mesh, config = keywords.get("device_mesh"), options_of(keywords, "distributed_config")
    if not keywords.is_unset("device_mesh"):
        return unknown(Devices.OWN_MESH("device_mesh"), mesh.span)
    options = config if config.given or config.hidden else keywords
    if (stages := options.integer("pp_size")).value not in (None, 1) or not stages.known:
        return unknown(Devices.OWN_MESH("distributed_config"), stages.span)
    if not options.is_unset("tp_size"):
        return options.integer("tp_size")
    if options.is_unset("tp_plan"):
        return None
    # The plan takes all the processes that the other sizes leave.
    plan, shards, replicas = (
        options.get("tp_plan"),
        options.integer("fsdp_size"),
        options.integer("dp_replicate_size"),
    )
    count = (shards.value or 1) * (replicas.value or 1)
    return Workers(derived(count, Devices.TENSOR_PLAN(), plan, shards, replicas, span=plan.span), "ddp")


def _is_spread(device_map: Value[object]) -> bool | None:
    """None where only the run will tell, as with "sequential", which fills the first GPU first."""
    given = device_map.value
    if given in SPREADING_MAPS or given is None:
        return given is not None if device_map.known else None
    places = list(given.values()) if isinstance(given, dict) else [given]
    if given == "sequential" or not all(isinstance(place, int | str) for place in places):
        return None
    # A model on one GPU other than the first counts as split too.
    return any(place not in (*FIRST_DEVICE, *OFF_DEVICE) for place in places)
