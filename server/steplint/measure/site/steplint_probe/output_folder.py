"""Leaves a run's output folder as it is: what the script writes there goes to the scratch folder."""

from __future__ import annotations

import builtins
import io
import os
import shutil
from typing import Any

from .patching import after_import, wrap
from .request import REQUEST, SCRATCH

_SHADOW = os.path.join(SCRATCH, "output")
_PROJECT = (os.getcwd(), os.path.dirname(REQUEST["start"]))
_folders: list[str] = []
_stat = os.stat


def protect(folder: str) -> str:
    """Returns the folder to use. One that holds the project itself is swapped for another."""
    below = os.path.join(os.path.abspath(folder), "")
    if any(os.path.join(each, "").startswith(below) for each in _PROJECT):
        return _SHADOW
    if below not in _folders:
        _folders.append(below)
    return folder


def _shadow(path: Any) -> str | None:
    """What stands in for a path in an output folder."""
    if not _folders or not isinstance(path, (str, os.PathLike)):
        return None
    absolute = os.path.join(os.path.abspath(os.fsdecode(path)), "")
    if any(absolute.startswith(folder) for folder in _folders):
        return os.path.normpath(_SHADOW + os.path.splitdrive(absolute)[1])
    return None


def _for_writing(path: Any) -> Any:
    if shadow := _shadow(path):
        os.makedirs(os.path.dirname(shadow), exist_ok=True)
    return shadow or path


def _for_reading(path: Any) -> Any:
    try:
        return shadow if (shadow := _shadow(path)) and _stat(shadow) else path
    except OSError:
        return path


def install() -> None:
    for folder in REQUEST["output_folders"]:
        protect(folder)

    def _open(original: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        return original(
            _for_writing(file) if set(mode) & set("wax+") else _for_reading(file), mode, *args, **kwargs
        )

    wrap(builtins, "open")(_open)
    wrap(io, "open")(_open)

    @wrap(os, "open")
    def _open_descriptor(original: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        writes = flags & (os.O_WRONLY | os.O_RDWR)
        return original(_for_writing(path) if writes else path, flags, *args, **kwargs)

    @wrap(os, "stat", "chmod", "utime")
    def _look(original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return original(_for_reading(path), *args, **kwargs)

    @wrap(os, "listdir", "scandir")
    def _list(original: Any, path: Any = ".") -> Any:
        try:
            return original(path)
        except FileNotFoundError:
            return original(_shadow(path) or path)

    @wrap(os, "mkdir", "makedirs")
    def _make(original: Any, *args: Any, **kwargs: Any) -> None:
        if shadow := _shadow(args[0] if args else kwargs.get("name") or kwargs.get("path")):
            os.makedirs(shadow, exist_ok=True)
        else:
            original(*args, **kwargs)

    def _remove(original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        if "dir_fd" in kwargs or not _touches(path):
            original(path, *args, **kwargs)

    wrap(os, "remove", "unlink", "rmdir")(_remove)
    wrap(shutil, "rmtree")(_remove)

    @wrap(os, "rename", "replace")
    def _move(original: Any, src: Any, dst: Any, **kwargs: Any) -> None:
        if _for_reading(src) != src or not _touches(src):
            original(_for_reading(src), _for_writing(dst), **kwargs)

    # Libraries ask these sets what the functions can do, and would no longer find them there.
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        supported.update([getattr(os, each.__name__) for each in supported])


def _touches(path: Any) -> bool:
    """Whether it is in an output folder, or holds one."""
    if not isinstance(path, (str, os.PathLike)):
        return False
    below = os.path.join(os.path.abspath(os.fsdecode(path)), "")
    return any(below.startswith(folder) or folder.startswith(below) for folder in _folders)


# These write from native code, which does not go through Python's `open`.
@after_import("torch")
def _torch(torch: Any) -> None:
    @wrap(torch, "save")
    def _save(original: Any, obj: Any, f: Any, *args: Any, **kwargs: Any) -> None:
        original(obj, _for_writing(f), *args, **kwargs)


@after_import("transformers.tokenization_utils_base")
def _tokenizers(module: Any) -> None:
    @wrap(module.PreTrainedTokenizerBase, "save_pretrained")
    def _save(original: Any, tokenizer: Any, save_directory: Any, *args: Any, **kwargs: Any) -> Any:
        return original(tokenizer, _for_writing(save_directory), *args, **kwargs)
