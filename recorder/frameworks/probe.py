"""Runs each case's files as its framework's command would, and watches the Trainer inside."""

import json
import os
import re
import runpy
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import torch._dynamo  # noqa: F401 (or every forked worker would import it for its first optimizer)
import transformers
import yaml

from recorder.frameworks.projects import Case, state_file
from recorder.frameworks.tiny_model import save_tiny_model
from recorder.probing import STATE, gather, serve

# These give the model each pair as two rows of `input_ids`.
PAIRWISE_TRAINERS = ("DPO", "Reward", "Pairwise")


class Watcher(transformers.TrainerCallback):
    stop_at: int | None = None  # the step of the checkpoint at which to end the run

    def __init__(self, trainer: transformers.Trainer) -> None:
        self.trainer = trainer
        self.steps: list[int] = []
        self.pending = self.evaluations = self.checkpoints = 0
        compute_loss = trainer.compute_loss

        def counting(model: Any, inputs: Any, *more: Any, **options: Any) -> Any:
            if model.training:
                self.pending += self._examples(inputs)
            return compute_loss(model, inputs, *more, **options)

        trainer.compute_loss = counting

    def _examples(self, inputs: Any) -> int:
        if isinstance(inputs, list):  # the first GRPO samples its completions inside compute_loss
            return len(inputs) * self.trainer.num_generations
        name = next(name for name in inputs if name.endswith("_ids") or "input_ids" in name)
        paired = name == "input_ids" and any(
            word in type(self.trainer).__name__ for word in PAIRWISE_TRAINERS
        )
        return len(inputs[name]) // (2 if paired else 1)

    def on_step_end(self, *given: Any, **others: Any) -> None:
        self.steps.append(self.pending)
        self.pending = 0

    def on_evaluate(self, *given: Any, **others: Any) -> None:
        self.evaluations += 1

    def on_save(self, args: Any, state: Any, *given: Any, **others: Any) -> None:
        self.checkpoints += 1
        if state.global_step == self.stop_at:
            raise Finished({})

    def on_train_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        sizes = [sum(shares) for shares in zip(*gather(self.steps), strict=True)]
        data = self.trainer.train_dataset
        observed = {
            "per_device_batch_size": args.per_device_train_batch_size,
            "gradient_accumulation_steps": args.gradient_accumulation_steps,
            "examples": sum(map(len, data.values())) if isinstance(data, dict) else len(data),
            "total_steps": state.max_steps,
            "steps_run": state.global_step,
            "final_epoch": round(state.epoch or 0, 4),
            "smallest_step": min(sizes, default=0),
            "largest_step": max(sizes, default=0),
            "examples_seen": sum(sizes),
            "warmup_steps": args.get_warmup_steps(state.max_steps),
            "steps_remaining": len(sizes),
            "evaluations": self.evaluations,
            "checkpoints": self.checkpoints,
        }
        raise Finished(observed)


class Finished(BaseException):
    """Ends a run once its loop is done: what frameworks do afterwards takes long and adds nothing."""


def watch_trainers() -> None:
    train = transformers.Trainer.train

    def watched(trainer: transformers.Trainer, *given: Any, **options: Any) -> Any:
        trainer.add_callback(Watcher(trainer))
        return train(trainer, *given, **options)

    transformers.Trainer.train = watched


def run_script(case: Case) -> None:
    if command := case.get("command"):
        sys.argv = [command, "--config", "train.yaml"]
        runpy.run_module(f"trl.scripts.{command}", run_name="__main__")
    else:
        runpy.run_path("train.py")


def run_llama_factory(case: Case) -> None:
    sys.argv = ["llamafactory-cli", "train.yaml"]
    import_module("llamafactory.train.tuner").run_exp()


def run_swift(case: Case) -> None:
    with open("train.yaml", encoding="utf-8") as file:
        recipe = yaml.safe_load(file)
    words = []
    for name, value in recipe.items():
        words += [f"--{name}", *map(str, value if isinstance(value, list) else [value])]
    sys.argv = ["swift", *words]
    runpy.run_module("swift.cli.sft", run_name="__main__")


def run_axolotl(case: Case) -> None:
    # With several processes it would place the model on the GPU of each rank.
    loader = import_module("axolotl.loaders.model").ModelLoader
    loader._set_device_map_config = lambda self: self.model_kwargs.update(torch_dtype=self.cfg.torch_dtype)
    # Caching the tokenised data starts new interpreters, which takes a minute for each case.
    import_module("axolotl.utils.data.sft").save_preprocessed_dataset = lambda *given: None
    import_module("axolotl.cli.train").do_cli("train.yaml")


# For each framework: what to import before the workers are forked, and how to run a case.
RUNNERS: dict[str, tuple[str, Callable[[Case], None]]] = {
    "trl": ("trl.trainer.sft_trainer", run_script),
    "sentence-transformers": ("sentence_transformers", run_script),
    "llama-factory": ("llamafactory.train.tuner", run_llama_factory),
    "ms-swift": ("swift.trainers.mixin", run_swift),
    "axolotl": ("axolotl.train", run_axolotl),
}


def observe(case: Case) -> Case:
    """A case with `stopped_at` is started twice, and its first start ends at that checkpoint."""
    os.chdir(case["folder"])
    if "stopped_at" not in case:
        return _start(case)
    recipe = Path("train.yaml")
    text = recipe.read_text(encoding="utf-8")
    recipe.write_text(re.sub(r"resume_from_checkpoint: .*\n", "", text), encoding="utf-8")
    Watcher.stop_at = case["stopped_at"]
    _start(case)
    Watcher.stop_at = None
    recipe.write_text(text, encoding="utf-8")
    state = json.loads(Path(state_file(case)).read_text(encoding="utf-8"))
    return {"state": {name: state[name] for name in STATE}, **_start(case)}


def _start(case: Case) -> Case:
    sys.argv = ["train"]
    try:
        RUNNERS[case["framework"]][1](case)
    except Finished as finished:
        return {"raises": None, **finished.args[0]}
    except (ValueError, RuntimeError) as error:
        return {"raises": type(error).__name__, "message": " ".join(str(error).split())[:160]}
    raise RuntimeError(f"nothing was trained in {case}")


if __name__ == "__main__":
    framework = os.environ["PROBED_FRAMEWORK"]
    if framework == "llama-factory":  # it imports torchaudio, which needs its own torch, and text never uses
        assert not transformers.utils.is_torchaudio_available()
        sys.modules["torchaudio"] = ModuleType("torchaudio")
    import_module(RUNNERS[framework][0])
    save_tiny_model(os.environ["TINY_MODEL"])
    watch_trainers()
    serve(observe)
