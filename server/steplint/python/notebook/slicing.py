"""Which of a notebook's loops and calls feed no run, judged by names alone.

This only directs effort. One that is wrongly taken for idle leaves what it changes unknown, never wrong.
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from steplint.python.analysis.effects import effects_of, names_called_by
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame
from steplint.python.interpreter.skimming import give_up
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import Unknown
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit, parse_python
from steplint.text.source import Language

# A command, or a word by which code may write files or set the environment.
_ACTS_OUTSIDE = (
    r"(?m)^[ \t]*[!%]|\b(?:open|environ|chdir|argv|write_text|to_csv|to_json|to_parquet|save_to_disk)\b"
)


class _Names(NamedTuple):
    written: frozenset[str]
    mentioned: frozenset[str]
    called: set[str]
    acts_outside: bool


def run_unless_idle(statement: ast.stmt, frame: Frame) -> None:
    """Follows a top-level statement, unless it is idle."""
    if _may_be_slow(statement, frame) and _is_idle(_names_of(statement, frame.unit), frame):
        give_up(statement, frame, Unknown(PythonOrigin.IDLE_LOOP(), frame.unit.span(statement)))
    else:
        frame.interpreter.walkers.run_block([statement], frame)


def _may_be_slow(statement: ast.stmt, frame: Frame) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return False
    defined, called = frame.interpreter.observed.defined, names_called_by(statement, frame.unit)
    text = frame.unit.lines(statement)
    return "import " not in text and (
        "for " in text
        or any(name in defined or isinstance(frame.scope.slots.get(name), Class) for name in called)
    )


def _starts(names: _Names, interpreter: Interpreter) -> bool:
    """Whether it makes a run's objects, trains, or acts outside its variables."""
    return (
        names.acts_outside
        or "train" in names.called
        or any(map(interpreter.models.sounds_like_a_run, names.called))
    )


def _is_idle(names: _Names, frame: Frame) -> bool:
    """It changes nothing that a run reads, and walks none of its containers."""
    if _starts(names, frame.interpreter) or not (wanted := frame.interpreter.shared(_wanted)):
        return False
    read = (frame.scope.find(name) for name in names.mentioned & wanted)
    return wanted.isdisjoint(names.written) and not any(
        isinstance(value, SequenceValue | DictValue | Function | Class | Instance) for value in read
    )


def _wanted(interpreter: Interpreter) -> set[str]:
    """Every name that a run's statements mention, or those that write such a name, and so on."""
    writers: dict[str, list[_Names]] = {}
    waiting: list[_Names] = []
    for source in interpreter.document.sources:
        for unit in parse_python(source) if source.language is Language.PYTHON else ():
            for names in (_names_of(statement, unit) for statement in unit.body):
                waiting += [names] * _starts(names, interpreter)
                for name in names.written:
                    writers.setdefault(name, []).append(names)
    wanted: set[str] = set()
    while waiting:
        for name in waiting.pop().mentioned - wanted:
            wanted.add(name)
            waiting += writers.get(name, ())
    return wanted


@summary
def _names_of(statement: ast.stmt, unit: Unit) -> _Names:
    text, effects, called = (
        unit.lines(statement),
        effects_of(statement, unit),
        names_called_by(statement, unit),
    )
    mentioned = frozenset(re.findall(r"\w+", text))
    acts_outside = bool(re.search(_ACTS_OUTSIDE, text))
    written = effects.assigned | effects.mutated
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        own = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)} | effects.aliases.keys()
        own -= effects.declared
        mentioned, written = mentioned - own, {statement.name, *effects.declared, *effects.mutated - own}
    return _Names(frozenset(written), mentioned, called, acts_outside)
