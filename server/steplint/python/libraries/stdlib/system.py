"""The environment and the command line, as `os` and `sys` show them."""

import os
import re
from collections.abc import Callable, Iterable

from steplint.model.launch import Word
from steplint.model.origin import Common
from steplint.model.paths import starting_points
from steplint.python.interpreter.imports import Modules
from steplint.python.libraries.huggingface.processes import launcher_variable, process_count
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    EXIT,
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    as_text,
    constant_of,
    is_none,
    join,
    lift,
)
from steplint.python.values.mappings import HIDDEN, entries_of, keywords_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter
from steplint.text.source import Document

# A scheduler or a notebook service sets these, whatever the user does.
_SET_BY_THE_MACHINE = ("SLURM_", "SM_", "COLAB_", "KAGGLE_", "OMPI_", "PBS_", "HOME", "PATH", "USER", "PWD")


def variable(name: str, default: AbstractValue | None, interpreter: Interpreter) -> AbstractValue:
    """`default` is None where the code insists on the variable."""
    span, cells = interpreter.span, interpreter.environment.slots
    if not (entry := cells.get(name)):
        return cells.get(HIDDEN) or _inherited(name, default, interpreter)
    value = default if default and is_none(entry.value) else entry.value
    return join([value, _inherited(name, default, interpreter)], span) if entry.optional else value


def _inherited(name: str, default: AbstractValue | None, interpreter: Interpreter) -> AbstractValue:
    span = interpreter.span
    if set_by_launcher := launcher_variable(name, interpreter):
        return set_by_launcher
    if interpreter.launch and name in interpreter.launch.environment:
        given = lift(interpreter.launch.environment[name])
        return given.described(LibraryOrigin.VARIABLE_GIVEN(name)) if isinstance(given, Const) else given
    if default is None or name.startswith(_SET_BY_THE_MACHINE):
        return Unknown(LibraryOrigin.VARIABLE(name), span)
    if not isinstance(default, Const):
        return default
    if name.endswith("WORLD_SIZE") and isinstance(count := process_count(interpreter), Const):
        return Const(default.constant, count.origin, span, None, count.certainty, count.assumes)
    return default.described(Common.OVERRIDABLE(LibraryOrigin.FALLBACK(name), "that variable"), span)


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
            self.invalidate(Unknown(LibraryOrigin.COMPUTED_NAME("os.environ.__setitem__"), interpreter.span))

    def remove(self, key: AbstractValue, interpreter: Interpreter) -> None:
        self.set_item(key, Binding(NONE), interpreter)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        variables = self.interpreter.environment
        for name, entry in list(variables.slots.items()):
            variables.set(name, why if name is HIDDEN else entry.holding(why))
        variables.set(HIDDEN, why)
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
            return call.pure() if name in ("copy", "items", "keys", "values") else super().method(name, call)
        found = _getenv(call)
        if name != "get":
            self.set_item(key, Binding(found if name == "setdefault" else NONE), interpreter)
        return found


def _getenv(call: Call) -> AbstractValue:
    if not isinstance(name := constant_of(call.get(0, "key")), str):
        return call.unknown(LibraryOrigin.COMPUTED_NAME("getenv"))
    return variable(name, call.get(1, "default"), call.interpreter)


def _load_dotenv(call: Call) -> AbstractValue:
    named = constant_of(as_text(call.get(0, "dotenv_path")))
    for name, file in dotenv_names(named, call.interpreter).items():
        why = call.unknown(LibraryOrigin.IN_DOTENV(name, file))
        call.interpreter.environment.set(name, Binding(why))
    return NONE


def dotenv_names(named: object, interpreter: Interpreter) -> dict[str, str]:
    """Each variable of that file or the nearest `.env`, with the file's name. Its values are secrets."""
    folders = starting_points(os.path.dirname(interpreter.document.path), interpreter.files)
    nearest = [os.path.join(folder, ".env") for folder in folders]
    for path in [interpreter.locate(named)] if isinstance(named, str) else nearest:
        if interpreter.files.is_file(path) and isinstance(document := interpreter.files.read(path), Document):
            names = re.findall(r"(?m)^[ \t]*(?:export +)?(\w+) *=", document.source().text)
            return dict.fromkeys(names, os.path.basename(path))
    return {}


def word_value(word: Word) -> AbstractValue:
    value = lift(word.value)
    if isinstance(value, Const):
        value.span, value.literal = word.value.span or word.span, word.literal
    return value


class _Argv(SequenceValue):
    """Remembers whether the code has put words of its own there."""

    __slots__ = ("original",)

    def __init__(self, interpreter: Interpreter) -> None:
        words = interpreter.launch.words if interpreter.launch else ()
        super().__init__(interpreter, [Const(interpreter.document.path), *map(word_value, words)])
        if not interpreter.launch:
            self.store.slots["length"] = Const(1, Common.OVERRIDABLE(LibraryOrigin.NO_FLAGS(), "a flag"))
        self.original = self.store.slots["members"]

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        index = constant_of(key)
        if isinstance(index, int) and index >= len(self.members() or ()):
            return Unknown(LibraryOrigin.COMMAND_LINE(), interpreter.span)
        return super().item(key, interpreter)


def command_words(given: AbstractValue | None, interpreter: Interpreter) -> tuple[Word, ...] | Unknown:
    """What a parser reads: the list that it is given, or the command line."""
    argv = interpreter.shared(_Argv)
    explicit = given is not None and given.present
    if not explicit and argv.store.slots["members"] is argv.original:
        return interpreter.launch.words if interpreter.launch else ()
    if constant_of(given) == "":
        return ()
    members = given.members() if given and explicit else (listed := argv.members()) and listed[1:]
    values = [as_text(member).to_value() for member in members or ()]
    if members is None or any(value.known and not isinstance(value.value, str) for value in values):
        return Unknown(PythonOrigin.RUN_TIME("args" if explicit else "sys.argv"), interpreter.span)
    places = zip(values, (getattr(member, "literal", None) for member in members), strict=True)
    return tuple(Word(value, value.span or interpreter.span, literal) for value, literal in places)


def _add_to_path(call: Call) -> AbstractValue:
    if isinstance(folder := constant_of(as_text(call.args[-1] if call.args else NONE)), str):
        call.interpreter.shared(Modules).added.insert(
            0, os.path.normpath(os.path.join(call.interpreter.directory, folder))
        )
    return NONE


def _chdir(call: Call) -> AbstractValue:
    if isinstance(path := constant_of(as_text(call.get(0, "path"))), str):
        call.interpreter.change_directory(path)
    return NONE


def _set_argv(call: Call) -> AbstractValue:
    for slot, value in SequenceValue.copy_of(call.get(0), call.interpreter).store.slots.items():
        call.interpreter.shared(_Argv).store.set(slot, value)
    return NONE


FUNCTIONS: dict[str, Behaviour] = {
    "os.getenv": _getenv,
    "sys.argv.__set__": _set_argv,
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
