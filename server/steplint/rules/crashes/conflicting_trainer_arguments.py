"""Arguments that the Trainer does not take together.

- `model` with `model_init` (from transformers 5.2), and `tokenizer` with `processing_class`.
- `optimizers` with `model_init` or with `optimizer_cls_and_kwargs`.
- `gradient_accumulation_steps` with `num_steps` in `accelerator_config`.
- `group_by_length` with a stream.
- `batch_eval_metrics` with a `compute_metrics` that has no `compute_result` parameter.
- A layer-wise GaLore or APOLLO optimizer with accumulation, or with several processes.
- `debug="underflow_overflow"` with one process on several GPUs.

The last two need other packages or GPUs, and were read in the source.

## Example

```python
import torch
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out")
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
trainer = Trainer(model_init=lambda: model, args=args, optimizers=(optimizer, None))
```

Use instead:

```python
import torch
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out")
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
trainer = Trainer(model=model, args=args, optimizers=(optimizer, None))
```
"""

from steplint.model.value import Opaque
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import removal
from steplint.trainer import checks
from steplint.trainer.checks import EVERY_RELEASE

RAISES = "so the Trainer raises"


def check(context: RuleContext) -> Findings:
    yield from _keywords(context)
    yield from _arguments(context)
    yield from _layerwise(context)
    debug, devices = context.argument("debug"), context.plan.devices
    shares_process = context.spec.parallel == "dp" and (devices.value or 1) > 1
    if debug and shares_process and "underflow_overflow" in str(debug.value.value):
        message = f"underflow_overflow does not work under DataParallel, {RAISES}. Launch with torchrun."
        yield from context.crash(message, debug, basis=[devices])


def _layerwise(context: RuleContext) -> Findings:
    optim, plan = context.low_rank_optimizer, context.plan
    if not (optim and str(optim.value.value).endswith("layerwise")):
        return
    name, steps = "gradient_accumulation_steps", plan.gradient_accumulation_steps
    if (steps.value or 1) > 1:
        message = f"{optim.value.value} cannot accumulate gradients, {RAISES}. Set {name} to 1."
        yield from context.crash(message, optim, name, basis=[steps], fixes=context.fix({name: 1}))
    if context.spec.parallel == "ddp" and (plan.devices.value or 1) > 1:
        message = f"{optim.value.value} does not work on several processes, {RAISES}. Use one."
        yield from context.crash(message, optim, basis=[plan.devices])


def _keywords(context: RuleContext) -> Findings:
    given = context.keyword
    pairs = (
        (given("model"), given("model_init"), checks.MODEL_INIT_EXCLUDES_MODEL),
        (given("tokenizer"), given("processing_class"), checks.TOKENIZER_HAS_TWO_NAMES),
        (context.own_optimizers, given("model_init"), EVERY_RELEASE),
        (context.own_optimizers, given("optimizer_cls_and_kwargs"), EVERY_RELEASE),
    )
    trainer = context.declaration.trainer
    if not trainer or not trainer.class_name.startswith("transformers."):
        return
    for one, other, era in pairs:
        if one and other:
            message = f"{one.name} and {other.name} are both given, {RAISES}. Remove one."
            fixes = removal(context, one, other)
            yield from context.crash(message, one, other, era=era, fixes=fixes)


def _arguments(context: RuleContext) -> Findings:
    if "accelerator_config" in context.arguments:
        options = context.arguments.section("accelerator_config").section("gradient_accumulation_kwargs")
        own = context.argument("gradient_accumulation_steps")
        if own and "num_steps" in options and (context.arguments.integer(own.name).value or 1) > 1:
            message = f"{own.name} and num_steps in accelerator_config are both given, {RAISES}. Remove one."
            yield from context.crash(
                message, own, options.given["num_steps"], era=checks.ACCUMULATION_TWICE_REFUSED
            )
    grouping = context.switched_on("group_by_length")
    if grouping and context.run.dataset.stream and context.during(checks.GROUPING_NEEDS_A_LENGTH):
        message = f"A stream cannot be grouped by length, {RAISES}. Turn group_by_length off."
        yield from context.crash(message, grouping, fixes=context.fix({grouping.name: False}))
    batched, metrics = context.switched_on("batch_eval_metrics"), context.keyword("compute_metrics")
    function = metrics.value.value if metrics else None
    parameters = function.keywords.get("parameters") if isinstance(function, Opaque) else None
    if (
        batched
        and parameters
        and isinstance(parameters.value, list)
        and "compute_result" not in parameters.value
    ):
        message = (
            f"batch_eval_metrics needs compute_metrics to take compute_result, {RAISES}. Add that parameter."
        )
        yield from context.crash(message, batched, metrics, fixes=context.fix({batched.name: False}))
