"""Which release of a library a project uses."""

from collections.abc import Sequence

from steplint.environment.installed import installed_version
from steplint.environment.pins import declared_requirements, script_requirements
from steplint.environment.requirements import Requirement, newest_allowed, parse_requirement
from steplint.model.files import Files
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, assumed, exact
from steplint.text.source import Source


def project_version(library: str, directory: str, python: str | None, files: Files) -> Value[Release] | None:
    """From the environment, else a lock file or pin. Assumed when they disagree or give only a range."""
    requirements = declared_requirements(library, directory, files)
    installed = installed_version(library, directory, python, files)
    if installed is None or installed.value is None:
        return _required(library, requirements)
    return _checked(library, installed, requirements)


def installed_by(library: str, installs: Sequence[Value[str]]) -> Value[Release] | None:
    """From what `pip install` lines name, in order. The last that narrows the release decides."""
    found: Value[Release] | None = None
    for install in installs:
        requirement = parse_requirement(library, install.value or "", "pip install", install.span)
        if requirement and not _is_met(requirement, found):
            certain = requirement.certain and install.certainty is Certainty.EXACT
            found = _required(library, [requirement._replace(certain=certain)])
    return found


def _is_met(requirement: Requirement, installed: Value[Release] | None) -> bool:
    """pip leaves alone what already lies in the range that it is asked for."""
    release = installed and installed.value
    return bool(release and requirement.clauses and not requirement.pin and requirement.allows(release))


def script_version(library: str, source: Source) -> Value[Release] | None:
    """From a script's inline metadata, which `uv run` installs."""
    return _required(library, script_requirements(library, source))


def _required(library: str, requirements: Sequence[Requirement]) -> Value[Release] | None:
    if len({each.pin for each in requirements if each.pin}) > 1 and not requirements[0].pin:
        requirements = requirements[:1]  # extras that pin different releases say nothing of this run
    for requirement in requirements:
        # A pin behind a range belongs to an extra or a side file, which a run may not have installed.
        if (pin := requirement.pin) and requirement.certain and requirement is requirements[0]:
            return _checked(
                library, exact(pin, f"pinned by {requirement.origin}", requirement.span), requirements
            )
        if pin:
            return assumed(
                pin, library, f"named by {requirement.origin}, but not for certain", requirement.span
            )
    release = requirements and (
        newest_allowed(library, requirements) or newest_allowed(library, requirements[:1])
    )
    if not release:
        return None
    first = requirements[0]
    if not first.clauses:
        return assumed(
            release, library, f"the newest, as {first.origin} takes it from a repository", first.span
        )
    return assumed(
        release, library, f"the newest that {first.origin} allows with {first.specifier}", first.span
    )


def _checked(library: str, found: Value[Release], requirements: Sequence[Requirement]) -> Value[Release]:
    for requirement in requirements:
        if found.value and requirement.certain and not requirement.allows(found.value):
            origin = f"{found.origin}, although {requirement.origin} asks for {requirement.specifier}"
            return assumed(found.value, library, origin, found.span)
    return found
