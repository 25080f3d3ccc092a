"""Asking torch and accelerate how many devices there are."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from steplint.model.arguments import Arguments
from steplint.model.launch import Launch, Workers
from steplint.python.interpreter.external import ExternalResult
from steplint.python.interpreter.state import Interpreter
from steplint.python.libraries.huggingface.processes import (
    device_count,
    is_distributed,
    on_several_machines,
    process_count,
)
from steplint.python.values.base import AbstractValue, Const, constant_of
from steplint.python.values.calls import Binding, Call


def _visible_gpus(call: Call) -> AbstractValue:
    interpreter = call.interpreter
    entry = interpreter.environment.slots.get("CUDA_VISIBLE_DEVICES")
    listed = constant_of(entry.value) if entry and not entry.optional else None
    if entry and isinstance(listed, str) and listed[:1].isdigit() and not interpreter.workers:
        interpreter.reads_devices = True
        return Const(len(listed.strip(",").split(",")), "CUDA_VISIBLE_DEVICES, set in the code", entry.text)
    launch = interpreter.launch
    if on_several_machines(interpreter) or (
        launch and is_distributed(interpreter) and "CUDA_VISIBLE_DEVICES" not in launch.environment
    ):
        return call.unknown("the machine may have other GPUs than those that the command uses")
    return device_count(interpreter)


def _notebook_launcher(call: Call) -> AbstractValue:
    """It is a launch of one function."""
    interpreter, count = call.interpreter, call.get(2, "num_processes")
    known = count.to_value() if isinstance(constant_of(count), int) else None
    known = known and replace(known, origin="num_processes of notebook_launcher()")
    workers = Workers(known, "ddp", several_likely=known is None)
    if constant_of(call.get(None, "num_nodes", 1)) != 1:
        workers = Workers(None, "ddp", several_likely=True)
    given = call.find(1, "args")
    members = given.members() if given else ()
    inner = Call(interpreter, call.span, [Binding(member) for member in members or ()], {})
    inner.spread = call.unknown("its arguments are only known at run time") if members is None else None
    outer = interpreter.launch, interpreter.workers
    if not interpreter.launch:
        interpreter.launch = Launch(
            call.span, "accelerate", "", None, (), (), Arguments(), interpreter.directory, workers
        )
        interpreter.workers = interpreter.workers or workers
    try:
        return call.get(0, "function").call(inner)
    finally:
        interpreter.launch, interpreter.workers = outer


class _Accelerator(ExternalResult):
    __slots__ = ()

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return process_count(interpreter) if name == "num_processes" else super().attribute(name, interpreter)


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "torch.cuda.device_count": _visible_gpus,
    "torch.distributed.get_world_size": lambda call: process_count(call.interpreter),
    "accelerate.notebook_launcher": _notebook_launcher,
    "accelerate.Accelerator": lambda call: _Accelerator("accelerate.Accelerator", call),
    "accelerate.PartialState": lambda call: _Accelerator("accelerate.PartialState", call),
}
