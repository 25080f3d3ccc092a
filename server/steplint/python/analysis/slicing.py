"""Which of a notebook's loops feed no run, judged by names alone.

This only directs effort. A loop that is wrongly taken for idle leaves what it changes unknown, never wrong.
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from steplint.python.analysis.effects import effects_of, names_called_by
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.scopes import Frame
from steplint.python.interpreter.state import Interpreter
from steplint.python.libraries.huggingface.classes import sounds_like_a_run
from steplint.python.values.base import AbstractValue, Const, Unknown, invalidate
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.syntax.python.parser import Unit, parse_python
from steplint.text.source import Language

# Words by which code can change more than the data that it names, even with no import in sight.
_REACH_FURTHER = frozenset(("exec", "eval", "globals", "locals", "vars", "open", "os", "def", "class"))


class _Names(NamedTuple):
    written: frozenset[str]
    mentioned: frozenset[str]
    loops: bool
    starts: bool  # it makes a run's objects, trains, or holds a command


def run_thriftily(statement: ast.stmt, frame: Frame) -> None:
    """Follows a top-level statement, unless it is idle."""
    names, interpreter = _names_of(statement, frame.unit), frame.interpreter
    if not _is_idle(names, frame):
        interpreter.run_block([statement], frame)
        return
    values = [value for name in names.mentioned if (value := frame.scope.find(name))]
    if names.mentioned.isdisjoint(_REACH_FURTHER) and all(map(_is_plain_data, values)):
        why = Unknown("it comes of a loop that seems to feed no run", frame.unit.span(statement))
        invalidate(values, why)
        for name in effects_of(statement, frame.unit).assigned & names.written:
            frame.scope.bind(name, why)
    else:
        interpreter.aside(lambda: interpreter.run_block([statement], frame), allowance=0)


def _is_plain_data(value: AbstractValue) -> bool:
    return isinstance(value, Const) or type(value) in (Unknown, SequenceValue, DictValue)


def _is_idle(names: _Names, frame: Frame) -> bool:
    """A loop or comprehension that changes nothing that a run reads, and walks none of its containers."""
    if not names.loops or names.starts or not (wanted := frame.interpreter.shared(_wanted)):
        return False
    read = (frame.scope.find(name) for name in names.mentioned & wanted)
    return wanted.isdisjoint(names.written) and not any(
        isinstance(value, SequenceValue | DictValue | Function) for value in read
    )


def _wanted(interpreter: Interpreter) -> set[str]:
    """Every name that a run's statements mention, or those that write such a name, and so on."""
    writers: dict[str, list[_Names]] = {}
    waiting: list[_Names] = []
    for source in interpreter.document.sources:
        for unit in parse_python(source) if source.language is Language.PYTHON else ():
            for names in (_names_of(statement, unit) for statement in unit.body):
                waiting += [names] * names.starts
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
    starts = (
        "train" in called or any(map(sounds_like_a_run, called)) or bool(re.search(r"(?m)^\s*[!%]", text))
    )
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return _Names(frozenset((statement.name, *effects.declared)), mentioned, False, starts)
    written = frozenset(_assigned(statement) | effects.mutated - {""})
    return _Names(written, mentioned, "for" in mentioned and "import" not in mentioned, starts)


def _assigned(statement: ast.stmt) -> set[str]:
    """Without the variables of comprehensions, which are their own."""
    nodes = list(ast.walk(statement))
    own = {name for node in nodes if isinstance(node, ast.comprehension) for name in ast.walk(node.target)}
    names = (node for node in nodes if isinstance(node, ast.Name) and node not in own)
    return {name.id for name in names if not isinstance(name.ctx, ast.Load)}
