"""Errors on standard error; and colour, width and progress, where the output is a terminal."""

import math
import os
import re
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from typing import TextIO, TypeVar

from steplint.text.escape import printable
from steplint.text.phrases import shortened

T = TypeVar("T")

BOLD, DIM, RED, GREEN, YELLOW, BLUE = "1", "2", "1;31", "32", "1;33", "1;34"

FAILURE = 2  # the exit status
PIPED_WIDTH = 100
MIN_WIDTH = 60
PROGRESS_SECONDS = 0.15

_SUGGESTED_COMMENT = re.compile(r"# steplint:(?: [\w-]+[=\[]\S+)+")


def print_error(message: str) -> None:
    print(f"steplint: {printable(message)}", file=sys.stderr)


def styled(text: str, style: str) -> str:
    """`text` made harmless, and coloured if that is wanted."""
    text = printable(text)
    wanted = not os.environ.get("NO_COLOR") and (os.environ.get("FORCE_COLOR") or _is_terminal(sys.stdout))
    return f"\x1b[{style}m{text}\x1b[0m" if wanted and text else text


def width() -> int:
    try:
        return max(os.get_terminal_size(sys.stdout.fileno()).columns, MIN_WIDTH)
    except (OSError, ValueError):
        return PIPED_WIDTH


def wrapped(text: str, indent: int) -> list[str]:
    """The lines of `text` when it starts at column `indent`. A comment to copy stays on one line."""
    room = max(width() - indent, MIN_WIDTH // 2)
    joined = _SUGGESTED_COMMENT.sub(lambda found: found[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(joined, room, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines] or [""]


class Progress:
    """A line on standard error, once the work has taken long enough to notice."""

    def __init__(self) -> None:
        self._due = time.monotonic() + PROGRESS_SECONDS if _is_terminal(sys.stderr) else math.inf
        self._shown = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._write("")

    def over(self, files: Sequence[T], verb: str) -> Iterator[T]:
        for done, file in enumerate(files):
            if time.monotonic() >= self._due:
                self._write(f"{verb} {done:,} of {len(files):,} files")
            yield file

    def counting(self, path: str, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            self._write(f"Counting {shortened(os.path.basename(path), 40)}: {done / max(total, 1):.0%}")

    def _write(self, text: str) -> None:
        self._due, self._shown = time.monotonic() + PROGRESS_SECONDS, True
        print(f"\r{printable(text)}\x1b[K", end="", file=sys.stderr, flush=True)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
