"""An argument that still works in the project's release, and has a successor there.

The library has announced its removal. This is information, and only given when the release is known.
`--fix` applies a plain rename.

## Example

```python
# steplint: transformers=4.46
from transformers import TrainingArguments

args = TrainingArguments("out", evaluation_strategy="epoch")
```

Use instead:

```python
# steplint: transformers=4.46
from transformers import TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch")
```
"""

from collections.abc import Mapping

from steplint.model.arguments import Arguments
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import replacement
from steplint.trainer.catalog import Parameter
from steplint.trainer.checks import SUCCESSORS


def check(context: RuleContext) -> Findings:
    if not context.knows_releases:
        return
    yield from _among(context.constructed.arguments, context.parameters, context)
    if trainer := context.declaration.trainer:
        yield from _among(context.trainer_keywords, context.parameters_of(trainer.class_name) or {}, context)


def _among(arguments: Arguments, parameters: Mapping[str, Parameter], context: RuleContext) -> Findings:
    for name in SUCCESSORS.keys() & arguments.given.keys() & parameters.keys():
        argument = arguments.given[name]
        is_own = name in context.vocabulary.options or name in (context.declaration.own_fields or ())
        if (
            parameters[name].deprecated
            and SUCCESSORS[name].name in parameters
            and argument.key
            and not is_own
        ):
            advice, fixes = replacement(context, argument, parameters)
            message = f"{name} is deprecated, and a later release will refuse it. {advice}"
            yield context.note(message, argument, fixes=fixes)
