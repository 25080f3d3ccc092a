"""Which release of a library a project uses."""

import os
import re
from collections.abc import Sequence

from packaging.specifiers import SpecifierSet

from steplint.environment.installed import installed_in
from steplint.environment.interpreters import Environment
from steplint.environment.origins import ReleaseOrigin
from steplint.environment.pins import declared_requirements, inline_metadata, requirements_in
from steplint.environment.requirements import Requirement, newest_allowed, parse_requirement, within
from steplint.model.files import Files
from steplint.model.manifest import Library
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, assumed, exact
from steplint.text.source import Source


def project_version(
    library: Library, folder: str, environment: Environment | None, files: Files
) -> Value[Release] | None:
    """From the environment, else a lock file or pin. Assumed when they disagree or give only a range."""
    requirements = declared_requirements(library, folder, files)
    installed = installed_in(library.name, environment, files)
    return _checked(library, installed, requirements) if installed else _required(library, requirements)


def leaves_open(found: Value[Release] | None, release: Release) -> bool:
    """Whether `found` is missing, or only the newest of a range that has `release` in it."""
    if found is None:
        return True
    origin = found.origin
    return origin.kind is ReleaseOrigin.NEWEST_ALLOWED and within(
        SpecifierSet(str(origin.details[1])), release
    )


def installed_by(library: Library, installs: Sequence[Value[str]]) -> Value[Release] | None:
    """From what `pip install` or `uv run --with` names. The last that narrows the release decides."""
    found: Value[Release] | None = None
    for install in installs:
        requirement = parse_requirement(library, install.value or "", install.origin, install.span)
        if requirement and not _is_met(requirement, found):
            certain = requirement.certain and install.certainty is Certainty.EXACT
            found = _required(library, [requirement._replace(certain=certain)])
    return found


def named_in(library: Library, source: Source) -> Value[Release] | None:
    """From a pin in a launcher's `pip install`, or in a string such as Modal's. It may never be installed."""
    for found in re.finditer(rf"{re.escape(library.name)}(?:\[[\w,-]*\])?==[\d.]*\d", source.text):
        origin, span = ReleaseOrigin.OWN_INSTALL(os.path.basename(source.path)), source.span(*found.span())
        before = source.line(span.line)[: span.column]
        if "#" not in before and (
            before.endswith(("'", '"')) or (before[-1:] == " " and "install" in before)
        ):
            requirement = parse_requirement(library, found[0], origin, span)
            return requirement and requirement.pin and assumed(requirement.pin, library.name, origin, span)
    return None


def _is_met(requirement: Requirement, installed: Value[Release] | None) -> bool:
    """pip leaves alone what already lies in the range that it is asked for."""
    release = installed and installed.value
    return bool(release and requirement.specifier and not requirement.pin and requirement.allows(release))


def script_version(library: Library, source: Source) -> Value[Release] | None:
    """From a script's inline metadata, which `uv run` installs."""
    return _required(library, list(requirements_in(library, source, inline_metadata)))


def _required(library: Library, requirements: Sequence[Requirement]) -> Value[Release] | None:
    if not requirements:
        return None
    first, pins = requirements[0], {each.pin: each for each in requirements if each.pin}
    if first.pin and first.certain:
        return _checked(
            library, exact(first.pin, ReleaseOrigin.PINNED(first.holder), first.span), requirements
        )
    # A pin behind a range is an extra's or a side file's, which a run may not have installed.
    # Several that differ say nothing of this run.
    if pins and (first.pin or len(pins) == 1):
        pin, by = next(iter(pins.items()))
        return assumed(pin, library.name, ReleaseOrigin.MAYBE_PINNED(by.holder), by.span)
    release = newest_allowed(library, requirements) or newest_allowed(library, [first])
    kind = ReleaseOrigin.NEWEST_ALLOWED if first.specifier else ReleaseOrigin.FROM_REPOSITORY
    return release and assumed(release, library.name, kind(first.holder, str(first.specifier)), first.span)


def _checked(library: Library, found: Value[Release], requirements: Sequence[Requirement]) -> Value[Release]:
    for each in requirements:
        if found.value and each.certain and not each.allows(found.value):
            origin = ReleaseOrigin.CONTRADICTED(found.origin, each.holder, str(each.specifier))
            return assumed(found.value, library.name, origin, found.span)
    return found
