"""An option for the data loader's workers, when it has none.

`dataloader_prefetch_factor` and `dataloader_persistent_workers` need `dataloader_num_workers`, which is 0
by default.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", dataloader_prefetch_factor=2)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", dataloader_prefetch_factor=2, dataloader_num_workers=2)
```
"""

from steplint.rules.support.context import Findings, RuleContext

WORKERS = "dataloader_num_workers"


def check(context: RuleContext) -> Findings:
    if WORKERS in context.vocabulary.options:
        return  # the framework chooses a count
    first = context.constructed
    prefetch = first.argument("dataloader_prefetch_factor")
    options = [
        (first, prefetch if prefetch and prefetch.value.value is not None else None),
        (context, context.switched_on("dataloader_persistent_workers")),
    ]
    for stage, option in options:
        workers = stage.arguments.integer(WORKERS, 0)
        if option and option.name in context.parameters and workers.value == 0:
            message = (
                f"{option.name} needs workers but {WORKERS} is 0, so the run stops. Add some, or remove it."
            )
            fixes = stage.fix({WORKERS: 2}, {option.name: None})
            yield from stage.crash(message, option, WORKERS, basis=[workers], fixes=fixes)
