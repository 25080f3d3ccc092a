"""A number that is out of range, or of the wrong kind.

| Argument | Must be |
|---|---|
| `per_device_train_batch_size`, `gradient_accumulation_steps` | an integer from 1 |
| `max_steps`, `num_train_epochs` | a number, not `None`; -1 turns `max_steps` off |
| `learning_rate` | 0 or more |
| `warmup_ratio` | from 0 to 1, before transformers 5 |
| `warmup_steps` | 0 or more; a whole number in 4.42 to 4.57, and not 1 in 4.42 and 4.43 |
| `logging_steps`, `eval_steps`, `save_steps` | a whole number or a share below 1; `logging_steps` not 0 |
| `torch_empty_cache_steps` | a whole number from 1 |
| any flag | what its type can be read from: `--max_steps 1e4` is no integer |

## Example

```python
from transformers import TrainingArguments

args = TrainingArguments("out", logging_steps=0)
```

Use instead:

```python
from transformers import TrainingArguments

args = TrainingArguments("out", logging_strategy="no")
```
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from steplint.model.arguments import Arguments
from steplint.rules.support.context import Findings, RuleContext
from steplint.trainer import checks
from steplint.trainer.checks import EVERY_RELEASE, Era


class _Violation(NamedTuple):
    name: str
    wanted: str  # completes "must be"
    remedy: Mapping[str, object]
    era: Era = EVERY_RELEASE


def check(context: RuleContext) -> Findings:
    first, seen = context.constructed, set[str]()
    by_constructor = (*_flags(first), *_warmup(first), *_intervals(first))
    in_training = (*_sizes(context), *_length(context))
    for stage, violations in ((first, by_constructor), (context, in_training)):
        for name, wanted, remedy, era in violations:
            argument = stage.argument(name)
            if argument and stage.during(era) and name not in seen:
                seen.add(name)
                where = "" if era == EVERY_RELEASE else f" in {context.library()}"
                message = (
                    f"{argument.name} is {_shown(argument.value.value)}, but{where} it must be {wanted}, "
                    "so the run stops before its first step."
                )
                yield from stage.crash(message, argument, era=era, fixes=stage.fix(remedy) if remedy else ())


def _flags(context: RuleContext) -> Iterator[_Violation]:
    redefined = {*context.vocabulary.options, *(context.declaration.own_fields or ())}
    for name, argument in context.arguments.given.items():
        parameter, value = context.parameters.get(name), argument.value.value
        if not (parameter and context.is_flag(argument)) or name in redefined:
            continue
        kind, alone = parameter.type.removesuffix(" | None"), Arguments({name: argument})
        if kind == "int" and isinstance(value, float):
            era = checks.WARMUP_FLAG_IS_WHOLE if name == "warmup_steps" else EVERY_RELEASE
            yield _Violation(
                name, "written as an integer", {name: int(value)} if value.is_integer() else {}, era
            )
        elif kind in ("int", "float") and isinstance(value, str) and not alone.number(name).known:
            if value.lower().lstrip("+-") not in ("inf", "nan"):
                yield _Violation(name, "a number", {})
        elif kind == "bool" and isinstance(value, str) and not alone.flag(name).known:
            yield _Violation(name, "true or false", {})


def _warmup(context: RuleContext) -> Iterator[_Violation]:
    ratio, steps = _number(context, "warmup_ratio"), _number(context, "warmup_steps")
    if ratio is not None and not 0 <= ratio <= 1:
        remedy = {"warmup_ratio": ratio / 100} if 2 <= ratio <= 100 else {}
        yield _Violation("warmup_ratio", "from 0 to 1", remedy, checks.WARMUP_RATIO_CHECKED)
    if ratio is not None and ratio < 0 and "warmup_ratio" in context.parameters:
        yield _Violation("warmup_ratio", "0 or more", {})
    if steps is not None and steps < 0:
        yield _Violation("warmup_steps", "0 or more", {"warmup_steps": 0}, checks.WARMUP_STEPS_NOT_NEGATIVE)
    if isinstance(steps, float) and not context.framework.converts_text:
        whole = (
            {"warmup_steps": None, "warmup_ratio": steps} if 0 < steps < 1 else {"warmup_steps": int(steps)}
        )
        wanted = "an integer (a share goes in warmup_ratio)"
        yield _Violation("warmup_steps", wanted, whole, checks.WARMUP_STEPS_ARE_WHOLE)
    if steps == 1:
        yield _Violation(
            "warmup_steps", "0, or 2 or more", {"warmup_steps": 2}, checks.ONE_WARMUP_STEP_REFUSED
        )


def _intervals(context: RuleContext) -> Iterator[_Violation]:
    spec = context.spec
    by_steps = {"logging_steps": spec.logging, "eval_steps": spec.evaluation, "save_steps": spec.saving}
    for name, interval in by_steps.items():
        steps = _number(context, name)
        if interval.strategy.value == "steps" and steps is not None and steps > 1 and steps % 1:
            yield _Violation(
                name, "a whole number, or below 1", {name: round(steps)}, checks.INTERVALS_ARE_WHOLE
            )
    if _number(context, "logging_steps") == 0:
        if spec.logging.strategy.value == "steps":
            remedy = {"logging_steps": None, "logging_strategy": "no"}
            yield _Violation("logging_steps", 'above 0, unless logging_strategy is "no"', remedy)
        elif spec.evaluation.strategy.value == "steps" and spec.evaluation.steps.value == 0:
            yield _Violation("logging_steps", "above 0, as it stands in for a missing eval_steps", {})
    cache = _number(context, "torch_empty_cache_steps")
    if cache is not None and (cache < 1 or isinstance(cache, float)):
        era = checks.CACHE_STEPS_CHECKED if cache else EVERY_RELEASE
        yield _Violation(
            "torch_empty_cache_steps", "an integer from 1", {"torch_empty_cache_steps": None}, era
        )


def _sizes(context: RuleContext) -> Iterator[_Violation]:
    floats = {
        "per_device_train_batch_size": (EVERY_RELEASE,),
        "gradient_accumulation_steps": checks.ACCUMULATION_IS_WHOLE,
    }
    for name, eras in floats.items():
        size = _number(context, name)
        if size is not None and size <= 0:
            yield _Violation(name, "1 or more", {name: 1})
        elif isinstance(size, float) and not context.framework.converts_text:
            yield from (_Violation(name, "an integer", {name: max(round(size), 1)}, era) for era in eras)
    rate = _number(context, "learning_rate")
    if rate is not None and rate < 0:
        yield _Violation("learning_rate", "0 or more", {"learning_rate": -rate})


def _length(context: RuleContext) -> Iterator[_Violation]:
    if not context.has_script:
        return  # a recipe's null may be for the script to fill in
    if _is_none(context, "max_steps"):
        yield _Violation("max_steps", "a number (-1 turns it off)", {"max_steps": -1})
    if _is_none(context, "num_train_epochs") and (limit := context.spec.max_steps.value) is not None:
        era = checks.EPOCHS_ALWAYS_COMPARED if limit > 0 else EVERY_RELEASE
        yield _Violation("num_train_epochs", "a number", {"num_train_epochs": None}, era)


def _number(context: RuleContext, name: str) -> float | None:
    """None for text, and for what is not finite."""
    argument = context.argument(name)
    is_number = argument and not isinstance(argument.value.value, str)
    return context.arguments.number(argument.name).value if argument and is_number else None


def _is_none(context: RuleContext, name: str) -> bool:
    argument = context.argument(name)
    return argument is not None and argument.value.known and argument.value.value is None


def _shown(value: object) -> str:
    """Text is not quoted, as a misplaced word might be a secret."""
    return "text" if isinstance(value, str) else repr(value)
