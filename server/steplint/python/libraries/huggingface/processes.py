"""What code learns when it asks how many processes or GPUs there are."""

from steplint.model.value import assumed
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.values.base import AbstractValue, Const, Unknown, lift
from steplint.python.values.state import Interpreter


def is_distributed(interpreter: Interpreter) -> bool:
    return interpreter.workers is not None and interpreter.workers.parallel == "ddp"


def device_count(interpreter: Interpreter) -> AbstractValue:
    interpreter.observed.reads_devices = True
    if interpreter.workers and interpreter.workers.count:
        return lift(interpreter.workers.count)
    return lift(assumed(1, "devices", LibraryOrigin.ONE_DEVICE()))


def process_count(interpreter: Interpreter) -> AbstractValue:
    count = device_count(interpreter)
    if is_distributed(interpreter) or not isinstance(count, Const):
        return count
    return count if count.assumes else Const(1, LibraryOrigin.ONE_PROCESS(), count.span)


def launcher_variable(name: str, interpreter: Interpreter) -> AbstractValue | None:
    """What a distributed launcher puts in the first process's environment."""
    if name == "WORLD_SIZE" or name == "LOCAL_WORLD_SIZE":
        count = process_count(interpreter)
        if not is_distributed(interpreter):
            return None
        if name == "LOCAL_WORLD_SIZE" and on_several_machines(interpreter):
            return Unknown(LibraryOrigin.SEVERAL_MACHINES(), interpreter.span)
        return count.becoming(str(count.constant)) if isinstance(count, Const) else count
    if name in ("RANK", "LOCAL_RANK"):
        interpreter.observed.reads_devices = True
        return Const("0", LibraryOrigin.FIRST_PROCESS()) if is_distributed(interpreter) else None
    return None


def on_several_machines(interpreter: Interpreter) -> bool:
    if not interpreter.launch:
        return False
    options = interpreter.launch.launcher_options
    return any(options.integer(name, 1).value != 1 for name in ("nnodes", "num_machines", "num_nodes"))
