"""An interval in steps that its strategy does not use.

`save_steps` does nothing beside `save_strategy="epoch"`, and likewise `eval_steps` and `logging_steps`. It is
usually a harmless leftover, and so information. `--fix` removes it.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", save_strategy="epoch", save_steps=100)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", save_strategy="epoch")
```
"""

from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    spec = context.spec
    for kind, interval in (("eval", spec.evaluation), ("save", spec.saving), ("logging", spec.logging)):
        steps, strategy = context.argument(f"{kind}_steps"), context.argument(f"{kind}_strategy")
        stands_in = (
            kind == "logging"
            and spec.evaluation.strategy.value == "steps"
            and not context.argument("eval_steps")
        )
        if steps and strategy and interval.strategy.value in ("no", "epoch", "best") and not stands_in:
            message = (
                f"{steps.name} does nothing while {strategy.name} is {interval.strategy.value!r}. Remove it."
            )
            fixes = context.fix({steps.name: None}, safe=True)
            yield context.note(message, steps, strategy, fixes=fixes)
