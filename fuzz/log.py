"""Fuzzes the readers of logs and of an output folder, and the search for explanations of what they read.

Run it with atheris installed: `python fuzz/log.py -len_control=0 -max_len=200 -max_total_time=60`.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["steplint.syntax", "steplint.artifacts", "steplint.why"]):
    from steplint.host.disk import Disk
    from steplint.project.project import Project
    from steplint.syntax.log import read_logs
    from steplint.why.logs import read_any
    from steplint.why.open_run import why_markdown

# Random bytes would never spell a label, so an input is made of these, numbers and free text.
PIECES = (
    "***** Running training *****",
    "***** Running Evaluation *****",
    "Unsloth - 2x faster free finetuning | Num GPUs = ",
    "Num examples = ",
    "Num Epochs = ",
    "Num update steps per epoch = ",
    "Instantaneous batch size per device = ",
    "batch size has been adjusted to: ",
    "Total train batch size (w. parallel) = ",
    "Gradient Accumulation steps = ",
    "Total optimization steps = ",
    "Data Parallel GPUs = ",
    "Transformers: 4.51.",
    "Train: 5%|#| 1/",
    "[1/9 00:01 < 00:02, Epoch 1/",
    "5%|#| 1/9 [00:01<00:02]\x1b[A 1%|#| 1/",
    "'epoch': 0.5, 'global_step/max_steps': '5/",
    '"current_steps": 5, "total_steps": ',
    "'train_runtime': ",
    "'train_samples_per_second': ",
    "'train_steps_per_second': 0.",
    "'eval_runtime': 1.5, 'eval_steps_per_second': ",
    "'train_dataset': 'size=",
    "Was asked to gather along dimension 0",
    "Successfully installed transformers-4.",
    "### Framework versions\n- Transformers 4.41.",
    "### Training hyperparameters\n- num_epochs: 3\n- num_devices: ",
)
KEYS = (
    "global_step epoch log_history max_steps num_train_epochs train_batch_size logging_steps "
    "transformers_version swift_version global_world_size"
)
VALUES = ("0", "3", "8", "189", "-1", "0.5", "1e400", "NaN", "9" * 18, "null", "true", "[]", '"4.41.2"')
TEXTS = ("README.md", "logging.jsonl", "train_results.json")
OBJECTS = ("checkpoint-1/trainer_state.json", "checkpoint-1/config.json", "args.json")
SCRIPT = "from transformers import *\nTrainer(None, TrainingArguments('out'), train_dataset=rows).train()\n"

folder = tempfile.TemporaryDirectory()
root = Path(folder.name)
(root / "out" / "checkpoint-1").mkdir(parents=True)
(root / "train.py").write_text(SCRIPT)


def check(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    pairs = [
        f'"{source.PickValueInList(KEYS.split())}": {source.PickValueInList(list(VALUES))}'
        for _ in range(source.ConsumeIntInRange(0, 8))
    ]
    saved, text = "{" + ", ".join(pairs) + "}", ""
    depth = source.ConsumeIntInRange(0, 15)
    while source.remaining_bytes():
        digits = source.ConsumeIntInRange(0, 10 ** source.PickValueInList([1, 3, 6, 24]))
        noise = source.ConsumeUnicode(source.ConsumeIntInRange(0, 3))
        text += f"{source.PickValueInList(list(PIECES))}{digits}{noise}] "
    for log in (*read_logs(text), read_any(text), read_any(saved)):
        assert all(number >= 0 for number in log.fields.values())
    # These take far longer than the readers, so only some inputs reach them.
    if depth == 1:
        assert why_markdown(text, None) and why_markdown(saved, None)
    elif depth == 2:
        for name in (*TEXTS, *OBJECTS):
            (root / "out" / name).write_text(text if name in TEXTS else saved, "utf-8", "replace")
        assert not Project(Disk()).analyse(str(root / "train.py")).failures


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
