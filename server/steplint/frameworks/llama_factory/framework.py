"""LLaMA-Factory: the Trainer's arithmetic, over datasets that `dataset_info.json` names."""

import os
from collections.abc import Iterator
from dataclasses import replace

from steplint.datasets import operations
from steplint.frameworks import rows
from steplint.frameworks.framework import Invocation, Remark, Versions, Vocabulary
from steplint.frameworks.recognition import LENGTH_KEYS, command_of, only_evaluates, recipe_operand
from steplint.frameworks.remarks import endless_stream, exclusive, is_unset, remark
from steplint.frameworks.transformers.framework import Transformers, newest_allowed, without_steps
from steplint.frameworks.vocabulary import is_complete_for, options
from steplint.frameworks.workers import every_gpu, torchrun_workers, visible_gpus
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Value, exact, unknown
from steplint.text.phrases import counted, shortened
from steplint.text.span import Span

LIBRARY, TITLE = "llamafactory", "LLaMA-Factory"
NEWEST_TRANSFORMERS = {
    Release(0, 0, 0): Release(4, 46, 1),
    Release(0, 9, 2): Release(4, 49, 0),
    Release(0, 9, 3): Release(4, 52, 4),
    Release(0, 9, 4): Release(4, 57, 1),
    Release(0, 9, 5): Release(5, 6, 0),
}

PROGRAMS = ("llamafactory-cli", "lmf", "llamafactory.cli")
OTHER_STARTS = frozenset({"FORCE_TORCHRUN", "LOCAL_RANK", "USE_KT", "USE_MCA", "USE_RAY", "USE_V1"})
STAGES = ("pt", "sft", "rm", "ppo", "dpo", "kto")
MEGATRON_KEYS = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "expert_model_parallel_size")
INTERLEAVING = {
    "interleave_under": "first_exhausted",
    "interleave_over": "all_exhausted",
    "interleave_once": "all_exhausted_without_replacement",
}

MEANINGS = {
    "stage": "The kind of training. pt packs the data unless packing is false; ppo has a loop of its own.",
    "dataset": "Names from dataset_info.json, separated by commas.",
    "dataset_dir": "The folder of dataset_info.json, or ONLINE for names on the Hub.",
    "eval_dataset": "Names of datasets to evaluate on, in place of val_size.",
    "max_samples": "Keeps at most this many rows of each dataset, not of their sum.",
    "val_size": "Held out of the joined datasets for evaluation: a share, or above 1 a number of rows.",
    "mix_strategy": "concat adds the datasets up; the others take a row of each in turn.",
    "cutoff_len": "The most tokens in a sequence, and so the length of a packed one.",
    "packing": "Joins rows into sequences of cutoff_len tokens, which are then the examples.",
    "neat_packing": "Packing, without attention across the rows of a sequence.",
    "streaming": "Reads the data as a stream, which has no length and so needs max_steps.",
    "tokenized_path": "A saved, tokenised dataset. If it exists, it replaces the other data settings.",
}


class LlamaFactory(Transformers):
    name = "llama-factory"
    libraries = (LIBRARY,)
    loader = "omegaconf"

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

    def transformers_release(self, versions: Versions) -> Value[Release] | None:
        return newest_allowed(TITLE, versions[LIBRARY], NEWEST_TRANSFORMERS)

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        launch, arguments = declaration.launch, declaration.arguments
        if "ray_num_workers" in arguments:
            return Workers(arguments.integer("ray_num_workers"), "ddp", several_likely=True)
        if any(key in arguments for key in MEGATRON_KEYS):
            return Workers(None, "ddp", several_likely=True)
        if launch and command_of(launch)[0] in PROGRAMS and launch.workers.parallel == "dp":
            per_node = visible_gpus(declaration) or unknown("LLaMA-Factory takes every GPU of each node")
            workers = torchrun_workers(launch.environment, per_node) or every_gpu(declaration)
            declaration = replace(declaration, launch=replace(launch, workers=workers))
        return replace(super().workers(declaration, files), parallel="ddp")

    def vocabulary(self, run: Run) -> Vocabulary:
        launch, arguments = run.declaration.launch, run.declaration.arguments
        extended = launch and not {"ALLOW_EXTRA_ARGS", "USE_MCA"}.isdisjoint(launch.environment)
        strict = not extended and not any(key in arguments for key in MEGATRON_KEYS)
        closed = strict and is_complete_for(LIBRARY, run.facts.versions[LIBRARY])
        return Vocabulary(options(LIBRARY, MEANINGS), "transformers.Seq2SeqTrainingArguments", strict, closed)

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        arguments = declaration.arguments
        if saved := _tokenised(declaration, files):
            return saved
        listed = arguments.get("dataset")
        names = listed.value.split(",") if isinstance(listed.value, str) else listed.value
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            return operations.uncounted("no dataset is named" if listed.known else listed.origin, listed.span)
        # A name that is listed twice is loaded once.
        parts = [
            _named(name, declaration, files, listed.span) for name in dict.fromkeys(map(str.strip, names))
        ]
        whole = rows.without_validation(_mixed(parts, arguments, listed.span), arguments, "val_size")
        return rows.streamed_if(whole, arguments, "streaming")

    def packing(self, declaration: Declaration) -> Value[bool]:
        arguments = declaration.arguments
        neat, asked, stage = (
            arguments.flag("neat_packing"),
            arguments.flag("packing"),
            arguments.text("stage", "sft"),
        )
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
            return without_steps(
                plan, unknown("stage: ppo has a loop of its own, which steplint does not follow")
            )
        if any(key in arguments for key in MEGATRON_KEYS):
            return without_steps(
                plan, unknown("Megatron has a loop of its own, which steplint does not follow")
            )
        return plan

    def refusals(self, run: Run) -> list[Remark]:
        arguments, release = run.declaration.arguments, run.facts.versions[LIBRARY]
        found = [
            *exclusive(arguments, "val_size", "eval_dataset", TITLE, release),
            *exclusive(arguments, "max_samples", "streaming", TITLE, release),
            *endless_stream(arguments, "streaming", TITLE, release),
            *_launch_refusals(run.declaration),
        ]
        streaming, share = arguments.flag("streaming"), arguments.number("val_size", 0)
        if streaming.value and 0 < (share.value or 0) < 1:
            message = f"{TITLE} cannot hold out a share of a stream: give val_size as a number of rows."
            found.append(remark("stream", message, ("val_size",), streaming, share, release))
        neat, stage = arguments.flag("neat_packing"), arguments.text("stage", "sft")
        if neat.value and stage.value not in (None, "sft"):
            message = f"{TITLE} allows neat_packing only in stage: sft."
            found.append(
                remark(
                    "conflict",
                    message,
                    ("neat_packing",),
                    neat,
                    stage,
                    release,
                    remedies=[{"neat_packing": None}],
                )
            )
        evaluates = arguments.flag("do_eval").value or run.spec.evaluation.strategy.value not in (None, "no")
        no_data = is_unset(arguments, "eval_dataset") and share.known and not share.value
        if evaluates and no_data:
            message = f"{TITLE} is asked to evaluate, but has neither val_size nor eval_dataset."
            marked = ("eval_strategy", "do_eval")
            found.append(remark("evaluation", message, marked, release, remedies=[{"val_size": 0.1}]))
        return found


def _launch_refusals(declaration: Declaration) -> Iterator[Remark]:
    """Its command starts torchrun by itself only for several GPUs, and plain python never does."""
    launch, gpus = declaration.launch, visible_gpus(declaration)
    if not (launch and launch.workers.parallel == "dp" and gpus and gpus.value):
        return
    if not OTHER_STARTS.isdisjoint(launch.environment) or "use_kt" in declaration.arguments:
        return
    config = declaration.arguments.get("deepspeed")
    if config.value and gpus.value == 1:
        message = f"{TITLE} needs a distributed launch for DeepSpeed, even on one GPU. Set FORCE_TORCHRUN=1."
        yield remark("launch", message, ("deepspeed",), config, gpus)
    elif gpus.value > 1 and command_of(launch)[0] not in PROGRAMS:
        message = f"{TITLE} refuses one process on {gpus.value} GPUs. Use llamafactory-cli or torchrun."
        yield remark("launch", message, (), gpus)


def _has_own_keys(arguments: Arguments) -> bool:
    staged = arguments.get("stage").value in STAGES
    signs = (staged, "finetuning_type" in arguments, "template" in arguments, "cutoff_len" in arguments)
    return sum(signs) >= 2 or ((staged or "finetuning_type" in arguments) and "dataset" in arguments)


def _overrides(launch: Launch) -> Arguments:
    """`key=value` after the recipe, as OmegaConf reads it."""
    from steplint.configs.overrides import overridden

    words = [word for word in launch.operands if word != recipe_operand(launch)]
    empty = Argument("", exact({}, "the command"), Syntax.FLAG, nested=Arguments())
    found = overridden(empty, words).nested or Arguments()
    return replace(found, given={name: _with_commas(argument) for name, argument in found.given.items()})


def _with_commas(argument: Argument) -> Argument:
    """`a,b` is plain text here, where Hydra would sweep over its parts."""
    parts = argument.value.candidates
    if not parts:
        return argument
    return replace(argument, value=parts[0].carrying(",".join(str(part.value) for part in parts)))


def _tokenised(declaration: Declaration, files: Files) -> Dataset | None:
    from steplint.datasets.loaders import load_from_disk
    from steplint.model.paths import locate

    path = declaration.arguments.text("tokenized_path")
    if not path.value or not files.is_folder(locate(path.value, declaration.directory, files)):
        return None
    saved = load_from_disk(path.value, directory=declaration.directory, files=files, span=path.span)
    return saved if isinstance(saved, Dataset) else saved["train"]


def _named(name: str, declaration: Declaration, files: Files, span: Span | None) -> Dataset:
    from steplint.configs.loading import load_config
    from steplint.model.paths import locate

    arguments = declaration.arguments
    folder, cap = arguments.text("dataset_dir", "data"), arguments.integer("max_samples")
    if folder.value is None:
        return operations.uncounted(folder.origin, folder.span, name)
    if folder.value == "ONLINE":
        dataset = rows.loaded({"path": name}, declaration, files, span)
    else:
        path = locate(os.path.join(folder.value, "dataset_info.json"), declaration.directory, files)
        index = load_config(path, files, "json")
        if index.nested and name in index.nested:
            dataset = _described(index.nested.given[name], os.path.dirname(path), declaration, files)
        else:
            why = (
                f"dataset_info.json does not list {shortened(name)}"
                if index.value.known
                else index.value.origin
            )
            dataset = operations.uncounted(why, span, name)
    if cap.value is None:
        return rows.unless_unknown(dataset, cap)
    return operations.capped(dataset, max(cap.value, 0), f"max_samples: {cap.value}", cap.span)


def _described(described: Argument, folder: str, declaration: Declaration, files: Files) -> Dataset:
    from steplint.datasets.loaders import load_files

    entry, span = described.nested or Arguments(), described.key
    environment = declaration.launch.environment if declaration.launch else {}
    other_hub = "ms_hub_url" in entry and ("USE_MODELSCOPE_HUB" in environment or "hf_hub_url" not in entry)
    file_name, split = entry.text("file_name").value, entry.text("split", "train").value
    if "hf_hub_url" in entry and not other_hub:
        keys = {"path": "hf_hub_url", "name": "subset", "split": "split", "data_dir": "folder"}
        dataset = rows.loaded(
            {key: entry.get(name).value for key, name in keys.items()}, declaration, files, span
        )
    elif (
        file_name
        and split == "train"
        and not any(key.endswith(("_url", "cloud_file_name")) for key in entry.given)
    ):
        path = os.path.join(folder, file_name)
        paths = (
            [os.path.join(path, name) for name in files.entries(path)] if files.is_folder(path) else [path]
        )
        dataset = load_files(paths, directory=folder, files=files, span=span)
    else:
        dataset = operations.uncounted(
            f"{described.name} is loaded from where steplint cannot count", span, described.name
        )
    wanted = entry.integer("num_samples")
    if wanted.value is None:
        return rows.unless_unknown(dataset, wanted)
    origin = f"num_samples draws {counted(wanted.value, 'row')} of {described.name}"
    return Dataset(exact(wanted.value, origin, wanted.span), f"{dataset.identity}#{wanted.value}")


def _mixed(parts: list[Dataset], arguments: Arguments, span: Span | None) -> Dataset:
    strategy = arguments.text("mix_strategy", "concat")
    whole = operations.concatenate(parts, span)
    if len(parts) == 1 or strategy.value == "concat":
        return whole
    if strategy.value in INTERLEAVING and is_unset(arguments, "interleave_probs"):
        return operations.interleave(parts, INTERLEAVING[strategy.value], strategy.span)
    return operations.obscured(
        whole, "the size of a mixture that is drawn at random is not known", strategy.span
    )
