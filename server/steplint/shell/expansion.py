"""Expands words as the shell does: parameters, arithmetic, substitutions and the rest."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from steplint.shell import patterns
from steplint.shell.arithmetic import CalculationError, assigned_names, calculate
from steplint.shell.fields import Chunk, Field, braced, split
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
    sliced,
    spelling,
)
from steplint.shell.state import MAX_PIECES, State, Variable, absent, bounded, defaulted
from steplint.syntax.shell.tree import Arithmetic, Block, Parameter, RawWord, Substitution, Text, Unread

_PLAIN = re.compile(r"[\w./=:,@+-]+")
_SET_BY_THE_SHELL = re.compile(
    r"[?$!-]|RANDOM|SECONDS|LINENO|HOME|USER|HOSTNAME|PATH|E?UID|OSTYPE|SHELL|BASH\w*"
)


class Expander(ABC):
    state: State
    script: Script

    @abstractmethod
    def output_of(self, body: Block, place: Place) -> String:
        """What a command substitution prints."""

    @abstractmethod
    def spend(self, effort: int) -> bool:
        """Whether that much effort is still allowed."""

    def fields(self, words: Iterable[RawWord]) -> list[Field]:
        fields: list[Field] = []
        for word in words:
            place = self.script.place(word.start, word.end)
            fields += self._fields(word, place)
            if len(fields) > MAX_PIECES:
                why = hole(f"the command has more than {MAX_PIECES:,} words", place)
                return [*fields[:MAX_PIECES], Field(why, place, loose=True)]
        return fields

    def string(self, word: RawWord) -> String:
        """Without splitting, as in an assignment."""
        place = self.script.place(word.start, word.end)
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
            return self._argument(int(name) - 1, place)
        if name == "#":
            return Variable({"0": _count(state.variables.get("@", Variable({})), place)})
        if (found := state.variables.get("@" if name == "*" else name)) or name in ("@", "*"):
            return found
        if name == "PWD" and state.directory:
            return Variable({"0": computed(state.directory, place)})
        if _SET_BY_THE_SHELL.fullmatch(name) or (
            name.startswith("SLURM_") and "SLURM_JOB_ID" in state.variables
        ):
            return Variable({"0": hole(f"${name} is only known at run time", place, is_word=True)})
        return Variable({"0": hole(state.forgotten.why.origin, place)}, "?") if state.forgotten else None

    def calculated(self, expression: String, place: Place) -> String:
        names = _Names(self, place)
        try:
            result = str(calculate(spelling(expression), names))
        except CalculationError:
            why = computed("0", place, expression, *names.read)
            why = (
                why
                if first_gap(why)
                else hole(f"the arithmetic on {place.line} cannot be worked out", place, is_word=True)
            )
            for name in assigned_names(spelling(expression)):
                self.state.lose(name, why)
            return why
        return computed(result, place, expression, *names.read)

    def key(self, name: str, subscript: String, place: Place) -> str | None:
        variable = self.state.variables.get(name, Variable({}))
        if variable.kind == "A":
            return known_text(subscript)
        index = known_text(self.calculated(subscript, place))
        if index and index.startswith("-"):
            return (
                None
                if variable.kind == "?"
                else str(max(map(int, variable.items), default=0) + 1 + int(index))
            )
        return index

    def _argument(self, index: int, place: Place) -> Variable | None:
        if (arguments := self.state.variables.get("@")) is None:
            return None
        value = _item(arguments, str(index), place)
        return Variable({} if value is None else {"0": value})

    def _fields(self, word: RawWord, place: Place) -> list[Field]:
        written = self.script.text[word.start : word.end]
        if _PLAIN.fullmatch(written):
            return [Field(self.script.string(word.start, word.end), place)]
        fields = []
        for chunks in braced(list(self._chunks(word)), place):
            found = split(chunks, place, self.state.text("IFS") if "IFS" in self.state.variables else None)
            if len(found) == 1 and all(place.covers(piece.shown) for piece in found[0].string):
                found[0].place = place  # with its quotes
            fields += found
        self.spend(len(fields) // 10)
        return fields

    def _chunks(self, word: RawWord) -> Iterator[Chunk]:
        for part in word.parts:
            if isinstance(part, Text):
                yield from (
                    Chunk(piece, bool(piece.gap) and not part.quoted, not part.quoted)
                    for piece in self.script.string(part.start, part.end)
                )
            elif isinstance(part, Parameter):
                yield from self._parameter(part, self.script.place(part.start, part.end))
            else:
                yield from (Chunk(piece, not part.quoted) for piece in self._computed(part))

    def _computed(self, part: Arithmetic | Substitution | Unread) -> String:
        place = self.script.place(part.start, part.end)
        if isinstance(part, Arithmetic):
            return self.calculated(self.string(part.expression), place)
        if isinstance(part, Substitution):
            output = self.output_of(part.body, place)
            return _shown_at(sliced(output, 0, len(spelling(output).rstrip("\n"))), place)
        return hole(f"{place.line} cannot be read: {part.why}", place)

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
            value = variable and _item(variable, key, place)
            values = None if value is None else [_shown_at(value, place)]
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
            separators = self.state.text("IFS")
            values = [joined(values, place, " " if separators is None else separators[:1])]
        effort = sum(len(piece.text) // 50 + 1 for value in values for piece in value) // 10
        if effort and not self.spend(effort):
            values = [hole("the script takes too much effort to follow", place)]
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
            if not part.operator.endswith("+"):
                return None
            return [Chunk(choice([self.string(operand), ()], f"${part.name}", place), True)]
        passed_on = gap.outside if gap and len(value) == 1 else ""
        unset = not values or bool(passed_on) or (part.operator[0] == ":" and not spelling(value))
        if unset == part.operator.endswith("+"):
            return [] if unset else None
        if part.operator.endswith("="):
            self.state.assign(part.name, defaulted(self.string(operand), part.name))
            return [
                Chunk(piece, not part.quoted)
                for piece in _shown_at(self.state.variables[part.name].items["0"], place)
            ]
        chunks = list(self._chunks(operand))
        pieces = tuple(chunk.piece or Piece(" ", place, place) for chunk in chunks)
        if outside or passed_on:
            pieces = defaulted(pieces, passed_on or part.name)
        return [
            Chunk(chunk.piece and piece, chunk.splits or chunk.active)
            for chunk, piece in zip(chunks, _shown_at(pieces, place), strict=True)
        ]

    def _operated(self, part: Parameter, every: str, values: list[String], place: Place) -> list[String]:
        if part.prefix == "#" and every not in ("@", "*"):
            return [computed(str(len(spelling(value))), place, value) for value in values]
        if not part.operand or part.operator.lstrip(":") in ("-", "=", "+", "?") or not part.operator:
            return values
        if part.operator == ":" and every in ("@", "*"):
            listed = [computed("", place), *values] if part.name in "@*" else values
            window = self._window(part.operand, len(listed), place)
            array = self.state.variables.get("@" if part.name == "*" else part.name)
            if window and not (array and array.kind == "?"):
                return listed[window]
            return [hole(f"the slice on {place.line} is unknown", place)]
        results = []
        for value in values:
            text = self._edited(spelling(value), part.operator, part.operand, place)
            unmodelled = hole(f"the expansion on {place.line} is only known at run time", place)
            results.append(unmodelled if text is None else computed(text, place, value))
        return results

    def _edited(self, text: str, operator: str, operand: RawWord, place: Place) -> str | None:
        if operator == ":":
            window = self._window(operand, len(text), place)
            return text[window] if window else None
        pattern = self.pattern(operand)
        if (
            pattern is None
            or operator == "@"
            or not self.spend(len(text) ** (2 if "*" in pattern else 1) // 50)
        ):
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
        self.read.append(
            absent(name, self.place) if variable is None else _item(variable, key, self.place) or ()
        )
        if len(self.read) > MAX_PIECES // 10:  # a variable may name itself
            raise CalculationError
        return calculate(spelling(self.read[-1]), self)

    def set_number(self, name: str, value: int) -> None:
        name, key = self._element(name)
        self.expander.state.assign(name, computed(str(value), self.place, *self.read), key)

    def _element(self, written: str) -> tuple[str, str]:
        name, _, subscript = written.rstrip("]").partition("[")
        variable = self.expander.state.variables.get(name)
        return name, subscript if variable and variable.kind == "A" else str(calculate(subscript, self))


def _item(variable: Variable, key: str | None, place: Place) -> String | None:
    """Past an item that may be several words, places in an array are unknown."""
    if key is None:
        return hole(f"the index on {place.line} is only known at run time", place)
    if variable.kind != "?":
        return variable.items.get(key)
    for index, item in variable.items.items():
        if first_gap(item):
            return computed("", place, item)
        if index == key:
            return item
    return None


def _count(variable: Variable, place: Place) -> String:
    return computed(
        str(len(variable.items)), place, *(variable.items.values() if variable.kind == "?" else ())
    )


def _shown_at(string: String, place: Place) -> String:
    """A single value is shown where it is used, but a string of flags where it is written."""
    if re.search(r"^\s*--?[A-Za-z]|\S\s+\S", spelling(string)):
        return string
    return tuple(piece._replace(shown=place) for piece in string)
