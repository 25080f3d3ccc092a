"""Axolotl: its own key names, a total that is rounded once, and a warmup that nobody asked for."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from steplint.frameworks import generation
from steplint.frameworks.axolotl.data import recipe_dataset
from steplint.frameworks.axolotl.manifest import AXOLOTL, MANIFEST
from steplint.frameworks.axolotl.origins import AxolotlOrigin
from steplint.frameworks.axolotl.workload import recipe_workload
from steplint.frameworks.framework import (
    NOT_SET,
    Framework,
    Invocation,
    Versions,
    with_either_warmup,
)
from steplint.frameworks.generation import Generation
from steplint.frameworks.origins import Devices, FrameworkOrigin
from steplint.frameworks.recognition import ACCUMULATION, BATCH, command_of, recipe_operand
from steplint.frameworks.resume import RESUME, by_itself, requested
from steplint.frameworks.violations import Violation, endless_stream, exclusive, violation
from steplint.frameworks.vocabulary import Vocabulary, options
from steplint.frameworks.workers import (
    handed_to_accelerate,
    handed_to_torchrun,
    is_sharded,
    product,
    shared_by,
)
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.origin import DEFAULT
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.resume import Resume
from steplint.model.run import Run
from steplint.model.spec import Interval, RunSpec
from steplint.model.value import Value, derived, exact, unknown
from steplint.model.workload import Workload
from steplint.text.phrases import counted, number
from steplint.trainer.releases import at_least
from steplint.trainer.values import as_bound, blamed, resting_on

LIBRARY, TITLE = AXOLOTL.name, "Axolotl"
OWN_DEFAULT = FrameworkOrigin.DEFAULT(TITLE)
PASSES_ITS_TOTAL = Release(0, 10, 0)  # and evaluates at the start, and only when asked
HONOURS_NO_WARMUP = Release(0, 13, 0)
TAKES_ONE_BATCH_KEY = Release(0, 19, 0)
READS_EVAL_ON_START = Release(0, 21, 0)

MICRO_BATCH, AUTO_RESUME = "micro_batch_size", "auto_resume_from_checkpoints"
DEFAULT_OUTPUT = "model-out"
KEYS = {BATCH: MICRO_BATCH, "num_train_epochs": "num_epochs", "lr_scheduler_type": "lr_scheduler"}
PASSED_ON = (
    *KEYS,
    *(ACCUMULATION, "dataloader_drop_last", "save_total_limit", "logging_steps", "learning_rate"),
    *("lr_scheduler_kwargs", "auto_find_batch_size", "accelerator_config", "metric_for_best_model"),
)
DEFAULTS = {BATCH: 1, "num_train_epochs": 1, "lr_scheduler_type": "cosine", "save_total_limit": 4}
DEFAULT_WARMUP, MAX_DEFAULT_WARMUP = 0.03, 100
UNREAD_METHODS = ("gdpo", "ebft")
EXCLUSIVE = (
    (ACCUMULATION, "batch_size"),
    ("warmup_steps", "warmup_ratio"),
    ("saves_per_epoch", "save_steps"),
    ("evals_per_epoch", "eval_steps"),
    ("val_set_size", "test_datasets"),
)
DATA_PARALLEL = ("dp_shard_size", "dp_replicate_size")
SHARING = ("context_parallel_size", "sequence_parallel_degree", "tensor_parallel_size")


class Axolotl(Framework):
    name = LIBRARY
    requires = (AXOLOTL,)
    keys = KEYS
    converts_text = True

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        if declaration.launch and self.invocation(declaration.launch):
            return True
        if declaration.class_name or BATCH in arguments or "base_model" not in arguments:
            return False
        listed = arguments.get("datasets").value
        has_data = "pretraining_dataset" in arguments or (
            isinstance(listed, list) and any(isinstance(entry, dict) for entry in listed)
        )
        signs = sum(key in arguments for key in (MICRO_BATCH, "num_epochs", "sequence_len", "learning_rate"))
        return signs >= 1 if has_data else MICRO_BATCH in arguments and "sequence_len" in arguments

    def invocation(self, launch: Launch) -> Invocation | None:
        if command_of(launch) != (LIBRARY, "train") and launch.program != "axolotl.cli.train":
            return None
        return Invocation(recipe_operand(launch), launch.flags)

    def resume(self, declaration: Declaration, files: Files) -> Resume | None:
        arguments = declaration.arguments
        if RESUME in arguments and not _is_empty(arguments.get(RESUME)):
            return requested(arguments.given[RESUME], declaration, files)
        if not arguments.flag(AUTO_RESUME).value:
            return None
        return by_itself(declaration, files, arguments.given[AUTO_RESUME], DEFAULT_OUTPUT)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, arguments = declaration.launch, declaration.arguments
        sharded = is_sharded(declaration) or bool(arguments.get("fsdp_config").value)
        workers = replace(launch.workers, parallel="ddp") if launch else Workers(None, "ddp", sharded)
        if launch and launch.program.endswith(LIBRARY):
            workers = _command_workers(launch, files)
        if launch and (workers if launch.program.endswith(LIBRARY) else launch.workers).parallel == "dp":
            workers = Workers(exact(1, Devices.ONE_GPU_EACH(TITLE), launch.span), "ddp")
        if arguments.flag("use_ray").value:
            workers = Workers(arguments.integer("ray_num_workers", 1), "ddp")
        if workers.count is None and any(key in arguments for key in DATA_PARALLEL):
            sizes = (arguments.integer(key, 1) for key in DATA_PARALLEL)
            return Workers(product(*sizes, origin=Devices.PRODUCT(*DATA_PARALLEL)), "ddp", True)
        return shared_by(workers, product(*(arguments.integer(key, 1) for key in SHARING)))

    def command(self, declaration: Declaration, recipe: str) -> tuple[str, ...] | None:
        return LIBRARY, "train", recipe

    def known_names(self, declaration: Declaration) -> Collection[str]:
        return options(MANIFEST.folder)

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        return recipe_workload(plain, declaration)

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary(options(MANIFEST.folder), None)  # it ignores keys that it does not know

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        return recipe_dataset(declaration, files)

    def packing(self, declaration: Declaration) -> Value[bool]:
        return declaration.arguments.flag("sample_packing")

    def pack_length(self, declaration: Declaration) -> Value[int]:
        return declaration.arguments.integer("sequence_len", 512)

    def arguments(self, declaration: Declaration) -> Arguments:
        """A key with no value is as good as absent."""
        own = declaration.arguments
        found = {name: own.given.get(KEYS.get(name, name)) for name in PASSED_ON}
        kept = {name: each for name, each in found.items() if each and not _is_empty(each.value)}
        doubted = {name: why for name in PASSED_ON if not (why := own.get(KEYS.get(name, name))).known}
        return Arguments(kept, own.hidden, doubted=doubted)

    def defaults(self, declaration: Declaration, facts: Facts) -> Mapping[str, Value[object]]:
        own: dict[str, Value[object]] = {name: exact(value, OWN_DEFAULT) for name, value in DEFAULTS.items()}
        arguments = declaration.arguments
        stated, micro = arguments.integer("batch_size"), arguments.integer(MICRO_BATCH, 1)
        # Only an accumulation that is written and left empty is worked out from batch_size.
        if ACCUMULATION in arguments and stated.value and micro.value:
            own[ACCUMULATION] = derived(
                stated.value // micro.value, AxolotlOrigin.ACCUMULATION(), stated, micro
            )
        return own

    def spec(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        arguments, release = declaration.arguments, facts.versions[LIBRARY]
        spec, limit = self.inputs(declaration, facts, dataset), arguments.integer("max_steps")
        spec = replace(spec, max_steps=limit.carrying(limit.value or -1) if limit.known else limit)
        sampling = _generation(arguments, release)
        unread = arguments.get("rl").value in UNREAD_METHODS
        own_total = None if sampling or unread else _own_total(spec, arguments, release)
        if sampling:
            spec = generation.generating(spec, sampling)
        elif unread:
            spec = replace(spec, loader=unknown(FrameworkOrigin.UNREAD_LOADER("this method")))
        elif at_least(release, PASSES_ITS_TOTAL) or arguments.get("rl").value:
            spec = replace(spec, planned_steps=own_total)
        if arguments.flag("sample_packing").value:
            spec = replace(spec, drop_last=exact(True, AxolotlOrigin.DROPS_LAST()))
        evaluation, at_start = _evaluation(arguments, spec.epochs, release)
        return replace(
            _with_warmup(spec, arguments, own_total, release),
            evaluation=evaluation,
            eval_on_start=at_start,
            saving=_interval(arguments, "save", spec.epochs, "epoch"),
            logging=_logging(spec, arguments, own_total),
        )

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        if sampling := _generation(declaration.arguments, facts.versions[LIBRARY]):
            return generation.with_prompts(plan, sampling)
        if declaration.arguments.flag("save_first_step").value:
            why = unknown(AxolotlOrigin.FIRST_STEP())
            return replace(plan, checkpoints=why, checkpoints_kept=why)
        return plan

    def violations(self, run: Run) -> Iterator[Violation]:
        arguments, release = run.declaration.arguments, run.facts.versions[LIBRARY]
        for first, second in EXCLUSIVE:
            yield from exclusive(arguments, first, second, TITLE, release)
        yield from _batch_refusals(arguments, release)
        yield from _strategy_refusals(arguments, release)
        # Only with the command in sight, since a flag could give it.
        if run.declaration.launch and _is_empty(rate := arguments.get("learning_rate")):
            yield violation("Axolotl has no default for learning_rate: set one.", ("learning_rate",), rate)

    def stream_violations(self, run: Run) -> Iterator[Violation]:
        for name in ("pretraining_dataset", "streaming"):
            yield from endless_stream(run.declaration.arguments, name, TITLE, run.facts.versions[LIBRARY])

    def batch_overrides(self, run: Run) -> Iterator[Violation]:
        arguments = run.declaration.arguments
        stated, micro = arguments.integer("batch_size"), run.spec.per_device_batch_size
        if stated.value and micro.value and stated.value > micro.value > 0 and ACCUMULATION not in arguments:
            message = (
                f"Axolotl plans its total for batch_size {stated.value}, but does not accumulate "
                f"to reach it: a step holds {number(micro.value)} on each device."
            )
            remedies = [{"batch_size": None, ACCUMULATION: stated.value // micro.value}]
            yield violation(message, ("batch_size",), stated, micro, remedies=remedies)

    def overrides(self, run: Run) -> Iterator[Violation]:
        arguments, strategy = run.declaration.arguments, run.spec.evaluation.strategy
        names = [name for name in ("evals_per_epoch", "eval_steps") if arguments.get(name).value]
        refused = arguments.get("val_set_size").value == 0 and "eval_steps" in names
        if names and strategy.origin.kind is FrameworkOrigin.NOTHING_TO_EVALUATE and not refused:
            message = (
                f"{names[0]} has no effect: with no val_set_size or test_datasets, Axolotl never evaluates."
            )
            yield violation(message, names, strategy, remedies=[{"val_set_size": 0.05}])
        asked, warmup = run.declaration.arguments.integer("warmup_steps"), run.plan.warmup_steps
        if asked.value is not None and warmup.value not in (None, asked.value):
            steps = counted(warmup.value or 0, "step")
            message = (
                f"Axolotl warms up for {steps} here, not {asked.value} ({run.spec.warmup_steps.origin})."
            )
            yield violation(message, ("warmup_steps",), warmup)


FRAMEWORKS = (Axolotl(),)


def _command_workers(launch: Launch, files: Files) -> Workers:
    flags = launch.flags
    if flags.get("launcher").value == "python" or "no_accelerate" in flags:
        return Workers(exact(1, AxolotlOrigin.ONE_PROCESS(), launch.span), "ddp")
    hand = handed_to_torchrun if flags.get("launcher").value == "torchrun" else handed_to_accelerate
    return hand(flags, launch, files)


def _is_empty(value: Value[object]) -> bool:
    return value.known and value.value is None


def _generation(arguments: Arguments, release: Value[Release]) -> Generation | None:
    if arguments.get("rl").value != "grpo":
        return None
    return generation.read_generation(
        arguments.section("trl"), release.carrying(release.value and AXOLOTL.cap("trl", release.value))
    )


def _own_total(spec: RunSpec, arguments: Arguments, release: Value[Release]) -> Value[int]:
    """What Axolotl works out from the data, before it builds the Trainer."""
    micro, accumulation = spec.per_device_batch_size, spec.gradient_accumulation_steps
    stated = arguments.integer("batch_size")
    inputs = (spec.examples, spec.epochs, micro, accumulation, stated, spec.devices, release)
    count, epochs = spec.examples.value or 0, spec.epochs.value or 0
    batch = (stated.value or (micro.value or 0) * (accumulation.value or 0)) * (spec.devices.value or 0)
    if min(batch, epochs, micro.value or 0) <= 0:
        return blamed(FrameworkOrigin.NOT_POSITIVE(("the batch size", "num_epochs")), *inputs)
    if not arguments.flag("sample_packing").value:
        origin = AxolotlOrigin.TOTAL(count, epochs, batch)
        return derived(math.ceil(count * epochs / batch), origin, *inputs)
    in_epoch = max(1, (count - count % (micro.value or 1)) // batch)
    total = math.floor(in_epoch * epochs) - math.ceil(epochs) * bool(spec.drop_last.value)
    return derived(total, AxolotlOrigin.PACKED_TOTAL(in_epoch, epochs), *inputs)


def _shorter(total: Value[int], spec: RunSpec, arguments: Arguments) -> Value[int]:
    """With max_steps, Axolotl sizes the warmup by the smaller of that and its own total."""
    limit = spec.max_steps
    if not limit.known:
        return limit
    if (limit.value or -1) < 0 or arguments.get("rl").value:
        return total
    if spec.stream:
        return limit
    if total.value is None:
        return as_bound(limit)
    return derived(min(total.value, limit.value or 0), total.origin, total, limit)


def _with_warmup(
    spec: RunSpec, arguments: Arguments, total: Value[int] | None, release: Value[Release]
) -> RunSpec:
    steps, ratio = arguments.integer("warmup_steps"), arguments.number("warmup_ratio")
    if steps.value or not steps.known:
        warmup = steps
    elif steps.value == 0 and at_least(release, HONOURS_NO_WARMUP):
        warmup = resting_on(steps, release)
    elif total is None:
        if _is_empty(ratio):
            ratio = exact(DEFAULT_WARMUP, OWN_DEFAULT)
        return with_either_warmup(replace(spec, warmup_ratio=ratio))
    else:
        warmup = _share_of(_shorter(total, spec, arguments), ratio)
    if warmup.value == 1:
        warmup = replace(warmup, value=2, origin=AxolotlOrigin.TWO_STEPS(warmup.origin))
    return replace(spec, warmup_steps=warmup)


def _share_of(total: Value[int], ratio: Value[float]) -> Value[int]:
    steps = total.value or 0
    if ratio.value is None:
        origin = AxolotlOrigin.DEFAULT_WARMUP(steps, MAX_DEFAULT_WARMUP)
        return derived(min(int(DEFAULT_WARMUP * steps), MAX_DEFAULT_WARMUP), origin, total, ratio)
    origin = AxolotlOrigin.WARMUP(ratio.value, steps)
    return derived(max(int(ratio.value * steps), 0), origin, total, ratio, span=ratio.span)


def _interval(arguments: Arguments, kind: str, epochs: Value[float], otherwise: str) -> Interval:
    """`kind` is "save" or "eval"."""
    steps, each_epoch = arguments.number(f"{kind}_steps"), arguments.number(f"{kind}s_per_epoch")
    times = (each_epoch.value or 0) * (epochs.value or 0)
    if times > 1 or not each_epoch.known or (each_epoch.value and not epochs.known):
        origin = AxolotlOrigin.PER_EPOCH(each_epoch.value or 0, epochs.value or 0)
        steps = derived(1.0 / max(times, 1), origin, each_epoch, epochs, span=each_epoch.span)
    if steps.value or not steps.known:
        return Interval(steps.carrying("steps" if steps.known else None), steps)
    name = (
        "evaluation_strategy" if kind == "eval" and "evaluation_strategy" in arguments else f"{kind}_strategy"
    )
    written = arguments.get(name)
    strategy = written.carrying("no") if written.value is False else arguments.text(name)
    if _is_empty(strategy):
        strategy = exact(otherwise, OWN_DEFAULT)
    return Interval(
        strategy, exact(500, DEFAULT) if kind == "save" else unknown(FrameworkOrigin.NOT_SET("eval_steps"))
    )


def _evaluation(
    arguments: Arguments, epochs: Value[float], release: Value[Release]
) -> tuple[Interval, Value[bool]]:
    """When it evaluates, and whether at the start too."""
    modern = at_least(release, PASSES_ITS_TOTAL)
    interval = _interval(arguments, "eval", epochs, "no" if modern else "epoch")
    no_data = arguments.is_unset("val_set_size") and arguments.is_unset("test_datasets")
    if no_data or arguments.get("eval_strategy").value in ("no", False) or interval.strategy.value == "no":
        never = exact(
            "no", FrameworkOrigin.NOTHING_TO_EVALUATE() if no_data else AxolotlOrigin.NO_EVALUATION()
        )
        return replace(interval, strategy=never), exact(False, never.origin)
    asked = arguments.flag("eval_on_start") if at_least(release, READS_EVAL_ON_START) else NOT_SET
    return interval, asked if asked.value is not None else derived(modern, OWN_DEFAULT, release)


def _logging(spec: RunSpec, arguments: Arguments, total: Value[int] | None) -> Interval:
    if total is None or not arguments.is_unset("logging_steps"):
        return spec.logging
    total = _shorter(total, spec, arguments)
    every = max(min(int(0.005 * (total.value or 0)), 10), 1)
    return replace(spec.logging, steps=derived(every, AxolotlOrigin.LOGGING(), total))


def _batch_refusals(arguments: Arguments, release: Value[Release]) -> Iterator[Violation]:
    names = (MICRO_BATCH, ACCUMULATION, "batch_size")
    given = [name for name in names if not arguments.is_unset(name)]
    if len(given) < 2 and (given == ["batch_size"] or not at_least(release, TAKES_ONE_BATCH_KEY)):
        message = f"Axolotl {release.value} needs two of {', '.join(names)}."
        missing = MICRO_BATCH if MICRO_BATCH not in given else ACCUMULATION
        yield violation(message, names, release, remedies=[{missing: 1}] if given else [])


def _strategy_refusals(arguments: Arguments, release: Value[Release]) -> Iterator[Violation]:
    for name, by_steps in (
        ("save_strategy", "save_steps"),
        ("eval_strategy", "eval_steps"),
        ("eval_strategy", "evals_per_epoch"),
    ):
        strategy, steps = arguments.get(name), arguments.get(by_steps)
        if strategy.value and strategy.value != "steps" and steps.value:
            message = f"Axolotl refuses {by_steps} unless {name} is steps or is left out."
            remedies = ({name: "steps"}, {by_steps: None})
            yield violation(message, (name, by_steps), strategy, steps, release, remedies=remedies)
    held_out, chosen = arguments.get("val_set_size"), arguments.get("eval_strategy").value
    evaluates = (arguments.get("eval_steps").value or chosen) and chosen != "no"
    if evaluates and held_out.value == 0 and arguments.is_unset("test_datasets"):
        message = "Axolotl is asked to evaluate, but val_set_size is 0 and there are no test_datasets."
        yield violation(message, ("eval_steps", "eval_strategy"), held_out, release)
