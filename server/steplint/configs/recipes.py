"""The mappings of a YAML or JSON file that might hold training arguments."""

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from steplint.configs.hydra import compose_alone
from steplint.configs.interpolation import laid_over_unknown
from steplint.configs.loading import config_roots, config_tree, listed_mappings
from steplint.configs.origins import ConfigOrigin
from steplint.model.arguments import Argument, Arguments
from steplint.model.declaration import Declaration, Role, Site
from steplint.model.files import Files
from steplint.model.finding import Finding, past_limit, unreadable
from steplint.syntax.config.tree import Node
from steplint.text.source import Document, Language, Source
from steplint.text.span import Span

MAX_RECIPES = 100  # of one document

BATCH_KEYS = ("per_device_train_batch_size", "per_gpu_train_batch_size", "micro_batch_size")

# A file with none of these is no framework's recipe, and is not even parsed.
_TELLING = re.compile(
    r"train_batch_size|micro_batch_size|gradient_accumulation_steps|num_(?:train_)?epochs|max_steps"
    r"|finetuning_type|base_model|model_name_or_path|train_type|tuner_type|rlhf_type"
)
_INHERITING = re.compile(r"_base_|_BASE_|base_config|extends|inherits?(_from)?")
_MAY_INHERIT = re.compile(r"_*base_*|includes?|imports?|parent")  # if they name a file
_OTHER_FORMATS = ({"on", "jobs"}, {"apiVersion", "kind"})  # a workflow, a Kubernetes manifest
_HYDRA = re.compile(r"\$\{|@package|^defaults: *(\[|(#.*)?\s*[-#])", re.MULTILINE)
_TEMPLATE_NAME = re.compile(r"^[._]|^x-|base|default|common|shared|template", re.IGNORECASE)


def find_recipes(document: Document, files: Files) -> tuple[list[list[Declaration]], list[Finding]]:
    """For each document of the file its mappings, the root first; and why a loader would refuse it."""
    source = document.source()
    if not _TELLING.search(source.text):
        return [], []
    loader, roots = _load(source, files)
    recipes = [
        _candidates(document, with_parent(root), loader) + _listed(document, root, part.root, loader)
        for root, part in zip(roots, config_tree(source, loader).parts, strict=True)
    ]
    limits = [_too_many(found[MAX_RECIPES]) for found in recipes if found[MAX_RECIPES:]]
    recipes = [found[:MAX_RECIPES] for found in recipes]
    keys = (name for found in recipes for recipe in found for name in recipe.arguments.given)
    if any(root.nested is None for root in roots) or any(map(_TELLING.search, keys)):
        return recipes, config_findings(source, loader) + limits
    return recipes, []


def with_parent(root: Argument) -> Argument:
    """`extends: base.yaml` is a project's own convention, so what it brings in is unknown."""
    for name, entry in root.nested.given.items() if root.nested else ():
        names_file = re.search(r"\.(ya?ml|json)\b", str(entry.value.value))
        if _INHERITING.fullmatch(name) or (names_file and _MAY_INHERIT.fullmatch(name)):
            return laid_over_unknown(root, ConfigOrigin.INHERITED(name))
    sections = {
        name: section
        for name, entry in (root.nested.given.items() if root.nested else ())
        if entry.nested and (section := with_parent(entry)) is not entry
    }
    if root.nested and sections:
        return replace(root, nested=replace(root.nested, given={**root.nested.given, **sections}))
    return root


def recipe_site(document: Document, arguments: Arguments) -> Site:
    """At the batch-size key, or else the first key, that `arguments` has in this file."""
    source = document.source()
    keys = {
        name: entry.key
        for name, argument in arguments.given.items()
        for entry in _history(argument)
        if entry.key and entry.key.path == document.path
    }
    first = min(keys.values(), default=Span.start_of(document.path))
    anchor = next((keys[name] for name in BATCH_KEYS if name in keys), first)
    start, end, offset = 0, len(source.text), source.offset(anchor.start)
    if document.language is Language.YAML:
        parts = config_tree(source, "pyyaml").parts
        start, end, _ = parts[bisect_right(parts, offset, key=lambda part: part.start) - 1]
    return Site(Role.CONFIG, anchor, source.span(start, end))


def config_findings(source: Source, loader: str) -> list[Finding]:
    name = os.path.basename(source.path)
    return [
        unreadable(f"{name} cannot be loaded: {why}.", source.span(start, end))
        for start, end, why in config_tree(source, loader).faults
    ]


def _load(source: Source, files: Files) -> tuple[str, tuple[Argument, ...]]:
    """With no code in sight, only `${...}`, a defaults list or a package header tells of OmegaConf."""
    if source.language is Language.JSON:
        return "json", config_roots(source, "json")
    if not _HYDRA.search(source.text):
        return "pyyaml", config_roots(source, "pyyaml")
    roots = config_roots(source, "omegaconf")
    return "omegaconf", tuple(compose_alone(source.path, root, files) for root in roots)


def _candidates(document: Document, root: Argument, loader: str) -> list[Declaration]:
    mappings = _mappings(root)
    # A mapping with a batch size of its own is another stage, and lends nothing to the rest.
    lenders = [entries for entries in mappings if not any(key in entries for key in BATCH_KEYS)]
    telling = (each for each in mappings if each is root.nested or any(map(_TELLING.search, each.given)))
    return [_declared(document, each, lenders, loader) for each in islice(telling, MAX_RECIPES + 1)]


def _listed(document: Document, root: Argument, tree: Node, loader: str) -> list[Declaration]:
    """An item of a list of experiments or stages may take what it lacks from the rest of the document."""
    keys = root.nested.given.keys() if root.nested else set()
    if document.language is not Language.YAML or any(keys >= each for each in _OTHER_FORMATS):
        return []
    found = (
        (entries, [*_mappings(item), *_mappings(root)])
        for item in listed_mappings(document.source(), tree)
        for entries in _mappings(with_parent(item))
        if BATCH_KEYS[0] in entries
    )
    return [_declared(document, *each, loader) for each in islice(found, MAX_RECIPES + 1)]


def _declared(document: Document, entries: Arguments, lenders: list[Arguments], loader: str) -> Declaration:
    neighbours = tuple(entry for other in lenders if other is not entries for entry in other.given.values())
    site, directory = recipe_site(document, entries), os.path.dirname(document.path)
    return Declaration((site,), entries, directory, loader=loader, neighbours=neighbours)


def _too_many(first: Declaration) -> Finding:
    anchor = first.sites[0].anchor
    message = f"{os.path.basename(anchor.path)}: only the first {MAX_RECIPES} recipes of a document are read."
    return past_limit(message, anchor)


def _history(argument: Argument | None) -> list[Argument]:
    """What was overridden, and last what overrode it."""
    history = []
    while argument:
        history.append(argument)
        argument = argument.replaces
    return history[::-1]


def _mappings(root: Argument) -> list[Arguments]:
    """Leaves out second sightings through an alias, and bases that exist only to be merged."""
    found: dict[tuple[Span | None, ...], tuple[str, Arguments]] = {}
    for name, entries in _walk(root):
        keys = tuple(entry.key for entry in entries.given.values())
        if keys not in found or _TEMPLATE_NAME.search(found[keys][0]):
            found[keys] = name, entries
    uses = Counter(key for keys in found for key in keys)
    return [
        entries
        for keys, (name, entries) in found.items()
        if not (_TEMPLATE_NAME.search(name) and any(uses[key] > 1 for key in keys))
    ]


def _walk(mapping: Argument) -> Iterator[tuple[str, Arguments]]:
    if mapping.nested and mapping.nested.given:
        yield mapping.name, mapping.nested
        for entry in mapping.nested.given.values():
            yield from _walk(entry)
