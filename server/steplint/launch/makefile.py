"""The recipes of a Makefile as one shell script, with make's variables filled in."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Piece, Place, Script, String, computed, hole, known_text, shown_at, verbatim
from steplint.shell.state import absent, bounded, defaulted
from steplint.syntax.shell.parser import MAX_CHARACTERS
from steplint.text.source import Source

MAX_EXPANSIONS = 20_000
MAX_DEPTH = 20

_LINE = re.compile(r"(?:[^\\\r\n]|\\\r?\n|\\.|\\)+")
_NAME = r"[\w.-]+"
_ASSIGNED = (
    rf"(?P<words>(?:(?:export|override|private)[ \t]+)*)(?P<name>{_NAME})[ \t]*(?P<sign>:{{1,3}}=|[?+!]?=)"
)
_ASSIGNMENT = re.compile(rf"[ \t]*(?:(?P<targets>[^:=#]+):[ \t]*)??{_ASSIGNED}[ \t]*(?P<value>[^#]*)")
_RULE = re.compile(r"([^:=#]+)::?([^#;]*)(;?)")
_DIRECTIVE = re.compile(
    r"[ \t]*(ifn?eq|ifn?def|else|endif|-?s?include|define|endef|(?:un)?export|undefine)\b(.*)"
)
_BREAK = re.compile(r"[ \t]*\\\r?\n[ \t]*|\$")


class _Variable(NamedTuple):
    parts: tuple[Place | String, ...]  # a place is expanded at each use, a string already was
    is_default: bool = False  # `?=`, which the environment overrides


class _Rule(NamedTuple):
    targets: list[str]
    lines: list[Place]


def makefile_script(source: Source) -> Script:
    """Each line of a recipe runs in a shell of its own, as if its target were made with no arguments."""
    whole = Place(source, 0, len(source.text))
    if len(source.text) > MAX_CHARACTERS:
        return Script((), whole)
    makefile = _Makefile(source)
    return Script(makefile.commands(), whole)


class _Makefile:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.variables: dict[str, _Variable] = {}
        self.own: dict[str, list[re.Match[str]]] = {}  # by target, the assignments that hold for it alone
        self.exported: set[str] = set()
        self.overridden: set[str] = set()
        self.rules: list[_Rule] = []
        self.prerequisites: set[str] = set()
        self.unseen: String = ()  # why a variable that was never seen may be set
        self.conditions = self.expansions = 0
        self._read()

    def commands(self) -> Iterator[Piece]:
        shared, exported = self.variables, self.exported
        inherited = [found for assignments in self.own.values() for found in assignments]
        one_shell = any(".ONESHELL" in rule.targets for rule in self.rules)
        for rule in self.rules:
            self.variables, self.exported = dict(shared), set(exported)
            # A target's variables hold for its prerequisites too, so those depend on what is being made.
            for found in inherited if self.prerequisites.intersection(rule.targets) else ():
                self._invalidate(found["name"], self._place(*found.span("name")))
            for found in (found for target in rule.targets for found in self.own.get(target, ())):
                self.conditions = len(rule.targets) - 1
                self._assign(found)
            for lines in [rule.lines] if one_shell and rule.lines else [[line] for line in rule.lines]:
                yield from self._shell(lines)

    def _shell(self, lines: list[Place]) -> Iterator[Piece]:
        start = lines[0]._replace(end=lines[0].start)
        yield from computed("( ", start)
        for name in sorted(
            filter(str.isidentifier, self.variables if "" in self.exported else self.exported)
        ):
            value = self._value(name, start, 0)
            is_plain = not any("'" in piece.text for piece in value)
            value = value if is_plain else hole(ShellOrigin.EXPANSION, start)
            yield from (*computed(f"export {name}='", start), *value, *computed("'; ", start))
        for line in lines:
            yield from (
                *self._expand(line, 0, in_recipe=True),
                *computed("\n", line._replace(start=line.end)),
            )
        yield from computed(")\n", start)

    def _read(self) -> None:
        text, defining = self.source.text, False
        rule: _Rule | None = None
        for line in _LINE.finditer(text):
            place, directive = self._place(*line.span()), _DIRECTIVE.match(line[0])
            if defining:
                defining = not (directive and directive[1] == "endef")
            elif rule and line[0].startswith("\t"):
                rule.lines.append(place._replace(start=line.end() - len(line[0].lstrip("\t @-+"))))
            elif not line[0].strip() or line[0].lstrip().startswith("#"):
                continue
            elif (found := _ASSIGNMENT.match(text, *line.span())) and found["targets"]:
                for target in found["targets"].split():
                    self.own.setdefault(target, []).append(found)
            elif found:
                self._assign(found)
            elif directive:
                self._direct(directive[1], directive[2].partition("#")[0].split(), place)
                defining = directive[1] == "define"
            elif found := _RULE.match(text, *line.span()):
                rule = _Rule(found[1].split(), [place._replace(start=found.end())] if found[3] else [])
                self.rules.append(rule)
                self.prerequisites.update(() if found[1].startswith(".") else found[2].split())
                self.exported |= {""} if ".EXPORT_ALL_VARIABLES" in rule.targets else set()
            else:  # such as `$(eval …)`
                self._invalidate_all(place)

    def _direct(self, directive: str, names: list[str], place: Place) -> None:
        if directive.startswith("if") or directive == "endif":
            self.conditions = max(self.conditions + (-1 if directive == "endif" else 1), 0)
        elif "include" in directive:
            self._invalidate_all(place)
        elif directive == "export" and not self.conditions:
            self.exported.update(names or [""])
        elif directive not in ("else", "endef"):
            for name in names[: 1 if directive == "define" else None]:
                self._invalidate(name, place)

    def _assign(self, found: re.Match[str]) -> None:
        name, sign = found["name"], found["sign"]
        place = self._place(found.start("value"), found.start("value") + len(found["value"].rstrip()))
        old = self.variables.get(name)
        self.exported |= {name} if "export" in found["words"] else set()
        if (name in self.overridden and "override" not in found["words"]) or (sign == "?=" and old):
            return
        self.overridden |= {name} if "override" in found["words"] else set()
        if self.conditions or sign == "!=" or "\\#" in self.source.text[place.start : place.end + 1]:
            self._invalidate(name, place)
        elif sign in ("?=", "+=") and not old and self.unseen:
            self.variables[name] = _Variable((self.unseen,))
        elif sign == "+=" and old:
            added = place if isinstance(old.parts[0], Place) else self._expand(place, 0)
            self.variables[name] = old._replace(parts=(*old.parts, computed(" ", place), added))
        else:
            self.variables[name] = _Variable(
                (self._expand(place, 0) if ":" in sign else place,), sign == "?="
            )

    def _invalidate(self, name: str, place: Place) -> None:
        self.variables[name] = _Variable((hole(ShellOrigin.CHANGED, place),))

    def _invalidate_all(self, place: Place) -> None:
        self.unseen = hole(ShellOrigin.OUT_OF_SIGHT, place)
        self.variables = dict.fromkeys(self.variables, _Variable((self.unseen,)))

    def _expand(self, place: Place, depth: int, in_recipe: bool = False) -> String:
        text, done = self.source.text, place.start
        pieces: list[Piece] = []
        while found := _BREAK.search(text, done, place.end):
            pieces.append(verbatim(self.source, done, found.start()))
            done = found.end() if found[0] != "$" else _reference_end(text, found.end(), place.end)
            reference = self._place(found.start(), done)
            name = text[found.end() : done].strip("(){}")
            if found[0] != "$":  # within a recipe the shell joins the lines
                pieces += [verbatim(self.source, *found.span())] if in_recipe else computed(" ", reference)
            elif name == "$":
                pieces.append(verbatim(self.source, found.end(), done))
            else:
                value = self._value(name, reference, depth)
                starts_command = not re.search(
                    r"[^\s;&|(]\s*$", text[max(place.start, found.start() - 80) : found.start()]
                )
                is_first = in_recipe and starts_command  # the command then stands here, not at the variable
                pieces += (
                    [piece._replace(shown=reference) for piece in value]
                    if is_first
                    else shown_at(value, reference)
                )
        pieces.append(verbatim(self.source, done, place.end))
        return bounded(tuple(piece for piece in pieces if piece.text))

    def _value(self, name: str, reference: Place, depth: int) -> String:
        self.expansions += 1
        if name == "CURDIR" or (name == "PWD" and name not in self.variables):
            return computed(".", reference)
        if not re.fullmatch(_NAME, name) or depth > MAX_DEPTH or self.expansions > MAX_EXPANSIONS:
            return hole(ShellOrigin.EXPANSION, reference, is_word=len(name) == 1)
        if (variable := self.variables.get(name)) is None:
            return self.unseen or absent(name, reference)
        parts = (
            self._expand(part, depth + 1) if isinstance(part, Place) else part for part in variable.parts
        )
        value = bounded(tuple(piece for part in parts for piece in part))
        return defaulted(value, name) if variable.is_default and known_text(value) else value

    def _place(self, start: int, end: int) -> Place:
        return Place(self.source, start, end)


def _reference_end(text: str, start: int, limit: int) -> int:
    """After `$`: one character, or brackets and what they hold."""
    depth = 0
    for at in range(start, limit):
        depth += (text[at] in "({") - (text[at] in ")}")
        if depth <= 0:
            return at + 1
    return limit
