"""What is known of every file in a workspace: what it imports, and which files its runs use."""

import os
import re

from steplint.runs import scan
from steplint.text.source import Document, Language

MAX_IMPORT_DEPTH = 3  # from a script to the module that trains


class Index:
    def __init__(self) -> None:
        self.starters: set[str] = set()  # the files that may start a run
        self._imports: dict[str, str] = {}  # each file's import lines
        self._named: dict[str, frozenset[str]] = {}  # the modules among those files, by name
        self._loads: dict[str, frozenset[Language]] = {}  # the kinds of config that code loads by itself
        self._used: dict[str, frozenset[str]] = {}
        self._users: dict[str, set[str]] = {}

    def copy(self) -> "Index":
        other = Index()
        other.starters, other._imports = set(self.starters), dict(self._imports)
        other._loads, other._used = dict(self._loads), dict(self._used)
        other._named = dict(self._named)
        other._users = {path: set(users) for path, users in self._users.items()}
        return other

    def note_words(self, path: str, document: Document | None, starts: bool) -> bool:
        """Returns whether anything differs from before. `document` is None for a file that is gone."""
        before = (path in self.starters, self._imports.pop(path, ""), self._loads.pop(path, frozenset()))
        lines = scan.import_lines(document) if document else ""
        loads = scan.configs_loaded(document, lines) if document else frozenset()
        (self.starters.add if starts else self.starters.discard)(path)
        if lines:
            self._imports[path] = lines
            name = _module_name(path)
            self._named[name] = self._named.get(name, frozenset()) | {path}
        if loads:
            self._loads[path] = loads
        return before != (starts, lines, loads)

    def note_used(self, user: str, used: frozenset[str]) -> frozenset[str]:
        """Returns the files that `user` began or ceased to use."""
        changed = self._used.pop(user, frozenset()) ^ used
        if used:
            self._used[user] = used
        for path in changed:
            self._users.setdefault(path, set()).symmetric_difference_update([user])
        return changed

    def users(self, path: str) -> list[str]:
        return sorted(self._users.get(path, set()) - {path})

    def used(self, user: str) -> frozenset[str]:
        return self._used.get(user, frozenset())

    def in_runs(self) -> set[str]:
        return self.starters.union(*self._used.values())

    def imports(self, user: str, module: str) -> bool:
        """By name alone, so it may be another module of that name."""
        name, lines = _module_name(module), self._imports.get(user, "")
        return name in lines and re.search(rf"\b{re.escape(name)}\b", lines) is not None

    def importers(self, module: str) -> list[str]:
        name = _module_name(module)
        likely = (user for user, lines in self._imports.items() if name in lines)
        return sorted(user for user in likely if self.imports(user, module))

    def may_call_starter(self, document: Document) -> bool:
        """Whether it imports code that may start a run, itself or through other modules."""
        lines, seen = scan.import_lines(document), {document.path}
        for _ in range(MAX_IMPORT_DEPTH):
            modules = {
                path for name in re.findall(r"\w+", lines) for path in self._named.get(name, ())
            } - seen
            if not self.starters.isdisjoint(modules):
                return True
            seen |= modules
            lines = "\n".join(self._imports.get(module, "") for module in modules)
        return False

    def scripts(self) -> list[str]:
        """The code among the starters."""
        return sorted(self.starters.intersection(self._imports))

    def loaders(self, language: Language) -> list[str]:
        return sorted(path for path, languages in self._loads.items() if language in languages)


def _module_name(path: str) -> str:
    folder, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(folder) if name == "__init__" else name
