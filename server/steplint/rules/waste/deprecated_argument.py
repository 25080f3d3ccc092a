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

from collections.abc import Iterator, Mapping

from steplint.model.arguments import Arguments
from steplint.model.finding import Severity
from steplint.model.value import Certainty
from steplint.rules.support.context import Fault, Subject
from steplint.rules.support.replacements import succession
from steplint.trainer.catalog import Parameter
from steplint.trainer.checks import SUCCESSORS


def check(subject: Subject) -> Iterator[Fault]:
    if not all(release.certainty is Certainty.EXACT for release in subject.releases):
        return
    yield from _among(subject.constructed.arguments, subject.parameters, subject)
    if trainer := subject.declaration.trainer:
        yield from _among(subject.trainer_keywords, subject.parameters_of(trainer.class_name) or {}, subject)


def _among(arguments: Arguments, parameters: Mapping[str, Parameter], subject: Subject) -> Iterator[Fault]:
    for name in SUCCESSORS.keys() & arguments.given.keys() & parameters.keys():
        argument = arguments.given[name]
        is_own = name in subject.vocabulary.options or name in (subject.declaration.own_fields or ())
        if (
            parameters[name].deprecated
            and SUCCESSORS[name].name in parameters
            and argument.key
            and not is_own
        ):
            advice, fixes = succession(subject, argument, parameters)
            message = f"{name} is deprecated, and a later release will refuse it. {advice}"
            yield subject.fault(Severity.INFORMATION, message, argument, fixes=fixes)
