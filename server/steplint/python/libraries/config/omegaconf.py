"""OmegaConf and Hydra."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence

from steplint.configs.interpolation import interpolated, merged
from steplint.configs.loading import holding, read_config
from steplint.configs.overrides import overridden
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.launch import Word
from steplint.model.value import Value, exact
from steplint.python.interpreter.external import external
from steplint.python.interpreter.functions import Partial
from steplint.python.interpreter.state import World
from steplint.python.libraries.huggingface.export import environment_of, exported_arguments, imported
from steplint.python.libraries.stdlib.records import as_mapping
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.values.base import NONE, Known, Native, Thing, Unknown, constant_of, forget
from steplint.python.values.calls import Call, Entry
from steplint.python.values.mappings import Dictionary, keywords_of
from steplint.python.values.strings import as_text

Behaviour = Callable[[Call], Thing]

_EMPTY = holding(Argument("", exact({}, "an empty config"), Syntax.YAML), Arguments())


class _Config(Dictionary):
    """Remembers its `${...}` unresolved, for as long as nothing changes it, so that it can be merged."""

    __slots__ = ("raw", "since")

    def __init__(self, resolved: Dictionary, raw: Argument, world: World) -> None:
        self.store, self.dotted = resolved.store, True
        self.raw = raw
        self.since = exported_arguments(self.entries, self.hidden)


def _variables(world: World) -> dict[str, Value[str]]:
    return {**(world.launch.environment if world.launch else {}), **environment_of(world)}


def _resolved(raw: Argument, world: World) -> Thing:
    thing = imported(interpolated(raw, _variables(world)), world, dotted=True).thing
    return _Config(thing, raw, world) if isinstance(thing, Dictionary) else thing


def _raw(thing: Thing, call: Call) -> Argument:
    if getattr(thing, "is_record", False):
        thing = call.invoke(thing)
    if isinstance(thing, _Config) and exported_arguments(thing.entries, thing.hidden) == thing.since:
        return thing.raw
    mapping = as_mapping(thing, call.world, dotted=True)
    if isinstance(mapping, Dictionary):
        return holding(_EMPTY, exported_arguments(mapping.entries, mapping.hidden))
    return holding(_EMPTY, Arguments(hidden=thing.unknown("a config that cannot be read", call.span).value()))


def _load(call: Call) -> Thing:
    given = as_text(call.get(0, "file_"))
    path = getattr(given, "path", None) or constant_of(given)
    if not isinstance(path, str):
        return given.unknown("which config file it reads is only known at run time", call.span)
    path = call.world.locate(path)
    call.world.loaders[path] = "omegaconf"
    return _resolved(read_config(path, call.world.files, "omegaconf"), call.world)


def _merge(call: Call) -> Thing:
    raw = _EMPTY
    for config in (*call.args, *filter(None, [call.spread])):
        raw = merged(raw, _raw(config, call))
    return _resolved(raw, call.world)


def _from_words(call: Call) -> Thing:
    words = command_words(call.find(0, "args_list") or call.find(None, "dotlist"), call.world)
    return words if isinstance(words, Unknown) else _resolved(overridden(_EMPTY, words), call.world)


def _select(call: Call) -> Thing:
    found, key = call.get(0, "cfg"), constant_of(call.get(1, "key"))
    for part in key.split(".") if isinstance(key, str) else [None]:
        if not isinstance(found, Dictionary) or part is None:
            return found.unknown("select() is only known at run time", call.span)
        found = found.find(part, call.get(None, "default")) or NONE
    return found


def _update(call: Call) -> Thing:
    owner, key = call.get(0, "cfg"), constant_of(call.get(1, "key"))
    *parents, last = key.split(".") if isinstance(key, str) else [""]
    for part in parents:
        owner = owner.item(Known(part), call.world)
    if last and isinstance(owner, Dictionary) and not isinstance(call.get(2, "value"), Dictionary):
        owner.set_item(Known(last), Entry(call.get(2, "value"), Syntax.ASSIGNMENT), call.world)
    else:
        forget([call.get(0, "cfg")], Unknown("OmegaConf.update() may have changed it", call.span))
    return NONE


def _composed(folder: Thing, name: Thing, words: Sequence[Word] | Unknown, call: Call) -> Thing:
    from steplint.configs.hydra import compose

    world, here = call.world, os.path.dirname(call.span.path)
    where, which = constant_of(as_text(folder)), constant_of(name)
    if (
        isinstance(words, Unknown)
        or not isinstance(folder.value().value or "", str)
        or folder.vague
        or name.vague
    ):
        return call.unknown("which config Hydra composes is only known at run time")
    path = os.path.normpath(os.path.join(here, where or ""))
    root = compose(path, str(which or ""), words, world.files, _variables(world), here)
    config = imported(root, world, dotted=True).thing
    for argument in _all_arguments(root):
        for span in (argument.key, argument.literal):
            if span and span.path.lower().endswith((".yaml", ".yml")):
                world.loaders[span.path] = "omegaconf"
    return config


def _all_arguments(root: Argument) -> Iterable[Argument]:
    waiting, room = [root], 10_000
    while waiting and (room := room - 1):
        yield (argument := waiting.pop())
        waiting += argument.nested.given.values() if argument.nested else ()


def _main(outer: Call) -> Thing:
    def decorate(decoration: Call) -> Thing:
        function = decoration.get(0)

        def run(call: Call) -> Thing:
            words = command_words(None, call.world)
            config = call.find(0) or _composed(
                outer.get(0, "config_path"), outer.get(1, "config_name"), words, outer
            )
            return call.invoke(function, config)

        return Native(run)

    return Native(decorate)


class _Initialised:
    def __init__(self, world: World) -> None:
        self.folder: Thing = Unknown("Hydra is initialised out of sight")


def _initialize(call: Call) -> Thing:
    call.world.shared(_Initialised).folder = call.find(0, "config_path") or call.get(None, "config_dir")
    return NONE


def _compose(call: Call) -> Thing:
    overrides = call.find(1, "overrides")
    words = command_words(overrides, call.world) if overrides and overrides.present else ()
    return _composed(call.world.shared(_Initialised).folder, call.get(0, "config_name"), words, call)


def _instantiate(call: Call) -> Thing:
    world, config = call.world, call.get(0, "config")
    target = constant_of(config.find("_target_")) if isinstance(config, Dictionary) else None
    if not isinstance(config, Dictionary) or not isinstance(target, str):
        return config.unknown("what Hydra instantiates is only known at run time", call.span)
    values = config.copy(world)
    values.update(keywords_of(call), world)
    entries = {}
    for name, entry in values.entries.items():
        nested = isinstance(entry.thing, Dictionary) and "_target_" in entry.thing.store.cells
        if isinstance(name, str) and not name.startswith("_"):
            entries[name] = (
                entry.holding(_instantiate(Call(world, call.span, [entry], {}, call.anchor)))
                if nested
                else entry
            )
    if constant_of(values.find("_partial_")):
        return Partial(external(target, world), call.positional[1:], entries)
    inner = Call(world, call.span, call.positional[1:], entries, call.anchor)
    inner.hidden = values.hidden
    return external(target, world).call(inner)


def _to_container(call: Call) -> Thing:
    return as_mapping(call.get(0, "cfg"), call.world, dotted=False)


FUNCTIONS: dict[str, Behaviour] = {
    "omegaconf.OmegaConf.load": _load,
    **{f"omegaconf.OmegaConf.{name}": _merge for name in ("merge", "unsafe_merge", "create", "structured")},
    "omegaconf.DictConfig": _merge,
    "omegaconf.OmegaConf.from_cli": _from_words,
    "omegaconf.OmegaConf.from_dotlist": _from_words,
    "omegaconf.OmegaConf.to_container": _to_container,
    "omegaconf.OmegaConf.to_object": lambda call: as_mapping(call.get(0, "cfg"), call.world, dotted=True),
    "omegaconf.OmegaConf.select": _select,
    "omegaconf.OmegaConf.update": _update,
    "hydra.main": _main,
    "hydra.initialize": _initialize,
    "hydra.initialize_config_dir": _initialize,
    "hydra.compose": _compose,
    "hydra.instantiate": _instantiate,
    "hydra.to_absolute_path": lambda call: call.get(0),
    "hydra.get_original_cwd": lambda call: Known(call.world.directory),
}
