"""JSON text to a tree. A half-typed member costs only itself."""

import json
import re

from steplint.syntax.config import tree
from steplint.syntax.config.tree import Broken, Constant, Items, KeyValue, Node, Scalar, Table, Tree

_TOKEN = re.compile(
    r"(//[^\r\n]*|#[^\r\n]*|/\*.*?(?:\*/|\Z))|([^\S \t\r\n])"
    r'|"(?:[^"\\\r\n]+|\\.)*"?|[][{}:,]|[^][{}:,"\s]+',
    re.S,
)
_CLOSERS = ("}", "]", "")


def parse_json(text: str) -> Tree:
    parser = _Parser(text)
    try:
        root = parser.value(0)
    except tree.LimitError as error:
        return Tree.refused(text, str(error))
    if parser.token:
        parser.fault("more text follows the JSON value")
    return Tree((tree.Part(0, len(text), root),), tuple(parser.faults))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.faults: list[Broken] = []
        self.tokens = _TOKEN.finditer(text)
        self.token = ""
        self.start = self.end = self.previous_end = self.nodes = 0
        self.advance()

    def advance(self) -> None:
        self.previous_end = self.end
        for token in self.tokens:
            self.token, (self.start, self.end) = token[0], token.span()
            if not token.lastindex:
                return
            self.fault("JSON allows no comments" if token[1] else f"JSON allows no U+{ord(token[2]):04X}")
        self.token, self.start, self.end = "", self.previous_end, self.previous_end

    def fault(self, why: str) -> Broken:
        """Only the first is reported, since the later ones often follow from it."""
        broken = Broken(self.start, self.end, why)
        self.faults = self.faults or [broken]
        return broken

    def value(self, depth: int) -> Node:
        self._count(depth)
        if self.token in ("{", "["):
            return self._collection(depth + 1)
        if self.token in (",", *_CLOSERS) or self._at_key():
            return self.fault("a value is missing")._replace(start=self.previous_end, end=self.previous_end)
        node = self._constant()
        self.advance()
        return node

    def _count(self, depth: int) -> None:
        self.nodes += 1
        if self.nodes > tree.MAX_NODES or depth > tree.MAX_DEPTH:
            raise tree.LimitError(tree.TOO_DEEP if depth > tree.MAX_DEPTH else tree.TOO_MANY_NODES)

    def _at_key(self) -> bool:
        return self.token.startswith('"') and self.text.startswith(":", self.end)

    def _constant(self) -> Node:
        if len(self.token) > tree.MAX_NUMBER_LENGTH and self.token[0] in "-0123456789":
            return Broken(self.start, self.end, tree.TOO_LONG_A_NUMBER)
        try:
            return Constant(self.start, self.end, json.loads(self.token))
        except ValueError:
            return self.fault("this value is not valid JSON")

    def _collection(self, depth: int) -> Node:
        start, closer = self.start, "}" if self.token == "{" else "]"
        entries: list[KeyValue] = []
        items: list[Node] = []
        self.advance()
        while self.token not in _CLOSERS:
            if closer == "}":
                entries += self._member(depth)
            elif self._at_key():
                break
            else:
                items.append(self.value(depth))
            self._separator()
        closed = self.token == closer
        if closed:
            self.advance()
        else:
            self.fault(f"a closing {closer} is missing")
        if closer == "}":
            return Table(start, self.previous_end, tuple(entries))
        end = self.previous_end
        return Items(start, end, tuple(items)) if closed else Broken(start, end, "the list is not closed")

    def _separator(self) -> None:
        if self.token == ",":
            self.advance()
            if self.token in _CLOSERS:
                self.fault("JSON allows no comma after the last item")
        elif self.token not in _CLOSERS:
            self.fault("a comma is missing before this")

    def _member(self, depth: int) -> list[KeyValue]:
        self._count(depth)
        name = self._constant()
        text = self.token.strip("\"'")
        if isinstance(name, Constant) and isinstance(name.value, str):
            key = Scalar(self.start + 1, self.end - 1, name.value, "str")
        else:
            self.fault("a key in double quotes belongs here")
            key = Scalar(self.start, self.end, text.rstrip(", "), "str")
        self.advance()
        if self.token != ":":
            self.fault("a colon is missing before this")
            return [KeyValue(key, None)] if key.text.isidentifier() else []
        self.advance()
        start, value = self.start, self.value(depth)
        rest_of_line = self.text[self.previous_end : self.start]
        if self.token not in (",", *_CLOSERS) and "\n" not in rest_of_line and not self._at_key():
            value = self.fault("this value is not valid JSON")._replace(start=start)  # as in `4 * 2`
        return [KeyValue(key, value)]
