"""Asking torch and accelerate how many devices there are."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from steplint.model.arguments import Arguments
from steplint.model.launch import Launch, Workers
from steplint.python.interpreter.external import Foreign
from steplint.python.interpreter.state import World
from steplint.python.libraries.huggingface.processes import (
    device_count,
    is_distributed,
    on_several_machines,
    process_count,
)
from steplint.python.values.base import Known, Thing, constant_of
from steplint.python.values.calls import Call, Entry


def _visible_gpus(call: Call) -> Thing:
    world = call.world
    entry = world.environment.cells.get("CUDA_VISIBLE_DEVICES")
    listed = constant_of(entry.thing) if entry and not entry.optional else None
    if entry and isinstance(listed, str) and listed[:1].isdigit() and not world.workers:
        world.reads_devices = True
        return Known(len(listed.strip(",").split(",")), "CUDA_VISIBLE_DEVICES, set in the code", entry.text)
    launch = world.launch
    if on_several_machines(world) or (
        launch and is_distributed(world) and "CUDA_VISIBLE_DEVICES" not in launch.environment
    ):
        return call.unknown("the machine may have other GPUs than those that the command uses")
    return device_count(world)


def _notebook_launcher(call: Call) -> Thing:
    """It is a launch of one function."""
    world, count = call.world, call.get(2, "num_processes")
    known = count.value() if isinstance(constant_of(count), int) else None
    known = known and replace(known, origin="num_processes of notebook_launcher()")
    workers = Workers(known, "ddp", several_likely=known is None)
    if constant_of(call.get(None, "num_nodes", 1)) != 1:
        workers = Workers(None, "ddp", several_likely=True)
    given = call.find(1, "args")
    members = given.members() if given else ()
    inner = Call(world, call.span, [Entry(member) for member in members or ()], {})
    inner.spread = call.unknown("its arguments are only known at run time") if members is None else None
    outer = world.launch, world.workers
    if not world.launch:
        world.launch = Launch(
            call.span, "accelerate", "", None, (), (), Arguments(), world.directory, workers
        )
        world.workers = world.workers or workers
    try:
        return call.get(0, "function").call(inner)
    finally:
        world.launch, world.workers = outer


class _Accelerator(Foreign):
    __slots__ = ()

    def attribute(self, name: str, world: World) -> Thing:
        return process_count(world) if name == "num_processes" else super().attribute(name, world)


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {
    "torch.cuda.device_count": _visible_gpus,
    "torch.distributed.get_world_size": lambda call: process_count(call.world),
    "accelerate.notebook_launcher": _notebook_launcher,
    "accelerate.Accelerator": lambda call: _Accelerator("accelerate.Accelerator", call),
    "accelerate.PartialState": lambda call: _Accelerator("accelerate.PartialState", call),
}
