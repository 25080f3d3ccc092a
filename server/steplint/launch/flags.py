"""The words of a command as flags and operands."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from steplint.configs.interpolation import plain
from steplint.launch.origins import LaunchOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.launch import Word
from steplint.model.value import Value, derived, exact, unknown
from steplint.shell.fields import Field
from steplint.shell.pieces import (
    HOLE,
    Gap,
    String,
    choice,
    computed,
    first_basis,
    first_gap,
    joined,
    spelling,
)
from steplint.text.span import Span

_FLAG = re.compile(rf"(--?)(?![\d.]+(?:e-?\d+)?$)([\w{HOLE}][\w.{HOLE}-]*)(?:=|$)")
_NUMBER = re.compile(r"[-+]?(?:([0-9][0-9_]{0,30})|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_HOLDS_FLAGS = re.compile(r"args|opts|flags?\b|options|extra|params", re.IGNORECASE)
_SWITCH = re.compile(r"do_\w+|overwrite_\w+|no_\w+")
# argparse takes a flag's unambiguous start for the flag.
_ABBREVIATED = (
    *("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs", "max_steps"),
    *("warmup_steps", "eval_steps", "save_steps", "logging_steps"),
)
MIN_ABBREVIATION = len("max_step")


class Parsed(NamedTuple):
    flags: Arguments
    operands: tuple[Word, ...]


def string_value(string: String, label: str, span: Span, passes_arguments: bool = False) -> Value[str]:
    """Its origin names `label`, a flag or variable, and never the value, which may be a secret."""
    if gap := first_gap(string):
        return gap.why if len(string) == 1 else replace(gap.why, candidates=())
    origin = LaunchOrigin.WRITTEN(label or LaunchOrigin.COMMAND(), os.path.basename(span.path))
    if len(string) == 1 and not string[0].shown.covers(written := string[0].written):
        origin, span = LaunchOrigin.WRITTEN_ELSEWHERE(origin.details[0], written.line), written.span
    if basis := first_basis(string):
        return derived(spelling(string), LaunchOrigin.RESTS_ON(origin, basis.origin), basis, span=span)
    unless = next((piece.unless for piece in string if piece.unless), "@" * passes_arguments)
    kind = LaunchOrigin.UNLESS_ARGUMENT if unless.isdigit() else LaunchOrigin.UNLESS_SET
    kind = LaunchOrigin.UNLESS_OPTIONS if unless == "@" else kind
    return exact(spelling(string), kind(origin, unless) if unless else origin, span)


def word_of(field: Field, label: str = "", passes_arguments: bool = False) -> Word:
    string, span = field.string, field.place.span
    literal = string[0].literal if len(string) == 1 else None
    if len(string) == 1 and string[0].verbatim:
        literal = span if string[0].written == field.place else string[0].written.span
    name, equals, _ = field.text.partition("=")
    sides = None
    if equals and re.fullmatch(r"[\w.@/+~-]+", name):
        value = field.cut(len(name) + 1)
        is_key = not label and value.text.strip("=")  # as opposed to a token in base64
        label = name if is_key or name.startswith("--") else label
        sides = (word_of(field.cut(0, len(name))), word_of(value, label, passes_arguments))
    return Word(string_value(string, label, span, passes_arguments), span, literal, sides)


def words_of(fields: Sequence[Field], passes_arguments: bool = False) -> tuple[Word, ...]:
    """Each word's origin names the flag that it follows."""
    labels = ["", *(f.text if _flag(f) and "=" not in f.text and HOLE not in f.text else "" for f in fields)]
    return tuple(word_of(f, label, passes_arguments) for f, label in zip(fields, labels, strict=False))


def resolve_choices(fields: Sequence[Field]) -> list[Field]:
    """Writes out the flags of a variable that branches set differently, each with what is known of it."""
    result: list[Field] = []
    for field in fields:
        options = [_grouped(resolve_choices(option)) for option in field.options]
        names = dict.fromkeys(name for option in options for name in option)
        if not any(names):
            is_value = options and all(not word.loose for option in options for word in option.get("", ()))
            result.append(Field(field.string, field.place) if is_value else field)
            continue
        for name in sorted(names, key=bool):
            result += _agreed(name, [option.get(name) for option in options], field)
    return result


def _grouped(fields: Sequence[Field]) -> dict[str, list[Field]]:
    """Each flag with its values. Under "" stand the words before the first."""
    groups: dict[str, list[Field]] = {}
    name = ""
    for field in fields:
        if found := _flag(field):
            name = found[0].rstrip("=")
            groups[name] = [field.cut(0, len(name)), field.cut(found.end())] if found[0] != name else [field]
        else:
            groups.setdefault(name, []).append(field)
    return groups


def _agreed(name: str, groups: Sequence[list[Field] | None], whole: Field) -> list[Field]:
    first = next(filter(None, groups))
    if all(
        group and [word.text for word in group] == [word.text for word in first] for group in groups
    ) and not any(HOLE in word.text for word in first):
        return first
    if not name:
        return [Field(whole.string, whole.place, any(word.loose for group in groups for word in group or ()))]
    values = [joined((word.string for word in (group or ())[1:]), whole.place) for group in groups]
    value = choice(values, name, whole.place)._replace(shown=first[-1].place)
    spilling = [word for group in groups for word in (group or ())[2:] if word.loose]
    return [Field((*first[0].string, *computed("=", whole.place), value), first[0].place), *spilling]


def parse_flags(fields: Sequence[Field], words: Sequence[Word]) -> Parsed:
    """Without the program's parser, a flag takes the words up to the next flag."""
    given: dict[str, Argument] = {}
    hidden, operands, at = None, [], 0
    while at < len(fields):
        field, found = fields[at], _flag(fields[at])
        at += 1
        if spill := _spill(field, ""):
            hidden = unknown(LaunchOrigin.MAY_HOLD_FLAGS(spill.why.origin), spill.why.span)
            if not spill.outside:  # what only the caller can supply is like a flag that is added by hand
                given = {name: replace(argument, value=hidden) for name, argument in given.items()}
        if not found or HOLE in found[2]:
            operands.append(words[at - 1])
            continue
        name, start = found[2].replace("-", "_"), at
        if found[0].endswith("="):
            values = list(words[at - 1].pair() or ())[1:]
        else:
            while at < len(fields) and _continues(name, fields[start:at], fields[at]):
                at += 1
            values = list(words[start:at])
        argument = _argument(name, field.cut(*found.span(2)).place.span, values)
        given[name] = replace(argument, replaces=given[name]) if name in given else argument
    short = {
        name: unknown(LaunchOrigin.ABBREVIATED(name), argument.key)
        for name, argument in given.items()
        if _is_abbreviation(name)
    }
    return Parsed(Arguments(given, hidden, short), tuple(operands))


def is_flag(field: Field) -> bool:
    return _flag(field) is not None


def _flag(field: Field) -> re.Match[str] | None:
    return _FLAG.match(field.text)


def _continues(name: str, values: Sequence[Field], field: Field) -> bool:
    if _flag(field) or field.text == "--" or _spill(field, "" if values else name):
        return False
    if not values:
        return True
    is_number = [bool(_NUMBER.fullmatch(each.text)) for each in (values[0], field)]
    is_single = values[0].text.lower() in ("true", "false") or is_number == [True, False]
    return not is_single and not re.match(r"[\w.+~]+=", field.text)


def _spill(field: Field, awaiting: str) -> Gap | None:
    """The unknown by which a word may be other flags. Just after the flag `awaiting`, it is a value."""
    if HOLE not in field.text:
        return None
    if (found := _flag(field)) and HOLE in found[2]:
        return first_gap(field.string)
    for piece in field.string if field.loose else ():
        if piece.gap and any(re.search(r"\s--\w", spelling(option)) for option in piece.gap.options):
            return piece.gap
    written = field.place.source.text[field.place.start : field.place.end]
    is_value = awaiting and not _SWITCH.fullmatch(awaiting) and not _HOLDS_FLAGS.search(written)
    return first_gap(field.string) if field.loose and not field.text.strip(HOLE) and not is_value else None


def _argument(name: str, key: Span, values: Sequence[Word]) -> Argument:
    origin = LaunchOrigin.WRITTEN(f"--{name}", os.path.basename(key.path))
    if not values:
        return Argument(name, exact(True, origin, key), Syntax.FLAG, key)
    first, last = values[0], values[-1]
    if not values[1:]:
        return Argument(name, _typed(first.value), Syntax.FLAG, key, first.span, first.literal)
    in_order = first.span[:2] == last.span[:2] and first.span < last.span
    text = first.span.through(last.span) if in_order else first.span
    listed = exact([plain(_typed(word.value)) for word in values], origin, text)
    return Argument(name, listed, Syntax.FLAG, key, text)


def _typed(word: Value[str]) -> Value[object]:
    number = _NUMBER.fullmatch(word.value or "")
    if not number:
        return word
    return word.carrying(int(number[0].replace("_", "")) if number[1] else float(number[0]))


def _is_abbreviation(name: str) -> bool:
    return len(name) >= MIN_ABBREVIATION and any(
        full.startswith(name) and full != name for full in _ABBREVIATED
    )
