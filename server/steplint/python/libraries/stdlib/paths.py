"""`os.path` and `pathlib`, as far as they name the files that a run reads."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from steplint.model.origin import Origin
from steplint.model.value import Value
from steplint.python.interpreter.operators import within_limits
from steplint.python.libraries.data.sizes import write
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.reading import opened
from steplint.python.libraries.support import Behaviour, words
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
)
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

_PARTS: dict[str, Callable[[str], str]] = {
    "name": os.path.basename,
    "suffix": lambda path: os.path.splitext(path)[1],
    "stem": lambda path: os.path.splitext(os.path.basename(path))[0],
}
_READING = words("glob is_absolute is_dir iterdir mkdir relative_to rglob stat touch with_stem with_suffix")
MAX_PARENTS = 16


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
        if name in ("open", "write_text", "write_bytes"):
            return opened(self.text, call.get(0, "mode", "r") if name == "open" else Const("w"), call)
        if name in ("read_text", "read_bytes"):
            return opened(self.text, Const("r"), call).method("read", call.with_arguments([]))
        if name in ("rename", "replace"):
            return _overwrite(call.with_arguments([Binding(self), *call.positional]))
        return call.pure() if name in _READING else super().method(name, call)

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


def _of_text(function: Callable[..., Any]) -> Behaviour:
    return lambda call: call.spread or computed(function, [as_text(given) for given in call.args], call.span)


def _pair(function: Callable[[str], tuple[str, str]]) -> Behaviour:
    def behaviour(call: Call) -> AbstractValue:
        sides = [_of_text(lambda path, side=side: function(path)[side])(call) for side in (0, 1)]
        return SequenceValue(call.interpreter, sides, "tuple")

    return behaviour


def _located(call: Call) -> AbstractValue:
    return _of_text(call.interpreter.locate)(call)


def _glob(call: Call) -> AbstractValue:
    pattern = constant_of(as_text(call.get(0, "pathname")))
    is_shallow = isinstance(pattern, str) and "**" not in pattern and "root_dir" not in call.keywords
    found = call.interpreter.files.glob(call.interpreter.locate(pattern)) if is_shallow else ()
    return SequenceValue(call.interpreter, [Const(path) for path in found]) if found else call.pure()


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
    "os.getcwd": lambda call: Const(call.interpreter.directory),
    "glob.glob": _glob,
    **{f"shutil.{name}": _overwrite for name in ("copy", "copy2", "copyfile", "copytree", "move")},
    **dict.fromkeys(("os.rename", "os.replace", "urllib.urlretrieve"), _overwrite),
    "pathlib.Path": lambda call: Path(_of_text(_joined)(call)),
    "pathlib.Path.cwd": lambda call: Path(Const(call.interpreter.directory)),
}
