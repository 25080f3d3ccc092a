"""Where an estimate comes from, and why there is none."""

from typing import Any, TypeVar

from steplint.model.origin import Origin, OriginKind
from steplint.model.value import Value, unknown
from steplint.text.span import Span

T = TypeVar("T")


class MemoryOrigin(OriginKind):
    PEAK = "for a batch of {0:number} with {1:count token} in each example"
    PART = "at the peak of a step"
    WHOLE = "whatever the length"
    CHECKPOINT = "the trained weights and the optimizer's states"
    MODEL_ONLY = "the trained weights"
    DISK = "{0:count checkpoint} kept"
    CONFIG = "counted from the model's config"
    POSITIONS = "padded to the most that the model takes"

    NO_MODEL = "the loading of the model is not in sight"
    NO_CONFIG = "there is no config.json at {0:short}"
    NOT_A_CONFIG = "the model's config.json is not a JSON object"
    MALFORMED = "the model's config.json has no usable {0}"
    ARCHITECTURE = "the architecture {0:short} is not modelled"
    CLASS = "{0:short} is not modelled for {1}"
    SETTING = "{0} is not modelled"
    CHOICE = "{0} {1:short} is not modelled"
    NO_STAGE = "the DeepSpeed config's ZeRO stage is not in sight"
    NEEDS_DEVICES = "it is sharded, and nothing says over how many devices"
    NO_TARGET = "nothing says how many tokens the labels have"
    NO_LABELS = "the number of labels is not known"
    ON_CPU = "the run does not use a GPU"


class Caveat(OriginKind):
    PARTITIONED = "{0} follows its documented partitioning, which was not recorded"
    PAGED = "a paged optimizer's states are left out, as they can move to the CPU"
    SPREAD = "this is the whole model on one GPU; device_map may spread it over several"
    DEFAULT_TYPE = "no dtype is given, and its default changed in transformers 5"
    CAP = "the length is a cap; shorter examples take less"
    OTHER_RELEASE = "it was recorded with {0} {1}, and other releases may differ"
    OTHER_FRAMEWORK = "this framework's own changes to a step were not recorded"


class Remedy(OriginKind):
    BATCH = "a batch of {0:number} per device, with more accumulation"
    CHECKPOINTING = "gradient checkpointing"
    OPTIMIZER = "an 8-bit optimizer"
    MIXED_PRECISION = "mixed precision (bf16)"
    HALF_WEIGHTS = "loading the frozen weights in bfloat16"
    QUANTISING = "loading the frozen weights in 4 bits"
    LORA = "training LoRA adapters instead of every weight"
    ATTENTION = "SDPA instead of eager attention"


class UnmodelledError(Exception):
    def __init__(self, why: Origin, span: Span | None = None) -> None:
        self.value: Value[Any] = unknown(why, span)


def need(given: Value[T]) -> T | None:
    if not given.known:
        raise UnmodelledError(given.origin, given.span)
    return given.value
