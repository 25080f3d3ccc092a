"""`wandb.config`, which gives back what `wandb.init` was given unless a sweep is running."""

import re
from collections.abc import Callable

from steplint.model.origin import Common
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Const, Unknown, is_none
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue, entries_of, holder_of
from steplint.python.values.state import Interpreter
from steplint.text.source import Source

_UNFOLLOWED = r"(?i)sweep|agent\(|wandb\.config *=[^=]|wandb\.run\.config"


def _current(interpreter: Interpreter) -> HeapObject:
    unset = Unknown(PythonOrigin.RUN_TIME("wandb.config"))
    return HeapObject(interpreter.heap, {"config": unset})


def _config(interpreter: Interpreter) -> AbstractValue:
    config: AbstractValue = interpreter.shared(_current).slots["config"]
    return config


def _init(call: Call) -> AbstractValue:
    interpreter, given = call.interpreter, call.get(None, "config")
    call.escape_functions()
    rest = call.unknown(PythonOrigin.RUN_TIME("wandb.config"))
    sources = (*interpreter.document.sources, *([interpreter.place[0].source] if interpreter.place else []))
    config: AbstractValue = rest
    if not any(map(_speaks_of_sweeps, sources)):
        entries = {} if is_none(given) else entries_of(holder_of(given) or given, interpreter)[0]
        overridable = {name: _overridable(entry) for name, entry in entries.items()}
        config = DictValue(interpreter, overridable, rest, dotted=True)
    interpreter.shared(_current).set("config", config)
    return ExternalResult("wandb.init", call)


def _speaks_of_sweeps(source: Source) -> bool:
    return "wandb" in source.text and bool(re.search(_UNFOLLOWED, source.text))


def _overridable(entry: Binding) -> Binding:
    if not isinstance(value := entry.value, Const):
        return entry
    return entry.holding(
        value.described(Common.OVERRIDABLE(LibraryOrigin.IN_TRACKER(value.origin), "a sweep"))
    )


FUNCTIONS: dict[str, Behaviour] = {"wandb.init": _init}
VALUES: dict[str, Callable[[Interpreter], AbstractValue]] = {"<tracker>.config": _config}
