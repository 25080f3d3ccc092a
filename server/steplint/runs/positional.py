"""Names positional arguments, whose order depends on the release."""

from collections.abc import Mapping
from dataclasses import replace

from steplint.model.arguments import Argument, Arguments
from steplint.model.declaration import Declaration
from steplint.model.release import Release
from steplint.model.value import Value, derived
from steplint.trainer.catalog import parameters


def with_positional_named(declaration: Declaration, versions: Mapping[str, Value[Release]]) -> Declaration:
    if not declaration.positional:
        return declaration
    release = versions["transformers"]
    first, *others = declaration.positional
    given = {"output_dir": replace(first, name="output_dir")}
    if others and release.value:
        # Every arguments class is a dataclass below this one, and so starts with its fields.
        names = list(parameters("transformers.TrainingArguments", release.value) or ())[1:]
        for name, argument in zip(names, others, strict=False):
            value = derived(
                argument.value.value, argument.value.origin, argument.value, release, span=argument.value.span
            )
            given[name] = replace(argument, name=name, value=value)
    named = replace(declaration.arguments, given={**given, **_over(given, declaration.arguments)})
    return replace(declaration, arguments=named, positional=())


def _over(positional: Mapping[str, Argument], arguments: Arguments) -> dict[str, Argument]:
    """The named arguments, where a later assignment remembers the positional one that it replaced."""
    return {
        name: replace(argument, replaces=argument.replaces or positional.get(name))
        for name, argument in arguments.given.items()
    }
