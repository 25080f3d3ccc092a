"""The releases in which transformers makes each of its checks, and what became of dropped names."""

from typing import NamedTuple

from steplint.model.release import Release


class Era(NamedTuple):
    """From one release to just before another."""

    since: tuple[int, ...] = (0,)
    until: tuple[int, ...] = (9999,)

    def has(self, release: Release | None) -> bool:
        return release is not None and self.since <= release < self.until


EVERY_RELEASE = Era()

# TrainingArguments
OUTPUT_DIR_REQUIRED = Era(until=(4, 49))
WARMUP_FLAG_IS_WHOLE = Era(until=(5, 0))
WARMUP_STEPS_ARE_WHOLE = Era((4, 42), (5, 0))
WARMUP_STEPS_NOT_NEGATIVE = Era((4, 42))
ONE_WARMUP_STEP_REFUSED = Era((4, 42), (4, 44))
WARMUP_RATIO_CHECKED = Era(until=(5, 0))
WARMUP_STEPS_MAY_BE_A_SHARE = Era((5, 0))
INTERVALS_ARE_WHOLE = Era((4, 29))
CACHE_STEPS_CHECKED = Era((4, 50))
BEST_STRATEGY_EXEMPT = Era((4, 48))
SHARES_MAY_BE_MULTIPLES = Era((4, 53))
FULL_EVAL_PRECISION_CHECKED = Era((4, 21))
APEX_LACKS_BF16 = Era(until=(5, 0))
LOSS_SUFFIX_MEANS_LOWER = Era((4, 42))
FROZEN_ARGUMENTS = Era((4, 32), (4, 32, 2))
FSDP_OPTIONS_CHECKED = Era(until=(5, 10))
FSDP_WRAPPING_CHECKED = Era((4, 32), (5, 10))
FSDP_LOADING_NEEDS_SYNC = Era((4, 41), (5, 10))
FSDP_2_BY_DEFAULT = Era((5, 10))
SHARDED_DDP_EXISTS = Era(until=(4, 35))

# Trainer
EVAL_DATASET_CHECKED_AT_START = Era((4, 46))
METRIC_READ_AT_EVERY_EVALUATION = Era((4, 47))
TOKENIZER_HAS_TWO_NAMES = Era((4, 46), (5, 0))
MODEL_INIT_EXCLUDES_MODEL = Era((5, 2))
DEEPSPEED_EXCLUDES_OPTIMIZERS = Era(until=(4, 46))
GROUPING_NEEDS_A_LENGTH = Era(until=(5, 2))
SHARDED_BEST_MODEL_CHECKED = Era((4, 38))
SHARDED_STATE_NEEDS_OPTIMIZER = Era((4, 50))
SHARDING_EXCLUDES_BATCH_SEARCH = Era((4, 38), (4, 45))
ZERO_3_EXCLUDES_BATCH_SEARCH = Era((4, 38))
FSDP_CHECKPOINTING_CHECKED = Era((4, 33))
ACCUMULATION_TWICE_REFUSED = Era((4, 40))
EARLY_STOPPING_NEEDS_BEST_MODEL = Era(until=(4, 49))
REENTRANT_BY_DEFAULT = Era(until=(5, 0))
STABLE_STEPS_REQUIRED = Era(until=(4, 49))
EPOCHS_ALWAYS_COMPARED = Era((4, 40))
ACCUMULATION_IS_WHOLE = (Era((4, 30), (4, 31)), Era((4, 46)))
EMPTY_LOADER_ALWAYS_RAISES = Era(until=(4, 49))
INVERSE_SQRT_NEEDS_WARMUP = Era(until=(4, 39))

# What Trainer.train() takes in any release.
TRAIN_KEYWORDS = ("resume_from_checkpoint", "trial", "ignore_keys_for_eval", "model_path")

# The releases of a framework that hand PyYAML's "1e-4" to the Trainer as it is.
RECIPES_KEEP_TEXT = {"llamafactory": Era(until=(0, 9, 4))}

# The releases of transformers that the newest TRL can be installed beside.
FITS_NEWEST_TRL = Era((4, 56))


class Successor(NamedTuple):
    """What to write in place of an argument."""

    name: str | None  # None when it can simply go
    same_meaning: bool = True
    when_true: object = None  # a switch became this value of `name`
    advice: str = ""


SUCCESSORS = {
    "evaluation_strategy": Successor("eval_strategy"),
    "tokenizer": Successor("processing_class"),
    "max_seq_length": Successor("max_length"),
    "warmup_ratio": Successor("warmup_steps", advice="a warmup_steps below 1 is a share of the run"),
    "per_gpu_train_batch_size": Successor("per_device_train_batch_size"),
    "per_gpu_eval_batch_size": Successor("per_device_eval_batch_size"),
    "no_cuda": Successor("use_cpu"),
    "xpu_backend": Successor("ddp_backend"),
    "push_to_hub_token": Successor("hub_token"),
    "push_to_hub_model_id": Successor("hub_model_id", same_meaning=False),
    "torchdynamo": Successor("torch_compile_backend"),
    "gradient_checkpointing": Successor("activation_checkpointing"),
    "gradient_checkpointing_kwargs": Successor("activation_checkpointing_kwargs"),
    "use_liger": Successor("use_liger_kernel"),
    "use_liger_loss": Successor("use_liger_kernel", same_meaning=False),
    "max_target_length": Successor("max_completion_length"),
    "use_num_logits_to_keep": Successor("use_logits_to_keep"),
    "wandb_log_unique_prompts": Successor("log_unique_prompts"),
    "vllm_guided_decoding_regex": Successor("vllm_structured_outputs_regex"),
    "torch_dtype": Successor("dtype"),
    "group_by_length": Successor("train_sampling_strategy", when_true="group_by_length"),
    "adafactor": Successor("optim", when_true="adafactor"),
    "include_inputs_for_metrics": Successor("include_for_metrics", when_true=["inputs"]),
    "overwrite_output_dir": Successor(None, advice="the Trainer never used it"),
    "use_mps_device": Successor(None, advice="the device is used whenever it is there"),
    "save_safetensors": Successor(None, same_meaning=False, advice="models are always saved as safetensors"),
    "logging_dir": Successor(None, same_meaning=False, advice="the variable TENSORBOARD_LOGGING_DIR sets it"),
    "dispatch_batches": Successor(None, same_meaning=False, advice="it is a key of accelerator_config"),
    "split_batches": Successor(None, same_meaning=False, advice="it is a key of accelerator_config"),
    "fsdp_min_num_params": Successor(None, same_meaning=False, advice="fsdp_config has min_num_params"),
    "fsdp_transformer_layer_cls_to_wrap": Successor(
        None, same_meaning=False, advice="fsdp_config has transformer_layer_cls_to_wrap"
    ),
}
