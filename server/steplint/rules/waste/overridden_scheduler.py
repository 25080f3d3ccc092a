"""An `lr_scheduler_type` that a `scheduler` in the DeepSpeed config replaces.

When the config has that section, DeepSpeed builds the scheduler and the Trainer's is never made. The common
`WarmupLR` holds the rate constant after the warmup, so a run that asks for `cosine` never decays. Nothing is
reported when the two describe the same curve. This was read in the source of transformers.

## Example

```python
from transformers import TrainingArguments

config = {"train_batch_size": "auto", "scheduler": {"type": "WarmupLR"}}
args = TrainingArguments("out", lr_scheduler_type="cosine", deepspeed=config)
```

Use instead:

```python
from transformers import TrainingArguments

config = {"train_batch_size": "auto"}
args = TrainingArguments("out", lr_scheduler_type="cosine", deepspeed=config)
```
"""

from steplint.frameworks import deepspeed
from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import shortened

_SAME_CURVE = {"WarmupLR": "constant_with_warmup", "WarmupDecayLR": "linear", "WarmupCosineLR": "cosine"}


def check(context: RuleContext) -> Findings:
    argument = context.argument("lr_scheduler_type")
    if not (argument and isinstance(asked := argument.value.value, str)):
        return
    config = deepspeed.config(context.declaration, context.files)
    used = config.section("scheduler").text("type").value
    if not used or _SAME_CURVE.get(used) == asked or (used, asked) == ("WarmupLR", "constant"):
        return
    effect = "the rate stays constant after the warmup" if used == "WarmupLR" else "it has no effect"
    message = (
        f"{argument.name} is {shortened(asked, 30)!r}, but the DeepSpeed config's {shortened(used, 30)} "
        f"takes its place, so {effect}. Remove the scheduler section from that config."
    )
    yield context.warn(message, argument, config.given["scheduler"])
