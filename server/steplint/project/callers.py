"""The code that may complete the runs that a module leaves open, by calling into it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from keyword import iskeyword
from typing import NamedTuple

from steplint.model.files import Files
from steplint.model.run import Run
from steplint.project.index import Index
from steplint.text.source import Document, Language

MAX_CALLERS = 20
MAX_LINES = 500  # of one file, whose definitions are looked up

_DEFINITION = re.compile(r"(?:(?:async +)?def +|class +)?(\w+)")


class Callers(NamedTuple):
    found: Iterable[str]
    passed_through: set[str]  # those whose own callers have the runs


def find_callers(
    document: Document, own: Sequence[Run], index: Index, files: Files, runs_of: Callable[[str], list[Run]]
) -> Callers:
    """Where a caller does not complete the runs, its own callers are looked for."""
    callee_of: dict[str, str] = {}
    waiting = [(document.path, _leading_to(document, _open_lines(document, own)))]
    for module, names in waiting:
        for user in index.importers(module) if names else ():
            if len(callee_of) == MAX_CALLERS or user == document.path or user in callee_of:
                continue
            if isinstance(caller := files.read(user), Document) and _mentions(caller, names):
                callee_of[user] = module
                if all(run.declaration.uncalled for run in runs_of(user)):
                    waiting.append((user, _leading_to(caller, _inner_lines_with(names, caller))))
    passed_through: set[str] = set()
    for user, callee in reversed(callee_of.items()):
        if runs_of(user) or user in passed_through:
            passed_through.add(callee)
    return Callers(callee_of, passed_through)


def _open_lines(document: Document, runs: Iterable[Run]) -> Iterator[int]:
    """Those with arguments which no call or Trainer in the file reaches."""
    for declaration in (run.declaration for run in runs):
        site = declaration.site(document.path)
        if site and (declaration.uncalled or not declaration.trainer):
            yield site.anchor.line


def _inner_lines_with(names: set[str], document: Document) -> Iterator[int]:
    for number, line in enumerate(document.source().lines):
        if line[:1].isspace() and any(name in line for name in names):
            yield number


def _leading_to(document: Document, numbers: Iterable[int]) -> set[str]:
    """The top-level names that hold these lines, and those that use one of them."""
    names = _definitions_at(document, numbers)
    users = _definitions_at(document, _inner_lines_with(names, document)) if names else set()
    return names | {name for name in users if not iskeyword(name)}


def _definitions_at(document: Document, numbers: Iterable[int]) -> set[str]:
    """The top-level names that hold these lines."""
    if document.language is not Language.PYTHON:
        return set()
    lines, names = document.source().lines, set()
    for number in islice(numbers, MAX_LINES):
        if defined := next(filter(None, map(_DEFINITION.match, reversed(lines[: number + 1]))), None):
            names.add(defined[1])
    return names


def _mentions(document: Document, names: set[str]) -> bool:
    return any(name in source.text for source in document.sources for name in names)
