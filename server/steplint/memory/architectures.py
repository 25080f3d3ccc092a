"""The architectures that are modelled, as a table, and a model's shape from its `config.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import NamedTuple

MAX_SIZE = 2**24
MAX_LAYERS = 1_024


class Norm(Enum):
    LAYER = "layer"  # torch's LayerNorm
    RMS = "rms"  # normalises in float32, and scales in the input's type
    RMS_FLOAT = "rms in float32"  # scales in float32 too


class Projections(NamedTuple):
    """The names of a layer's linear modules. Those with the same name are one fused module."""

    query: str
    key: str
    value: str
    output: str
    gate: str  # empty where there is none
    up: str
    down: str


@dataclass(frozen=True, eq=False)
class Architecture:
    projections: Projections
    defaults: Mapping[str, object]  # of its config class
    keys: Mapping[str, str] = field(default_factory=dict)  # its config's names, where they are not Llama's
    lora_targets: tuple[str, ...] = ()  # PEFT's default
    norm: Norm = Norm.RMS
    norms: int = 2  # in a layer
    norms_heads: bool = False  # queries and keys have norms of their own
    biased: tuple[str, ...] = ()  # the projections that always have a bias
    learns_positions: bool = False
    is_encoder: bool = False
    has_pooler: bool = False  # in a sequence classifier; else its head has that dense layer
    has_decoder: bool = False  # beside an encoder

    def setting(self, config: Mapping[str, object], name: str) -> object:
        """By Llama's name for it."""
        return config.get(self.keys.get(name, name), self.defaults.get(name))


_LLAMA = Projections(
    *("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj"),
    *("mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"),
)
_QKV, _GATE_UP = "self_attn.qkv_proj", "mlp.gate_up_proj"
_PHI = Projections(_QKV, _QKV, _QKV, "self_attn.o_proj", _GATE_UP, _GATE_UP, "mlp.down_proj")
_GPT2 = Projections("attn.c_attn", "attn.c_attn", "attn.c_attn", "attn.c_proj", "", "mlp.c_fc", "mlp.c_proj")
_BERT = Projections(
    *("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    *("", "intermediate.dense", "output.dense"),
)
_DISTILBERT = Projections(
    *(
        "attention.q_lin",
        "attention.k_lin",
        "attention.v_lin",
        "attention.out_lin",
        "",
        "ffn.lin1",
        "ffn.lin2",
    )
)
_T5 = Projections("q", "k", "v", "o", "DenseReluDense.wi_0", "DenseReluDense.wi", "DenseReluDense.wo")

_SIZES = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "vocab_size")
_QV = ("q_proj", "v_proj")


def _defaults(*sizes: int | None, **more: object) -> dict[str, object]:
    return {"hidden_act": "silu", **dict(zip(_SIZES, sizes, strict=True)), **more}


def _gemma(*sizes: int, **more: object) -> dict[str, object]:
    return _defaults(*sizes, head_dim=256, tie_word_embeddings=True, hidden_act="gelu_pytorch_tanh", **more)


def _bert(vocabulary: int, has_pooler: bool = False) -> Architecture:
    more = {"max_position_embeddings": 512, "type_vocab_size": 2, "tie_word_embeddings": True}
    dropouts = {"dropout": 0.1, "attention_dropout": 0.1}
    return Architecture(
        _BERT,
        _defaults(768, 3072, 12, 12, vocabulary, hidden_act="gelu", **more, **dropouts),
        {"dropout": "hidden_dropout_prob", "attention_dropout": "attention_probs_dropout_prob"},
        ("query", "value"),
        Norm.LAYER,
        biased=_BERT,
        learns_positions=True,
        is_encoder=True,
        has_pooler=has_pooler,
    )


_LEARNT = {"tie_word_embeddings": True, "dropout": 0.1, "attention_dropout": 0.1}

ARCHITECTURES = {
    "llama": Architecture(_LLAMA, _defaults(4096, 11008, 32, 32, 32000), lora_targets=_QV),
    "mistral": Architecture(
        _LLAMA, _defaults(4096, 14336, 32, 32, 32000, num_key_value_heads=8), lora_targets=_QV
    ),
    "qwen2": Architecture(
        _LLAMA,
        _defaults(4096, 22016, 32, 32, 151936, num_key_value_heads=32),
        lora_targets=_QV,
        biased=_LLAMA[:3],
    ),
    "qwen3": Architecture(
        _LLAMA,
        _defaults(4096, 22016, 32, 32, 151936, num_key_value_heads=32, head_dim=128),
        lora_targets=_QV,
        norms_heads=True,
    ),
    "gemma": Architecture(
        _LLAMA, _gemma(3072, 24576, 28, 16, 256000, num_key_value_heads=16), {}, _QV, Norm.RMS_FLOAT
    ),
    "gemma2": Architecture(
        _LLAMA,
        _gemma(2304, 9216, 26, 8, 256000, num_key_value_heads=4, final_logit_softcapping=30.0),
        {"hidden_act": "hidden_activation"},
        _QV,
        Norm.RMS_FLOAT,
        norms=4,
    ),
    "gemma3_text": Architecture(
        _LLAMA,
        _gemma(2304, 9216, 26, 8, 262208, num_key_value_heads=4),
        {"hidden_act": "hidden_activation"},
        _QV,
        Norm.RMS_FLOAT,
        norms=4,
        norms_heads=True,
    ),
    "phi3": Architecture(_PHI, _defaults(3072, 8192, 32, 32, 32064), {"dropout": "resid_pdrop"}),
    "gpt2": Architecture(
        _GPT2,
        _defaults(768, None, 12, 12, 50257, hidden_act="gelu_new", max_position_embeddings=1024, **_LEARNT),
        dict(zip(_SIZES, ("n_embd", "n_inner", "n_layer", "n_head"), strict=False))
        | {"max_position_embeddings": "n_positions", "hidden_act": "activation_function"}
        | {"dropout": "resid_pdrop", "attention_dropout": "attn_pdrop"},
        ("c_attn",),
        Norm.LAYER,
        biased=_GPT2,
        learns_positions=True,
    ),
    "bert": _bert(30522, has_pooler=True),
    "roberta": _bert(50265),
    "xlm-roberta": _bert(30522),
    "distilbert": Architecture(
        _DISTILBERT,
        _defaults(768, 3072, 6, 12, 30522, hidden_act="gelu", max_position_embeddings=512, **_LEARNT),
        dict(zip(_SIZES, ("dim", "hidden_dim", "n_layers", "n_heads"), strict=False))
        | {"hidden_act": "activation"},
        norm=Norm.LAYER,
        biased=_DISTILBERT,
        learns_positions=True,
        is_encoder=True,
    ),
    "t5": Architecture(
        _T5,
        _defaults(512, 2048, 6, 8, 32128, hidden_act="relu", head_dim=64, buckets=32, **_LEARNT),
        dict(zip(_SIZES, ("d_model", "d_ff", "num_layers", "num_heads"), strict=False))
        | {"head_dim": "d_kv", "hidden_act": "feed_forward_proj", "buckets": "relative_attention_num_buckets"}
        | {"dropout": "dropout_rate", "attention_dropout": "dropout_rate"},
        ("q", "v"),
        has_decoder=True,
    ),
}


class Shape(NamedTuple):
    architecture: Architecture
    width: int
    inner: int
    layers: int
    decoder_layers: int
    heads: int
    shared_heads: int  # for keys and values
    head_width: int
    vocabulary: int
    positions: int  # learnt position and token type embeddings
    buckets: int  # learnt relative positions
    tied: bool
    gated: bool
    activation: str
    biased: frozenset[str]
    drops: bool
    drops_attention: bool
    caps_logits: bool


class MalformedConfigError(Exception):
    """Its one argument is the key whose value cannot be a model's."""


def shape_of(architecture: Architecture, config: Mapping[str, object]) -> Shape:
    get = partial(architecture.setting, config)

    def size(name: str, otherwise: int | None = None, most: int = MAX_SIZE) -> int:
        if (value := get(name)) is None and otherwise is not None:
            return otherwise
        if type(value) is not int or not 0 < value <= most:
            raise MalformedConfigError(architecture.keys.get(name, name))
        return value

    width, heads, names = size("hidden_size"), size("num_attention_heads"), architecture.projections
    if heads > width or heads % size("num_key_value_heads", heads):
        raise MalformedConfigError(architecture.keys.get("num_attention_heads", "num_attention_heads"))
    layers, activation = size("num_hidden_layers", most=MAX_LAYERS), str(get("hidden_act"))
    biased = (*names[:4] * bool(get("attention_bias")), *names[4:] * bool(get("mlp_bias")))
    return Shape(
        architecture,
        width,
        size("intermediate_size", 4 * width),
        layers,
        size("num_decoder_layers", layers, MAX_LAYERS) * architecture.has_decoder,
        heads,
        size("num_key_value_heads", heads),
        size("head_dim", width // heads),
        size("vocab_size"),
        size("max_position_embeddings") + size("type_vocab_size", 0) if architecture.learns_positions else 0,
        size("buckets", 0),
        bool(get("tie_word_embeddings")),
        activation.startswith("gated-") if architecture.has_decoder else bool(names.gate),
        "gelu_new" if activation == "gated-gelu" else activation.removeprefix("gated-"),
        frozenset((*architecture.biased, *biased)),
        bool(get("dropout")),
        bool(get("attention_dropout")),
        bool(get("final_logit_softcapping")),
    )
