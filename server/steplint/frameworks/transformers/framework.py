"""The plain Trainer, which the other frameworks build on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from steplint.datasets.operations import capped, obscured
from steplint.frameworks.framework import Framework, Versions, Vocabulary
from steplint.frameworks.recognition import is_trainer_recipe, without_false_defaults
from steplint.frameworks.workers import sequence_parallel_size, trainer_workers
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Workers
from steplint.model.origin import DEFAULT
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import Loader, RunSpec
from steplint.model.value import Certainty, Opaque, Value, assumed, derived, exact, unknown
from steplint.text.phrases import counted
from steplint.trainer.inputs import read_spec
from steplint.trainer.planner import plan_run, unknown_plan

NO_DATASET = Dataset(unknown("the number of examples is not known"))
NOT_SET: Value[Any] = exact(None, DEFAULT)
SAMPLE_CAP = "max_train_samples"  # as the example scripts of transformers name it
OWN_LOADER = ("get_train_dataloader", "_inner_training_loop")
OWN_SAMPLER = "_get_train_sampler"
STEPS_TAKE_A_SHARE = Release(5, 0, 0)


class Transformers(Framework):
    """A subclass overrides the steps that it changes, which stand in order from `source` to `finished`."""

    name = "transformers"

    def recognises(self, declaration: Declaration) -> bool:
        if declaration.class_name:
            return declaration.class_name.startswith("transformers.")
        return is_trainer_recipe(declaration)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        return trainer_workers(declaration, files)

    def dataset(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        dataset = self.prepared(self.source(declaration, versions, files), declaration, versions)
        packing = self.packing(declaration)
        if packing.value:
            why = "the number of packed sequences cannot be known without tokenising the data"
            dataset = obscured(dataset, why, packing.span)
        elif not packing.known and dataset.rows.known:
            dataset = obscured(dataset, f"the data may be packed: {packing.origin}", packing.span)
        if own := _overridden(declaration, *OWN_LOADER, OWN_SAMPLER):
            return obscured(dataset, own.origin, own.span)
        return dataset

    def plan(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> tuple[RunSpec, Plan]:
        spec = self.spec(declaration, facts, dataset)
        if own := _overridden(declaration, *OWN_LOADER):
            spec = replace(spec, loader=own)
        elif spec.loader is None and (sharing := sequence_parallel_size(declaration)).value not in (None, 1):
            spec = replace(spec, loader=_sequence_parallel_loader(spec, sharing))
        plan = plan_run(spec)
        if self.packing(declaration).value:
            plan = replace(
                plan, tokens_per_step=_tokens(plan.effective_batch_size, self.pack_length(declaration))
            )
        return spec, self.finished(plan, spec, declaration, facts)

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary({}, run.declaration.class_name or "transformers.Seq2SeqTrainingArguments")

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        """The data as it is loaded."""
        if declaration.dataset or declaration.class_name:
            return declaration.dataset or NO_DATASET
        cap = declaration.arguments.integer(SAMPLE_CAP)
        return (
            capped(NO_DATASET, cap.value, SAMPLE_CAP, cap.span) if cap.value and cap.value > 0 else NO_DATASET
        )

    def prepared(self, dataset: Dataset, declaration: Declaration, versions: Versions) -> Dataset:
        """The data after the framework's splits and filters."""
        return dataset

    def packing(self, declaration: Declaration) -> Value[bool]:
        """Whether it then joins rows into sequences of `pack_length` tokens."""
        return exact(False, DEFAULT)

    def pack_length(self, declaration: Declaration) -> Value[int]:
        return unknown("the length of a packed sequence is not known")

    def arguments(self, declaration: Declaration) -> Arguments:
        """The arguments by the Trainer's names."""
        if declaration.class_name:
            return declaration.arguments
        return without_false_defaults(declaration)

    def defaults(self, declaration: Declaration, facts: Facts) -> Mapping[str, Value[object]]:
        """Where they differ from the Trainer's."""
        return {}

    def inputs(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        """What the Trainer's arguments come to."""
        spec = read_spec(self.arguments(declaration), facts, self.defaults(declaration, facts))
        return replace(spec, stream=dataset.stream, early_stop=_early_stop(declaration))

    def spec(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        """The inputs, with the framework's own loader or total."""
        return self.inputs(declaration, facts, dataset)

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        """The plan, with what the Trainer's arithmetic cannot say."""
        return plan


def at_least(release: Value[Release], first: Release) -> bool:
    return release.value is not None and release.value >= first


def row_for(release: Value[Release], rows: Mapping[Release, Release | None]) -> Release | None:
    """In a table by rising release, the last row that `release` has reached."""
    return next((rows[first] for first in reversed(list(rows)) if at_least(release, first)), None)


def newest_allowed(
    title: str, release: Value[Release], limits: Mapping[Release, Release | None]
) -> Value[Release] | None:
    """The transformers that installing this release of a framework would bring."""
    newest = row_for(release, limits)
    origin = f"the newest that {title} {release.value} allows"
    return assumed(newest, "transformers", origin, release.span) if newest else None


def without_steps(plan: Plan, why: Value[Any]) -> Plan:
    """Only the inputs and the batch, for a loop that is not the Trainer's."""
    kept = (
        "per_device_batch_size",
        "gradient_accumulation_steps",
        "devices",
        "examples",
        "epochs",
        "max_steps",
    )
    return replace(
        unknown_plan(why), **{name: getattr(plan, name) for name in (*kept, "effective_batch_size")}
    )


def with_either_warmup(spec: RunSpec) -> RunSpec:
    """For a framework that takes a share as warmup_ratio or as warmup_steps, whichever transformers has."""
    steps, ratio = spec.warmup_steps, spec.warmup_ratio
    if not steps.known or (steps.value or 0) >= 1:
        return replace(spec, warmup_ratio=NOT_SET)
    share = steps if steps.value or (ratio.known and ratio.value is None) else ratio
    if at_least(spec.transformers, STEPS_TAKE_A_SHARE):
        return replace(spec, warmup_steps=share, warmup_ratio=NOT_SET)
    return replace(spec, warmup_steps=exact(0, DEFAULT), warmup_ratio=share)


def _sequence_parallel_loader(spec: RunSpec, sharing: Value[int]) -> Value[Loader]:
    """Every process draws a batch, and its group then works through those one after another."""
    count, group = spec.examples.value or 0, max(sharing.value or 1, 1)
    width = max((spec.per_device_batch_size.value or 1) * (spec.devices.value or 1), 1)
    draws = count // (width * group) if spec.drop_last.value else -(-count // (width * group))
    over = draws * group * width - count
    loader = Loader(draws * group, width, count, dropped=max(-over, 0), repeated=max(over, 0))
    origin = f"{counted(draws, 'batch')} of each process × {group} processes that share each sequence"
    return derived(
        loader, origin, spec.examples, spec.per_device_batch_size, spec.devices, spec.drop_last, sharing
    )


def _early_stop(declaration: Declaration) -> str:
    callbacks = declaration.trainer.keywords.get("callbacks").value if declaration.trainer else None
    names = (
        [each.name.rpartition(".")[2] for each in callbacks if isinstance(each, Opaque)]
        if isinstance(callbacks, list)
        else []
    )
    patience = "early_stopping_patience" * bool(declaration.arguments.get("early_stopping_patience").value)
    return next((name for name in names if "EarlyStop" in name), patience)


def _tokens(batch: Value[int], length: Value[int]) -> Value[int]:
    if length.known and not length.value:
        return unknown("the length of a packed sequence is not set", length.span)
    origin = f"{counted(batch.value or 0, 'packed sequence')} of up to {counted(length.value or 0, 'token')}"
    tokens = derived((batch.value or 0) * (length.value or 0), origin, batch, length, span=length.span)
    return replace(tokens, certainty=Certainty.AT_MOST) if tokens.known else tokens


def _overridden(declaration: Declaration, *methods: str) -> Value[Any] | None:
    trainer = declaration.trainer
    for method in methods:
        if trainer and method in trainer.own_methods:
            return unknown(f"the Trainer subclass has its own {method}", trainer.span)
    return None
