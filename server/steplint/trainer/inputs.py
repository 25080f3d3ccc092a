"""Reads a RunSpec out of the Trainer's arguments, as the run's release would."""

from collections.abc import Mapping
from dataclasses import replace

from steplint.model.arguments import Argument, Arguments, Moment, Syntax
from steplint.model.facts import Facts
from steplint.model.origin import DEFAULT
from steplint.model.release import Release
from steplint.model.spec import Interval, Loader, RunSpec
from steplint.model.value import Certainty, Value, exact, unknown
from steplint.trainer.checks import EVERY_RELEASE, FROZEN_ARGUMENTS, Era
from steplint.trainer.origins import Doubt, Invalid, Occasion
from steplint.trainer.values import resting_on

# Where an attribute that is assigned after the arguments are built still has an effect.
_ASSIGNABLE = {
    "evaluation_strategy": Era(until=(4, 41)),
    "eval_strategy": Era((4, 41)),
    "eval_delay": Era((4, 18)),
    "eval_on_start": Era((4, 42)),
    "warmup_ratio": Era(until=(5, 0)),
    "per_gpu_train_batch_size": Era(until=(5, 0)),
    "split_batches": Era((4, 35), (4, 38)),
}
_BATCH_SIZES = ("per_device_train_batch_size", "per_gpu_train_batch_size")
_BATCH_FIXED_BY_TRAINER = (Era((4, 19), (4, 22)), Era((5, 3)))
_NUM_STEPS_REPLACES_ACCUMULATION = Era((4, 46, 2))
_STRATEGIES_ARE_NOT_TEXT = Era(until=(4, 21))  # so only the constructor makes one of "steps"

_NO = exact(False, DEFAULT)
_YES = exact(True, DEFAULT)


def read_spec(arguments: Arguments, facts: Facts, defaults: Mapping[str, Value[object]] = {}) -> RunSpec:
    """`defaults` are a framework's own, by the Trainer's names."""
    release = facts.versions["transformers"]
    given = _with_defaults(_in_effect(arguments, release), defaults)
    accelerator = given.section("accelerator_config") if "accelerator_config" in given else Arguments()
    logging = Interval(given.text("logging_strategy", "steps"), given.number("logging_steps", 500))
    return RunSpec(
        transformers=release,
        per_device_batch_size=_batch_size(given),
        gradient_accumulation_steps=_accumulation(given, accelerator, release),
        devices=facts.devices,
        parallel=facts.parallel,
        examples=facts.examples,
        epochs=given.number("num_train_epochs", 3),
        max_steps=given.integer("max_steps", -1),
        drop_last=given.flag("dataloader_drop_last", False),
        split_batches=_accelerator_flag("split_batches", given, accelerator) or _NO,
        even_batches=_even_batches(given, accelerator),
        warmup_steps=given.number("warmup_steps", 0),
        warmup_ratio=given.number("warmup_ratio"),
        evaluation=Interval(_eval_strategy(given), _eval_steps(given)),
        eval_delay=given.number("eval_delay", 0),
        eval_on_start=given.flag("eval_on_start", False),
        saving=Interval(given.text("save_strategy", "steps"), given.number("save_steps", 500)),
        save_total_limit=given.integer("save_total_limit"),
        load_best_model_at_end=given.flag("load_best_model_at_end", False),
        metric_for_best_model=given.text("metric_for_best_model"),
        logging=logging,
        learning_rate=given.number("learning_rate", 5e-5),
        scheduler=given.text("lr_scheduler_type", "linear"),
        scheduler_options=given.get("lr_scheduler_kwargs"),
        ignores_data_skip=given.flag("ignore_data_skip", False),
        loader=_rebalanced(given),
    )


def is_ignored(argument: Argument, release: Release) -> bool:
    """Whether this is an assignment that has no effect in `release`."""
    if argument.moment is Moment.CONSTRUCTED:
        return False
    if not _ASSIGNABLE.get(argument.name, EVERY_RELEASE).has(release):
        return True
    return _is_late_batch_size(argument) and any(era.has(release) for era in _BATCH_FIXED_BY_TRAINER)


def _is_late_batch_size(argument: Argument) -> bool:
    return argument.name in _BATCH_SIZES and argument.moment is Moment.AFTER_TRAINER


def _in_effect(arguments: Arguments, release: Value[Release]) -> Arguments:
    """Without the assignments that the release ignores."""
    late = {
        name: _assigned(argument, arguments.hidden, release)
        for name, argument in arguments.given.items()
        if argument.moment is not Moment.CONSTRUCTED
    }
    return replace(arguments, given={**arguments.given, **late}) if late else arguments


def _assigned(argument: Argument, hidden: Value[object] | None, release: Value[Release]) -> Argument:
    name, version = argument.name, release.value
    kept: Argument | None = argument
    while kept and version and is_ignored(kept, version):
        kept = kept.replaces
    kept = kept or replace(argument, value=hidden or _library_default(name))
    value = kept.value
    if FROZEN_ARGUMENTS.has(version):
        value = unknown(Invalid.FROZEN(version, name), argument.key)
    elif kept is not argument and value.known:
        value = resting_on(replace(value, origin=Invalid.IGNORED_ASSIGNMENT(value.origin, version)), release)
    elif name.endswith("_strategy") and _STRATEGIES_ARE_NOT_TEXT.has(version):
        value = unknown(Invalid.STRATEGY_AS_TEXT(version), argument.key)
    elif name in _ASSIGNABLE or _is_late_batch_size(argument):
        value = resting_on(value, release)
    return replace(kept, value=value)


def _library_default(name: str) -> Value[object]:
    """Of the arguments whose assignment may be ignored."""
    return exact(8 if name == "per_device_train_batch_size" else None, DEFAULT)


def _with_defaults(given: Arguments, defaults: Mapping[str, Value[object]]) -> Arguments:
    left_out = (name for name in defaults if name not in given and given.get(name).known)
    defaulted = {name: Argument(name, defaults[name], Syntax.KEYWORD) for name in left_out}
    return replace(given, given={**defaulted, **given.given})


def _is_set(given: Arguments, name: str) -> bool:
    """For rare and outdated names, which an unresolved `**kwargs` is not suspected of supplying."""
    return name in given and (given.get(name).value is not None or not given.get(name).known)


def _batch_size(given: Arguments) -> Value[int]:
    outdated = _is_set(given, "per_gpu_train_batch_size") and given.get("per_gpu_train_batch_size").value != 0
    size = given.integer("per_gpu_train_batch_size" if outdated else "per_device_train_batch_size", 8)
    if size.known and _is_set(given, "auto_find_batch_size") and given.flag("auto_find_batch_size").value:
        return replace(size, certainty=Certainty.AT_MOST, origin=Doubt.BATCH_SEARCH(size.origin))
    return size


def _accumulation(given: Arguments, accelerator: Arguments, release: Value[Release]) -> Value[int]:
    own = given.integer("gradient_accumulation_steps", 1)
    options = accelerator.section("gradient_accumulation_kwargs")
    if "num_steps" not in options or not own.known:
        return own
    if own.value != 1:
        return unknown(Invalid.REFUSED(Invalid.TWO_ACCUMULATIONS()), own.span)
    replaces = _NUM_STEPS_REPLACES_ACCUMULATION.has(release.value)
    return resting_on(options.integer("num_steps") if replaces else own, release)


def _accelerator_flag(name: str, given: Arguments, accelerator: Arguments) -> Value[bool] | None:
    """These were arguments of their own before they moved into accelerator_config."""
    holder = next((holder for holder in (given, accelerator) if _is_set(holder, name)), None)
    if holder is None and not accelerator.hidden:
        return None
    return (holder or accelerator).flag(name)


def _even_batches(given: Arguments, accelerator: Arguments) -> Value[bool]:
    dispatch = _accelerator_flag("dispatch_batches", given, accelerator)
    if dispatch and dispatch.value:
        return unknown(Doubt.DISPATCHED(), dispatch.span)
    return _accelerator_flag("even_batches", given, accelerator) or _YES


def _eval_strategy(given: Arguments) -> Value[str]:
    for name in ("evaluation_strategy", "eval_strategy"):  # where both exist, the older wins
        if _is_set(given, name):
            return given.text(name)
    newer, older = given.text("eval_strategy"), given.text("evaluation_strategy")
    unset = newer if "eval_strategy" in given or not newer.known else older
    return unset.carrying("no") if unset.known else unset


def _eval_steps(given: Arguments) -> Value[float]:
    """The constructor falls back on logging_steps, if it is told to evaluate by steps."""
    own = given.number("eval_steps")
    if own.value or not own.known:
        return own
    constructed = _as_constructed(given)
    if _eval_strategy(constructed).value != "steps":
        return own
    logging = constructed.number("logging_steps", 500)
    return replace(logging, origin=Occasion.AS_LOGGING(logging.origin)) if logging.known else logging


def _as_constructed(given: Arguments) -> Arguments:
    first = {}
    for name, latest in given.given.items():
        argument: Argument | None = latest
        while argument and argument.moment is not Moment.CONSTRUCTED:
            argument = argument.replaces
        if argument:
            first[name] = argument
    return replace(given, given=first)


def _rebalanced(given: Arguments) -> Value[Loader] | None:
    strategy = given.text("train_sampling_strategy")
    if strategy.value != "batch_rebalance":
        return None
    return unknown(Doubt.REBALANCED(), strategy.span)
