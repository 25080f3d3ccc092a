"""The best model is chosen by the wrong end of its metric.

Unless `greater_is_better` says otherwise, the Trainer takes a higher value as better for every metric whose
name does not end in `loss` (before transformers 4.42, for every name but `loss` itself). With a word error
rate or a perplexity it then keeps the worst checkpoint, and early stopping stops as the model improves.

The rule knows the usual names of both kinds of metric, and says nothing of others.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments(
    "out",
    eval_strategy="steps",
    load_best_model_at_end=True,
    metric_for_best_model="wer",
)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments(
    "out",
    eval_strategy="steps",
    load_best_model_at_end=True,
    metric_for_best_model="wer",
    greater_is_better=False,
)
```
"""

import re

from steplint.rules.support.context import Findings, RuleContext
from steplint.trainer.checks import LOSS_SUFFIX_MEANS_LOWER

_LOWER = {
    "loss",
    "wer",
    "cer",
    "ter",
    "der",
    "eer",
    "perplexity",
    "ppl",
    "mse",
    "rmse",
    "mae",
    "mape",
    "fid",
    "error",
}
_HIGHER = {
    *("accuracy", "acc", "f1", "precision", "recall", "auc", "bleu", "sacrebleu", "meteor", "iou", "map"),
    *("rouge", "rouge1", "rouge2", "rougel", "rougelsum", "pearson", "spearman", "spearmanr", "correlation"),
}
_REVERSED = {"neg", "negative", "inverse", "inv", "minus", "reduction", "improvement"}


def check(context: RuleContext) -> Findings:
    metric, stated = context.best_metric.value, context.arguments.flag("greater_is_better")
    if not metric or not stated.known or not context.vocabulary.inherits:
        return
    words = set(re.split(r"[^a-z0-9]+", metric.lower()))
    is_lower, is_higher = bool(words & _LOWER), bool(words & _HIGHER)
    if is_lower == is_higher or words & _REVERSED:
        return
    # The default is settled by the constructor, from the metric that it was given.
    first = context.constructed.best_metric.value or ""
    is_loss = (
        first.endswith("loss") if context.during(LOSS_SUFFIX_MEANS_LOWER) else first in ("loss", "eval_loss")
    )
    greater = stated.value if stated.value is not None else bool(first) and not is_loss
    is_used = (
        context.spec.load_best_model_at_end.value
        or context.spec.saving.strategy.value == "best"
        or context.spec.early_stop
    )
    if (
        greater == is_higher
        or not is_used
        or (stated.value is None and "greater_is_better" in context.vocabulary.options)
    ):
        return
    message = (
        f"A {'higher' if is_higher else 'lower'} {metric} is better but greater_is_better is "
        f"{str(greater).lower()}{' by default' if stated.value is None else ''}, "
        f"so the worst checkpoint is taken for the best. Set it to {str(is_higher).lower()}."
    )
    yield context.warn(
        message,
        "greater_is_better",
        "metric_for_best_model",
        fixes=context.fix({"greater_is_better": is_higher}),
    )
