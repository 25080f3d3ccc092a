"""The releases that a run uses, as far as its own files and its project tell."""

from collections.abc import Sequence
from functools import partial

from steplint.environment.versions import installed_by, project_version, script_version
from steplint.frameworks.manifests import MANIFESTS
from steplint.model.declaration import Declaration, Role
from steplint.model.facts import Supplied
from steplint.model.files import Files
from steplint.model.value import Certainty
from steplint.syntax.metadata import source_at


def find_releases(
    libraries: Sequence[str], declaration: Declaration, folder: str, python: str | None, files: Files
) -> tuple[Supplied, Supplied]:
    """Those that the run's own files give, which beat the settings, and those that do not."""
    scripts = (source_at(site.anchor.path, files) for site in declaration.sites if site.role is Role.SCRIPT)
    script = next(scripts, None)
    own, others = {}, {}
    for name in libraries:
        library = MANIFESTS.libraries[name]
        inline = script_version(library, script) if script and "/// script" in script.text else None
        is_pin = inline is not None and inline.certainty is Certainty.EXACT
        discover = partial(project_version, library, folder, python, files)
        if found := installed_by(library, declaration.installs) or (inline if is_pin else None):
            own[name] = found
        elif found := files.cached(("version", name, folder, python), discover) or inline:
            others[name] = found
    return Supplied(versions=own), Supplied(versions=others)
