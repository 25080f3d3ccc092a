"""Commands that start a run, and the workers that they start."""

import os
from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from steplint.model.arguments import Arguments
from steplint.model.record import record
from steplint.model.value import Value
from steplint.text.span import Span

Parallel = Literal["ddp", "dp"]

HOLE = "\ufffc"  # in a command's text, a stretch that is unknown


@record
class Workers:
    """What a run's own files say of its devices."""

    count: Value[int] | None = None  # None when they do not say
    parallel: Parallel = "dp"
    several_likely: bool = False  # DeepSpeed, FSDP, or a launcher that takes every GPU
    per_replica: Value[int] | None = None  # how many of `count` share a batch: tp × cp × sp


@record
class Word:
    """A word of a command, after expansion."""

    value: Value[str]
    span: Span
    literal: Span | None = None  # the one literal that it is a copy of
    sides: "tuple[Word, Word] | None" = None  # of its first `=`, where the reader could place them

    def pair(self) -> "tuple[Word, Word] | None":
        """The sides of `name=value`. The name is known even where the value is not."""
        if self.sides or "=" not in (self.value.value or ""):
            return self.sides
        name, _, value = str(self.value.value).partition("=")
        return Word(self.value.carrying(name), self.span), Word(self.value.carrying(value), self.span)


@record
class Launch:
    """`torchrun --nproc_per_node 4 train.py a.yaml --seed 1`, taken apart."""

    span: Span  # the whole command, with leading assignments
    launcher: str  # python, torchrun, accelerate, deepspeed; empty for a command such as `swift`
    program: str  # "train.py", the module after -m, or "swift"
    script: str | None  # the project's file that `program` names
    words: tuple[Word, ...]  # all that follows the program
    operands: tuple[Word, ...]  # the words that are neither flags nor their values
    flags: Arguments  # by name with underscores; text that spells a number is that number
    directory: str  # the working directory
    workers: Workers = Workers()
    environment: Mapping[str, Value[str]] = field(default_factory=dict)
    launcher_options: Arguments = field(default_factory=Arguments)  # its config, under its flags
    program_span: Span | None = None  # the launcher's options end here
    entry_point: str | None = None  # `module:function`, for a command that the project installs
    installs: tuple[Value[str], ...] = ()  # requirements for this command alone, as from `uv run --with`
    elsewhere: Value[str] | None = None  # a container or an interpreter that the command names
    rewritten: Mapping[str, Span] = field(default_factory=dict)  # by path, what may write it beforehand
    sweep: Arguments | None = None  # the parameters of the W&B sweep that starts it
    tried: bool = False  # no file has this command: it tries a config through a script that takes one


def is_launch_json(path: str) -> bool:
    folder, name = os.path.split(path)
    return name == "launch.json" and os.path.basename(folder) == ".vscode"
