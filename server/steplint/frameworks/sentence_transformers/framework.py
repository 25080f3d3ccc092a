"""sentence-transformers: drop-last when distributed, its batch samplers, and several datasets at once."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from steplint.datasets.operations import concatenate
from steplint.frameworks.framework import Framework, Versions, with_either_warmup
from steplint.frameworks.recognition import BATCH, is_trainer_recipe
from steplint.frameworks.sentence_transformers.manifest import MANIFEST, SENTENCE_TRANSFORMERS
from steplint.frameworks.sentence_transformers.origins import SamplerOrigin
from steplint.frameworks.violations import Violation, violation
from steplint.frameworks.vocabulary import Vocabulary, options
from steplint.frameworks.workers import processes_of
from steplint.frameworks.workload import not_plain
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import Loader, RunSpec
from steplint.model.value import Opaque, Value, derived, unknown
from steplint.model.workload import Workload
from steplint.text.phrases import number
from steplint.trainer import catalog
from steplint.trainer.origins import Derived
from steplint.trainer.releases import at_least
from steplint.trainer.values import as_bound

LIBRARY = SENTENCE_TRANSFORMERS.name
GROUPS_NEED_FOUR = Release(5, 3, 0)
ROUNDS_END_AS_PLANNED = Release(6, 3, 0)  # 5.3 overruns; those between were not read

SAMPLER, MIXER = "batch_sampler", "multi_dataset_batch_sampler"
USUAL_LENGTH = ("batch_sampler", "no_duplicates", "no_duplicates_hashed")


class SentenceTransformers(Framework):
    name = LIBRARY
    requires = (SENTENCE_TRANSFORMERS,)

    def recognises(self, declaration: Declaration) -> bool:
        if declaration.class_name:
            return declaration.class_name.startswith("sentence_transformers.")
        chosen = (declaration.arguments.get(name).value for name in (SAMPLER, MIXER))
        own_choice = any(
            choice in ("no_duplicates", "group_by_label", "round_robin", "proportional") for choice in chosen
        )
        return own_choice and is_trainer_recipe(declaration)

    def known_names(self, declaration: Declaration) -> Collection[str]:
        return {*catalog.names("transformers.TrainingArguments"), *options(MANIFEST.folder)}

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        return plain._replace(unmodelled=not_plain(LIBRARY))

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary(options(MANIFEST.folder), "transformers.TrainingArguments")

    def prepared(self, dataset: Dataset, declaration: Declaration, versions: Versions) -> Dataset:
        """It trains on a dict of datasets as a whole."""
        return replace(concatenate(dataset.members), members=dataset.members) if dataset.members else dataset

    def spec(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        spec = with_either_warmup(self.inputs(declaration, facts, dataset))
        if (processes_of(spec).value or 1) > 1:
            spec = replace(spec, drop_last=derived(True, SamplerOrigin.FORCED_DROP_LAST(), spec.devices))
        sampler = _choice(declaration.arguments, SAMPLER, "batch_sampler")
        if sampler.value not in USUAL_LENGTH:
            why = SamplerOrigin.BY_ROWS()
            return replace(spec, loader=unknown(why if sampler.known else sampler.origin, sampler.span))
        if len(dataset.members) > 1:
            return replace(spec, loader=_mixed_loader(spec, dataset, declaration.arguments))
        return spec

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        sampler = _choice(declaration.arguments, SAMPLER, "batch_sampler")
        if spec.loader:
            plan = replace(plan, remainder=unknown(SamplerOrigin.APART()))
        in_turns = spec.loader and _choice(declaration.arguments, MIXER, "").value == "round_robin"
        if in_turns and not at_least(facts.versions[LIBRARY], ROUNDS_END_AS_PLANNED):
            why = unknown(SamplerOrigin.OVERRUNS())
            return replace(
                plan, steps_run=why, final_epoch=why, smallest_step=why, largest_step=why, examples_seen=why
            )
        if spec.loader and not spec.drop_last.value:
            why = unknown(SamplerOrigin.SHORT_BATCHES())
        elif sampler.value != "batch_sampler":
            why = unknown(SamplerOrigin.REPEATED_TEXTS(sampler.value), sampler.span)
        else:
            return plan
        largest, seen = _bound(plan.largest_step, why), _bound(plan.examples_seen, why)
        return replace(plan, smallest_step=why, largest_step=largest, examples_seen=seen)

    def violations(self, run: Run) -> Iterator[Violation]:
        sampler, batch = _choice(run.declaration.arguments, SAMPLER, ""), run.spec.per_device_batch_size
        release = run.facts.versions[LIBRARY]
        least = 4 if at_least(release, GROUPS_NEED_FOUR) else 2
        # One process on several GPUs makes one batch for all of them.
        size = (batch.value or least) * (1 if run.spec.parallel == "ddp" else run.spec.devices.value or 1)
        if sampler.value != "group_by_label" or (size >= least and size % 2 == 0):
            return
        message = f"group_by_label needs an even batch of at least {least}, not {number(size)}."
        remedies = [{BATCH: max(least, size + size % 2)}]
        yield violation(message, (BATCH, SAMPLER), sampler, batch, release, remedies=remedies)

    def overrides(self, run: Run) -> Iterator[Violation]:
        asked = run.declaration.arguments.flag("dataloader_drop_last")
        if asked.value is not False or not run.spec.drop_last.value:
            return
        message = (
            "sentence-transformers turns dataloader_drop_last on in a distributed run, whatever is written."
        )
        yield violation(message, ("dataloader_drop_last",), asked, run.spec.drop_last)


FRAMEWORKS = (SentenceTransformers(),)


def _choice(arguments: Arguments, name: str, default: str) -> Value[str]:
    """An enum's member, written as such or as text. A sampler of the user's own has its own name."""
    value = arguments.get(name, default)
    text = value.value.name.rpartition(".")[2] if isinstance(value.value, Opaque) else value.value
    return value.carrying(str(text).lower() if value.known else None)


def _mixed_loader(spec: RunSpec, dataset: Dataset, arguments: Arguments) -> Value[Loader]:
    """Each member is batched on its own, and the processes then take those batches in turn."""
    mixer, sizes = _choice(arguments, MIXER, "proportional"), [member.rows for member in dataset.members]
    if mixer.value not in ("proportional", "round_robin"):
        return unknown(SamplerOrigin.UNKNOWN_MIXER(), mixer.span)
    counts, processes = [size.value or 0 for size in sizes], processes_of(spec).value or 1
    if spec.examples.known and spec.examples.value != sum(counts):
        return unknown(SamplerOrigin.SIZES_NEEDED())
    width = max((spec.per_device_batch_size.value or 1) * (spec.devices.value or 1), 1)
    size = max(width // processes, 1)
    batches = [count // size if spec.drop_last.value else -(-count // size) for count in counts]
    if mixer.value == "round_robin":
        batches = [min(batches)] * len(batches)
    length = sum(batches) // processes
    used = min(
        sum(min(count, each * size) for count, each in zip(counts, batches, strict=True)), length * width
    )
    origin = SamplerOrigin.MIXED(tuple(batches), len(counts), mixer.value)
    inputs = (*sizes, mixer, spec.per_device_batch_size, spec.devices, spec.drop_last)
    return derived(Loader(length, width, sum(counts), dropped=sum(counts) - used), origin, *inputs)


def _bound(value: Value[int], why: Value[object]) -> Value[int]:
    return as_bound(replace(value, origin=Derived.BOTH(value.origin, why.origin))) if value.known else value
