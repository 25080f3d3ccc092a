"""What a shell knows at one point of a script, and how the states of several branches come together."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from steplint.shell.pieces import (
    Gap,
    Place,
    String,
    choice,
    either,
    first_gap,
    hole,
    joined,
    known_text,
)

MAX_STRING = 50_000  # characters of one variable
MAX_PIECES = 2_000


class Variable(NamedTuple):
    """A plain variable is an array with the one key "0"."""

    items: Mapping[str, String]
    kind: str = ""  # `a` an array, `A` one with text for keys, `i` an integer, `?` of unknown length

    @property
    def scalar(self) -> String | None:
        return self.items.get("0")


class Outcome(NamedTuple):
    """Whether a command succeeds; None if that is unknown."""

    succeeds: bool | None
    presumed: str = ""  # the input whose absence it rests on

    def __invert__(self) -> "Outcome":
        return Outcome(None if self.succeeds is None else not self.succeeds, self.presumed)


YES, NO, MAYBE = Outcome(True), Outcome(False), Outcome(None)


class State:
    __slots__ = ("directory", "dormancy", "exported", "forgotten", "output", "variables")

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}  # "@" holds the arguments, when those are in sight
        self.exported = frozenset[str]()
        self.directory: str | None = "."  # relative to where the script starts, until `cd` says more
        self.output: String = ()
        self.forgotten: Gap | None = None  # why a variable that was never seen may be set
        self.dormancy = 0  # above 0 in code that will not run, which is read all the same

    def copy(self, dormancy: int = 0) -> "State":
        state = State()
        state.variables, state.exported, state.output = dict(self.variables), self.exported, self.output
        state.directory, state.forgotten = self.directory, self.forgotten
        state.dormancy = self.dormancy + dormancy
        return state

    def assign(self, name: str, value: String, key: str = "0") -> None:
        old = self.variables.get(name, Variable({}))
        self.variables[name] = Variable({**old.items, key: bounded(value)}, old.kind)

    def lose(self, name: str, why: String) -> None:
        kind = "?" if self.variables.get(name, Variable({})).kind in ("a", "A", "?") else ""
        self.variables[name] = Variable({"0": why}, kind)

    def forget(self, why: String) -> None:
        """After code that is out of sight and may have set anything."""
        for name in self.variables.keys() - {"@", "0", "BASH_SOURCE", "IFS"}:
            self.lose(name, why)
        self.forgotten = first_gap(why)

    def path(self, path: str) -> str | None:
        """From the working directory, if that is known."""
        if not os.path.isabs(path) and self.directory is None:
            return None
        return os.path.normpath(os.path.join(self.directory or "", path))

    def text(self, name: str) -> str | None:
        value = self.variables.get(name, Variable({})).scalar
        return None if value is None else known_text(value)


def array(items: Sequence[String], kind: str = "a") -> Variable:
    return Variable({str(index): item for index, item in enumerate(items)}, kind)


def bounded(string: String) -> String:
    if len(string) <= MAX_PIECES and sum(len(piece.text) for piece in string) <= MAX_STRING:
        return string
    return hole(f"it has more than {MAX_STRING:,} characters or {MAX_PIECES:,} parts", string[0].shown)


def absent(name: str, place: Place) -> String:
    """The value of a variable or argument that only the script's caller can supply."""
    # A name that is not written here is another variable's value, which may be a secret.
    is_written = place.source.text.find(name, place.start, place.end) >= 0
    return hole(f"{'$' + name if is_written else 'a variable'} is not set in the script", place, outside=name)


def merged(states: Sequence[State], place: Place) -> State:
    """What holds whichever of `states` came about."""
    least = min(state.dormancy for state in states)
    first, *others = live = [state for state in states if state.dormancy == least]
    if not others:
        return first
    result = first.copy()
    for name in {name for state in live for name in state.variables}:
        options = [state.variables.get(name) for state in live]
        if any(option is not options[0] for option in options):
            result.variables[name] = _either(name, options, place)
    result.exported = first.exported.union(*(state.exported for state in others))
    result.directory = (
        first.directory if all(state.directory == first.directory for state in others) else None
    )
    result.output = either([state.output for state in live], "the output", place)
    result.forgotten = next((state.forgotten for state in live if state.forgotten), None)
    return result


def with_defaults(usual: State, other: State, presumed: str, place: Place) -> State:
    """Merges two branches, of which `usual` is taken when the input `presumed` is not supplied.

    Where the other branch merely passes an input on, the usual value is a default, as in `${name:-4}`.
    """
    result = merged([usual, other], place)
    if usual.dormancy == other.dormancy:
        for name, variable in usual.variables.items():
            value = other.variables[name].scalar if name in other.variables else absent(name, place)
            gap = first_gap(value or ())
            if gap and gap.outside == presumed and not variable.kind and variable.scalar is not None:
                result.variables[name] = Variable({"0": defaulted(variable.scalar, presumed)})
    return result


def defaulted(string: String, name: str) -> String:
    unless = f"the script is given argument {name}" if name.isdigit() else f"${name} is set"
    return tuple(
        piece._replace(unless="the script is given options" if name == "@" else unless) for piece in string
    )


def _either(name: str, options: Sequence[Variable | None], place: Place) -> Variable:
    variables = [option or Variable({"0": absent(name, place)}) for option in options]
    label = "an argument" if name == "@" else f"${name}"
    if len({(variable.kind, *variable.items) for variable in variables}) == 1 and variables[0].kind != "a":
        items = {
            key: either([each.items[key] for each in variables], label, place) for key in variables[0].items
        }
        return Variable(items, variables[0].kind)
    lists = [list(variable.items.values()) for variable in variables]
    if all(not variable.kind for variable in variables):
        return Variable({"0": either([joined(items, place) for items in lists], label, place)})
    same = [len({known_text(item) or item for item in items}) == 1 for items in zip(*lists, strict=False)]
    shared = [*same, False].index(False)
    if all(len(items) == shared for items in lists):
        return variables[0]
    rest = choice([joined(items[shared:], place) for items in lists], label, place)
    return array([*lists[0][:shared], (rest,)], "?")
