"""Which files use which: launchers their scripts, scripts their configs and modules."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from steplint.frameworks import deepspeed
from steplint.model.declaration import Declaration, Role
from steplint.model.files import Files
from steplint.text.source import Document, Language

MAX_CALLERS = 20
MAX_LINES = 500  # of one file, whose definitions are looked up

_DEFINITION = re.compile(r"(?:(?:async +)?def +|class +)?(\w+)")


class ReverseDependencies:
    def __init__(self) -> None:
        self._used: dict[str, frozenset[str]] = {}
        self._imports: dict[str, str] = {}  # each file's import lines
        self._between: dict[str, set[str]] = {}  # by module: its callers whose own callers were looked for

    def note_used(self, user: str, used: frozenset[str]) -> frozenset[str]:
        """Returns the files that `user` began or ceased to use."""
        before = self._used.pop(user, frozenset())
        if used:
            self._used[user] = used
        return before ^ used

    def note_imports(self, user: str, lines: str, modules: Iterable[str]) -> set[str]:
        """Returns those of `modules` that it may call now, or did before."""
        before = self._imports.pop(user, "")
        if lines:
            self._imports[user] = lines
        either = f"{before}\n{lines}"
        return {
            module
            for module in modules
            if any(_imports(either, each) for each in (module, *self._between.get(module, ())))
        }

    def uses(self, user: str, path: str) -> bool:
        return path in self._used.get(user, ())

    def of(self, path: str) -> list[str]:
        return sorted(user for user, used in self._used.items() if path in used and user != path)

    def all_used(self) -> frozenset[str]:
        return frozenset[str]().union(*self._used.values())

    def callers(
        self,
        document: Document,
        declarations: Iterable[Declaration],
        files: Files,
        completes: Callable[[str], bool],
    ) -> dict[str, str]:
        """The files that may complete the runs that a module leaves open, each with the file that it calls.

        Where a caller does not complete them, its own callers are looked for.
        """
        found: dict[str, str] = {}
        self._between.pop(document.path, None)
        waiting = [(document.path, _definitions_at(document, _open_lines(document, declarations)))]
        for module, names in waiting:
            for user in self._importers(module) if names else ():
                if len(found) == MAX_CALLERS or user == document.path or user in found:
                    continue
                if isinstance(caller := files.read(user), Document) and _mentions(caller, names):
                    found[user] = module
                    if not completes(user):
                        self._between.setdefault(document.path, set()).add(user)
                        waiting.append((user, _definitions_at(caller, _inner_lines_with(names, caller))))
        return found

    def _importers(self, module: str) -> list[str]:
        return sorted(user for user, lines in self._imports.items() if _imports(lines, module))


def files_used(declaration: Declaration, files: Files) -> frozenset[str]:
    """The files in which something may be shown for this run."""
    tables = [declaration.arguments]
    if declaration.launch:
        tables.append(declaration.launch.launcher_options)
    spans = [site.anchor for site in declaration.sites]
    spans += [argument.key for table in tables for argument in table.given.values() if argument.key]
    spans += [argument.literal for argument in declaration.arguments.given.values() if argument.literal]
    if config := deepspeed.config(declaration, files):
        spans += [argument.key for argument in config.given.values() if argument.key]
    return frozenset(span.path for span in spans)


def superseded(declaration: Declaration, path: str, by: Sequence[Declaration]) -> bool:
    """Whether a run that `path` has on its own gives way to runs of the files that use it."""
    site = declaration.site(path)
    if declaration.launch:
        return False
    for other in by:
        theirs = other.site(path)
        if theirs is None:
            continue
        if theirs.role is Role.CONFIG:
            if site and (theirs.extent.covers(site.anchor) or site.extent.covers(theirs.anchor)):
                return True
        elif other.launch or (theirs == site and (declaration.uncalled or not declaration.trainer)):
            return True
    return False


def _open_lines(document: Document, declarations: Iterable[Declaration]) -> Iterator[int]:
    """Those with arguments which no call or Trainer in the file reaches."""
    for declaration in declarations:
        site = declaration.site(document.path)
        if site and (declaration.uncalled or not declaration.trainer):
            yield site.anchor.line


def _inner_lines_with(names: set[str], document: Document) -> Iterator[int]:
    for number, line in enumerate(document.source().lines):
        if line[:1].isspace() and any(name in line for name in names):
            yield number


def _definitions_at(document: Document, numbers: Iterable[int]) -> set[str]:
    """The top-level names that hold these lines."""
    if document.language is not Language.PYTHON:
        return set()
    lines, names = document.source().lines, set()
    for number in islice(numbers, MAX_LINES):
        if defined := next(filter(None, map(_DEFINITION.match, reversed(lines[: number + 1]))), None):
            names.add(defined[1])
    return names


def _imports(lines: str, module: str) -> bool:
    stem = os.path.splitext(os.path.basename(module))[0]
    name = os.path.basename(os.path.dirname(module)) if stem == "__init__" else stem
    return name in lines and re.search(rf"\b{re.escape(name)}\b", lines) is not None


def _mentions(document: Document, names: set[str]) -> bool:
    return any(name in source.text for source in document.sources for name in names)
