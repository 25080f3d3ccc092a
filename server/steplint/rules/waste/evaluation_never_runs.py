"""Evaluation that is set up and never happens.

`eval_steps` does nothing by itself: the strategy is `"no"` until it is set to `"steps"`. And an interval or
an `eval_delay` beyond the last step never comes; from transformers 5.4 a run that evaluates by steps still
does so once at its end.

`eval_steps` beside a written `"no"` is taken as switched off on purpose. Where no evaluation data is in
sight, a stray `eval_steps` is information.

## Example

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", eval_steps=100)
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test).train()
```

Use instead:

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="steps", eval_steps=100)
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test).train()
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext, at_longest
from steplint.text.phrases import counted, number


def check(context: RuleContext) -> Findings:
    if not context.may_train:
        return
    if context.evaluates:
        yield from _beyond_the_end(context)
    elif context.spec.evaluation.strategy.value == "no" and not context.argument("eval_strategy"):
        yield from _without_strategy(context)


def _without_strategy(context: RuleContext) -> Findings:
    interval = context.argument("eval_steps")
    steps = context.arguments.number("eval_steps").value
    # Unsloth turns evaluation on when it is given data for it.
    if not (interval and steps and steps > 0) or context.is_patched(context.declaration.class_name):
        return
    if "eval_strategy" in context.vocabulary.options:
        return  # the framework works the strategy out
    if context.declaration.trainer:
        has_data = not context.lacks_keyword("eval_dataset")
    else:
        has_data = any(context.arguments.get(name).value for name in ("do_eval", "eval_dataset", "val_size"))
    strategy = context.own_name("eval_strategy")
    message = (
        f'eval_steps is {number(steps)} but {strategy} is "no" by default, so the run never evaluates '
        f'while it trains. Set {strategy} to "steps".'
    )
    severity = Severity.WARNING if has_data else Severity.INFORMATION
    yield context.finding(severity, message, interval, fixes=context.fix({"eval_strategy": "steps"}))


def _beyond_the_end(context: RuleContext) -> Findings:
    plan, delay = context.plan, context.spec.eval_delay.value
    steps, every = plan.steps_run, plan.eval_every.value
    if plan.evaluations.value != 0 or not steps.value or not (delay or every):
        return
    is_late = every is not None and every > steps.value
    if not is_late and (not delay or context.run.facts.resume):
        return  # it evaluated before the checkpoint that it resumes
    cause = (
        f"after {counted(every or 0, 'step')}" if is_late else f"after an eval_delay of {number(delay or 0)}"
    )
    message = (
        f"The first evaluation would come {cause} but the run has {at_longest(steps)}, "
        "so it never evaluates. Evaluate sooner."
    )
    remedy = {"eval_steps": max(steps.value // 5, 1)} if is_late else {"eval_delay": None}
    names = ("eval_steps" if is_late else "eval_delay", "eval_strategy")
    fixes = () if context.spec.load_best_model_at_end.value else context.fix(remedy)
    yield context.warn(message, *names, fixes=fixes)
