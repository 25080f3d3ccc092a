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

from collections.abc import Iterator

from steplint.model.arguments import Argument, Moment, Syntax
from steplint.model.finding import Severity
from steplint.rules.support.context import Fault, Subject
from steplint.rules.support.replacements import renaming
from steplint.rules.support.unknown_names import slip_of
from steplint.trainer.checks import FROZEN_ARGUMENTS, SUCCESSORS
from steplint.trainer.inputs import is_ignored


def check(subject: Subject) -> Iterator[Fault]:
    for argument in subject.arguments.given.values():
        is_assigned = argument.moment is not Moment.CONSTRUCTED and argument.syntax is Syntax.ASSIGNMENT
        if is_assigned and argument.key and subject.parameters:
            yield from _assignment(subject, argument)


def _assignment(subject: Subject, argument: Argument) -> Iterator[Fault]:
    name, release = argument.name, subject.release.value
    if subject.during(FROZEN_ARGUMENTS):
        message = (
            f"{subject.library()} freezes the arguments, so this raises. Give {name} to the constructor."
        )
        yield subject.crash(message, argument, era=FROZEN_ARGUMENTS)
    elif release and is_ignored(argument, release):
        successor = SUCCESSORS.get(name)
        if argument.moment is Moment.AFTER_TRAINER and name in subject.parameters and not successor:
            advice = "Set it before the Trainer is built."
        elif successor and successor.name in subject.parameters:
            advice = f"Use {successor.name}."
        else:
            advice = "Give it to the constructor, by this release's name for it."
        message = f"{subject.library()} ignores this assignment, so {name} has no effect. {advice}"
        yield subject.fault(Severity.WARNING, message, argument)
    elif name not in subject.parameters and name not in (subject.declaration.own_fields or ()):
        meant = slip_of(name, subject.parameters)
        if meant and not (subject.declaration.subclassed and subject.declaration.own_fields is None):
            message = (
                f"The Trainer reads no {name}, so this assignment changes nothing. Did you mean {meant}?"
            )
            yield subject.fault(Severity.WARNING, message, argument, fixes=renaming(subject, argument, meant))
