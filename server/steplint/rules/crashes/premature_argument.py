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

from collections.abc import Iterator

from steplint.rules.support.context import Fault, RuleContext
from steplint.rules.support.replacements import removal, renaming
from steplint.rules.support.unknown_names import strays
from steplint.trainer.checks import SUCCESSORS


def check(context: RuleContext) -> Iterator[Fault]:
    for stray in strays(context):
        if stray.kind != "premature":
            continue
        name, since = stray.argument.name, str(stray.boundary).removesuffix(".0")
        older = (
            old
            for old, new in SUCCESSORS.items()
            if new.name == name and new.same_meaning and new.when_true is None and old in stray.accepted
        )
        if old := next(older, None):
            advice, fixes = f"Use {old}", renaming(context, stray.argument, old, safe=stray.certain)
        else:
            advice, fixes = "Remove it", removal(context, stray.argument)
        message = (
            f"{name} was only added to {stray.owner} in {stray.library} {since}, "
            f"so on {context.library(stray.library)} {stray.consequence}. {advice}, or upgrade."
        )
        yield context.fault(stray.severity, message, stray.argument, fixes=fixes)
