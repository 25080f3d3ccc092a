"""`load_best_model_at_end` in a run that saves no checkpoint along the way.

`save_steps` is 500 by default. If the run ends sooner there is nothing to choose from, and the last model is
kept whatever its score. The same holds when both strategies are `"no"`.

Without `load_best_model_at_end` there is no finding: a large `save_steps` is a common way to turn saving off.

## Example

```python
# steplint: examples=1000 devices=1
from transformers import TrainingArguments

args = TrainingArguments("out", load_best_model_at_end=True, eval_strategy="steps", eval_steps=50)
```

Use instead:

```python
# steplint: examples=1000 devices=1
from transformers import TrainingArguments

args = TrainingArguments(
    "out", load_best_model_at_end=True, eval_strategy="steps", eval_steps=50, save_steps=50
)
```
"""

from steplint.rules.support.context import Findings, RuleContext, at_longest
from steplint.text.phrases import counted

KEPT = "so load_best_model_at_end has nothing to choose from and the last model is kept"


def check(context: RuleContext) -> Findings:
    best, spec, plan = context.switched_on("load_best_model_at_end"), context.spec, context.plan
    every, steps, evaluation = plan.save_every.value, plan.steps_run, plan.eval_every.value
    if not best or (
        spec.saving.strategy.value != "best" and spec.saving.strategy.value != spec.evaluation.strategy.value
    ):
        return
    if spec.evaluation.strategy.value == "no":
        message = f"The run does not evaluate, {KEPT}. Evaluate and save by epoch or by steps."
        fixes = context.fix({"eval_strategy": "epoch", "save_strategy": "epoch"})
        yield context.warn(message, best, "save_strategy", fixes=fixes)
    elif every and steps.value and every > steps.value:
        interval, sooner = context.argument("save_steps"), max(steps.value // 5, 1)
        message = (
            f"The first checkpoint is due after {counted(every, 'step')}{'' if interval else ' by default'} "
            f"but the run has {at_longest(steps)}, {KEPT}. Save at each evaluation."
        )
        in_time = evaluation is not None and evaluation < steps.value
        remedy = (
            {"save_steps": evaluation} if in_time else dict.fromkeys(("eval_steps", "save_steps"), sooner)
        )
        yield context.warn(message, interval, best, fixes=context.fix(remedy))
