"""The runs that a file starts, each joined with the scripts and configs that it names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from steplint.configs.recipes import find_recipes
from steplint.frameworks.manifests import MANIFESTS
from steplint.frameworks.registry import framework_of
from steplint.launch.commands import find_launches, shell_findings
from steplint.launch.described import debugger_script, is_launch_json, sweep_parameters, sweep_script
from steplint.launch.embedded import notebook_script
from steplint.launch.makefile import makefile_script
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration, Role
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.runs.link.inputs import NOTHING, EvaluationInputs
from steplint.runs.link.launching import LaunchResolver
from steplint.runs.link.trials import tried
from steplint.runs.link.written import after_cells
from steplint.shell.pieces import Script
from steplint.text.source import Document, Language

if TYPE_CHECKING:
    from steplint.python.notebook.magics import Command


class Declared(NamedTuple):
    declarations: tuple[Declaration, ...] = ()
    problems: tuple[Finding, ...] = ()


def declare(
    document: Document, files: Files, inputs: EvaluationInputs = NOTHING, scripts: Iterable[Document] = ()
) -> Declared:
    """A config is tried through `scripts`, which are read only then."""
    if document.language in (Language.PYTHON, Language.NOTEBOOK):
        return _declare_code(document, files, inputs)
    source = document.source()
    if document.language is Language.SHELL:
        return _declare_commands(Script.of(source), files, inputs)
    if document.language.value == "makefile":
        return _declare_commands(makefile_script(source), files, inputs)
    if is_launch_json(document.path):
        return _declare_commands(debugger_script(source), files, inputs)
    if document.language is Language.YAML and (sweep := sweep_parameters(source)):
        return _declare_commands(sweep_script(source, sweep), files, inputs, sweep)
    return (
        _declare_recipes(document, files, inputs, scripts)
        if document.language in (Language.YAML, Language.JSON)
        else Declared()
    )


def _declare_code(document: Document, files: Files, inputs: EvaluationInputs) -> Declared:
    from steplint.python.program import evaluate_python  # slow to import, and not needed for recipes

    evaluation = evaluate_python(
        document, files, None, inputs.workers, dict(inputs.lengths), manifests=MANIFESTS
    )
    started, limits = (
        _in_cells(evaluation.commands, document, files, inputs) if evaluation.commands else Declared()
    )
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


def _in_cells(
    commands: "Sequence[Command]", notebook: Document, files: Files, inputs: EvaluationInputs
) -> Declared:
    resolver = LaunchResolver(inputs)
    started: list[Declaration] = []
    for command in commands:
        seen = after_cells(files, notebook, command.source.cell)
        launches = find_launches(
            notebook_script(command.source, command.span, command.variables),
            seen,
            MANIFESTS.commands,
            environment=command.environment,
            directory=command.directory,
            workers=inputs.workers,
            findings=resolver.findings,
        )
        for found in resolver.follow(launches, seen):
            started.append(replace(found, installs=(*command.installs, *found.installs)))
    return Declared(tuple(started), tuple(resolver.findings))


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


def _declare_recipes(
    document: Document, files: Files, inputs: EvaluationInputs, scripts: Iterable[Document]
) -> Declared:
    documents, findings = find_recipes(document, files)
    found = tuple(recipe for candidates in documents for recipe in _recognised(candidates))
    if len(documents) <= 1 and not any(map(_has_own_command, found)):
        found = tuple(tried(document, scripts, files, inputs)) or found
    # Other YAML is none of our business, even when it is broken.
    return Declared(found, tuple(findings) if found or not any(documents) else ())


def _has_own_command(recipe: Declaration) -> bool:
    """The Trainer's and TRL's keys may be any script's. Other frameworks read their recipes themselves."""
    framework = framework_of(recipe)
    return bool(framework and framework.name not in ("transformers", "trl"))


def _recognised(candidates: list[Declaration]) -> Iterator[Declaration]:
    """The outermost mappings that are recipes."""
    claimed: set[int] = set()
    for candidate in candidates:
        if id(candidate.arguments) not in claimed and framework_of(candidate):
            claimed.update(map(id, _sections(candidate.arguments)))
            yield candidate


def _sections(arguments: Arguments) -> Iterator[Arguments]:
    pending, seen = [arguments], set[int]()
    while pending:
        for argument in pending.pop().given.values():
            if argument.nested and id(argument.nested) not in seen:
                seen.add(id(argument.nested))
                pending.append(argument.nested)
                yield argument.nested
