"""Runs a small program with the installed libraries, and notes whether it raises."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

import torch
import torch._dynamo  # or every worker would import it with its first optimizer
from transformers import training_args

from recorder.errors.cases import files
from recorder.probing import Case, serve

EXAMPLES = 16


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = torch.nn.Linear(1, 2)

    def forward(self, x: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        logits = self.layer(x)
        return {"loss": torch.nn.functional.cross_entropy(logits, labels), "logits": logits}


def observe(case: Case) -> object:
    project = files(case)
    rows = [{"x": [1.0], "labels": index % 2} for index in range(EXAMPLES)]
    names = {"model": Model(), "train": rows, "test": rows, "observed": {}}  # a program may report more
    environment, start = dict(os.environ), os.getcwd()
    sys.argv = shlex.split(project.get("run.sh", "python train.py"))[1:]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, text in project.items():
            Path(name).write_text(text, encoding="utf-8")
        try:
            exec(project["train.py"], names)
        except (Exception, SystemExit) as error:
            return {"raises": type(error).__name__, "message": " ".join(str(error).split())[:50]}
        finally:
            os.chdir(start)
            _forget(environment)
    return names["observed"]


def _forget(environment: dict[str, str]) -> None:
    """The arguments leave their precision and their plugins behind, for the next ones to find."""
    os.environ.clear()
    os.environ.update(environment)
    if state := sys.modules.get("accelerate.state"):
        for name in ("PartialState", "AcceleratorState", "GradientState"):
            getattr(state, name)._shared_state.clear()


if __name__ == "__main__":
    # Otherwise the want of a GPU would hide every later check of the precision.
    training_args.is_torch_bf16_gpu_available = lambda: True
    serve(observe)
