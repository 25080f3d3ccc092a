"""One process on several GPUs, which multiplies the batch.

Without a distributed launcher the Trainer gives every visible GPU a batch, through `DataParallel`. The
effective batch is that many times larger, and the run that many times shorter. This is information.

## Example

```python
import os
from transformers import TrainingArguments

os.environ["CUDA_VISIBLE_DEVICES"] = "0,1,2,3"
args = TrainingArguments("out", per_device_train_batch_size=8)
```

Use instead:

```python
import os
from transformers import TrainingArguments

os.environ["CUDA_VISIBLE_DEVICES"] = "0"
args = TrainingArguments("out", per_device_train_batch_size=8)
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import number


def check(context: RuleContext) -> Findings:
    devices, size = context.plan.devices.value or 1, context.plan.effective_batch_size.value
    # A comment that says `parallel=dp` shows that the user knows.
    if context.spec.parallel == "dp" and devices > 1 and size and "parallel" not in context.run.comments:
        message = (
            f"One process takes all {devices} visible GPUs, so a step holds {number(size)} examples, not "
            f"{number(size // devices)}. Make only one visible, or launch with torchrun for speed."
        )
        yield context.note(message, "per_device_train_batch_size")
