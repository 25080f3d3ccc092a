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

from collections.abc import Iterator

from steplint.rules.support.context import Fault, RuleContext
from steplint.rules.support.replacements import Remedy, moving, removal, renaming
from steplint.rules.support.unknown_names import Stray, slip_of, strays
from steplint.text.phrases import closest, shortened
from steplint.trainer import catalog

# What other training loops call them.
_MEANT = {
    "batch_size": "per_device_train_batch_size",
    "train_batch_size": "per_device_train_batch_size",
    "eval_batch_size": "per_device_eval_batch_size",
    "epochs": "num_train_epochs",
    "num_epochs": "num_train_epochs",
    "lr": "learning_rate",
}
_HOMES = ("transformers.Seq2SeqTrainingArguments", "trl.SFTConfig", "transformers.Trainer", "trl.SFTTrainer")


def check(context: RuleContext) -> Iterator[Fault]:
    for stray in strays(context):
        name = stray.argument.name
        if stray.kind != "unknown":
            continue
        if stray.refused:
            advice, fixes = _remedy(context, stray)
            message = f"{stray.owner} has no argument {shortened(name)}, so {stray.consequence}. {advice}"
            yield context.fault(stray.severity, message, stray.argument, fixes=fixes)
        elif (meant := slip_of(name, stray.accepted)) and meant not in context.arguments:
            unless = "" if context.vocabulary.options else ", unless the script defines it"
            message = f"{stray.owner} has no argument {name}, so {stray.consequence}{unless}. "
            message += f"Did you mean {meant}?"
            fixes = renaming(context, stray.argument, meant)
            yield context.fault(stray.severity, message, stray.argument, fixes=fixes)


def _remedy(context: RuleContext, stray: Stray) -> Remedy:
    argument = stray.argument
    if moved := moving(context, argument):
        return moved
    if home := next((each for each in _HOMES if catalog.lifetime(each, argument.name)), None):
        return f"It belongs to {home}.", removal(context, argument)
    meant = _MEANT.get(argument.name) or closest(argument.name.lower(), stray.accepted)
    if meant and meant in stray.accepted:
        return f"Did you mean {meant}?", renaming(context, argument, meant) or removal(context, argument)
    return "Remove it.", removal(context, argument)
