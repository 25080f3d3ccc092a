"""Axolotl: its own key names, a total that is rounded once, and a warmup that nobody asked for."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from steplint.frameworks import generation
from steplint.frameworks.axolotl.data import recipe_dataset
from steplint.frameworks.axolotl.manifest import AXOLOTL, MANIFEST
from steplint.frameworks.axolotl.origins import AxolotlOrigin
from steplint.frameworks.axolotl.schedule import (
    OWN_DEFAULT,
    PASSES_ITS_TOTAL,
    evaluation_of,
    interval_of,
    logging_of,
    planned_total,
    with_warmup,
)
from steplint.frameworks.axolotl.workload import recipe_workload
from steplint.frameworks.framework import Framework, Invocation, Versions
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
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.resume import Resume
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Value, derived, exact, unknown
from steplint.model.workload import Workload
from steplint.text.phrases import counted, number
from steplint.trainer.releases import at_least
from steplint.trainer.values import is_none

LIBRARY, TITLE = AXOLOTL.name, "Axolotl"
TAKES_ONE_BATCH_KEY = Release(0, 19, 0)

MICRO_BATCH = "micro_batch_size"
AUTO_RESUME = "auto_resume_from_checkpoints"
DEFAULT_OUTPUT = "model-out"
KEYS = {BATCH: MICRO_BATCH, "num_train_epochs": "num_epochs", "lr_scheduler_type": "lr_scheduler"}
PASSED_ON = (
    *KEYS,
    *(ACCUMULATION, "dataloader_drop_last", "save_total_limit", "logging_steps", "learning_rate"),
    *("lr_scheduler_kwargs", "auto_find_batch_size", "accelerator_config", "metric_for_best_model"),
)
DEFAULTS = {BATCH: 1, "num_train_epochs": 1, "lr_scheduler_type": "cosine", "save_total_limit": 4}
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
        if RESUME in arguments and not is_none(arguments.get(RESUME)):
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
        kept = {name: each for name, each in found.items() if each and not is_none(each.value)}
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
        own_total = None if sampling or unread else planned_total(spec, arguments, release)
        if sampling:
            spec = generation.generating(spec, sampling)
        elif unread:
            spec = replace(spec, loader=unknown(FrameworkOrigin.UNREAD_LOADER("this method")))
        elif at_least(release, PASSES_ITS_TOTAL) or arguments.get("rl").value:
            spec = replace(spec, planned_steps=own_total)
        if arguments.flag("sample_packing").value:
            spec = replace(spec, drop_last=exact(True, AxolotlOrigin.DROPS_LAST()))
        evaluation, at_start = evaluation_of(arguments, spec.epochs, release)
        return replace(
            with_warmup(spec, arguments, own_total, release),
            evaluation=evaluation,
            eval_on_start=at_start,
            saving=interval_of(arguments, "save", spec.epochs, "epoch"),
            logging=logging_of(spec, arguments, own_total),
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
        if run.declaration.launch and is_none(rate := arguments.get("learning_rate")):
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


def _generation(arguments: Arguments, release: Value[Release]) -> Generation | None:
    if arguments.get("rl").value != "grpo":
        return None
    return generation.read_generation(
        arguments.section("trl"), release.carrying(release.value and AXOLOTL.cap("trl", release.value))
    )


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
