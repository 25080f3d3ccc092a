"""`EarlyStoppingCallback` without the arguments that it needs.

It needs evaluation and a `metric_for_best_model`, and before transformers 4.49 `load_best_model_at_end`
too. Its assertion fails when training starts.

## Example

```python
from transformers import EarlyStoppingCallback, Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch")
callbacks = [EarlyStoppingCallback(early_stopping_patience=2)]
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test, callbacks=callbacks).train()
```

Use instead:

```python
from transformers import EarlyStoppingCallback, Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch", save_strategy="epoch", load_best_model_at_end=True)
callbacks = [EarlyStoppingCallback(early_stopping_patience=2)]
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test, callbacks=callbacks).train()
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import listed
from steplint.trainer.checks import EARLY_STOPPING_NEEDS_BEST_MODEL, EVERY_RELEASE


def check(context: RuleContext) -> Findings:
    trainer, spec = context.declaration.trainer, context.spec
    if not (trainer and context.may_train) or "transformers.EarlyStoppingCallback" not in (
        context.callbacks or ()
    ):
        return
    needs: dict[str, object] = {}
    if spec.evaluation.strategy.value == "no":
        needs["eval_strategy"] = "epoch"
    if context.best_metric.known and context.best_metric.value is None:
        needs["metric_for_best_model"] = "loss"
    era = EVERY_RELEASE if needs else EARLY_STOPPING_NEEDS_BEST_MODEL
    if spec.load_best_model_at_end.value is False and context.during(EARLY_STOPPING_NEEDS_BEST_MODEL):
        needs["load_best_model_at_end"] = True
    if not needs:
        return
    message = (
        f"EarlyStoppingCallback needs {listed(map(context.own_name, needs))}, "
        f"so training stops as it starts. Set {'them' if len(needs) > 1 else 'it'}."
    )
    if "load_best_model_at_end" in needs:
        needs["save_strategy"] = needs.get("eval_strategy", spec.evaluation.strategy.value)
    yield from context.crash(
        message, context.keyword("callbacks"), trainer.span, era=era, fixes=context.fix(needs)
    )
