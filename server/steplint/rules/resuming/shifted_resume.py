"""A resume under settings that move its place in the data or in the learning-rate schedule.

The Trainer finds both places from the checkpoint's step alone. With another batch size, accumulation, device
count or dataset, that step lies elsewhere in the epochs, so examples are repeated or skipped. With another
total, the schedule is laid out anew and the rate jumps: a finished run that is given more epochs goes from a
rate of 0 back up.

## Example

With `out/checkpoint-100/trainer_state.json` holding
`{"global_step": 100, "max_steps": 300, "epoch": 1.0}`:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", gradient_accumulation_steps=2)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```

Use instead:

```python
# steplint: examples=800 devices=1 transformers=4.57
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", gradient_accumulation_steps=1)
Trainer(model=model, args=args, train_dataset=train).train(resume_from_checkpoint="out/checkpoint-100")
```
"""

from collections.abc import Iterator

from steplint.model.finding import Severity
from steplint.model.resume import SavedState
from steplint.model.value import Certainty
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.rules.support.resumes import checkpoint_name, resume_marks
from steplint.text.phrases import listed, number
from steplint.trainer.checks import Era
from steplint.trainer.releases import ROUNDS_UP

MIN_SHIFT = 0.02  # of an epoch, or of the total
SAME_AT_ANY_TOTAL = ("constant", "constant_with_warmup", "inverse_sqrt", "reduce_lr_on_plateau", "greedy")


def check(context: RuleContext) -> Findings:
    resume, total = context.run.facts.resume, context.plan.total_steps
    saved = resume.state.value if resume else None
    if not (resume and saved and saved.step < (total.value or 0)) or total.certainty is Certainty.AT_MOST:
        return
    if context.is_improbable(total):
        return
    if effects := [*_in_data(context, saved), *_in_schedule(context, saved)]:
        message = f"Resuming {checkpoint_name(resume)} with these settings {listed(effects)}."
        yield context.finding(graded(Severity.WARNING, [total]), message, *resume_marks(resume))


def _in_data(context: RuleContext, saved: SavedState) -> Iterator[str]:
    each = context.plan.steps_per_epoch
    is_sure = each.certainty < Certainty.AT_MOST and each.assumes <= context.plan.total_steps.assumes
    if not (saved.epoch and each.value and is_sure) or context.spec.ignores_data_skip.value is not False:
        return
    epoch = saved.step / each.value
    # Before 4.52 an epoch may take one step more than is planned for it.
    if abs(epoch - saved.epoch) > max(MIN_SHIFT, 0 if context.during(Era(ROUNDS_UP)) else epoch / each.value):
        what = "repeats" if epoch < saved.epoch else "skips"
        yield (
            f"{what} data (it was saved at epoch {number(round(saved.epoch, 2))}, "
            f"and step {number(saved.step)} is now at epoch {number(round(epoch, 2))})"
        )


def _in_schedule(context: RuleContext, saved: SavedState) -> Iterator[str]:
    total, scheduler = context.plan.total_steps.value or 1, context.spec.scheduler.value
    if not (saved.total and scheduler and context.uses_trainers_scheduler) or scheduler in SAME_AT_ANY_TOTAL:
        return
    before, now = saved.step / saved.total, saved.step / total
    if abs(before - now) > MIN_SHIFT:
        yield (
            f"makes the learning rate jump (the total goes from {number(saved.total)} to {number(total)}, "
            f"so its schedule goes from {before:.0%} to {now:.0%} done)"
        )
