"""One requirement, such as `transformers[torch]>=4.40,<5`, and the release that it leads to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from steplint.environment.installed import released
from steplint.model.release import LAST_PATCH, Release
from steplint.text.span import Span
from steplint.trainer.releases import newest

_CLAUSE = r"(===?|~=|!=|<=?|>=?)\s*v?(\d{1,4}(?:\.\d{1,4}){0,3}(?:\.\*)?[\w.+]{0,30})"
# Where each finished major version ended, which is what `<5` comes to.
_LAST_MINORS = {
    ("transformers", 4): 57,
    ("trl", 0): 29,
    ("accelerate", 0): 34,
    ("datasets", 2): 21,
    ("datasets", 3): 6,
    ("datasets", 4): 8,
    ("ms-swift", 2): 6,
    ("ms-swift", 3): 12,
    ("sentence-transformers", 2): 7,
    ("sentence-transformers", 3): 4,
    ("sentence-transformers", 4): 1,
    ("sentence-transformers", 5): 7,
}
_REPOSITORIES = {"llamafactory": "llama-?factory", "ms-swift": "(?:ms-)?swift"}


class Requirement(NamedTuple):
    clauses: tuple[tuple[str, str], ...]  # operator and version; none for a repository's latest state
    origin: str  # what holds it, such as "requirements.txt"
    span: Span | None
    certain: bool = True  # False under a marker, or from a repository at anything but a release's tag

    @property
    def pin(self) -> Release | None:
        exact = (version for operator, version in self.clauses if operator[:2] == "==" and "*" not in version)
        return next((released(each if "." in each else each + ".0") for each in exact), None)

    @property
    def specifier(self) -> str:
        return ",".join(operator + version for operator, version in self.clauses)

    def allows(self, release: Release) -> bool:
        if self.pin:
            return self.pin == release
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            return SpecifierSet(self.specifier).contains(".".join(map(str, release)))
        except InvalidSpecifier:
            return True


def parse_requirement(library: str, text: str, origin: str, span: Span | None) -> Requirement | None:
    """None if `text` is about another library, or leaves its release open."""
    text, _, marker = text.strip()[:1000].partition(";")
    name = re.sub("[-_.]", "[-_.]", library)
    repository = _REPOSITORIES.get(library, name)
    if address := re.search(rf"(?i)git\+\S*/{repository}(?:\.git)?/?(?:@([^\s#]+))?(?:[\s#]|$)", text):
        tag = re.fullmatch(r"v?(\d+\.\d+\.\d+)(.*)", address.group(1) or "")
        certain = bool(tag and not tag.group(2) and not marker)
        return Requirement((("==", tag.group(1)),) if tag else (), origin, span, certain)
    if wheel := re.search(rf"(?i)(?:^|[/\\]){name}-(\d[\w.+]*)-[\w.-]+\.whl", text):
        return Requirement((("==", wheel.group(1)),), origin, span, not marker)
    found = re.match(rf"(?i){name}\s*(?:\[[^\]]*\])?\s*\(?\s*([=~!<>].*)", text)
    clauses = tuple(re.findall(_CLAUSE, found.group(1).partition(" --")[0])) if found else ()
    return Requirement(clauses, origin, span, not marker.strip()) if clauses else None


def newest_allowed(library: str, requirements: Sequence[Requirement]) -> Release | None:
    """What an installer would pick today, as far as steplint knows the releases."""
    latest = newest(library)
    edges = sorted({edge for each in requirements for edge in _edges(library, each.clauses)}, reverse=True)
    candidates = [latest, *(edge for edge in edges if edge < latest), *reversed(edges)]
    return next(
        (release for release in candidates if all(each.allows(release) for each in requirements)), None
    )


def _edges(library: str, clauses: Iterable[tuple[str, str]]) -> Iterator[Release]:
    """The releases at, and just below, each bound."""
    for _, version in clauses:
        major, minor, patch = (*map(int, re.findall(r"\d+", version)[:3]), 0, 0)[:3]
        yield Release(major, minor, patch)
        yield Release(major, minor, LAST_PATCH)
        if patch or minor:
            yield Release(major, minor, patch - 1) if patch else Release(major, minor - 1)
        for ended in (major, major - 1):
            if (library, ended) in _LAST_MINORS:
                yield Release(ended, _LAST_MINORS[library, ended])
