"""Shell text to commands. It never fails: what is half-typed ends with its line or with the text."""

import re
from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from steplint.syntax.shell import tree
from steplint.syntax.shell.tree import Assignment, Block, Command, RawWord, Simple, Text, Unread
from steplint.syntax.shell.words import BLANKS, MAX_NESTING, WORD_END, NestingError, WordReader

MAX_CHARACTERS = 100_000
MAX_REREADINGS = 3

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")

_SPACE = re.compile(r"(?:[ \t]|\\(?:\r\n|\r|\n))*(?:#[^\r\n]*)?")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_TOKEN = re.compile(r";;&?|;&|\)|(?:[a-z]+|[{}!]|\[\[|\]\])(?![^\s;&|()<>])")
_ASSIGNED = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?=(?:\[[^]\r\n]*\])?\+?=)")
_KEYED = re.compile(r"(?=\[[^]\r\n]*\]=)")
_FUNCTION = re.compile(r"function[ \t]+([\w.:-]+)(?:[ \t]*\([ \t]*\))?|([\w.:-]+)[ \t]*\([ \t]*\)")
_REDIRECTION = re.compile(r"([0-9]?)(<<<|<<-?|&>>?|>[>&|]?|<[&>]?)(?!\()")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()<>|&]")
_CONNECTIVE = re.compile(r"&&|\|\|")
_TIME = re.compile(r"[ \t]*(?:time[ \t]+(?:-p[ \t]+)?(?![-\\]))?")
_PLAIN_WORD = re.compile(r"[\w./=:,+-]+(?=[ \t\r\n])")
_PIPE = re.compile(r"\|&?(?!\|)")


class Parsed(NamedTuple):
    block: Block
    faults: tuple[Unread, ...] = ()


def parse_shell(text: str) -> Parsed:
    if len(text) > MAX_CHARACTERS:
        return Parsed(Block(()), (Unread(0, 0, False, f"it is longer than {MAX_CHARACTERS:,} characters"),))
    abandoned = frozenset[int]()
    for _ in range(MAX_REREADINGS + 1):
        parser = _Parser(text, abandoned)
        block = parser.script()
        if not parser.unclosed:
            break
        # An unclosed quote pairs with the next one, so the last to be left open is seldom the culprit.
        abandoned |= {min(parser.suspects or parser.unclosed)}
    faults = [
        Unread(start, start + 1, False, "what opens here is never closed") for start in sorted(abandoned)
    ]
    return Parsed(block, (*faults, *parser.faults))


class _Parser(WordReader):
    def __init__(self, text: str, abandoned: frozenset[int]) -> None:
        super().__init__(text, abandoned)
        self.faults: list[Unread] = []
        self._documents: list[tuple[RawWord, list[RawWord]]] = []  # here-documents that await their lines

    def script(self) -> Block:
        commands: list[Command] = []
        try:
            self._add_commands(commands, ())
        except NestingError:
            self.faults.append(Unread(self.at, self.at, False, f"it is nested more than {MAX_NESTING} deep"))
        return Block(tuple(commands))

    def commands(self, *closers: str) -> Block:
        commands: list[Command] = []
        self._add_commands(commands, closers)
        return Block(tuple(commands))

    def _add_commands(self, commands: list[Command], closers: tuple[str, ...]) -> None:
        while self._skip_lines() and self._token() not in closers:
            start = self.at
            command = self._chain()
            if self.at == start:
                self.at += 1  # a separator, or a stray operator
            else:
                commands.append(Block((command,), subshell=True) if self.take("&") else command)

    def _token(self) -> str:
        found = _TOKEN.match(self.text, self.at, self.end)
        return found[0] if found else ""

    def _expect(self, keyword: str) -> bool:
        self._skip_lines()
        return self._token() == keyword and self.take(keyword)

    def _skip_lines(self) -> bool:
        """Whether any text is left after blanks, comments and line ends."""
        while self.match(_SPACE) and self.match(_NEWLINE):
            documents, self._documents = self._documents, []
            for delimiter, destination in documents:
                destination.append(self._here_document(delimiter))
        return self.at < self.end

    @cached_property
    def _lines(self) -> dict[str, list[tuple[int, int]]]:
        """Where each line of the text stands, to find the ends of here-documents."""
        lines: dict[str, list[tuple[int, int]]] = {}
        for line in re.finditer(r"[^\r\n]+", self.text):
            lines.setdefault(line[0].strip(), []).append(line.span())
        return lines

    def _here_document(self, delimiter: RawWord) -> RawWord:
        written = self.text[delimiter.start : delimiter.end]
        bare = re.sub(r"""['"\\]""", "", written)
        lines, start = self._lines.get(bare, []), self.at
        following = bisect_left(lines, (start, start))
        closed = following < len(lines) and lines[following][1] <= self.end
        end, after = lines[following] if closed else (start, start)
        with self.nested(end):
            body = (
                self.word("", True, "") if bare == written else RawWord(start, end, (Text(start, end, True),))
            )
        self.at = after
        return body

    def _chain(self) -> Command:
        first, rest = self._pipeline(), []
        while connective := self.match(_CONNECTIVE):
            self._skip_lines()
            rest.append((connective[0], self._pipeline()))
        return tree.Chain(first, tuple(rest)) if rest else first

    def _pipeline(self) -> Command:
        self.match(_TIME)
        negated = self._token() == "!" and self.take("!")
        commands = [self._command()]
        while self.match(_PIPE):
            self._skip_lines()
            commands.append(self._command())
        return tree.Pipeline(tuple(commands), negated) if negated or commands[1:] else commands[0]

    def _command(self) -> Command:
        self.match(_SPACE)
        with self.nested():
            compound = self._compound()
        if compound is None:
            return self._simple()
        outputs: list[RawWord] = []
        while self.match(_SPACE) and self._redirection([], outputs):
            pass
        return tree.Redirected(compound, tuple(outputs)) if outputs else compound

    def _compound(self) -> Command | None:
        start, token = self.at, self._token()
        if self.take("((") and (expression := self.calculation()):
            return tree.Calculation(expression)
        self.at = start
        if self.take("("):
            return self._until(")")._replace(subshell=True)
        if function := self.match(_FUNCTION):
            self._skip_lines()
            return tree.Function(function[1] or function[2], self._command())
        if token == "[[":
            return self._test()
        if token not in ("{", "if", "for", "select", "while", "until", "case"):
            return None
        self.take(token)
        if token in ("while", "until"):
            condition = self._until("do")
            return tree.While(
                tree.Pipeline((condition,), True) if token == "until" else condition, self._until("done")
            )
        readers = {"if": self._if, "for": self._for, "select": self._select, "case": self._case}
        return self._until("}") if token == "{" else readers[token]()

    def _until(self, closer: str) -> Block:
        block = self.commands(closer)
        self.take(closer)
        return block

    def _if(self) -> Command:
        condition, then = self._until("then"), self.commands("elif", "else", "fi")
        if self.take("elif"):
            with self.nested():
                return tree.If(condition, then, self._if())
        self.take("else")
        return tree.If(condition, then, self._until("fi"))

    def _for(self) -> Command:
        self.match(_SPACE)
        if self.take("((") and (clauses := self.calculation()):
            after, self.at = self.at, clauses.start
            with self.nested(clauses.end):
                start, condition, step = (tree.Calculation(self._clause()) for _ in range(3))
            self.at = after
            return Block((start, tree.While(condition, self._loop_body(), step)))
        name = self.word()
        words = tuple(self._words()) if self._expect("in") else None
        return tree.For(name, words, self._loop_body())

    def _select(self) -> Command:
        """A loop over what the user chooses."""
        start, loop = self.at, self._for()
        chosen = RawWord(start, start, (Unread(start, start, False, "it is chosen at run time"),))
        return loop._replace(words=(chosen,)) if isinstance(loop, tree.For) else loop

    def _clause(self) -> RawWord:
        clause = self.word(";", quoted=True, quoting='"')
        self.take(";")
        return clause

    def _loop_body(self) -> Command:
        self.match(_SPACE)
        self.take(";")
        if self._expect("do"):
            return self._until("done")
        return self._until("}") if self._expect("{") else Block(())

    def _words(self) -> list[RawWord]:
        words = []
        while self.match(_SPACE) and (word := self.word()).end > word.start:
            words.append(word)
        return words

    def _case(self) -> Command:
        self.match(_SPACE)
        subject, arms, falls_through = self.word(), [], False
        if not self._expect("in"):
            return Block(())
        while self._skip_lines() and not self._expect("esac"):
            self.take("(")
            patterns = self._words()
            while self.take("|"):
                patterns += self._words()
            if not self.take(")"):
                break
            arms.append((tuple(patterns), self.commands(";;", ";;&", ";&", "esac")))
            if (terminator := self._token()) != "esac":
                falls_through |= self.take(terminator) and terminator.endswith("&")
        return tree.Case(subject, tuple(arms), falls_through)

    def _test(self) -> Simple:
        """Inside `[[ ]]`, operators are words."""
        start, words = self.at, []
        while self.match(_SPACE) and self.peek() not in ("", ";", "\r", "\n"):
            closing, operator = self._token() == "]]", self.match(_TEST_OPERATOR)
            words.append(
                RawWord(*operator.span(), (Text(*operator.span(), True),)) if operator else self.word()
            )
            if closing:
                break
            if operator:
                self._skip_lines()
        return Simple(start, self.at, (), tuple(words), [])

    def _simple(self) -> Simple:
        start = end = self.at
        assignments: list[Assignment] = []
        words: list[RawWord] = []
        given: list[RawWord] = []
        outputs: list[RawWord] = []
        while self.match(_SPACE):
            declares = not words or self.text[words[0].start : words[0].end] in DECLARATIONS
            if not declares and (plain := self.match(_PLAIN_WORD)):  # most words, so it spares much time
                words.append(RawWord(*plain.span(), (Text(*plain.span(), False),)))
            elif self._redirection(given, outputs):
                pass
            elif declares and (name := self.match(_ASSIGNED)):
                assignments.append(self._assignment(name[0]))
            elif (word := self._operand()).end > word.start:
                words.append(word)
            else:
                break
            end = self.at
        if words and self.text.startswith("--", start):
            why = "these flags never reach the command above, as a backslash does not end the line before"
            self.faults.append(Unread(start, words[0].end, False, why))
        return Simple(start, end, tuple(assignments), tuple(words), given, tuple(outputs))

    def _operand(self) -> RawWord:
        start = self.at
        if not (self.take("<(") or self.take(">(")):
            return self.word()
        with self.nested():
            self._until(")")
        return RawWord(start, self.at, (Unread(start, self.at, True, "it is a command's output"),))

    def _assignment(self, name: str) -> Assignment:
        subscript = None
        if self.take("["):
            subscript = self.word("]\r\n")
            self.take("]")
        appends = self.take("+")
        self.take("=")
        start = self.at
        if not self.take("("):
            return Assignment(name, subscript, appends, self.word())
        if start in self.abandoned:
            return Assignment(name, subscript, appends, RawWord(start, start, (self._abandon(start),)))
        elements: list[RawWord | Assignment] = []
        with self.nested():
            while self._skip_lines() and self.peek() not in WORD_END:
                elements.append(self._assignment(name) if self.match(_KEYED) else self.word())
        if not self.take(")"):
            elements.append(RawWord(start, self.at, (self._unclosed(start),)))
        return Assignment(name, subscript, appends, RawWord(start, self.at, ()), tuple(elements))

    def _redirection(self, given: list[RawWord], outputs: list[RawWord]) -> bool:
        """Reads one, if there is one here, into the standard input or output."""
        if not (found := self.match(_REDIRECTION)):
            return False
        self.match(_SPACE)
        target = self._operand()
        if found[2] == "<<<":
            given.append(target)
        elif found[2].startswith("<<") and self.text[target.start : target.end].strip(BLANKS):
            self._documents.append((target, given))
        elif found[2] == "<":
            given.append(
                target._replace(parts=(Unread(target.start, target.end, True, "it is a file's text"),))
            )
        elif ">" in found[2] and found[1] in ("", "1"):
            outputs.append(target)
        return True
