"""The step of a LLaMA-Factory recipe."""

from dataclasses import replace

from steplint.frameworks.origins import Step
from steplint.frameworks.placement import as_arguments
from steplint.frameworks.workload import CHECKPOINTING, changing, default, length_of, names_in, recipe_model
from steplint.model.declaration import Declaration
from steplint.model.workload import Workload
from steplint.trainer.values import resting_on

TITLE = "LLaMA-Factory"
STEP_CHANGERS = (
    *("use_unsloth", "use_unsloth_gc", "enable_liger_kernel", "use_v1_kernels", "shift_attn", "use_kt"),
    *("use_galore", "use_apollo", "use_badam", "use_adam_mini", "use_muon", "use_hyper_parallel"),
    *("upcast_layernorm", "upcast_lmhead_output", "mixture_of_depths"),
)
ATTENTION = {"fa2": "flash_attention_2", "fa3": "flash_attention_3", "sdpa": "sdpa", "disabled": "eager"}


def recipe_workload(plain: Workload, declaration: Declaration) -> Workload:
    arguments = declaration.arguments
    tuning, stage = arguments.text("finetuning_type", "lora"), arguments.text("stage", "sft")
    pure, attention = arguments.flag("pure_bf16"), arguments.text("flash_attn")
    # It casts the weights that it trains to float32, which in full tuning are all of them.
    dtype = "float32" if tuning.value == "full" and not pure.value else "auto"
    lora = {
        "r": arguments.integer("lora_rank", 8),
        "target_modules": names_in(arguments.get("lora_target", "all"), "all"),
        "lora_dropout": arguments.number("lora_dropout", 0.0),
        "modules_to_save": names_in(arguments.get("additional_target")),
        "use_dora": arguments.flag("use_dora", False),
    }
    model = recipe_model(
        declaration,
        "model_name_or_path",
        {
            "dtype": resting_on(default(dtype, TITLE), tuning, pure),
            "attn_implementation": attention.carrying(ATTENTION.get(attention.value or "")),
        },
        bits=arguments.integer("quantization_bit"),
        nested=arguments.flag("double_quantization", True),
        lora=lora if tuning.value == "lora" else None,
        changed=None
        if tuning.value in ("lora", "full")
        else changing(arguments, ["finetuning_type"], Step.OWN_TUNING),
    )
    why = plain.unmodelled or changing(arguments, STEP_CHANGERS)
    if stage.value not in ("sft", "pt"):
        why = changing(arguments, ["stage"])
    elif arguments.text("quantization_method", "bnb").value not in ("bnb", "bitsandbytes"):
        why = changing(arguments, ["quantization_method"])
    off = arguments.flag("disable_gradient_checkpointing")
    own = as_arguments({CHECKPOINTING: resting_on(default(not off.value, TITLE), off)})
    given = replace(plain.arguments, given={**plain.arguments.given, **own.given})
    return Workload(model, length_of(arguments, "cutoff_len", 2048), given, unmodelled=why)
