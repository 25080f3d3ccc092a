"""An argument that no release accepts, usually a misspelt one.

In Python the constructor raises `TypeError`. From a recipe or a command the parser refuses the key on every
rank, under a long traceback from the launcher.

The fields of a script's own dataclasses, a framework's own keys and a flag's unambiguous abbreviation are
all accepted. Where the code that reads a recipe or a command is out of sight, any key may be its own: then
only a near miss of a known name is reported, as a warning. The fix is a guess, so `--fix` leaves it to you.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", learning_rte=1e-4)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", learning_rate=1e-4)
```
"""

from collections.abc import Sequence

from steplint.model.arguments import Argument
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import Remedy, moving, removal, renaming
from steplint.rules.support.unknown_names import UnknownName, unknown_names
from steplint.text.phrases import listed, shortened
from steplint.trainer import catalog
from steplint.trainer.spelling import meant, slips

_HOMES = ("transformers.Seq2SeqTrainingArguments", "trl.SFTConfig", "transformers.Trainer", "trl.SFTTrainer")


def check(context: RuleContext) -> Findings:
    context = context.for_names
    for found in unknown_names(context):
        name = found.argument.name
        if found.kind != "unknown":
            continue
        if found.refused:
            advice, fixes = _remedy(context, found)
            message = f"{found.owner} has no argument {shortened(name)}, so {found.consequence}. {advice}"
            yield context.finding(found.severity, message, found.argument, fixes=fixes)
        elif names := [each for each in slips(name, found.accepted)[:1] if each not in context.arguments]:
            unless = "" if context.vocabulary.options else ", unless the script defines it"
            advice, fixes = _corrections(context, found.argument, names)
            message = f"{found.owner} has no argument {name}, so {found.consequence}{unless}. {advice}"
            yield context.finding(found.severity, message, found.argument, fixes=fixes)


def _remedy(context: RuleContext, found: UnknownName) -> Remedy:
    argument = found.argument
    if moved := moving(context, argument):
        return moved
    if home := next((each for each in _HOMES if catalog.lifetime(each, argument.name)), None):
        return f"It belongs to {home}.", removal(context, argument)
    if names := meant(argument.name, found.accepted):
        advice, fixes = _corrections(context, argument, names)
        return advice, fixes or removal(context, argument)
    return "Remove it.", removal(context, argument)


def _corrections(context: RuleContext, argument: Argument, names: Sequence[str]) -> Remedy:
    fixes = tuple(fix for name in names for fix in renaming(context, argument, name))
    return f"Did you mean {listed(names, 'or')}?", fixes
