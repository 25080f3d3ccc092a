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


GPT2 = {
    "model_type": "gpt2",
    "vocab_size": 50257,
    "n_positions": 1024,
    "n_embd": 768,
    "n_layer": 12,
    "n_head": 12,
}

# On a GPU, this run's peak was 4.39 GiB.
GPT2_SCRIPT = """\
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments
model = AutoModelForCausalLM.from_pretrained("gpt2")
# steplint: examples=4000 devices=1 transformers=5.17 length=256
args = TrainingArguments(
    "out",
    per_device_train_batch_size=8,
    gradient_accumulation_steps=1,
    num_train_epochs=1,
    fp16=True,
    save_steps=100,
)
Trainer(model, args, train_dataset=data).train()
"""
