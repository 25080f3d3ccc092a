"""Keeps experiment trackers off, and uploads from happening."""

from __future__ import annotations

import os
from typing import Any

from .patching import after_import, stub, wrap
from .request import SCRATCH

_OFF = {
    "WANDB_MODE": "disabled",
    "WANDB_DIR": SCRATCH,
    "SWANLAB_MODE": "disabled",
    "NEPTUNE_MODE": "debug",
    "CLEARML_OFFLINE_MODE": "1",
    "COMET_START_ONLINE": "0",
    "COMET_OFFLINE_DIRECTORY": SCRATCH,
    "TRACKIO_DIR": SCRATCH,
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "AXOLOTL_DO_NOT_TRACK": "1",
}
_UPLOADS = ("create_commit", "upload_file", "upload_folder", "upload_large_folder", "create_branch")

os.environ.update(_OFF)


class _Absent:
    """Takes any use, and does nothing."""

    def __getattr__(self, name: str) -> _Absent:
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> _Absent:
        return self

    __getitem__ = __setitem__ = __enter__ = __call__

    def __exit__(self, *args: Any) -> None:
        pass


@after_import("wandb", "swanlab")
def _with_a_mode(module: Any) -> None:
    stub(module, "login", result=True)
    stub(module, "sweep", result="measuring")

    @wrap(module, "init")
    def _disabled(original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(*args, **{**kwargs, "mode": "disabled"})


@after_import("mlflow", "trackio", "comet_ml", "neptune", "dagshub")
def _without_a_mode(module: Any) -> None:
    starts = ("init", "start", "login", "log", "set_", "autolog", "create_", "end_run", "Experiment")
    for name in dir(module):
        if name.startswith(starts):
            setattr(module, name, _Absent())


@after_import("torch.utils.tensorboard.writer", "tensorboardX.writer")
def _tensorboard(module: Any) -> None:
    wrap(module.SummaryWriter, "__init__")(
        lambda original, writer, *args, **kwargs: original(writer, SCRATCH)
    )


@after_import("huggingface_hub.hf_api")
def _hub(module: Any) -> None:
    for owner in (module, module.HfApi):
        stub(owner, "create_repo", "delete_repo", "delete_file", "delete_folder", *_UPLOADS, result=_Absent())


@after_import("huggingface_hub._login")
def _login(module: Any) -> None:
    stub(module, "notebook_login", "interpreter_login")

    @wrap(module, "login")
    def _for_this_process(original: Any, token: str | None = None, *args: Any, **kwargs: Any) -> None:
        if token:
            os.environ["HF_TOKEN"] = token


@after_import("transformers.utils.hub", "datasets.arrow_dataset", "datasets.dataset_dict")
def _pushes(module: Any) -> None:
    for owner in list(vars(module).values()):
        if isinstance(owner, type) and "push_to_hub" in vars(owner):
            stub(owner, "push_to_hub")
