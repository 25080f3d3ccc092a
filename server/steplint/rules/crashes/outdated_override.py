"""A Trainer subclass whose method lacks a parameter that this release passes.

From transformers 4.46 the Trainer passes `num_items_in_batch` to `compute_loss` and `training_step`, and from
4.52 the dataset to `_get_train_sampler`. An override that was written earlier raises `TypeError` at the first
step. Accepting `num_items_in_batch` ends the crash. With accumulation, also divide the summed loss by it or
pass it on to the model, since the Trainer may no longer divide by the accumulation steps.

## Example

```python
# steplint: transformers=4.57
from transformers import Trainer, TrainingArguments


class Doubled(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        return 2 * model(**inputs)["loss"]


Doubled(model, TrainingArguments("out"), train_dataset=train).train()
```

Use instead:

```python
# steplint: transformers=4.57
from transformers import Trainer, TrainingArguments


class Doubled(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return 2 * model(**inputs)["loss"]


Doubled(model, TrainingArguments("out"), train_dataset=train).train()
```
"""

import re
from typing import NamedTuple

from steplint.model.declaration import Signature
from steplint.model.finding import Fix
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.edits import source_of
from steplint.text.source import Edit
from steplint.trainer.checks import Era


class _Call(NamedTuple):
    """How the Trainer calls one of its methods."""

    method: str
    parameter: str
    position: int | None  # counting `self`; None for a keyword
    caller: str  # where this is overridden too, the call is the user's own
    eras: tuple[Era, ...]

    def fits(self, signature: Signature) -> bool:
        names = signature.parameters
        if self.position is None:
            return self.parameter in names or any(name.startswith("**") for name in names)
        positional = [name for name in names if not name.startswith("**")]
        return len(positional) > self.position or any(name.startswith("*") for name in positional)


# 4.47.0 and the first patches of 4.48 pass it only to some models.
_ALWAYS_PASSED = (Era((4, 46), (4, 47)), Era((4, 47, 1), (4, 48)), Era((4, 48, 3)))
_CALLS = (
    _Call("compute_loss", "num_items_in_batch", None, "training_step", _ALWAYS_PASSED),
    _Call("training_step", "num_items_in_batch", 3, "_inner_training_loop", (Era((4, 46)),)),
    _Call("_get_train_sampler", "train_dataset", 1, "get_train_dataloader", (Era((4, 52)),)),
)


def check(context: RuleContext) -> Findings:
    trainer = context.declaration.trainer
    if not (trainer and trainer.trains and context.parameters_of(trainer.class_name)):
        return
    for call in _CALLS:
        signature = trainer.signatures.get(call.method)
        if not signature or call.fits(signature) or {call.caller, "train"} & trainer.own_methods:
            continue
        if call.method == "_get_train_sampler" and context.spec.stream:
            continue
        message = (
            f"{context.library()} passes {call.parameter} to {call.method}, which does not take it, "
            f"so the run raises at its first step. Add {call.parameter}=None."
        )
        for era in call.eras:
            yield from context.crash(
                message, signature.span, era=era, fixes=_adding(context, call, signature)
            )


def _adding(context: RuleContext, call: _Call, signature: Signature) -> tuple[Fix, ...]:
    source = source_of(signature.span, context.files)
    # Up to the last parameter, where no comment, star or bracket makes that hard to find.
    plain = re.compile(r"\s*\([^()#*]*?(?=,?\s*\))")
    found = source and plain.match(source.text, source.offset(signature.span.end))
    if not (source and found):
        return ()
    edit = Edit(source.span(found.end(), found.end()), f", {call.parameter}=None")
    return (Fix(f"Add the parameter {call.parameter}", (edit,)),)
