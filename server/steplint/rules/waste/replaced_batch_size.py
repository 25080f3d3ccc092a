"""A batch size that the framework silently replaces.

Where TRL would refuse a GRPO batch that `num_generations` does not divide, Unsloth sets
`per_device_train_batch_size` to `num_generations` and only prints a notice. The run then has another
effective batch size, and needs more memory, than the file says. Axolotl plans with a `batch_size`, and does
not accumulate to reach it.

## Example

```python
# steplint: devices=1
import unsloth
from trl import GRPOConfig

args = GRPOConfig("out", per_device_train_batch_size=1, gradient_accumulation_steps=4, num_generations=8)
```

Use instead:

```python
# steplint: devices=1
import unsloth
from trl import GRPOConfig

args = GRPOConfig("out", per_device_train_batch_size=2, gradient_accumulation_steps=4, num_generations=8)
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    return context.report(Severity.WARNING, context.framework.batch_overrides(context.run))
