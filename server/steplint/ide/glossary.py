"""What the common arguments mean, for when the library's own text is not installed or says too little."""

from steplint.model.run import Run
from steplint.trainer.behaviour import Warmup, behaviour_of

MEANINGS = {
    "per_device_train_batch_size": "Examples that each device takes through one forward and backward pass.",
    "gradient_accumulation_steps": "Batches whose gradients are added up before the weights are updated.",
    "num_train_epochs": "Passes over the training data. A positive `max_steps` overrides it.",
    "max_steps": "Optimizer steps to train for, in place of `num_train_epochs`. The data repeats if needed.",
    "dataloader_drop_last": "Whether each epoch leaves out its last batch when that is not full.",
    "auto_find_batch_size": "Starts again with a smaller batch whenever the GPU runs out of memory.",
    "per_device_eval_batch_size": "Examples per device in an evaluation batch. It does not change training.",
    "learning_rate": "The peak learning rate: warmup climbs to it, and the schedule then starts from it.",
    "lr_scheduler_type": "The shape of the learning rate over the optimizer steps.",
    "lr_scheduler_kwargs": "Options for the chosen schedule, such as a floor or a number of cycles.",
    "warmup_steps": "Optimizer steps over which the learning rate climbs from zero.",
    "warmup_ratio": "The share of all optimizer steps over which the learning rate climbs from zero.",
    "eval_strategy": "When to evaluate during training: never, every `eval_steps`, or after each epoch.",
    "evaluation_strategy": "When to evaluate: never, every `eval_steps`, or after each epoch.",
    "eval_steps": "Optimizer steps between evaluations.",
    "eval_delay": "How many steps, or epochs, pass before the first evaluation.",
    "eval_on_start": "Whether to evaluate once before the first step.",
    "save_strategy": "When to write a checkpoint: never, every `save_steps`, or after each epoch.",
    "save_steps": "Optimizer steps between checkpoints.",
    "save_total_limit": "How many checkpoints stay on disk. Older ones are deleted.",
    "load_best_model_at_end": "Whether training ends by loading the checkpoint that evaluated best.",
    "metric_for_best_model": "The evaluation metric by which checkpoints are compared.",
    "greater_is_better": "Whether a higher `metric_for_best_model` is the better one.",
    "logging_strategy": "When to log the loss: never, every `logging_steps`, or after each epoch.",
    "logging_steps": "Optimizer steps between log lines.",
    "output_dir": "The folder that receives checkpoints.",
    "weight_decay": "How strongly each step pulls the weights toward zero, biases and norms excepted.",
    "max_grad_norm": "The norm to which gradients are clipped before each optimizer step.",
    "optim": "The optimizer.",
    "fp16": "Whether to compute in 16-bit floats, with loss scaling.",
    "bf16": "Whether to compute in bfloat16, which needs no loss scaling.",
    "gradient_checkpointing": "Saves memory by computing activations again in the backward pass.",
    "seed": "Seeds the random generators when training starts.",
    "report_to": "The experiment trackers that receive the logs.",
    "deepspeed": "A DeepSpeed config. Its `auto` values are filled in from these arguments.",
    "fsdp": "Shards the model over the devices. Each still takes batches of its own.",
    "packing": "Joins examples into full-length sequences, so a batch counts sequences, not rows.",
    "num_generations": "Completions that are sampled for each prompt, and compared with each other.",
    "num_iterations": "How many times each batch of completions is trained on.",
    "steps_per_generation": "Batches whose completions are generated together.",
    "generation_batch_size": "Completions that are generated together, over all devices.",
}

FACTS = {
    "examples": "The length of the dataset that the Trainer finally iterates, after any split or filter.",
    "devices": "Data-parallel workers in total, over all machines.",
    "parallel": "`ddp` for one process on each device, `dp` for one process that drives them all.",
    "gpu_memory": "GiB of memory on one device.",
    "length": "Tokens in the longest example, as the model gets it.",
}


def meaning(run: Run, name: str) -> str:
    """In the run's release. `name` is the Trainer's for the argument."""
    share = " A value below 1 is a share of the total." if _takes_a_share(run, name) else ""
    return MEANINGS.get(name, "") + share


def _takes_a_share(run: Run, name: str) -> bool:
    if (release := run.spec.transformers.value) is None:
        return False
    if name == "warmup_steps":
        return behaviour_of(release).warmup in (Warmup.RATIO_FIRST, Warmup.STEPS_OR_RATIO)
    return name in ("eval_steps", "save_steps", "logging_steps") and behaviour_of(release).interval_ratios
