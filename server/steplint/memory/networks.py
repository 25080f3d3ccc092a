"""Reads the model as it is trained, from its config and the calls that load and adapt it."""

from collections.abc import Mapping

from steplint.memory.architectures import ARCHITECTURES, MAX_SIZE, MalformedConfigError, Shape, shape_of
from steplint.memory.configs import Config
from steplint.memory.modules import is_adapted, layer_of
from steplint.memory.origins import MemoryOrigin, UnmodelledError, need
from steplint.memory.setup import Head, Lora, Network
from steplint.model.arguments import Arguments
from steplint.model.declaration import LibraryCall, Model
from steplint.model.value import Opaque, Value

# A 4-bit weight, and a scale for each 64: in float32, or in a byte with a float32 for each 256 of those.
FOUR_BIT = 0.5 + 4 / 64
FOUR_BIT_NESTED = 0.5 + 1 / 64 + 4 / (64 * 256)

_DTYPES = {"float32": 4, "float": 4, "fp32": 4} | dict.fromkeys(
    ("bfloat16", "float16", "half", "bf16", "fp16"), 2
)
_HEADS = {head.value: head for head in Head} | {
    "LMHeadModel": Head.CAUSAL,
    "ConditionalGeneration": Head.SEQ2SEQ,
}
_CLASSIFYING = ("SEQ_CLS", "TOKEN_CLS", "QUESTION_ANS")
_CLASSIFIERS = frozenset(("classifier", "score", "qa_outputs", "pre_classifier"))
_EMBEDDINGS = frozenset(("embed_tokens", "lm_head", "wte"))
_OTHER_LORA = (
    *("use_dora", "rank_pattern", "layers_to_transform", "exclude_modules", "layer_replication"),
    *("target_parameters", "trainable_token_indices", "lora_bias"),
)


def network_of(model: Model, config: Config, loads_saved_type: bool) -> Network:
    """Raises UnmodelledError."""
    entries, keywords = need(config) or {}, model.keywords
    for doubt in (model.changed, keywords.hidden):
        if doubt:
            need(doubt)
    shape = _shape(entries, keywords, config)
    head = _head(model, shape, entries)
    quantised = _quantised(keywords, entries, config)
    dtype = 4 if model.kbit else _dtype(model, entries, loads_saved_type, 2 if quantised else 4)
    lora = _lora(model.peft, shape, head) if model.peft else None
    return Network(shape, head, labels(model, entries, head).value or 2, dtype, lora, quantised)


def _shape(entries: Mapping[str, object], keywords: Arguments, config: Config) -> Shape:
    kind = entries.get("model_type")
    if not isinstance(kind, str):
        raise UnmodelledError(MemoryOrigin.MALFORMED("model_type"), config.span)
    if not (architecture := ARCHITECTURES.get(kind)):
        raise UnmodelledError(MemoryOrigin.ARCHITECTURE(kind), config.span)
    if (given := need(keywords.get("config"))) and not (
        isinstance(given, Opaque) and "from_pretrained" in given.name
    ):
        raise UnmodelledError(
            MemoryOrigin.SETTING("a config that the code builds"), keywords.get("config").span
        )
    # A keyword that names an entry of the config replaces it.
    names = {*architecture.defaults, *architecture.keys.values()}
    laid_over = {
        name: need(each.value)
        for table in _tables(keywords)
        for name, each in table.given.items()
        if name in names
    }
    try:
        return shape_of(architecture, {**entries, **laid_over})
    except MalformedConfigError as error:
        raise UnmodelledError(MemoryOrigin.MALFORMED(*error.args), config.span) from None


def most_tokens(config: Config) -> int | None:
    """For a model that learns its positions. Its tokenizer has the same limit."""
    entries = config.value or {}
    kind = str(entries.get("model_type"))
    if not (architecture := ARCHITECTURES.get(kind)) or not architecture.learns_positions:
        return None
    positions = architecture.setting(entries, "max_position_embeddings")
    # RoBERTa's positions start after its padding token's.
    return positions - 2 * ("roberta" in kind) if type(positions) is int else None


def _tables(keywords: Arguments) -> list[Arguments]:
    return [keywords.section("config"), keywords] if "config" in keywords else [keywords]


def _head(model: Model, shape: Shape, entries: Mapping[str, object]) -> Head:
    loader, kind = (model.loader or "").rpartition(".")[2], shape.architecture
    head = next((head for ending, head in _HEADS.items() if loader.endswith(ending)), None)
    usual = [Head.MASKED if kind.is_encoder else Head.CAUSAL, Head.SEQUENCE, Head.TOKEN, Head.SPAN]
    if head is None or head not in ([Head.SEQ2SEQ] if kind.has_decoder else usual):
        raise UnmodelledError(
            MemoryOrigin.CLASS(model.loader or "its class", entries["model_type"]), model.span
        )
    return head


def labels(model: Model, entries: Mapping[str, object], head: Head) -> Value[int]:
    """They decide the count of parameters, but hardly the memory."""
    stored, found = entries.get("id2label"), model.name.carrying(2)
    if head.predicts_words:
        return found
    if isinstance(stored, dict):
        found = found.carrying(len(stored))
    for table in _tables(model.keywords):
        names, count = table.get("id2label"), table.integer("num_labels")
        if count.value or not count.known:
            found = count
        elif names.value or not names.known:
            found = names.carrying(len(names.value) if isinstance(names.value, dict) else None)
    return found if 0 < (found.value or 0) <= MAX_SIZE else found.carrying(None)


def requested_type(model: Model) -> Value[object]:
    return model.dtype or model.keywords.get("dtype" if "dtype" in model.keywords else "torch_dtype")


def _dtype(model: Model, entries: Mapping[str, object], loads_saved_type: bool, otherwise: int) -> int:
    given = requested_type(model)
    name = need(given) or ("auto" if loads_saved_type else None)
    if name == "auto":
        name = entries.get("dtype") or entries.get("torch_dtype")
    if name is None:
        return otherwise
    text = str(name.name if isinstance(name, Opaque) else name).rpartition(".")[2]
    if text not in _DTYPES:
        raise UnmodelledError(MemoryOrigin.SETTING("this dtype"), given.span)
    return _DTYPES[text]


def _quantised(keywords: Arguments, entries: Mapping[str, object], config: Config) -> float | None:
    if isinstance(stored := entries.get("quantization_config"), dict):
        if not stored.get("load_in_4bit"):
            raise UnmodelledError(MemoryOrigin.SETTING("the model's own quantisation"), config.span)
        return FOUR_BIT_NESTED if stored.get("bnb_4bit_use_double_quant") else FOUR_BIT
    given = keywords.get("quantization_config")
    options = keywords.section("quantization_config") if need(given) else keywords
    if need(options.flag("load_in_4bit")):
        return FOUR_BIT_NESTED if need(options.flag("bnb_4bit_use_double_quant")) else FOUR_BIT
    if need(options.flag("load_in_8bit")):
        raise UnmodelledError(MemoryOrigin.SETTING("loading in 8 bits"), options.get("load_in_8bit").span)
    if isinstance(given.value, Opaque) and "BitsAndBytes" not in given.value.name:
        raise UnmodelledError(MemoryOrigin.CHOICE("the quantisation", given.value.name), given.span)
    return None


def _lora(adapter: LibraryCall, shape: Shape, head: Head) -> Lora:
    options = adapter.keywords
    if not adapter.name.endswith(".LoraConfig"):
        raise UnmodelledError(MemoryOrigin.CHOICE("the adapter", adapter.name), adapter.span)
    others = [name for name in _OTHER_LORA if need(options.get(name))]
    if others or need(options.text("bias", "none")) != "none":
        name = next(iter(others), "bias")
        raise UnmodelledError(MemoryOrigin.SETTING(f"LoRA's {name}"), options.get(name).span)
    rank, task = need(options.integer("r", 8)) or 0, need(options.get("task_type"))
    saved = set(_names(options, "modules_to_save") or ())
    targets = (
        None
        if options.get("target_modules").value == "all-linear"
        else _names(options, "target_modules") or shape.architecture.lora_targets
    )
    is_classifier = str(task.name if isinstance(task, Opaque) else task).upper().endswith(_CLASSIFYING)
    lora = Lora(
        rank,
        targets,
        drops=bool(need(options.number("lora_dropout"))),
        trains_head=not head.predicts_words and (is_classifier or bool(saved & _CLASSIFIERS)),
        copied=tuple(sorted(saved & _EMBEDDINGS)),
    )
    adapts = any(is_adapted(linear, lora) for linear in layer_of(shape).linears(1))
    elsewhere = (saved - _CLASSIFIERS - _EMBEDDINGS) | ({*(targets or ())} & (_CLASSIFIERS | _EMBEDDINGS))
    # "all-linear" passes over no other copied head, and then PEFT's releases differ.
    adapts_copy = targets is None and lora.trains_head and head is not Head.SEQUENCE
    if not 0 < rank <= MAX_SIZE or not adapts or elsewhere or adapts_copy:
        raise UnmodelledError(MemoryOrigin.SETTING("LoRA on these modules"), adapter.span)
    return lora


def _names(options: Arguments, key: str) -> tuple[str, ...] | None:
    names = need(options.get(key))
    if names is not None and not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise UnmodelledError(MemoryOrigin.SETTING(f"this form of {key}"), options.get(key).span)
    return tuple(names) if names else None
