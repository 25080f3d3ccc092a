"""Edits to arguments that keep the comments and layout around them. None means that there is no sound one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from steplint.model.arguments import Argument, Arguments, Moment, Syntax
from steplint.model.declaration import Role
from steplint.model.files import Files, Unreadable
from steplint.model.run import Run
from steplint.rules.support.spelling import spelt
from steplint.text.source import Edit, Language, Source
from steplint.text.span import Span

_SYNTAX_OF = {
    Language.PYTHON: Syntax.KEYWORD,
    Language.YAML: Syntax.YAML,
    Language.JSON: Syntax.JSON,
    Language.TOML: Syntax.JSON,
    Language.SHELL: Syntax.FLAG,
}
_SEPARATOR = r"""["']?(?:[ \t]*[=:]\s*|[ \t]+|)"""


class _Entry(NamedTuple):
    """An argument's name and value as they stand in a text, by offsets."""

    source: Source
    syntax: Syntax
    start: int  # with the name's quote or dashes
    end: int
    opening: str  # that quote or those dashes
    separator: str  # between name and value, with the closing quote

    @property
    def before(self) -> str:
        line, column = self.source.position(self.start)
        return self.source.line(line)[:column]

    @property
    def after(self) -> str:
        line, column = self.source.position(self.end)
        return self.source.line(line)[column:]

    @property
    def takes_commas(self) -> bool:
        if self.syntax is Syntax.YAML:
            return self.after.lstrip().startswith((",", "}")) or self.before.rstrip().endswith((",", "{"))
        return self.syntax in (Syntax.KEYWORD, Syntax.DICT, Syntax.JSON)

    def replaced(self, start: int, end: int, text: str = "") -> Edit:
        return Edit(self.source.span(start, end), text)


def changes(run: Run, values: Mapping[str, object], files: Files, in_place: bool = False) -> tuple[Edit, ...]:
    """Gives arguments, by the file's own names, these values; None removes one. Empty if any cannot be.

    `in_place` leaves alone the variable that a value comes from.
    """
    arguments, edits = run.declaration.arguments, []
    changed = {
        name: value
        for name, value in values.items()
        if (value is not None if name not in arguments else not _holds(arguments.given[name], value))
    }
    for name, value in changed.items():
        argument = arguments.given.get(name)
        if argument is None:
            edit = add_argument(run, name, value, files, keeping=changed)
        elif value is None:
            edit = remove_argument(argument, files)
        else:
            target = replace(argument, literal=None) if in_place else argument
            edit = set_value(target, value, files, beside=arguments)
        if edit is None:
            return ()
        edits.append(edit)
    return tuple(edits) if are_apart(edits) else ()


def set_value(
    argument: Argument, value: object, files: Files, beside: Arguments | None = None
) -> Edit | None:
    """Changes the literal that the value comes from, unless an argument `beside` it shares that."""
    others = beside.given.values() if beside else ()
    shared = any(other.literal == argument.literal and other.text != argument.text for other in others)
    target = argument.text if shared else argument.literal or argument.text
    if target is None or target.start == target.end:
        entry = _entry(argument, files)
        gap = " " if entry and entry.source.text[entry.end - 1] not in " =" else ""
        return entry and entry.replaced(entry.end, entry.end, gap + spelt(value, entry.syntax))
    if not (source := source_of(target, files)):
        return None
    in_place = target == argument.text and argument.syntax is not Syntax.ASSIGNMENT
    syntax = argument.syntax if in_place else _SYNTAX_OF.get(source.language)
    return syntax and Edit(target, spelt(value, syntax, source.slice(target)[:1]))


def rename(argument: Argument, name: str, files: Files) -> Edit | None:
    source = argument.key and source_of(argument.key, files)
    if not (argument.key and source and _is_named(argument, source)):
        return None
    return Edit(argument.key, name.replace("_", "-") if "-" in source.slice(argument.key) else name)


def remove_argument(argument: Argument, files: Files) -> Edit | None:
    entry = _entry(argument, files) if argument.syntax is not Syntax.ASSIGNMENT else None
    if entry is None:
        return None
    text, start, end = entry.source.text, entry.start, entry.end
    trailing = {True: r"[ \t]*,[ \t]*", False: r"[ \t]*(?:\\(?=[\r\n])|(?<=[ \t])(?=[^\s;&|#]))"}
    follower = re.compile(trailing[entry.takes_commas]).match(text, end)
    if not follower and (entry.syntax is Syntax.FLAG or (entry.takes_commas and _ends_without_comma(entry))):
        gap = re.search(r"(?:\s|\\(?=[\r\n]))*\Z" if entry.syntax is Syntax.FLAG else r",\s*\Z", text[:start])
        return entry.replaced(gap.start() if gap else start, end)
    end = follower.end() if follower else end
    rest = re.compile(r"[ \t]*(?:(\r\n|\r|\n|\Z)|)").match(text, end)
    assert rest, "the pattern matches the empty text"
    if rest[1] is not None and not entry.before.strip():
        return entry.replaced(start - len(entry.before), rest.end())
    if rest[1] is not None and entry.takes_commas:
        return entry.replaced(
            start - len(entry.before) + len(entry.before.rstrip()), rest.end() - len(rest[1])
        )
    return entry.replaced(start, end - 1 if text[end - 1] == "\\" else rest.end() - len(rest[1] or ""))


def add_argument(
    run: Run, name: str, value: object, files: Files, keeping: Mapping[str, object] | None = None
) -> Edit | None:
    """Beside the batch size or the last argument, but not beside one that `keeping` maps to None."""
    staying = (each for each in _neighbours(run) if (keeping or {}).get(each.name, True) is not None)
    entry = next(filter(None, (_entry(each, files) for each in staying)), None)
    if entry is None:
        return _add_to_call(run, f"{name}={spelt(value, Syntax.KEYWORD)}", files)
    newline, indent = entry.source.newline, re.sub(r"\S", " ", entry.before)
    written = entry.opening + name + (entry.separator or " ") + spelt(value, entry.syntax, entry.opening)
    joint = "," if entry.takes_commas else " \\" if entry.syntax is Syntax.FLAG else ""
    if joint and entry.before.strip():
        after = ", " if entry.takes_commas else " "
        return entry.replaced(entry.start, entry.start, written + after)
    if entry.syntax is not Syntax.FLAG and re.fullmatch(rf"\s*{joint}\s*(#.*)?", entry.after):
        line_end = entry.end + len(entry.after)
        return entry.replaced(line_end, line_end, newline + indent + written + joint)
    return entry.replaced(entry.start, entry.start, written + joint + newline + indent)


def _neighbours(run: Run) -> Iterator[Argument]:
    """Those in the run's own config or call come before those that it inherits or is launched with."""
    sites = sorted(run.declaration.sites, key=lambda site: site.role is not Role.CONFIG)
    batch = run.argument("per_device_train_batch_size")
    candidates = [
        argument
        for argument in [*filter(None, [batch]), *reversed(list(run.declaration.arguments.given.values()))]
        if argument.moment is Moment.CONSTRUCTED and argument.syntax is not Syntax.ASSIGNMENT
        if not argument.nested or argument.syntax is not Syntax.YAML
    ]
    for site in sites:
        yield from (each for each in candidates if each.key and site.extent.covers(each.key))
    if run.declaration.reads_flags or not run.declaration.class_name:
        yield from candidates


def _add_to_call(run: Run, written: str, files: Files) -> Edit | None:
    site = next((site for site in run.declaration.sites if site.role is Role.SCRIPT), None)
    source = site and source_of(site.extent, files)
    if not (site and source) or run.declaration.reads_flags:
        return None
    call = source.slice(site.extent)
    inside = call[:-1].rstrip()
    if not call.endswith(")") or "#" in inside.rpartition("\n")[2]:
        return None
    end = source.offset(site.extent.start) + len(inside)
    return Edit(source.span(end, end), {"(": "", ",": " "}.get(inside[-1], ", ") + written)


def _entry(argument: Argument, files: Files) -> _Entry | None:
    source = argument.key and source_of(argument.key, files)
    if not (argument.key and source and _is_named(argument, source)):
        return None
    text, start, name_end = source.text, source.offset(argument.key.start), source.offset(argument.key.end)
    opening = re.search(r"""(["']?(?:--|\+*))\Z""", text[max(start - 3, 0) : start])
    separator = re.compile(_SEPARATOR).match(text, name_end)
    assert opening and separator, "both patterns match the empty text"
    if argument.text is None or argument.text == argument.key:  # a bare flag
        return _Entry(source, argument.syntax, start - len(opening[1]), name_end, opening[1], "")
    if argument.text[:2] != argument.key[:2] or source.offset(argument.text.start) > separator.end():
        return None  # the value is elsewhere, or in parentheses
    end = source.offset(argument.text.end)
    if argument.syntax is Syntax.FLAG and opening[1][:1] in ("'", '"'):
        return None  # one quoted word holds both
    between = separator[0] if "\n" not in separator[0] else separator[0].rstrip() + " "
    return _Entry(source, argument.syntax, start - len(opening[1]), max(end, name_end), opening[1], between)


def _ends_without_comma(entry: _Entry) -> bool:
    """Whether the comma before a last entry must go with it."""
    return (
        entry.syntax is Syntax.JSON
        or bool(entry.before.strip())
        or bool(entry.after.partition("#")[0].strip())
    )


def _is_named(argument: Argument, source: Source) -> bool:
    """Not so for a project's own key, or an abbreviated flag."""
    return argument.key is not None and source.slice(argument.key).replace("-", "_") == argument.name


def _holds(argument: Argument, value: object) -> bool:
    held = argument.value.value
    return value is not None and type(held) is type(value) and held == value


def are_apart(edits: Iterable[Edit]) -> bool:
    spans = sorted((edit.span for edit in edits), key=lambda span: (span.path, span.order, span.end))
    return all(a[:2] != b[:2] or a.end <= b.start for a, b in pairwise(spans))


def source_of(span: Span, files: Files) -> Source | None:
    document = files.read(span.path)
    return None if isinstance(document, Unreadable) else document.source(span.cell)
