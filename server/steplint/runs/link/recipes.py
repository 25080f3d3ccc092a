"""The runs of a config that no command names."""

from collections.abc import Iterable, Iterator

from steplint.configs.recipes import find_recipes
from steplint.frameworks.registry import framework_of
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.runs.link.inputs import Declared, EvaluationInputs
from steplint.runs.link.trials import tried
from steplint.text.source import Document


def declare_recipes(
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
