"""The names that a run's classes do not accept. Three rules share them out."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from steplint.model.arguments import Argument, Syntax
from steplint.model.finding import Severity
from steplint.model.release import Release
from steplint.model.value import Certainty
from steplint.rules.support.accepted import installed_parameters
from steplint.rules.support.context import RuleContext
from steplint.rules.support.edits import source_of
from steplint.text.span import Span
from steplint.trainer import catalog
from steplint.trainer.catalog import ANY_KEYWORD, Parameter
from steplint.trainer.checks import FITS_NEWEST_TRL, SUCCESSORS, TRAIN_KEYWORDS

_ACCELERATOR = "transformers.AcceleratorConfig"
_ASKS_THE_LIBRARY = (
    r"except\W+TypeError|\bif\b.*(__version__|[vV]ersion(\.parse)?\()|signature\(|__dataclass_fields__"
)


class UnknownName(NamedTuple):
    argument: Argument
    owner: str  # the class or framework that is given it, as messages name it
    accepted: Mapping[str, object]
    refused: bool  # otherwise code that is out of sight may accept or ignore it
    kind: Literal["unknown", "removed", "premature"] = "unknown"
    library: str = "transformers"  # whose release decides
    boundary: Release | None = None  # where it was removed or added, if the catalog goes that far
    certain: bool = True  # of the release, as far as that matters
    picked: bool = False  # it stands among a project's own keys, which its code must read one by one

    @property
    def severity(self) -> Severity:
        if self.picked:
            return Severity.INFORMATION
        return Severity.ERROR if self.refused and self.certain else Severity.WARNING

    @property
    def consequence(self) -> str:
        if self.picked:
            return "the run stops if the code passes it on by this name"
        return "the run stops as it starts" if self.refused else "it is refused or ignored"


@lru_cache(maxsize=1)  # several rules ask in turn
def unknown_names(context: RuleContext) -> list[UnknownName]:
    found = (
        *_of_arguments(context.constructed if context.vocabulary.inherits else context),
        *_of_accelerator(context.constructed),
        *_of_trainer(context),
        *_of_training(context),
    )
    return [entry for entry in found if entry.kind == "unknown" or not _is_guarded(entry.argument, context)]


def _of_arguments(context: RuleContext) -> Iterator[UnknownName]:
    declaration, vocabulary = context.declaration, context.vocabulary
    class_name = vocabulary.inherits
    if (class_name and not context.parameters) or (declaration.subclassed and declaration.own_fields is None):
        return
    accepted = {**context.parameters, **vocabulary.options, **dict.fromkeys(declaration.own_fields or ())}
    in_sight = context.has_script and declaration.own_fields is not None
    patched = context.is_patched(class_name)
    # A framework's own keys are complete for only some of its releases.
    closed = (vocabulary.closed or (in_sight and not vocabulary.options)) and not patched
    # A bare recipe of the Trainer's own names can only be meant for its arguments class.
    is_bare = context.run.framework == "transformers" and not declaration.class_name
    owner = _short(class_name or "").removeprefix("Seq2Seq" * is_bare)
    found = [
        UnknownName(argument, owner, accepted, closed and not context.in_own_layout)
        for name, argument in context.arguments.given.items()
        if name not in accepted and argument.key
        if not _parser_accepts(argument, context.parameters, accepted)
    ]
    found = [_dated(entry, class_name, context) for entry in found] if class_name else found
    refused = (in_sight or vocabulary.strict or is_bare) and not context.in_own_layout
    picked = context.in_own_layout and any(entry.kind == "unknown" for entry in found)
    for entry in found:
        if entry.kind == "unknown":
            yield entry._replace(owner=context.run.framework) if vocabulary.options else entry
        elif not patched and _is_plausible(entry, context):
            yield entry._replace(refused=refused, picked=picked)


def _of_accelerator(context: RuleContext) -> Iterator[UnknownName]:
    accepted = context.parameters_of(_ACCELERATOR) if "accelerator_config" in context.arguments else None
    for name, argument in context.arguments.section("accelerator_config").given.items():
        if accepted and name not in accepted and argument.key:
            yield _dated(
                UnknownName(argument, "accelerator_config", accepted, refused=True), _ACCELERATOR, context
            )


def _of_trainer(context: RuleContext) -> Iterator[UnknownName]:
    trainer = context.declaration.trainer
    accepted = trainer and context.parameters_of(trainer.class_name)
    if not trainer or not accepted or ANY_KEYWORD in accepted or context.is_patched(trainer.class_name):
        return
    for name, argument in context.trainer_keywords.given.items():
        if name not in accepted and argument.key and argument.syntax is not Syntax.ASSIGNMENT:
            entry = UnknownName(argument, _short(trainer.class_name), accepted, refused=True)
            if _is_plausible(entry := _dated(entry, trainer.class_name, context), context):
                yield entry


def _of_training(context: RuleContext) -> Iterator[UnknownName]:
    trainer = context.declaration.trainer
    if trainer and "train" not in trainer.own_methods and context.parameters_of(trainer.class_name):
        for name, argument in trainer.train_keywords.given.items():
            if name not in TRAIN_KEYWORDS and argument.key:
                yield UnknownName(
                    argument, "train()", dict.fromkeys(TRAIN_KEYWORDS), True, certain=context.is_catalogued
                )


def _dated(entry: UnknownName, class_name: str, context: RuleContext) -> UnknownName:
    """Adds which releases have had the name."""
    versions, name = context.run.facts.versions, entry.argument.name
    from_source = installed_parameters(class_name, context.run, context.settings, context.files) is not None
    catalogued = True
    for holder in catalog.lineage(class_name):
        library = holder.partition(".")[0]
        release, read = versions[library], catalog.releases(library)
        assert release.value, "a class has parameters only in a release"
        catalogued = catalogued and read[0][:2] <= release.value[:2] <= read[-1][:2]
        if life := catalog.lifetime(holder, name):
            certain = from_source or release.certainty is Certainty.EXACT
            if life.added and release.value < life.added:
                return entry._replace(kind="premature", library=library, boundary=life.added, certain=certain)
            gone = life.removed if life.removed and life.removed <= release.value else None
            return entry._replace(kind="removed", library=library, boundary=gone, certain=certain)
    return entry._replace(certain=from_source or catalogued)


def _is_guarded(argument: Argument, context: RuleContext) -> bool:
    """Whether the code seems to choose its names by the release that it finds."""
    key, value = argument.key, argument.value
    if key is None or (not value.known and value.span == key):  # only some branch sets it
        return True
    return argument.syntax in (Syntax.KEYWORD, Syntax.DICT) and asks_the_library(argument.name, key, context)


def asks_the_library(name: str, span: Span, context: RuleContext) -> bool:
    """Whether the text around `span` looks at the library's release, and has both spellings of the name."""
    source = source_of(span, context.files)
    text, pairs = source.text if source else "", ((old, new.name or old) for old, new in SUCCESSORS.items())
    names = next((pair for pair in pairs if name in pair), ())
    return all(each in text for each in names) and re.search(_ASKS_THE_LIBRARY, text) is not None


def _is_plausible(entry: UnknownName, context: RuleContext) -> bool:
    """The newest TRL is a poor guess beside a transformers that it cannot be installed with."""
    guessed = entry.kind == "removed" and entry.library == "trl" and not entry.certain
    return not guessed or context.during(FITS_NEWEST_TRL)


def _parser_accepts(
    argument: Argument, parameters: Mapping[str, Parameter], names: Mapping[str, object]
) -> bool:
    """argparse takes an unambiguous start of a name, and a switch that is on has a `--no_` flag."""
    if argument.syntax is not Syntax.FLAG:
        return False
    negated = argument.name.removeprefix("no_")
    if negated in names and (negated not in parameters or parameters[negated].default is True):
        return True
    return sum(name.startswith(argument.name) for name in names) == 1


def _short(class_name: str) -> str:
    return class_name.rpartition(".")[2]
