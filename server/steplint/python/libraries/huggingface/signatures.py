"""What the libraries' `set_*` methods set, and the order of their Trainers' parameters."""

# Each parameter in order, the argument that it sets, and the value that it sets by default. Read from
# the source of transformers 4.27 to 5.27; parameters whose place differs between releases are left out.
SETTERS: dict[str, dict[str, tuple[str, object]]] = {
    "set_training": {
        "learning_rate": ("learning_rate", 5e-5),
        "batch_size": ("per_device_train_batch_size", 8),
        "weight_decay": ("weight_decay", 0),
        "num_epochs": ("num_train_epochs", 3),
        "max_steps": ("max_steps", -1),
        "gradient_accumulation_steps": ("gradient_accumulation_steps", 1),
        "seed": ("seed", 42),
    },
    "set_dataloader": {
        "train_batch_size": ("per_device_train_batch_size", 8),
        "eval_batch_size": ("per_device_eval_batch_size", 8),
        "drop_last": ("dataloader_drop_last", False),
        "num_workers": ("dataloader_num_workers", 0),
    },
    "set_lr_scheduler": {
        "name": ("lr_scheduler_type", "linear"),
        "num_epochs": ("num_train_epochs", 3.0),
        "max_steps": ("max_steps", -1),
    },
    "set_evaluate": {
        "strategy": ("eval_strategy", "no"),
        "steps": ("eval_steps", 500),
        "batch_size": ("per_device_eval_batch_size", 8),
        "accumulation_steps": ("eval_accumulation_steps", None),
        "delay": ("eval_delay", None),
    },
    "set_save": {
        "strategy": ("save_strategy", "steps"),
        "steps": ("save_steps", 500),
        "total_limit": ("save_total_limit", None),
    },
    "set_logging": {"strategy": ("logging_strategy", "steps"), "steps": ("logging_steps", 500)},
    "set_optimizer": {
        "name": ("optim", "adamw_torch"),
        "learning_rate": ("learning_rate", 5e-5),
        "weight_decay": ("weight_decay", 0),
    },
    "set_testing": {"batch_size": ("per_device_eval_batch_size", 8)},
    "set_push_to_hub": {},
}
# Those that are left out above, and their defaults. Each sets the argument of its own name.
SET_BY_KEYWORD: dict[str, dict[str, object]] = {
    "set_lr_scheduler": {"warmup_ratio": 0, "warmup_steps": 0},
    "set_dataloader": {"auto_find_batch_size": False},
}

_PLAIN_ORDER = ("model", "args", "data_collator", "train_dataset", "eval_dataset")

# A Trainer's first parameters, as far as every release has them in one order.
POSITIONAL: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("transformers.Trainer", "transformers.Seq2SeqTrainer"), _PLAIN_ORDER),
    **{f"trl.{method}Trainer": _PLAIN_ORDER for method in ("SFT", "Reward", "CPO", "ORPO")},
    **{f"trl.{method}Trainer": ("model", "ref_model") for method in ("DPO", "OnlineDPO")},
    "trl.KTOTrainer": ("model", "ref_model", "args"),
    "trl.GRPOTrainer": ("model", "reward_funcs", "args", "train_dataset", "eval_dataset"),
    "unsloth.UnslothTrainer": _PLAIN_ORDER,
    **{
        f"sentence_transformers.{model}Trainer": ("model", "args", "train_dataset", "eval_dataset", "loss")
        for model in ("SentenceTransformer", "CrossEncoder", "SparseEncoder")
    },
}
