"""A warmup as long as the run, or longer.

The learning rate is still rising when training ends, and never decays. Warmup counts optimizer steps, not
batches, so accumulation and more devices make a run shorter than it looks. Under a `max_steps` of 1 or 2
the run is only a trial, and this is information.

## Example

```python
# steplint: examples=1024 devices=1
from transformers import TrainingArguments

args = TrainingArguments("out", num_train_epochs=1, warmup_steps=1000)
```

Use instead:

```python
# steplint: examples=1024 devices=1
from transformers import TrainingArguments

args = TrainingArguments("out", num_train_epochs=1, warmup_steps=13)
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext, at_longest
from steplint.text.phrases import counted
from steplint.trainer.schedulers import IGNORE_WARMUP

USUAL_SHARE = 0.1
TRIAL_STEPS = 2


def check(context: RuleContext) -> Findings:
    warmup, total = context.plan.warmup_steps.value, context.plan.total_steps
    if (
        not (warmup and total.value and warmup >= total.value)
        or context.spec.scheduler.value in IGNORE_WARMUP
    ):
        return
    given = (
        context.argument("warmup_steps")
        if context.spec.warmup_steps.value
        else context.argument("warmup_ratio")
    )
    if not (given and context.spec.scheduler.known and context.uses_trainers_scheduler):
        return
    if (context.arguments.number(given.name).value or 0) < 1:
        return  # a share only fills a run of very few steps, through rounding
    peak = (total.value - 1) / warmup
    message = (
        f"The warmup takes {counted(warmup, 'step')} but the run has {at_longest(total)}, "
        f"so the learning rate only reaches {peak:.0%} of its peak. Shorten the warmup."
    )
    is_count = given.name == "warmup_steps" and (context.spec.warmup_steps.value or 0) >= 1
    shorter = round(total.value * USUAL_SHARE) if is_count else USUAL_SHARE
    is_trial = 0 < (context.plan.max_steps.value or 0) <= TRIAL_STEPS
    severity = Severity.INFORMATION if is_trial else Severity.WARNING
    yield context.finding(severity, message, given, fixes=context.fix({given.name: shorter}))
