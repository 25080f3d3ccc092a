"""Runs a script, or a notebook's cells in order."""

from __future__ import annotations

import ast
import re

from steplint.model.finding import Finding, past_limit
from steplint.python.interpreter.imports import Modules, module_scope
from steplint.python.interpreter.scopes import Frame, Scope
from steplint.python.interpreter.skimming import give_up
from steplint.python.interpreter.statements import run_block
from steplint.python.notebook import magics
from steplint.python.notebook.outputs import Shown, learn_sizes, note_banner, peek, shown_by
from steplint.python.notebook.slicing import run_unless_idle
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, Unknown
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit, parse_python
from steplint.text.source import Language, Source
from steplint.text.span import Span

MAX_STEPS_UNSLICED = 500  # after them, a notebook's loops are skimmed unless they can matter to a run

_PYTHON_CELLS = ("capture", "time", "timeit", "prun", "wandb", "px", "memit")
_CELL_MAGIC = r"(?:[ \t]*(?:#.*)?\r?\n)*%%(\w+)(.*)"
# IPython takes these without their `%` when they are all that a cell holds.
_BARE_MAGIC = r"\s*(?:pip3? +install|cd +[^\s=(]).*\s*"


def run_document(interpreter: Interpreter) -> list[Finding]:
    scope = interpreter.shared(Modules).main.scope
    problems: list[Finding] = []
    for source in interpreter.document.sources:
        if source.language is Language.PYTHON and source.cell is None:
            problems += run_units(parse_python(source), scope, interpreter)
        elif source.language is Language.PYTHON:
            problems += _run_cell(source, scope, interpreter)
        elif source.language is Language.SHELL:
            _run_shell_cell(source, 0, interpreter)
    return problems


def _run_cell(source: Source, scope: Scope, interpreter: Interpreter) -> list[Finding]:
    if re.fullmatch(_BARE_MAGIC, source.text):
        command = source.text.strip()
        if command.startswith("cd"):
            magics.change_directory(command[2:].strip(), interpreter)
        else:
            _run_shell_cell(source, 0, interpreter)
        return []
    magic = re.match(_CELL_MAGIC, source.text) if "%%" in source.text else None
    if not magic:
        return _run_source(source, 0, scope, interpreter)
    name, body = magic[1], source.position(magic.end()).line + 1
    if name in _PYTHON_CELLS:
        return _run_source(source, body, scope, interpreter)
    if name in magics.SHELL_CELLS and (name != "script" or "sh" in magic[2]):
        _run_shell_cell(source, body, interpreter)
    elif (
        name in ("writefile", "file")
        and (path := magics.written_path(magic[2], interpreter))
        and path.endswith(".py")
    ):
        interpreter.observed.written[path] = source
        return _run_written(source, body, path, interpreter)
    return []


def _run_shell_cell(source: Source, first_line: int, interpreter: Interpreter) -> None:
    whole = source.span(0, len(source.text))
    if first_line <= whole.end_line:
        magics.run_shell(source, whole._replace(line=first_line), {}, interpreter)


def _run_written(source: Source, first_line: int, path: str, interpreter: Interpreter) -> list[Finding]:
    """A script that a cell writes is a program of its own."""
    mark, imports = interpreter.heap.mark(), interpreter.observed.imports
    interpreter.observed.imports = {}
    problems = _run_source(source, first_line, module_scope(interpreter, "__main__", path), interpreter)
    interpreter.heap.abandon(mark)
    interpreter.observed.imports = imports
    return problems


def _run_source(source: Source, first_line: int, scope: Scope, interpreter: Interpreter) -> list[Finding]:
    shown: list[Shown] = []
    problems = run_units(
        parse_python(source, first_line), scope, interpreter, shown if source.output else None
    )
    if source.output:
        learn_sizes(shown, source, interpreter)
        note_banner(source, interpreter)
    return problems


def run_units(
    units: list[Unit], scope: Scope, interpreter: Interpreter, shown: list[Shown] | None = None
) -> list[Finding]:
    """Adds to `shown` what the code would put in a cell's output."""
    problems: list[Finding] = []
    for unit in units:
        if unit.gave_up:
            message = "The code from here has too many syntax errors or unclosed brackets to mend"
            problems.append(limit_reached(message, unit.span(unit.gave_up)))
        for statement in unit.body:
            frame = Frame(interpreter, scope, unit)
            problems += _run_guarded(statement, frame)
            if shown is not None:
                nodes = shown_by(statement, unit is units[-1] and statement is unit.body[-1])
                shown += [Shown(node, peek(node, frame) or NONE, unit.span(node)) for node in nodes]
    return problems


def _run_guarded(statement: ast.stmt, frame: Frame) -> list[Finding]:
    """A statement that is nested too deeply costs only what it could change."""
    interpreter = frame.interpreter
    interpreter.files.raise_if_cancelled()
    mark = interpreter.heap.mark()
    try:
        if (
            frame.unit.source.cell is not None
            and interpreter.budget.steps > MAX_STEPS_UNSLICED
            and not interpreter.budget.exited_early
        ):
            run_unless_idle(statement, frame)
        else:
            run_block([statement], frame)
    except RecursionError:
        span = frame.unit.span(statement)
        interpreter.heap.abandon(mark)
        give_up(statement, frame, Unknown(PythonOrigin.TOO_DEEP(), span))
        return [limit_reached("This statement is nested too deeply to follow", span)]
    return []


def limit_reached(message: str, span: Span) -> Finding:
    start = span._replace(end_line=span.line, end_column=span.column)
    return past_limit(f"{message}; what depends on it is unknown.", start)
