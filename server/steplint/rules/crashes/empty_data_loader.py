"""A dataset that does not fill one batch, which is then dropped.

With `dataloader_drop_last`, or under a framework that drops leftovers, the loader is empty. The Trainer
raises, with a message about a length or a division by zero that hides the cause. It is usually a small
sample, left in from a trial.

## Example

```python
# steplint: examples=16 devices=1
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", per_device_train_batch_size=32, dataloader_drop_last=True)
Trainer(model=model, args=args, train_dataset=train).train()
```

Use instead:

```python
# steplint: examples=16 devices=1
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", per_device_train_batch_size=16, dataloader_drop_last=True)
Trainer(model=model, args=args, train_dataset=train).train()
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import counted
from steplint.trainer.checks import EMPTY_LOADER_ALWAYS_RAISES, EVERY_RELEASE


def raises(context: RuleContext) -> bool:
    limit = context.plan.max_steps
    by_epochs = limit.value is not None and limit.value <= 0 and context.spec.planned_steps is None
    is_empty = context.plan.batches_per_epoch.value == 0 and context.may_train
    return is_empty and (by_epochs or context.during(EMPTY_LOADER_ALWAYS_RAISES))


def check(context: RuleContext) -> Findings:
    if not raises(context):
        return
    message = (
        f"With {counted(context.plan.examples.value or 0, 'example')} not one batch is filled, "
        "so the data loader is empty and the Trainer raises. Use more data or a smaller batch."
    )
    # Fewer examples or more devices leave it empty, so only a framework's release can make it uncertain.
    assumed = context.plan.batches_per_epoch.assumes - {"devices"}
    basis = [release for name, release in context.run.facts.versions.items() if name in assumed]
    era = EMPTY_LOADER_ALWAYS_RAISES if (context.plan.max_steps.value or 0) > 0 else EVERY_RELEASE
    yield from context.crash(
        message, "per_device_train_batch_size", "dataloader_drop_last", basis=basis, era=era
    )
