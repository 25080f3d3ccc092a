"""The environment and the command line, as `os` and `sys` show them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

from steplint.model.launch import Word
from steplint.model.paths import starting_points
from steplint.python.interpreter.imports import Modules
from steplint.python.interpreter.state import World
from steplint.python.libraries.huggingface.processes import launcher_variable, process_count
from steplint.python.values.base import EXIT, NONE, Known, Thing, Unknown, constant_of, join, lift
from steplint.python.values.calls import Call, Entry
from steplint.python.values.mappings import HIDDEN, entries_of, keywords_of
from steplint.python.values.sequences import Items
from steplint.python.values.strings import as_text
from steplint.text.source import Document
from steplint.text.span import Span

# A scheduler or a notebook service sets these, whatever the user does.
_SET_BY_THE_MACHINE = ("SLURM_", "SM_", "COLAB_", "KAGGLE_", "OMPI_", "PBS_", "HOME", "PATH", "USER", "PWD")


def variable(name: str, default: Thing | None, world: World) -> Thing:
    """`default` is None where the code insists on the variable."""
    span, cells = world.span, world.environment.cells
    if entry := cells.get(name):
        return join([entry.thing, _inherited(name, default, world)], span) if entry.optional else entry.thing
    return cells.get(HIDDEN) or _inherited(name, default, world)


def _inherited(name: str, default: Thing | None, world: World) -> Thing:
    span = world.span
    if set_by_launcher := launcher_variable(name, world):
        return set_by_launcher
    if world.launch and name in world.launch.environment:
        given = lift(world.launch.environment[name])
        return given.described(f"${name}, which the command sets") if isinstance(given, Known) else given
    if default is None or name.startswith(_SET_BY_THE_MACHINE):
        return Unknown(f"the environment variable {name} is only known at run time", span, harmless=True)
    if not isinstance(default, Known):
        return default
    if name.endswith("WORLD_SIZE") and isinstance(count := process_count(world), Known):
        return Known(default.constant, count.origin, span, None, count.certainty, count.assumes)
    return default.described(f"the fallback for ${name}, which that variable could override", span)


class _Environ(Thing):
    def item(self, key: Thing, world: World) -> Thing:
        name = constant_of(key)
        return variable(name, None, world) if isinstance(name, str) else super().item(key, world)

    def __init__(self, world: World) -> None:
        self.world = world

    def has(self, key: Thing) -> bool | None:
        if not isinstance(name := constant_of(key), str):
            return None
        found = variable(name, NONE, self.world)
        return found.present if isinstance(found, Known) else None

    def set_item(self, key: Thing, entry: Entry, world: World) -> None:
        if isinstance(name := constant_of(key), str):
            world.environment.set(name, entry)
        else:
            self.forget(Unknown("the code sets environment variables that cannot be read", world.span, True))

    def remove(self, key: Thing, span: Span) -> None:
        self.set_item(key, Entry(Unknown("the code deletes the variable", span, harmless=True)), self.world)

    def forget(self, why: Unknown) -> Iterable[Thing]:
        self.world.environment.set(HIDDEN, why)
        return ()

    def method(self, name: str, call: Call) -> Thing:
        world, key = call.world, call.get(0, "key")
        if name == "update":
            for other in (*call.args, keywords_of(call)):
                entries, hidden = entries_of(other, world)
                for variable_name, entry in entries.items():
                    world.environment.set(variable_name, entry)
                if hidden:
                    self.forget(hidden)
            return NONE
        if name not in ("get", "setdefault", "pop"):
            return super().method(name, call)
        found = _getenv(call)
        if name != "get":
            self.set_item(key, Entry(found if name == "setdefault" else NONE), world)
        return found


def _getenv(call: Call) -> Thing:
    if not isinstance(name := constant_of(call.get(0, "key")), str):
        return call.unknown("the environment variable's name is only known at run time")
    return variable(name, call.get(1, "default"), call.world)


def _load_dotenv(call: Call) -> Thing:
    for name, file in dotenv_names(constant_of(as_text(call.get(0, "dotenv_path"))), call.world).items():
        why = call.unknown(f"{name} is set in {file}, whose values steplint does not read")
        call.world.environment.set(name, Entry(why))
    return NONE


def dotenv_names(named: object, world: World) -> dict[str, str]:
    """Each variable of that file or the nearest `.env`, with the file's name. Its values are secrets."""
    folders = starting_points(os.path.dirname(world.document.path), world.files)
    for path in (
        [world.locate(named)] if isinstance(named, str) else [os.path.join(f, ".env") for f in folders]
    ):
        if world.files.is_file(path) and isinstance(document := world.files.read(path), Document):
            names = re.findall(r"(?m)^[ \t]*(?:export +)?(\w+) *=", document.source().text)
            return dict.fromkeys(names, os.path.basename(path))
    return {}


def word_thing(word: Word) -> Thing:
    thing = lift(word.value)
    if isinstance(thing, Known):
        thing.span, thing.literal = word.value.span or word.span, word.literal
    return thing


class _Argv(Items):
    """Remembers whether the code has put words of its own there."""

    __slots__ = ("original",)

    def __init__(self, world: World) -> None:
        words = world.launch.words if world.launch else ()
        super().__init__(world, [Known(world.document.path), *map(word_thing, words)])
        if not world.launch:
            self.store.cells["length"] = Known(1, "an empty command line, which a flag could override")
        self.original = self.store.cells["members"]

    def item(self, key: Thing, world: World) -> Thing:
        index = constant_of(key)
        if isinstance(index, int) and index >= len(self.members() or ()):
            return Unknown("it comes from the command line", world.span, harmless=True)
        return super().item(key, world)


def command_words(given: Thing | None, world: World) -> tuple[Word, ...] | Unknown:
    """What a parser reads: the list that it is given, or the command line."""
    argv = world.shared(_Argv)
    explicit = given is not None and given.present
    if not explicit and argv.store.cells["members"] is argv.original:
        return world.launch.words if world.launch else ()
    if given and explicit and isinstance(given, Known):
        return () if given.constant == "" else given.unknown("the parser is given text", world.span)
    members = given.members() if given and explicit else (listed := argv.members()) and listed[1:]
    if members is None:
        return Unknown("the parser reads a list of words that is only known at run time", world.span)
    values = [as_text(member).value() for member in members]
    if any(value.known and not isinstance(value.value, str) for value in values):
        return Unknown("the parser is given something other than words", world.span)
    literals = [getattr(member, "literal", None) for member in members]
    return tuple(Word(v, v.span or world.span, literal) for v, literal in zip(values, literals, strict=True))


def _add_to_path(call: Call) -> Thing:
    if isinstance(folder := constant_of(as_text(call.args[-1] if call.args else NONE)), str):
        call.world.shared(Modules).added.insert(
            0, os.path.normpath(os.path.join(call.world.directory, folder))
        )
    return NONE


def _chdir(call: Call) -> Thing:
    from steplint.python.notebook.magics import change_directory

    if isinstance(path := constant_of(as_text(call.get(0, "path"))), str):
        change_directory(path, call.world)
    return NONE


def set_argv(thing: Thing, world: World) -> None:
    """`sys.argv = [...]`"""
    argv, new = world.shared(_Argv), Items.copy_of(thing, world)
    for cell, value in new.store.cells.items():
        argv.store.set(cell, value)


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {
    "os.getenv": _getenv,
    "os.chdir": _chdir,
    "os._exit": lambda call: EXIT,
    "sys.exit": lambda call: EXIT,
    "sys.path.append": _add_to_path,
    "sys.path.insert": _add_to_path,
    "dotenv.load_dotenv": _load_dotenv,
}
VALUES: dict[str, Callable[[World], Thing]] = {
    "os.environ": lambda world: world.shared(_Environ),
    "sys.argv": lambda world: world.shared(_Argv),
}
