"""Resuming from a checkpoint that `save_only_model` left without the optimizer and the scheduler.

The Trainer goes on from the checkpoint's step, but with a new optimizer and with the learning-rate schedule
back at its start, and does not say so. Under DeepSpeed it raises instead, as it finds no `global_step`
folder. That last part was read in the source.

## Example

With `out/checkpoint-100/trainer_state.json` holding
`{"global_step": 100}`:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", save_only_model=True)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```

Use instead:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", save_only_model=False)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```
"""

from steplint.frameworks import deepspeed
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.resumes import checkpoint_name, resume_marks

STATES = ("optimizer", "global_step", "scheduler", "rank0-of-")  # how their files and folders start
WEIGHTS = (".safetensors", "model.bin", ".index.json")


def check(context: RuleContext) -> Findings:
    resume, switch = context.run.facts.resume, context.switched_on("save_only_model")
    if resume is None or context.plan.steps_remaining.value == 0:
        return
    names = resume.names or ()
    if any(name.startswith(STATES) for name in names):
        return
    # A project may hold a checkpoint's small files alone, so weights without the rest are what tells.
    is_seen = resume.state.known and any(name.endswith(WEIGHTS) for name in names)
    if not (is_seen or (switch and resume.path)):
        return
    if context.arguments.get("deepspeed").value or deepspeed.config(context.declaration, context.files).given:
        effect = "DeepSpeed cannot resume, and the run stops as it starts"
    else:
        effect = "the resumed run starts its optimizer and its learning-rate schedule afresh"
    cause = "save_only_model leaves the optimizer out of the checkpoints"
    if is_seen:
        cause = f"{checkpoint_name(resume)} has no optimizer state, as under save_only_model"
    yield context.warn(f"{cause}, so {effect}.", switch, *resume_marks(resume))
