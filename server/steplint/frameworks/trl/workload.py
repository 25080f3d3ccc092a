"""The step of TRL's SFTTrainer, with the model that it or its script loads."""

from dataclasses import replace

from steplint.frameworks.origins import Step
from steplint.frameworks.placement import model_keywords
from steplint.frameworks.workload import (
    CAUSAL_LOADER,
    CHECKPOINTING,
    bits_of,
    changing,
    default,
    names_in,
    recipe_model,
    with_defaults,
)
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration, LibraryCall, Model
from steplint.model.release import Release
from steplint.model.value import Value
from steplint.model.workload import Workload
from steplint.trainer.checks import Era
from steplint.trainer.releases import at_least
from steplint.trainer.values import resting_on

BF16_BY_DEFAULT = Release(0, 19, 0)
CHECKPOINTS_BY_DEFAULT = Release(0, 22, 0)
LOADS_AS_SAVED = Release(0, 26, 0)  # before, as transformers does by default
LOADS_FLOAT32 = Release(0, 27, 0)
PREPARES_KBIT = Era(until=(0, 26))


def sft_workload(
    plain: Workload, declaration: Declaration, trl: Value[Release], limit: Value[int]
) -> Workload:
    """`limit` is the length that the trainer cuts examples to, which may be None."""
    arguments, defaults = plain.arguments, {}
    if at_least(trl, BF16_BY_DEFAULT):
        half = arguments.flag("fp16")
        defaults["bf16"] = resting_on(default(not half.value, "TRL"), half, trl)
    if at_least(trl, CHECKPOINTS_BY_DEFAULT):
        defaults[CHECKPOINTING] = resting_on(default(True, "TRL"), trl)
    model = _named_model(declaration, trl) if declaration.trainer else _script_model(declaration, trl)
    if model and model.peft and "quantization_config" in model.keywords and PREPARES_KBIT.has(trl.value):
        model = replace(
            model, kbit=LibraryCall("peft.prepare_model_for_kbit_training", Arguments(), model.span)
        )
    is_shorter = plain.length.value and plain.length.value < (limit.value or 0)
    length = plain.length if is_shorter or (limit.known and not limit.value) else limit
    return plain._replace(model=model, length=length, arguments=with_defaults(arguments, defaults))


def _named_model(declaration: Declaration, trl: Value[Release]) -> Model | None:
    model = declaration.model
    if model is None or model.loader:
        return model
    return replace(model, loader=CAUSAL_LOADER, keywords=_with_dtype(model_keywords(declaration), trl))


def _script_model(declaration: Declaration, trl: Value[Release]) -> Model | None:
    arguments = declaration.arguments
    if declaration.class_name and not declaration.launch:
        return None  # code makes the arguments, and its Trainer is not in sight
    adapts = arguments.flag("use_peft")
    lora = {
        "r": arguments.integer("lora_r", 16),
        "target_modules": names_in(arguments.get("lora_target_modules")),
        "lora_dropout": arguments.number("lora_dropout", 0.05),
        "modules_to_save": names_in(arguments.get("lora_modules_to_save")),
        "use_dora": arguments.flag("use_dora", False),
    }
    model = recipe_model(
        declaration,
        "model_name_or_path",
        {
            "dtype": arguments.text("torch_dtype" if "torch_dtype" in arguments else "dtype"),
            "attn_implementation": arguments.text("attn_implementation"),
        },
        bits=bits_of(arguments),
        nested=arguments.flag("use_bnb_nested_quant", False),
        lora=lora if adapts.value else None,
        changed=changing(arguments, ["lora_target_parameters"], Step.OWN_TUNING) if adapts.known else adapts,
    )
    return replace(
        model, keywords=_with_dtype(model.keywords.overridden_by(model_keywords(declaration)), trl)
    )


def _with_dtype(keywords: Arguments, trl: Value[Release]) -> Arguments:
    if "torch_dtype" in keywords or not at_least(trl, LOADS_AS_SAVED):
        return keywords
    dtype = "float32" if at_least(trl, LOADS_FLOAT32) else "auto"
    return with_defaults(keywords, {"dtype": resting_on(default(dtype, "TRL"), trl)})
