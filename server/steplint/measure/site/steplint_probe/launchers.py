"""A launcher that a script or a framework calls by itself starts one process."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

from .patching import after_import, wrap


def _alone(original: Any, options: Any) -> None:
    program = ["-m"] * bool(options.module) + [options.training_script, *options.training_script_args]
    sys.exit(subprocess.call([sys.executable, *program]))


@after_import("accelerate.commands.launch")
def _accelerate(module: Any) -> None:
    wrap(module, "launch_command")(_alone)


@after_import("torch.distributed.run")
def _torchrun(module: Any) -> None:
    wrap(module, "run")(_alone)


@after_import("accelerate.launchers")
def _notebook(module: Any) -> None:
    @wrap(module, "notebook_launcher")
    def _call(original: Any, function: Any, args: Any = (), *others: Any, **options: Any) -> None:
        function(*args)
