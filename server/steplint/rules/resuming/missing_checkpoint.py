"""A checkpoint to resume from that is not there.

`resume_from_checkpoint=True` raises when the output folder has no checkpoint, as on a run's first start. So
does a path that does not exist, and from transformers 4.36 a checkpoint without `trainer_state.json`.

This is a warning, as the machine that trains may have the folder. An absolute path is checked only where
the folder above it exists.

## Example

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out")
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint=True)
```

Use instead:

```python
import os

from transformers import Trainer, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint

args = TrainingArguments("out")
last = get_last_checkpoint("out") if os.path.isdir("out") else None
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint=last)
```
"""

import os
import re

from steplint.frameworks.origins import Resumed
from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.text.source import Document
from steplint.trainer.resume import READS_BATCH

TRAINS = re.compile(r"(?im)^[^#\n]*trainer[^\n]*\.train\(")


def check(context: RuleContext) -> Findings:
    resume = context.run.facts.resume
    if (
        not (resume and resume.path and resume.argument)
        or resume.state.known
        or _may_be_elsewhere(context, resume.path)
    ):
        return
    cause = resume.state.origin
    if cause.kind is Resumed.NO_CHECKPOINT:
        remedy = "Pass it only when there is one, as get_last_checkpoint() tells."
        remedy = remedy if context.declaration.trainer else "Leave it out on the first start."
    elif cause.kind is Resumed.NO_FOLDER:
        remedy = "Name a checkpoint's folder, or train where it is."
    elif cause.kind is Resumed.NO_STATE and context.during(READS_BATCH):
        remedy = "To start from its weights alone, load the model from it."
    else:
        return
    message = f"{resume.argument.name} cannot be followed: {cause}, so the run stops as it starts. {remedy}"
    yield context.finding(graded(Severity.WARNING, [resume.argument.value]), message, resume.argument)


def _may_be_elsewhere(context: RuleContext, path: str) -> bool:
    """On another machine, or written by an earlier `train()` of the same file."""
    directory, trainer = context.declaration.directory, context.declaration.trainer
    if not path.startswith(os.path.join(directory, "")) and not context.files.is_folder(
        os.path.dirname(path)
    ):
        return True
    document = context.files.read(trainer.span.path) if trainer else None
    sources = document.sources if isinstance(document, Document) else ()
    return sum(len(TRAINS.findall(source.text)) for source in sources) > 1
