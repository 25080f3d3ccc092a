"""ms-swift: accumulation by the device count, `#K` sampling, its validation split and its sharded loader."""

import math
import re
from collections.abc import Iterator, Mapping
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
from steplint.frameworks.violations import Violation, exclusive, violation
from steplint.frameworks.vocabulary import Vocabulary, is_complete_for, options
from steplint.frameworks.workers import shared_by, torchrun_workers
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import Interval, Loader, RunSpec
from steplint.model.value import Value, derived, exact, unknown
from steplint.trainer.releases import at_least
from steplint.trainer.values import blamed

LIBRARY = SWIFT.name
SHARDS_ITSELF = Release(3, 4, 0)
GRPO_DOES_NOT_ACCUMULATE = Release(3, 7, 0)  # unless told to
SAMPLES_LIKE_TRL = Release(3, 12, 0)
CHECKS_WARMUP = Release(4, 5, 0)
TRL = Release(0, 26)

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

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, workers = declaration.launch, _command_workers(declaration)
        if launch and workers:
            declaration = replace(declaration, launch=replace(launch, workers=workers))
        if launch or not workers:
            workers = replace(super().workers(declaration, files), parallel="ddp")
        return shared_by(workers, _sequence_parallel(declaration.arguments))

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
        limit = declaration.arguments.integer("max_epochs")
        may_stop = limit.value is not None and (
            limit.value < (spec.epochs.value or 0) or spec.max_steps.value != -1
        )
        return replace(spec, evaluates_at_end=True, early_stop="max_epochs" if may_stop else spec.early_stop)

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


def _generation(declaration: Declaration, release: Value[Release]) -> Generation | None:
    if _method(declaration) != "grpo" or not at_least(release, SAMPLES_LIKE_TRL):
        return None
    sampling = generation.read_generation(declaration.arguments, release.carrying(TRL), eval_batch=1)
    # It takes both sizes where they agree, and a single generation for distillation.
    return sampling._replace(steps=NOT_SET if sampling.size.value else sampling.steps, fewest=1)


def _accumulation(declaration: Declaration, facts: Facts) -> Value[int]:
    if _method(declaration) == UNREADABLE:
        return unknown(SwiftOrigin.UNREAD_METHOD())
    if _method(declaration) == "grpo" and at_least(facts.versions[LIBRARY], GRPO_DOES_NOT_ACCUMULATE):
        return derived(1, SwiftOrigin.FOR_GRPO(), facts.versions[LIBRARY])
    batch, sharing = declaration.arguments.integer(BATCH, 1), _sequence_parallel(declaration.arguments)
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
