"""Expands words as the shell does: parameters, arithmetic, substitutions and the rest."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence

from steplint.shell import patterns
from steplint.shell.arithmetic import CalculationError, assigned_names, calculate
from steplint.shell.fields import BLANKS, Chunk, Field, braced, split
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import (
    HOLE,
    Piece,
    Place,
    Script,
    String,
    choice,
    computed,
    first_gap,
    hole,
    joined,
    known_text,
    shown_at,
    sliced,
    spelling,
)
from steplint.shell.state import (
    EVERY,
    MAX_PIECES,
    UNSET,
    State,
    Variable,
    absent,
    bounded,
    defaulted,
    too_long,
)
from steplint.syntax.shell.tree import Arithmetic, Block, Parameter, Part, RawWord, Substitution, Text

_PLAIN = re.compile(r"[\w./=:,@+-]+")
_ALWAYS_CHANGING = re.compile(
    r"[?$!_-]|S?RANDOM|(EPOCH)?SECONDS|EPOCHREALTIME|LINENO|BASH_REMATCH|PIPESTATUS|FUNCNAME"
)
_SET_BY_THE_SHELL = re.compile(
    r"HOME|USER|HOSTNAME|PATH|E?UID|PPID|GROUPS|(OS|HOST|MACH)TYPE|SHELL\w*|SHLVL|BASH\w*|(OLD)?PWD|OPT(IND|ERR)"
)


class Expander(ABC):
    state: State
    script: Script
    max_effort: int
    list_files: Callable[[str, str | None], Sequence[str]]  # by a pattern and the working directory

    @abstractmethod
    def output_of(self, body: Block, place: Place) -> String:
        """What a command substitution prints."""

    @abstractmethod
    def spend(self, effort: int) -> bool:
        """Whether that much effort is still allowed."""

    def place_of(self, node: RawWord | Part) -> Place:
        return self.script.place(node.start, node.end)

    def glob(self, field: Field) -> list[Field]:
        """The files that a pattern matches; itself, and so an unknown, if there are none here."""
        found = (
            self.list_files(field.pattern, self.state.directory)
            if field.pattern and known_text(field.string[:-1])
            else []
        )
        return [Field(computed(path, field.place), field.place) for path in found] or [field]

    def print(self, string: String) -> None:
        self.state.output = bounded(self.state.output + string)

    def fields(self, words: Iterable[RawWord]) -> list[Field]:
        fields: list[Field] = []
        for word in words:
            if _PLAIN.fullmatch(self.script.text, word.start, word.end):
                string = self.script.string(word.start, word.end)
                fields.append(Field(string, string[0].shown.through(string[-1].shown)))
            else:
                fields += self._fields(word, self.place_of(word))
            if len(fields) > MAX_PIECES:
                place = self.place_of(word)
                return [*fields[:MAX_PIECES], Field(too_long(place), place, loose=True)]
        return fields

    def string(self, word: RawWord) -> String:
        """Without splitting, as in an assignment."""
        place = self.place_of(word)
        return bounded(tuple(chunk.piece or Piece(" ", place, place) for chunk in self._chunks(word)))

    def pattern(self, word: RawWord) -> str | None:
        chunks = [(chunk.piece, chunk.active or chunk.splits) for chunk in self._chunks(word) if chunk.piece]
        if known_text(tuple(piece for piece, _ in chunks)) is None:
            return None
        return "".join(piece.text if special else patterns.literally(piece.text) for piece, special in chunks)

    def variable(self, name: str, place: Place) -> Variable | None:
        """None for one that only the script's caller can have set."""
        state = self.state
        if name.isdigit() and name != "0":
            arguments = state.lookup("@")
            value = arguments and self.item(arguments, str(int(name) - 1), place)
            return arguments and (UNSET if value is None else Variable({"0": value}))
        if name == "#":
            return Variable({"0": _count(state.lookup("@") or UNSET, place)})
        if name == "PWD" and state.directory and name not in state.variables:
            return Variable({"0": computed(state.directory, place)})
        by_slurm = name.startswith("SLURM_") and "SLURM_JOB_ID" in state.variables
        is_preset = name not in state.variables and (by_slurm or _SET_BY_THE_SHELL.fullmatch(name))
        if is_preset or _ALWAYS_CHANGING.fullmatch(name):
            return Variable({"0": hole(ShellOrigin.RUN_TIME, place, name, is_word=True)}, "?")
        if name == "IFS" and name not in state.variables:
            return Variable({"0": computed(" \t\n", place)})
        return state.lookup("@" if name == "*" else name)

    @staticmethod
    def item(variable: Variable, key: str | None, place: Place) -> String | None:
        """Past an item that may be several words, places in an array are unknown."""
        if key is None:
            return hole(ShellOrigin.EXPANSION, place)
        if variable.kind != "?":
            return variable.items.get(key)
        for index, item in variable.items.items():
            if first_gap(item):
                return computed("", place, item)
            if index == key:
                return item
        return None

    def calculated(self, expression: String, place: Place) -> String:
        names = _Names(self, place)
        try:
            result = str(calculate(spelling(expression), names))
        except CalculationError:
            why = computed("0", place, expression, *names.read)
            why = why if first_gap(why) else hole(ShellOrigin.ARITHMETIC, place, is_word=True)
            for name in assigned_names(spelling(expression)):
                self.state.invalidate(name, why)
            return why
        return computed(result, place, expression, *names.read)

    def key(self, name: str, subscript: String, place: Place) -> str | None:
        variable = self.state.lookup(name) or UNSET
        if variable.kind == "A":
            return known_text(subscript)
        index = known_text(self.calculated(subscript, place))
        if not (index and index.startswith("-")):
            return index
        return (
            None if variable.kind == "?" else str(max(map(int, variable.items), default=0) + 1 + int(index))
        )

    def _fields(self, word: RawWord, place: Place) -> list[Field]:
        written = self.script.text[word.start : word.end]
        if (why := self.state.volatile.get(EVERY)) and re.search(r"[$`{]", written):
            return [Field(why, place, loose=True)]
        fields = []
        for chunks in braced(list(self._chunks(word)), place):
            found = split(chunks, place, self.state.text("IFS", BLANKS))
            if len(found) == 1 and all(place.covers(piece.shown) for piece in found[0].string):
                found[0].place = place  # with its quotes
            fields += found
        self.spend(len(fields) // 10)
        return fields

    def _chunks(self, word: RawWord) -> Iterator[Chunk]:
        for part in word.parts:
            if isinstance(part, Text) and part.decoded:
                yield Chunk(computed(part.decoded, self.place_of(part))[0])
            elif isinstance(part, Text):
                yield from (
                    Chunk(piece, bool(piece.gap) and not part.quoted, not part.quoted)
                    for piece in self.script.string(part.start, part.end)
                )
            elif isinstance(part, Parameter):
                yield from self._parameter(part, self.place_of(part))
            else:
                yield from (Chunk(piece, not part.quoted) for piece in self._computed(part))

    def _computed(self, part: Part) -> String:
        place = self.place_of(part)
        if isinstance(part, Arithmetic):
            return self.calculated(self.string(part.expression), place)
        if isinstance(part, Substitution):
            output = self.output_of(part.body, place)
            return shown_at(sliced(output, 0, len(spelling(output).rstrip("\n"))), place)
        return hole(ShellOrigin.UNREAD, place, getattr(part, "why", type(part).__name__))

    def _parameter(self, part: Parameter, place: Place) -> Iterator[Chunk]:
        subscript = part.subscript and self.string(part.subscript)
        every = spelling(subscript) if subscript else part.name
        name, variable = part.name, self.variable(part.name, place)
        if every in ("@", "*"):
            values = self._all(part, variable, place)
        else:
            if part.prefix == "!":
                name = known_text((variable and variable.scalar) or absent(name, place)) or "?"
                variable = self.variable(name if name.isidentifier() else "?", place)
            key = "0" if subscript is None else self.key(name, subscript, place)
            value = variable and self.item(variable, key, place)
            values = None if value is None else [shown_at(value, place)]
        if part.operator.lstrip(":") in ("-", "=", "+") and part.operand:
            chosen = self._default(part, part.operand, values, variable is None, place)
            if chosen is not None:
                yield from [*([Chunk(Piece("", place, place))] if part.quoted else []), *chosen]
                return
        elif values is None:
            values = [absent(name, place) if variable is None else ()]
        open_ended = every == "@" and variable is not None and variable.kind == "?"
        yield from self._spread(
            part, every, self._operated(part, every, values or [], place), open_ended, place
        )

    def _spread(
        self, part: Parameter, every: str, values: list[String], open_ended: bool, place: Place
    ) -> Iterator[Chunk]:
        if every == "*" and part.quoted:
            separators = self.state.text("IFS", BLANKS)
            unknown = hole(ShellOrigin.EXPANSION, place)
            values = [unknown if separators is None else joined(values, place, separators[:1])]
        effort = sum(len(piece.text) // 50 + 1 for value in values for piece in value) // 10
        if effort and not self.spend(effort):
            values = [hole(ShellOrigin.TOO_MANY_STEPS, place, self.max_effort)]
        for index, value in enumerate(values):
            if index:
                yield Chunk(None)
            for piece in value or (Piece("", place, place),):
                # Where an array's length is unknown, so is the number of words that it gives.
                yield Chunk(piece, not part.quoted or (open_ended and len(value) == 1 and bool(piece.gap)))

    def _all(self, part: Parameter, variable: Variable | None, place: Place) -> list[String] | None:
        if variable is None:
            return [computed("0", place)] if part.prefix == "#" else [] if part.name in "@*" else None
        if part.prefix == "#" or (part.prefix == "!" and variable.kind == "?"):
            return [_count(variable, place)]
        keys = list(variable.items) if variable.kind in ("A", "?") else sorted(variable.items, key=int)
        return [computed(key, place) if part.prefix else variable.items[key] for key in keys]

    def _default(
        self, part: Parameter, operand: RawWord, values: list[String] | None, outside: bool, place: Place
    ) -> list[Chunk] | None:
        """What `${name:-x}`, `${name:=x}` or `${name:+x}` gives; None where that is the value itself."""
        value = joined(values or [], place)
        gap = first_gap(value)
        if gap and not (gap.outside and len(value) == 1) and not spelling(value).strip(HOLE):
            options = [self.string(operand), ()] if part.operator.endswith("+") else []
            for name in assigned_names(self.script.text[operand.start : operand.end].partition("$((")[2]):
                self.state.invalidate(name, hole(ShellOrigin.CHANGED, place))
            return [Chunk(choice(options, f"${part.name}", place), True)] if options else None
        passed_on = gap.outside if gap and len(value) == 1 else ""
        unset = not values or bool(passed_on) or (part.operator[0] == ":" and not spelling(value))
        if unset == part.operator.endswith("+"):
            return [] if unset else None
        if part.operator.endswith("="):
            default = defaulted(self.string(operand), part.name)
            if part.prefix or part.subscript:
                self.state.invalidate_all(hole(ShellOrigin.CHANGED, place))
            else:
                self.state.assign(part.name, default, place)
            return [Chunk(piece, not part.quoted) for piece in shown_at(default, place)]
        chunks = list(self._chunks(operand))
        pieces = tuple(chunk.piece or Piece(" ", place, place) for chunk in chunks)
        if outside or passed_on:
            pieces = defaulted(pieces, passed_on or part.name)
        return [
            Chunk(chunk.piece and piece, chunk.splits or chunk.active)
            for chunk, piece in zip(chunks, shown_at(pieces, place), strict=True)
        ]

    def _operated(self, part: Parameter, every: str, values: list[String], place: Place) -> list[String]:
        if part.prefix == "#" and every not in ("@", "*"):
            return [computed(str(len(spelling(value))), place, value) for value in values]
        if not part.operand or part.operator.lstrip(":") in ("-", "=", "+", "?") or not part.operator:
            return values
        if part.operator == ":" and every in ("@", "*"):
            listed = [computed("", place), *values] if part.name in "@*" else values
            window = self._window(part.operand, len(listed), place)
            array = self.state.lookup("@" if part.name == "*" else part.name) or UNSET
            is_dense = array.kind in ("a", "") and all(str(at) in array.items for at in range(len(values)))
            return listed[window] if window and is_dense else [hole(ShellOrigin.EXPANSION, place)]
        texts = [self._edited(spelling(value), part.operator, part.operand, place) for value in values]
        return [
            hole(ShellOrigin.EXPANSION, place) if text is None else computed(text, place, value)
            for text, value in zip(texts, values, strict=True)
        ]

    def _edited(self, text: str, operator: str, operand: RawWord, place: Place) -> str | None:
        if operator == ":":
            window = self._window(operand, len(text), place)
            return text[window] if window else None
        pattern = self.pattern(operand)
        effort = len(text) ** (2 if "*" in (pattern or "") else 1) // 50
        if pattern is None or operator == "@" or not self.spend(effort):
            return None
        if operator[0] in "^,":
            changed = text.upper() if operator[0] == "^" else text.lower()
            return None if pattern else changed if operator[1:] else changed[:1] + text[1:]
        if operator[0] in "#%":
            return patterns.trimmed(text, operator, pattern)
        written = self.script.text[operand.start : operand.end]
        if pattern.count("/") != written.count("/") or "\\" in written or "[*]" in pattern:
            return None  # which slash ends the pattern is lost by now
        return patterns.replaced(text, operator, *pattern.partition("/")[::2])

    def _window(self, operand: RawWord, length: int, place: Place) -> slice | None:
        """`offset:count` over something of that length."""
        try:
            names = _Names(self, place)
            offset, *count = (
                calculate(bound, names) for bound in spelling(self.string(operand)).split(":", 1)
            )
        except CalculationError:
            return None
        start = offset if offset >= 0 else length + offset if length + offset >= 0 else length
        return slice(start, None if not count else start + count[0] if count[0] >= 0 else count[0])


class _Names:
    """The shell's variables, as arithmetic sees them."""

    def __init__(self, expander: Expander, place: Place) -> None:
        self.expander, self.place = expander, place
        self.read: list[String] = []

    def number(self, name: str) -> int:
        name, key = self._element(name)
        variable = self.expander.variable(name, self.place)
        value = self.expander.item(variable, key, self.place) if variable else absent(name, self.place)
        self.read.append(value or ())
        if len(self.read) > MAX_PIECES // 10:  # a variable may name itself
            raise CalculationError
        return calculate(spelling(self.read[-1]), self)

    def set_number(self, name: str, value: int) -> None:
        name, key = self._element(name)
        self.expander.state.assign(name, computed(str(value), self.place, *self.read), self.place, key)

    def _element(self, written: str) -> tuple[str, str]:
        name, _, subscript = written.rstrip("]").partition("[")
        variable = self.expander.state.variables.get(name)
        return name, subscript if variable and variable.kind == "A" else str(calculate(subscript, self))


def _count(variable: Variable, place: Place) -> String:
    return computed(
        str(len(variable.items)), place, *(variable.items.values() if variable.kind == "?" else ())
    )
