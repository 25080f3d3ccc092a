"""The environment and the command line, as `os` and `sys` show them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

from steplint.model.launch import Word
from steplint.model.paths import starting_points
from steplint.python.interpreter.imports import Modules
from steplint.python.interpreter.state import Interpreter
from steplint.python.libraries.huggingface.processes import launcher_variable, process_count
from steplint.python.values.base import EXIT, NONE, AbstractValue, Const, Unknown, constant_of, join, lift
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import HIDDEN, entries_of, keywords_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.strings import as_text
from steplint.text.source import Document
from steplint.text.span import Span

# A scheduler or a notebook service sets these, whatever the user does.
_SET_BY_THE_MACHINE = ("SLURM_", "SM_", "COLAB_", "KAGGLE_", "OMPI_", "PBS_", "HOME", "PATH", "USER", "PWD")


def variable(name: str, default: AbstractValue | None, interpreter: Interpreter) -> AbstractValue:
    """`default` is None where the code insists on the variable."""
    span, cells = interpreter.span, interpreter.environment.slots
    if entry := cells.get(name):
        return (
            join([entry.value, _inherited(name, default, interpreter)], span)
            if entry.optional
            else entry.value
        )
    return cells.get(HIDDEN) or _inherited(name, default, interpreter)


def _inherited(name: str, default: AbstractValue | None, interpreter: Interpreter) -> AbstractValue:
    span = interpreter.span
    if set_by_launcher := launcher_variable(name, interpreter):
        return set_by_launcher
    if interpreter.launch and name in interpreter.launch.environment:
        given = lift(interpreter.launch.environment[name])
        return given.described(f"${name}, which the command sets") if isinstance(given, Const) else given
    if default is None or name.startswith(_SET_BY_THE_MACHINE):
        return Unknown(f"the environment variable {name} is only known at run time", span, pure=True)
    if not isinstance(default, Const):
        return default
    if name.endswith("WORLD_SIZE") and isinstance(count := process_count(interpreter), Const):
        return Const(default.constant, count.origin, span, None, count.certainty, count.assumes)
    return default.described(f"the fallback for ${name}, which that variable could override", span)


class _Environ(AbstractValue):
    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        name = constant_of(key)
        return variable(name, None, interpreter) if isinstance(name, str) else super().item(key, interpreter)

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter

    def has(self, key: AbstractValue) -> bool | None:
        if not isinstance(name := constant_of(key), str):
            return None
        found = variable(name, NONE, self.interpreter)
        return found.present if isinstance(found, Const) else None

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if isinstance(name := constant_of(key), str):
            interpreter.environment.set(name, entry)
        else:
            self.invalidate(
                Unknown("the code sets environment variables that cannot be read", interpreter.span, True)
            )

    def remove(self, key: AbstractValue, span: Span) -> None:
        self.set_item(
            key, Binding(Unknown("the code deletes the variable", span, pure=True)), self.interpreter
        )

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        self.interpreter.environment.set(HIDDEN, why)
        return ()

    def method(self, name: str, call: Call) -> AbstractValue:
        interpreter, key = call.interpreter, call.get(0, "key")
        if name == "update":
            for other in (*call.args, keywords_of(call)):
                entries, hidden = entries_of(other, interpreter)
                for variable_name, entry in entries.items():
                    interpreter.environment.set(variable_name, entry)
                if hidden:
                    self.invalidate(hidden)
            return NONE
        if name not in ("get", "setdefault", "pop"):
            return super().method(name, call)
        found = _getenv(call)
        if name != "get":
            self.set_item(key, Binding(found if name == "setdefault" else NONE), interpreter)
        return found


def _getenv(call: Call) -> AbstractValue:
    if not isinstance(name := constant_of(call.get(0, "key")), str):
        return call.unknown("the environment variable's name is only known at run time")
    return variable(name, call.get(1, "default"), call.interpreter)


def _load_dotenv(call: Call) -> AbstractValue:
    for name, file in dotenv_names(
        constant_of(as_text(call.get(0, "dotenv_path"))), call.interpreter
    ).items():
        why = call.unknown(f"{name} is set in {file}, whose values steplint does not read")
        call.interpreter.environment.set(name, Binding(why))
    return NONE


def dotenv_names(named: object, interpreter: Interpreter) -> dict[str, str]:
    """Each variable of that file or the nearest `.env`, with the file's name. Its values are secrets."""
    folders = starting_points(os.path.dirname(interpreter.document.path), interpreter.files)
    for path in (
        [interpreter.locate(named)] if isinstance(named, str) else [os.path.join(f, ".env") for f in folders]
    ):
        if interpreter.files.is_file(path) and isinstance(document := interpreter.files.read(path), Document):
            names = re.findall(r"(?m)^[ \t]*(?:export +)?(\w+) *=", document.source().text)
            return dict.fromkeys(names, os.path.basename(path))
    return {}


def word_thing(word: Word) -> AbstractValue:
    value = lift(word.value)
    if isinstance(value, Const):
        value.span, value.literal = word.value.span or word.span, word.literal
    return value


class _Argv(SequenceValue):
    """Remembers whether the code has put words of its own there."""

    __slots__ = ("original",)

    def __init__(self, interpreter: Interpreter) -> None:
        words = interpreter.launch.words if interpreter.launch else ()
        super().__init__(interpreter, [Const(interpreter.document.path), *map(word_thing, words)])
        if not interpreter.launch:
            self.store.slots["length"] = Const(1, "an empty command line, which a flag could override")
        self.original = self.store.slots["members"]

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        index = constant_of(key)
        if isinstance(index, int) and index >= len(self.members() or ()):
            return Unknown("it comes from the command line", interpreter.span, pure=True)
        return super().item(key, interpreter)


def command_words(given: AbstractValue | None, interpreter: Interpreter) -> tuple[Word, ...] | Unknown:
    """What a parser reads: the list that it is given, or the command line."""
    argv = interpreter.shared(_Argv)
    explicit = given is not None and given.present
    if not explicit and argv.store.slots["members"] is argv.original:
        return interpreter.launch.words if interpreter.launch else ()
    if given and explicit and isinstance(given, Const):
        return () if given.constant == "" else given.unknown("the parser is given text", interpreter.span)
    members = given.members() if given and explicit else (listed := argv.members()) and listed[1:]
    if members is None:
        return Unknown("the parser reads a list of words that is only known at run time", interpreter.span)
    values = [as_text(member).to_value() for member in members]
    if any(value.known and not isinstance(value.value, str) for value in values):
        return Unknown("the parser is given something other than words", interpreter.span)
    literals = [getattr(member, "literal", None) for member in members]
    return tuple(
        Word(v, v.span or interpreter.span, literal) for v, literal in zip(values, literals, strict=True)
    )


def _add_to_path(call: Call) -> AbstractValue:
    if isinstance(folder := constant_of(as_text(call.args[-1] if call.args else NONE)), str):
        call.interpreter.shared(Modules).added.insert(
            0, os.path.normpath(os.path.join(call.interpreter.directory, folder))
        )
    return NONE


def _chdir(call: Call) -> AbstractValue:
    from steplint.python.notebook.magics import change_directory

    if isinstance(path := constant_of(as_text(call.get(0, "path"))), str):
        change_directory(path, call.interpreter)
    return NONE


def set_argv(obj: AbstractValue, interpreter: Interpreter) -> None:
    """`sys.argv = [...]`"""
    argv, new = interpreter.shared(_Argv), SequenceValue.copy_of(obj, interpreter)
    for cell, value in new.store.slots.items():
        argv.store.set(cell, value)


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "os.getenv": _getenv,
    "os.chdir": _chdir,
    "os._exit": lambda call: EXIT,
    "sys.exit": lambda call: EXIT,
    "sys.path.append": _add_to_path,
    "sys.path.insert": _add_to_path,
    "dotenv.load_dotenv": _load_dotenv,
}
VALUES: dict[str, Callable[[Interpreter], AbstractValue]] = {
    "os.environ": lambda interpreter: interpreter.shared(_Environ),
    "sys.argv": lambda interpreter: interpreter.shared(_Argv),
}
