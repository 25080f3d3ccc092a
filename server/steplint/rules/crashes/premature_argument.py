"""An argument that arrived after the project's release.

Code from current documentation fails on an older, pinned library. Upgrade it, or use the older name where
there is one, which `--fix` does.

## Example

```python
# steplint: transformers=4.40
from transformers import TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch")
```

Use instead:

```python
# steplint: transformers=4.40
from transformers import TrainingArguments

args = TrainingArguments("out", evaluation_strategy="epoch")
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import removal, renaming
from steplint.rules.support.unknown_names import unknown_names
from steplint.trainer.checks import SUCCESSORS


def check(context: RuleContext) -> Findings:
    context = context.for_names
    for found in unknown_names(context):
        if found.kind != "premature":
            continue
        name, since = found.argument.name, str(found.boundary).removesuffix(".0")
        older = (
            old
            for old, new in SUCCESSORS.items()
            if new.name == name and new.same_meaning and new.when_true is None and old in found.accepted
        )
        if old := next(older, None):
            advice, fixes = f"Use {old}", renaming(context, found.argument, old, safe=True)
        else:
            advice, fixes = "Remove it", removal(context, found.argument)
        message = (
            f"{name} was only added to {found.owner} in {found.library} {since}, "
            f"so on {context.library(found.library)} {found.consequence}. {advice}, or upgrade."
        )
        yield context.finding(found.severity, message, found.argument, fixes=fixes)
