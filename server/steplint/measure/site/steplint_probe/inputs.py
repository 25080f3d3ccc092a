"""Notes the code and the files that the script reads, since a change to one outdates the measurement."""

from __future__ import annotations

import os
import sys
import tempfile
from functools import lru_cache
from typing import Any

from .patching import after_import, wrap
from .request import REQUEST

_ROOT = os.path.join(REQUEST["root"], "")
_CACHES = ("HF_HOME", "HF_DATASETS_CACHE", "HF_HUB_CACHE", "XDG_CACHE_HOME", "MODELSCOPE_CACHE")
_SYSTEM = (
    sys.prefix,
    sys.base_prefix,
    tempfile.gettempdir(),
    "/dev",
    "/etc",
    "/proc",
    "/sys",
    "/usr",
    "/lib",
)

_read: set[str] = set()
_written: set[str] = set()
_listed: set[str] = set()


def audit(event: str, args: tuple[Any, ...]) -> None:
    if event in ("open", "os.listdir", "os.scandir") and isinstance(args[0], (str, os.PathLike)):
        path = os.path.abspath(os.fsdecode(args[0]))
        if event != "open":
            if not _is_importing():
                _listed.add(path)
        elif args[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(path)
        else:
            _read.add(path)


def _is_importing() -> bool:
    """Finding modules and their metadata lists the script's own folder."""
    frame: Any = sys._getframe(2)
    while frame.f_globals.get("__package__") == __package__ and frame.f_back:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen", "pkg", "setuptools"))


@after_import("datasets.data_files")
def _datasets(module: Any) -> None:
    """It opens no file that it has cached."""

    @wrap(module.DataFilesList, "__init__")
    def _named(original: Any, self: Any, data_files: Any, *args: Any, **kwargs: Any) -> None:
        _read.update(map(str, data_files))
        original(self, data_files, *args, **kwargs)


@lru_cache(maxsize=None)  # noqa: UP033
def is_installed(path: str) -> bool:
    parts = path.split(os.sep)
    is_probe = "steplint_probe" in parts or parts[-1] == "sitecustomize.py"
    return is_probe or bool({"site-packages", "dist-packages"} & {*parts})


def _is_the_users(path: str) -> bool:
    caches = tuple(os.path.join(os.environ[name], "") for name in _CACHES if os.environ.get(name))
    if not os.path.isabs(path) or is_installed(path) or path.startswith(caches) or "__pycache__" in path:
        return False
    if path.startswith(_ROOT):
        return not path.startswith(os.path.join(sys.prefix, "")) or _ROOT.startswith(sys.prefix)
    hidden = any(part.startswith(".") for part in path.split(os.sep))
    return not hidden and not path.startswith(tuple(os.path.join(each, "") for each in _SYSTEM))


def describe() -> dict[str, list[str]]:
    modules = [
        vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")
    ]
    code = {os.path.abspath(path) for path in modules if isinstance(path, str) and path.endswith(".py")}
    return {
        "code": sorted(
            path for path in code if path.startswith(_ROOT) and _is_the_users(path) and os.path.isfile(path)
        ),
        "files": sorted(
            path for path in _read - _written - code if _is_the_users(path) and os.path.isfile(path)
        ),
        "folders": sorted(path for path in _listed if _is_the_users(path) and os.path.isdir(path)),
    }
