"""Options of `deepspeed` or `accelerate launch` that exclude each other.

- `deepspeed` takes `--num_gpus` and `--num_nodes`, or `--include`, or `--exclude`.
- accelerate's `--multi_gpu` needs two processes or more, and a `MULTI_GPU` config two `gpu_ids` or more.
- With a `deepspeed_config_file`, accelerate's config may not hold what belongs in that file: the
  accumulation, the clipping, the ZeRO stage, offloading or `mixed_precision`.

These launchers need GPUs, so this was read in their source.

## Example

```bash
deepspeed --num_gpus 2 --include localhost:2,3 train.py --per_device_train_batch_size 4
```

Use instead:

```bash
deepspeed --include localhost:2,3 train.py --per_device_train_batch_size 4
```
"""

from steplint.model.arguments import Arguments, Syntax
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import removal
from steplint.text.phrases import listed

STOPS = "so the run stops as it starts"

_OF_THE_FILE = ("gradient_", "zero_stage", "offload_", "zero3_save_16bit_model")  # how their names start


def check(context: RuleContext) -> Findings:
    launch = context.declaration.launch
    if launch and launch.launcher == "deepspeed":
        yield from _deepspeed(context, launch.launcher_options)
    if launch and launch.launcher == "accelerate":
        yield from _too_few_gpus(context, launch.launcher_options)
        if names := _set_twice(launch.launcher_options):
            message = f"accelerate's config has {listed(names)} beside a deepspeed_config_file, {STOPS}."
            remedy = "Keep such settings in the DeepSpeed config alone."
            yield from context.crash(f"{message} {remedy}", launch.span)


def _too_few_gpus(context: RuleContext, options: Arguments) -> Findings:
    switch, count, gpus = map(options.given.get, ("multi_gpu", "num_processes", "gpu_ids"))
    if switch and count and count.syntax is Syntax.FLAG and count.value.value == 1:
        message = f"accelerate refuses --multi_gpu with one process, {STOPS}. Remove --multi_gpu."
        yield from context.crash(message, switch, count, fixes=removal(context, switch))
    elif (
        gpus
        and str(gpus.value.value).isdecimal()
        and options.get("distributed_type").value == "MULTI_GPU"
        and options.integer("num_machines", 1).value == 1
        and not any(name in options for name in ("use_fsdp", "use_deepspeed", "use_megatron_lm", "tpu"))
    ):
        message = f"accelerate refuses a MULTI_GPU config with one GPU in gpu_ids, {STOPS}."
        yield from context.crash(f"{message} Set gpu_ids to all.", gpus)


def _deepspeed(context: RuleContext, options: Arguments) -> Findings:
    counts = [name for name in ("num_gpus", "num_nodes") if (options.integer(name).value or 0) > 0]
    filters = [name for name in ("include", "exclude") if options.text(name).value]
    rivals = [options.given[name] for name in (*counts[:1], *filters)]
    if len(rivals) > 1:
        one, other = rivals[:2]
        message = f"deepspeed refuses --{one.name} with --{other.name}, {STOPS}. Remove one."
        yield from context.crash(message, one, other, fixes=removal(context, one, other))


def _set_twice(options: Arguments) -> list[str]:
    section = options.section("deepspeed_config")
    if (
        options.get("distributed_type").value != "DEEPSPEED"
        or not section.text("deepspeed_config_file").value
    ):
        return []
    precision = options.given.get("mixed_precision")
    in_config = bool(precision and precision.syntax is not Syntax.FLAG and precision.value.value)
    return [name for name in section.given if name.startswith(_OF_THE_FILE)] + ["mixed_precision"] * in_config
