"""A dataset's transform that reads a column which the Trainer removes first.

By default the Trainer drops every column that the model's `forward` does not name. `with_transform` and
`set_transform` run later, as each batch is fetched, so a transform that turns `image` or `text` into the
model's inputs finds its column gone and raises. It is a warning, as the model's parameters are not in sight.

## Example

```python
from datasets import Dataset
from transformers import Trainer, TrainingArguments


def encode(batch):
    return {"x": [[len(text) / 10] for text in batch["text"]], "labels": batch["labels"]}


train = Dataset.from_dict({"text": ["a"] * 16, "labels": [0] * 16}).with_transform(encode)
Trainer(model, TrainingArguments("out"), train_dataset=train).train()
```

Use instead:

```python
from datasets import Dataset
from transformers import Trainer, TrainingArguments


def encode(batch):
    return {"x": [[len(text) / 10] for text in batch["text"]], "labels": batch["labels"]}


train = Dataset.from_dict({"text": ["a"] * 16, "labels": [0] * 16}).with_transform(encode)
Trainer(model, TrainingArguments("out", remove_unused_columns=False), train_dataset=train).train()
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import listed, shortened

SWITCH = "remove_unused_columns"

# How the names of the parameters of transformers' models end.
_MODEL_INPUTS = ("_ids", "_mask", "_values", "_features", "_embeds", "_positions", "label", "labels", "bbox")
_OWN_COLUMNS = {"get_train_dataloader", "_remove_unused_columns", "_set_signature_columns_if_needed"}


def check(context: RuleContext) -> Findings:
    trainer, dataset, model = context.declaration.trainer, context.declaration.dataset, context.model
    if not (trainer and dataset and dataset.transform and context.arguments.flag(SWITCH, True).value):
        return
    if not trainer.class_name.startswith("transformers.") or _OWN_COLUMNS & trainer.own_methods:
        return
    if model and model.name and not model.name.startswith(("transformers.", "peft.")):
        return  # the project's own model may take any column
    if lost := sorted(
        shortened(name, 30) for name in dataset.transform_reads if not name.endswith(_MODEL_INPUTS)
    ):
        message = (
            f"The dataset's transform reads {listed(lost)}, but the Trainer first removes the columns "
            f"that the model does not take, so the run raises at its first batch. Turn {SWITCH} off."
        )
        yield context.warn(message, SWITCH, dataset.transform, fixes=context.fix({SWITCH: False}))
