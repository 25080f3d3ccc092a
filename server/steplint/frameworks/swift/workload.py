"""The step of ms-swift's supervised training and pretraining."""

from steplint.frameworks.origins import Step
from steplint.frameworks.workload import (
    CHECKPOINTING,
    changing,
    default,
    length_of,
    names_in,
    recipe_model,
    with_defaults,
)
from steplint.model.declaration import Declaration
from steplint.model.workload import Workload

TITLE = "ms-swift"
STEP_CHANGERS = (
    "use_galore",
    "sequence_parallel_size",
    "deepspeed_autotp_size",
    "lisa_activated_layers",
    "optimizer",
)
OWN_TUNING = (
    *("freeze_parameters", "freeze_parameters_ratio", "freeze_parameters_regex", "freeze_llm"),
    *("target_regex", "target_parameters"),
)
ATTENTION = {"flash_attn": "flash_attention_2"}
# The DeepSpeed configs that it ships, in accelerate's words.
ZERO: dict[str | None, dict[str, object]] = {
    **{f"zero{stage}": {"zero_stage": stage} for stage in range(4)},
    "zero2_offload": {"zero_stage": 2, "offload_optimizer_device": "cpu"},
    "zero3_offload": {"zero_stage": 3, "offload_optimizer_device": "cpu", "offload_param_device": "cpu"},
}


def recipe_workload(plain: Workload, declaration: Declaration) -> Workload:
    arguments = declaration.arguments
    key = "train_type" if "train_type" in arguments else "tuner_type"
    tuning, attention = arguments.text(key, "lora"), arguments.text("attn_impl")
    dtype = arguments.text("torch_dtype", "auto")
    lora = {
        "r": arguments.integer("lora_rank", 8),
        "target_modules": names_in(arguments.get("target_modules", "all-linear")),
        "lora_dropout": arguments.number("lora_dropout", 0.05),
        "modules_to_save": names_in(arguments.get("modules_to_save")),
        "use_dora": arguments.flag("use_dora", False),
    }
    tuners = OWN_TUNING if tuning.value in ("lora", "full") else [key]
    model = recipe_model(
        declaration,
        "model",
        {
            "dtype": dtype,
            "attn_implementation": attention.carrying(ATTENTION.get(attention.value or "", attention.value)),
        },
        bits=arguments.integer("quant_bits"),
        nested=arguments.flag("bnb_4bit_use_double_quant", True),
        lora=lora if tuning.value == "lora" else None,
        changed=changing(arguments, tuners, Step.OWN_TUNING),
    )
    usual = {"task_type": "causal_lm", "tuner_backend": "peft", "quant_method": "bnb"}
    unusual = [name for name, value in usual.items() if arguments.get(name).value != value]
    why = plain.unmodelled or changing(arguments, (*STEP_CHANGERS, *unusual))
    # Mixed precision follows the weights, and is fp16 for float32. Most models are saved in bfloat16.
    is_bf16 = dtype.value in ("auto", "bfloat16")
    zero = ZERO.get(arguments.text("deepspeed").value, {})
    defaults = {CHECKPOINTING: True, "bf16": is_bf16, "fp16": not is_bf16, **zero}
    given = with_defaults(plain.arguments, {name: default(value, TITLE) for name, value in defaults.items()})
    return Workload(model, length_of(arguments, "max_length"), given, unmodelled=why)
