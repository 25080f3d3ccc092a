"""A warmup that is asked for and never applied.

The `constant` scheduler has no warmup; `constant_with_warmup` has. Nor have the schedulers that follow a
metric. Before transformers 4.42 a `warmup_steps` below 1 is not a share of the run, and comes to nothing.
When both `warmup_steps` and `warmup_ratio` are set, one of them is ignored, which is information.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", warmup_steps=100, lr_scheduler_type="constant")
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", warmup_steps=100, lr_scheduler_type="constant_with_warmup")
```
"""

from steplint.model.arguments import Argument
from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import number
from steplint.trainer.checks import WARMUP_STEPS_ARE_WHOLE, WARMUP_STEPS_MAY_BE_A_SHARE
from steplint.trainer.schedulers import IGNORE_WARMUP


def check(context: RuleContext) -> Findings:
    steps, ratio = _positive(context, "warmup_steps"), _positive(context, "warmup_ratio")
    scheduler, given = context.spec.scheduler.value, steps or ratio
    if not given or not context.uses_trainers_scheduler:
        return
    amount, has_shares = (
        context.arguments.number(given.name).value or 0,
        context.during(WARMUP_STEPS_MAY_BE_A_SHARE),
    )
    if scheduler in IGNORE_WARMUP:
        is_constant = scheduler == "constant"
        advice = "Use constant_with_warmup, or remove the warmup." if is_constant else "Remove it."
        fixes = context.fix({"lr_scheduler_type": "constant_with_warmup"}) if is_constant else ()
        message = f"The {scheduler} scheduler ignores {given.name}, so there is no warmup. {advice}"
        yield context.warn(message, given, "lr_scheduler_type", fixes=fixes + context.fix({given.name: None}))
    elif not context.vocabulary.inherits:
        return
    elif steps and amount < 1 and not has_shares and not context.during(WARMUP_STEPS_ARE_WHOLE):
        message = (
            f"{context.library()} takes warmup_steps={number(amount)} as steps, not as a share, "
            "so there is no warmup. Use warmup_ratio."
        )
        yield context.warn(
            message,
            steps,
            fixes=context.fix({"warmup_steps": None, "warmup_ratio": amount}),
        )
    elif steps and ratio and "warmup_ratio" in context.parameters:
        loser, winner = (steps, ratio) if has_shares else (ratio, steps)
        message = f"In {context.library()} {winner.name} overrides {loser.name}. Remove one."
        yield context.note(message, loser, winner, fixes=context.fix({loser.name: None}))


def _positive(context: RuleContext, name: str) -> Argument | None:
    argument = context.argument(name)
    return argument if argument and (context.arguments.number(argument.name).value or 0) > 0 else None
