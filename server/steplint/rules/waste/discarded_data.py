"""A sample cap that leaves out much of the data.

LLaMA-Factory's example recipes have `max_samples: 1000`, which is often copied along with the rest. It keeps
the first rows of each dataset, and says nothing. The finding needs data that steplint can count, and more
than a fifth of it left out.

## Example

With `data/dataset_info.json` holding `{"notes": {"file_name": "notes.json", "num_samples": 5000}}`:

```yaml
stage: sft
do_train: true
finetuning_type: lora
dataset: notes
max_samples: 1000
```

Use instead:

```yaml
stage: sft
do_train: true
finetuning_type: lora
dataset: notes
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    return context.report(Severity.INFORMATION, context.framework.discards(context.run, context.files))
