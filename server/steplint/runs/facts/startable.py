"""Which releases a run's code can start on, by the names of the arguments that it passes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from steplint.environment.origins import ReleaseOrigin
from steplint.environment.versions import leaves_open
from steplint.frameworks.manifests import MANIFESTS
from steplint.model.arguments import Moment
from steplint.model.declaration import Declaration
from steplint.model.manifest import Library
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.value import Value
from steplint.trainer import catalog

Versions = Mapping[str, Value[Release]]


def with_startable(versions: Versions, found: Versions, declaration: Declaration) -> Versions:
    """Lowers a release that is merely the newest to the newest that accepts the code's arguments."""
    lowered = dict(versions)
    for name in versions.keys() & catalog.LIBRARIES:
        newest = versions[name]
        if newest.value is None or not (refused := _refused(declaration, name, newest.value)):
            continue
        removals = {life.removed for life in refused.values() if life.removed}
        earlier = (_before(name, removal) for removal in sorted(removals, reverse=True))
        for release in (
            each for each in earlier if each < newest.value and leaves_open(found.get(name), each)
        ):
            if not _refused(declaration, name, release):
                origin = ReleaseOrigin.ACCEPTS(tuple(refused), newest)
                lowered[name] = replace(newest, value=release, origin=origin)
                break
    return lowered


def can_start(declaration: Declaration, library: Library, release: Release) -> bool:
    return not _refused(declaration, library.name, release)


def release_to_check(run: Run, library: str) -> Value[Release] | None:
    """The release that arguments are checked against: one that was chosen to fit them would refuse none."""
    release = run.facts.versions.get(library)
    if release and release.origin.kind is ReleaseOrigin.ACCEPTS:
        passed_over = release.origin.details[1]
        assert isinstance(passed_over, Value)
        return passed_over
    return release


def _refused(declaration: Declaration, library: str, release: Release) -> dict[str, catalog.Lifetime]:
    """The names that other releases of the library have, and this one does not."""
    refused = {}
    for class_name, names in _calls(declaration):
        *_, last = lineage = catalog.lineage(class_name)
        for each in (each for each in lineage if each.partition(".")[0] == library):
            accepted = catalog.parameters(each, release)
            if not accepted or catalog.ANY_KEYWORD in accepted:
                continue
            for name in names:
                # What a derived class declares itself does not depend on its base.
                is_own = each != last and catalog.lifetime(last, name)
                if name not in accepted and not is_own and (lifetime := catalog.lifetime(each, name)):
                    refused[name] = lifetime
    return refused


def _calls(declaration: Declaration) -> Iterator[tuple[str, list[str]]]:
    """The libraries' classes that the code calls, with the names that reach their constructors."""
    imported = (
        each for each in MANIFESTS if any(own.package in declaration.imports for own in each.libraries)
    )
    patched = {name for each in imported for name in each.patches}  # their replacements take old names too
    calls = []
    if declaration.class_name and not (declaration.subclassed and declaration.own_fields is None):
        given = declaration.arguments.given.values()
        names = [each.name for each in given if each.moment is Moment.CONSTRUCTED or each.replaces]
        calls.append(
            (declaration.class_name, [name for name in names if name not in (declaration.own_fields or ())])
        )
    if (trainer := declaration.trainer) and "__init__" not in trainer.own_methods:
        calls.append((trainer.class_name, list(trainer.keywords.given)))
    libraries = set(catalog.LIBRARIES) - patched
    return (call for call in calls if call[0].partition(".")[0] in libraries)


def _before(library: str, release: Release) -> Release:
    """The last release before this one, with all of its patches."""
    last = max(each for each in catalog.releases(library) if each < release)
    return last if last[:2] == release[:2] else Release(last.major, last.minor)
