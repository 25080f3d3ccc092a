"""Runs that several tests share. Their totals are those of the real Trainer's recordings."""

FORUM = """\
from transformers import TrainingArguments

# steplint: examples=7000 devices=1 transformers=4.17
args = TrainingArguments(
    "out",
    per_device_train_batch_size=4,
    gradient_accumulation_steps=16,
    num_train_epochs=5,
    warmup_ratio=0.1,
    save_steps=100,
)
"""
FORUM_HINTS = [
    "effective batch 64 = 4 × 16 × 1 GPU",
    "545 steps = 109 × 5 epochs",
    "55 steps",
    "5 checkpoints",
]

RECIPE = """\
# steplint: examples=7000 devices=1 transformers=4.53
output_dir: out
per_device_train_batch_size: 4
gradient_accumulation_steps: 16
num_train_epochs: 5
learning_rate: 2.0e-5
"""

PARSING_SCRIPT = """\
from transformers import HfArgumentParser, Trainer, TrainingArguments

(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
Trainer(model=model, args=args, train_dataset=data).train()
"""

TRAINING = """\
from datasets import load_dataset
from transformers import Trainer
data = load_dataset({}, split="train")
Trainer(model, args, train_dataset=data).train()
"""


def script(arguments, facts="examples=7000 devices=1 transformers=4.53"):
    """One argument on each line."""
    lines = "".join(f"    {argument},\n" for argument in arguments.split(", ") if argument)
    comment = f"# steplint: {facts}\n" if facts else ""
    call = f'args = TrainingArguments(\n    "out",\n{lines})\n'
    return f"from transformers import TrainingArguments\n{comment}{call}"
