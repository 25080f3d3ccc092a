"""Opening files, and loading configs or rows from them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from steplint.configs.loading import load_config
from steplint.datasets.tables import table
from steplint.model.dataset import Dataset
from steplint.model.origin import Origin
from steplint.model.value import Value
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.data.files import files_of, write, written
from steplint.python.libraries.export import imported
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, unread
from steplint.python.values.base import NONE, AbstractValue, Call, Const, Union, Unknown, as_text, constant_of
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter
from steplint.text.span import Span


@dataclass(eq=False)
class _Rows(AbstractValue):
    """The lines of a file, or its rows in another format."""

    path: str
    span: Span
    format: str = "text"
    options: dict[str, object] = field(default_factory=dict)
    skipped: int = 0  # those that were read off the top

    def table(self, interpreter: Interpreter, format: str, **options: object) -> Dataset:
        return table([self.path], format, options, files_of(interpreter), self.span)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        whole = self.table(interpreter, self.format, **self.options)
        count = whole.rows.value
        return Dataset(whole.rows.carrying(count and max(count - self.skipped, 0)), whole.identity)

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.dataset(interpreter).rows

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return _Line(self, interpreter) if self.format == "text" else self.unknown()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return Unknown(LibraryOrigin.IN_FILE(os.path.basename(self.path)), self.span)


class File(AbstractValue):
    """An open file. What has been read of it is gone."""

    is_context_manager = True

    def __init__(self, rows: _Rows, interpreter: Interpreter) -> None:
        self.path, self._whole = rows.path, rows
        self.store = HeapObject(interpreter.heap, {"rest": rows})

    def iterated(self, interpreter: Interpreter) -> AbstractValue:
        rest: AbstractValue = self.store.slots["rest"]
        self.invalidate(Unknown(LibraryOrigin.USED_UP(os.path.basename(self.path)), interpreter.span))
        return rest

    def invalidate(self, why: Unknown) -> tuple[()]:
        self.store.set("rest", why)
        return ()

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("read", "readlines") and not call.positional:
            rest = self.iterated(call.interpreter)
            return _Text(rest) if name == "read" else _lines(rest, call.interpreter)
        if name in ("readline", "__next__") and isinstance(rest := self.store.slots["rest"], _Rows):
            self.store.set("rest", replace(rest, skipped=rest.skipped + 1))
        elif name == "seek" and [*map(constant_of, call.args)] == [0]:
            self.store.set("rest", self._whole)
        elif name != "close":
            return super().method(name, call)
        return self._whole.unknown()


def _lines(rows: AbstractValue, interpreter: Interpreter) -> SequenceValue:
    lines = SequenceValue.copy_of(rows, interpreter)
    lines.typical = (rows.any_member(interpreter), lines.store.slots["length"])
    return lines


class _Text(AbstractValue):
    may_raise = True

    def __init__(self, rows: AbstractValue) -> None:
        self.rows = rows

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "splitlines":
            rows = self.rows
            every_break = (
                replace(rows, options={"sample_by": "unicode line"}) if isinstance(rows, _Rows) else rows
            )
            return _lines(every_break, call.interpreter)
        return self if name == "decode" else call.pure(self.unknown().why)

    def to_value(self) -> Value[object]:
        return self.unknown().to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.rows.unknown()


class _Line(_Text):
    """Any line of a file. Code tests for blank ones, and most files have none."""

    def __init__(self, rows: _Rows, interpreter: Interpreter) -> None:
        self.rows = rows
        self._count = partial(rows.table, interpreter, "text")

    def method(self, name: str, call: Call) -> AbstractValue:
        return self if name in ("strip", "rstrip") and not call.positional else self.unknown()

    def truth(self) -> bool | None:
        lines = self._count().rows
        return (lines.known and lines.value == self._count(sample_by="filled line").rows.value) or None


def opened(path: AbstractValue, mode: AbstractValue, call: Call) -> AbstractValue:
    if isinstance(path, Union):
        return path.each(lambda option: opened(option, mode, call))
    name, how = constant_of(as_text(path)), constant_of(mode)
    if not isinstance(name, str) or not isinstance(how, str):
        return _Unread(unread(call, as_text(path)), call)
    located = call.interpreter.locate(name)
    if set(how) & set("wax+"):
        write(call.interpreter, located, "", NONE)
    rewritten = written(call.interpreter, located, "")
    return (
        _Unread(rewritten.unknown(), call) if rewritten else File(_Rows(located, call.span), call.interpreter)
    )


class _Unread(ExternalResult):
    """An open file whose contents are not known."""

    def __init__(self, why: Unknown, call: Call) -> None:
        super().__init__("builtins.open", call)
        self.why = why

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.why


def _open(call: Call) -> AbstractValue:
    return opened(call.get(0, "file"), call.get(1, "mode", "r"), call)


def _read_text(given: AbstractValue, call: Call, action: Callable[[_Rows], AbstractValue]) -> AbstractValue:
    if isinstance(given, Union):
        return given.each(lambda option: _read_text(option, call, action))
    rows = given.iterated(call.interpreter) if isinstance(given, File) else given
    rows = given.rows if type(given) is _Text else rows
    return action(rows) if isinstance(rows, _Rows) and not rows.skipped else unread(call, rows)


def config_at(path: str, loader: str, interpreter: Interpreter, dotted: bool = False) -> AbstractValue:
    if rewritten := written(interpreter, path, ""):
        return rewritten
    interpreter.observed.loaders[path] = loader
    return imported(load_config(path, interpreter.files, loader), interpreter, dotted).value


def _config(loader: str) -> Behaviour:
    def load(call: Call) -> AbstractValue:
        given = call.find(0, "stream") or call.get(None, "f")
        if loader == "toml" and isinstance(as_text(given), Const):
            given = opened(given, Const("r"), call)
        return _read_text(given, call, lambda file: config_at(file.path, loader, call.interpreter))

    return load


def _json(call: Call) -> AbstractValue:
    """An array is taken for data, which is counted and never loaded."""

    def load(file: _Rows) -> AbstractValue:
        rows = file.table(call.interpreter, "json", layout="array")
        if rows.rows.known:
            return SequenceValue.sized(call.interpreter, rows.rows, rows.identity)
        loaded = config_at(file.path, "json", call.interpreter, dotted="object_hook" in call.keywords)
        if isinstance(loaded, DictValue) or not call.interpreter.files.is_file(file.path):
            return loaded
        return _LargeJson(file, loaded.unknown(rows.rows.origin, call.span))

    return _read_text(call.get(0, "fp"), call, load)


class _LargeJson(Unknown):
    """Too large for a config, but one of its fields may be the rows."""

    __slots__ = ("file",)

    def __init__(self, file: _Rows, why: Unknown) -> None:
        super().__init__(why.why, why.span)
        self.file = file

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if isinstance(field := constant_of(key), str):
            rows = self.file.table(interpreter, "json", layout="array", field=field)
            if rows.rows.known:
                return SequenceValue.sized(interpreter, rows.rows, rows.identity)
        return Unknown(self.why, self.span)


def _rows_of(format: str, opener: Behaviour, **options: object) -> Behaviour:
    def read(call: Call) -> AbstractValue:
        def parsed(lines: _Rows) -> AbstractValue:
            delimiter = constant_of(call.get(None, "delimiter", ","))
            if (
                call.keywords.keys() - {"delimiter", "mode"}
                or len(call.positional) > 1 + (format == "json")
                or not delimiter
            ):
                return unread(call)
            own = {"sep": delimiter} if format == "csv" else {}
            return File(replace(lines, format=format, options=options | own), call.interpreter)

        return _read_text(opener(call), call, parsed)

    return read


FUNCTIONS: dict[str, Behaviour] = {
    **dict.fromkeys(("builtins.open", "io.open", "codecs.open", "gzip.open"), _open),
    **dict.fromkeys(("json.load", "json.loads"), _json),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load", "yaml.unsafe_load"), _config("pyyaml")),
    **{
        f"{package}.{name}": _config("toml")
        for package in ("toml", "tomli", "tomllib")
        for name in ("load", "loads")
    },
    "jsonlines.open": _rows_of("json", _open, layout="lines"),
    "csv.DictReader": _rows_of("csv", lambda call: call.get(0)),
    "csv.reader": _rows_of("csv", lambda call: call.get(0), header=None, skip_blank_lines=False),
}
