"""The releases that a run uses, as far as its own files, its project and its earlier runs tell."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from steplint.artifacts.notebooks import printed_release
from steplint.artifacts.output_folder import recorded_release
from steplint.environment.installed import find_environment, installed_in
from steplint.environment.interpreters import environment_on_path
from steplint.environment.kernels import doubt, kernel_environment
from steplint.environment.origins import ReleaseOrigin
from steplint.environment.pins import unreadable_requirements
from steplint.environment.versions import installed_by, leaves_open, named_in, project_version, script_version
from steplint.frameworks.manifests import MANIFESTS
from steplint.model.declaration import Declaration, Role
from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.finding import Finding, Severity, unreadable
from steplint.model.manifest import Library
from steplint.model.release import Release
from steplint.model.value import Certainty, Value, assumed
from steplint.runs.facts.startable import can_start
from steplint.runs.facts.traces import last_cell, notebook_of, output_folder_of
from steplint.syntax.metadata import source_at
from steplint.text.source import Document

_Found = Value[Release] | None


def find_releases(
    libraries: Sequence[str], declaration: Declaration, folder: str, python: str | None, files: Files
) -> tuple[Supplied, Supplied]:
    """Those that the run's own files give, which beat the settings, and those that do not."""
    scripts = (source_at(site.anchor.path, files) for site in declaration.sites if site.role is Role.SCRIPT)
    script, notebook = next(scripts, None), notebook_of(declaration, files)
    own, others = {}, {}
    for name in libraries:
        library = MANIFESTS.libraries[name]
        inline = script_version(library, script) if script and "/// script" in script.text else None
        is_pin = inline is not None and inline.certainty is Certainty.EXACT
        if found := installed_by(library, declaration.installs) or (inline if is_pin else None):
            own[name] = _narrowed(found, library, declaration, files) or found
            continue
        if notebook:
            found = _in_notebook(library, notebook, declaration, python, files)
        else:
            found = (
                _where_it_runs(_in_project(library, folder, python, files), library, declaration) or inline
            )
            named = _named_by_run(library, declaration, files)
            found = named if named and not (found and found.value == named.value) else found
        if found := _narrowed(found, library, declaration, files) or found:
            others[name] = found
    return Supplied(versions=own), Supplied(versions=others)


def unread_requirements(declaration: Declaration, release: Value[Release], files: Files) -> Iterator[Finding]:
    """Where the release had to be assumed, the files that may have named it but cannot be read."""
    if release.certainty is Certainty.EXACT:
        return
    site = max(declaration.sites, key=lambda site: site.role)
    folder = os.path.dirname(site.anchor.path)
    for each in files.cached(("unread", folder), lambda: list(unreadable_requirements(folder, files))):
        name = os.path.basename(each.path)
        message = f"The release of transformers is assumed, and {name} cannot be read: {each.cause}."
        yield unreadable(message, site.anchor, Severity.INFORMATION)


def _in_project(library: Library, folder: str, python: str | None, files: Files) -> _Found:
    def discover() -> _Found:
        return project_version(library, folder, find_environment(library.name, folder, python, files), files)

    return files.cached(("version", library.name, folder, python), discover)


def _where_it_runs(found: _Found, library: Library, declaration: Declaration) -> _Found:
    """What is installed here need not be in a container, or beside another interpreter."""
    other = declaration.launch and declaration.launch.elsewhere
    if not (other and found and found.value and found.origin.find(ReleaseOrigin.INSTALLED)):
        return found
    why = ReleaseOrigin.ELSEWHERE(found.origin, other.value or "another interpreter")
    return assumed(found.value, library.name, why, other.span)


def _named_by_run(library: Library, declaration: Declaration, files: Files) -> _Found:
    """A launcher or script that installs its own release runs in an environment other than the project's."""
    for site in sorted(declaration.sites, key=lambda site: -site.role):
        source = source_at(site.anchor.path, files) if site.role is not Role.CONFIG else None
        if source and (
            found := files.cached(("named", library.name, source.path), partial(named_in, library, source))
        ):
            return found
    return None


def _in_notebook(
    library: Library, notebook: Document, declaration: Declaration, python: str | None, files: Files
) -> _Found:
    """From its kernel. Failing that from its folder, as an assumption if the two may differ."""
    folder = os.path.dirname(notebook.path)
    kernel = kernel_environment(notebook, python, files)
    if kernel and installed_in(library.name, kernel, files):
        discover = partial(project_version, library, folder, kernel, files)
        return files.cached(("kernel's version", library.name, folder, kernel.prefix, kernel.name), discover)
    found = _in_project(library, folder, python, files)
    if found is None or found.value is None or leaves_open(found, found.value):
        return found
    environment = find_environment(library.name, folder, python, files)
    if kernel and environment and kernel.prefix != environment.prefix:
        why = ReleaseOrigin.OTHER_KERNEL(found.origin, *kernel.name.details)
    elif doubted := doubt(notebook, environment, found.origin):
        why = doubted
    elif not found.origin.find(ReleaseOrigin.INSTALLED) and _installs_libraries(declaration):
        why = ReleaseOrigin.INSTALLS_ITS_OWN(found.origin)
    else:
        return found
    printed = printed_release(library, notebook, last_cell(declaration, notebook))
    if printed and printed.value and can_start(declaration, library, printed.value):
        return printed
    return assumed(found.value, library.name, why, found.span)


def _installs_libraries(declaration: Declaration) -> bool:
    """Any framework brings transformers with it, whatever a lock file says."""
    names = (
        re.split(r"[^\w.-]", each.value or "")[0].lower().replace("_", "-") for each in declaration.installs
    )
    return any(name in MANIFESTS.libraries and name not in ("datasets", "accelerate") for name in names)


def _narrowed(found: _Found, library: Library, declaration: Declaration, files: Files) -> _Found:
    """Weaker evidence counts where at most a range is known, if the code can start on that release."""
    if found and found.origin.kind is not ReleaseOrigin.NEWEST_ALLOWED:
        return None
    for each in _weaker(library, declaration, files):
        if (
            each
            and each.value
            and leaves_open(found, each.value)
            and can_start(declaration, library, each.value)
        ):
            return assumed(each.value, library.name, each.origin, each.span)
    return None


def _weaker(library: Library, declaration: Declaration, files: Files) -> Iterator[_Found]:
    if notebook := notebook_of(declaration, files):
        yield printed_release(library, notebook, last_cell(declaration, notebook))
    if output := output_folder_of(declaration, files):
        yield files.cached(
            ("recorded", library.name, output), partial(recorded_release, library, output, files)
        )
    yield files.cached(
        ("on PATH", library.name), lambda: installed_in(library.name, environment_on_path(files), files)
    )
