"""The arguments that a run accepts, as its framework, its release and its installed source describe them."""

from typing import NamedTuple

from steplint.environment.signatures import reference
from steplint.frameworks.registry import framework_for
from steplint.ide.glossary import meaning
from steplint.ide.markup import code, paragraphs, reference_text
from steplint.model.files import Files
from steplint.model.run import Run
from steplint.model.settings import Settings
from steplint.rules.support.accepted import parameters_of
from steplint.trainer.catalog import ANY_KEYWORD, COMPUTED

MAX_LISTED_CHOICES = 16


class Term(NamedTuple):
    name: str
    type: str = ""
    default: str | None = None  # as Python writes it
    choices: tuple[str, ...] = ()
    meaning: str = ""  # our own, in Markdown
    documentation: str = ""  # the installed library's
    deprecated: bool = False

    def summary(self) -> str:
        choices = ", ".join(map(code, self.choices)) if len(self.choices) <= MAX_LISTED_CHOICES else ""
        return paragraphs(
            " ".join(filter(None, ("Deprecated." * self.deprecated, self.meaning))),
            choices and f"One of {choices}.",
        )

    def reference(self) -> str:
        return reference_text(self.documentation)


def trainer_name(run: Run, name: str) -> str:
    """The Trainer's name for one of the framework's keys."""
    return next((theirs for theirs, own in run.keys.items() if own == name), name)


def terms(run: Run, settings: Settings, files: Files) -> dict[str, Term]:
    vocabulary = framework_for(run).vocabulary(run)
    class_name = vocabulary.inherits or run.declaration.class_name
    installed = class_name and reference(class_name, run.declaration.directory, settings.python, files)
    found = {}
    for name, parameter in (parameters_of(run, settings, files) or {}).items():
        found[name] = Term(
            name,
            parameter.type,
            None if parameter.required or parameter.default == COMPUTED else repr(parameter.default),
            parameter.choices,
            meaning(run, name),
            installed[name].doc if installed and name in installed else "",
            parameter.deprecated,
        )
    for name, option in vocabulary.options.items():
        inherited = found.get(name) or Term(name, meaning=meaning(run, trainer_name(run, name)))
        found[name] = inherited._replace(
            type=option.type or inherited.type,
            default=option.default,
            choices=option.choices or inherited.choices,
            meaning=reference_text(option.meaning) or inherited.meaning,
        )
    found.pop(ANY_KEYWORD, None)
    return found
