"""Puts a graph of objects back as it was, whatever their classes, so that no model has to provide for it."""

import ast
import gc
import re
from collections import deque
from enum import Enum
from functools import cache, partial
from types import CellType, EllipsisType, FunctionType, MethodType, NoneType
from typing import Any

_PASSED_THROUGH = (tuple, frozenset, partial, MethodType)
_IMMUTABLE = (str, int, float, bytes, NoneType, EllipsisType, range, slice, type, Enum, re.Pattern, ast.AST)
_PLAIN_DATA = ("steplint.model.", "steplint.text.")
_UNSET = object()


class Snapshot:
    """Of all that `root` reaches through containers, closures and instances of steplint's classes.

    Anything else that could change, such as an iterator, is listed in `missed`.
    """

    def __init__(self, root: object, unchanging: tuple[type, ...]) -> None:
        self.missed: list[object] = []
        self._dicts: list[tuple[Any, Any]] = []  # and sets
        self._lists: list[tuple[Any, Any]] = []
        self._attributes: list[tuple[object, str, object]] = []
        seen, waiting, skipped = set[int](), [root], (*unchanging, *_IMMUTABLE)
        while waiting:
            value = waiting.pop()
            if id(value) not in seen and not isinstance(value, skipped):
                seen.add(id(value))
                waiting += self._note(value)
        self._columns = list(zip(*self._attributes, strict=True))

    def _note(self, value: Any) -> list[Any]:
        """Returns what it refers to."""
        kind, parts = type(value), list[Any]()
        if isinstance(value, dict | set):
            self._dicts.append((value, value.copy()))
            parts = [*value, *(value.values() if isinstance(value, dict) else ())]
        elif isinstance(value, list):
            self._lists.append((value, value.copy()))
            parts = list(value)
        elif kind is FunctionType:
            return [value.__closure__, value.__defaults__, value.__kwdefaults__]
        elif isinstance(value, _PASSED_THROUGH):
            return gc.get_referents(value)
        elif kind.__module__.startswith(_PLAIN_DATA):
            return []
        elif kind not in (object, CellType) and not kind.__module__.startswith("steplint."):
            self.missed.append(value)
            return []
        held = [(value, name, _content(value, name)) for name in _slots(value.__class__)]
        if any(part is _UNSET for _, _, part in held):
            self.missed.append(value)
        self._attributes += held
        return [*parts, getattr(value, "__dict__", None), *(part for _, _, part in held)]

    def restore(self) -> None:
        for live, saved in self._dicts:
            live.clear()
            if saved:
                live.update(saved)
        for live, saved in self._lists:
            live[:] = saved
        if self._columns:
            deque(map(setattr, *self._columns), maxlen=0)


@cache
def _slots(kind: Any) -> list[str]:
    if kind is CellType:
        return ["cell_contents"]
    return [name for each in kind.__mro__ for name in vars(each).get("__slots__", ())]


def _content(owner: object, name: str) -> object:
    try:
        return getattr(owner, name)
    except (AttributeError, ValueError):  # an empty slot or cell
        return _UNSET
