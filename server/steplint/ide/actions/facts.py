"""Edits that supply a fact."""

from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.runs.facts.comments import fact_edit
from steplint.text.source import Document, Edit, Language

# Written where the editor cannot ask for the value. A made-up number would be believed.
PLACEHOLDER = "?"


def fact_edits(analysis: Analysis, run: Run, name: str, value: str, files: Files) -> tuple[Edit, ...]:
    """Empty if none of the run's files can hold a comment."""
    own = analysis.document
    for site in sorted(run.declaration.sites, key=lambda site: (site.anchor.path != own.path, -site.role)):
        document = own if site.anchor.path == own.path else files.read(site.anchor.path)
        if isinstance(document, Document) and document.language is not Language.JSON:
            commented = analysis if document is own else Analysis(document, analysis.settings)
            if edit := fact_edit(document, commented, run, name, value):
                return (edit,)
    return ()
