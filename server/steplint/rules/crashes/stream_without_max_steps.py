"""A dataset with no length, and no `max_steps`.

A stream has no epochs to count, so the Trainer cannot plan its schedule and raises.

## Example

```python
from datasets import Dataset
from transformers import Trainer, TrainingArguments

stream = Dataset.from_list([{"x": [1.0], "labels": 0}] * 16).to_iterable_dataset()
args = TrainingArguments("out", num_train_epochs=1)
trainer = Trainer(model=model, args=args, train_dataset=stream)
```

Use instead:

```python
from datasets import Dataset
from transformers import Trainer, TrainingArguments

stream = Dataset.from_list([{"x": [1.0], "labels": 0}] * 16).to_iterable_dataset()
args = TrainingArguments("out", max_steps=2)
trainer = Trainer(model=model, args=args, train_dataset=stream)
```
"""

from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    limit = context.spec.max_steps
    if not context.spec.stream or limit.value is None or limit.value > 0:
        return
    if any(context.framework.stream_violations(context.run)):
        return  # the framework says so in its own terms
    message = "The dataset is a stream and max_steps is not set, so the Trainer raises. Set max_steps."
    yield from context.crash(message, "max_steps", "num_train_epochs", basis=[limit])
