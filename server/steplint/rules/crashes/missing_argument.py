"""A required argument that is not given.

`output_dir` is required before transformers 4.49, and a Trainer always needs `model` or `model_init`.
`train()` needs a `train_dataset`, and a GaLore or APOLLO optimizer needs `optim_target_modules`.

## Example

```python
# steplint: transformers=4.48
from transformers import TrainingArguments

args = TrainingArguments(num_train_epochs=1)
```

Use instead:

```python
# steplint: transformers=4.48
from transformers import TrainingArguments

args = TrainingArguments(output_dir="out", num_train_epochs=1)
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.trainer.checks import OUTPUT_DIR_REQUIRED


def check(context: RuleContext) -> Findings:
    yield from _output_dir(context.constructed)
    trainer, keywords = context.declaration.trainer, context.trainer_keywords
    models = [keywords.get(name) for name in ("model", "model_init")]
    if trainer and all(model.known and model.value is None for model in models):
        message = "The Trainer is given neither model nor model_init, so it raises. Give it a model."
        yield from context.crash(message, trainer.span)
    is_plain = trainer and trainer.class_name.startswith("transformers.") and not trainer.subclassed
    is_absent = "train_dataset" not in keywords and context.lacks_keyword("train_dataset")
    if trainer and is_plain and trainer.trains and is_absent:
        yield from context.crash(
            "The Trainer has no train_dataset, so train() raises. Give it one.", trainer.span
        )
    targets = context.arguments.get("optim_target_modules")
    if (optim := context.low_rank_optimizer) and targets.known and targets.value is None:
        message = f"{optim.value.value} needs optim_target_modules, so the run stops before its first step."
        fixes = context.fix({"optim_target_modules": "all-linear"})
        yield from context.crash(f"{message} Name the layers.", optim, fixes=fixes)


def _output_dir(context: RuleContext) -> Findings:
    declaration, parameter = context.declaration, context.parameters.get("output_dir")
    # Other code may supply it to a recipe, a subclass or Unsloth's classes.
    in_sight = context.has_script and not (
        declaration.subclassed or context.is_patched(declaration.class_name)
    )
    is_absent = "output_dir" not in context.arguments and context.arguments.get("output_dir").known
    if parameter and parameter.required and in_sight and is_absent and not declaration.positional:
        message = f"{context.library()} requires output_dir, so the run stops as it starts. Name a folder."
        yield from context.crash(message, era=OUTPUT_DIR_REQUIRED, fixes=context.fix({"output_dir": "out"}))
