"""The inputs of the estimate, with every default applied. A type is given by its size in bytes."""

from enum import Enum
from typing import NamedTuple

from steplint.memory.architectures import Shape


class Head(Enum):
    """By how its class's name ends."""

    CAUSAL = "CausalLM"
    MASKED = "MaskedLM"
    SEQ2SEQ = "Seq2SeqLM"
    SEQUENCE = "SequenceClassification"
    TOKEN = "TokenClassification"
    SPAN = "QuestionAnswering"

    @property
    def predicts_words(self) -> bool:
        return self in (Head.CAUSAL, Head.MASKED, Head.SEQ2SEQ)


class Lora(NamedTuple):
    rank: int
    targets: tuple[str, ...] | None  # None for every linear module of the layers
    drops: bool
    trains_head: bool  # PEFT trains a copy of a classifier
    copied: tuple[str, ...] = ()  # `modules_to_save`
    dtype: int = 4


class Network(NamedTuple):
    """The model as it is trained."""

    shape: Shape
    head: Head
    labels: int
    dtype: int  # of the weights that are not quantised
    lora: Lora | None = None
    quantised: float | None = None  # bytes for each weight of a 4-bit layer, with its share of the scales


class Loss(Enum):
    MODEL = "the model's own"
    CHUNKED = "TRL's, a few tokens at a time"
    TILED = "TRL's, a tile of tokens and words at a time"


class Optimizer(NamedTuple):
    moments: int  # states for each weight
    eight_bit: bool = False
    dtype: int | None = None  # of the states, where it is not the weights'
    factored: bool = False  # a state for each row and column instead
    scratch: int = 0  # copies of all the trained weights that a step makes
    paged: bool = False  # the states are not torch's to allocate


class Sharding(NamedTuple):
    devices: int = 1
    stage: int = 0  # as ZeRO counts them: 1 optimizer states, 2 gradients too, 3 weights too
    deepspeed: bool = False
    offloads_optimizer: bool = False


class Step(NamedTuple):
    """One optimizer step on one device."""

    batch: int
    length: int
    target_length: int
    accumulates: bool
    autocast: bool
    checkpointing: bool
    attention: str  # eager, sdpa or flash
    loss: Loss
    optimizer: Optimizer
    sharding: Sharding = Sharding()
