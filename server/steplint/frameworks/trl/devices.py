"""The devices of TRL's command, and of a model that its trainers load."""

from dataclasses import replace

from steplint.frameworks.placement import as_arguments, environment_of, model_keywords
from steplint.frameworks.trl.origins import TrlOrigin
from steplint.frameworks.workers import handed_to_accelerate, handed_to_torchrun
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration, Model
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.release import Release
from steplint.model.value import Value, derived, exact, unknown
from steplint.trainer.releases import at_least

# From which release each trainer loads a model that it is given by name with device_map="auto".
SPREADS_MODEL = {
    **dict.fromkeys(("SFT", "DPO", "GRPO", "Reward"), Release(0, 26, 0)),
    "RLOO": Release(0, 27, 0),
    **dict.fromkeys(("KTO", "Distillation"), Release(1, 14, 0)),
}
REFUSES_DATA_PARALLEL = {
    **dict.fromkeys(("SFT", "DPO", "GRPO", "RLOO", "KTO", "Distillation"), Release(1, 15, 0)),
    "Reward": Release(1, 20, 0),
}
PRESET_PROCESSES = {
    "single_gpu": 1,
    **dict.fromkeys(("multi_gpu", "fsdp1", "fsdp2", "zero1", "zero2", "zero3"), 8),
}
CONFIG, PER_NODE = "accelerate_config", "nproc_per_node"


def command_workers(arguments: Arguments, launch: Launch, files: Files) -> Workers:
    """`trl sft` hands the flags and keys that it does not know to torchrun, or to accelerate."""
    if PER_NODE in arguments or "nnodes" in arguments:
        every_gpu = as_arguments({PER_NODE: exact("gpu", TrlOrigin.EVERY_GPU(), launch.span)})
        return handed_to_torchrun(every_gpu.overridden_by(Arguments(arguments.given)), launch, files)
    config, given = arguments.text(CONFIG), dict(arguments.given)
    if config.value in PRESET_PROCESSES:
        preset = exact(PRESET_PROCESSES[config.value], TrlOrigin.PRESET(config.value), config.span)
        return Workers(arguments.integer("num_processes") if "num_processes" in given else preset, "ddp")
    if CONFIG in given:
        given["config_file"] = given[CONFIG]
    return handed_to_accelerate(Arguments(given), launch, files)


def with_device_map(declaration: Declaration, method: str, trl: Value[Release]) -> Declaration:
    """With the device_map that the trainer adds, where one process is known to load the model."""
    trainer, launch = declaration.trainer, declaration.launch
    is_one_process = (
        launch.workers.parallel == "dp" if launch else "CUDA_VISIBLE_DEVICES" in environment_of(declaration)
    )
    if not (trainer and is_one_process and at_least(trl, SPREADS_MODEL["SFT"])):
        return declaration
    name, keywords = trainer.keywords.get("model"), model_keywords(declaration)
    is_named = isinstance(name.value, str) or (declaration.model and not declaration.model.loader)
    if "device_map" in keywords or keywords.hidden or not (is_named or not (name.known or declaration.model)):
        return declaration
    device_map: Value[object] = unknown(TrlOrigin.MAY_LOAD_SPREAD(), name.span)
    if is_named and method in SPREADS_MODEL and at_least(trl, SPREADS_MODEL[method]):
        device_map = derived("auto", TrlOrigin.LOADS_SPREAD(), trl, span=name.span)
    model = declaration.model or Model(None, trainer.keywords.text("model"), keywords, trainer.span)
    added = as_arguments({"device_map": device_map}).overridden_by(model.keywords)
    return replace(declaration, model=replace(model, keywords=added))
