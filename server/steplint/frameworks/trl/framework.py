"""TRL's trainers, recipes and commands."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

from steplint.frameworks import generation
from steplint.frameworks.framework import Framework, Invocation, Versions, without_steps
from steplint.frameworks.generation import Generation
from steplint.frameworks.origins import FrameworkOrigin
from steplint.frameworks.recognition import BATCH, command_of, flag_word, is_trainer_recipe
from steplint.frameworks.trl.data import formatted_rows, recipe_dataset, trained_rows
from steplint.frameworks.trl.devices import CONFIG, REFUSES_DATA_PARALLEL, command_workers, with_device_map
from steplint.frameworks.trl.manifest import TRL
from steplint.frameworks.trl.origins import TrlOrigin
from steplint.frameworks.trl.workload import sft_workload
from steplint.frameworks.violations import Violation, violation
from steplint.frameworks.vocabulary import Option, Vocabulary
from steplint.frameworks.workload import not_plain
from steplint.model.arguments import Arguments
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.files import Files
from steplint.model.launch import Launch, Workers
from steplint.model.manifest import Library
from steplint.model.plan import Plan
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import Value, derived, unknown
from steplint.model.workload import Workload
from steplint.trainer import catalog
from steplint.trainer.catalog import parameters
from steplint.trainer.checks import Era
from steplint.trainer.releases import TRANSFORMERS, at_least

RLOO_FOLLOWS_GRPO = Release(0, 22, 0)
REFUSES_STREAMS = Era((0, 17), (1, 9))
REFUSES_BATCH_SEARCH = Release(1, 9, 0)
BATCH_SEARCH = "auto_find_batch_size"

COMMANDS = {"sft": "SFT", "dpo": "DPO", "kto": "KTO", "reward": "Reward", "grpo": "GRPO", "rloo": "RLOO"}

# Methods by how they count steps. Any other has a loader that steplint has not read.
ONLINE = ("OnlineDPO", "NashMD", "XPO")
LIKE_TRAINER = ("SFT", "DPO", "KTO", "ORPO", "CPO", "BCO", "Reward", "PRM", "GKD", *ONLINE)
LIKE_GRPO = ("GRPO", "RLOO", "GMPO", "GFPO", "PAPO", "GRPOWithReplayBuffer")
OWN_LOOP = ("PPO", "PPOv2", "AsyncGRPO", "AsyncDistillation")

# The keys that tell a recipe's method, the most telling first.
METHOD_KEYS = {
    "PPO": ("total_episodes", "num_ppo_epochs", "rloo_k", "num_mini_batches"),
    "GKD": ("lmbda", "seq_kd"),
    "OnlineDPO": ("missing_eos_penalty", "reward_model_path"),
    "GRPO": ("num_generations", "reward_funcs", "steps_per_generation", "generation_batch_size"),
    "KTO": ("desirable_weight", "undesirable_weight"),
    "Reward": ("center_rewards_coefficient",),
    "DPO": ("beta", "max_prompt_length"),
    "SFT": ("packing", "dataset_text_field", "assistant_only_loss", "completion_only_loss"),
}
SCRIPT_KEYS = (
    "use_peft",
    "dataset_train_split",
    "dataset_num_proc",
    "dataset_mixture",
    "dataset_mixer",
    CONFIG,
)
OWN_DEFAULTS = (BATCH, "gradient_accumulation_steps", "learning_rate", "logging_steps")


class Trl(Framework):
    name = "trl"
    requires: ClassVar[tuple[Library, ...]] = (TRL,)
    converts_text = True  # a recipe's values become defaults of argparse, which converts those

    def recognises(self, declaration: Declaration) -> bool:
        if declaration.class_name is None:
            return is_trainer_recipe(declaration) and bool(_recipe_method(declaration))
        trainer = declaration.trainer.class_name if declaration.trainer else ""
        return declaration.class_name.startswith("trl.") or trainer.startswith("trl.")

    def invocation(self, launch: Launch) -> Invocation | None:
        program, command = command_of(launch)
        if program.startswith("trl.scripts."):
            program, command = "trl", program.rpartition(".")[2]
        if program != "trl" or command not in COMMANDS:
            return None
        return Invocation(flag_word(launch, "--config"), launch.flags, f"trl.{COMMANDS[command]}Config")

    def command(self, declaration: Declaration, recipe: str) -> tuple[str, ...] | None:
        return (
            ("trl", method, "--config", recipe)
            if (method := method_of(declaration).lower()) in COMMANDS
            else None
        )

    def known_names(self, declaration: Declaration) -> Collection[str]:
        names = catalog.names(_config_class(declaration))
        return names and {*names, CONFIG}

    def interpreted(self, declaration: Declaration, versions: Versions) -> Declaration:
        return with_device_map(
            super().interpreted(declaration, versions), method_of(declaration), versions["trl"]
        )

    def workers(self, declaration: Declaration, files: Files) -> Workers:
        if command_of(declaration.launch)[0] == "trl" and declaration.launch:
            launch = replace(
                declaration.launch, workers=command_workers(declaration.arguments, declaration.launch, files)
            )
            declaration = replace(declaration, launch=launch)
        return super().workers(declaration, files)

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        if (method := method_of(declaration)) not in ("SFT", ""):
            return plain._replace(unmodelled=not_plain(f"{method}Trainer"))
        return (
            sft_workload(plain, declaration, facts.versions["trl"], self.pack_length(declaration))
            if method
            else plain
        )

    def vocabulary(self, run: Run) -> Vocabulary:
        is_launchers = CONFIG in run.declaration.arguments and not run.declaration.trainer
        config = Option("str", None, meaning="A file for accelerate launch, or one of TRL's, such as zero2.")
        return Vocabulary({CONFIG: config} if is_launchers else {}, _config_class(run.declaration))

    def source(self, declaration: Declaration, versions: Versions, files: Files) -> Dataset:
        return recipe_dataset(declaration, files) or super().source(declaration, versions, files)

    def prepared(self, dataset: Dataset, declaration: Declaration, versions: Versions) -> Dataset:
        if declaration.trainer and (batched := declaration.trainer.formatted):
            dataset = self.formatted(dataset, batched, declaration, versions)
        return trained_rows(dataset, method_of(declaration), _settings(declaration), versions["trl"])

    def formatted(
        self, dataset: Dataset, batched: Dataset, declaration: Declaration, versions: Versions
    ) -> Dataset:
        return formatted_rows(dataset, batched, _settings(declaration), versions["trl"])

    def packing(self, declaration: Declaration) -> Value[bool]:
        if method_of(declaration) not in ("SFT", "GKD"):
            return super().packing(declaration)
        return _settings(declaration).flag("packing")

    def pack_length(self, declaration: Declaration) -> Value[int]:
        settings = _settings(declaration)
        return settings.integer("max_seq_length" if "max_seq_length" in settings else "max_length", 1024)

    def defaults(self, declaration: Declaration, facts: Facts) -> Mapping[str, Value[object]]:
        release = facts.versions["trl"]
        class_name = _config_class(declaration)
        if not class_name.startswith("trl.") or release.value is None:
            return {}
        own = parameters(class_name, release.value) or {}
        usual = parameters("transformers.TrainingArguments", TRANSFORMERS.newest) or {}
        return {
            name: derived(own[name].default, TrlOrigin.CLASS_DEFAULT(class_name.partition(".")[2]), release)
            for name in OWN_DEFAULTS
            if name in own and own[name].default != usual[name].default
        }

    def spec(self, declaration: Declaration, facts: Facts, dataset: Dataset) -> RunSpec:
        spec, method = super().spec(declaration, facts, dataset), method_of(declaration)
        if sampling := self.generation(declaration, facts):
            return generation.generating(spec, sampling)
        if method in LIKE_TRAINER or not method:
            return spec
        return replace(spec, loader=unknown(FrameworkOrigin.UNREAD_LOADER(TrlOrigin.TRAINER(method))))

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        if sampling := self.generation(declaration, facts):
            return generation.with_prompts(plan, sampling)
        method, arguments = method_of(declaration), declaration.arguments
        if method not in (*OWN_LOOP, "RLOO"):
            return plan
        why = unknown(FrameworkOrigin.OWN_LOOP(TrlOrigin.TRAINER(method)))
        resized = arguments.integer("num_mini_batches", 1).value != 1
        if resized or any(name in arguments for name in ("batch_size", "mini_batch_size")):
            plan = replace(plan, effective_batch_size=why)
        return without_steps(plan, why)

    def generation(self, declaration: Declaration, facts: Facts) -> Generation | None:
        """None unless the run samples several completions of each prompt, as GRPO does."""
        method, release = method_of(declaration), facts.versions["trl"]
        if method not in LIKE_GRPO or (method == "RLOO" and not at_least(release, RLOO_FOLLOWS_GRPO)):
            return None
        return generation.read_generation(declaration.arguments, release, 2 if method == "RLOO" else 8)

    def violations(self, run: Run) -> Iterator[Violation]:
        release, arguments = run.facts.versions["trl"], run.declaration.arguments
        if sampling := self.generation(run.declaration, run.facts):
            yield from generation.conflicts(sampling)
            if (search := arguments.flag(BATCH_SEARCH)).value and at_least(release, REFUSES_BATCH_SEARCH):
                message = f"TRL refuses {BATCH_SEARCH}: a smaller batch would split a prompt's generations."
                yield violation(message, (BATCH_SEARCH,), search, release, remedies=[{BATCH_SEARCH: None}])
        method, devices = method_of(run.declaration), run.facts.devices
        refuses = method in REFUSES_DATA_PARALLEL and at_least(release, REFUSES_DATA_PARALLEL[method])
        if refuses and run.facts.parallel == "dp" and (devices.value or 1) > 1 and not self.translates_names:
            message = (
                f"TRL {release.value} refuses one process on {devices.value} GPUs. Start the script with "
                "accelerate launch or torchrun, or make one GPU visible."
            )
            yield violation(message, (), devices, release)
        batch, loss = run.spec.per_device_batch_size, arguments.text("loss_type", "kto")
        estimates_kl = loss.known and loss.value != "apo_zero_unpaired"
        if method == "KTO" and batch.value == 1 and estimates_kl:
            message = "KTO compares examples within a batch, so TRL refuses a batch of 1 on a device."
            yield violation(message, (BATCH,), batch, loss, release, remedies=[{BATCH: 2}])

    def stream_violations(self, run: Run) -> Iterator[Violation]:
        release = run.facts.versions["trl"]
        if (
            run.dataset.stream
            and REFUSES_STREAMS.has(release.value)
            and self.generation(run.declaration, run.facts)
        ):
            message = f"TRL {release.value} cannot sample generations from a streamed dataset."
            yield violation(message, ("dataset_streaming", "streaming"), release)

    def generation_violations(self, run: Run) -> Iterator[Violation]:
        if sampling := self.generation(run.declaration, run.facts):
            yield from generation.indivisible(run.spec, sampling)


FRAMEWORKS = (Trl(),)


def method_of(declaration: Declaration) -> str:
    """As in "SFT"; empty when TRL's arguments go to another library's Trainer."""
    package, _, trainer = (declaration.trainer.class_name if declaration.trainer else "").partition(".")
    if package in ("trl", "unsloth"):
        return trainer.removesuffix("Trainer").replace("Unsloth", "SFT")
    if package:
        return ""
    if declaration.class_name is None:
        return _recipe_method(declaration)
    name = declaration.class_name.partition(".")[2]
    return name.removesuffix("Config").replace("UnslothTrainingArguments", "SFT")


def _config_class(declaration: Declaration) -> str:
    return declaration.class_name or f"trl.{method_of(declaration)}Config"


def _recipe_method(declaration: Declaration) -> str:
    arguments = declaration.arguments
    method = next((name for name, keys in METHOD_KEYS.items() if any(key in arguments for key in keys)), "")
    # Offline methods sample with vLLM too, between their rounds, but set no length for it.
    if method in ("", "DPO") and "use_vllm" in arguments and "max_completion_length" in arguments:
        method = "GRPO"
    mixture = isinstance(arguments.get("datasets").value, list) and "model_name_or_path" in arguments
    if not method and not mixture and not any(key in arguments for key in SCRIPT_KEYS):
        return ""
    # Some methods have no key of their own, but their script or recipe is named after them.
    recipe = "".join(site.anchor.path for site in declaration.sites[:1])
    named = os.path.basename(declaration.launch.program if declaration.launch else recipe).lower()
    alike = {
        "GRPO": ("RLOO",),
        "DPO": ("GRPO", "KTO", "ORPO"),
        "": ("GRPO", "RLOO", "DPO", "KTO", "ORPO", "Reward"),
    }
    return next((name for name in alike.get(method, ()) if name.lower() in named), method or "SFT")


def _settings(declaration: Declaration) -> Arguments:
    """Older releases take some of the config's settings as keywords of the trainer, and those win."""
    if declaration.trainer is None:
        return declaration.arguments
    keywords = declaration.trainer.keywords
    given = {name: keyword for name, keyword in keywords.given.items() if keyword.value.value is not False}
    return replace(declaration.arguments, given={**declaration.arguments.given, **given})
