"""`max_steps` beside `num_train_epochs`, which it overrides.

A tutorial's `max_steps=60` is easily left in when the epochs are set. The finding says how much of the data
the run really sees. It is a warning when that is known to differ from the written epochs by more than a
tenth, and information otherwise, as on a stream, which is read again and again until `max_steps`.
`max_steps=None` is no cure: remove it, or write -1.

## Example

```python
# steplint: examples=50000 devices=1
from transformers import TrainingArguments

args = TrainingArguments("out", num_train_epochs=3, max_steps=60)
```

Use instead:

```python
# steplint: examples=50000 devices=1
from transformers import TrainingArguments

args = TrainingArguments("out", num_train_epochs=3)
```
"""

from steplint.model.finding import Severity
from steplint.model.value import Certainty
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.text.phrases import counted, number

TOLERANCE = 0.1


def check(context: RuleContext) -> Findings:
    limit, written, plan = context.argument("max_steps"), context.argument("num_train_epochs"), context.plan
    steps = context.arguments.integer(limit.name).value if limit else None
    epochs = context.arguments.number(written.name).value if written else None
    if not (limit and written and steps and epochs) or steps < 0 or epochs < 0:
        return
    if context.spec.stream:
        message = (
            f"The dataset is a stream, so {limit.name}={number(steps)} alone ends the run and the "
            f"{counted(epochs, 'epoch')} of {written.name} count for nothing. Remove {written.name}."
        )
        yield context.note(message, written, limit, fixes=context.fix({written.name: None}))
        return
    severity, effect = Severity.INFORMATION, ""
    seen, examples, final = plan.examples_seen.value, plan.examples.value, plan.final_epoch
    is_telling = final.certainty is not Certainty.AT_MOST and not context.is_improbable(final)
    if final.value is not None and is_telling and seen and examples:
        if abs(final.value - epochs) < 0.01:
            return
        if abs(final.value - epochs) > TOLERANCE * epochs:
            # More devices only take a run further beyond its epochs.
            severity = Severity.WARNING if final.value > epochs else graded(Severity.WARNING, [final])
        share = (
            f"{final.value:.1%} of the data" if final.value < 1 else counted(round(final.value, 2), "epoch")
        )
        assumed = ", on one device (assumed)" if "devices" in final.assumes else ""
        effect = f": the run sees {counted(seen, 'example')}, which is {share}{assumed}"
    message = (
        f"{limit.name}={number(steps)} overrides the {counted(epochs, 'epoch')} of {written.name}{effect}. "
        "Remove the one that you do not mean."
    )
    fixes = context.fix({limit.name: None}, {written.name: None})
    yield context.finding(severity, message, limit, written, fixes=fixes)
