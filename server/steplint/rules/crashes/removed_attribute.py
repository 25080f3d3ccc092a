"""Code that reads a removed name back from the arguments or the Trainer.

Renaming an argument is not enough if the script also reads it. `trainer.tokenizer` is gone from transformers
5, and is usually read to save the tokenizer, so the run raises `AttributeError` when all its training is
done. It is a warning, as the line may not be reached.

## Example

```python
# steplint: transformers=5.27
from transformers import Trainer, TrainingArguments

trainer = Trainer(model, TrainingArguments("out"), train_dataset=train)
trainer.train()
print(trainer.tokenizer)
```

Use instead:

```python
# steplint: transformers=5.27
from transformers import Trainer, TrainingArguments

trainer = Trainer(model, TrainingArguments("out"), train_dataset=train)
trainer.train()
print(trainer.processing_class)
```
"""

from collections.abc import Container, Sequence

from steplint.model.finding import Fix
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.unknown_names import asks_the_library
from steplint.text.source import Edit
from steplint.text.span import Span
from steplint.trainer import catalog
from steplint.trainer.checks import SUCCESSORS, Era

TRAINER_LACKS_TOKENIZER = Era((5, 0))


def check(context: RuleContext) -> Findings:
    context = context.for_names
    declaration, class_name = context.declaration, context.vocabulary.inherits
    trainer = declaration.trainer
    if context.is_patched(class_name):
        return
    is_closed = not (declaration.subclassed and declaration.own_fields is None)
    if class_name and context.parameters and is_closed and not context.vocabulary.options:
        # A name that is also given has a finding of its own, whose fix follows the reads.
        present = {*context.parameters, *context.arguments.given, *(declaration.own_fields or ())}
        for name in sorted((catalog.names(class_name) & declaration.reads.keys()) - present):
            yield from _reads(context, class_name, name, declaration.reads[name], context.parameters)
    if trainer and context.during(TRAINER_LACKS_TOKENIZER) and "tokenizer" not in trainer.keywords:
        spans = trainer.reads.get("tokenizer", ())
        yield from _reads(context, trainer.class_name, "tokenizer", spans, ["processing_class"])


def _reads(
    context: RuleContext, class_name: str, name: str, spans: Sequence[Span], known: Container[str]
) -> Findings:
    successor = SUCCESSORS.get(name)
    is_renamed = successor and successor.same_meaning and successor.when_true is None
    new = successor.name if successor and is_renamed and successor.name in known else None
    message = (
        f"In {context.library(class_name.partition('.')[0] if name != 'tokenizer' else 'transformers')} "
        f"{class_name.rpartition('.')[2]} has no attribute {name}, so the run raises here. "
        + (f"Read {new}." if new else "Remove this use of it.")
    )
    for span in spans:
        if not asks_the_library(name, span, context):
            fixes = (Fix(f"Change to {new}", (Edit(span, new),)),) if new else ()
            yield context.warn(message, span, fixes=fixes)
