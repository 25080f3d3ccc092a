"""Takes a command apart into its launcher, the launcher's options, the program and the program's words."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from steplint.launch.flags import is_flag
from steplint.launch.options import OPTIONS
from steplint.shell.fields import Field
from steplint.shell.pieces import HOLE
from steplint.shell.wrappers import PYTHON, command_name

_LAUNCHER_MODULES = {
    "torch.distributed.launch": "torchrun",
    "torch.distributed.run": "torchrun",
    "accelerate.commands.launch": "accelerate",
    "deepspeed.launcher.runner": "deepspeed",
}
_LAUNCHERS = {
    "torchrun": "torchrun",
    "accelerate-launch": "accelerate",
    "deepspeed": "deepspeed",
    "ds": "deepspeed",
}
LAUNCHERS = ("accelerate", *_LAUNCHERS)
_RUNNER_MODULES = ("pdb", "ipdb", "debugpy", "cProfile")
_MODULE = ("-m", "--module")


class Parts(NamedTuple):
    launcher: str
    options: Sequence[Field]
    program: Field
    is_module: bool
    words: Sequence[Field]


def split_command(words: Sequence[Field], commands: Container[str]) -> Parts | None:
    """None for a command that starts neither a Python program nor one of `commands`."""
    name, rest = command_name(words[0]), words[1:]
    if name in commands:
        return Parts("", (), words[0], False, rest)
    if name.endswith(".py"):
        return Parts("python", (), words[0], False, rest)
    if PYTHON.fullmatch(name):
        return _python(rest)
    if name == "accelerate" and rest and rest[0].text == "launch":
        return _launcher("accelerate", rest[1:])
    if name in _LAUNCHERS:
        return _launcher(_LAUNCHERS[name], rest)
    return _unknown_launcher(words) if name == HOLE else None


def _python(words: Sequence[Field]) -> Parts | None:
    at = 0
    while at < len(words) and words[at].text.startswith("-"):
        option = words[at].text
        if re.fullmatch(r"-[a-zA-Z]*m", option) and words[at + 1 :]:
            return _module(words[at + 1], words[at + 2 :])
        if option in ("-c", "-", "-V", "--version"):
            return None
        at += 2 if option in ("-W", "-X") else 1
    if at < len(words) and "/" in words[at].text:  # a launcher by its file, as debuggers need it
        module = re.sub(r".*/site-packages/|\.py$", "", words[at].text).replace("/", ".")
        if module in _LAUNCHER_MODULES:
            return _launcher(_LAUNCHER_MODULES[module], words[at + 1 :])
        if command_name(words[at]) in LAUNCHERS:
            return split_command(words[at:], ())
    if at + 1 < len(words) and words[at].text == HOLE and words[at + 1].text.endswith(".py"):
        return _unknown_launcher(words[at:])
    return Parts("python", (), words[at], False, words[at + 1 :]) if at < len(words) else None


def _module(module: Field, words: Sequence[Field]) -> Parts | None:
    if module.text in _LAUNCHER_MODULES:
        return _launcher(_LAUNCHER_MODULES[module.text], words)
    if module.text == "accelerate.commands.accelerate_cli":
        return _launcher("accelerate", words[1:])
    if module.text in _RUNNER_MODULES and (at := _script_index(words)) is not None:
        return Parts("python", (), words[at], False, words[at + 1 :])
    return Parts("python", (), module, True, words)


def _launcher(launcher: str, words: Sequence[Field]) -> Parts | None:
    at = 0
    while at < len(words):
        word, following = words[at], words[at + 1 : at + 2]
        if is_flag(word):
            options = OPTIONS[launcher]
            is_switch = "=" in word.text or options.find(word.text.lstrip("-")) in options.switches
            has_value = not is_switch and not any(is_flag(f) or f.text.endswith(".py") for f in following)
            at += 1 + has_value
        elif word.text == HOLE and _script_index(words[at + 1 :], before_value=True) is not None:
            at += 1  # options that are kept in a variable
        else:
            is_module = any(option.text in _MODULE for option in words[:at])
            return Parts(launcher, words[:at], word, is_module, words[at + 1 :])
    return None


def _unknown_launcher(words: Sequence[Field]) -> Parts | None:
    """`$PYTHON train.py`. The unknown word stays among the options, so the workers are not taken as known."""
    if words[1:] and words[1].text == "-m":
        parts = _python(words[1:])
        return parts._replace(options=words[:1]) if parts and parts.launcher == "python" else parts
    at = _script_index(words)
    return None if at is None else Parts("python", words[:at], words[at], False, words[at + 1 :])


def _script_index(words: Sequence[Field], before_value: bool = False) -> int | None:
    """Where a script is named. With `before_value`, another word that is no flag's value will do."""
    for at, word in enumerate(words):
        if word.text.endswith(".py") and not is_flag(word):
            return at
        if before_value and (word.text in _MODULE or (not at and not is_flag(word))):
            return at
    return None
