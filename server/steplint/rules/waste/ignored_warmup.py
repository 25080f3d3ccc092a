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

from collections.abc import Iterator

from steplint.model.arguments import Argument
from steplint.model.finding import Severity
from steplint.rules.support.context import Fault, Subject
from steplint.text.phrases import number
from steplint.trainer.checks import WARMUP_STEPS_ARE_WHOLE, WARMUP_STEPS_MAY_BE_A_SHARE
from steplint.trainer.schedulers import IGNORE_WARMUP


def check(subject: Subject) -> Iterator[Fault]:
    steps, ratio = _positive(subject, "warmup_steps"), _positive(subject, "warmup_ratio")
    scheduler, given = subject.spec.scheduler.value, steps or ratio
    if not given or not subject.uses_trainers_scheduler:
        return
    amount, has_shares = (
        subject.arguments.number(given.name).value or 0,
        subject.during(WARMUP_STEPS_MAY_BE_A_SHARE),
    )
    if scheduler in IGNORE_WARMUP:
        is_constant = scheduler == "constant"
        advice = "Use constant_with_warmup, or remove the warmup." if is_constant else "Remove it."
        fixes = subject.fix({"lr_scheduler_type": "constant_with_warmup"}) if is_constant else ()
        message = f"The {scheduler} scheduler ignores {given.name}, so there is no warmup. {advice}"
        marks = (given, subject.argument("lr_scheduler_type"))
        yield subject.fault(Severity.WARNING, message, *marks, fixes=fixes + subject.fix({given.name: None}))
    elif not subject.vocabulary.inherits:
        return
    elif steps and amount < 1 and not has_shares and not subject.during(WARMUP_STEPS_ARE_WHOLE):
        message = (
            f"{subject.library()} takes warmup_steps={number(amount)} as steps, not as a share, "
            "so there is no warmup. Use warmup_ratio."
        )
        yield subject.fault(
            Severity.WARNING,
            message,
            steps,
            fixes=subject.fix({"warmup_steps": None, "warmup_ratio": amount}),
        )
    elif steps and ratio and "warmup_ratio" in subject.parameters:
        loser, winner = (steps, ratio) if has_shares else (ratio, steps)
        message = f"In {subject.library()} {winner.name} overrides {loser.name}. Remove one."
        yield subject.fault(
            Severity.INFORMATION, message, loser, winner, fixes=subject.fix({loser.name: None})
        )


def _positive(subject: Subject, name: str) -> Argument | None:
    argument = subject.argument(name)
    return argument if argument and (subject.arguments.number(argument.name).value or 0) > 0 else None
