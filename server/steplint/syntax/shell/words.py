"""Reads the words of a shell script: quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from steplint.syntax.shell.tree import Arithmetic, Block, Parameter, Part, RawWord, Substitution, Text, Unread

MAX_NESTING = 40

BLANKS = " \t\r\n"
WORD_END = BLANKS + ";&|()<>"
CONTINUATION = re.compile(r"\\(?:\r\n|\r|\n)")

_PLAIN = re.compile(r"""[^\\'"$`\s;&|()<>\[\]}]+""")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_BRACED = re.compile(r"([#!]?)([A-Za-z_][A-Za-z0-9_]*|[0-9]{1,9}|[@*#?$!-])")
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@]")
_REST_OF_LINE = re.compile(r"[^\r\n]*?(?=[ \t]*\\?(?:[\r\n]|\Z))")
_LOOKS_OPENING = re.compile(r"""(?<=[\s=])["'][\w$./{-]""")
_ANSI_C = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.S)


class NestingError(Exception):
    """The script is nested more than MAX_NESTING deep."""


class WordReader(ABC):
    def __init__(self, text: str, abandoned: frozenset[int]) -> None:
        self.text = text
        self.at = 0
        self.end = len(text)  # lowered while a here-document or backquotes are read
        self.abandoned = abandoned  # openings that an earlier reading found to be half-typed
        self.unclosed: list[int] = []
        self.suspects: list[int] = []  # quotes that seem to be closed by a later line's opening quote
        self._depth = 0

    @abstractmethod
    def commands(self, *closers: str) -> Block:
        """The commands up to one of `closers`, which is left unread."""

    def peek(self, length: int = 1) -> str:
        return self.text[self.at : min(self.at + length, self.end)]

    def take(self, expected: str) -> bool:
        found = self.text.startswith(expected, self.at, self.end)
        self.at += len(expected) * found
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at, self.end):
            self.at = found.end()
        return found

    @contextmanager
    def nested(self, end: int | None = None) -> Iterator[None]:
        if self._depth >= MAX_NESTING:
            raise NestingError
        outer, self.end = self.end, self.end if end is None else end
        self._depth += 1
        yield
        self._depth -= 1
        self.end = outer

    def word(self, stops: str = WORD_END, quoted: bool = False, quoting: str = "'\"") -> RawWord:
        """Up to one of `stops`. `quoting` holds the quotation marks that are special here."""
        start = self.at
        parts: list[Part] = []
        while (character := self.peek()) and character not in stops:
            if self.match(CONTINUATION):
                continue
            if character == "\\":
                parts.append(self._escape(quoted))
            elif character in quoting:
                parts += self._quotation(character)
            elif character == "$":
                parts += self._dollar(quoted)
            elif character == "`":
                parts.append(self._backquotes(quoted))
            else:
                begin = self.at
                self.at += 1
                self.match(_PLAIN)
                if parts and isinstance(last := parts[-1], Text) and last[1:] == (begin, quoted, ""):
                    begin = parts.pop().start
                parts.append(Text(begin, self.at, quoted))
        return RawWord(start, self.at, tuple(parts))

    def calculation(self) -> RawWord | None:
        """After `((`: the expression, if `))` closes it."""
        depth = 0
        for found in re.compile(r"[()]").finditer(self.text, self.at, min(self.end, self.at + 2000)):
            depth += 1 if found[0] == "(" else -1
            if depth < 0:
                if not self.text.startswith("))", found.start(), self.end):
                    break
                with self.nested(found.start()):
                    expression = self.word("", quoted=True, quoting='"')
                self.at = found.end() + 1
                return expression
        return None

    def _escape(self, quoted: bool) -> Text:
        start, self.at = self.at, min(self.at + 2, self.end)
        keeps_backslash = quoted and self.text[start + 1 : self.at] not in '$`"\\'
        return Text(start if keeps_backslash else start + 1, self.at, True)

    def _quotation(self, mark: str) -> list[Part]:
        start = self.at
        if start in self.abandoned:
            return [self._abandon(start)]
        self.at += 1
        if mark == '"':
            with self.nested():
                parts = list(self.word('"', quoted=True, quoting="").parts) or [Text(self.at, self.at, True)]
        else:
            closing = self.text.find(mark, self.at, self.end)
            self.at = closing if closing >= 0 else self.end
            parts = [Text(start + 1, self.at, True)]
        if _LOOKS_OPENING.match(self.text, self.at) and "\n" in self.text[start : self.at]:
            self.suspects.append(start)
        return parts if self.take(mark) else [self._unclosed(start)]

    def _dollar(self, quoted: bool) -> list[Part]:
        start = self.at
        if start in self.abandoned:
            return [self._abandon(start)]
        if not quoted and (ansi := self.match(_ANSI_C)):
            decoded = ansi[1].replace("\\n", "\n").replace("\\t", "\t")
            if "\\" in decoded:
                return [Unread(start, self.at, True, "its escapes are not decoded")]
            return [Text(*ansi.span(1), True, "" if decoded == ansi[1] else decoded)]
        with self.nested():
            if self.take("$((") and (expression := self.calculation()):
                return [Arithmetic(start, self.at, quoted, expression)]
            self.at = start + 1
            if self.take("("):
                body = self.commands(")")
                return [
                    Substitution(start, self.at, quoted, body) if self.take(")") else self._unclosed(start)
                ]
            if self.take("["):
                expression = self.word("]\r\n", quoted=True, quoting='"')
                closed = self.take("]")
                return [Arithmetic(start, self.at, quoted, expression) if closed else self._abandon(start)]
            if self.take("{"):
                return [self._braced(start, quoted)]
        if name := self.match(_NAME):
            if not quoted and self.peek() == "{":
                return [Unread(start, self.at, quoted, "the braces after it may lengthen its name")]
            return [Parameter(start, self.at, quoted, name[0])]
        return [] if not quoted and self.peek() == '"' else [Text(start, self.at, quoted)]

    def _braced(self, start: int, quoted: bool) -> Part:
        name = self.match(_BRACED)
        subscript = None
        if self.take("["):
            subscript = self.word("]\r\n")
            self.take("]")
        operator = self.match(_OPERATOR)
        # Quotes around the expansion do not make a pattern literal.
        inside = quoted and not (operator and operator[0][0] in "#%/")
        operand = self.word("}" if operator else "}\r\n", inside, '"' if inside else "'\"")
        if not self.take("}"):
            return self._unclosed(start) if operator else self._abandon(start)
        if not name or (operand.parts and not operator):
            return Unread(start, self.at, quoted, "it is not a valid expansion")
        return Parameter(
            start, self.at, quoted, name[2], name[1], subscript, operator[0] if operator else "", operand
        )

    def _backquotes(self, quoted: bool) -> Part:
        start = self.at
        closing = self.text.find("`", start + 1, self.end)
        if closing < 0:
            return self._abandon(start)
        self.at += 1
        with self.nested(closing):
            body = self.commands()
        self.at = closing + 1
        return Substitution(start, self.at, quoted, body)

    def _unclosed(self, start: int) -> Unread:
        self.unclosed.append(start)
        return Unread(start, self.at, False, "it is not closed")

    def _abandon(self, start: int) -> Unread:
        """Gives up the rest of the line, except a backslash that continues it."""
        self.at = start + 1
        self.match(_REST_OF_LINE)
        return Unread(start, self.at, False, "it is not closed")
