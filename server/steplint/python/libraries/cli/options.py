"""Command-line options, and what a launch's words make of them, for every parser alike."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from steplint.model.arguments import Syntax
from steplint.model.launch import Word
from steplint.model.origin import Common
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.builtins import conversion
from steplint.python.libraries.stdlib.system import word_value
from steplint.python.values.base import AbstractValue, Binding, Call, Const, Native, Unknown, constant_of
from steplint.python.values.sequences import SequenceValue


class Option(NamedTuple):
    name: str  # that the code reads it by
    flags: tuple[str, ...]  # none for an operand
    default: Binding | None  # None when it must be given
    convert: AbstractValue | None = None
    switch: AbstractValue | None = None  # what it is set to by its flag alone
    negatable: bool = False  # by `--no-name`
    many: bool = False
    unreadable: bool = False  # it has an action that is not modelled
    own_action: bool = False  # which is the project's own, and may set any other option


class _Given(NamedTuple):
    flag: Word | None
    values: list[Word]
    negated: bool = False


def parse(options: Iterable[Option], words: Sequence[Word] | Unknown, call: Call) -> dict[str, Binding]:
    """Each option's value. Where two options share a name, one that is given wins, and else the first."""
    options = list(options)
    given, unread = ({}, words) if isinstance(words, Unknown) else _match(options, words)
    if acting := next((options[index] for index in given if options[index].own_action), None):
        given, unread = {}, call.unknown(LibraryOrigin.OWN_ACTION(acting.name))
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
        return Binding(call.unknown(LibraryOrigin.REQUIRED(label)))
    value = option.default.value
    if isinstance(value, Const):
        if value.is_text and option.convert:
            value = call.invoke(option.convert, value)
        if isinstance(value, Const):
            value = value.described(Common.OVERRIDABLE(LibraryOrigin.FLAG_DEFAULT(label), "a flag"))
    return Binding(value, Syntax.ASSIGNMENT, None, option.default.text)


def _value(option: Option, given: _Given, call: Call) -> Binding:
    flag = given.flag
    label = (flag and flag.value.value) or option.name
    dashes = len(label) - len(label.lstrip("-"))
    key = flag.span._replace(column=flag.span.column + dashes) if flag else None
    values = [word_value(word) for word in given.values]
    values = [call.invoke(option.convert, value) if option.convert else value for value in values]
    if option.unreadable or not (values or option.switch or option.many):
        value: AbstractValue = call.unknown(LibraryOrigin.OWN_ACTION(label))
    elif option.many:
        value = SequenceValue(call.interpreter, values)
    else:
        value = values[0] if values else Const(False) if given.negated else option.switch or Const(True)
    if isinstance(value, Const):
        value = value.described(LibraryOrigin.FLAG(label), value.span if values else key)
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
                given, unread = {}, Unknown(LibraryOrigin.FLAGS_FILE(), word.span)
            elif operands:
                given.setdefault(operands[0], _Given(None, [])).values.append(word)
                del operands[: not options[operands[0]].many]
            elif not word.value.known:  # it may be any number of flags
                given, unread = {}, Unknown(word.value.origin, word.span)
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


def _as_it_reads(call: Call) -> AbstractValue:
    """A word as the number or truth value that it spells, as its type nearly always reads it."""
    word = call.get(0)
    if isinstance(word, Const) and word.constant in ("True", "False", "None"):
        return word.becoming({"True": True, "False": False}.get(word.constant))
    numbers = (conversion(kind)(call) for kind in (int, float))
    return next((number for number in numbers if isinstance(number, Const)), word)


def guessed_option(
    name: str, default: AbstractValue | None, flags: tuple[str, ...], bare_flags: bool
) -> Option:
    is_truth = isinstance(constant_of(default), bool)
    switch = Const(True) if is_truth and bare_flags else None
    convert = None if isinstance(constant_of(default), str) else Native(_as_it_reads)
    return Option(
        name, flags or _spellings(name), Binding(default) if default else None, convert, switch, is_truth
    )


def _spellings(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}")))
