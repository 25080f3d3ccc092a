"""A number of steps that seems to have been worked out with the wrong batch.

A step is one update of the weights. Dividing the rows by a batch size gives an epoch's steps only if:

- the batch includes the accumulation and the devices;
- it counts what the dataset counts, whereas GRPO's and RLOO's counts completions and not prompts;
- the rows are not packed into fewer sequences.

The rule reports a `max_steps`, `warmup_steps`, `eval_steps` or `save_steps` that equals such a wrong count,
for one epoch or for all. That may be a coincidence, so it is information, and round literals are left alone.

## Example

```python
# steplint: examples=7000 devices=1
from transformers import TrainingArguments

args = TrainingArguments(
    "out", per_device_train_batch_size=4, gradient_accumulation_steps=8, save_steps=7000 // 4
)
```

Use instead:

```python
# steplint: examples=7000 devices=1
from transformers import TrainingArguments

args = TrainingArguments(
    "out", per_device_train_batch_size=4, gradient_accumulation_steps=8, save_strategy="epoch"
)
```
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import counted, number

FEWEST_STEPS = 20  # smaller numbers agree by chance
ROUND = 10

_COUNTS = ("max_steps", "warmup_steps", "eval_steps", "save_steps")


class _Miscount(NamedTuple):
    rows: int
    batch: int
    cause: str


def check(context: RuleContext) -> Findings:
    miscounts, epochs = list(_miscounts(context)), context.plan.epochs.value or 1
    for argument in filter(None, map(context.argument, _COUNTS if miscounts else ())):
        steps = context.arguments.integer(argument.name).value or 0
        is_round = argument.literal is not None and steps % ROUND == 0
        if steps < FEWEST_STEPS or is_round or _is_right(steps, epochs, context):
            continue
        for rows, batch, cause in miscounts:
            if times := next((each for each in (1, epochs) if _agrees(steps, rows / batch, each)), None):
                sum_ = f"{counted(rows, 'row')} ÷ {number(batch)}" + f" × {times:g} epochs" * (times != 1)
                yield context.note(f"{argument.name} is {sum_}, but {cause}.", argument)
                break


def _miscounts(context: RuleContext) -> Iterator[_Miscount]:
    plan, loaded = context.plan, context.declaration.dataset
    rows, size, full = plan.examples.value, plan.per_device_batch_size.value, plan.effective_batch_size.value
    if not (size and full):
        return
    if plan.tokens_per_step:
        if loaded and loaded.rows.value and loaded.rows.value != rows:
            cause = "packing joins the rows into fewer sequences, so an epoch has fewer steps"
            yield from (_Miscount(loaded.rows.value, batch, cause) for batch in (full, size))
    elif rows and plan.prompts_per_step:
        if (prompts := plan.prompts_per_step.value) and prompts != full:
            yield _Miscount(rows, full, f"a step's {number(full)} completions are for {prompts:g} prompts")
    elif rows:
        cause = f"with accumulation and devices a step holds {counted(full, 'example')}"
        partial = (
            size,
            size * (plan.devices.value or 1),
            size * (plan.gradient_accumulation_steps.value or 1),
        )
        yield from (_Miscount(rows, batch, cause) for batch in partial if batch != full)


def _is_right(steps: int, epochs: float, context: RuleContext) -> bool:
    epoch = context.plan.steps_per_epoch.value
    return epoch is not None and abs(steps - epoch * epochs) <= epochs


def _agrees(steps: int, epoch: float, epochs: float) -> bool:
    """However it was rounded."""
    return int(math.floor(epoch) * epochs) <= steps <= math.ceil(math.ceil(epoch) * epochs)
