"""`wandb.config`, which gives back what `wandb.init` was given unless a sweep is running."""

import re
from collections.abc import Callable

from steplint.model.origin import Common
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.export import imported
from steplint.python.libraries.huggingface.search import swept
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, AbstractValue, Binding, Call, Const, Unknown, is_none, lift
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue, entries_of, holder_of
from steplint.python.values.state import Interpreter

_SWEEPS = r"(?i)sweep|agent\("
_REPLACED = r"wandb\.config *=[^=]"


class _Sweep(Unknown):
    """A sweep's id."""

    __slots__ = ("parameters",)

    def __init__(self, call: Call) -> None:
        super().__init__(PythonOrigin.RESULT("wandb.sweep"), call.span)
        self.parameters = swept(call.get(0, "sweep"), call)


def _current(interpreter: Interpreter) -> HeapObject:
    return HeapObject(
        interpreter.heap, {"config": Unknown(PythonOrigin.RUN_TIME("wandb.config")), "sweep": NONE}
    )


def _config(interpreter: Interpreter) -> AbstractValue:
    config: AbstractValue = interpreter.shared(_current).slots["config"]
    return config


def _init(call: Call) -> AbstractValue:
    interpreter, given = call.interpreter, call.get(None, "config")
    call.escape_functions()
    rest = call.unknown(PythonOrigin.RUN_TIME("wandb.config"))
    entries, hidden = ({}, None) if is_none(given) else entries_of(holder_of(given) or given, interpreter)
    config = DictValue(interpreter, entries, hidden or rest, dotted=True)
    if is_none(sweep := _running_sweep(call)):
        config.store.slots.update((name, _overridable(entry)) for name, entry in entries.items())
    else:
        config.update(sweep, interpreter)
    interpreter.shared(_current).set("config", rest if _mentions(_REPLACED, interpreter) else config)
    return ExternalResult("wandb.init", call)


def _running_sweep(call: Call) -> AbstractValue:
    interpreter = call.interpreter
    sweep: AbstractValue = interpreter.shared(_current).slots["sweep"]
    if is_none(sweep) and interpreter.launch and (parameters := interpreter.launch.sweep):
        entries = {name: imported(argument, interpreter) for name, argument in parameters.given.items()}
        return DictValue(
            interpreter, entries, lift(parameters.hidden).unknown() if parameters.hidden else None
        )
    return (
        call.unknown(LibraryOrigin.SWEPT()) if is_none(sweep) and _mentions(_SWEEPS, interpreter) else sweep
    )


def _mentions(pattern: str, interpreter: Interpreter) -> bool:
    sources = (*interpreter.document.sources, *([interpreter.place[0].source] if interpreter.place else []))
    return any("wandb" in source.text and re.search(pattern, source.text) for source in sources)


def _agent(call: Call) -> AbstractValue:
    """One run stands for all. Each may leave anything behind for the next."""
    sweep, current = call.get(0, "sweep_id"), call.interpreter.shared(_current)
    result = call.out_of_sight("wandb.agent")
    current.set(
        "sweep", sweep.parameters if isinstance(sweep, _Sweep) else call.unknown(LibraryOrigin.SWEPT())
    )
    call.invoke(call.get(1, "function"))
    current.set("sweep", NONE)
    call.out_of_sight("wandb.agent")
    return result


def _overridable(entry: Binding) -> Binding:
    if not isinstance(value := entry.value, Const):
        return entry
    return entry.holding(
        value.described(Common.OVERRIDABLE(LibraryOrigin.IN_TRACKER(value.origin), "a sweep"))
    )


FUNCTIONS: dict[str, Behaviour] = {"wandb.init": _init, "wandb.sweep": _Sweep, "wandb.agent": _agent}
VALUES: dict[str, Callable[[Interpreter], AbstractValue]] = {"<tracker>.config": _config}
