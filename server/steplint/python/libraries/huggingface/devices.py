"""Asking torch and accelerate how many devices there are."""

from dataclasses import replace

from steplint.model.arguments import Arguments
from steplint.model.launch import Launch, Workers
from steplint.python.libraries.huggingface import processes
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, unread
from steplint.python.values.base import AbstractValue, Binding, Call, Const, constant_of


def _visible_gpus(call: Call) -> AbstractValue:
    interpreter = call.interpreter
    entry = interpreter.environment.slots.get("CUDA_VISIBLE_DEVICES")
    listed = constant_of(entry.value) if entry and not entry.optional else None
    if entry and isinstance(listed, str) and listed[:1].isdigit() and not interpreter.workers:
        interpreter.observed.reads_devices = True
        return Const(len(listed.strip(",").split(",")), LibraryOrigin.VISIBLE_DEVICES(), entry.text)
    launch = interpreter.launch
    if processes.on_several_machines(interpreter) or (
        launch and processes.is_distributed(interpreter) and "CUDA_VISIBLE_DEVICES" not in launch.environment
    ):
        return call.unknown(LibraryOrigin.OTHER_GPUS())
    return processes.device_count(interpreter)


def _notebook_launcher(call: Call) -> AbstractValue:
    """It is a launch of one function."""
    interpreter, count = call.interpreter, call.get(2, "num_processes")
    known = count.to_value() if isinstance(constant_of(count), int) else None
    known = known and replace(known, origin=LibraryOrigin.NOTEBOOK_LAUNCHER())
    workers = Workers(known, "ddp", several_likely=known is None)
    if constant_of(call.get(None, "num_nodes", 1)) != 1:
        workers = Workers(None, "ddp", several_likely=True)
    given = call.find(1, "args")
    members = given.members() if given else ()
    inner = Call(interpreter, call.span, [Binding(member) for member in members or ()], {})
    inner.spread = unread(call, given) if members is None else None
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


FUNCTIONS: dict[str, Behaviour] = {
    "torch.cuda.device_count": _visible_gpus,
    "torch.distributed.get_world_size": lambda call: processes.process_count(call.interpreter),
    "accelerate.notebook_launcher": _notebook_launcher,
}
VALUES = {"<accelerator>.num_processes": processes.process_count}
