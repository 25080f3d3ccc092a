"""`load_best_model_at_end` with a `save_steps` that is no multiple of `eval_steps`.

Every checkpoint needs an evaluation. `save_steps` is 500 by default, and `eval_steps` falls back on
`logging_steps`. Shares of the run cannot be mixed with steps, and before transformers 4.53 some true
multiples, such as 0.1 and 0.02, are refused through rounding.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", load_best_model_at_end=True, eval_strategy="steps", eval_steps=200)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", load_best_model_at_end=True, eval_strategy="steps", eval_steps=250)
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import number
from steplint.trainer.checks import EVERY_RELEASE, SHARES_MAY_BE_MULTIPLES, Era

_SCALE = 1_000_000  # the library's own way around rounding


def check(context: RuleContext) -> Findings:
    context = context.constructed
    evaluation, saving = context.spec.evaluation, context.spec.saving
    best, evaluate, save = (
        context.switched_on("load_best_model_at_end"),
        evaluation.steps.value,
        saving.steps.value,
    )
    if not (best and evaluate and save and evaluation.strategy.value == saving.strategy.value == "steps"):
        return
    if save % evaluate == 0:
        return
    era, relation = EVERY_RELEASE, "is no multiple of"
    if (evaluate < 1) != (save < 1):
        relation = "cannot be compared with"
    elif save < 1 and (save * _SCALE) % (evaluate * _SCALE) == 0:
        era, relation = (
            Era(until=SHARES_MAY_BE_MULTIPLES.since),
            f"is, to {context.library()}, no multiple of",
        )
    marks = (context.argument("save_steps"), context.argument("eval_steps"))
    nearest = evaluate if min(evaluate, save) < 1 else max(round(save / evaluate), 1) * evaluate
    message = (
        f"save_steps ({number(save)}{'' if marks[0] else ' by default'}) {relation} "
        f"eval_steps ({number(evaluate)}{'' if marks[1] else ', from logging_steps'}), which "
        f"load_best_model_at_end needs, so the run stops as it starts. Set save_steps to {number(nearest)}."
    )
    fixes = context.fix({"save_steps": _plain(nearest)}, {"eval_steps": _plain(save)})
    yield from context.crash(
        message, *marks, best, basis=[evaluation.steps, saving.steps], era=era, fixes=fixes
    )


def _plain(steps: float) -> float:
    return steps if steps % 1 else int(steps)
