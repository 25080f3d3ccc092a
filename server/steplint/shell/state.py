"""What a shell knows at one point of a script, and how the states of several branches come together."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Place, Script, String, choice, either, first_gap, hole, joined, known_text
from steplint.syntax.shell.tree import Command

MAX_STRING = 50_000  # characters of one variable
MAX_PIECES = 2_000

EVERY = "*"  # in place of a variable's name

Definition = tuple[Command, Script]  # a function's body, and the text that it stands in


class Variable(NamedTuple):
    """A plain variable is an array with the one key "0"."""

    items: Mapping[str, String]
    kind: str = ""  # `a` an array, `A` one with text for keys, `i` an integer, `?` of unknown length
    readonly: bool = False

    @property
    def scalar(self) -> String | None:
        return self.items.get("0")

    def holding(self, value: String, key: str = "0") -> "Variable":
        gaps = [(piece,) for item in self.items.values() for piece in item if self.kind == "?" and piece.gap]
        if gaps:
            return array([value, gaps[0]] if key == "0" else gaps[:1], "?")
        if self.kind == "i" and not re.fullmatch(r"-?[1-9]\d*|0|", known_text(value) or ""):
            value = hole(ShellOrigin.ARITHMETIC, value[0].shown)
        return Variable({**self.items, key: bounded(value)}, self.kind or "a" * (key != "0"))


UNSET = Variable({})


class Outcome(NamedTuple):
    """Whether a command succeeds; None if that is unknown."""

    succeeds: bool | None
    presumed: str = ""  # the input whose absence it rests on

    def __invert__(self) -> "Outcome":
        return Outcome(None if self.succeeds is None else not self.succeeds, self.presumed)


YES, NO, MAYBE = Outcome(True), Outcome(False), Outcome(None)


@dataclass(slots=True)
class State:
    variables: dict[str, Variable] = field(default_factory=dict)  # "@" holds the arguments, if in sight
    exported: frozenset[str] = frozenset()  # with EVERY after `set -a`
    volatile: Mapping[str, String] = field(default_factory=dict)  # why no assignment makes these known
    shadowed: Mapping[tuple[int, str], Variable | None] = field(default_factory=dict)  # by depth of call
    functions: Mapping[str, tuple[Definition | None, ...]] = field(default_factory=dict)  # what each may be
    directory: str | None = "."  # relative to where the script starts, until `cd` says more
    output: String = ()
    unseen: String = ()  # why a variable that was never seen may be set
    dormancy: int = 0  # above 0 in unreachable code, which is read all the same

    def copy(self, dormancy: int = 0) -> "State":
        return replace(self, variables=dict(self.variables), dormancy=self.dormancy + dormancy)

    def lookup(self, name: str) -> Variable | None:
        """None for one that only the script's caller can have set."""
        if why := self.volatile.get(name) or self.volatile.get(EVERY):
            return array([why], "?")
        return self.variables.get(name) or (
            array([self.unseen], "?") if self.unseen and name != "@" else None
        )

    def store(self, name: str, variable: Variable, place: Place) -> None:
        if self.variables.get(name, UNSET).readonly:  # the shell drops the rest of the line too
            self.invalidate_all(hole(ShellOrigin.CHANGED, place))
        else:
            self.variables[name] = variable
        if EVERY in self.exported:
            self.exported |= {name}

    def assign(self, name: str, value: String, place: Place, key: str = "0") -> None:
        old = self.variables.get(name) if key == "0" else self.lookup(name)
        self.store(name, (old or UNSET).holding(value, key), place)

    def invalidate(self, name: str, why: String) -> None:
        old = self.variables.get(name, UNSET)
        self.variables[name] = Variable({"0": why}, old.kind if old.kind in "i" else "?", old.readonly)
        if old.kind == "A":
            self.make_volatile(name, why)

    def invalidate_all(self, why: String) -> None:
        """After code that is out of sight and may have set anything."""
        for name in self.variables.keys() - {"@", "0", "BASH_SOURCE", "IFS"}:
            self.invalidate(name, why)
        self.unseen = why

    def make_volatile(self, name: str, why: String) -> None:
        self.volatile = {name: why, **self.volatile}

    def restore(self, saved: Mapping[str, Variable | None]) -> None:
        for name, variable in saved.items():
            if variable is None:
                self.variables.pop(name, None)
            else:
                self.variables[name] = variable

    def environment(self) -> dict[str, String]:
        values = {name: (self.lookup(name) or UNSET).scalar for name in self.exported & self.variables.keys()}
        return {name: value for name, value in values.items() if value is not None}

    def path(self, path: str) -> str | None:
        """From the working directory, if that is known."""
        if not os.path.isabs(path) and self.directory is None:
            return None
        return os.path.normpath(os.path.join(self.directory or "", path))

    def text(self, name: str, default: str | None = None) -> str | None:
        """None if it is unknown."""
        value = (self.lookup(name) or UNSET).scalar if name in self.variables else None
        return default if value is None else known_text(value)


def array(items: Sequence[String], kind: str = "a") -> Variable:
    return Variable({str(index): item for index, item in enumerate(items)}, kind)


def bounded(string: String) -> String:
    if len(string) <= MAX_PIECES and sum(len(piece.text) for piece in string) <= MAX_STRING:
        return string
    return too_long(string[0].shown)


def too_long(place: Place) -> String:
    return hole(ShellOrigin.TOO_LONG, place, MAX_STRING, MAX_PIECES)


def absent(name: str, place: Place) -> String:
    """The value of a variable or argument that only the script's caller can supply."""
    if place.source.text.find(name, place.start, place.end) < 0:  # another variable's value, maybe a secret
        return hole(ShellOrigin.UNSET_INDIRECTLY, place, outside=name)
    return hole(ShellOrigin.UNSET, place, name, outside=name)


def merged(states: Sequence[State], place: Place) -> State:
    """What holds whichever of `states` came about."""
    least = min(state.dormancy for state in states)
    first, *others = live = [state for state in states if state.dormancy == least]
    if not others:
        return first
    result = first.copy()
    result.exported = first.exported.union(*(state.exported for state in others))
    result.volatile = {name: why for state in live for name, why in state.volatile.items()}
    for name in {name for state in live for name in state.variables}:
        options = [state.variables.get(name) for state in live]
        if any(option is not options[0] for option in options):
            options = [option or state.lookup(name) for option, state in zip(options, live, strict=True)]
            result.variables[name] = _either(name, options, place)
            kinds = {(option or UNSET).kind for option in options}
            if kinds & {"i", "A"} and kinds != {result.variables[name].kind}:
                result.make_volatile(name, _undecided(name, place))
        if name in result.exported and any(name in each.variables.keys() - each.exported for each in live):
            result.invalidate(name, _undecided(name, place))
    result.shadowed = {
        key: old
        if all(each.shadowed.get(key, UNSET) is old for each in live)
        else array([_undecided(key[1], place)], "?")
        for state in live
        for key, old in state.shadowed.items()
    }
    result.functions = {
        name: tuple({id(one): one for each in live for one in each.functions.get(name, (None,))}.values())
        for name in {name for state in live for name in state.functions}
    }
    if any(state.directory != first.directory for state in others):
        result.directory = None
    result.output = either([state.output for state in live], "$(…)", place)
    result.unseen = next((state.unseen for state in live if state.unseen), ())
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
    return tuple(piece._replace(unless=name) for piece in string)


def _undecided(name: str, place: Place) -> String:
    return hole(ShellOrigin.BRANCH, place, f"${name}")


def _either(name: str, options: Sequence[Variable | None], place: Place) -> Variable:
    variables = [option or Variable({"0": absent(name, place)}) for option in options]
    label, first, readonly = f"${name}", variables[0], any(variable.readonly for variable in variables)
    if len({(variable.kind, *variable.items) for variable in variables}) == 1 and first.kind not in (
        "a",
        "?",
    ):
        items = {key: either([each.items[key] for each in variables], label, place) for key in first.items}
        return Variable(items, first.kind, readonly)
    lists = [list(variable.items.values()) for variable in variables]
    if all(not variable.kind for variable in variables):  # it may be unset, which is not the same as empty
        return Variable(
            {"0": (choice([joined(items, place) for items in lists], label, place),)}, "", readonly
        )
    columns = zip(*(variable.items.items() for variable in variables), strict=False)
    same = [
        len({(key, known_text(item) or item) for key, item in column}) == 1 and column[0][0] == str(index)
        for index, column in enumerate(columns)
    ]
    shared = [*same, False].index(False)
    if all(len(items) == shared for items in lists):
        return first
    rest = choice([joined(items[shared:], place) for items in lists], label, place)
    return array([*lists[0][:shared], (rest,)], "?")._replace(readonly=readonly)
