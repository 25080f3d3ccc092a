"""The runs that a file starts, each joined with the scripts and configs that it names.

Each reader is imported when its kind of file is first met: together they would delay a script's first hint.
"""

from collections.abc import Iterable

from steplint.frameworks.manifests import MANIFESTS
from steplint.frameworks.registry import framework_of
from steplint.model.declaration import Role
from steplint.model.files import Files
from steplint.runs.link.inputs import NOTHING, EvaluationInputs
from steplint.runs.link.inputs import Declared as Declared
from steplint.text.source import Document, Language


def declare(
    document: Document, files: Files, inputs: EvaluationInputs = NOTHING, scripts: Iterable[Document] = ()
) -> Declared:
    """A config is tried through `scripts`, which are read only then."""
    if document.language in (Language.PYTHON, Language.NOTEBOOK):
        return _declare_code(document, files, inputs)
    from steplint.runs.link.commands import declare_launcher
    from steplint.runs.link.recipes import declare_recipes

    is_config = document.language in (Language.YAML, Language.JSON)
    if (launched := declare_launcher(document, files, inputs)) is not None:
        return launched
    return declare_recipes(document, files, inputs, scripts) if is_config else Declared()


def _declare_code(document: Document, files: Files, inputs: EvaluationInputs) -> Declared:
    from steplint.python.program import evaluate_python

    evaluation = evaluate_python(
        document, files, None, inputs.workers, dict(inputs.lengths), manifests=MANIFESTS
    )
    started, limits = Declared()
    if evaluation.commands:
        from steplint.runs.link.commands import declare_cells

        started, limits = declare_cells(evaluation.commands, document, files, inputs)
    launched_cells = {
        site.anchor[:2]
        for found in started
        for site in found.sites
        if site.role is Role.SCRIPT and site.anchor.cell is not None
    }
    own = [
        found
        for found in evaluation.declarations
        if framework_of(found) and not any(site.anchor[:2] in launched_cells for site in found.sites)
    ]
    return Declared((*own, *started), (*evaluation.problems, *limits))
