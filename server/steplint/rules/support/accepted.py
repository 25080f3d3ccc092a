"""What a run's classes accept, in the releases that it uses."""

import os
from collections.abc import Mapping

from steplint.environment.installed import installed_version
from steplint.environment.signatures import reference
from steplint.frameworks.registry import framework_for
from steplint.model.files import Files
from steplint.model.run import Run
from steplint.model.settings import Settings
from steplint.trainer import catalog
from steplint.trainer.catalog import Parameter


def parameters_of(run: Run, settings: Settings, files: Files) -> Mapping[str, Parameter]:
    """Of the class of transformers or TRL that takes the run's arguments; empty if there is none."""
    class_name = framework_for(run).vocabulary(run).inherits
    return (class_name and class_parameters(class_name, run, settings, files)) or {}


def class_parameters(
    class_name: str, run: Run, settings: Settings, files: Files
) -> Mapping[str, Parameter] | None:
    """None if the class is not in the catalog, or not in the run's release."""
    release = run.facts.versions.get(class_name.partition(".")[0])
    if release is None or release.value is None:
        return None
    return installed_parameters(class_name, run, settings, files) or catalog.parameters(
        class_name, release.value, run.facts.versions["transformers"].value
    )


def installed_parameters(
    class_name: str, run: Run, settings: Settings, files: Files
) -> Mapping[str, Parameter] | None:
    """From the project's installed source, if that is the run's release and newer than the catalog."""
    newer = {
        library: release.value
        for library in {class_name.partition(".")[0], "transformers"} & set(catalog.LIBRARIES)
        if (release := run.facts.versions.get(library)) and release.value
        if release.value[:2] > catalog.releases(library)[-1][:2]
    }
    if not newer:
        return None
    folder = os.path.dirname(run.declaration.sites[0].anchor.path)
    for library, wanted in newer.items():
        found = installed_version(library, folder, settings.python, files)
        if not (found and found.value and wanted and found.value[:2] == wanted[:2]):
            return None
    return reference(class_name, folder, settings.python, files)
