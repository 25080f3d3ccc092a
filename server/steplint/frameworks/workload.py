"""Building a Workload: from code, and from the keys that recipes have for the same things."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from steplint.frameworks.origins import FrameworkOrigin, Step
from steplint.frameworks.placement import as_arguments, sharded_at_load
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.declaration import Declaration, LibraryCall, Model
from steplint.model.origin import OriginKind
from steplint.model.value import Value, exact, unknown
from steplint.model.workload import Workload
from steplint.text.span import Span
from steplint.trainer.values import blamed, is_none

CAUSAL_LOADER = "transformers.AutoModelForCausalLM"
OWN_STEP = ("compute_loss", "training_step", "_inner_training_loop", "create_optimizer")
STEP_CHANGERS = ("use_liger_kernel", "use_liger", "activation_offloading", "parallelism_config", "tp_size")
CHECKPOINTING = "gradient_checkpointing"

Values = Mapping[str, Value[object]]


def of_code(declaration: Declaration, arguments: Arguments) -> Workload:
    cut, target, trainer = declaration.length, declaration.target_length, declaration.trainer
    why = changing(declaration.arguments, STEP_CHANGERS)
    if trainer and (methods := trainer.own_methods.intersection(OWN_STEP)):
        why = unknown(FrameworkOrigin.OWN_METHOD(min(methods)), trainer.span)
    elif sharded_at_load(declaration):
        why = not_plain("tensor parallelism")
    if (newer := arguments.given.get("activation_checkpointing")) and not is_none(newer.value):
        arguments = replace(arguments, given={**arguments.given, CHECKPOINTING: newer})
    length = cut.max_length if cut else unknown(Step.NO_LENGTH(), trainer.span if trainer else None)
    return Workload(
        declaration.model,
        length,
        arguments,
        target.max_length if target else None,
        bool(cut and cut.padded),
        why,
    )


def not_plain(cause: str, span: Span | None = None) -> Value[Any]:
    return unknown(Step.NOT_PLAIN(cause), span)


def changing(
    arguments: Arguments, names: Iterable[str], kind: OriginKind = Step.NOT_PLAIN
) -> Value[Any] | None:
    """An unknown for the first of these keys that is switched on, or may be."""
    for name in (name for name in names if name in arguments):
        value = arguments.get(name)
        is_off = value.value in (None, False, "false", "False") or (
            value.value == 1 and name.endswith(("size", "degree"))
        )
        if not (value.known and is_off):
            return unknown(kind(name), value.span)
    return None


def with_defaults(arguments: Arguments, defaults: Values) -> Arguments:
    """For the names that are left out, or are None."""
    left_out = {name: value for name, value in defaults.items() if is_none(arguments.get(name))}
    return replace(arguments, given={**arguments.given, **as_arguments(left_out).given})


def default(value: object, title: str) -> Value[object]:
    return exact(value, FrameworkOrigin.DEFAULT(title))


def length_of(arguments: Arguments, name: str, otherwise: int | None = None) -> Value[int]:
    length = arguments.integer(name, otherwise)
    return length if length.value else blamed(FrameworkOrigin.NOT_SET(name), length)


def names_in(listed: Value[object], all_linear: str = "all-linear") -> Value[object]:
    """Module names from a list or from text with commas. `all_linear` is the framework's word for PEFT's."""
    names = (
        [name.strip() for name in listed.value.split(",")] if isinstance(listed.value, str) else listed.value
    )
    return listed.carrying("all-linear" if names == [all_linear] else names)


def recipe_model(
    declaration: Declaration,
    name: str,
    keywords: Values,
    *,
    bits: Value[int],
    nested: Value[object],
    lora: Values | None,
    changed: Value[object] | None = None,
) -> Model:
    """`name` is the key that names the model. `bits` and `nested` are of bitsandbytes; `bits` may be None."""
    named = declaration.arguments.text(name)
    span = named.span or declaration.sites[0].anchor
    given = dict(as_arguments({key: value for key, value in keywords.items() if not is_none(value)}).given)
    if not is_none(bits):
        switches = {f"load_in_{size}bit": bits.carrying(bits.value and bits.value == size) for size in (4, 8)}
        config = as_arguments({**switches, "bnb_4bit_use_double_quant": nested})
        whole = bits.carrying(
            {key: each.value.value for key, each in config.given.items()} if bits.known else None
        )
        given["quantization_config"] = Argument("quantization_config", whole, Syntax.KEYWORD, nested=config)
    adapter = LibraryCall("peft.LoraConfig", as_arguments(lora), span) if lora is not None else None
    named = named if named.value else blamed(FrameworkOrigin.NOT_SET(name), named)
    return Model(CAUSAL_LOADER, named, Arguments(given), span, peft=adapter, changed=changed)


def bits_of(arguments: Arguments) -> Value[int]:
    """By `load_in_4bit` and `load_in_8bit`."""
    four, eight = arguments.flag("load_in_4bit"), arguments.flag("load_in_8bit")
    return (
        four.carrying(4 if four.value else None)
        if four.value or not four.known
        else eight.carrying(8 if eight.value else None)
    )
