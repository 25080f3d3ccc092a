"""Settings that the run's framework refuses, beyond the checks of transformers.

Axolotl does not take both warmup keys, LLaMA-Factory no `val_size` beside an `eval_dataset`, TRL's GRPO no
`steps_per_generation` beside a `generation_batch_size`, and so on. [Frameworks](../frameworks.md) says which
releases were run and which were read.

## Example

```python
# steplint: trl=0.24 transformers=4.57 devices=1
from trl import GRPOConfig

args = GRPOConfig("out", generation_batch_size=16, steps_per_generation=2)
```

Use instead:

```python
# steplint: trl=0.24 transformers=4.57 devices=1
from trl import GRPOConfig

args = GRPOConfig("out", generation_batch_size=16)
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    yield from context.report(Severity.ERROR, context.framework.violations(context.run))
    yield from context.report(Severity.ERROR, context.framework.stream_violations(context.run))
