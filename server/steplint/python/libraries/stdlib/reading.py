"""Opening files, and loading configs or rows from them."""

from __future__ import annotations

import os
from collections.abc import Callable

from steplint.model.dataset import Dataset
from steplint.model.value import Value, derived
from steplint.python.interpreter.state import Interpreter
from steplint.python.libraries.data import sizes
from steplint.python.libraries.huggingface.export import imported
from steplint.python.values.base import NONE, AbstractValue, Const, Union, Unknown, constant_of
from steplint.python.values.calls import Call
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.strings import as_text
from steplint.text.span import Span

Behaviour = Callable[[Call], AbstractValue]


class File(AbstractValue):
    """An open file, which also stands for its text. Iterating gives its lines."""

    def __init__(self, path: str, span: Span) -> None:
        self.path = path
        self.span = span
        self.skipped = 0  # lines or rows that were read off the top
        self.format, self.options = "text", dict[str, object]()

    def table(self, interpreter: Interpreter, format: str, **options: object) -> Dataset:
        from steplint.datasets.tables import table

        return table([self.path], format, options, interpreter.files, self.span)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        whole = self.table(interpreter, self.format, **self.options)
        rows = derived(
            max((whole.rows.value or 0) - self.skipped, 0),
            whole.rows.origin,
            whole.rows,
            span=whole.rows.span,
        )
        return Dataset(rows, whole.identity)

    def length(self, interpreter: Interpreter) -> Value[int]:
        return self.dataset(interpreter).rows

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        return (
            _Line(self, interpreter) if self.format == "text" else Unknown("a row of a file", self.span, True)
        )

    def lines(self, interpreter: Interpreter) -> SequenceValue:
        lines = SequenceValue.copy_of(self, interpreter)
        lines.typical = (self.any_member(interpreter), lines.store.slots["length"])
        return lines

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "read" and not call.positional:
            return _Text(self)
        if name == "readlines" and not call.positional:
            return self.lines(call.interpreter)
        self.skipped += name in ("readline", "__next__")
        return super().method(name, call)


class _Line(AbstractValue):
    """Any line of a file. Code tests for blank ones, and most files have none."""

    may_raise = True

    def __init__(self, file: File, interpreter: Interpreter) -> None:
        self.file = file
        self.interpreter = interpreter

    def method(self, name: str, call: Call) -> AbstractValue:
        return self if name in ("strip", "rstrip") and not call.positional else self.unknown("")

    def truth(self) -> bool | None:
        lines = self.file.table(self.interpreter, "text").rows
        filled = self.file.table(self.interpreter, "text", sample_by="filled line").rows
        return (lines.known and lines.value == filled.value) or None

    def to_value(self) -> Value[object]:
        return self.unknown("").to_value()

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return Unknown("it is read from a file", self.file.span, pure=True)


class _Text(AbstractValue):
    def __init__(self, file: File) -> None:
        self.file = file

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "splitlines":
            return self.file.lines(call.interpreter)
        return self if name == "decode" else super().method(name, call)

    def to_value(self) -> Value[object]:
        return Unknown("it is read from a file", self.file.span).to_value()


def opened(path: AbstractValue, mode: AbstractValue, call: Call) -> AbstractValue:
    if isinstance(path, Union):
        return path.each(lambda option: opened(option, mode, call))
    name, how = constant_of(as_text(path)), constant_of(mode)
    if not isinstance(name, str) or not isinstance(how, str):
        return as_text(path).unknown("which file it opens is only known at run time", call.span)
    located = call.interpreter.locate(name)
    if set(how) & set("wax+"):
        sizes.write(call.interpreter, located, "", NONE)
        return call.unknown("a file that is being written")
    if sizes.written(call.interpreter, located, "") is not None:
        return call.unknown(f"the code itself writes {os.path.basename(name)}")
    return File(located, call.span)


def _open(call: Call) -> AbstractValue:
    return opened(call.get(0, "file"), call.get(1, "mode", "r"), call)


def _read_text(given: AbstractValue, call: Call, action: Callable[[File], AbstractValue]) -> AbstractValue:
    if isinstance(given, Union):
        return given.each(lambda option: _read_text(option, call, action))
    file = given.file if isinstance(given, _Text) else given
    if not isinstance(file, File):
        return given.unknown("what it parses is only known at run time", call.span)
    return action(file)


def config_at(path: str, loader: str, interpreter: Interpreter, dotted: bool = False) -> AbstractValue:
    from steplint.configs.loading import load_config

    interpreter.loaders[path] = loader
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

    def load(file: File) -> AbstractValue:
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

    def __init__(self, file: File, why: Unknown) -> None:
        super().__init__(why.why, why.span, pure=True)
        self.file = file

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if isinstance(field := constant_of(key), str):
            rows = self.file.table(interpreter, "json", layout="array", field=field)
            if rows.rows.known:
                return SequenceValue.sized(interpreter, rows.rows, rows.identity)
        return Unknown(self.why, self.span, pure=True)


def _rows_of(format: str, opener: Behaviour, **options: object) -> Behaviour:
    def read(call: Call) -> AbstractValue:
        file = opener(call)
        if not isinstance(file, File) or file.skipped or call.keywords.keys() - {"delimiter", "mode"}:
            return file.unknown("its rows are only known at run time", call.span)
        rows = File(file.path, file.span)
        rows.format, rows.options = format, dict(options)
        if delimiter := constant_of(call.find(None, "delimiter")):
            rows.options["sep"] = delimiter
        return rows

    return read


FUNCTIONS: dict[str, Behaviour] = {
    **dict.fromkeys(("builtins.open", "io.open", "codecs.open"), _open),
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
