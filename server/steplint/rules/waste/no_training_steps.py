"""A run that takes no optimizer step.

It ends at once, and the untouched model is saved as if it were trained. Zero epochs do this. So do some
datasets of less than one step in transformers 4.46 to 4.51, and from 4.49 `max_steps` with a dataset whose
only batch is dropped.

## Example

```python
# steplint: examples=18 devices=1 transformers=4.51
from transformers import TrainingArguments

args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=8)
```

Use instead:

```python
# steplint: examples=18 devices=1 transformers=4.51
from transformers import TrainingArguments

args = TrainingArguments("out", per_device_train_batch_size=6, gradient_accumulation_steps=1)
```
"""

from steplint.model.finding import Severity
from steplint.rules.crashes.empty_data_loader import raises
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.text.phrases import counted, number


def check(context: RuleContext) -> Findings:
    plan = context.plan
    if not context.may_train:
        return
    if plan.epochs.value == 0 and (plan.max_steps.value or 0) <= 0 and plan.max_steps.known:
        message = "The run has 0 epochs and no max_steps, so it trains nothing. Set either."
        yield context.warn(message, "num_train_epochs")
    elif plan.steps_run.value == 0 and plan.examples.value is not None and not raises(context):
        examples, size = counted(plan.examples.value, "example"), number(plan.effective_batch_size.value or 0)
        # With no whole batch to begin with, fewer examples or more devices do not help.
        is_empty = plan.batches_per_epoch.value == 0
        cause = "the only batch is dropped" if is_empty else f"{context.library()} never finishes the step"
        message = (
            f"With {examples} for steps of {size}, {cause}, so the run takes no step and trains nothing. "
            "Lower the batch size or the accumulation."
        )
        severity = Severity.WARNING if is_empty else graded(Severity.WARNING, [plan.steps_run])
        names = ("per_device_train_batch_size", "gradient_accumulation_steps", "dataloader_drop_last")
        yield context.finding(severity, message, *names)
