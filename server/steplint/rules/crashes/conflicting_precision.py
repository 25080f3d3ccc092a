"""Two kinds of half precision at once.

Only one of `fp16` and `bf16` can be on, and only one of `fp16_full_eval` and `bf16_full_eval`. The `apex`
backend has no `bf16`. Whether the hardware supports either cannot be read from the files.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", fp16=True, bf16=True)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", fp16=False, bf16=True)
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.trainer.checks import APEX_LACKS_BF16, EVERY_RELEASE, FULL_EVAL_PRECISION_CHECKED

_PAIRS = (("fp16", "bf16", EVERY_RELEASE), ("fp16_full_eval", "bf16_full_eval", FULL_EVAL_PRECISION_CHECKED))


def check(context: RuleContext) -> Findings:
    context = context.constructed
    for one, other, era in _PAIRS:
        if (first := context.switched_on(one)) and (second := context.switched_on(other)):
            message = f"{one} and {other} are both on, so the run stops as it starts. Turn one off."
            fixes = context.fix({one: False}, {other: False})
            yield from context.crash(message, first, second, era=era, fixes=fixes)
    backend = context.argument("half_precision_backend")
    if (
        backend
        and backend.value.value == "apex"
        and context.switched_on("bf16")
        and context.during(APEX_LACKS_BF16)
    ):
        message = (
            "The apex backend has no bf16, so the run stops as it starts. Leave the backend to the Trainer."
        )
        yield from context.crash(message, backend, "bf16", fixes=context.fix({backend.name: None}))
