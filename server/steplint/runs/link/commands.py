"""The runs that a launcher starts: a shell script, Makefile, launch.json, sweep or notebook."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from steplint.frameworks.manifests import MANIFESTS
from steplint.launch.commands import find_launches, shell_findings
from steplint.launch.described import debugger_script, sweep_parameters, sweep_script
from steplint.launch.embedded import notebook_script
from steplint.launch.makefile import makefile_script
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.model.launch import Launch, Workers, is_launch_json
from steplint.runs.link.inputs import Declared, EvaluationInputs
from steplint.runs.link.launching import LaunchResolver
from steplint.runs.link.written import after_cells
from steplint.runs.scan import cell_may_launch
from steplint.shell.pieces import Script
from steplint.text.source import Document, Language

if TYPE_CHECKING:
    from steplint.python.notebook.magics import Command


def declare_launcher(document: Document, files: Files, inputs: EvaluationInputs) -> Declared | None:
    """None for a file that is no launcher."""
    source = document.source()
    if script := _script_of(document):
        return _declare_commands(script, files, inputs)
    if document.language is Language.YAML and (sweep := sweep_parameters(source)):
        return _declare_commands(sweep_script(source, sweep), files, inputs, sweep)
    return None


def declare_cells(
    commands: "Sequence[Command]", notebook: Document, files: Files, inputs: EvaluationInputs
) -> Declared:
    resolver = LaunchResolver(inputs)
    started: list[Declaration] = []
    for command in commands:
        seen = after_cells(files, notebook, command.source.cell)
        launches = _in_cell(command, seen, inputs.workers, resolver.findings)
        for found in resolver.follow(launches, seen):
            started.append(replace(found, installs=(*command.installs, *found.installs)))
    return Declared(tuple(started), tuple(resolver.findings))


def all_launches(document: Document, files: Files) -> list[Launch]:
    """Of every Python program that the file starts, whether or not it trains."""
    if script := _script_of(document):
        return find_launches(script, files, MANIFESTS.commands)
    if not any(map(cell_may_launch, document.sources if document.language is Language.NOTEBOOK else ())):
        return []
    from steplint.python.program import evaluate_python

    commands = evaluate_python(document, files, None, None, {}, manifests=MANIFESTS).commands
    return [launch for command in commands for launch in _in_cell(command, files, None, [])]


def _script_of(document: Document) -> Script | None:
    if document.language is Language.SHELL:
        return Script.of(document.source())
    if document.language is Language.MAKE:
        return makefile_script(document.source())
    return debugger_script(document.source()) if is_launch_json(document.path) else None


def _in_cell(
    command: "Command", files: Files, workers: Workers | None, findings: list[Finding]
) -> list[Launch]:
    return find_launches(
        notebook_script(command.source, command.span, command.variables),
        files,
        MANIFESTS.commands,
        environment=command.environment,
        directory=command.directory,
        workers=workers,
        findings=findings,
    )


def _declare_commands(
    script: Script, files: Files, inputs: EvaluationInputs, sweep: Arguments | None = None
) -> Declared:
    resolver, source = LaunchResolver(inputs), script.whole.source
    launches = find_launches(
        script, files, MANIFESTS.commands, workers=inputs.workers, findings=resolver.findings
    )
    found = tuple(resolver.follow((replace(launch, sweep=sweep) for launch in launches), files))
    if launches and not found and not resolver.gave_up:
        return Declared()  # it starts something other than training, so its faults are none of our business
    faults = shell_findings(source) if source.language is Language.SHELL else []
    return Declared(found, (*faults, *resolver.findings))
