"""Changes a library when the script imports it. The probe itself imports none."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import BuiltinFunctionType
from typing import Any

_waiting: dict[str, list[Callable[[Any], None]]] = {}


def after_import(*names: str) -> Callable[[Callable[[Any], None]], None]:
    def register(patch: Callable[[Any], None]) -> None:
        for name in names:
            _waiting.setdefault(name, []).append(patch)

    return register


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, Finder))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for patch in _waiting.pop(name, ()):
            patch(sys.modules[name])


def wrap(owner: Any, *names: str) -> Callable[[Callable[..., Any]], None]:
    """The decorated function gets the original first. A name that this release lacks is passed over."""

    def install(wrapper: Callable[..., Any]) -> None:
        for name in names:
            found = inspect.getattr_static(owner, name, None)
            if isinstance(found, classmethod):
                setattr(owner, name, classmethod(_around(found.__func__, wrapper)))
            elif isinstance(found, BuiltinFunctionType):
                setattr(owner, name, _Unbound(_around(found, wrapper)))
            elif found is not None:
                setattr(owner, name, _around(found, wrapper))

    return install


class _Unbound:
    """Like a built-in function, it does not become a method when a class holds it, as pathlib's once did."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __reduce__(self) -> str:
        return self._function.__name__


def _around(original: Callable[..., Any], wrapper: Callable[..., Any]) -> Any:
    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return wrapped


def stub(owner: Any, *names: str, result: object = None) -> None:
    wrap(owner, *names)(lambda *args, **kwargs: result)
