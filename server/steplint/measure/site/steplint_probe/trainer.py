"""Lets the arguments and the Trainer be built on any machine, and stops at `train()`."""

from __future__ import annotations

import sys
from collections import defaultdict
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from . import data, inputs, models
from .output_folder import protect
from .patching import after_import, stub, wrap
from .request import REQUEST, answer

# What needs a GPU, a server, the weights or a package of its own, and has no bearing on the data.
_TURNED_OFF = {
    **dict.fromkeys(("bf16", "fp16", "bf16_full_eval", "fp16_full_eval", "torch_compile"), False),
    **dict.fromkeys(("push_to_hub", "use_liger_kernel", "use_vllm", "precompute_ref_log_probs"), False),
    **dict.fromkeys(("activation_offloading", "dataloader_pin_memory"), False),
    **dict.fromkeys(("tf32", "deepspeed", "fsdp_config", "ddp_backend", "parallelism_config"), None),
    **dict.fromkeys(("torch_compile_backend", "torch_compile_mode"), None),
    "fsdp": "",
    "report_to": "none",
}
_passed_over: list[object] = []


@after_import("transformers.training_args")
def _arguments(module: Any) -> None:
    @wrap(module.TrainingArguments, "__post_init__")
    def _portable(original: Any, arguments: Any) -> None:
        _make_portable(arguments)
        original(arguments)
        if arguments.output_dir:
            vars(arguments)["output_dir"] = protect(arguments.output_dir)


def _make_portable(arguments: Any) -> None:
    given = vars(arguments)
    asked = given.setdefault("_before_measuring", {})
    for name, value in _TURNED_OFF.items():
        if given.get(name) or name == "report_to":
            asked.setdefault(name, given.get(name) if isinstance(given.get(name), bool) else None)
            given[name] = value
    for name in ("output_dir", "logging_dir"):
        if given.get(name):
            given[name] = protect(str(given[name]))


@after_import("transformers.trainer")
def _trainer(module: Any) -> None:
    base = module.Trainer
    stub(base, "save_model", "save_state", "save_metrics", "push_to_hub", "init_hf_repo", "create_model_card")
    stub(base, "evaluate", result=defaultdict(lambda: float("nan")))
    wrap(module, "get_reporting_integration_callbacks")(lambda original, report_to: [])

    @wrap(base, "__init__")
    def _build(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> None:
        trainer._built_at = _places()
        original(trainer, *args, **kwargs)

    @wrap(base, "train")
    def _train(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_wanted(trainer):
            answer(_report(trainer))
        return SimpleNamespace(global_step=0, training_loss=0.0, metrics=defaultdict(float))


def _places() -> list[tuple[str, int]]:
    """The lines of the user's code that are being run, innermost first."""
    frame: Any = sys._getframe()
    found = []
    while frame:
        if not inputs.is_installed(frame.f_code.co_filename):
            found.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return found


def _is_wanted(trainer: Any) -> bool:
    """Trainers before the one that was asked for do not train."""
    if not (wanted := REQUEST["trainer"]):
        return True
    here = (line for name, line in trainer._built_at if name == wanted["file"])
    if not any(wanted["first_line"] <= line <= wanted["last_line"] for line in here):
        return False
    _passed_over.append(trainer)
    return bool(len(_passed_over) > wanted["after"])


def _report(trainer: Any) -> dict[str, Any]:
    given = {**vars(trainer.args), **vars(trainer.args).get("_before_measuring", {})}
    plain = {
        name: getattr(given[name], "value", given[name]) for name in REQUEST["arguments"] if name in given
    }
    return {
        "built_at": trainer._built_at,
        "trains_at": _places(),
        "arguments": {name: value for name, value in plain.items() if isinstance(value, (int, float, str))},
        **data.describe(trainer),
        "model": models.describe(trainer.model),
        "versions": _versions(),
        **inputs.describe(),
    }


def _versions() -> dict[str, str]:
    found = {}
    for library, package in REQUEST["libraries"].items():
        with suppress(KeyError, AttributeError):
            found[library] = str(sys.modules[package].__version__)
    return found
