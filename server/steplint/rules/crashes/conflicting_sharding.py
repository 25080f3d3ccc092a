"""DeepSpeed or FSDP with an argument that it cannot work with.

| With | The Trainer refuses |
|---|---|
| FSDP | DeepSpeed as well; a launch with plain `python` |
| either | your own `optimizers` (DeepSpeed takes them from transformers 4.46) |
| FSDP | `offload` alone, or `full_shard` with `shard_grad_op` (before 5.10) |
| FSDP | `min_num_params` with `transformer_layer_cls_to_wrap` (4.32 to 5.9) |
| FSDP | `cpu_ram_efficient_loading` with `sync_module_states` off (4.41 to 5.9) |
| FSDP | `no_shard` or a hybrid strategy without `version: 1`; an unknown `auto_wrap_policy` (from 5.10) |
| FSDP | its own `activation_checkpointing` with the Trainer's |
| either | `save_only_model` with `load_best_model_at_end` (at the very end of the run before 4.38) |
| FSDP's sharded state dict | `save_only_model` |
| ZeRO stage 3 | `auto_find_batch_size` (any stage and FSDP in 4.38 to 4.44) |
| `sharded_ddp` (before 4.35) | `offload` alone, `simple` with another option, or both ZeRO stages |
| `sharded_ddp` | `bf16`, FSDP, DeepSpeed, or a launch with plain `python` |

The checks of `fsdp`, `fsdp_config` and `sharded_ddp` alone are recorded from the real library. The others
need GPUs, and were read in its source.

## Example

```python
# steplint: transformers=4.57
from transformers import TrainingArguments

args = TrainingArguments("out", fsdp="offload")
```

Use instead:

```python
# steplint: transformers=4.57
from transformers import TrainingArguments

args = TrainingArguments("out", fsdp="full_shard offload")
```
"""

from steplint.frameworks import deepspeed
from steplint.model.arguments import Argument, Arguments
from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import listed
from steplint.trainer import checks

STOPS = "so the run stops as it starts"

_ONLY_FSDP_1 = ("no_shard", "hybrid_shard", "hybrid_shard_zero2")
_WRAP_POLICIES = ("TRANSFORMER_BASED_WRAP", "SIZE_BASED_WRAP", "NO_WRAP")


def check(context: RuleContext) -> Findings:
    fsdp, zero = (_in_use(context, name) for name in ("fsdp", "deepspeed"))
    if not context.vocabulary.inherits:
        return
    if fsdp and zero:
        message = f"FSDP and DeepSpeed are both asked for, {STOPS}. Choose one."
        yield from context.crash(message, fsdp, zero, fixes=context.fix({"fsdp": None}, {"deepspeed": None}))
    if fsdp:
        yield from _fsdp_options(context, fsdp)
        yield from _fsdp_version(context, fsdp)
        yield from _fsdp_trainer(context, fsdp)
    if (sharded := _in_use(context, "sharded_ddp")) and context.during(checks.SHARDED_DDP_EXISTS):
        yield from _sharded_ddp(context, sharded, fsdp or zero)
    if sharding := fsdp or zero:
        yield from _either(context, sharding)


def _in_use(context: RuleContext, name: str) -> Argument | None:
    argument = context.argument(name)
    return (
        argument
        if argument and argument.value.value and str(argument.value.value).lower() != "false"
        else None
    )


def _words(argument: Argument) -> list[str]:
    return argument.value.value.split() if isinstance(argument.value.value, str) else []


def _undistributed(context: RuleContext, sharding: Argument, kind: str) -> Findings:
    launch = context.declaration.launch
    is_plain = launch and launch.launcher == "python" and launch.workers.parallel == "dp"
    if launch and is_plain and context.has_script and "LOCAL_RANK" not in launch.environment:
        message = f"{kind} needs a distributed launch and this is plain python, {STOPS}. Use torchrun."
        yield from context.crash(message, sharding, launch.span)


def _sharded_ddp(context: RuleContext, sharded: Argument, rival: Argument | None) -> Findings:
    """Later releases refuse the name itself, so these hold whichever release is assumed."""
    words = set(_words(sharded))
    if words == {"offload"}:
        message = f"offload is no way of sharding by itself, {STOPS}. Add zero_dp_2 or zero_dp_3."
        yield from context.crash(message, sharded, fixes=context.fix({sharded.name: "zero_dp_2 offload"}))
    elif words > {"simple"} or words >= {"zero_dp_2", "zero_dp_3"}:
        yield from context.crash(
            f"These options of sharded_ddp exclude each other, {STOPS}. Choose one.", sharded
        )
    if other := rival or context.switched_on("bf16"):
        message = f"sharded_ddp does not work with {other.name}, {STOPS}. Choose one."
        yield from context.crash(message, sharded, other, fixes=context.fix({sharded.name: None}))
    yield from _undistributed(context, sharded, sharded.name)


def _fsdp_config(context: RuleContext) -> Arguments:
    """Its keys may have a prefix. A file that it names is not read."""
    config = context.arguments.section("fsdp_config")
    return Arguments({name.removeprefix("fsdp_"): each for name, each in config.given.items()}, config.hidden)


def _fsdp_options(context: RuleContext, fsdp: Argument) -> Findings:
    config, era = _fsdp_config(context), checks.FSDP_OPTIONS_CHECKED
    words = _words(fsdp)
    if not context.during(era):
        return
    if words == ["offload"]:
        message = f"offload is no way of sharding by itself, {STOPS}. Add full_shard or shard_grad_op."
        yield from context.crash(message, fsdp, era=era, fixes=context.fix({"fsdp": "full_shard offload"}))
    if "full_shard" in words and "shard_grad_op" in words:
        yield from context.crash(f"full_shard excludes shard_grad_op, {STOPS}. Choose one.", fsdp, era=era)
    by_both = config.integer("min_num_params").value and config.get("transformer_layer_cls_to_wrap").value
    if by_both:
        message = f"fsdp_config wraps both by size and by layer class, {STOPS}. Choose one."
        yield from context.crash(
            message, config.given["min_num_params"], fsdp, era=checks.FSDP_WRAPPING_CHECKED
        )
    unsynced = (
        config.flag("cpu_ram_efficient_loading").value and config.flag("sync_module_states").value is False
    )
    if unsynced:
        message = f"cpu_ram_efficient_loading needs sync_module_states, which is off, {STOPS}. Turn it on."
        yield from context.crash(
            message, config.given["sync_module_states"], fsdp, era=checks.FSDP_LOADING_NEEDS_SYNC
        )


def _fsdp_version(context: RuleContext, fsdp: Argument) -> Findings:
    config, era = _fsdp_config(context), checks.FSDP_2_BY_DEFAULT
    if not context.during(era):
        return
    older = next((word for word in _words(fsdp) if word in _ONLY_FSDP_1), None)
    if older and config.integer("version", 2).value == 2:
        message = f"{older} is only in FSDP 1, so on {context.library()} the run stops as it starts."
        yield from context.crash(f"{message} Set version to 1 in fsdp_config.", fsdp, era=era)
    policy = config.text("auto_wrap_policy").value
    if policy is not None and policy not in _WRAP_POLICIES and not config.flag("xla").value:
        message = f"auto_wrap_policy must be {listed(_WRAP_POLICIES, 'or')}, {STOPS}."
        yield from context.crash(message, config.given["auto_wrap_policy"], fsdp, era=era)


def _fsdp_trainer(context: RuleContext, fsdp: Argument) -> Findings:
    config = _fsdp_config(context)
    if config.flag("xla").value:
        return
    yield from _undistributed(context, fsdp, "FSDP")
    checkpointing = context.switched_on("gradient_checkpointing") or context.switched_on(
        "activation_checkpointing"
    )
    if checkpointing and config.flag("activation_checkpointing").value:
        message = f"{checkpointing.name} is on beside FSDP's activation_checkpointing, {STOPS}. Turn one off."
        fixes = context.fix({checkpointing.name: False})
        yield from context.crash(message, checkpointing, era=checks.FSDP_CHECKPOINTING_CHECKED, fixes=fixes)
    only_model, era = context.switched_on("save_only_model"), checks.SHARDED_STATE_NEEDS_OPTIMIZER
    if only_model and config.text("state_dict_type").value == "SHARDED_STATE_DICT":
        message = f"save_only_model does not work with a sharded state dict, {STOPS}. Use FULL_STATE_DICT."
        yield from context.crash(message, only_model, era=era, fixes=context.fix({"save_only_model": False}))


def _either(context: RuleContext, sharding: Argument) -> Findings:
    kind = "FSDP" if sharding.name == "fsdp" else "DeepSpeed"
    only_model, best = context.switched_on("save_only_model"), context.switched_on("load_best_model_at_end")
    if only_model and best:
        when = (
            STOPS if context.during(checks.SHARDED_BEST_MODEL_CHECKED) else "so the run fails at its very end"
        )
        message = (
            f"{kind} cannot load the best model from a save_only_model checkpoint, {when}. Turn one off."
        )
        fixes = context.fix({only_model.name: False}, {best.name: False})
        yield from context.crash(message, only_model, best, sharding, fixes=fixes)
    era = checks.EVERY_RELEASE if kind == "FSDP" else checks.DEEPSPEED_EXCLUDES_OPTIMIZERS
    if context.own_optimizers:
        message = f"{kind} does not take your own optimizers, {STOPS}. Override create_optimizer instead."
        yield from context.crash(message, context.own_optimizers, sharding, era=era)
    if search := context.switched_on("auto_find_batch_size"):
        stage = (
            deepspeed.config(context.declaration, context.files).section("zero_optimization").integer("stage")
        )
        era = (
            checks.ZERO_3_EXCLUDES_BATCH_SEARCH if stage.value == 3 else checks.SHARDING_EXCLUDES_BATCH_SEARCH
        )
        message = f"auto_find_batch_size does not work with this {kind} set-up, {STOPS}. Turn it off."
        yield from context.crash(message, search, sharding, era=era, fixes=context.fix({search.name: False}))
