"""JSON of any size, read a value at a time."""

import json
import re
from collections.abc import Iterator

from steplint.datasets.origins import FileOrigin
from steplint.host.counting.blocks import BLOCK_BYTES, MAX_ROW_BYTES, Uncountable, refused, row_too_long

MAX_NESTING = 100
_SPACE = re.compile(r"[ \t\n]*")
_MAX_TOKEN_LENGTH = 12  # an error nearer to the buffer's end may only be a word or escape that was cut


class JsonStream:
    def __init__(self, texts: Iterator[str], strict: bool, finite: bool = False) -> None:
        self._texts = texts
        constant = self._refuse if finite else None
        self._decode = json.JSONDecoder(strict=strict, parse_int=len, parse_constant=constant).raw_decode
        self._buffer = ""
        self._position = 0
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._buffer) or not self._extend():
                return self._buffer[self._position : self._position + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._position += found
        return found

    def value(self, depth: int = 0) -> object:
        """Passes the next value. A large array or object is passed in parts, and gives None."""
        opening = self.peek()
        while True:
            try:
                value, end = self._decode(self._buffer, self._position)
                if opening in '{["' or end + _MAX_TOKEN_LENGTH < len(self._buffer) or not self._extend():
                    self._position = end
                    return value
            except json.JSONDecodeError as error:
                near_end = error.pos + _MAX_TOKEN_LENGTH > len(self._buffer)
                cut = near_end or error.msg.startswith("Unterminated")
                if cut and opening in "{[" and len(self._buffer) - self._position > BLOCK_BYTES:
                    self._pass_in_parts(opening, depth + 1)
                    return None
                if not (cut and self._extend()):
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self._error(cause[0].lower() + cause[1:], error.pos) from None
            except RecursionError:
                raise Uncountable(FileOrigin.DEEP()) from None

    def items(self, closing: str = "]") -> Iterator[None]:
        """Enters the array here, and stops before each item for the caller to pass it."""
        self._position += 1
        if self.take(closing):
            return
        yield
        while self.take(","):
            yield
        if not self.take(closing):
            raise self.expecting("','", repr(closing))

    def keys(self) -> Iterator[str]:
        """Enters the object here, and stops before each value for the caller to pass it."""
        for _ in self.items("}"):
            key = self.value() if self.peek() == '"' else None
            if not isinstance(key, str) or not self.take(":"):
                raise self.expecting("a quoted key and ':'")
            yield key

    def expecting(self, *tokens: str) -> Uncountable:
        return self._error(FileOrigin.EXPECTING(tokens), self._position)

    def _error(self, cause: object, position: int) -> Uncountable:
        return refused(FileOrigin.BAD_JSON(self._line(position), cause))

    def _refuse(self, constant: str) -> None:
        raise refused(FileOrigin.NOT_A_NUMBER(self._line(self._position), constant))

    def _line(self, position: int) -> int:
        return self._lines_before + self._buffer.count("\n", 0, position) + 1

    def _pass_in_parts(self, opening: str, depth: int) -> None:
        if depth > MAX_NESTING:
            raise Uncountable(FileOrigin.DEEP())
        for _ in self.keys() if opening == "{" else self.items():
            self.value(depth)

    def _extend(self) -> bool:
        """At least doubles what is unread, so that a long value is tried only a few times."""
        pieces = [self._buffer[self._position :]]
        if len(pieces[0]) > MAX_ROW_BYTES:
            raise row_too_long()
        wanted = len(pieces[0])
        for text in self._texts:
            pieces.append(text)
            wanted -= len(text)
            if wanted <= 0:
                break
        if len(pieces) == 1:
            return False
        self._lines_before += self._buffer.count("\n", 0, self._position)
        self._buffer, self._position = "".join(pieces), 0
        return True
