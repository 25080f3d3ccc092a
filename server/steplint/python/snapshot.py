"""Puts a graph of objects back as it was, whatever their classes, so that no model has to provide for it."""

import gc
from functools import partial
from types import CellType, FunctionType, MethodType
from typing import Any

_PASSED_THROUGH = (tuple, frozenset, partial, MethodType)


class Snapshot:
    """Of all that `root` reaches through containers, closures and instances of this package's classes."""

    def __init__(self, root: object, unchanging: tuple[type, ...]) -> None:
        self._dicts: list[tuple[Any, Any]] = []  # and sets
        self._lists: list[tuple[Any, Any]] = []
        self._attributes: list[tuple[object, str, object]] = []
        seen, waiting = set[int](), [root]
        while waiting:
            value = waiting.pop()
            if id(value) not in seen and not isinstance(value, unchanging):
                seen.add(id(value))
                waiting += self._note(value)

    def _note(self, value: Any) -> list[Any]:
        """Returns what it refers to."""
        kind = type(value)
        if isinstance(value, dict | set):
            self._dicts.append((value, value.copy()))
            return [*value, *(value.values() if isinstance(value, dict) else ())]
        if isinstance(value, list):
            self._lists.append((value, value.copy()))
            return list(value)
        if kind is FunctionType:
            return [value.__closure__, value.__defaults__]
        if isinstance(value, _PASSED_THROUGH):
            return gc.get_referents(value)
        if kind is not CellType and not kind.__module__.startswith(__package__ or ""):
            return []
        names = (
            ["cell_contents"]
            if kind is CellType
            else [n for c in kind.__mro__ for n in vars(c).get("__slots__", ())]
        )
        held = [(value, name, getattr(value, name)) for name in names if _is_set(value, name)]
        self._attributes += held
        return [getattr(value, "__dict__", None), *(part for _, _, part in held)]

    def restore(self) -> None:
        for live, saved in self._dicts:
            live.clear()
            live.update(saved)
        for live, saved in self._lists:
            live[:] = saved
        for owner, name, value in self._attributes:
            setattr(owner, name, value)


def _is_set(owner: object, name: str) -> bool:
    try:
        getattr(owner, name)
    except (AttributeError, ValueError):  # an empty slot or cell
        return False
    return True
