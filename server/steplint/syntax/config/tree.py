"""The syntax that YAML, JSON and TOML files share. Places are offsets into the text."""

from __future__ import annotations

from typing import NamedTuple

MAX_CHARACTERS = 1_000_000
MAX_NODES = 50_000  # with every alias expanded
MAX_DEPTH = 64
MAX_NUMBER_LENGTH = 100

TOO_MANY_NODES = f"it holds more than {MAX_NODES:,} values"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
TOO_LONG_A_NUMBER = f"the number has more than {MAX_NUMBER_LENGTH} digits"


class Scalar(NamedTuple):
    """YAML text whose type is for the loader to decide."""

    start: int
    end: int
    text: str
    tag: str = ""  # empty when plain, "str" when quoted, or as written without its `!!`


class Constant(NamedTuple):
    start: int
    end: int
    value: object


class Items(NamedTuple):
    start: int
    end: int
    items: tuple[Node, ...]


class KeyValue(NamedTuple):
    key: Scalar  # placed without its quotes
    value: Node | None  # None while the key is still being typed


class Table(NamedTuple):
    start: int
    end: int
    entries: tuple[KeyValue, ...]


class Alias(NamedTuple):
    start: int
    end: int
    target: Node


class Broken(NamedTuple):
    """What could not be read. A file's faults are listed in this form too."""

    start: int
    end: int
    why: str


Node = Scalar | Constant | Items | Table | Alias | Broken


class Part(NamedTuple):
    """One document of a file, with the comments around it."""

    start: int
    end: int
    root: Node


class Tree(NamedTuple):
    parts: tuple[Part, ...]
    faults: tuple[Broken, ...] = ()  # why the real loader would refuse the file

    @classmethod
    def refused(cls, text: str, why: str) -> Tree:
        whole = Broken(0, 0, why)
        return cls((Part(0, len(text), whole),), (whole,))


class LimitError(Exception):
    """The file is beyond one of the limits above, and the message says which."""
