"""What code learns when it asks how many processes or GPUs there are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from steplint.model.value import assumed
from steplint.python.values.base import Known, Thing, Unknown, lift

if TYPE_CHECKING:
    from steplint.python.interpreter.state import World


def is_distributed(world: World) -> bool:
    return world.workers is not None and world.workers.parallel == "ddp"


def device_count(world: World) -> Thing:
    world.reads_devices = True
    if world.workers and world.workers.count:
        return lift(world.workers.count)
    return lift(assumed(1, "devices", "1 device (assumed)"))


def process_count(world: World) -> Thing:
    count = device_count(world)
    if is_distributed(world) or not isinstance(count, Known):
        return count
    return count if count.assumes else Known(1, "one process", count.span)


def launcher_variable(name: str, world: World) -> Thing | None:
    """What a distributed launcher puts in the first process's environment."""
    if name == "WORLD_SIZE" or name == "LOCAL_WORLD_SIZE":
        count = process_count(world)
        if not is_distributed(world):
            return None
        if name == "LOCAL_WORLD_SIZE" and on_several_machines(world):
            return Unknown("the run spans machines, each with its own count", world.span, harmless=True)
        return count.becoming(str(count.constant)) if isinstance(count, Known) else count
    if name in ("RANK", "LOCAL_RANK"):
        world.reads_devices = True
        return Known("0", "the first process") if is_distributed(world) else None
    return None


def on_several_machines(world: World) -> bool:
    if not world.launch:
        return False
    options = world.launch.launcher_options
    return any(options.integer(name, 1).value != 1 for name in ("nnodes", "num_machines", "num_nodes"))
