"""`os.path` and `pathlib`, as far as they name the files that a run reads."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from glob import escape
from typing import Any

from steplint.datasets.origins import DataOrigin
from steplint.model.origin import Origin
from steplint.model.value import Value, exact
from steplint.python.interpreter.operators import within_limits
from steplint.python.libraries.data.files import write, written
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.reading import opened
from steplint.python.libraries.support import Behaviour, pair, unread, words
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    as_text,
    computed,
    constant_of,
    lift,
)
from steplint.python.values.sequences import MAX_MEMBERS, SequenceValue, lazily
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

_PARTS: dict[str, Callable[[str], str]] = {
    "name": os.path.basename,
    "suffix": lambda path: os.path.splitext(path)[1],
    "stem": lambda path: os.path.splitext(os.path.basename(path))[0],
}
_READING = words("is_absolute mkdir relative_to stat touch with_stem with_suffix")
MAX_PARENTS = 16
MAX_WALKED = 5_000  # entries, each of which is asked whether it is a folder


def _parent(path: str) -> str:
    return os.path.dirname(path.rstrip("/") or "/") or "."


def _joined(*parts: str) -> Any:
    return within_limits(os.path.join(*parts) if parts else ".")


class Path(AbstractValue):
    def __init__(self, text: AbstractValue) -> None:
        self.text = text

    def _derived(self, function: Callable[..., str], span: Span, *others: AbstractValue) -> Path:
        return Path(computed(function, (self.text, *map(as_text, others)), span))

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        return self._derived(_joined, interpreter.span, other) if operator == "/" else None

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "parent":
            return self._derived(_parent, interpreter.span)
        if name == "parents":
            parents = [self._derived(_parent, interpreter.span)]
            while len(parents) < MAX_PARENTS:
                parents.append(parents[-1]._derived(_parent, interpreter.span))
            return SequenceValue(interpreter, parents, "tuple")
        if name in _PARTS:
            return computed(_PARTS[name], [self.text], interpreter.span)
        return super().attribute(name, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("resolve", "absolute"):
            return self._derived(call.interpreter.locate, call.span)
        if name == "joinpath":
            return self._derived(_joined, call.span, *call.args)
        if name == "with_name":
            return self._derived(lambda path, new: _joined(_parent(path), new), call.span, call.get(0))
        if name in ("expanduser", "as_posix"):
            return self if name == "expanduser" else self.text
        if name in ("exists", "is_file"):
            return _exists(self.text, call)
        if name == "is_dir":
            return _is_folder(self.text, call)
        if name in ("open", "write_text", "write_bytes"):
            return opened(self.text, call.get(0, "mode", "r") if name == "open" else Const("w"), call)
        if name in ("read_text", "read_bytes"):
            return opened(self.text, Const("r"), call).method("read", call.with_arguments([]))
        if name in ("glob", "rglob", "iterdir"):
            return self._listed(name, call)
        if name in ("rename", "replace"):
            return _overwrite(call.with_arguments([Binding(self), *call.positional]))
        return call.pure() if name in _READING else super().method(name, call)

    def _listed(self, name: str, call: Call) -> AbstractValue:
        folder, pattern = (
            constant_of(self.text),
            "*" if name == "iterdir" else constant_of(call.get(0, "pattern")),
        )
        if not isinstance(folder, str) or not isinstance(pattern, str) or pattern.endswith("**"):
            return unread(call, call.get(0) if isinstance(folder, str) else self.text)
        whole = os.path.join(
            escape(call.interpreter.locate(folder)), "**" if name == "rglob" else "", pattern
        )
        # Unlike the module `glob`, these match hidden files too.
        hidden = [
            os.path.join(os.path.dirname(whole), "." + last)
            for last in [os.path.basename(whole)]
            if last[:1] == "*"
        ]
        found = _found([path for each in (whole, *hidden) for path in _matches(each, call)], call, Path)
        return lazily(call, lambda: found, ())

    def changed_by(self, method: str) -> bool:
        return False

    def truth(self) -> bool | None:
        return True

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        return self if isinstance(other, Path) and self.text.joined(other.text) else None

    def to_value(self) -> Value[Any]:
        return self.text.to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.text.unknown(why, span)


def _exists(text: AbstractValue, call: Call) -> AbstractValue:
    """What is missing here may well be there when the run starts, so only presence is an answer."""
    path, files = constant_of(text), call.interpreter.files
    if isinstance(path, str) and path and files.is_file(call.interpreter.locate(path)):
        return Const(True)
    return call.unknown(LibraryOrigin.PATH_MAY_EXIST())


def _is_folder(text: AbstractValue, call: Call) -> AbstractValue:
    path = constant_of(text)
    if isinstance(path, str) and path and call.interpreter.files.is_folder(call.interpreter.locate(path)):
        return Const(True)
    return Const(False) if (is_file := _exists(text, call)).truth() else is_file


def _of_text(function: Callable[..., Any]) -> Behaviour:
    return lambda call: call.spread or computed(function, [as_text(given) for given in call.args], call.span)


def _pair(function: Callable[[str], tuple[str, str]]) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        sides = [_of_text(lambda path, side=side: function(path)[side])(call) for side in (0, 1)]
        return SequenceValue(call.interpreter, sides, "tuple")

    return behaviour


def _located(call: Call) -> AbstractValue:
    return _of_text(call.interpreter.locate)(call)


def _matches(pattern: str, call: Call) -> tuple[str, ...]:
    files = call.interpreter.files
    return files.cached(("glob", pattern), lambda: files.glob(pattern))


def _found(
    paths: Sequence[str], call: Call, make: Callable[[Const], AbstractValue] = lambda text: text
) -> AbstractValue:
    """What is missing here may well be there when the run starts, so only files are an answer."""
    if not paths or any(written(call.interpreter, path, "") for path in paths[:1]):
        return call.unknown(LibraryOrigin.NO_FILES())
    folder = os.path.commonpath([os.path.dirname(path) for path in paths])
    length = exact(len(paths), DataOrigin.IN_FOLDER(len(paths), os.path.basename(folder)), call.span)
    if len(paths) > MAX_MEMBERS:
        return SequenceValue.sized(call.interpreter, length, folder)
    found = SequenceValue(call.interpreter, [make(Const(path)) for path in paths])
    found.identity, found.store.slots["length"] = folder, lift(length)
    return found


def _glob(call: Call) -> AbstractValue:
    given, recursive = as_text(call.get(0, "pathname")), call.get(None, "recursive").truth()
    pattern = constant_of(given)
    if not isinstance(pattern, str) or recursive is None or call.keywords.keys() - {"pathname", "recursive"}:
        return unread(call, given)
    if pattern.endswith(("**", "/")):  # these match folders in ways of their own
        return unread(call)
    start = call.interpreter.directory_for(re.split(r"[^/]*[*?[]", pattern)[0] or ".")
    whole = os.path.normpath(
        os.path.join(escape(start), pattern if recursive else pattern.replace("**", "*"))
    )
    return _found(_matches(whole, call), call)


def _listdir(call: Call) -> AbstractValue:
    given = as_text(call.get(0, "path", "."))
    if not isinstance(folder := constant_of(given), str):
        return unread(call, given)
    folder = call.interpreter.locate(folder)
    paths = [os.path.join(folder, name) for name in call.interpreter.files.entries(folder)]
    return _found(paths, call, lambda path: Const(os.path.basename(path.constant)))


def _walk(call: Call) -> AbstractValue:
    given, interpreter, files = as_text(call.get(0, "top")), call.interpreter, call.interpreter.files
    if not isinstance(top := constant_of(given), str) or len([*call.values()]) > 1:
        return unread(call, given)
    root = interpreter.locate(top)
    below = _matches(os.path.join(escape(root), "**"), call)
    if not 0 < len(below) <= MAX_WALKED:
        return unread(call) if below else call.unknown(LibraryOrigin.NO_FILES())
    entered = set(map(os.path.dirname, below))
    steps, subfolders, waiting = list[AbstractValue](), list[AbstractValue](), [(top, root)]
    while waiting:
        shown, folder = waiting.pop()
        names = files.entries(folder)
        if names and folder not in entered:  # a link or a hidden folder, which the pattern leaves out
            return unread(call)
        inner = [name for name in names if files.is_folder(os.path.join(folder, name))]
        subfolders.append(SequenceValue(interpreter, [Const(name) for name in inner]))
        others = SequenceValue(interpreter, [Const(name) for name in names if name not in inner])
        steps.append(pair(call, Const(shown), subfolders[-1], others))
        waiting += ((os.path.join(shown, name), os.path.join(folder, name)) for name in reversed(inner))
    # Code that prunes a list of folders changes the rest of the walk.
    return lazily(call, lambda: pair(call, *steps), subfolders)


def _overwrite(call: Call) -> AbstractValue:
    """Copying or moving: what is on disk at the target now says nothing of what is read from it later."""
    source = constant_of(as_text(call.get(0, "src")))
    target = constant_of(as_text(call.find(1, "dst") or call.get(None, "filename")))
    if isinstance(target, str):
        is_file = "tree" not in call.callee and isinstance(source, str)
        into = is_file and call.interpreter.files.is_folder(call.interpreter.locate(target))
        write(call.interpreter, os.path.join(target, os.path.basename(source)) if into else target, "", NONE)
    return call.pure()


FUNCTIONS: dict[str, Behaviour] = {
    "os.path.join": _of_text(_joined),
    "os.path.dirname": _of_text(os.path.dirname),
    "os.path.basename": _of_text(os.path.basename),
    "os.path.normpath": _of_text(os.path.normpath),
    "os.path.expanduser": _of_text(str),
    "os.fspath": _of_text(str),
    "os.path.splitext": _pair(os.path.splitext),
    "os.path.split": _pair(os.path.split),
    "os.path.abspath": _located,
    "os.path.realpath": _located,
    "os.path.exists": lambda call: _exists(as_text(call.get(0)), call),
    "os.path.isfile": lambda call: _exists(as_text(call.get(0)), call),
    "os.path.isdir": lambda call: _is_folder(as_text(call.get(0)), call),
    "os.getcwd": lambda call: Const(call.interpreter.directory),
    "glob.glob": _glob,
    "os.listdir": _listdir,
    "os.walk": _walk,
    **{f"shutil.{name}": _overwrite for name in ("copy", "copy2", "copyfile", "copytree", "move")},
    **dict.fromkeys(("os.rename", "os.replace", "urllib.urlretrieve"), _overwrite),
    "pathlib.Path": lambda call: Path(_of_text(_joined)(call)),
    "pathlib.Path.cwd": lambda call: Path(Const(call.interpreter.directory)),
}
