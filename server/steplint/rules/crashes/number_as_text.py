"""A number that reaches the Trainer as text, as `1e-4` does from YAML.

PyYAML reads an exponent as a number only with a point and a sign: `1.0e-4`. `yaml.safe_load` and
`HfArgumentParser.parse_yaml_file` pass the text on, and the optimizer raises after the model has loaded.

OmegaConf, TRL's parser, Axolotl, ms-swift and LLaMA-Factory from 0.9.4 are not affected, and get no finding.
When the code that loads a recipe is out of sight, the finding is information. `--fix` writes the same number
in a form that every loader reads.

## Example

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", learning_rate="1e-4")
Trainer(model=model, args=args, train_dataset=train).train()
```

Use instead:

```python
from transformers import Trainer, TrainingArguments

args = TrainingArguments("out", learning_rate=1e-4)
Trainer(model=model, args=args, train_dataset=train).train()
```
"""

from steplint.configs.scalars import scalar_value
from steplint.model.arguments import Argument, Syntax
from steplint.model.finding import Fix
from steplint.rules.support import edits
from steplint.rules.support.context import Findings, RuleContext
from steplint.trainer.checks import RECIPES_KEEP_TEXT

_OPTIMIZER = ("learning_rate", "weight_decay", "adam_beta1", "adam_beta2", "adam_epsilon")
_COUNTS = ("per_device_train_batch_size", "gradient_accumulation_steps", "max_steps", "warmup_steps")
_OTHERS = ("num_train_epochs", "max_grad_norm", "warmup_ratio")


def check(context: RuleContext) -> Findings:
    versions = context.run.facts.versions
    as_text = [
        versions[name]
        for name, era in RECIPES_KEEP_TEXT.items()
        if name in versions and era.has(versions[name].value)
    ]
    converts = context.framework.converts_text or context.framework.loader == "omegaconf"
    if converts and not (context.has_script or as_text):
        return
    for name in (*(() if "optimizers" in context.trainer_keywords else _OPTIMIZER), *_COUNTS, *_OTHERS):
        argument = context.argument(name)
        written = argument and _as_text(argument, context, by_pyyaml=bool(as_text))
        if not (argument and written):
            continue
        if (number := context.arguments.number(argument.name).value) is None:
            continue
        meant = int(number) if name in _COUNTS and not number % 1 else number
        edit = edits.set_value(argument, meant, context.files)
        fixes = (
            (Fix(f"Write {edit.text}", (edit,), safe=True, values={argument.name: meant}),) if edit else ()
        )
        text = f"{argument.name} is read as the text {written!r}"
        advice = f"Write {edit.text}." if edit else "Convert it to a number."
        if context.has_script or as_text:
            message = f"{text}, so the run stops before its first step. {advice}"
            yield from context.crash(message, argument, basis=as_text, fixes=fixes)
        else:
            loader = " by PyYAML" * (argument.syntax is Syntax.YAML)
            message = f"{text}{loader}, and the Trainer raises unless the script converts it. {advice}"
            yield context.note(message, argument, fixes=fixes)


def _as_text(argument: Argument, context: RuleContext, *, by_pyyaml: bool) -> str | None:
    """A framework's recipe is read before its release is settled, so by the newest release's loader."""
    value, literal = argument.value.value, argument.literal
    if by_pyyaml and isinstance(value, float) and argument.syntax is Syntax.YAML and literal:
        source = edits.source_of(literal, context.files)
        value = scalar_value(source.slice(literal), "", "pyyaml") if source else value
    return value if isinstance(value, str) and argument.syntax is not Syntax.FLAG else None
