"""One requirement, such as `transformers[torch]>=4.40,<5`, and the release that it leads to."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from steplint.model.manifest import Library
from steplint.model.origin import Origin
from steplint.model.release import LAST_PATCH, Release
from steplint.text.span import Span

if TYPE_CHECKING:
    from packaging.markers import Marker

MAX_LENGTH = 5000  # a forked lock file has long markers

_ARCHIVE = r"(?:^|[/\\])([\w-]+?)-(\d[\w.+]*?)(?:-[\w.-]+)?\.(?:whl|conda|tar\.bz2|tar\.gz)\b"


class Requirement(NamedTuple):
    specifier: SpecifierSet  # empty for a repository's latest state
    holder: str | Origin  # a file's name, or what installs it
    span: Span | None
    certain: bool = True  # False under a marker, or from a repository at anything but a release's tag
    marker: "Marker | None" = None

    @property
    def pin(self) -> Release | None:
        pins = (released(each.version) for each in self.specifier if each.operator in ("==", "==="))
        return next(filter(None, pins), None)

    def allows(self, release: Release) -> bool:
        return self.pin == release if self.pin else within(self.specifier, release)


def within(specifier: SpecifierSet, release: Release) -> bool:
    return specifier.contains(".".join(map(str, release)))


def released(version: str) -> Release | None:
    """A version as packaging means it: `4.51` is 4.51.0, not the last 4.51.x."""
    try:
        parsed = Version(version)
    except InvalidVersion:
        return None
    return Release(parsed.major, parsed.minor, parsed.micro)


def mentions(library: Library, text: str) -> bool:
    """Under any spelling of its name. Most texts do not, and need no parser."""
    return _letters(library.package) in _letters(text)


def parse_requirement(
    library: Library, text: str, holder: str | Origin, span: Span | None
) -> Requirement | None:
    """None if `text` is about another library, or leaves its release open."""
    if len(text) > MAX_LENGTH or not mentions(library, text):
        return None
    from packaging import requirements  # slow to import, and many projects name no library

    names = [_letters(name) for name in (library.name, library.package, *library.aliases)]
    unconditional = ";" not in text
    with suppress(ValueError):
        # pip also takes a bare address or file, which is no requirement by PEP 508.
        if address := re.search(r"git\+\S*?/([\w.-]+?)(?:\.git)?/?(?:@([^\s#;/]+)\S*)?(?:[\s#;]|$)", text):
            tag = re.fullmatch(r"v?(\d+\.\d+\.\d+)(.*)", address[2] or "")
            name, specifier = address[1], SpecifierSet(f"=={tag[1]}" if tag else "")
            certain = bool(tag and not tag[2] and unconditional)
            return Requirement(specifier, holder, span, certain) if _letters(name) in names else None
        if archive := re.search(_ARCHIVE, text):
            text = f"{archive[1]}=={archive[2]}"
        parsed = requirements.Requirement(text)
        if _letters(parsed.name) == names[0] and parsed.specifier:
            return Requirement(parsed.specifier, holder, span, unconditional, parsed.marker)
    return None


def newest_allowed(library: Library, requirements: Sequence[Requirement]) -> Release | None:
    """What an installer would pick today, as far as steplint knows the releases."""
    bounds = (
        released(clause.version.removesuffix(".*")) for each in requirements for clause in each.specifier
    )
    ends = (Release(*last) for last in library.last_minors.items())
    edges = sorted({*ends, *(edge for bound in bounds if bound for edge in _edges(bound))})
    candidates = [library.newest, *(edge for edge in reversed(edges) if edge < library.newest), *edges]
    return next((each for each in candidates if all(wanted.allows(each) for wanted in requirements)), None)


def _edges(bound: Release) -> Iterator[Release]:
    """The releases at, and just below, a bound."""
    yield from (bound, bound._replace(patch=LAST_PATCH))
    if bound.patch:
        yield bound._replace(patch=bound.patch - 1)
    elif bound.minor:
        yield Release(bound.major, bound.minor - 1)


def _letters(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")
