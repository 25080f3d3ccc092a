"""A value in the DeepSpeed config that differs from the Trainer's.

The Trainer's arguments always decide. Batch sizes, accumulation, the optimizer's and the scheduler's
settings, clipping and precision must be equal in the config, or `"auto"`. Otherwise the Trainer raises when
training starts, after the model has loaded. The finding stands in both files.

`"auto"` takes the Trainer's value. You may have meant the config's, so `--fix` leaves the choice to you.

DeepSpeed does not run where the recordings are made, so this check was read in the source of transformers.

## Example

```python
from transformers import TrainingArguments

config = {"train_micro_batch_size_per_gpu": 8, "zero_optimization": {"stage": 2}}
args = TrainingArguments("out", per_device_train_batch_size=4, deepspeed=config)
```

Use instead:

```python
from transformers import TrainingArguments

config = {"train_micro_batch_size_per_gpu": "auto", "zero_optimization": {"stage": 2}}
args = TrainingArguments("out", per_device_train_batch_size=4, deepspeed=config)
```
"""

from dataclasses import replace

from steplint.frameworks.deepspeed import AUTO, links
from steplint.model.finding import Fix
from steplint.rules.support import edits
from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import shortened


def check(context: RuleContext) -> Findings:
    for link in links(context.run, context.files):
        if not link.disagrees or context.is_improbable(link.expected):
            continue
        theirs, ours = link.entry.value.value, link.expected.value
        edit = edits.set_value(link.entry, AUTO, context.files)
        fixes: tuple[Fix, ...] = (Fix(f'Set {link.key} to "{AUTO}"', (edit,)),) if edit else ()
        source = " ".join(context.run.keys.get(word, word) for word in link.source.split())
        if link.argument and source == link.argument.name and isinstance(theirs, int | float):
            fixes += context.fix({link.argument.name: theirs})
        message = (
            f"The DeepSpeed config has {link.key} {shortened(repr(theirs), 30)} but the run's {source} "
            f"is {ours!r}, so the Trainer raises when training starts. "
            f'Make them equal, or write "{AUTO}".'
        )
        own = link.argument or context.argument("deepspeed")
        (in_config,) = context.crash(message, link.entry, own, basis=[link.expected], fixes=fixes)
        in_arguments = context.finding(in_config.severity, message, own, fixes=fixes)
        yield in_config
        if in_arguments.span.path != in_config.span.path:
            yield replace(in_arguments, related=((in_config.span, f"{link.key} is set here"),))
