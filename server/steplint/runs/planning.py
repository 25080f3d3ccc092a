"""Plans a run, and plans it again with something changed."""

from collections.abc import Mapping
from dataclasses import replace

from steplint.frameworks.registry import framework_for
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.declaration import Declaration
from steplint.model.origin import DEFAULT, Common
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import exact, unknown
from steplint.runs.origins import RunOrigin

SUPPOSED = Common.SUPPOSED()

_FLAGS = {
    "per_device_batch_size": "--per_device_train_batch_size",
    "gradient_accumulation_steps": "--gradient_accumulation_steps",
    "epochs": "--num_train_epochs",
    "max_steps": "--max_steps",
}


def replan(
    run: Run,
    *,
    arguments: Mapping[str, object] | None = None,
    devices: int | None = None,
    examples: int | None = None,
    transformers: Release | None = None,
) -> Run:
    """What `run` would be with these facts, and these arguments by the file's own names. None removes one."""
    facts, declaration = run.facts, run.declaration
    if devices is not None:
        # A count that nobody gave is supplied here, and a supplied count means ddp.
        parallel = facts.parallel if (facts.devices.value or 1) > 1 else "ddp"
        facts = replace(
            facts, devices=exact(devices, SUPPOSED), parallel=parallel, several_devices_likely=False
        )
        if declaration.reads_devices and devices != run.facts.devices.value:
            declaration = _without_computed_numbers(declaration, RunOrigin.FOLLOWS_DEVICES)
    if examples is not None:
        facts = replace(facts, examples=exact(examples, SUPPOSED))
        if declaration.measured_at and examples != run.facts.examples.value:
            declaration = _without_computed_numbers(declaration, RunOrigin.FOLLOWS_LENGTH)
    if transformers is not None:
        facts = replace(facts, versions={**facts.versions, "transformers": exact(transformers, SUPPOSED)})
    if arguments:
        declaration = replace(declaration, arguments=_with_values(declaration.arguments, arguments))
    return planned(replace(run, declaration=declaration, facts=facts))


def with_flags_named(run: Run) -> Run:
    """Where a parser builds the arguments and no command is in sight, a default says that it may not last."""
    if run.declaration.launch or not run.declaration.reads_flags:
        return run
    defaults = {
        name: replace(value, origin=Common.OVERRIDABLE(DEFAULT, flag))
        for name, flag in _FLAGS.items()
        if (value := getattr(run.plan, name)).origin == DEFAULT
    }
    return replace(run, plan=replace(run.plan, **defaults))


def planned(run: Run) -> Run:
    spec, plan = framework_for(run).plan(run.declaration, run.facts, run.dataset)
    return replace(run, spec=spec, plan=plan)


def _without_computed_numbers(declaration: Declaration, why: RunOrigin) -> Declaration:
    """The code asks for a fact, so any number that it works out may change with it."""
    arguments = declaration.arguments
    computed = {
        name: replace(argument, value=unknown(why(name), argument.text))
        for name, argument in arguments.given.items()
        if type(argument.value.value) in (int, float) and not argument.literal
    }
    return replace(declaration, arguments=replace(arguments, given={**arguments.given, **computed}))


def _with_values(arguments: Arguments, values: Mapping[str, object]) -> Arguments:
    given = dict(arguments.given)
    for name, value in values.items():
        old = given.pop(name, None) or Argument(name, exact(None, SUPPOSED), Syntax.KEYWORD)
        if value is not None:
            given[name] = replace(old, value=exact(value, SUPPOSED, old.value.span), nested=None)
    return replace(arguments, given=given)
