"""Unsloth, which replaces TRL's classes with its own when it is imported."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from steplint.datasets.operations import obscured
from steplint.frameworks.framework import STEPS_TAKE_A_SHARE, Versions, with_either_warmup
from steplint.frameworks.generation import GENERATION_BATCH_IS_SETTABLE, GENERATIONS, Generation
from steplint.frameworks.origins import Devices, FrameworkOrigin
from steplint.frameworks.recognition import BATCH
from steplint.frameworks.trl.framework import Trl
from steplint.frameworks.trl.manifest import TRL
from steplint.frameworks.trl.origins import TrlOrigin
from steplint.frameworks.unsloth.manifest import UNSLOTH
from steplint.frameworks.unsloth.origins import UnslothOrigin
from steplint.frameworks.violations import Violation, violation
from steplint.frameworks.vocabulary import Option, Vocabulary
from steplint.frameworks.workers import processes_of
from steplint.frameworks.workload import not_plain
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Workers
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import Interval, RunSpec
from steplint.model.value import Value, derived, unknown
from steplint.model.workload import Workload
from steplint.text.phrases import number
from steplint.trainer import catalog
from steplint.trainer.releases import at_least
from steplint.trainer.values import resting_on

PATCHES_DEFAULTS = Release(2025, 2, 6)
REPLACES_THE_BATCH = Release(2025, 2, 13)
TESTS_THE_WHOLE_STEP = Release(2025, 11, 4)  # before, num_generations had to divide one device's batch
TAKES_NO_EPOCHS = Release(2026, 2, 0)  # and trains for the default number

DEFAULTS = {BATCH: 4, "gradient_accumulation_steps": 2, "learning_rate": 5e-5, "logging_steps": 1}
WARMUP, SAMPLES, EVAL_BATCH, SAVE_STEPS = 0.1, 8, 4, 500
# These change no number, and are for hovers.
OTHER_DEFAULTS = {
    "seed": 3407,
    "optim": "adamw_8bit",
    "eval_accumulation_steps": 2,
    "torch_empty_cache_steps": 250,
    "logging_nan_inf_filter": False,
}
# It changes these too, so a hover must not name TRL's default.
UNSTATED_DEFAULTS = ("weight_decay", "report_to", "bf16")


class Unsloth(Trl):
    name = "unsloth"
    requires = (TRL, UNSLOTH)
    translates_names = True

    def recognises(self, declaration: Declaration) -> bool:
        imports, class_name = declaration.imports, declaration.class_name or ""
        if class_name.startswith("unsloth."):
            return True
        # A name taken from TRL before Unsloth is imported stays TRL's own.
        patched = "unsloth" in imports and "trl" not in imports[: imports.index("unsloth")]
        return patched and bool(class_name) and super().recognises(declaration)

    def known_names(self, declaration: Declaration) -> Collection[str]:
        return super().known_names(declaration) or catalog.names("trl.SFTConfig")

    def interpreted(self, declaration: Declaration, versions: Versions) -> Declaration:
        given, epochs = dict(declaration.arguments.given), declaration.arguments.get("num_train_epochs")
        is_own_class = not (declaration.class_name or "").startswith("transformers.")
        if (
            is_own_class
            and epochs.known
            and epochs.value is None
            and at_least(versions["unsloth"], TAKES_NO_EPOCHS)
        ):
            given.pop("num_train_epochs", None)
        return super().interpreted(
            replace(declaration, arguments=replace(declaration.arguments, given=given)), versions
        )

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        workers = super().workers(declaration, files)
        if workers.parallel == "dp" and workers.count:
            return Workers(derived(1, Devices.ONE_GPU_EACH("Unsloth"), span=workers.count.span))
        return workers

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        return super().step(plain, declaration, facts)._replace(unmodelled=not_plain("Unsloth"))

    def vocabulary(self, run: Run) -> Vocabulary:
        usual = super().vocabulary(run)
        if not _is_patched(run.declaration, run.facts):
            return usual
        own = {**DEFAULTS, **OTHER_DEFAULTS, "warmup_ratio": WARMUP, "per_device_eval_batch_size": EVAL_BATCH}
        if self.generation(run.declaration, run.facts):
            own[GENERATIONS] = SAMPLES
        options = {name: Option(type(value).__name__, repr(value)) for name, value in own.items()}
        options |= dict.fromkeys(UNSTATED_DEFAULTS, Option("", None))
        if usual.inherits != "unsloth.UnslothTrainingArguments":
            return Vocabulary(options, usual.inherits)
        return Vocabulary(
            {**options, "embedding_learning_rate": Option("float | None", "None")}, "trl.SFTConfig"
        )

    def formatted(
        self, dataset: Dataset, batched: Dataset, declaration: Declaration, versions: Versions
    ) -> Dataset:
        """It gives formatting_func batches beside any TRL, unless the dataset has its text already."""
        field = declaration.arguments.text("dataset_text_field", "text").value
        if dataset.columns is not None and field and field not in dataset.columns:
            return batched
        return obscured(dataset, TrlOrigin.MAY_BATCH(), batched.rows.span)

    def pack_length(self, declaration: Declaration) -> Value[int]:
        length = super().pack_length(declaration)
        return length if length.span else unknown(UnslothOrigin.PACK_LENGTH())

    def defaults(self, declaration: Declaration, facts: Facts) -> Mapping[str, Value[object]]:
        release = facts.versions["unsloth"]
        if not _is_patched(declaration, facts):
            return super().defaults(declaration, facts)
        # Where warmup_steps takes a share, that is the default's name, and so even a 0 replaces it.
        takes_share = at_least(facts.versions["transformers"], STEPS_TAKE_A_SHARE)
        replaced = takes_share and "warmup_steps" in declaration.arguments
        own = DEFAULTS if replaced else {**DEFAULTS, "warmup_ratio": WARMUP}
        return {
            name: derived(value, FrameworkOrigin.DEFAULT("Unsloth"), release) for name, value in own.items()
        }

    def generation(self, declaration: Declaration, facts: Facts) -> Generation | None:
        sampling, arguments = super().generation(declaration, facts), declaration.arguments
        if sampling is None or not _is_patched(declaration, facts):
            return sampling
        return sampling._replace(
            generations=arguments.integer(GENERATIONS, SAMPLES),
            eval_batch=arguments.integer("per_device_eval_batch_size", EVAL_BATCH),
        )

    def inputs(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        spec, sampling = super().inputs(declaration, facts, dataset), self.generation(declaration, facts)
        if not _is_patched(declaration, facts):
            return spec
        spec = _without_unasked_saving(with_either_warmup(spec), declaration, facts.versions["unsloth"])
        if sampling is None or not at_least(facts.versions["unsloth"], REPLACES_THE_BATCH):
            return spec
        return replace(spec, per_device_batch_size=_batch(spec, sampling, facts.versions["unsloth"]))

    def batch_overrides(self, run: Run) -> Iterator[Violation]:
        written = super().inputs(run.declaration, run.facts, run.dataset).per_device_batch_size
        used = run.spec.per_device_batch_size
        if written.value is None or used.value in (None, written.value):
            return
        message = (
            f"Unsloth replaces the batch of {number(written.value)} with {GENERATIONS}={used.value}, "
            "because the generations do not divide it. It only prints a line about this."
        )
        yield violation(message, (BATCH, GENERATIONS), used, remedies=[{BATCH: used.value}])


FRAMEWORKS = (Unsloth(),)


def _is_patched(declaration: Declaration, facts: Facts) -> bool:
    """Plain TrainingArguments keep their defaults when a trainer converts them."""
    converted = (declaration.class_name or "").startswith("transformers.")
    return not converted and at_least(facts.versions["unsloth"], PATCHES_DEFAULTS)


def _without_unasked_saving(spec: RunSpec, declaration: Declaration, release: Value[Release]) -> RunSpec:
    """With no output_dir, the default saving is switched off."""
    folder, strategy, steps = declaration.arguments.get("output_dir"), spec.saving.strategy, spec.saving.steps
    if not folder.known or folder.value is not None or (strategy.value, steps.value) != ("steps", SAVE_STEPS):
        return spec
    off = derived("no", UnslothOrigin.NO_SAVING(), strategy, steps, release)
    return replace(spec, saving=Interval(off, steps))


def _batch(spec: RunSpec, sampling: Generation, release: Value[Release]) -> Value[int]:
    batch, each = spec.per_device_batch_size, sampling.generations
    if batch.value is None or (each.known and (not each.value or batch.value % each.value == 0)):
        return batch
    inputs: list[Value[object]] = [batch, each, release]
    tested = batch.value
    if at_least(release, TESTS_THE_WHOLE_STEP) and sampling.since(GENERATION_BATCH_IS_SETTABLE):
        if sampling.steps.value is not None or sampling.size.value is not None:
            return resting_on(batch, release)
        accumulation = spec.gradient_accumulation_steps
        inputs += [sampling.steps, sampling.size, accumulation]
        tested *= accumulation.value or 1
        if tested % (each.value or 1):  # only then does the number of processes matter
            inputs.append(processes_of(spec))
            tested *= processes_of(spec).value or 1
    if tested % (each.value or 1) == 0:
        return resting_on(batch, *inputs)
    origin = UnslothOrigin.REPLACED_BATCH(batch.value)
    return derived(each.value or 1, origin, *inputs, span=each.span or batch.span)
