"""LLaMA-Factory: the Trainer's arithmetic, over datasets that `dataset_info.json` names."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from steplint.configs.overrides import overridden
from steplint.frameworks.framework import Framework, Invocation, Versions, without_steps
from steplint.frameworks.global_batch import GlobalBatchEngine
from steplint.frameworks.llama_factory.data import recipe_dataset
from steplint.frameworks.llama_factory.manifest import LLAMA_FACTORY, MANIFEST
from steplint.frameworks.llama_factory.workload import recipe_workload
from steplint.frameworks.origins import Devices, FrameworkOrigin
from steplint.frameworks.recognition import LENGTH_KEYS, command_of, only_evaluates, recipe_operand
from steplint.frameworks.resume import RESUME, by_itself, requested
from steplint.frameworks.violations import Violation, endless_stream, exclusive, violation
from steplint.frameworks.vocabulary import Vocabulary, is_complete_for, options
from steplint.frameworks.workers import every_gpu, torchrun_workers, visible_gpus
from steplint.launch.origins import LaunchOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.origin import DEFAULT
from steplint.model.plan import Plan
from steplint.model.resume import Resume
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Certainty, Value, exact, unknown
from steplint.model.workload import Workload
from steplint.text.phrases import number
from steplint.trainer import catalog
from steplint.trainer.values import resting_on

LIBRARY, TITLE = LLAMA_FACTORY.name, "LLaMA-Factory"

PROGRAMS = (*MANIFEST.commands, "llamafactory.cli")
UNCOUNTED_STARTS = ("MAX_NNODES", "USE_KT")  # an elastic number of nodes; one process for KTransformers
OTHER_STARTS = frozenset({"FORCE_TORCHRUN", "LOCAL_RANK", "USE_KT", "USE_MCA", "USE_RAY", "USE_V1"})
STAGES = ("pt", "sft", "rm", "ppo", "dpo", "kto")
MEGATRON_KEYS = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "expert_model_parallel_size")
MAX_DISCARDED_SHARE = 0.2  # of the rows, that max_samples may leave out without a finding


class LlamaFactory(Framework):
    name = "llama-factory"
    requires = (LLAMA_FACTORY,)
    loader = "omegaconf"
    stopper = "early_stopping_steps"

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        if declaration.class_name or only_evaluates(arguments):
            return False
        if declaration.launch and self.invocation(declaration.launch):
            return True
        return _has_own_keys(arguments) and (
            "do_train" in arguments or not LENGTH_KEYS.isdisjoint(arguments.given)
        )

    def invocation(self, launch: Launch) -> Invocation | None:
        program, command = command_of(launch)
        own_script = launch.program.endswith("llamafactory/launcher.py") or _has_own_keys(launch.flags)
        if not (command == "train" if program in PROGRAMS else own_script and launch.launcher):
            return None
        recipe = recipe_operand(launch)
        return Invocation(recipe, _overrides(launch) if recipe else launch.flags)

    def resume(self, declaration: Declaration, files: Files) -> Resume | None:
        """It goes on from the last checkpoint of its output folder, unless told to overwrite that."""
        arguments = declaration.arguments
        whole_model = arguments.get("finetuning_type").value in ("full", "freeze")
        if whole_model and arguments.get("stage").value in ("rm", "ppo"):
            return None
        named, overwrites = arguments.get(RESUME), arguments.flag("overwrite_output_dir")
        if RESUME in arguments and (named.value is not None or not named.known):
            return requested(arguments.given[RESUME], declaration, files)
        found = None if overwrites.value or "output_dir" not in arguments else by_itself(declaration, files)
        return found and replace(found, state=resting_on(found.state, overwrites))

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, arguments = declaration.launch, declaration.arguments
        if "ray_num_workers" in arguments:
            return Workers(arguments.integer("ray_num_workers"), "ddp", several_likely=True)
        if any(key in arguments for key in MEGATRON_KEYS) or arguments.flag("use_hyper_parallel").value:
            return Workers(None, "ddp", several_likely=True)
        if launch and command_of(launch)[0] in PROGRAMS and launch.workers.parallel == "dp":
            if other := next((name for name in UNCOUNTED_STARTS if name in launch.environment), None):
                return Workers(
                    unknown(LaunchOrigin.OPTION(other), launch.environment[other].span), "ddp", True
                )
            per_node = visible_gpus(declaration) or unknown(Devices.EVERY_GPU(TITLE))
            workers = torchrun_workers(launch.environment, per_node) or every_gpu(declaration)
            declaration = replace(declaration, launch=replace(launch, workers=workers))
        return replace(super().workers(declaration, files), parallel="ddp")

    def command(self, declaration: Declaration, recipe: str) -> tuple[str, ...] | None:
        return PROGRAMS[0], "train", recipe

    def known_names(self, declaration: Declaration) -> Collection[str]:
        return {*catalog.names("transformers.Seq2SeqTrainingArguments"), *options(MANIFEST.folder)}

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        return recipe_workload(plain, declaration)

    def vocabulary(self, run: Run) -> Vocabulary:
        launch, arguments = run.declaration.launch, run.declaration.arguments
        extended = launch and not {"ALLOW_EXTRA_ARGS", "USE_MCA"}.isdisjoint(launch.environment)
        strict = not extended and not any(key in arguments for key in MEGATRON_KEYS)
        closed = strict and is_complete_for(LLAMA_FACTORY, run)
        return Vocabulary(options(MANIFEST.folder), "transformers.Seq2SeqTrainingArguments", strict, closed)

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        return recipe_dataset(declaration, files)

    def packing(self, declaration: Declaration) -> Value[bool]:
        arguments = declaration.arguments
        neat, asked = arguments.flag("neat_packing"), arguments.flag("packing")
        stage = arguments.text("stage", "sft")
        if stage.value not in ("pt", "sft"):
            return stage.carrying(False if stage.known else None)
        if neat.value or not neat.known:
            return neat
        return stage.carrying(stage.value == "pt") if asked.known and asked.value is None else asked

    def pack_length(self, declaration: Declaration) -> Value[int]:
        return declaration.arguments.integer("cutoff_len", 2048)

    def arguments(self, declaration: Declaration) -> Arguments:
        return declaration.arguments

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        arguments = declaration.arguments
        if arguments.get("stage").value == "ppo":
            return without_steps(plan, unknown(FrameworkOrigin.OWN_LOOP("stage: ppo")))
        if any(key in arguments for key in MEGATRON_KEYS):
            return without_steps(plan, unknown(FrameworkOrigin.OWN_LOOP("Megatron")))
        return plan

    def violations(self, run: Run) -> Iterator[Violation]:
        arguments, release = run.declaration.arguments, run.facts.versions[LIBRARY]
        yield from exclusive(arguments, "val_size", "eval_dataset", TITLE, release)
        yield from exclusive(arguments, "max_samples", "streaming", TITLE, release)
        yield from _launch_refusals(run.declaration)
        neat, stage = arguments.flag("neat_packing"), arguments.text("stage", "sft")
        if neat.value and stage.value not in (None, "sft"):
            message = f"{TITLE} allows neat_packing only in stage: sft."
            yield violation(
                message, ("neat_packing",), neat, stage, release, remedies=[{"neat_packing": None}]
            )
        evaluates = arguments.flag("do_eval").value or run.spec.evaluation.strategy.value not in (None, "no")
        if evaluates and arguments.is_unset("eval_dataset") and arguments.is_unset("val_size"):
            message = f"{TITLE} is asked to evaluate, but has neither val_size nor eval_dataset."
            yield violation(message, ("eval_strategy", "do_eval"), release, remedies=[{"val_size": 0.1}])

    def discards(self, run: Run, files: Files) -> Iterator[Violation]:
        declaration = run.declaration
        cap = declaration.arguments.integer("max_samples")
        if cap.value is None:
            return
        given = {name: each for name, each in declaration.arguments.given.items() if name != "max_samples"}
        uncapped = replace(declaration, arguments=replace(declaration.arguments, given=given))
        kept, whole = (self.source(each, run.facts.versions, files).rows for each in (declaration, uncapped))
        if kept.value is None or not whole.value or whole.certainty is Certainty.AT_MOST:
            return
        if (share := 1 - kept.value / whole.value) > MAX_DISCARDED_SHARE:
            message = (
                f"max_samples keeps the first {number(cap.value)} rows of each dataset, so the run trains on "
                f"{number(kept.value)} of {number(whole.value)} and leaves out {int(share * 100)}%."
            )
            yield violation(message, ("max_samples",), cap, kept, whole, remedies=[{"max_samples": None}])

    def stream_violations(self, run: Run) -> Iterator[Violation]:
        arguments, release = run.declaration.arguments, run.facts.versions[LIBRARY]
        yield from endless_stream(arguments, "streaming", TITLE, release)
        streaming, share = arguments.flag("streaming"), arguments.number("val_size", 0)
        if streaming.value and 0 < (share.value or 0) < 1:
            message = f"{TITLE} cannot hold out a share of a stream: give val_size as a number of rows."
            yield violation(message, ("val_size",), streaming, share, release)


class LlamaFactoryV1(GlobalBatchEngine):
    name = "llama-factory"
    title = "LLaMA-Factory's v1 engine"

    def recognises(self, declaration: Declaration) -> bool:
        arguments = declaration.arguments
        keys = ("model", "train_dataset", "micro_batch_size", "cutoff_len")
        return not declaration.class_name and all(key in arguments for key in keys)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        return Workers(None, "ddp", several_likely="dist_config" in declaration.arguments)


FRAMEWORKS = (LlamaFactoryV1(), LlamaFactory())


def _launch_refusals(declaration: Declaration) -> Iterator[Violation]:
    """Its command starts torchrun by itself only for several GPUs, and plain python never does."""
    launch, gpus = declaration.launch, visible_gpus(declaration)
    if not (launch and launch.workers.parallel == "dp" and gpus and gpus.value):
        return
    if not OTHER_STARTS.isdisjoint(launch.environment) or "use_kt" in declaration.arguments:
        return
    config = declaration.arguments.get("deepspeed")
    if config.value and gpus.value == 1:
        message = f"{TITLE} needs a distributed launch for DeepSpeed, even on one GPU. Set FORCE_TORCHRUN=1."
        yield violation(message, ("deepspeed",), config, gpus)
    elif gpus.value > 1 and command_of(launch)[0] not in PROGRAMS:
        message = f"{TITLE} refuses one process on {gpus.value} GPUs. Use llamafactory-cli or torchrun."
        yield violation(message, (), gpus)


def _has_own_keys(arguments: Arguments) -> bool:
    staged = arguments.get("stage").value in STAGES
    signs = (staged, "finetuning_type" in arguments, "template" in arguments, "cutoff_len" in arguments)
    return sum(signs) >= 2 or ((staged or "finetuning_type" in arguments) and "dataset" in arguments)


def _overrides(launch: Launch) -> Arguments:
    """`key=value` after the recipe, as OmegaConf reads it."""
    words = [word for word in launch.operands if word != recipe_operand(launch)]
    empty = Argument("", exact({}, DEFAULT), Syntax.FLAG, nested=Arguments())
    found = overridden(empty, words).nested or Arguments()
    return replace(found, given={name: _with_commas(argument) for name, argument in found.given.items()})


def _with_commas(argument: Argument) -> Argument:
    """`a,b` is plain text here, where Hydra would sweep over its parts."""
    parts = argument.value.candidates
    if not parts:
        return argument
    return replace(argument, value=parts[0].carrying(",".join(str(part.value) for part in parts)))
