"""Which variables would be different if a condition had come out otherwise, judged by their names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from steplint.syntax.shell.tree import RawWord, Simple

Names = frozenset[str]  # those in one condition, or in one assigned value


class Dependence:
    def __init__(self) -> None:
        self._causes: defaultdict[str, set[Names]] = defaultdict(set)  # by the variable that they went into
        self._effects: defaultdict[Names, set[str]] = defaultdict(set)
        self._uses: defaultdict[str, set[Names]] = defaultdict(set)
        self._around: list[Names] = []  # the conditions around the present command

    def note(self, assigned: str, read: Names) -> None:
        for cause in (read, *self._around):
            for name in () if cause in self._effects else cause:
                self._uses[name].add(cause)
            self._causes[assigned].add(cause)
            self._effects[cause].add(assigned)

    def dependents(self, tested: Names) -> set[str]:
        """The settings behind a condition, and what they have chosen or gone into so far."""
        found = set(tested).union(*{cause for name in tested for cause in self._causes[name]})
        waiting, seen = list(found), set[Names]()
        while waiting:
            for cause in self._uses[waiting.pop()] - seen:
                seen.add(cause)
                waiting += self._effects[cause] - found
                found |= self._effects[cause]
        return found

    @contextmanager
    def under(self, tested: Names) -> Iterator[None]:
        self._around.append(tested)
        yield
        self._around.pop()


def names_in(node: object, text: str) -> Names:
    """Every word that could name a variable, as arithmetic needs no `$`."""
    if isinstance(node, RawWord | Simple):
        return frozenset(re.findall(r"[A-Za-z_]\w*", text[node.start : node.end]))
    parts = node if isinstance(node, tuple) else ()
    return frozenset[str]().union(*(names_in(part, text) for part in parts))
