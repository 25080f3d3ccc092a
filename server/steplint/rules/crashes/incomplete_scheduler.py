"""A learning-rate scheduler without something that it needs.

`reduce_lr_on_plateau` and `greedy` follow a metric, so they need evaluation. `cosine_with_min_lr` needs
`min_lr` or `min_lr_rate` in `lr_scheduler_kwargs`, and `warmup_stable_decay` needs `num_decay_steps` there
(and `num_stable_steps` before transformers 4.49). Before 4.39 `inverse_sqrt` needs a warmup.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", lr_scheduler_type="reduce_lr_on_plateau")
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", lr_scheduler_type="reduce_lr_on_plateau", eval_strategy="epoch")
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import listed
from steplint.trainer.checks import EVERY_RELEASE, INVERSE_SQRT_NEEDS_WARMUP, STABLE_STEPS_REQUIRED
from steplint.trainer.schedulers import ADAPTIVE

# Each needs one of these options.
_NEEDS = (
    ("cosine_with_min_lr", ("min_lr", "min_lr_rate"), EVERY_RELEASE),
    ("cosine_warmup_with_min_lr", ("min_lr", "min_lr_rate"), EVERY_RELEASE),
    ("warmup_stable_decay", ("num_decay_steps",), EVERY_RELEASE),
    ("warmup_stable_decay", ("num_stable_steps",), STABLE_STEPS_REQUIRED),
)


def check(context: RuleContext) -> Findings:
    argument, parameter = context.argument("lr_scheduler_type"), context.parameters.get("lr_scheduler_type")
    name, first = context.spec.scheduler.value, context.constructed.spec
    if not (argument and parameter and name in parameter.choices):
        return
    if first.scheduler.value in ADAPTIVE and first.evaluation.strategy.value == "no":
        message = f"{name} follows a metric but evaluation is off, so the run stops as it starts. Turn it on."
        fixes = context.fix({"eval_strategy": "epoch"})
        yield from context.crash(message, argument, basis=[first.evaluation.strategy], fixes=fixes)
    if name == "inverse_sqrt" and context.plan.warmup_steps.value == 0:
        message = (
            f"In {context.library()} {name} divides by the warmup, which is 0, and raises. Add a warmup."
        )
        yield from context.crash(message, argument, era=INVERSE_SQRT_NEEDS_WARMUP)
    options = context.arguments.section("lr_scheduler_kwargs")
    if options.hidden or not context.uses_trainers_scheduler or context.vocabulary.options:
        return
    for scheduler, names, era in _NEEDS:
        if scheduler == name and context.during(era) and not any(each in options for each in names):
            message = (
                f"{name} needs {listed(names, 'or')} in lr_scheduler_kwargs, "
                "so the run stops before its first step. Add it."
            )
            yield from context.crash(message, argument, "lr_scheduler_kwargs", era=era)
            return
