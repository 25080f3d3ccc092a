"""Fuzzes the readers of `steplint.lock`, a model's `config.json` and requirements, and what uses them.

Run it with atheris installed: `python fuzz/project_files.py -len_control=0 -max_len=80 -max_total_time=60`.
"""

import io
import json
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import atheris

READERS = ["steplint.measure", "steplint.memory", "steplint.environment", "steplint.runs"]

with atheris.instrument_imports(include=READERS):
    from steplint.cli.main import run_command
    from steplint.measure.digests import digests
    from steplint.memory.architectures import ARCHITECTURES
    from steplint.runs import memory  # noqa: F401  (a command would import it later, uninstrumented)
    from steplint.text.source import Document

SCRIPT = """\
# steplint: gpu_memory=8
from transformers import AutoModelFor{head}, Trainer, TrainingArguments
model = AutoModelFor{head}.from_pretrained("base")
Trainer(model, TrainingArguments("out", gradient_accumulation_steps=4), train_dataset=rows).train()
"""
HEADS = ["CausalLM", "SequenceClassification", "Seq2SeqLM", "MaskedLM"]
VALUES = [
    0,
    1,
    -1,
    7,
    4096,
    2**24,
    10**17,
    10**400,
    0.5,
    float("nan"),
    float("inf"),
    None,
    True,
    "",
    "5.1",
    [],
    {},
]
COUNTS = ["examples", "draws", "batches", "parameters", "trainable_parameters", "trainer", "cells"]
TABLES = {
    "length": ["longest", "mean"],
    "target_length": ["longest"],
    "arguments": [
        *("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs", "max_steps"),
        *("dataloader_drop_last", "warmup_steps", "save_steps", "save_strategy", "packing"),
    ],
    "versions": ["transformers", "trl"],
    "data": ["rows.txt", "", "..", "\0", "(outside)/0"],
    "code": ["other.py", "", "\0"],
}
CONFIG_KEYS = sorted(
    {key for each in ARCHITECTURES.values() for key in (*each.defaults, *each.keys.values())}
    | {"id2label", "dtype", "quantization_config", "num_key_value_heads", "num_decoder_layers", "model_type"}
)
REQUIREMENTS = ["requirements.txt", "pyproject.toml", "uv.lock", "pixi.lock", "environment.yml", "setup.cfg"]
PIECES = [
    *(
        "transformers",
        "trl",
        "==",
        ">=",
        "<",
        "~=",
        "=",
        "4.51",
        ".3",
        ".*",
        "-r ",
        " ; ",
        "\n",
        '"',
        "[",
        "]",
    ),
    *("[[package]]\nname = ", "\nversion = ", "[project]\ndependencies = [", "dependencies:\n- ", "9" * 5000),
    *("\nresolution-markers = [", "python_version", "- conda: a/transformers-", "-pyh_0.conda"),
]

folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)
os.mkdir("base")


def check(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    pick, some = source.PickValueInList, lambda: range(source.ConsumeIntInRange(0, 4))
    command, script = pick(["explain", "check"]), SCRIPT.format(head=pick(HEADS))
    config = {"model_type": pick([*ARCHITECTURES])} | {pick(CONFIG_KEYS): pick(VALUES) for _ in some()}
    # With the script's own digests, so that the measurement holds and is used.
    now = digests({"train.py": Document.of_text(os.path.abspath("train.py"), script)}, None, (), None)
    entry = {"examples": 100, "length": {"longest": 64}, "code": dict(now.code), "settings": now.settings}
    entry |= {pick(COUNTS): pick(VALUES) for _ in some()}
    for table in (pick([*TABLES]) for _ in some()):
        entry.setdefault(table, {})[pick(TABLES[table])] = pick(VALUES)
    requirements, text = pick(REQUIREMENTS), ""
    while source.remaining_bytes():
        text += pick(PIECES) + source.ConsumeUnicode(pick([0, 0, 0, 1]))
    files = {
        "train.py": script,
        "base/config.json": json.dumps(config),
        "steplint.lock": json.dumps({"version": 1, "runs": {"train.py#1": entry}}),
        requirements: text,
    }
    for name, content in files.items():
        Path(name).write_text(content, "utf-8", "replace")
    with redirect_stdout(io.StringIO()):
        assert run_command([command, "train.py"]) != 2, files
    os.remove(requirements)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
