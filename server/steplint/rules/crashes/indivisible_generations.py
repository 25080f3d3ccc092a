"""A GRPO or RLOO batch that does not divide into groups of `num_generations`.

These trainers count completions, and every prompt gets `num_generations` of them, so the batch must hold
whole groups. Which batch that is depends on TRL's release; see [frameworks](../frameworks.md). The fixes are
the nearest valid values.

While the device count is assumed and another count would divide, the finding is information.

## Example

```python
# steplint: trl=0.24 transformers=4.57 devices=1
from trl import GRPOConfig

args = GRPOConfig("out", per_device_train_batch_size=6, num_generations=4)
```

Use instead:

```python
# steplint: trl=0.24 transformers=4.57 devices=1
from trl import GRPOConfig

args = GRPOConfig("out", per_device_train_batch_size=8, num_generations=4)
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    return context.report(Severity.ERROR, context.framework.generation_violations(context.run))
