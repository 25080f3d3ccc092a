"""A setting that the framework changes or adds without being asked.

sentence-transformers drops the last batch on several processes whatever `dataloader_drop_last` says, and
Axolotl warms up for 3% of a run that names no warmup. This is information: the run's numbers already allow
for it.

## Example

```python
# steplint: devices=2
from sentence_transformers import SentenceTransformerTrainingArguments

args = SentenceTransformerTrainingArguments("out", dataloader_drop_last=False)
```

Use instead:

```python
# steplint: devices=2
from sentence_transformers import SentenceTransformerTrainingArguments

args = SentenceTransformerTrainingArguments("out", dataloader_drop_last=True)
```
"""

from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    return context.report(Severity.INFORMATION, context.framework.overrides(context.run))
