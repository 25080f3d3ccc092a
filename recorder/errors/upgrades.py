"""Code that was written for an old release, as newer ones run it, before and after `check --fix`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from recorder.environments import Row

WRITTEN_FOR, UPGRADED_TO = "4.42.0", "5.27.1"
OVERRIDE_RELEASES = (WRITTEN_FOR, "4.48.3", "4.57.6", UPGRADED_TO)

OLD_SCRIPT = """\
from transformers import Trainer, TrainingArguments

args = TrainingArguments(
    "out",
    overwrite_output_dir=True,
    per_gpu_train_batch_size=2,
    num_train_epochs=2,
    evaluation_strategy="epoch",
    warmup_ratio=0.25,
    warmup_steps=0,
    logging_steps=1,
    no_cuda=True,
    report_to=[],
)
trainer = Trainer(model, args, train_dataset=train, eval_dataset=test, tokenizer=None)
trainer.train()
log = trainer.state.log_history
observed = {
    "steps": trainer.state.global_step,
    "evaluated at": [entry["step"] for entry in log if "eval_loss" in entry],
    "peak rate": max(entry.get("learning_rate", 0) for entry in log),
    "warmup": args.get_warmup_steps(trainer.state.max_steps),
    "read back": [args.evaluation_strategy == "epoch", trainer.tokenizer is None],
}
"""

_LOSS = 'return model(**inputs)["loss"]'
_OVERRIDES = (
    f"compute_loss(self, model, inputs, return_outputs=False): {_LOSS}",
    f"compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None): {_LOSS}",
    f"compute_loss(self, model, inputs, **kwargs): {_LOSS}",
    f"compute_loss(self, model, inputs, *args): {_LOSS}",
    "training_step(self, model, inputs): return super().training_step(model, inputs)",
    "training_step(self, model, inputs, count=None): return super().training_step(model, inputs)",
    "training_step(self, *args): return super().training_step(*args)",
    "_get_train_sampler(self): return None",
    "_get_train_sampler(self, dataset=None): return None",
)


def override_cases() -> list[Row]:
    head = "from transformers import Trainer, TrainingArguments\n\nclass Own(Trainer):\n    def "
    tail = "\n\nOwn(model, TrainingArguments('out', report_to=[]), train_dataset=train).train()\n"
    return [{"source": head + method + tail} for method in _OVERRIDES]


def fixed(source: str, release: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "train.py")
        script.write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "steplint", "check", script, "--fix", "--transformers", release]
        subprocess.run(command, capture_output=True, check=False)
        return script.read_text(encoding="utf-8")
