"""A stream on several processes, whose batches are each padded to their own longest example.

For a stream, the first process fetches every process's batch and joins them before it hands them out. Batches
of different lengths cannot be joined, so the run raises. With `dispatch_batches` off, each process fetches
its own. It is a warning when the examples are seen to be left unpadded, and information otherwise.

It was confirmed with two processes on a CPU, and for older releases it was read in the source.

## Example

```python
# steplint: devices=2 transformers=4.57
from datasets import load_dataset
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

train = load_dataset("stanfordnlp/imdb", split="train", streaming=True)
args = TrainingArguments("out", max_steps=1000)
Trainer(model, args, DataCollatorWithPadding(tokenizer), train).train()
```

Use instead:

```python
# steplint: devices=2 transformers=4.57
from datasets import load_dataset
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

train = load_dataset("stanfordnlp/imdb", split="train", streaming=True)
args = TrainingArguments("out", max_steps=1000, accelerator_config={"dispatch_batches": False})
Trainer(model, args, DataCollatorWithPadding(tokenizer), train).train()
```
"""

from steplint.model.finding import Severity
from steplint.model.value import Opaque
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.trainer.checks import Era

DISPATCH = "dispatch_batches"
STREAMS_ARE_DISPATCHED = Era((4, 31))

_PADDING_COLLATORS = tuple(
    f"DataCollator{kind}" for kind in ("WithPadding", "ForSeq2Seq", "ForTokenClassification")
)
_LANGUAGE_COLLATOR = "DataCollatorForLanguageModeling"  # pads too, but is often given blocks of one length


def check(context: RuleContext) -> Findings:
    spec, trainer, length = context.spec, context.declaration.trainer, context.declaration.length
    collator = context.trainer_keywords.get("data_collator").value
    if not (spec.stream and spec.parallel == "ddp" and (spec.devices.value or 1) > 1):
        return
    if not (trainer and isinstance(collator, Opaque) and context.during(STREAMS_ARE_DISPATCHED)):
        return
    if not trainer.class_name.startswith("transformers.") or "get_train_dataloader" in trainer.own_methods:
        return
    package, _, kind = collator.name.partition(".")
    kind, padding = kind.rpartition(".")[2], collator.keywords.get("padding")
    if package != "transformers" or kind not in (*_PADDING_COLLATORS, _LANGUAGE_COLLATOR):
        return
    if (padding and padding.value not in (True, "longest")) or (length and length.padded):
        return
    switches = [
        each.flag(DISPATCH, True)
        for each in (context.arguments, context.arguments.section("accelerator_config"))
    ]
    if (
        any(not each.known or each.value is False for each in switches)
        or spec.split_batches.value is not False
    ):
        return
    is_seen = length is not None and kind != _LANGUAGE_COLLATOR
    message = (
        f"The stream's batches for {spec.devices.value} processes are joined, and {kind} pads each to "
        f"its own length, so the run raises "
        f"{'when' if is_seen else 'if'} their lengths differ. Turn {DISPATCH} off."
    )
    if "accelerator_config" not in context.parameters:
        fixes = context.fix({DISPATCH: False}) if DISPATCH in context.parameters else ()
    else:
        fixes = (
            ()
            if "accelerator_config" in context.arguments
            else context.fix({"accelerator_config": {DISPATCH: False}})
        )
    severity = graded(Severity.WARNING if is_seen else Severity.INFORMATION, [spec.devices])
    yield context.finding(severity, message, context.keyword("data_collator"), trainer.span, fixes=fixes)
