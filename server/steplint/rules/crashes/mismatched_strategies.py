"""`load_best_model_at_end` with different strategies for evaluating and saving.

The best model is chosen among checkpoints by their evaluations, so both must happen together. The defaults
differ already: no evaluation, and saving by steps. From transformers 4.48 `save_strategy="best"` goes with
any evaluation strategy.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", load_best_model_at_end=True, eval_strategy="epoch")
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", load_best_model_at_end=True, eval_strategy="epoch", save_strategy="epoch")
```
"""

from steplint.model.finding import Fix
from steplint.rules.support.context import Findings, RuleContext
from steplint.trainer.checks import BEST_STRATEGY_EXEMPT

_SHARED = ("steps", "epoch")


def check(context: RuleContext) -> Findings:
    context = context.constructed
    best = context.switched_on("load_best_model_at_end")
    evaluation, saving = context.spec.evaluation.strategy, context.spec.saving.strategy
    savings = (*_SHARED, "no", *(() if context.during(BEST_STRATEGY_EXEMPT) else ("best",)))
    if not best or evaluation.value not in (*_SHARED, "no") or saving.value not in savings:
        return
    if evaluation.value == saving.value:
        return
    marks = (context.argument("save_strategy"), context.argument("eval_strategy"))
    stated = [
        f"{context.own_name(name)} is {value.value!r}{'' if mark else ' by default'}"
        for name, value, mark in zip(
            ("save_strategy", "eval_strategy"), (saving, evaluation), marks, strict=True
        )
    ]
    fixes: tuple[Fix, ...] = ()
    for name, other in (("save_strategy", evaluation), ("eval_strategy", saving)):
        fixes += context.fix({name: other.value}) if other.value in _SHARED else ()
    message = (
        f"load_best_model_at_end needs equal strategies, but {stated[1]} and {stated[0]}, "
        "so the run stops as it starts. Make them the same."
    )
    yield from context.crash(message, best, *marks, basis=[evaluation, saving], fixes=fixes)
