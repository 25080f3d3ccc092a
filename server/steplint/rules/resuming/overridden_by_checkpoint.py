"""A batch size or an interval that the resumed checkpoint replaces with its own.

From transformers 4.32 a resumed run logs, evaluates and saves at the intervals in the checkpoint's
`trainer_state.json`, whatever its arguments say. From 4.36 to 5.1 it keeps the checkpoint's batch size too,
so lowering the batch after running out of memory changes nothing, while a new accumulation does apply. To
change one of these, edit that file as well.

## Example

With `out/checkpoint-100/trainer_state.json` holding
`{"global_step": 100, "save_steps": 100}`:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", save_steps=20)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```

Use instead:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", save_steps=100)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```
"""

from steplint.frameworks.recognition import BATCH
from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.rules.support.resumes import afresh, checkpoint_name, resume_marks
from steplint.text.phrases import number
from steplint.trainer.origins import Derived

INTERVALS = {"save_steps": "save_every", "eval_steps": "eval_every", "logging_steps": "log_every"}


def check(context: RuleContext) -> Findings:
    resume = context.run.facts.resume
    if not (resume and resume.state.known) or context.plan.steps_remaining.value == 0:
        return
    fresh = afresh(context)
    for name, field in {BATCH: "per_device_batch_size", **INTERVALS}.items():
        asked, kept = getattr(fresh, field), getattr(context.plan, field)
        if asked.value is None or kept.value in (None, asked.value) or not kept.origin.find(Derived.KEPT):
            continue
        # On several GPUs of one process, the checkpoint holds the batch of them all.
        if name == BATCH and "devices" in kept.assumes and kept.value % asked.value == 0:
            severity = Severity.INFORMATION
        elif name == BATCH or context.argument(name):
            severity = graded(Severity.WARNING, [asked])
        else:
            continue
        saved = "train_batch_size" if name == BATCH else name
        message = (
            f"Resuming {checkpoint_name(resume)}, {context.library()} keeps its {saved} of "
            f"{number(kept.value)} and ignores {context.own_name(name)}={number(asked.value)}. "
            "Change it in that trainer_state.json too."
        )
        yield context.finding(severity, message, name, *resume_marks(resume))
