"""`wandb.config`, which gives back what `wandb.init` was given unless a sweep is running."""

from __future__ import annotations

import re
from collections.abc import Callable

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.state import Interpreter
from steplint.python.values.base import AbstractValue, Const, Unknown, is_none
from steplint.python.values.calls import Binding, Call
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue, entries_of, holder_of
from steplint.text.source import Document, Source

_UNFOLLOWED = r"(?i)sweep|agent\(|wandb\.config *=[^=]|wandb\.run\.config"


def _current(interpreter: Interpreter) -> HeapObject:
    unset = Unknown("wandb.config is only known at run time", pure=True)
    return HeapObject(interpreter.heap, {"config": unset})


def _config(interpreter: Interpreter) -> AbstractValue:
    config: AbstractValue = interpreter.shared(_current).slots["config"]
    return config


def _init(call: Call) -> AbstractValue:
    interpreter, given = call.interpreter, call.get(None, "config")
    call.escape_functions()
    rest = call.unknown("what wandb.init() gives is only known at run time")
    caller = interpreter.place[0].source if interpreter.place else None
    config: AbstractValue = rest
    if not interpreter.search(_may_sweep) and not (caller and _speaks_of_sweeps(caller)):
        entries = {} if is_none(given) else entries_of(holder_of(given) or given, interpreter)[0]
        config = DictValue(
            interpreter, {name: _overridable(one) for name, one in entries.items()}, rest, True
        )
    interpreter.shared(_current).set("config", config)
    run = Instance(interpreter)
    run.attributes = DictValue(interpreter, {"config": Binding(config)}, rest)
    return run


def _may_sweep(document: Document) -> bool:
    return any(map(_speaks_of_sweeps, document.sources))


def _speaks_of_sweeps(source: Source) -> bool:
    return "wandb" in source.text and bool(re.search(_UNFOLLOWED, source.text))


def _overridable(entry: Binding) -> Binding:
    if not isinstance(value := entry.value, Const):
        return entry
    return entry.holding(value.described(f"{value.origin}, in wandb's config, which a sweep could override"))


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {"wandb.init": _init}
VALUES: dict[str, Callable[[Interpreter], AbstractValue]] = {"wandb.config": _config}
