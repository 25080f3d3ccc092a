"""Resuming from a checkpoint that is at or past the run's last step.

The epochs and `max_steps` count from the start of the first run, not from the checkpoint. So the Trainer
exits at once and reports success, or takes a single step if the checkpoint lies inside the last epoch.
LLaMA-Factory does this unasked when its `output_dir` holds a finished run.

## Example

With `out/checkpoint-100/trainer_state.json` holding
`{"global_step": 100, "epoch": 1.0}`:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", num_train_epochs=1)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```

Use instead:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", num_train_epochs=2)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```
"""

from steplint.model.value import Certainty
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.resumes import checkpoint_name, resume_marks
from steplint.text.phrases import number


def check(context: RuleContext) -> Findings:
    resume, total = context.run.facts.resume, context.plan.total_steps
    if not (resume and resume.state.value and total.value) or resume.state.value.step < total.value:
        return
    left, is_bound = context.plan.steps_remaining.value, total.certainty is Certainty.AT_MOST
    outcome = {0: "trains nothing", 1: "takes one step and stops"}.get(
        -1 if left is None else left, "takes one step at most"
    )
    length = "max_steps" if (context.spec.max_steps.value or 0) > 0 else "num_train_epochs"
    asker = resume.argument.name if resume.argument else context.run.framework
    message = (
        f"{asker} resumes {checkpoint_name(resume)}, at step {number(resume.state.value.step)} of a run of "
        f"{'at most ' * is_bound}{number(total.value)}, so it {outcome}. "
        f"Raise {context.own_name(length)}, which counts the earlier steps too, or start afresh."
    )
    # Fewer examples and more devices only shorten the run, so this holds for every bound and device count.
    yield context.warn(message, *resume_marks(resume), length)
