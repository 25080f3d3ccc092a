"""Reentrant gradient checkpointing under DDP, while it searches for unused parameters.

The backward pass then marks a parameter as ready twice, and raises. The search is on when
`ddp_find_unused_parameters` is true, and by default for a PEFT model. Checkpointing is reentrant by default
before transformers 5. Turn the search off, or pass `{"use_reentrant": False}` to the checkpointing.

The finding is a warning, as it depends on the model. The check was read in the source of transformers and
torch, not recorded.

## Example

```python
# steplint: transformers=4.57 devices=2
from transformers import TrainingArguments

args = TrainingArguments("out", gradient_checkpointing=True, ddp_find_unused_parameters=True)
```

Use instead:

```python
# steplint: transformers=4.57 devices=2
from transformers import TrainingArguments

args = TrainingArguments("out", gradient_checkpointing=True, ddp_find_unused_parameters=False)
```
"""

from steplint.frameworks.workers import is_sharded
from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext, graded
from steplint.trainer.checks import REENTRANT_BY_DEFAULT

SEARCH = "ddp_find_unused_parameters"


def check(context: RuleContext) -> Findings:
    facts, launch = context.run.facts, context.declaration.launch
    switch = context.switched_on("gradient_checkpointing") or context.switched_on("activation_checkpointing")
    if (
        not switch
        or facts.parallel != "ddp"
        or (facts.devices.value or 1) < 2
        or is_sharded(context.declaration)
    ):
        return
    if context.vocabulary.options or (launch and launch.launcher in ("accelerate", "deepspeed")):
        return  # these may shard the model, or set either option themselves
    search, model = context.arguments.flag(SEARCH), context.model
    by_default = (
        search.known and search.value is None and model is not None and model.name.startswith("peft.")
    )
    options = context.arguments.section(f"{switch.name}_kwargs")
    reentrant = options.flag("use_reentrant", context.during(REENTRANT_BY_DEFAULT))
    if (search.value or by_default) and reentrant.value:
        message = (
            f"{switch.name} is reentrant and DDP searches for unused parameters, so the first backward pass "
            f"marks a parameter ready twice and raises. Set {SEARCH} to false."
        )
        severity = graded(Severity.WARNING, [facts.devices])
        yield context.finding(severity, message, SEARCH, switch, fixes=context.fix({SEARCH: False}))
