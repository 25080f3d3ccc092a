"""`metric_for_best_model` names a metric that no evaluation produces.

The Trainer raises `KeyError` after the first evaluation. Without `compute_metrics` there is only the loss.
With a dict of evaluation sets each metric carries its set's name, so plain `loss` is missing too.
`save_strategy="best"` needs a metric to be named at all.

The rule speaks only when it can see every metric: a plain Trainer, and a `compute_metrics` that is absent or
returns a dict with literal keys.

## Example

```python
# steplint: transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch", metric_for_best_model="accuracy")
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test).train()
```

Use instead:

```python
# steplint: transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch", metric_for_best_model="loss")
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test).train()
```
"""

from steplint.model.value import Opaque
from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import closest, listed, shortened
from steplint.trainer.checks import METRIC_READ_AT_EVERY_EVALUATION

METRIC = "metric_for_best_model"
_TIMINGS = ("runtime", "samples_per_second", "steps_per_second", "model_preparation_time")


def check(context: RuleContext) -> Findings:
    spec, metric = context.spec, context.best_metric
    if metric.known and metric.value is None and spec.saving.strategy.value == "best":
        message = f'save_strategy is "best" but no {METRIC} says by what, so the Trainer raises. Name one.'
        yield from context.crash(message, "save_strategy", fixes=context.fix({METRIC: "loss"}))
    if metric.value is None or (produced := _produced(context, ("loss",))) is None:
        return
    wanted = metric.value.removeprefix("eval_")
    if wanted in produced or wanted in (_produced(context, _TIMINGS) or ()):
        return
    # Older releases look the metric up only as they save.
    saves_too = (
        spec.saving.strategy.value == spec.evaluation.strategy.value == "epoch"
        or spec.load_best_model_at_end.value
    )
    if not (saves_too or context.during(METRIC_READ_AT_EVERY_EVALUATION)):
        return
    if severity := context.at_first_evaluation(metric, *([] if saves_too else [context.release])):
        meant = closest(wanted, produced, 0.5) or produced[0]
        message = (
            f"The best model is chosen by {shortened(metric.value)!r}, but evaluation gives only "
            f"{listed(produced)}, so the run raises after its first evaluation. Name one of those."
        )
        yield context.finding(
            severity, message, METRIC, "load_best_model_at_end", fixes=context.fix({METRIC: meant})
        )


def _produced(context: RuleContext, always: tuple[str, ...]) -> list[str] | None:
    """None unless all are in sight."""
    trainer, sets = context.declaration.trainer, context.trainer_keywords.get("eval_dataset")
    if not trainer or trainer.subclassed or not trainer.class_name.startswith("transformers."):
        return None
    callbacks = context.callbacks  # the project's own may add metrics
    if callbacks is None or not all(name.startswith("transformers.") for name in callbacks):
        return None
    names = _computed(context)
    if names is None or context.lacks_keyword("eval_dataset"):
        return None
    if isinstance(sets.value, dict):
        return [f"{prefix}_{name}" for prefix in sets.value for name in (*names, *always)] or None
    # What cannot be read may be a dict of sets, whose names would then lead the metric's.
    wanted = context.best_metric.value or ""
    may_be_prefixed = any(wanted.endswith(f"_{name}") for name in (*names, *always)) and not sets.known
    return [*names, *always, *([wanted.removeprefix("eval_")] if may_be_prefixed else [])]


def _computed(context: RuleContext) -> list[str] | None:
    if context.lacks_keyword("compute_metrics"):
        return []
    function = context.trainer_keywords.get("compute_metrics").value
    returns = function.keywords.get("returns") if isinstance(function, Opaque) else None
    if returns is None or not isinstance(returns.value, list):
        return None
    return [str(key).removeprefix("eval_") for key in returns.value]
