"""The examples do not divide evenly into optimizer steps.

What becomes of the remainder depends on the release:

| transformers | The batches at an epoch's end that do not fill a step |
|---|---|
| to 4.26 | join the next epoch's first step, which is larger |
| 4.27 to 4.46 | run on into the next epoch, and the run ends early |
| 4.47 to 4.51 | make a smaller step that the total left out, so the run ends early; some may be skipped |
| from 4.52 | make a smaller step |

Several processes repeat examples to fill the last batch, and `dataloader_drop_last` drops it.

Nearly every real dataset is uneven, so this is information. It is a warning when more than 1% of the planned
examples are never trained on, and the dataset size and the device count are known. The fixes are the
nearest batch sizes and accumulations that divide evenly and need no more memory. They change the effective
batch size, so `--fix` does not apply them.

## Example

```python
# steplint: examples=7000 devices=1 transformers=4.51
from transformers import TrainingArguments

args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=16)
```

Use instead:

```python
# steplint: examples=7000 devices=1 transformers=4.51
from transformers import TrainingArguments

args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=14)
```
"""

from collections.abc import Iterator
from functools import lru_cache
from math import log

from steplint.frameworks.recognition import ACCUMULATION, BATCH
from steplint.model.finding import Fix, Severity
from steplint.model.plan import Leftover, Plan, Remainder
from steplint.model.value import Certainty
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.rules.support.splits import split_fix
from steplint.text.phrases import counted, listed, number

MATERIAL_SHARE = 0.01  # of the planned examples, never trained on
FARTHEST = 1.5  # how many times larger or smaller an offered effective batch may be
MAX_SEARCHED_BATCH = 8192  # examples in a step, on one device
MAX_FIXES = 3


def check(context: RuleContext) -> Findings:
    plan, rest = context.plan, context.plan.remainder.value
    examples, size, steps = plan.examples.value, plan.effective_batch_size.value, plan.steps_run.value
    # The remainder of an upper bound says nothing of the real one.
    if rest is None or plan.remainder.certainty is Certainty.AT_MOST or not (examples and size and steps):
        return
    if context.is_improbable(plan.remainder):
        return
    if (plan.max_steps.value or 0) > 0 and (plan.total_steps.value or 0) < (plan.steps_per_epoch.value or 0):
        return  # the run ends before the remainder
    noun = "prompt" if plan.prompts_per_step else "example"
    unit = "completion" if plan.prompts_per_step else "example"
    per_step = (plan.prompts_per_step or plan.effective_batch_size).value or size
    assumed = " (on one device, assumed)" if "devices" in plan.remainder.assumes else ""
    effects = listed([*_last_batch(rest, unit), *_leftover(plan, rest, unit)])
    message = (
        f"{counted(examples, noun)} {'does' if examples == 1 else 'do'} not divide "
        f"into steps of {number(per_step)}{assumed}. "
        f"In {context.library()} {effects}.{_shortfall(plan, rest, unit)}"
    )
    is_material = rest.untrained_examples > MATERIAL_SHARE * rest.planned_examples
    severity = graded(Severity.WARNING if is_material else Severity.INFORMATION, [plan.remainder])
    marks = (context.argument(BATCH), context.argument(ACCUMULATION))
    yield context.finding(severity, message, *marks, fixes=tuple(_even_pairs(context)))


def _last_batch(rest: Remainder, unit: str) -> Iterator[str]:
    if rest.dropped:
        yield f"each epoch drops {counted(rest.dropped, unit)}"
    if rest.repeated:
        yield f"each epoch repeats {counted(rest.repeated, unit)} to fill its last batch"


def _leftover(plan: Plan, rest: Remainder, unit: str) -> Iterator[str]:
    size, accumulation = plan.effective_batch_size.value or 0, plan.gradient_accumulation_steps.value or 1
    count, largest = rest.leftover_batches or accumulation, plan.largest_step.value or 0
    last, batches = (count - 1) * (size // accumulation) + rest.last_batch, counted(count, "batch")
    match rest.leftover:
        case Leftover.LARGER_STEP if largest > size:
            yield f"the {batches} left over make the next epoch's first step larger: {counted(largest, unit)}"
        case Leftover.LARGER_STEP:
            yield f"no step is taken for the {batches} left over"
        case Leftover.STRADDLE:
            yield f"steps run on across epochs, with no step planned for the {batches} left over in each"
        case Leftover.UNPLANNED_STEP:
            yield f"each epoch ends with a smaller step of {counted(last, unit)}, which the total leaves out"
        case Leftover.SKIPPED:
            yield f"no step ends an epoch, as some of the {batches} left over are skipped"
        case Leftover.SMALLER_STEP | Leftover.NONE if last < size:
            yield f"each epoch ends with a smaller step of {counted(last, unit)}"


def _shortfall(plan: Plan, rest: Remainder, unit: str) -> str:
    if not rest.untrained_examples:
        return ""
    share = rest.untrained_examples / rest.planned_examples
    untrained = (
        f"{number(rest.untrained_examples)} of the {number(rest.planned_examples)} planned {unit}s "
        f"({f'{share:.1%}' if share >= 0.001 else 'under 0.1%'}) are never trained on."
    )
    epochs, final = plan.epochs.value, plan.final_epoch.value
    if (plan.max_steps.value or 0) > 0 or not (epochs and final and final < epochs):
        return f" {untrained}"
    reached = min(round(final, 2), epochs - 0.01)
    return f" The run ends early, at epoch {number(reached)} of {number(epochs)}, and {untrained}"


def _even_pairs(context: RuleContext) -> Iterator[Fix]:
    plan = context.plan
    batch, accumulation = plan.per_device_batch_size.value or 1, plan.gradient_accumulation_steps.value or 1
    size = plan.effective_batch_size.value or 1
    per_example = round(size / ((plan.prompts_per_step or plan.effective_batch_size).value or size))
    rows, devices = (plan.examples.value or 0) * max(per_example, 1), max(size // (batch * accumulation), 1)
    for pair in _nearby(rows, devices, batch, accumulation):
        effective = pair[0] * pair[1] * devices
        title = f"Use batch {pair[0]} × accumulation {pair[1]}: effective batch {number(effective)}"
        numbers = {"effective_batch_size": effective}
        if fix := split_fix(context.run, f"{title} divides evenly", *pair, numbers, context.files):
            yield fix


@lru_cache(maxsize=256)
def _nearby(rows: int, devices: int, batch: int, accumulation: int) -> list[tuple[int, int]]:
    """Pairs whose step divides `rows`, nearest first, each with the largest batch that is no larger."""
    step, pairs = batch * accumulation, []
    for size in range(int(step / FARTHEST) + 1, min(int(step * FARTHEST), MAX_SEARCHED_BATCH) + 1):
        if not rows % (size * devices):
            smaller = next(each for each in range(min(batch, size), 0, -1) if not size % each)
            if smaller * 2 >= batch:  # a far smaller batch would leave the device idle
                pairs.append((smaller, size // smaller))
    pairs.sort(key=lambda pair: abs(log(pair[0] * pair[1] / step)) + log(batch / pair[0]) / 4)
    return pairs[:MAX_FIXES]
