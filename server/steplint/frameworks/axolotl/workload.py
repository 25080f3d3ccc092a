"""The step of an Axolotl recipe."""

from dataclasses import replace

from steplint.frameworks.origins import Step
from steplint.frameworks.placement import as_arguments
from steplint.frameworks.workload import (
    CHECKPOINTING,
    bits_of,
    changing,
    default,
    length_of,
    names_in,
    not_plain,
    recipe_model,
)
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration, LibraryCall
from steplint.model.workload import Workload
from steplint.trainer.values import resting_on

TITLE = "Axolotl"
LORA_KERNELS = ("lora_mlp_kernel", "lora_qkv_kernel", "lora_o_kernel")
STEP_CHANGERS = (
    *("rl", "reward_model", "process_reward_model", "plugins", "cut_cross_entropy", "chunked_cross_entropy"),
    *(
        "activation_offloading",
        "layer_offloading",
        "tiled_mlp",
        "selective_checkpointing",
        "qat",
        "fp8",
        "gptq",
    ),
    *("context_parallel_size", "sequence_parallel_degree", "tensor_parallel_size", "relora", *LORA_KERNELS),
)
OWN_TUNING = ("unfrozen_parameters", "lora_target_parameters", "peft_layers_to_transform")
ATTENTION = {
    "flash_attention": "flash_attention_2",
    "sdp_attention": "sdpa",
    "eager_attention": "eager",
    "flex_attention": "flex_attention",
    "xformers_attention": "xformers",
}


def recipe_workload(plain: Workload, declaration: Declaration) -> Workload:
    arguments = declaration.arguments
    adapter, bits = arguments.text("adapter"), bits_of(arguments)
    bf16, fp16 = arguments.get("bf16", "auto"), arguments.flag("fp16")
    dtype = "bfloat16" if bf16.value else "float16" if fp16.value else "float32"
    switched = (
        arguments.get(key).carrying(name) for key, name in ATTENTION.items() if arguments.flag(key).value
    )
    is_linear, dropout = arguments.flag("lora_target_linear"), arguments.number("lora_dropout", 0.0)
    lora = {
        "r": arguments.integer("lora_r"),
        "target_modules": is_linear.carrying("all-linear")
        if is_linear.value
        else names_in(arguments.get("lora_target_modules")),
        "lora_dropout": dropout,
        "modules_to_save": names_in(arguments.get("lora_modules_to_save")),
        "use_dora": arguments.flag("peft_use_dora", False),
    }
    is_lora = adapter.value in ("lora", "qlora")
    model = recipe_model(
        declaration,
        "base_model",
        {
            "dtype": resting_on(default(dtype, TITLE), bf16, fp16),
            "attn_implementation": next(switched, arguments.text("attn_implementation")),
        },
        bits=bits,
        nested=default(True, TITLE),
        lora=lora if is_lora else None,
        changed=changing(arguments, OWN_TUNING if is_lora else ("adapter", *OWN_TUNING), Step.OWN_TUNING),
    )
    why = changing(arguments, STEP_CHANGERS)
    if is_lora and not why and not any(key in arguments for key in LORA_KERNELS):
        why = not_plain("the LoRA kernels that Axolotl may switch on", adapter.span)
    if is_lora and bits.value:
        model = replace(
            model, kbit=LibraryCall("peft.prepare_model_for_kbit_training", Arguments(), model.span)
        )
    own = {
        "optim": arguments.text("optimizer", "adamw_torch_fused"),
        "bf16": bf16.carrying(bool(bf16.value) if bf16.known else None),
        "fp16": fp16,
        **{name: arguments.flag(name, False) for name in (CHECKPOINTING, "save_only_model")},
        **{name: arguments.get(name) for name in ("deepspeed", "fsdp", "fsdp_config") if name in arguments},
    }
    given = replace(plain.arguments, given={**plain.arguments.given, **as_arguments(own).given})
    padded = bool(arguments.flag("pad_to_sequence_len").value)
    return Workload(model, length_of(arguments, "sequence_len", 512), given, padded=padded, unmodelled=why)
