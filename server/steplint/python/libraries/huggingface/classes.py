"""Which classes of which libraries hold a run's arguments, and which train."""

from functools import lru_cache
from typing import NamedTuple

_TRL_METHODS = """
SFT DPO KTO ORPO CPO BCO Reward PRM GRPO RLOO PPO PPOv2 OnlineDPO NashMD XPO GKD GOLD AsyncGRPO GFPO PAPO
MiniLLM IterativeSFT GRPOWithReplayBuffer DPPO SDFT SDPO SSD TPO Distillation
"""
TRL_METHODS = frozenset(_TRL_METHODS.split())
_NOT_TRL_METHODS = frozenset(
    ("", "Model", "DatasetMixture", "Dataset", "Merge", "Lora", "Peft", "DDPO", "AlignProp", "Base", "_Base")
)

# Their classes derive from the Trainer's, with defaults or loops of their own.
_DERIVED_LIBRARIES = frozenset(
    ("unsloth", "sentence_transformers", "swift", "optimum", "setfit", "adapters", "span_marker", "gliner")
)

_SWIFT_ARGUMENTS = ("TrainArguments", "SftArguments", "RLHFArguments", "PretrainArguments")
_TRAINERS_OF_TRANSFORMERS = {"Trainer": "TrainingArguments", "Seq2SeqTrainer": "Seq2SeqTrainingArguments"}
_ENUMS = frozenset(
    (
        *("IntervalStrategy", "SaveStrategy", "EvaluationStrategy", "HubStrategy", "SchedulerType"),
        *("BatchSamplers", "MultiDatasetBatchSamplers"),
    )
)


class LibraryClass(NamedTuple):
    name: str  # package and class, as in `trl.SFTConfig`
    default_arguments: str = ""  # for a Trainer, the class that it makes when it is given none

    @property
    def trains(self) -> bool:
        return bool(self.default_arguments)


@lru_cache(maxsize=4096)
def library_class(dotted: str) -> LibraryClass | None:
    package, last = dotted.partition(".")[0], dotted.rpartition(".")[2]
    name = f"{package}.{last}"
    if package == "transformers":
        if last in _TRAINERS_OF_TRANSFORMERS:
            return LibraryClass(name, f"transformers.{_TRAINERS_OF_TRANSFORMERS[last]}")
        return LibraryClass(name) if last in _TRAINERS_OF_TRANSFORMERS.values() else None
    if package == "trl":
        return _of_trl(last, ".experimental." in dotted)
    if package in _DERIVED_LIBRARIES:
        if last.endswith("TrainingArguments") or (package == "swift" and last in _SWIFT_ARGUMENTS):
            return LibraryClass(name)
        if last.endswith("Trainer"):
            return LibraryClass(name, name.removesuffix("Trainer") + "TrainingArguments")
    return None


def _of_trl(last: str, experimental: bool = False) -> LibraryClass | None:
    method = last.removesuffix("Config").removesuffix("Trainer")
    # TRL gains methods with every release, and names them in capitals.
    is_method = method in TRL_METHODS or (
        method not in _NOT_TRL_METHODS and (experimental or method.isupper())
    )
    if method == last or not is_method:
        return None
    return LibraryClass(f"trl.{last}", f"trl.{method}Config" if last.endswith("Trainer") else "")


@lru_cache(maxsize=4096)
def sounds_like_a_run(name: str) -> bool:
    """Whether a class of this name could be one of them, whatever it was imported from."""
    if name.endswith(("TrainingArguments", "Trainer")) or name in (
        *_SWIFT_ARGUMENTS,
        "HfArgumentParser",
        "TrlParser",
    ):
        return True
    return name.endswith("Config") and _of_trl(name) is not None


@lru_cache(maxsize=4096)
def enum_value(dotted: str) -> str | None:
    """`IntervalStrategy.STEPS` is "steps" wherever it is used."""
    parts = dotted.split(".")
    ours = parts[0] in ("transformers", "sentence_transformers") and len(parts) > 2
    return parts[-1].lower() if ours and parts[-2] in _ENUMS and parts[-1].isupper() else None
