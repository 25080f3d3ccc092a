"""Builds a tree from Python that does not parse, by its layout, statement by statement."""

import ast

from steplint.syntax.python.fragments import Fragments
from steplint.syntax.python.lines import Line, logical_lines, pattern
from steplint.syntax.python.nodes import Broken, Magic

MAX_BLOCK_DEPTH = 40
MAX_BRACKET_DEPTH = 200  # as in Python itself
MAX_REPAIRS = 2_000  # statements tried one by one in a stretch of text; the rest are unreadable

LINES_ADDED = 1

_CONTINUATIONS = ("elif", "else", "except", "finally")

Clause = tuple[Line, list[Line]]


def recover(text: str) -> tuple[list[ast.stmt], Broken | None]:
    """The statements, and where a limit was first hit. Line numbers are `LINES_ADDED` too high."""
    recovery = _Recovery("\n" * LINES_ADDED + text)
    return recovery.block(list(logical_lines(recovery.text, 0, set())), 0), recovery.gave_up


class _Recovery(Fragments):
    repairs = 0
    gave_up: Broken | None = None

    def _note_limit(self, offset: int) -> None:
        self.gave_up = self.gave_up or self.placed(Broken(), offset, offset)

    def block(self, lines: list[Line], depth: int) -> list[ast.stmt]:
        return self._groups(_grouped(lines), depth)

    def _groups(self, groups: list[list[Clause]], depth: int) -> list[ast.stmt]:
        """Halves the block until the parts parse, so that a long one takes few attempts."""
        if not groups:
            return []
        first, (header, body) = groups[0][0][0], groups[-1][-1]
        end = (body[-1] if body else header).end
        if parsed := self.statements(first.start, end):
            return parsed
        self.repairs += 1
        if self.repairs > MAX_REPAIRS or depth > MAX_BLOCK_DEPTH:
            self._note_limit(first.start)
            return [self._unreadable(first.start, end)]
        if len(groups) == 1:
            return self._statement(groups[0], depth)
        middle = len(groups) // 2
        return self._groups(groups[:middle], depth) + self._groups(groups[middle:], depth)

    def _unreadable(self, start: int, end: int) -> ast.stmt:
        """Gives up on a stretch: whatever it names may have been assigned."""
        names = dict.fromkeys(pattern(r"[^\W\d]\w*").findall(self.text, start, end))
        targets: list[ast.expr] = [self.placed(ast.Name(name, ast.Store()), start, start) for name in names]
        value = self.placed(Broken(), start, start)
        return self.placed(ast.Assign(targets, value) if targets else ast.Expr(value), start, end)

    def _statement(self, clauses: list[Clause], depth: int) -> list[ast.stmt]:
        decorators = [self.expression(line.start + 1, line.end) for line, _ in clauses if line.keyword == "@"]
        clauses = [clause for clause in clauses if clause[0].keyword != "@"]
        if not clauses:
            return []
        header, lines = clauses[0]
        if not self._opens_block(header, lines):
            return self._simple(header) + self.block(lines, depth + 1)
        bodies = [self._inline(line) + self.block(body, depth + 1) for line, body in clauses]
        node = (self._try if header.keyword == "try" else self._compound)(clauses, bodies)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.decorator_list = decorators
        last, body = clauses[-1]
        return [self.placed(node, header.start, (body[-1] if body else last).end)]

    def _opens_block(self, line: Line, body: list[Line]) -> bool:
        if line.keyword:
            return line.keyword != "!"
        return bool(body) and self.text.startswith(("match ", "case "), line.start)

    def _colon(self, line: Line) -> int:
        tokens = self.tokens(line.start, line.end)
        return next((at for text, at, level in tokens if text == ":" and not level), line.end)

    def _inline(self, line: Line) -> list[ast.stmt]:
        """The statement in `if x: statement`."""
        start = self.skip(min(self._colon(line) + 1, line.end), line.end)
        if start == line.end:
            return []
        return self._simple(line._replace(start=start, keyword="!" * (self.text[start] in "!%")))

    def _try(self, clauses: list[Clause], bodies: list[list[ast.stmt]]) -> ast.stmt:
        node = ast.Try(bodies[0], [], [], [])
        for (line, _), body in zip(clauses[1:], bodies[1:], strict=True):
            if line.keyword == "except":
                node.handlers.append(self.placed(ast.ExceptHandler(None, None, body), line.start, line.end))
            else:
                (node.finalbody if line.keyword == "finally" else node.orelse).extend(body)
        return node

    def _compound(self, clauses: list[Clause], bodies: list[list[ast.stmt]]) -> ast.stmt:
        rest: list[ast.stmt] = []
        for index in reversed(range(len(clauses))):
            line = clauses[index][0]
            if line.keyword == "else" and index:
                rest = bodies[index]
                continue
            node = self._header(line)
            vars(node).update(body=bodies[index], orelse=rest)
            rest = [self.placed(node, line.start, line.end)]
        return rest[0]

    def _header(self, line: Line) -> ast.stmt:
        """A clause without its body. One that cannot be read may or may not run."""
        colon = self._colon(line)
        if line.keyword in ("if", "elif"):
            return ast.If(self.expression(line.start + len(line.keyword), colon), [], [])
        if parsed := self.statements(line.start, colon, ": pass"):
            return parsed[0]
        broken = self.placed(Broken(), line.start, colon)
        named = pattern(r"(?:async +)?(?:def|class) +([^\W\d]\w*) *(\[[^(]*\])?").match(self.text, line.start)
        if named:
            return self._definition(line, named[1], named.span(2), colon)
        if line.keyword in ("for", "while"):
            names = pattern(r"[^\W\d]\w*").findall(self.text[line.start : colon].partition(" in")[0])
            targets: list[ast.expr] = [
                self.placed(ast.Name(name, ast.Store()), colon, colon) for name in names
            ]
            target = ast.Tuple(targets if line.keyword == "for" else [], ast.Store())
            return ast.For(self.placed(target, colon, colon), broken, [], [])
        return ast.If(broken, [], [])

    def _definition(self, line: Line, name: str, type_parameters: tuple[int, int], colon: int) -> ast.stmt:
        low, high = type_parameters
        if low >= 0:  # Python 3.12's, which nothing here needs
            blank = pattern(r"[^\n]").sub(" ", self.text[low:high])
            plain = Fragments(self.text[:low] + blank + self.text[high:colon])
            if parsed := plain.statements(line.start, colon, ": pass"):
                return parsed[0]
        broken = self.placed(Broken(), line.start, colon)
        if line.keyword == "class":
            return ast.ClassDef(name, [broken], [], [], [])
        # Its parameters must still hide the globals of those names.
        words = pattern(r"[(,*]\s*([^\W\d]\w*)").findall(self.text, line.start, colon)
        names = [self.placed(ast.arg(word), colon, colon) for word in dict.fromkeys(words)]
        defaults: list[ast.expr] = [broken] * len(names)
        return ast.FunctionDef(name, ast.arguments([], names, None, [], [], None, defaults), [], [])

    def _simple(self, line: Line) -> list[ast.stmt]:
        start, end = line.start, line.end
        if line.keyword == "!":
            return self._magic(line)
        if parsed := self.statements(start, end):
            return parsed
        tokens = self.tokens(start, end)
        if any(level > MAX_BRACKET_DEPTH for _, _, level in tokens):
            self._note_limit(start)
        if breaks := [at for text, at, level in tokens if text == ";" and not level][:MAX_REPAIRS]:
            parts = zip([start, *(self.skip(at + 1, end) for at in breaks)], [*breaks, end], strict=True)
            lines = [line._replace(start=low, end=high) for low, high in parts if low < high]
            return [statement for part in lines for statement in self._simple(part)]
        if pattern(r"(?:from|import)\b").match(self.text, start):
            return self._import(start, end)
        if pattern(r"return\b").match(self.text, start):
            return [self.placed(ast.Return(self.expression(start + len("return"), end)), start, end)]
        signs = [(text, at) for text, at, level in tokens if not level and _assigns(text)]
        if not signs:
            return [self.placed(ast.Expr(self.expression(start, end)), start, end)]
        sign, at = signs[0]
        targets = self.statements(start, at, "= 0") if len(signs) == 1 else None
        if not targets or not isinstance(node := targets[-1], ast.Assign | ast.AnnAssign):
            return [self._unreadable(start, signs[-1][1])]
        node.value = self.expression(at + len(sign), end) if sign == "=" else self.placed(Broken(), at, end)
        return [*targets[:-1], self.placed(node, start, end)]

    def _import(self, start: int, end: int) -> list[ast.stmt]:
        """Keeps the names that are there, without a last comma or bracket."""
        words = pattern(r"#[^\n]*|[()\\]").sub(" ", self.text[start:end])
        text = ",".join(part for part in " ".join(words.split()).split(",") if part.strip())
        parsed = Fragments("\n" + text.removesuffix(" as")).statements(1, len(text) + 1) or []
        return [
            self.placed(node, start, end) for node in parsed if isinstance(node, ast.Import | ast.ImportFrom)
        ]

    def _magic(self, line: Line) -> list[ast.stmt]:
        if timed := pattern(r"%(?:time|prun) +").match(self.text, line.start, line.end):
            return self._simple(line._replace(start=timed.end(), keyword=""))
        sign = next(at for at in range(line.start, line.end) if self.text[at] in "!%")
        magic = self.placed(Magic(self.text[sign : line.end]), sign, line.end)
        statements: list[ast.stmt] = [self.placed(ast.Expr(magic), sign, line.end)]
        return statements if sign == line.start else [*statements, self._unreadable(line.start, sign)]


def _assigns(token: str) -> bool:
    return token.endswith("=") and token[0] not in "'\"" and token not in ("==", "!=", "<=", ">=", ":=")


def _grouped(lines: list[Line]) -> list[list[Clause]]:
    """The statements of a block, each as its clauses with the lines below them."""
    groups: list[list[Clause]] = []
    for line in lines:
        previous = groups[-1][-1][0] if groups else None
        if previous and line.indent > previous.indent and previous.keyword not in ("!", "@"):
            groups[-1][-1][1].append(line)
        elif previous and _continues(previous, line):
            groups[-1].append((line, []))
        else:
            groups.append([(line, [])])
    return groups


def _continues(previous: Line, line: Line) -> bool:
    if previous.keyword == "@":
        return line.keyword in ("@", "def", "class")
    return line.keyword in _CONTINUATIONS and previous.keyword not in ("", "!", "def", "class", "with")
