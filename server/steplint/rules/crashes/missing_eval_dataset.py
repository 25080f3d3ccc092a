"""Evaluation is turned on, but the Trainer has no `eval_dataset`.

From transformers 4.46 the Trainer raises as it is built. Before that it trains until the first evaluation,
and raises there. A call of `trainer.evaluate()` with no data raises too, usually when the training is done.

## Example

```python
# steplint: transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch")
Trainer(model=model, args=args, train_dataset=train).train()
```

Use instead:

```python
# steplint: transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch")
Trainer(model=model, args=args, train_dataset=train, eval_dataset=test).train()
```
"""

from steplint.model.arguments import Moment
from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.trainer.checks import EVAL_DATASET_CHECKED_AT_START


def check(context: RuleContext) -> Findings:
    yield from list(_during_training(context)) or _when_called(context)


def _when_called(context: RuleContext) -> Findings:
    """A warning, as the line may not be reached. Where the keyword is written, a condition may guard both."""
    trainer = context.declaration.trainer
    if not trainer or not context.lacks_keyword("eval_dataset"):
        return
    if any(name in trainer.keywords for name in ("eval_dataset", "evaluator")) or trainer.subclassed:
        return
    for call in trainer.bare_evaluations:
        yield context.warn("The Trainer has no eval_dataset, so evaluate() raises. Give one to either.", call)


def _during_training(context: RuleContext) -> Findings:
    trainer, strategy = context.declaration.trainer, context.argument("eval_strategy")
    if not (trainer and strategy and context.evaluates and context.lacks_keyword("eval_dataset")):
        return
    # The arguments turn do_eval on by themselves, which a script's condition may hang on.
    if context.declaration.reads_flags and "eval_dataset" in trainer.keywords:
        return
    if "evaluator" in trainer.keywords:
        return  # sentence-transformers evaluates with that instead
    late = (
        None if {"evaluate", "get_eval_dataloader"} & trainer.own_methods else context.at_first_evaluation()
    )
    if context.during(EVAL_DATASET_CHECKED_AT_START) and strategy.moment is not Moment.AFTER_TRAINER:
        basis = [strategy.value, *([] if late is Severity.ERROR else [context.release])]
        severity, when = graded(Severity.ERROR, basis), "as it is built"
    elif late:
        severity, when = late, "at the first evaluation"
    else:
        return
    message = (
        f"{strategy.name} is {context.spec.evaluation.strategy.value!r} but the Trainer has no eval_dataset, "
        f"so it raises {when}. Give it one, or turn evaluation off."
    )
    yield context.finding(severity, message, strategy, trainer.span, fixes=context.fix({strategy.name: "no"}))
