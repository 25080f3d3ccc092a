"""ms-swift: accumulation by the device count, `#K` sampling, its validation split and its sharded loader."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from steplint.frameworks import generation
from steplint.frameworks.framework import (
    NOT_SET,
    Framework,
    Invocation,
    Versions,
    with_either_warmup,
    without_steps,
)
from steplint.frameworks.generation import Generation
from steplint.frameworks.global_batch import GLOBAL_BATCH
from steplint.frameworks.megatron.framework import Megatron
from steplint.frameworks.origins import FrameworkOrigin
from steplint.frameworks.recognition import (
    ACCUMULATION,
    BATCH,
    COMMON_KEYS,
    TRAINER_KEYS,
    command_of,
    recipe_operand,
)
from steplint.frameworks.swift.data import evaluation_strategy, held_out, named_datasets
from steplint.frameworks.swift.manifest import MANIFEST, SWIFT
from steplint.frameworks.swift.origins import SwiftOrigin
from steplint.frameworks.swift.workload import recipe_workload
from steplint.frameworks.violations import Violation, exclusive, violation
from steplint.frameworks.vocabulary import Vocabulary, is_complete_for, options
from steplint.frameworks.workers import product, shared_by, torchrun_workers
from steplint.frameworks.workload import not_plain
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
from steplint.model.spec import Interval, Loader, RunSpec
from steplint.model.value import Certainty, Value, derived, exact, unknown
from steplint.model.workload import Workload
from steplint.trainer import catalog
from steplint.trainer.releases import at_least
from steplint.trainer.values import blamed

LIBRARY = SWIFT.name
SHARDS_ITSELF = Release(3, 4, 0)
GRPO_DOES_NOT_ACCUMULATE = Release(3, 7, 0)  # unless told to
SAMPLES_LIKE_TRL = Release(3, 4, 0)
DROPS_LEFTOVER_PROMPTS = Release(3, 6, 4)  # it patches the sampler of an older TRL to do so
LIMITS_EPOCHS = Release(3, 4, 0)
CHECKS_WARMUP = Release(4, 5, 0)
PATCHED_TRL = Release(0, 26)

COMMANDS = ("sft", "pt", "rlhf")
OWN_KEYS = (
    *("tuner_type", "train_type", "split_dataset_ratio", "rlhf_type"),
    *("model_author", "ENV", "use_hf", "template"),
)
TRAINING_KEYS = (TRAINER_KEYS | COMMON_KEYS | {"max_epochs"}) - {"output_dir"}  # not inference or export
UNREADABLE = "?"  # a method that cannot be told from the files
TARGET_BATCH = 16


class Swift(Framework):
    name = LIBRARY
    requires = (SWIFT,)
    converts_text = True  # a recipe is turned into a command line
    resumes = True
    stopper = "early_stop_interval"

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        if declaration.class_name:
            return declaration.class_name.startswith("swift.")
        if _command(declaration.launch):
            return _command(declaration.launch) in COMMANDS
        if "dataset" not in arguments or not isinstance(arguments.get("model").value, str):
            return False
        sampled = re.search(r"#\d", str(arguments.get("dataset").value)) is not None
        own = sampled or any(key in arguments for key in OWN_KEYS)
        return own and not TRAINING_KEYS.isdisjoint(arguments.given)

    def invocation(self, launch: Launch) -> Invocation | None:
        return Invocation(recipe_operand(launch), launch.flags) if _command(launch) in COMMANDS else None

    def resume(self, declaration: Declaration, files: Files) -> Resume | None:
        found, arguments = super().resume(declaration, files), declaration.arguments
        model_only = arguments.flag("resume_only_model")
        if not (found and model_only.value):
            return found
        if arguments.flag("ignore_data_skip").value:
            return None
        return Resume(unknown(SwiftOrigin.MODEL_ONLY(), model_only.span), found.argument)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, workers = declaration.launch, _command_workers(declaration)
        if launch and workers:
            declaration = replace(declaration, launch=replace(launch, workers=workers))
        if launch or not workers:
            workers = replace(super().workers(declaration, files), parallel="ddp")
        return shared_by(workers, _sharing(declaration.arguments))

    def command(self, declaration: Declaration, recipe: str) -> tuple[str, ...] | None:
        return "swift", "rlhf" if _method(declaration) else "sft", recipe

    def known_names(self, declaration: Declaration) -> Collection[str]:
        return {*catalog.names("transformers.Seq2SeqTrainingArguments"), *options(MANIFEST.folder)}

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        workload = recipe_workload(plain, declaration)
        return workload._replace(unmodelled=not_plain("rlhf_type")) if _method(declaration) else workload

    def vocabulary(self, run: Run) -> Vocabulary:
        strict = "ignore_args_error" not in run.declaration.arguments
        closed = strict and is_complete_for(SWIFT, run)
        return Vocabulary(options(MANIFEST.folder), "transformers.Seq2SeqTrainingArguments", strict, closed)

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        if declaration.dataset:
            return declaration.dataset
        keeps_long_rows = _method(declaration) == "grpo"
        return named_datasets(declaration, versions[LIBRARY], files, keeps_long_rows)

    def packing(self, declaration: Declaration) -> Value[bool]:
        return declaration.arguments.flag("packing")

    def pack_length(self, declaration: Declaration) -> Value[int]:
        arguments = declaration.arguments
        return arguments.integer("packing_length" if "packing_length" in arguments else "max_length")

    def arguments(self, declaration: Declaration) -> Arguments:
        return declaration.arguments

    def defaults(self, declaration: Declaration, facts: Facts) -> Mapping[str, Value[object]]:
        arguments = declaration.arguments
        whole_model = "full" in (arguments.get("tuner_type").value, arguments.get("train_type").value)
        rate = 1e-5 if whole_model else 1e-4
        plain = {BATCH: 1, "logging_steps": 5, "lr_scheduler_type": "cosine", "learning_rate": rate}
        own = {name: exact(value, FrameworkOrigin.DEFAULT(LIBRARY)) for name, value in plain.items()}
        return {**own, ACCUMULATION: _accumulation(declaration, facts)}

    def inputs(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        spec = with_either_warmup(super().inputs(declaration, facts, dataset))
        if declaration.trainer is None:
            spec = replace(spec, evaluation=_evaluation(declaration.arguments, spec, facts.versions[LIBRARY]))
        limit, release = declaration.arguments.integer("max_epochs"), facts.versions[LIBRARY]
        limits = "max_epochs" in declaration.arguments and at_least(release, LIMITS_EPOCHS)
        return replace(spec, evaluates_at_end=True, epoch_limit=limit if limits else None)

    def spec(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        spec, method = self.inputs(declaration, facts, dataset), _method(declaration)
        release = facts.versions[LIBRARY]
        sampling = _generation(declaration, release)
        unread = method in ("gkd", UNREADABLE) or (method == "grpo" and not sampling)
        if unread or _sequence_parallel(declaration.arguments).value != 1:
            return replace(spec, loader=unknown(FrameworkOrigin.UNREAD_LOADER(LIBRARY)))
        if sampling:
            return generation.generating(replace(spec, drop_last=exact(True, SwiftOrigin.FORCED())), sampling)
        if method in ("", "dpo") and at_least(release, SHARDS_ITSELF):
            return replace(spec, loader=_sharded_loader(spec))
        return spec

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        if _method(declaration) == "ppo":
            return without_steps(plan, unknown(FrameworkOrigin.OWN_LOOP("PPO")))
        sampling = _generation(declaration, facts.versions[LIBRARY])
        return generation.with_prompts(plan, sampling) if sampling else plan

    def violations(self, run: Run) -> Iterator[Violation]:
        arguments, release = run.declaration.arguments, run.facts.versions[LIBRARY]
        if at_least(release, CHECKS_WARMUP):
            yield from exclusive(arguments, "warmup_ratio", "warmup_steps", LIBRARY, release)
            ratio = arguments.number("warmup_ratio")
            if (ratio.value or 0) >= 1:
                message = "ms-swift needs warmup_ratio below 1. For a number of steps, use warmup_steps."
                yield violation(message, ("warmup_ratio",), ratio, release)

    def overrides(self, run: Run) -> Iterator[Violation]:
        arguments, strategy = run.declaration.arguments, run.spec.evaluation.strategy
        names = [name for name in ("eval_strategy", "eval_steps") if arguments.get(name).value]
        is_asked = names and evaluation_strategy(arguments).value not in (None, "no")
        if is_asked and strategy.value and strategy.origin.kind is FrameworkOrigin.NOTHING_TO_EVALUATE:
            message = (
                f"ms-swift ignores {names[0]}: with no val_dataset or split_dataset_ratio it never evaluates."
            )
            remedies = [] if run.spec.stream else [{"split_dataset_ratio": 0.01}]
            yield violation(message, names, strategy, remedies=remedies)

    def generation_violations(self, run: Run) -> Iterator[Violation]:
        sampling = _generation(run.declaration, run.facts.versions[LIBRARY])
        if sampling and _sequence_parallel(run.declaration.arguments).value == 1:
            yield from generation.indivisible(run.spec, sampling, LIBRARY)


class SwiftMegatron(Megatron):
    name = "ms-swift"
    default_batch = 16

    def recognises(self, declaration: Declaration) -> bool:
        if declaration.launch and self.invocation(declaration.launch):
            return True
        keys = (GLOBAL_BATCH, "micro_batch_size", "model", "dataset")
        return not declaration.class_name and all(key in declaration.arguments for key in keys)

    def invocation(self, launch: Launch) -> Invocation | None:
        program, command = command_of(launch)
        if program == "megatron" and command in ("sft", "pt", "rlhf"):
            return Invocation(recipe_operand(launch), launch.flags)
        return None


FRAMEWORKS = (SwiftMegatron(), Swift())


def _command(launch: Launch | None) -> str:
    """`sft`, for `swift sft`, `swift/cli/sft.py` and `-m swift.cli.sft`."""
    program, command = command_of(launch)
    if launch is None or program == "swift":
        return command
    script = re.search(r"\bswift[./]cli[./](\w+)(\.py)?$", launch.program)
    return (command if script[1] == "main" else script[1]) if script else ""


def _command_workers(declaration: Declaration) -> Workers | None:
    """None where another launcher, or nothing in sight, starts the processes."""
    launch, section = declaration.launch, declaration.arguments.section("ENV")
    if launch and launch.workers.parallel == "ddp":
        return None
    written = {name: entry.value.carrying(str(entry.value.value)) for name, entry in section.given.items()}
    workers = torchrun_workers({**written, **(launch.environment if launch else {})})
    if workers or not launch or declaration.arguments.flag("use_ray").value:
        return workers
    return Workers(exact(1, SwiftOrigin.ONE_PROCESS(), launch.span), "ddp")


def _method(declaration: Declaration) -> str:
    """Empty for supervised training and pretraining."""
    rlhf = _command(declaration.launch) == "rlhf" or declaration.class_name == "swift.RLHFArguments"
    if not rlhf and "rlhf_type" not in declaration.arguments:
        return ""
    return declaration.arguments.text("rlhf_type", "dpo").value or UNREADABLE


def _sequence_parallel(arguments: Arguments) -> Value[int]:
    name = "sequence_parallel_size"
    return (arguments if name in arguments else Arguments()).integer(name, 1)


def _sharing(arguments: Arguments) -> Value[int]:
    """How many processes work on one batch."""
    return product(_sequence_parallel(arguments), Arguments(arguments.given).integer("deepspeed_autotp_size"))


def _generation(declaration: Declaration, release: Value[Release]) -> Generation | None:
    if _method(declaration) != "grpo" or not at_least(release, SAMPLES_LIKE_TRL):
        return None
    trl = release.carrying(PATCHED_TRL)
    if not at_least(release, DROPS_LEFTOVER_PROMPTS):  # the TRL that is installed decides
        trl = replace(
            trl, value=release.value and SWIFT.cap("trl", release.value), certainty=Certainty.ASSUMED
        )
    sampling = generation.read_generation(declaration.arguments, trl, eval_batch=1)
    # It takes both sizes where they agree, and a single generation for distillation.
    return sampling._replace(steps=NOT_SET if sampling.size.value else sampling.steps, fewest=1)


def _accumulation(declaration: Declaration, facts: Facts) -> Value[int]:
    if _method(declaration) == UNREADABLE:
        return unknown(SwiftOrigin.UNREAD_METHOD())
    if _method(declaration) == "grpo" and at_least(facts.versions[LIBRARY], GRPO_DOES_NOT_ACCUMULATE):
        return derived(1, SwiftOrigin.FOR_GRPO(), facts.versions[LIBRARY])
    batch, sharing = declaration.arguments.integer(BATCH, 1), _sharing(declaration.arguments)
    size, processes = max(batch.value or 1, 1), max((facts.devices.value or 1) * (sharing.value or 1), 1)
    origin = SwiftOrigin.ACCUMULATION(TARGET_BATCH, size, processes)
    inputs = (batch, sharing, facts.devices) if size < TARGET_BATCH else (batch,)
    return derived(math.ceil(TARGET_BATCH / size / processes), origin, *inputs)


def _evaluation(arguments: Arguments, spec: RunSpec, release: Value[Release]) -> Interval:
    """It follows saving, and is off without data to evaluate on."""
    ratio, strategy = held_out(arguments, release), evaluation_strategy(arguments)
    steps = arguments.number("eval_steps") if "eval_steps" in arguments else spec.saving.steps
    if ratio.value or any(
        arguments.get(name).value for name in ("val_dataset", "cached_val_dataset", "eval_dataset")
    ):
        return Interval(strategy, steps)
    return Interval(derived("no", FrameworkOrigin.NOTHING_TO_EVALUATE(), ratio), steps)


def _sharded_loader(spec: RunSpec) -> Value[Loader]:
    """Every process gets the same number of rows; those left over are dropped, not padded."""
    inputs = (spec.examples, spec.per_device_batch_size, spec.devices, spec.drop_last)
    count, batch, devices, _ = (given.value or 0 for given in inputs)
    if min(batch, devices) < 1:
        return blamed(FrameworkOrigin.NOT_POSITIVE((BATCH,)), *inputs)
    share = count // devices
    if spec.drop_last.value:
        share -= share % batch
    loader = Loader(
        -(-share // batch), (share % batch or batch) * devices, count, dropped=count - share * devices
    )
    return derived(loader, SwiftOrigin.SHARDS(share, batch), *inputs)
