"""What a framework provides. The defaults are those of the plain Trainer, which the others build on."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from steplint.datasets.operations import capped, obscured, uncounted
from steplint.frameworks.origins import Devices, FrameworkOrigin, Resumed, Rows
from steplint.frameworks.recognition import without_false_defaults
from steplint.frameworks.resume import RESUME, requested, supposing
from steplint.frameworks.violations import Violation
from steplint.frameworks.vocabulary import Vocabulary
from steplint.frameworks.workers import sequence_parallel_size, trainer_workers
from steplint.frameworks.workload import of_code
from steplint.model.arguments import Arguments, Moment
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Word, Workers
from steplint.model.manifest import Library
from steplint.model.origin import DEFAULT
from steplint.model.plan import FIELDS, Plan
from steplint.model.release import Release
from steplint.model.resume import Resume
from steplint.model.run import Run
from steplint.model.spec import Loader, RunSpec
from steplint.model.value import Opaque, Value, assumed, derived, exact, unknown
from steplint.model.workload import Workload
from steplint.trainer import catalog
from steplint.trainer.inputs import read_spec
from steplint.trainer.planner import plan_run, unknown_plan
from steplint.trainer.releases import at_least
from steplint.trainer.resume import resuming
from steplint.trainer.sampling import as_sampled, within_measurement
from steplint.trainer.spelling import meant
from steplint.trainer.values import as_bound

Versions = Mapping[str, Value[Release]]

NOT_SET: Value[Any] = exact(None, DEFAULT)
SAMPLE_CAP = "max_train_samples"  # as the example scripts of transformers name it
OWN_LOADER = ("get_train_dataloader", "_inner_training_loop")
OWN_SAMPLER = "_get_train_sampler"
STEPS_TAKE_A_SHARE = Release(5, 0, 0)


class Invocation(NamedTuple):
    """How a framework reads its own command."""

    config: Word | None  # the recipe that it loads
    overrides: Arguments  # what the command line sets on top of that
    class_name: str | None = None  # the arguments class, where the command settles it


class Framework(ABC):
    """A subclass overrides the steps that it changes, which stand in order from `source` to `finished`."""

    name: ClassVar[str] = "transformers"  # as in the JSON report
    requires: ClassVar[tuple[Library, ...]] = ()  # whose releases matter, besides transformers
    keys: ClassVar[Mapping[str, str]] = {}  # its own names for Trainer arguments
    loader: ClassVar[str] = "pyyaml"  # what reads its recipes: pyyaml or omegaconf
    converts_text: ClassVar[bool] = False  # whether a recipe's "1e-4" still becomes a number
    translates_names: ClassVar[bool] = False  # whether its classes adapt to arguments of other releases
    resumes: ClassVar[bool] = False  # whether a recipe's resume_from_checkpoint is sure to reach the Trainer
    stopper: ClassVar[str] = "early_stopping_patience"  # the key that may end a run early

    @property
    def libraries(self) -> tuple[str, ...]:
        return tuple(library.name for library in self.requires)

    @abstractmethod
    def recognises(self, declaration: Declaration) -> bool:
        """Whether this is its training run: by class, by command, or by a recipe's keys."""

    def invocation(self, launch: Launch) -> Invocation | None:
        """None unless `launch` is one of its own training commands."""
        return None

    def command(self, declaration: Declaration, recipe: str) -> tuple[str, ...] | None:
        """The words that train with a recipe alone; None where that takes a script."""
        return None

    def newest_allowed(self, other: str, versions: Versions) -> Value[Release] | None:
        """The release of another library that installing the framework would bring."""
        for library in self.requires:
            own = versions.get(library.name)
            if own and own.value and (newest := library.cap(other, own.value)):
                return assumed(
                    newest, other, FrameworkOrigin.NEWEST_ALLOWED(library.name, own.value), own.span
                )
        return None

    def known_names(self, declaration: Declaration) -> Collection[str]:
        """The arguments that it takes in any release; none where that cannot be said."""
        return catalog.names(declaration.class_name or "transformers.Seq2SeqTrainingArguments")

    def interpreted(self, declaration: Declaration, versions: Versions) -> Declaration:
        """With what the framework fills in, and with the arguments unknown that a misspelt one may be for."""
        arguments, known, own = declaration.arguments, self.known_names(declaration), declaration.own_fields
        doubted = {
            likely: unknown(FrameworkOrigin.MISSPELT(name, likely), argument.key)
            for name, argument in arguments.given.items()
            if known and name not in known and name not in (own or ()) and not argument.nested
            if argument.moment is Moment.CONSTRUCTED
            for likely in meant(name, known, loosely=own is not None)[:1]
        }
        return replace(declaration, arguments=replace(arguments, doubted=doubted)) if doubted else declaration

    def resume(self, declaration: Declaration, files: Files) -> Resume | None:
        """None for a fresh start. The Trainer reads what `train()` is given, and not its own argument."""
        if declaration.trainer:
            return requested(declaration.trainer.train_keywords.given.get(RESUME), declaration, files)
        found = requested(declaration.arguments.given.get(RESUME), declaration, files)
        is_own_script = self.invocation(declaration.launch) if declaration.launch else None
        return found and (found if self.resumes or is_own_script else supposing(found, Resumed.PASSED_ON))

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        """What the run's own files say of its devices. The count is of data-parallel workers."""
        return trainer_workers(declaration, files)

    def dataset(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        """What the Trainer finally iterates, after splits, filters and packing."""
        dataset = self.prepared(self.source(declaration, versions, files), declaration, versions)
        packing = self.packing(declaration)
        if packing.value:
            dataset = obscured(dataset, Rows.PACKED(), packing.span)
        elif not packing.known and dataset.rows.known:
            dataset = obscured(dataset, Rows.MAY_BE_PACKED(packing.origin), packing.span)
        if own := _overridden(declaration, *OWN_LOADER, OWN_SAMPLER):
            return obscured(dataset, own.origin, own.span)
        return dataset

    def plan(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> tuple[RunSpec, Plan]:
        """Pure, so that it can be asked again with other arguments or facts."""
        spec = self.spec(declaration, facts, dataset)
        if facts.sampling:
            spec = as_sampled(spec, facts.sampling)
        elif own := _overridden(declaration, *OWN_LOADER):
            spec = replace(spec, loader=own)
        elif spec.loader is None and (sharing := sequence_parallel_size(declaration)).value not in (None, 1):
            spec = replace(spec, loader=_sequence_parallel_loader(spec, sharing))
        if declaration.trainer and (methods := declaration.trainer.reordering) and not facts.sampling:
            why = FrameworkOrigin.REORDERS(min(methods))
            spec = replace(spec, reordered=assumed(None, "sampler", why, declaration.trainer.span))
        if facts.resume:
            spec = resuming(spec, facts.resume.state)
        plan = within_measurement(plan_run(spec), facts.sampling) if facts.sampling else plan_run(spec)
        if self.packing(declaration).value:
            plan = replace(plan, tokens_per_step=_tokens(plan, self.pack_length(declaration)))
        return spec, self.finished(plan, spec, declaration, facts)

    def vocabulary(self, run: Run) -> Vocabulary:
        """For hovers, completion and finding misspelt keys."""
        return Vocabulary({}, run.declaration.class_name or "transformers.Seq2SeqTrainingArguments")

    def workload(self, declaration: Declaration, facts: Facts) -> Workload:
        """What a step computes. Under packing every example has the length of a pack."""
        workload = self.step(of_code(declaration, self.arguments(declaration)), declaration, facts)
        if self.packing(declaration).value and (length := self.pack_length(declaration)).value:
            return workload._replace(length=length, padded=True)
        return workload

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        """The plain Trainer's workload, as the framework changes it."""
        return plain

    def violations(self, run: Run) -> Iterable[Violation]:
        """What the framework itself raises on, beyond the checks of transformers and the two below."""
        return ()

    def stream_violations(self, run: Run) -> Iterable[Violation]:
        """What it raises on because the data is a stream."""
        return ()

    def generation_violations(self, run: Run) -> Iterable[Violation]:
        """What it raises on because a batch does not hold whole groups of generations."""
        return ()

    def overrides(self, run: Run) -> Iterable[Violation]:
        """Where it runs with something other than what the files say, the batch size aside."""
        return ()

    def batch_overrides(self, run: Run) -> Iterable[Violation]:
        """Where its batch is not the one that the files give."""
        return ()

    def discards(self, run: Run, files: Files) -> Iterable[Violation]:
        """Where a setting leaves out much of the data."""
        return ()

    def adjustments(self, run: Run) -> list[Violation]:
        """Everything that it overrides."""
        return [*self.overrides(run), *self.batch_overrides(run)]

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        """The data as it is loaded."""
        if declaration.dataset:
            return declaration.dataset
        if declaration.trainer:
            return uncounted(Rows.NO_TRAIN_DATASET(), declaration.trainer.span)
        site = next((site.anchor for site in declaration.sites), None)
        if declaration.class_name:
            return uncounted(Rows.NO_TRAINER(), site)
        unseen, cap = uncounted(Rows.NO_CODE(), site), declaration.arguments.integer(SAMPLE_CAP)
        return capped(unseen, cap.value, SAMPLE_CAP, cap.span) if cap.value and cap.value > 0 else unseen

    def prepared(self, dataset: Dataset, declaration: Declaration, versions: Versions) -> Dataset:
        """The data after the framework's splits and filters."""
        return dataset

    def packing(self, declaration: Declaration) -> Value[bool]:
        """Whether it then joins rows into sequences of `pack_length` tokens."""
        return exact(False, DEFAULT)

    def pack_length(self, declaration: Declaration) -> Value[int]:
        return NOT_SET

    def arguments(self, declaration: Declaration) -> Arguments:
        """The arguments by the Trainer's names."""
        return declaration.arguments if declaration.class_name else without_false_defaults(declaration)

    def defaults(self, declaration: Declaration, facts: Facts) -> Mapping[str, Value[object]]:
        """Where they differ from the Trainer's."""
        return {}

    def inputs(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        """What the Trainer's arguments come to."""
        spec = read_spec(self.arguments(declaration), facts, self.defaults(declaration, facts))
        return replace(spec, stream=dataset.stream, early_stop=_early_stop(declaration, self.stopper))

    def spec(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        """The inputs, with the framework's own loader or total."""
        return self.inputs(declaration, facts, dataset)

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        """The plan, with what the Trainer's arithmetic cannot say."""
        return plan


def without_steps(plan: Plan, why: Value[Any]) -> Plan:
    """Only the inputs and the batch, for a loop that is not the Trainer's."""
    kept = FIELDS[: FIELDS.index("effective_batch_size") + 1]
    return replace(unknown_plan(why), **{name: getattr(plan, name) for name in kept})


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
    inputs = (spec.examples, spec.per_device_batch_size, spec.devices, spec.drop_last, sharing)
    return derived(loader, Devices.SHARED_SEQUENCES(draws, group), *inputs)


def _early_stop(declaration: Declaration, key: str) -> str:
    callbacks = declaration.trainer.keywords.get("callbacks").value if declaration.trainer else None
    names = (
        [each.name.rpartition(".")[2] for each in callbacks if isinstance(each, Opaque)]
        if isinstance(callbacks, list)
        else []
    )
    return next(
        (name for name in names if "EarlyStop" in name), key * bool(declaration.arguments.get(key).value)
    )


def _tokens(plan: Plan, length: Value[int]) -> Value[int]:
    if length.known and not length.value:
        return unknown(FrameworkOrigin.NOT_SET("the length of a packed sequence"), length.span)
    batch = plan.effective_batch_size
    packs, each = batch.value or 0, length.value or 0
    return as_bound(derived(packs * each, Rows.TOKENS(packs, each), batch, length, span=length.span))


def _overridden(declaration: Declaration, *methods: str) -> Value[Any] | None:
    trainer = declaration.trainer
    for method in methods:
        if trainer and method in trainer.own_methods - trainer.reordering:
            return unknown(FrameworkOrigin.OWN_METHOD(method), trainer.span)
    return None
