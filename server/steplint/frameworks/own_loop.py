"""Trainers with a loop of their own: recognised, so that the Trainer's arithmetic is not applied to them."""

from dataclasses import replace

from steplint.frameworks.framework import Invocation, Vocabulary
from steplint.frameworks.recognition import BATCH, command_of, recipe_operand
from steplint.frameworks.transformers.framework import Transformers, without_steps
from steplint.frameworks.workers import product, shared_by, torchrun_workers
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.plan import Plan
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Value, derived, unknown

GLOBAL_BATCH = "global_batch_size"
MEGATRON_KEYS = ("train_iters", "train_samples", "tensor_model_parallel_size", "pipeline_model_parallel_size")
MEGATRON_SPLITS = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size")


class GlobalBatchEngine(Transformers):
    """An engine that is given the batch of a whole step, and derives the accumulation from it."""

    title = ""
    default_batch: int | None = None
    keys = {BATCH: "micro_batch_size"}  # noqa: RUF012

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary({}, None)

    def arguments(self, declaration: Declaration) -> Arguments:
        return Arguments(hidden=self._own_loop())

    def plan(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> tuple[RunSpec, Plan]:
        spec, plan = super().plan(declaration, facts, dataset)
        micro, devices = declaration.arguments.integer("micro_batch_size", 1), facts.devices
        width = (micro.value or 0) * (devices.value or 0)
        whole = declaration.arguments.integer(GLOBAL_BATCH, self.default_batch)
        if whole.known and whole.value is None:
            whole = derived(width, "one micro batch on each device", micro, devices)
        accumulation = unknown(
            f"{GLOBAL_BATCH} does not divide into micro batches on these devices", whole.span
        )
        if whole.value and width > 0 and whole.value % width == 0:
            origin = f"{GLOBAL_BATCH} ÷ the micro batches of all devices"
            accumulation = derived(whole.value // width, origin, whole, micro, devices)
        return spec, replace(
            without_steps(plan, self._own_loop()),
            per_device_batch_size=micro,
            gradient_accumulation_steps=accumulation,
            effective_batch_size=whole,
        )

    def _own_loop(self) -> Value[int]:
        return unknown(f"{self.title} has a training loop of its own, which steplint does not follow")


class Megatron(GlobalBatchEngine):
    name = "megatron"
    title = "Megatron"

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        sized = GLOBAL_BATCH in arguments and "micro_batch_size" in arguments
        return not declaration.class_name and sized and any(key in arguments for key in MEGATRON_KEYS)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, arguments = declaration.launch, declaration.arguments
        workers = (torchrun_workers(launch.environment) or launch.workers) if launch else Workers()
        replica = product(*(arguments.integer(name, 1) for name in MEGATRON_SPLITS))
        return shared_by(replace(workers, parallel="ddp", several_likely=True), replica)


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


class LlamaFactoryV1(GlobalBatchEngine):
    name = "llama-factory"
    title = "LLaMA-Factory's v1 engine"

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        keys = ("model", "train_dataset", "micro_batch_size", "cutoff_len")
        return not declaration.class_name and all(key in arguments for key in keys)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        return Workers(None, "ddp", several_likely="dist_config" in declaration.arguments)


class OtherLibrary(Transformers):
    """A library's subclass of TrainingArguments that steplint has not read, such as Optimum's."""

    def recognises(self, declaration: Declaration) -> bool:
        return declaration.class_name is not None

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary({}, None)

    def arguments(self, declaration: Declaration) -> Arguments:
        why = unknown(f"steplint does not know the defaults of {declaration.class_name}")
        return replace(declaration.arguments, hidden=declaration.arguments.hidden or why)

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        return without_steps(
            plan, unknown(f"steplint does not know how {declaration.class_name} counts steps")
        )
