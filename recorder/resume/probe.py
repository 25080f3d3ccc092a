"""Trains up to a checkpoint with the installed Trainer, resumes from it, and watches the second run."""

import json
import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from recorder.probing import STATE, Case, gather, serve
from recorder.trainer.probe import ACCEPTED, OUTPUT, build


class StopAt(TrainerCallback):
    def __init__(self, step: int) -> None:
        self.step = step

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_training_stop |= state.global_step >= self.step


def observe(case: Case) -> dict[str, Any] | None:
    """None where the release lacks an argument of the case, or never writes its checkpoint."""
    if not {"save_only_model", "eval_on_start"} & {*case["arguments"], *case["earlier"]} <= set(ACCEPTED):
        return None
    if "auto_find_batch_size" in case["arguments"] and not find_spec("accelerate"):
        return None
    if case.get("processes", 1) > 1 and not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo")
    folder = Path(OUTPUT, f"checkpoint-{case['step']}")
    _train_earlier(case, folder)
    if case["step"] and not folder.exists():
        return None
    observed = _saved(folder) if case["step"] else {}
    trainer, watcher = build(case)
    try:
        trainer.train(resume_from_checkpoint=case.get("latest") or str(folder))
    except Exception as error:
        return {**observed, "raises": type(error).__name__, "message": str(error)[:60]}
    observed |= {
        "total_steps": trainer.state.max_steps,
        "steps_run": trainer.state.global_step,
        "final_epoch": round(trainer.state.epoch, 6),
        "examples_per_step": [sum(step) for step in zip(*gather(watcher.sizes), strict=True)],
        "evaluations": watcher.evaluations,
        "saves": watcher.saves,
    }
    if "lr_scheduler_type" in case["arguments"]:
        observed["rates"] = [float(f"{rate:.6g}") for rate in watcher.rates]
    return observed


def _train_earlier(case: Case, folder: Path) -> None:
    is_first = os.environ.get("RANK", "0") == "0"
    gather(None)
    if is_first:
        shutil.rmtree(OUTPUT, ignore_errors=True)
        os.mkdir(OUTPUT)
    gather(None)
    if case["step"]:
        examples = case.get("earlier_examples", case["examples"])
        trainer, _ = build({**case, "examples": examples, "arguments": case["arguments"] | case["earlier"]})
        trainer.add_callback(StopAt(case["step"]))
        trainer.train()
    for name in case.get("removed", ()):
        (folder / name).unlink(missing_ok=True)
    gather(None)


def _saved(folder: Path) -> dict[str, Any]:
    names = sorted(os.listdir(folder))
    if "trainer_state.json" not in names:
        return {"files": names}
    state = json.loads((folder / "trainer_state.json").read_text(encoding="utf-8"))
    return {"files": names, "state": {name: state[name] for name in STATE if name in state}}


if __name__ == "__main__":
    serve(observe)
