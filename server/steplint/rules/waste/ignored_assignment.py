"""An assignment to the arguments that changes nothing.

Only the constructor checks names. Afterwards a misspelt or outdated attribute is stored and never read. Some
releases also fix the batch size when the Trainer is built. In transformers 4.32.0 and 4.32.1 the arguments
are frozen, so any assignment raises, which is an error.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out")
args.num_train_epoch = 1
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out")
args.num_train_epochs = 1
```
"""

from steplint.model.arguments import Argument, Moment, Syntax
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import renaming
from steplint.trainer.checks import FROZEN_ARGUMENTS, SUCCESSORS
from steplint.trainer.inputs import is_ignored
from steplint.trainer.spelling import slips


def check(context: RuleContext) -> Findings:
    for argument in context.arguments.given.values():
        is_assigned = argument.moment is not Moment.CONSTRUCTED and argument.syntax is Syntax.ASSIGNMENT
        if is_assigned and (argument.key or argument.value.known) and context.parameters:
            yield from _assignment(context, argument)


def _assignment(context: RuleContext, argument: Argument) -> Findings:
    name, release = argument.name, context.release.value
    if context.during(FROZEN_ARGUMENTS):
        message = (
            f"{context.library()} freezes the arguments, so this raises. Give {name} to the constructor."
        )
        yield from context.crash(message, argument, era=FROZEN_ARGUMENTS)
    elif release and is_ignored(argument, release):
        successor = SUCCESSORS.get(name)
        if argument.moment is Moment.AFTER_TRAINER and name in context.parameters and not successor:
            advice = "Set it before the Trainer is built."
        elif successor and successor.name in context.parameters:
            advice = f"Use {successor.name}."
        else:
            advice = "Give it to the constructor, by this release's name for it."
        message = f"{context.library()} ignores this assignment, so {name} has no effect. {advice}"
        yield context.warn(message, argument)
    elif name not in context.parameters and name not in (context.declaration.own_fields or ()):
        meant = next(iter(slips(name, context.parameters)), None)
        if meant and not (context.declaration.subclassed and context.declaration.own_fields is None):
            message = (
                f"The Trainer reads no {name}, so this assignment changes nothing. Did you mean {meant}?"
            )
            yield context.warn(message, argument, fixes=renaming(context, argument, meant))
