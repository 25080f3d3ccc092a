"""A value that is not one of an argument's choices.

This covers the strategies, `lr_scheduler_type`, `optim`, `report_to`, `log_level`, `fsdp` and `debug`, with
the choices of the project's release, and on a command line every flag that has choices. In YAML a bare `no`
is the boolean false, which is no strategy; `--fix` quotes it. From transformers 5
`report_to=None` raises too.

A framework's own choices change between releases and through plugins, so there only a near miss is reported,
as a warning.

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", save_strategy="epochs")
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", save_strategy="epoch")
```
"""

from steplint.model.arguments import Argument, Syntax
from steplint.model.finding import Fix
from steplint.rules.support.context import Findings, RuleContext
from steplint.text.phrases import closest, listed, shortened
from steplint.trainer import catalog
from steplint.trainer.catalog import Parameter

MAX_CHOICES_SHOWN = 8

_SEVERAL_IN_ONE_TEXT = ("fsdp", "sharded_ddp", "debug")
_READ_BY_THE_TRAINER = ("log_level",)
_USUAL = ("adamw_torch",)  # what the name of its family means
_PASSED_ON = {"lr_scheduler_type", "optim"}  # a framework changes only their defaults
_NEAR = 0.85
_ONLY_ALONE = ("all", "none")


def check(context: RuleContext) -> Findings:
    yield from _of_framework(context)
    context = context.constructed
    redefined = {*(context.vocabulary.options.keys() - _PASSED_ON), *(context.declaration.own_fields or ())}
    for name, argument in context.arguments.given.items():
        parameter = context.parameters.get(name)
        if not (parameter and parameter.choices and argument.value.known) or name in redefined:
            continue
        if parameter.enumerated or name in _READ_BY_THE_TRAINER or context.is_flag(argument):
            for wrong in _wrong(argument, parameter)[:1]:
                yield from _refused(context, argument, parameter, wrong)


def _of_framework(context: RuleContext) -> Findings:
    for name, argument in context.arguments.given.items():
        option, value = context.vocabulary.options.get(name), argument.value.value
        if not (option and option.choices and isinstance(value, str)) or value in option.choices:
            continue
        is_open = "|" in option.type.removesuffix(" | None")  # another type brings further choices
        if not is_open and (meant := closest(value, option.choices, _NEAR)) and meant != value.lower():
            message = f"{context.run.framework} has no {name} {value!r}. Did you mean {meant!r}?"
            yield context.warn(message, argument, fixes=context.fix({name: meant}))


def _wrong(argument: Argument, parameter: Parameter) -> list[object]:
    value, choices = argument.value.value, parameter.choices
    if argument.name in _SEVERAL_IN_ONE_TEXT:
        words = value.split() if isinstance(value, str) and value.lower() not in ("true", "false") else []
        return [word for word in words if word not in choices]
    if value is None:
        return [None] if parameter.enumerated and parameter.default is not None else []
    if argument.name == "report_to":
        names = value if isinstance(value, list) else [value]
        allowed = [each for each in choices if len(names) == 1 or each not in _ONLY_ALONE]
        return [name for name in names if isinstance(name, str) and name not in allowed]
    return [value] if isinstance(value, str | int | float) and value not in choices else []


def _refused(context: RuleContext, argument: Argument, parameter: Parameter, wrong: object) -> Findings:
    name, choices = argument.name, parameter.choices
    if wrong is False and argument.syntax is Syntax.YAML and "no" in choices:
        message = f'YAML reads this as false, which is no {name}, so the run stops as it starts. Write "no".'
        return context.crash(message, argument, fixes=context.fix({name: "no"}, safe=True))
    holders = catalog.lineage(str(context.vocabulary.inherits))
    depends = not context.is_catalogued or any(catalog.lifetime(each, name, str(wrong)) for each in holders)
    depends = depends or (name, wrong) == ("report_to", None)  # which was its default
    meant = "no" if "no" in choices and str(wrong).lower() in ("none", "false") else None
    meant = meant or next((each for each in _USUAL if each in choices and each.startswith(f"{wrong}_")), None)
    meant = meant or closest(str(wrong).lower(), [each for each in choices if each != wrong], 0.7)
    if meant:
        advice = f"Did you mean {meant!r}?"
    elif len(choices) <= MAX_CHOICES_SHOWN:
        advice = f"Use {listed(map(repr, choices), 'or')}."
    else:
        advice = f"Use one such as {listed(map(repr, choices[:MAX_CHOICES_SHOWN]), 'or')}."
    where = f" in {context.library()}" if depends else ""
    message = (
        f"{shortened(repr(wrong), 40)} is not a choice for {name}{where}, so the run stops as it starts."
    )
    fixes: tuple[Fix, ...] = context.fix({name: meant}) if meant and argument.value.value == wrong else ()
    basis = context.releases if depends else []
    return context.crash(f"{message} {advice}", argument, basis=basis, fixes=fixes)
