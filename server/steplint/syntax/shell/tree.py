"""The syntax of a shell script. Places are offsets into the text."""

from __future__ import annotations

from typing import NamedTuple


class Text(NamedTuple):
    """Characters that stand for themselves. Quotes and backslashes lie outside it."""

    start: int
    end: int
    quoted: bool
    decoded: str = ""  # of `$'a\n'`


class Parameter(NamedTuple):
    """`$name`, or `${#name[index]:-operand}`."""

    start: int
    end: int
    quoted: bool
    name: str
    prefix: str = ""  # `#` for a length, `!` for an indirection
    subscript: RawWord | None = None
    operator: str = ""
    operand: RawWord | None = None


class Substitution(NamedTuple):
    start: int
    end: int
    quoted: bool
    body: Block


class Arithmetic(NamedTuple):
    start: int
    end: int
    quoted: bool
    expression: RawWord


class Unread(NamedTuple):
    """Half-typed, or beyond what is modelled."""

    start: int
    end: int
    quoted: bool
    why: str


class RawWord(NamedTuple):
    start: int
    end: int
    parts: tuple[Part, ...]


class Assignment(NamedTuple):
    name: str
    subscript: RawWord | None
    appends: bool
    value: RawWord
    elements: tuple[RawWord | Assignment, ...] | None = None  # of `name=(a [key]=b)`


class Simple(NamedTuple):
    start: int
    end: int
    assignments: tuple[Assignment, ...]  # before the words, or the operands of `export` and its kin
    words: tuple[RawWord, ...]
    input: list[RawWord]  # a here-document is added once its lines have been reached
    outputs: tuple[RawWord, ...] = ()  # where its standard output is redirected to


class Redirected(NamedTuple):
    """A compound command whose standard output goes elsewhere."""

    command: Command
    outputs: tuple[RawWord, ...]


class Pipeline(NamedTuple):
    commands: tuple[Command, ...]
    negated: bool


class Chain(NamedTuple):
    """Commands joined by `&&` and `||`."""

    first: Command
    rest: tuple[tuple[str, Command], ...]


class Block(NamedTuple):
    commands: tuple[Command, ...]
    subshell: bool = False


class If(NamedTuple):
    condition: Command
    then: Command
    otherwise: Command


class For(NamedTuple):
    name: RawWord
    words: tuple[RawWord, ...] | None  # None for the script's arguments
    body: Command


class While(NamedTuple):
    condition: Command
    body: Command
    step: Command = Block(())  # the third clause of `for ((...))`


class Case(NamedTuple):
    subject: RawWord
    arms: tuple[tuple[tuple[RawWord, ...], Block], ...]
    falls_through: bool


class Function(NamedTuple):
    name: str
    body: Command


class Calculation(NamedTuple):
    """`(( ... ))`."""

    expression: RawWord


Part = Text | Parameter | Substitution | Arithmetic | Unread
Command = Simple | Redirected | Pipeline | Chain | Block | If | For | While | Case | Function | Calculation
