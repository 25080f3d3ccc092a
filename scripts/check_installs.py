"""Installs steplint from the built wheel and from a git URL, and tries each outside the checkout."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

from toolchain import DIST, ROOT, program_in, real_python, run, say

SCRIPT = """\
from transformers import TrainingArguments

# steplint: examples=7000 devices=1 transformers=4.17
TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=16, num_train_epochs=5)
"""
RECORDED_TOTAL = 545

FILTERING = """\
from datasets import Dataset
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

data = Dataset.from_dict({"input_ids": [[n] for n in range(100)]})
data = data.filter(lambda row: row["input_ids"][0] < 37)
model = GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1))
Trainer(model, TrainingArguments("out"), train_dataset=data).train()
"""


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    wheel = next(DIST.glob("*.whl"), None) or sys.exit("There is no wheel: run scripts/build.py first.")
    for source in (str(wheel), f"git+{ROOT.as_uri()}"):
        say(f"Installing from {source}")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            environment = folder / "environment"
            run(sys.executable, "-m", "venv", environment)
            run(
                program_in(environment, "python"), "-m", "pip", "install", "--quiet", source, directory=folder
            )
            steplint = program_in(environment, "steplint")
            check_command(steplint, folder)
            check_server(steplint, folder)
            print("The command and the server work.")
            if python := real_python():
                check_measure(steplint, python, folder)
            print(
                "Measuring works." if python else "Measuring was not tried: STEPLINT_TEST_PYTHON is not set."
            )


def check_command(steplint: Path, folder: Path) -> None:
    (folder / "train.py").write_text(SCRIPT)
    answer = subprocess.check_output([steplint, "explain", "--format=json", "train.py"], cwd=folder)
    totals = [found["total_steps"]["value"] for found in json.loads(answer)["runs"]]
    if totals != [RECORDED_TOTAL]:
        sys.exit(f"explain gave the totals {totals}, not {RECORDED_TOTAL}.")
    # The rules read generated data, which must have been packaged too.
    findings = subprocess.check_output([steplint, "check", "train.py"], cwd=folder)
    if b"uneven-batches" not in findings:
        sys.exit(f"check did not report uneven-batches: {findings!r}")


def check_measure(steplint: Path, python: str, folder: Path) -> None:
    """The probe is started as files, which must have been packaged too."""
    (folder / "filtering.py").write_text(FILTERING)
    command: list[str | Path] = [steplint, "measure", "--format=json", "--python", python, "filtering.py"]
    examples = json.loads(subprocess.check_output(command, cwd=folder))["runs"][0]["examples"]
    if (examples["value"], examples["certainty"]) != (37, "exact"):
        sys.exit(f"measure gave {examples}, not 37 examples.")


def check_server(steplint: Path, folder: Path) -> None:
    document = {"uri": (folder / "train.py").as_uri(), "languageId": "python", "version": 1, "text": SCRIPT}
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 4, "character": 0}}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 2, "method": "textDocument/inlayHint", "params": {"textDocument": document, "range": whole}},
    ]
    pipes = subprocess.PIPE
    with subprocess.Popen([steplint, "server"], cwd=folder, stdin=pipes, stdout=pipes) as server:
        assert server.stdin and server.stdout
        for message in messages:
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()
        reply: dict[str, object] = {}
        while reply.get("id") != 2 or "method" in reply:
            reply = json.loads(read_message(server.stdout))
        server.communicate()  # closes its input, which ends it
    if f"{RECORDED_TOTAL} steps" not in json.dumps(reply):
        sys.exit(f"The server's hints lack the total: {reply}")


def read_message(stream: IO[bytes]) -> bytes:
    headers = dict(line.split(b": ") for line in iter(lambda: stream.readline().strip(), b""))
    return stream.read(int(headers[b"Content-Length"])) if headers else sys.exit("The server stopped.")


if __name__ == "__main__":
    main()
