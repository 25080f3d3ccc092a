"""Commands such as `nohup` and `srun`, which only run another command."""

import os
import re
from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

from steplint.shell.fields import Field
from steplint.shell.pieces import HOLE, String

SHELLS = ("bash", "sh", "zsh", "dash", "sbatch")
PYTHON = re.compile(r"i?python[\d.]*(\.exe)?")

_WRAPPERS = re.compile(
    r"\$|!|env|time|nohup|exec|command|sudo|nice|ionice|timeout|stdbuf|unbuffer|setsid|caffeinate|numactl|taskset"
    r"|srun|salloc|bsub|jsrun|mpirun|mpiexec|horovodrun|singularity|apptainer|nsys|xvfb-run|proxychains4?|screen"
)
_RUNNERS = re.compile(r"uv|poetry|pipenv|pdm|hatch|pixi|rye|conda|mamba|micromamba")  # followed by `run`
_SPREADING = ("mpirun", "mpiexec", "horovodrun", "jsrun")
_SEVERAL_TASKS = re.compile(r"(--ntasks(-per-node)?[= ]|-n ?)(?!1\b)\S")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
# Options whose value may look like a command.
_NAMING = re.compile(r"-[nJpo]|--(name|job-name|partition|python|with|extra|group|output)")


class Unwrapped(NamedTuple):
    words: list[Field]
    environment: dict[str, String]
    spread: bool = False  # something starts it on a number of workers that cannot be known


def command_name(word: Field) -> str:
    return os.path.basename(word.text).lstrip("!")


def unwrapped(words: list[Field], programs: Container[str]) -> Unwrapped:
    """The inner command starts at the first word that names a program we know, whatever the options are."""
    name = command_name(words[0])
    runs = _RUNNERS.fullmatch(name) and any(word.text == "run" for word in words[1:4])
    if not (runs or _WRAPPERS.fullmatch(name) or (name == HOLE and words[1:])):
        return Unwrapped(words, {})
    environment, spread = {}, False
    for at, (before, word) in enumerate(pairwise(words), 1):
        spread |= command_name(before) in _SPREADING
        spread |= name == "srun" and _SEVERAL_TASKS.match(f"{before.text} {word.text}") is not None
        if assignment := _ASSIGNMENT.match(word.text):
            environment[assignment[1]] = word.cut(assignment.end()).string
        elif word.text.startswith("-") or _NAMING.fullmatch(before.text):
            continue
        elif (inner := command_name(word)) in SHELLS or inner in programs or PYTHON.fullmatch(inner):
            return Unwrapped(words[at:], environment, spread)
        elif word.text.endswith((".py", ".sh")):
            start = at - 1 if command_name(before) == HOLE else 0 if name == HOLE else at
            return Unwrapped(words[start:], environment, spread)
    return Unwrapped(words, {})
