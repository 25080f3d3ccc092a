"""OmegaConf and Hydra."""

import os
from collections.abc import Iterable, Sequence
from functools import partial

from steplint.configs.hydra import compose
from steplint.configs.interpolation import interpolated, merged
from steplint.configs.loading import holding, read_config
from steplint.configs.overrides import overridden
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.launch import Word
from steplint.model.value import Value, exact
from steplint.python.interpreter.external import external
from steplint.python.interpreter.functions import Partial
from steplint.python.libraries.data.files import written
from steplint.python.libraries.export import exported_arguments, imported
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.records import as_mapping
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.libraries.support import Behaviour, call_with, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Native,
    Unknown,
    as_text,
    constant_of,
    invalidate,
)
from steplint.python.values.mappings import DictValue, environment_of, keywords_of
from steplint.python.values.state import Interpreter

_EMPTY = holding(Argument("", exact({}, LibraryOrigin.EMPTY()), Syntax.YAML), Arguments())


class _Config(DictValue):
    """Remembers its `${...}` unresolved, for as long as nothing changes it, so that it can be merged."""

    __slots__ = ("raw", "since")

    def __init__(self, resolved: DictValue, raw: Argument, interpreter: Interpreter) -> None:
        super().__init__(interpreter, resolved.entries, resolved.hidden, dotted=True)
        self.raw = raw
        self.since = exported_arguments(self.entries, self.hidden)


def _variables(interpreter: Interpreter) -> dict[str, Value[str]]:
    return {**(interpreter.launch.environment if interpreter.launch else {}), **environment_of(interpreter)}


def _resolved(raw: Argument, interpreter: Interpreter) -> AbstractValue:
    value = imported(interpolated(raw, _variables(interpreter)), interpreter, dotted=True).value
    return _Config(value, raw, interpreter) if isinstance(value, DictValue) else value


def _raw(value: AbstractValue, call: Call) -> Argument:
    if getattr(value, "is_record", False):
        value = call.invoke(value)
    if isinstance(value, _Config) and exported_arguments(value.entries, value.hidden) == value.since:
        return value.raw
    mapping = as_mapping(value, call.interpreter, dotted=True)
    if isinstance(mapping, DictValue):
        return holding(_EMPTY, exported_arguments(mapping.entries, mapping.hidden))
    return holding(_EMPTY, Arguments(hidden=unread(call, value).to_value()))


def _load(call: Call) -> AbstractValue:
    given = as_text(call.get(0, "file_"))
    path = getattr(given, "path", None) or constant_of(given)
    if not isinstance(path, str):
        return unread(call, given)
    path = call.interpreter.locate(path)
    if rewritten := written(call.interpreter, path, ""):
        return rewritten
    call.interpreter.observed.loaders[path] = "omegaconf"
    return _resolved(read_config(path, call.interpreter.files, "omegaconf"), call.interpreter)


def _merge(call: Call) -> AbstractValue:
    raw = _EMPTY
    for config in (*call.args, *filter(None, [call.spread])):
        raw = merged(raw, _raw(config, call))
    return _resolved(raw, call.interpreter)


def _from_words(call: Call) -> AbstractValue:
    words = command_words(call.find(0, "args_list") or call.find(None, "dotlist"), call.interpreter)
    return words if isinstance(words, Unknown) else _resolved(overridden(_EMPTY, words), call.interpreter)


def _select(call: Call) -> AbstractValue:
    found, key = call.get(0, "cfg"), constant_of(call.get(1, "key"))
    for part in key.split(".") if isinstance(key, str) else [None]:
        if not isinstance(found, DictValue) or part is None:
            return unread(call, found)
        found = found.find(part, call.get(None, "default")) or NONE
    return found


def _update(call: Call) -> AbstractValue:
    owner, key = call.get(0, "cfg"), constant_of(call.get(1, "key"))
    *parents, last = key.split(".") if isinstance(key, str) else [""]
    for part in parents:
        owner = owner.item(Const(part), call.interpreter)
    if last and isinstance(owner, DictValue) and not isinstance(call.get(2, "value"), DictValue):
        owner.set_item(Const(last), Binding(call.get(2, "value"), Syntax.ASSIGNMENT), call.interpreter)
    else:
        invalidate([call.get(0, "cfg")], call.unknown(PythonOrigin.CHANGED("OmegaConf.update")))
    return NONE


def _composed(
    folder: AbstractValue, name: AbstractValue, words: Sequence[Word] | Unknown, call: Call
) -> AbstractValue:
    interpreter, here = call.interpreter, os.path.dirname(call.span.path)
    where, which = constant_of(as_text(folder)), constant_of(name)
    if isinstance(words, Unknown):
        return words
    if folder.may_raise or name.may_raise or not isinstance(folder.to_value().value or "", str):
        return unread(call, name if name.may_raise else folder)
    path = os.path.normpath(os.path.join(here, where or ""))
    root = compose(path, str(which or ""), words, interpreter.files, _variables(interpreter), here)
    config = imported(root, interpreter, dotted=True).value
    for argument in _all_arguments(root):
        for span in (argument.key, argument.literal):
            if span and span.path.lower().endswith((".yaml", ".yml")):
                interpreter.observed.loaders[span.path] = "omegaconf"
    return config


def _all_arguments(root: Argument) -> Iterable[Argument]:
    waiting, room = [root], 10_000
    while waiting and (room := room - 1):
        yield (argument := waiting.pop())
        waiting += argument.nested.given.values() if argument.nested else ()


def _main(outer: Call) -> AbstractValue:
    def decorate(decoration: Call) -> AbstractValue:
        function = decoration.get(0)

        def run(call: Call) -> AbstractValue:
            words = command_words(None, call.interpreter)
            folder, name = outer.get(0, "config_path"), outer.get(1, "config_name")
            return call.invoke(function, call.find(0) or _composed(folder, name, words, outer))

        return Native(run)

    return Native(decorate)


class _Initialised:
    def __init__(self, interpreter: Interpreter) -> None:
        self.folder: AbstractValue = Unknown(PythonOrigin.RUN_TIME("config_path"))


def _initialize(call: Call) -> AbstractValue:
    call.interpreter.shared(_Initialised).folder = call.find(0, "config_path") or call.get(None, "config_dir")
    return NONE


def _compose(call: Call) -> AbstractValue:
    overrides = call.find(1, "overrides")
    words = command_words(overrides, call.interpreter) if overrides and overrides.present else ()
    return _composed(call.interpreter.shared(_Initialised).folder, call.get(0, "config_name"), words, call)


def _instantiate(call: Call) -> AbstractValue:
    interpreter, config = call.interpreter, call.get(0, "config")
    target = constant_of(config.find("_target_")) if isinstance(config, DictValue) else None
    if not isinstance(config, DictValue) or not isinstance(target, str):
        return config if isinstance(config, Unknown) else call.out_of_sight("instantiate")
    values = config.copy(interpreter)
    values.update(keywords_of(call), interpreter)
    entries = {}
    for name, entry in values.entries.items():
        nested = isinstance(entry.value, DictValue) and "_target_" in entry.value.store.slots
        if isinstance(name, str) and not name.startswith("_"):
            inner = Call(interpreter, call.span, [entry], {}, call.anchor)
            entries[name] = entry.holding(_instantiate(inner)) if nested else entry
    if constant_of(values.find("_partial_")):
        return Partial(external(target, interpreter), call.positional[1:], entries)
    keywords = DictValue(interpreter, entries, values.hidden)
    return call_with(external(target, interpreter), call, keywords, *call.positional[1:])


def _converted(dotted: bool, call: Call) -> AbstractValue:
    return as_mapping(call.get(0, "cfg"), call.interpreter, dotted)


FUNCTIONS: dict[str, Behaviour] = {
    "omegaconf.OmegaConf.load": _load,
    **{f"omegaconf.OmegaConf.{name}": _merge for name in ("merge", "unsafe_merge", "create", "structured")},
    "omegaconf.DictConfig": _merge,
    "omegaconf.OmegaConf.from_cli": _from_words,
    "omegaconf.OmegaConf.from_dotlist": _from_words,
    "omegaconf.OmegaConf.to_container": partial(_converted, False),
    "omegaconf.OmegaConf.to_object": partial(_converted, True),
    "omegaconf.OmegaConf.select": _select,
    "omegaconf.OmegaConf.update": _update,
    "hydra.main": _main,
    "hydra.initialize": _initialize,
    "hydra.initialize_config_dir": _initialize,
    "hydra.compose": _compose,
    "hydra.instantiate": _instantiate,
    "hydra.to_absolute_path": lambda call: call.get(0),
    "hydra.get_original_cwd": lambda call: Const(call.interpreter.directory),
}
