"""ms-swift: accumulation by the device count, `#K` sampling, its validation split and its sharded loader."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from steplint.frameworks import generation
from steplint.frameworks.framework import Invocation, Remark, Versions, Vocabulary
from steplint.frameworks.generation import ACCUMULATION, BATCH, Generation
from steplint.frameworks.recognition import COMMON_KEYS, TRAINER_KEYS, command_of, recipe_operand
from steplint.frameworks.remarks import exclusive, remark
from steplint.frameworks.swift.data import evaluation_strategy, held_out, named_datasets
from steplint.frameworks.transformers.framework import (
    NOT_SET,
    Transformers,
    at_least,
    newest_allowed,
    with_either_warmup,
    without_steps,
)
from steplint.frameworks.vocabulary import is_complete_for, options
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
from steplint.text.phrases import counted, number

LIBRARY = "ms-swift"
NEWEST_TRANSFORMERS = {
    Release(0, 0, 0): Release(4, 50),
    Release(3, 3, 0): Release(4, 52),
    Release(3, 7, 0): Release(4, 55),
    Release(3, 9, 0): Release(4, 57),
    Release(4, 0, 0): Release(5, 2),
    Release(4, 5, 0): Release(5, 16),
    Release(4, 6, 0): Release(5, 19),
}
SHARDS_ITSELF = Release(3, 4, 0)
GRPO_DOES_NOT_ACCUMULATE = Release(3, 7, 0)  # unless told to
SAMPLES_LIKE_TRL = Release(3, 12, 0)
CHECKS_WARMUP = Release(4, 5, 0)
TRL = Release(0, 26)

COMMANDS = ("sft", "pt", "rlhf")
OWN_KEYS = (
    "tuner_type",
    "train_type",
    "split_dataset_ratio",
    "rlhf_type",
    "model_author",
    "ENV",
    "use_hf",
    "template",
)
TRAINING_KEYS = (TRAINER_KEYS | COMMON_KEYS | {"max_epochs"}) - {"output_dir"}  # not inference or export
UNREADABLE = "?"  # a method that cannot be told from the files
TARGET_BATCH = 16

MEANINGS = {
    "dataset": "Paths or names. With #rows after it, one gives exactly that many, repeated if need be.",
    "val_dataset": "Datasets to evaluate on. With it, split_dataset_ratio has no effect.",
    "split_dataset_ratio": "The share of each dataset that is held out, rounded down, and at least one row.",
    ACCUMULATION: "When not set, enough to bring a step to 16 examples over all devices; 1 for GRPO.",
    "max_epochs": "Stops training after this many epochs, whatever the plan.",
    "packing": "Joins rows into sequences of max_length tokens, which are then the examples.",
    "truncation_strategy": "What becomes of rows over max_length. By default they are deleted.",
    "sequence_parallel_size": "How many processes share each sequence, and so each batch.",
    "rlhf_type": "The method of swift rlhf. grpo counts completions; ppo has a loop of its own.",
    "num_generations": "Completions of each prompt in GRPO. It must divide the generation batch.",
    "streaming": "Reads the data as a stream, which has no length and so needs max_steps.",
}


class Swift(Transformers):
    name = LIBRARY
    libraries = (LIBRARY,)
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

    def transformers_release(self, versions: Versions) -> Value[Release] | None:
        return newest_allowed(LIBRARY, versions[LIBRARY], NEWEST_TRANSFORMERS)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, workers = declaration.launch, _command_workers(declaration)
        if launch and workers:
            declaration = replace(declaration, launch=replace(launch, workers=workers))
        if launch or not workers:
            workers = replace(super().workers(declaration, files), parallel="ddp")
        return shared_by(workers, _sequence_parallel(declaration.arguments))

    def vocabulary(self, run: Run) -> Vocabulary:
        strict = "ignore_args_error" not in run.declaration.arguments
        closed = strict and is_complete_for(LIBRARY, run.facts.versions[LIBRARY])
        return Vocabulary(options(LIBRARY, MEANINGS), "transformers.Seq2SeqTrainingArguments", strict, closed)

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
        plain = {
            BATCH: 1,
            "logging_steps": 5,
            "lr_scheduler_type": "cosine",
            "learning_rate": 1e-5 if whole_model else 1e-4,
        }
        own: dict[str, Value[object]] = {
            name: exact(value, "ms-swift's default") for name, value in plain.items()
        }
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
            return replace(spec, loader=unknown("steplint does not know how ms-swift batches this run"))
        if sampling:
            return generation.generating(replace(spec, drop_last=exact(True, "forced for GRPO")), sampling)
        if method in ("", "dpo") and at_least(release, SHARDS_ITSELF):
            return replace(spec, loader=_sharded_loader(spec))
        return spec

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        if _method(declaration) == "ppo":
            return without_steps(plan, unknown("PPO has a loop of its own, which steplint does not follow"))
        sampling = _generation(declaration, facts.versions[LIBRARY])
        return generation.with_prompts(plan, sampling) if sampling else plan

    def refusals(self, run: Run) -> list[Remark]:
        arguments, release = run.declaration.arguments, run.facts.versions[LIBRARY]
        found: list[Remark] = []
        if at_least(release, CHECKS_WARMUP):
            found += exclusive(arguments, "warmup_ratio", "warmup_steps", LIBRARY, release)
            ratio = arguments.number("warmup_ratio")
            if (ratio.value or 0) >= 1:
                message = "ms-swift needs warmup_ratio below 1. For a number of steps, use warmup_steps."
                found.append(remark("range", message, ("warmup_ratio",), ratio, release))
        sampling = _generation(run.declaration, release)
        if sampling and _sequence_parallel(arguments).value == 1:
            found += generation.generation_refusals(run.spec, sampling, LIBRARY)
        return found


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
    return Workers(exact(1, "without NPROC_PER_NODE, swift runs one process", launch.span), "ddp")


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
        return unknown("the default accumulation depends on rlhf_type, which cannot be read")
    if _method(declaration) == "grpo" and at_least(facts.versions[LIBRARY], GRPO_DOES_NOT_ACCUMULATE):
        return derived(1, "ms-swift's default for GRPO", facts.versions[LIBRARY])
    batch, sharing = declaration.arguments.integer(BATCH, 1), _sequence_parallel(declaration.arguments)
    size, processes = max(batch.value or 1, 1), max((facts.devices.value or 1) * (sharing.value or 1), 1)
    sharers = counted(processes, "process", "processes")
    origin = f"ms-swift's default: {TARGET_BATCH} ÷ {number(size)} ÷ {sharers}, rounded up"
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
    return Interval(derived("no", "ms-swift has no data to evaluate on", ratio), steps)


def _sharded_loader(spec: RunSpec) -> Value[Loader]:
    """Every process gets the same number of rows; those left over are dropped, not padded."""
    inputs = (spec.examples, spec.per_device_batch_size, spec.devices, spec.drop_last)
    count, batch, devices = (
        spec.examples.value or 0,
        spec.per_device_batch_size.value or 0,
        spec.devices.value or 0,
    )
    if min(batch, devices) < 1:
        return derived(Loader(0, 0, 0), "", *inputs, unknown("the batch size must be at least 1"))
    share = count // devices
    if spec.drop_last.value:
        share -= share % batch
    loader = Loader(
        -(-share // batch), (share % batch or batch) * devices, count, dropped=count - share * devices
    )
    return derived(loader, f"{counted(share, 'row')} for each device, in batches of {number(batch)}", *inputs)
