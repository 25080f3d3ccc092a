"""What `steplint measure` adds to a script's own imports and data preparation. It needs Linux.

Run it as `python -m benchmarks.measuring PYTHON`, with an interpreter that has the real libraries.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS = 5
ROWS = 20_000

PREPARATION = """\
import datasets
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

datasets.disable_caching()
tokenizer = AutoTokenizer.from_pretrained("tokenizer")
data = datasets.load_dataset("json", data_files="rows.jsonl", split="train")

def group_texts(rows):
    ids = [token for row in tokenizer(rows["text"]).input_ids for token in row]
    return {"input_ids": [ids[start : start + 512] for start in range(0, len(ids) - 511, 512)]}

data = data.map(group_texts, batched=True, remove_columns=["text"])
"""
TRAINING = """\
model = AutoModelForCausalLM.from_pretrained({name!r})
Trainer(model, TrainingArguments("out"), train_dataset=data).train()
"""
# The defaults of the config class are those of Llama 2 7B.
MODELS = {"tiny": {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}, "large": {}}
SAVE_TOKENIZER = """\
from transformers import AutoTokenizer
AutoTokenizer.from_pretrained("distilbert/distilgpt2").save_pretrained("tokenizer")
"""


def write_project(python: str) -> None:
    chance, words = random.Random(0), PREPARATION.split()
    rows = (json.dumps({"text": " ".join(chance.choices(words, k=30))}) + "\n" for _ in range(ROWS))
    Path("rows.jsonl").write_text("".join(rows))
    Path("prepare.py").write_text(PREPARATION)
    for name, sizes in MODELS.items():
        Path(name).mkdir()
        Path(name, "config.json").write_text(json.dumps({"model_type": "llama", **sizes}))
        Path(f"{name}.py").write_text(PREPARATION + TRAINING.format(name=name))
    subprocess.run([python, "-c", SAVE_TOKENIZER], check=True, capture_output=True)


def cost(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak resident MiB of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    python = os.path.abspath(sys.argv[1])
    measure = [sys.executable, "-m", "steplint", "measure", "--python", python]
    commands = {
        "The script's imports and data preparation": [python, "prepare.py"],
        "Measured, with a tiny model": [*measure, "tiny.py"],
        "Measured, with a 7B model": [*measure, "large.py"],
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_project(python)
        # In turns, and without the first round, which fills the caches.
        rounds = [[cost(command) for command in commands.values()] for _ in range(ROUNDS + 1)][1:]
    print("| | Time | Memory |\n|---|---|---|")
    for title, costs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, mebibytes = map(median, zip(*costs, strict=True))
        print(f"| {title} | {seconds:.1f} s | {mebibytes:,.0f} MiB |")


if __name__ == "__main__":
    main()
