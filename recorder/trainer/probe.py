"""Trains a one-parameter model with the installed Trainer, and watches what happens."""

import inspect
import os
import shutil
from collections.abc import Iterator
from typing import Any

import torch
import torch._dynamo  # slow to import, which each worker would otherwise do with its first optimizer
from transformers import Trainer, TrainerCallback, TrainingArguments

from recorder.probing import Case, gather, serve

ACCEPTED = inspect.signature(TrainingArguments).parameters
OUTPUT = "output"


class Model(torch.nn.Module):
    """Counts the examples that it trains on. Its evaluation loss moves by `trend` each time."""

    def __init__(self, trend: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.pending, self.level, self.trend = 0, 0, trend

    def forward(self, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        if self.training:
            self.pending += len(labels)
        else:
            self.level += self.trend
        return {"loss": (self.weight * 0).sum() + self.level}


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, rows: list[dict[str, int]]) -> None:
        self.rows = rows

    def __iter__(self) -> Iterator[dict[str, int]]:
        return iter(self.rows)


class ShortSampler(torch.utils.data.Sampler):
    """Ends before the length that it reports, as some frameworks' samplers do."""

    def __init__(self, length: int, yields: int) -> None:
        self.length, self.yields = length, yields

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.yields))


class Watcher(TrainerCallback):
    trainer: Trainer  # 4.49 does not pass its optimizer to callbacks

    def __init__(self, model: Model) -> None:
        self.model = model
        self.sizes: list[int] = []
        self.rates: list[float] = []
        self.evaluations: list[int] = []
        self.saves: list[int] = []

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.rates.append(self.trainer.optimizer.param_groups[0]["lr"])

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.sizes.append(self.model.pending)
        self.model.pending = 0
        self.rates.append(self.trainer.optimizer.param_groups[0]["lr"])

    def on_evaluate(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        self.evaluations.append(state.global_step)

    def on_save(self, args: Any, state: Any, *_: Any, **__: Any) -> None:
        self.saves.append(state.global_step)


def observe(case: Case) -> dict[str, Any]:
    if case.get("processes", 1) > 1 and not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo")
        torch.distributed.init_process_group = lambda *_, **__: None  # 4.17 would start one for each case
    if os.environ.get("RANK", "0") == "0":
        shutil.rmtree(OUTPUT, ignore_errors=True)
    gather(None)
    try:
        trainer, watcher = build(case)
        trainer.train()
    except Exception as error:
        return {"raises": type(error).__name__, "message": str(error)[:60]}
    sizes = [sum(step) for step in zip(*gather(watcher.sizes), strict=True)]
    observed = {
        "batches_per_epoch": None if case.get("stream") else len(trainer.get_train_dataloader()),
        "total_steps": trainer.state.max_steps,
        "steps_run": trainer.state.global_step,
        "warmup_steps": trainer.args.get_warmup_steps(trainer.state.max_steps),
        "final_epoch": round(trainer.state.epoch, 6),
        "examples_per_step": sizes,
        "evaluations": watcher.evaluations,
        "saves": watcher.saves,
        "kept": sum(name.startswith("checkpoint-") for name in os.listdir(OUTPUT)) if watcher.saves else 0,
    }
    if "lr_scheduler_type" in case["arguments"]:
        observed["rates"] = [float(f"{rate:.6g}") for rate in watcher.rates]
    gather(None)
    return observed


def build(case: Case) -> tuple[Trainer, Watcher]:
    arguments = TrainingArguments(**_on_cpu(case), **_as_spelt_now(case["arguments"]))
    for name, value in case.get("assigned", {}).items():
        setattr(arguments, name, value)
    if "gpus" in case:  # with no GPU in sight DataParallel passes the whole batch on, which is all we count
        arguments.device  # noqa: B018 (works out the count that is replaced here)
        object.__setattr__(arguments, "_n_gpu", case["gpus"])
    rows = [{"labels": index} for index in range(case["examples"])]
    model = Model(trend=-1 if case["arguments"].get("save_strategy") == "best" else 1)
    watcher = Watcher(model)
    dataset = Stream(rows) if case.get("stream") else rows
    evaluated = [{"labels": 0}] * 32  # a full batch on four devices, which drop_last would otherwise drop
    trainer = Trainer(model, arguments, train_dataset=dataset, eval_dataset=evaluated, callbacks=[watcher])
    watcher.trainer = trainer
    if "yields" in case:
        trainer._get_train_sampler = lambda *_: ShortSampler(case["examples"], case["yields"])
    for name, value in case.get("after_trainer", {}).items():
        setattr(trainer.args, name, value)
    return trainer, watcher


def _on_cpu(case: Case) -> dict[str, Any]:
    settings = {
        "output_dir": OUTPUT,
        "use_cpu" if "use_cpu" in ACCEPTED else "no_cuda": True,
        "report_to": [],
        "disable_tqdm": True,
        "dataloader_pin_memory": False,
        "remove_unused_columns": False,
        "prediction_loss_only": True,
    }
    if case.get("processes", 1) > 1:
        # Old releases demand the name of another backend, and then use the group that already exists.
        settings |= {"ddp_backend": "gloo"} if "ddp_backend" in ACCEPTED else {"xpu_backend": "mpi"}
    return settings


def _as_spelt_now(arguments: dict[str, Any]) -> dict[str, Any]:
    """Cases use one name for what a release may know by another."""
    spelt = dict(arguments)
    if "eval_strategy" in spelt and "eval_strategy" not in ACCEPTED:
        spelt["evaluation_strategy"] = spelt.pop("eval_strategy")
    if "warmup_ratio" in spelt and "warmup_ratio" not in ACCEPTED and "warmup_steps" not in spelt:
        spelt["warmup_steps"] = spelt.pop("warmup_ratio")
    if "split_batches" in spelt and "accelerator_config" in ACCEPTED:
        spelt["accelerator_config"] = {"split_batches": spelt.pop("split_batches")}
    return spelt


if __name__ == "__main__":
    serve(observe)
