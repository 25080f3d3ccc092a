"""Reads how a run takes a step: its batch, precision, optimizer, loss and sharding."""

from steplint.memory.origins import MemoryOrigin, UnmodelledError, need
from steplint.memory.setup import Loss, Optimizer, Sharding, Step
from steplint.memory.states import OPTIMIZERS
from steplint.model.arguments import Arguments
from steplint.model.declaration import Model
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Value
from steplint.model.workload import Workload
from steplint.python.origins import PythonOrigin

FUSED_BY_DEFAULT = Release(4, 54, 0)
TRL_CHUNKS_TOKENS = Release(1, 6, 0)
TRL_TILES_LOGITS = Release(1, 15, 0)

_ASKS_FOR_GPU = [PythonOrigin.RESULT(f"torch.cuda.{name}") for name in ("is_available", "is_bf16_supported")]
_FSDP_STAGES = {"no_shard": 0, "shard_grad_op": 2}


def since(run: Run, library: str, first: Release) -> bool:
    release = run.facts.versions.get(library)
    return release is not None and release.value is not None and release.value >= first


def is_mixed(run: Run, arguments: Arguments) -> bool:
    launch = run.declaration.launch
    launched = launch and launch.launcher_options.text("mixed_precision").value in ("bf16", "fp16")
    flags = (_follows_gpu(arguments.get(name)) or need(arguments.flag(name)) for name in ("bf16", "fp16"))
    return bool(launched) or any(flags)


def _follows_gpu(flag: Value[object]) -> bool:
    """Axolotl's "auto", or code that asks torch. On a GPU, either ends in mixed precision."""
    return flag.value == "auto" or flag.origin in _ASKS_FOR_GPU


def optimizer_of(run: Run, arguments: Arguments) -> Optimizer:
    trainer = run.declaration.trainer
    for name in ("optimizers", "optimizer_cls_and_kwargs"):
        if trainer and name in trainer.keywords and trainer.keywords.get(name).value != [None, None]:
            raise UnmodelledError(MemoryOrigin.SETTING("an optimizer that the code builds"), trainer.span)
    default = "adamw_torch_fused" if since(run, "transformers", FUSED_BY_DEFAULT) else "adamw_torch"
    given = arguments.text("optim", default)
    if not (optimizer := OPTIMIZERS.get(need(given) or default)):
        raise UnmodelledError(MemoryOrigin.CHOICE("the optimizer", given.value), given.span)
    return optimizer


def sharding_of(run: Run, deepspeed: Arguments, arguments: Arguments) -> Sharding:
    launch, devices = run.declaration.launch, run.facts.devices
    options = launch.launcher_options if launch else Arguments()
    kind, sharding = str(options.text("distributed_type").value).upper(), Sharding(need(devices) or 1)
    if need(arguments.get("deepspeed")) or kind == "DEEPSPEED" or options.flag("use_deepspeed").value:
        sharding = _zero(sharding, deepspeed, options, arguments)
    elif (
        (fsdp := need(arguments.get("fsdp"))) not in (None, False, "", [], "false")
        or kind == "FSDP"
        or options.flag("use_fsdp").value
    ):
        config = (arguments if fsdp else options).get("fsdp_config").value
        entries = config if isinstance(config, dict) else {}
        if "offload" in str(fsdp) or any(value is True for key, value in entries.items() if "offload" in key):
            raise UnmodelledError(MemoryOrigin.SETTING("offloading the weights"), arguments.get("fsdp").span)
        words = f"{fsdp} {[*entries.values()]}".lower()
        sharding = sharding._replace(stage=next((n for name, n in _FSDP_STAGES.items() if name in words), 3))
    elif sharding.devices > 1 and run.facts.parallel == "dp":
        raise UnmodelledError(MemoryOrigin.SETTING("DataParallel"), devices.span)
    if sharding.stage and "devices" in devices.assumes:
        raise UnmodelledError(MemoryOrigin.NEEDS_DEVICES(), devices.span)
    return sharding


def _zero(sharding: Sharding, config: Arguments, options: Arguments, arguments: Arguments) -> Sharding:
    zero, made = config.section("zero_optimization"), options.section("deepspeed_config")
    made = arguments if "zero_stage" in arguments else made.overridden_by(options)

    def offloads(what: str) -> bool:
        devices = (zero.section(f"offload_{what}").text("device"), made.text(f"offload_{what}_device"))
        return any(device.value in ("cpu", "nvme") for device in devices)

    stage, span = (
        zero.integer("stage") if "stage" in zero else made.integer("zero_stage"),
        arguments.get("deepspeed").span,
    )
    if stage.value is None and "train_micro_batch_size_per_gpu" not in config:
        raise UnmodelledError(MemoryOrigin.NO_STAGE(), span)
    if offloads("param"):
        raise UnmodelledError(MemoryOrigin.SETTING("offloading the weights"), span)
    return Sharding(sharding.devices, stage.value or 0, True, offloads("optimizer"))


def step_of(run: Run, workload: Workload, model: Model, length: int, target: int, sharding: Sharding) -> Step:
    """Raises UnmodelledError."""
    arguments = workload.arguments
    if arguments.flag("use_cpu").value or arguments.flag("no_cuda").value:
        raise UnmodelledError(MemoryOrigin.ON_CPU())
    for name in ("torch_compile", "label_smoothing_factor"):
        if need(arguments.get(name)) not in (None, 0, "false", "False"):
            raise UnmodelledError(MemoryOrigin.SETTING(name), arguments.get(name).span)
    attention = need(model.keywords.text("attn_implementation")) or "sdpa"
    return Step(
        need(run.plan.per_device_batch_size) or 1,
        length,
        target,
        accumulates=run.plan.gradient_accumulation_steps.value != 1,
        autocast=is_mixed(run, arguments) and not sharding.deepspeed,
        checkpointing=_checkpointing(model, arguments),
        attention="flash" if "flash" in attention else "eager" if attention == "eager" else "sdpa",
        loss=_loss(run, arguments),
        optimizer=optimizer_of(run, arguments),
        sharding=sharding,
    )


def _checkpointing(model: Model, arguments: Arguments) -> bool:
    if need(arguments.flag("gradient_checkpointing")):
        return True
    if model.checkpointing:
        return bool(need(model.checkpointing))
    is_quantised = any(name in model.keywords for name in ("quantization_config", "load_in_4bit"))
    return bool(
        model.kbit and is_quantised and need(model.kbit.keywords.flag("use_gradient_checkpointing", True))
    )


def _loss(run: Run, arguments: Arguments) -> Loss:
    if run.framework != "trl":
        return Loss.MODEL
    if since(run, "trl", TRL_TILES_LOGITS):
        return Loss.TILED
    default = "chunked_nll" if since(run, "trl", TRL_CHUNKS_TOKENS) else "nll"
    return Loss.CHUNKED if (need(arguments.text("loss_type")) or default) == "chunked_nll" else Loss.MODEL
