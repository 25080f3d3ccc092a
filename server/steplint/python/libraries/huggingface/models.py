"""Models and their configs: how one was loaded, and what was done to it before it reached the Trainer."""

from dataclasses import replace
from functools import partial
from typing import Any

from steplint.model.arguments import Arguments
from steplint.model.declaration import LibraryCall, Model
from steplint.model.origin import WRITTEN
from steplint.model.value import Value, unknown
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.external import ExternalName, ExternalResult
from steplint.python.libraries.export import exported_arguments
from steplint.python.libraries.names import short_name
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, unread, words
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Native,
    Unknown,
    each_of,
    invalidate,
    is_none,
    options_of,
)
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue, keywords_of
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

_CASTS = {"half": "float16", "bfloat16": "bfloat16", "float": "float32", "double": "float64"}
_PLACING = words("is_parallelizable model_parallel hf_device_map")  # attributes that the Trainer asks for

# What TRL's helpers pass on from a `ModelConfig`, by the name that they pass it under.
_LORA_FIELDS = {name: f"lora_{name}" for name in ("r", "task_type", "target_modules", "modules_to_save")}
_LORA_FIELDS |= {name: name for name in ("lora_alpha", "lora_dropout", "use_rslora", "use_dora")}
_FOUR_BIT_FIELDS = {name: name for name in ("load_in_4bit", "bnb_4bit_quant_type")}
_FOUR_BIT_FIELDS |= {"bnb_4bit_use_double_quant": "use_bnb_nested_quant", "bnb_4bit_compute_dtype": "dtype"}


class Config(ExternalResult):
    """An object that keeps its keywords as attributes, such as a `LoraConfig`."""

    def __init__(self, name: str, call: Call) -> None:
        self.attributes = keywords_of(call)
        if call.positional or call.spread:
            self.attributes.store.slots.update(DictValue(call.interpreter, hidden=unread(call)).store.slots)
        super().__init__(name, call, holds=(self.attributes,), present=True)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        given = self.attributes.find(name) if name in self.attributes.store.slots else None
        return given or super().attribute(name, interpreter)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self.attributes.store.set(name, entry)

    def exported(self) -> LibraryCall:
        keywords = exported_arguments(self.attributes.entries, self.attributes.hidden)
        return LibraryCall(short_name(self.name), keywords, self.span)


class _Weights(AbstractValue):
    """What has been done to a model. Its parts lead here, so that a change to any of them shows."""

    def __init__(self, interpreter: Interpreter) -> None:
        steps = ("peft", "kbit", "checkpointing", "dtype", "changed")
        self.store = HeapObject(interpreter.heap, dict.fromkeys(steps, NONE))

    def invalidate(self, why: Unknown) -> tuple[()]:
        if self.store.slots["changed"] is NONE:
            self.store.set("changed", why)
        return ()


class LoadedModel(ExternalResult):
    def __init__(self, call: Call) -> None:
        self.weights, self.placing = _Weights(call.interpreter), DictValue(call.interpreter)
        super().__init__(call.callee, call, holds=(self.weights,), present=True)
        source = call.find(0, "pretrained_model_name_or_path") or call.find(None, "model_name")
        source = source or call.find(None, "model_name_or_path")
        is_named = source and not isinstance(source, ExternalResult) and not call.callee.endswith("config")
        self.source = (
            source.to_value() if source and is_named else unknown(LibraryOrigin.FROM_CONFIG(), call.span)
        )
        self.loaded_with = exported_arguments(call.keywords, call.hidden)
        if isinstance(call.receiver, Class):
            self.weights.invalidate(call.unknown(LibraryOrigin.OWN_MODEL(call.receiver.name)))

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name in ("config", "generation_config"):
            return ExternalResult("transformers.AutoConfig", Call(interpreter, self.span, [], {}))
        return super().attribute(name, interpreter)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        if name in _PLACING:
            self.placing.store.set(name, entry)
        else:
            super().set_attribute(name, entry, interpreter)

    def exported(self) -> Model:
        steps = self.weights.store.slots
        loader = short_name(self.name).removesuffix(".from_pretrained").removesuffix(".from_config")
        placing = exported_arguments(self.placing.entries, None)
        model = Model(loader, self.source, self.loaded_with, self.span, attributes=placing)
        checkpointing, dtype, changed = (
            _scalar(steps[name]) for name in ("checkpointing", "dtype", "changed")
        )
        model = replace(model, checkpointing=checkpointing, dtype=dtype, changed=changed)
        return _with_step(_with_step(model, "kbit", steps["kbit"]), "peft", steps["peft"])


def _scalar(value: AbstractValue) -> Value[Any] | None:
    return None if is_none(value) else value.to_value()


def _with_step(model: Model, step: str, config: AbstractValue) -> Model:
    if isinstance(config, Config) and not getattr(model, step):
        return (
            replace(model, peft=config.exported())
            if step == "peft"
            else replace(model, kbit=config.exported())
        )
    return model if is_none(config) else replace(model, changed=model.changed or config.unknown().to_value())


def model_of(given: AbstractValue, adapter: AbstractValue, span: Span) -> Model | None:
    """What a Trainer trains, given its `model` and `peft_config`."""
    if isinstance(given, Const) and given.is_text:
        return _with_step(Model(None, given.to_value(), Arguments(), span), "peft", adapter)
    return _with_step(given.exported(), "peft", adapter) if isinstance(given, LoadedModel) else None


def _apply(step: str, value: AbstractValue, model: AbstractValue, call: Call) -> AbstractValue:
    """All of these work in place, and give the model back."""

    def apply(one: AbstractValue) -> AbstractValue:
        if isinstance(one, LoadedModel) and (
            step != "peft" or is_none(value) or is_none(one.weights.store.slots[step])
        ):
            one.weights.store.set(step, value)
        elif isinstance(one, ExternalResult):  # a part of a model, or one that has an adapter already
            invalidate(one.holds, call.unknown(PythonOrigin.CHANGED(call.callee.rpartition(".")[2])))
        else:
            return ExternalResult("transformers.AutoModel", call.with_arguments([], {}), holds=(one,))
        return one

    return each_of(call.interpreter, options_of(model), apply, call.span)


def _set(step: str, constant: object, call: Call) -> AbstractValue:
    return _apply(step, Const(constant, WRITTEN, call.span), call.receiver, call)


def _to(call: Call) -> AbstractValue:
    """Its arguments are a device, a dtype or both."""
    for given in (*call.args, *filter(None, [call.find(None, "dtype")])):
        if all(map(_is_device, options_of(given))):
            continue
        name = given.name.removeprefix("torch.") if isinstance(given, ExternalName) else None
        dtype = Const(_CASTS.get(name, name), WRITTEN, call.span) if name else unread(call, given)
        return _apply("dtype", dtype, call.receiver, call)
    return call.receiver


def _is_device(value: AbstractValue) -> bool:
    return isinstance(value, Const) or (isinstance(value, ExternalResult) and "device" in value.path)


def _changed(position: int | None, call: Call) -> AbstractValue:
    model = call.receiver if position is None else call.get(position, "model")
    return _apply(
        "changed",
        call.unknown(PythonOrigin.CHANGED(short_name(call.callee).rpartition("().")[2])),
        model,
        call,
    )


def _spread(mark: str, model: AbstractValue, call: Call) -> AbstractValue:
    """These leave on the model an attribute that the Trainer asks for."""
    for one in options_of(model):
        if isinstance(one, LoadedModel):
            one.set_attribute(mark, Binding(unread(call)), call.interpreter)
    return model


def with_keywords(step: str, call: Call) -> AbstractValue:
    """For a function that takes a model, and then its own options."""
    keywords = {name: entry for name, entry in call.keywords.items() if name != "model"}
    options = Config(call.callee, call.with_arguments(call.positional[1:], keywords))
    return _apply(step, options, call.get(0, "model"), call)


def _from_model_config(name: str, fields: dict[str, str], call: Call) -> Config:
    given = call.get(0, "model_args")
    keywords = {key: Binding(given.attribute(field, call.interpreter)) for key, field in fields.items()}
    return Config(name, call.with_arguments([], keywords))


def _switched(name: str, switches: dict[str, dict[str, str]], call: Call) -> AbstractValue:
    """TRL's helpers give the config for the first of these switches that is on, or None."""
    for switch, fields in switches.items():
        setting = call.get(0, "model_args").attribute(switch, call.interpreter)
        if setting.truth() is not False:
            return _from_model_config(name, fields, call) if setting.truth() else unread(call, setting)
    return NONE


_QUANTISING = {"load_in_4bit": _FOUR_BIT_FIELDS, "load_in_8bit": {"load_in_8bit": "load_in_8bit"}}

FUNCTIONS: dict[str, Behaviour] = {
    **{f"<model>.{name}": lambda call: call.receiver for name in ("cpu", "cuda", "eval", "train")},
    **{f"<model>.{name}": partial(_set, "dtype", dtype) for name, dtype in _CASTS.items()},
    "<model>.to": _to,
    "<model>.gradient_checkpointing_enable": partial(_set, "checkpointing", True),
    "<model>.gradient_checkpointing_disable": partial(_set, "checkpointing", False),
    "<model>.resize_token_embeddings": partial(_changed, None),
    "<model>.parallelize": lambda call: _spread("model_parallel", call.receiver, call),
    "accelerate.dispatch_model": lambda call: _spread("hf_device_map", call.get(0, "model"), call),
    "<model>.merge_and_unload": partial(_changed, None),
    "<model>.add_adapter": lambda call: _apply("peft", call.get(0, "adapter_config"), call.receiver, call),
    "peft.get_peft_model": lambda call: _apply(
        "peft", call.get(1, "peft_config"), call.get(0, "model"), call
    ),
    "peft.PeftModel.from_pretrained": partial(_changed, 0),
    **{
        f"peft.prepare_model_for_{bits}_training": partial(with_keywords, "kbit") for bits in ("kbit", "int8")
    },
    "trl.get_peft_config": partial(_switched, "peft.LoraConfig", {"use_peft": _LORA_FIELDS}),
    "trl.get_quantization_config": partial(_switched, "transformers.BitsAndBytesConfig", _QUANTISING),
    "torch.compile": lambda call: call.find(0, "model") or Native(lambda inner: inner.get(0)),
    **{f"torch.Module().{name}": lambda call: call.receiver for name in ("to", "cuda")},
}
