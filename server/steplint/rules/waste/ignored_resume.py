"""`resume_from_checkpoint` among the arguments, and not passed on to `train()`.

The Trainer does not read that argument; it is only there for scripts to pass on. So the run starts from its
first step again, and may overwrite the checkpoints that it was meant to continue from.

With `out/checkpoint-500/trainer_state.json` holding `{"global_step": 500}`:

## Example

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", resume_from_checkpoint="out/checkpoint-500")
Trainer(model=model, args=args, train_dataset=train).train()
```

Use instead:

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", resume_from_checkpoint="out/checkpoint-500")
Trainer(model=model, args=args, train_dataset=train).train(args.resume_from_checkpoint)
```
"""

from steplint.rules.support.context import Findings, RuleContext

RESUME = "resume_from_checkpoint"


def check(context: RuleContext) -> Findings:
    trainer, argument = context.declaration.trainer, context.argument(RESUME)
    if not (trainer and trainer.trains and argument and argument.value.value) or trainer.subclassed:
        return
    if RESUME not in trainer.train_keywords and not trainer.train_keywords.hidden:
        message = f"The Trainer does not read {RESUME} here, so the run starts afresh. Pass it to train()."
        yield context.warn(message, argument, trainer.span)
