"""Command-line options, and what a launch's words make of them, for every parser alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from steplint.model.arguments import Syntax
from steplint.model.launch import Word
from steplint.python.libraries.stdlib.system import word_thing
from steplint.python.values.base import AbstractValue, Const, Unknown
from steplint.python.values.calls import Binding, Call
from steplint.python.values.sequences import SequenceValue


class Option(NamedTuple):
    name: str  # that the code reads it by
    flags: tuple[str, ...]  # none for an operand
    default: Binding | None  # None when it must be given
    convert: AbstractValue | None = None
    switch: AbstractValue | None = None  # what it is set to by its flag alone
    negatable: bool = False  # by `--no-name`
    many: bool = False
    unreadable: bool = False  # it has an action of its own


class _Given(NamedTuple):
    flag: Word | None
    values: list[Word]
    negated: bool = False


def parse(options: Iterable[Option], words: Sequence[Word] | Unknown, call: Call) -> dict[str, Binding]:
    """Each option's value. Where two options share a name, one that is given wins, and else the first."""
    options = list(options)
    given, unread = ({}, words) if isinstance(words, Unknown) else _match(options, words)
    entries: dict[str, Binding] = {}
    for index, option in enumerate(options):
        if index in given:
            entries[option.name] = _value(option, given[index], call)
        elif option.name not in entries:
            entries[option.name] = Binding(unread) if unread else _default(option, call)
    return entries


def _default(option: Option, call: Call) -> Binding:
    label = max(option.flags, key=len, default=option.name)
    if option.default is None:
        return Binding(call.unknown(f"{label} has no default, and comes from the command line"))
    value = option.default.value
    if isinstance(value, Const):
        if value.is_text and option.convert:
            value = call.invoke(option.convert, value)
        if isinstance(value, Const):
            value = value.described(f"default of {label}, which a flag could override")
    return Binding(value, Syntax.ASSIGNMENT, None, option.default.text)


def _value(option: Option, given: _Given, call: Call) -> Binding:
    flag = given.flag
    label = (flag and flag.value.value) or option.name
    dashes = len(label) - len(label.lstrip("-"))
    key = flag.span._replace(column=flag.span.column + dashes) if flag else None
    values = [word_thing(word) for word in given.values]
    values = [call.invoke(option.convert, value) if option.convert else value for value in values]
    if option.unreadable or not (values or option.switch or option.many):
        value: AbstractValue = call.unknown(f"what {label} does is only known at run time")
    elif option.many:
        value = SequenceValue(call.interpreter, values)
    else:
        value = values[0] if values else Const(False) if given.negated else option.switch or Const(True)
    if isinstance(value, Const):
        value = value.described(f"{label} on the command line", value.span if values else key)
    return Binding(value, Syntax.FLAG, key, given.values[0].span if given.values else None)


def _is_flag(word: Word) -> bool:
    text = (word.pair() or (word,))[0].value.value or ""
    return text.startswith("-") and not re.fullmatch(r"-[\d.]+(e-?\d+)?|-", text)


def _match(options: list[Option], words: Sequence[Word]) -> tuple[dict[int, _Given], Unknown | None]:
    given: dict[int, _Given] = {}
    operands = [index for index, option in enumerate(options) if not option.flags]
    unread, rest = None, list(words)
    while rest:
        word = rest.pop(0)
        if not _is_flag(word):
            if (word.value.value or "").startswith("@"):
                given, unread = {}, Unknown("a file of further flags is not read", word.span, pure=True)
            elif operands:
                given.setdefault(operands[0], _Given(None, [])).values.append(word)
                del operands[: not options[operands[0]].many]
            elif not word.value.known:  # it may be any number of flags
                given, unread = {}, Unknown(word.value.origin, word.span, pure=True)
            continue
        flag, attached = word.pair() or (word, None)
        index, negated = _named(options, text := flag.value.value or "")
        if index is None and text[1:2].isalpha() and (joined := _named(options, text[:2])[0]) is not None:
            given[joined] = _Given(flag, [])  # as in `-b4`, which leaves the option unknown
        values = [attached] if attached else []
        room = 1 if index is None else len(rest) if options[index].many else not options[index].switch
        while not attached and rest and len(values) < room and not _is_flag(rest[0]):
            values.append(rest.pop(0))
        if index is not None:
            given[index] = _Given(flag, values, negated)
    return given, unread


def _named(options: list[Option], flag: str) -> tuple[int | None, bool]:
    for index, option in enumerate(options):
        if flag in option.flags:
            return index, False
        if option.negatable and re.sub("^--no[-_]?", "--", flag) in option.flags:
            return index, True
    starting = [
        index for index, option in enumerate(options) if any(full.startswith(flag) for full in option.flags)
    ]
    return (starting[0] if len(starting) == 1 and flag.startswith("--") else None), False


def both_spellings(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}")))
