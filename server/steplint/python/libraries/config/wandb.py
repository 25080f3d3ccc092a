"""`wandb.config`, which gives back what `wandb.init` was given unless a sweep is running."""

from __future__ import annotations

import re
from collections.abc import Callable

from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.state import World
from steplint.python.values.base import Known, Thing, Unknown, is_none
from steplint.python.values.calls import Call, Entry
from steplint.python.values.heap import Store
from steplint.python.values.mappings import Dictionary, entries_of, holder_of
from steplint.text.source import Document, Source

_UNFOLLOWED = r"(?i)sweep|agent\(|wandb\.config *=[^=]|wandb\.run\.config"


def _current(world: World) -> Store:
    unset = Unknown("wandb.config is only known at run time", harmless=True)
    return Store(world.heap, {"config": unset})


def _config(world: World) -> Thing:
    config: Thing = world.shared(_current).cells["config"]
    return config


def _init(call: Call) -> Thing:
    world, given = call.world, call.get(None, "config")
    call.lend_functions()
    rest = call.unknown("what wandb.init() gives is only known at run time")
    caller = world.place[0].source if world.place else None
    config: Thing = rest
    if not world.search(_may_sweep) and not (caller and _speaks_of_sweeps(caller)):
        entries = {} if is_none(given) else entries_of(holder_of(given) or given, world)[0]
        config = Dictionary(world, {name: _overridable(one) for name, one in entries.items()}, rest, True)
    world.shared(_current).set("config", config)
    run = Instance(world)
    run.attributes = Dictionary(world, {"config": Entry(config)}, rest)
    return run


def _may_sweep(document: Document) -> bool:
    return any(map(_speaks_of_sweeps, document.sources))


def _speaks_of_sweeps(source: Source) -> bool:
    return "wandb" in source.text and bool(re.search(_UNFOLLOWED, source.text))


def _overridable(entry: Entry) -> Entry:
    if not isinstance(thing := entry.thing, Known):
        return entry
    return entry.holding(thing.described(f"{thing.origin}, in wandb's config, which a sweep could override"))


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {"wandb.init": _init}
VALUES: dict[str, Callable[[World], Thing]] = {"wandb.config": _config}
