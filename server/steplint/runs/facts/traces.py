"""Where a run leaves its traces: its notebook and its output folder."""

import os
import re

from steplint.artifacts.checkpoints import output_folder
from steplint.artifacts.logs import recorded_in
from steplint.artifacts.origins import ArtifactOrigin
from steplint.artifacts.output_folder import EarlierRun
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.syntax.log import read_log
from steplint.text.source import Document, Edit

DEFAULT_OUTPUT = "trainer_output"


def notebook_of(declaration: Declaration, files: Files) -> Document | None:
    """The notebook that holds its code or its command."""
    documents = (files.read(site.anchor.path) for site in declaration.sites if site.anchor.cell is not None)
    return next((each for each in documents if isinstance(each, Document)), None)


def last_cell(declaration: Declaration, notebook: Document) -> int:
    """The last that takes part in the run."""
    spans = [site.anchor for site in declaration.sites]
    spans += [value.span for value in declaration.logged.values() if value.span]
    spans += [declaration.trainer.span] if declaration.trainer else []
    return max(span.cell or 0 for span in spans if span.path == notebook.path)


def saved_output(declaration: Declaration, files: Files) -> EarlierRun | None:
    """What the cell that trains has saved, whether by a call or by a command that stands alone in it."""
    if logged := declaration.logged:
        numbers = {name: each.value for name, each in logged.items() if each.value is not None}
        return EarlierRun(numbers, ArtifactOrigin.SAVED_OUTPUT(), next(iter(logged.values())).span)
    launch, notebook = declaration.launch, notebook_of(declaration, files)
    if not launch or not notebook or launch.span.path != notebook.path:
        return None
    cell = notebook.source(launch.span.cell)
    rest = cell.edited([Edit(launch.span, "")])
    if os.path.basename(launch.program) in rest or re.search(r"(?m)^[ \t!]*(?:for|while) ", rest):
        return None
    fields = recorded_in(read_log(cell.output))
    return EarlierRun(fields, ArtifactOrigin.SAVED_OUTPUT(), launch.span) if fields else None


def output_folder_of(declaration: Declaration, files: Files) -> str | None:
    """None where it is not known, or not there."""
    arguments = declaration.arguments
    is_positional = declaration.positional and "output_dir" not in arguments
    given = (
        declaration.positional[0].value if is_positional else arguments.get("output_dir", DEFAULT_OUTPUT)
    ).value
    if not given or not isinstance(given, str):
        return None
    in_notebook = any(site.anchor.cell is not None for site in declaration.sites)
    folder = output_folder(given, declaration.directory, files, in_notebook=in_notebook)
    return folder if files.is_folder(folder) else None
