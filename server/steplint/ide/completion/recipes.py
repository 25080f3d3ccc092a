"""Which run a half-typed line of YAML belongs to. It goes by indentation, as such a file may not parse."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from steplint.frameworks.recognition import TRAINER_KEYS
from steplint.model.run import Analysis, Run
from steplint.text.source import Document, Source

INDENT = r"(?P<indent> *(?:- +)?)"

# Keys that tell of a framework, and the least that makes a recipe of it. The first that fits is tried.
_BEGINNINGS = (
    (
        {"stage", "finetuning_type", "cutoff_len"},
        {"stage": "sft", "finetuning_type": "lora", "do_train": "true"},
    ),
    (
        {"base_model", "micro_batch_size", "sequence_len"},
        {"base_model": "m", "micro_batch_size": "1", "sequence_len": "1"},
    ),
    (
        {"tuner_type", "train_type", "rlhf_type"},
        {"model": "m", "dataset": "d", "tuner_type": "lora", "max_steps": "1"},
    ),
    ({"model_name_or_path", *TRAINER_KEYS}, {"per_device_train_batch_size": "1"}),
)


class Key(NamedTuple):
    line: int
    indent: int
    name: str = ""
    starts_item: bool = False


class Context(NamedTuple):
    run: Run
    parent: str  # the run's argument that the line is nested in, if it is
    given: set[str]  # the other keys of the line's mapping


def context_of(analysis: Analysis, typed: Key, analyse_as: Callable[[Document], Analysis]) -> Context | None:
    """`analyse_as` analyses another text for the file."""
    source = analysis.document.source()
    given = {key.name for key in _siblings(source, typed)}
    parent = next((key for key in _keys(source, typed.line, -1) if key.indent < typed.indent), None)

    def find(found: Analysis) -> Context | None:
        if run := _run_with(found, [typed, *_siblings(source, typed)]):
            return Context(run, "", given)
        run = parent and _run_with(found, [parent])
        return Context(run, parent.name, given) if run and parent else None

    if context := find(analysis):
        return context
    # The line may hide the run, or the recipe may be too young to be recognised.
    for key in filter(None, (typed, parent)):
        names = {each.name for each in _siblings(source, key)} | ({key.name} if key is parent else set())
        least = next((keys for telling, keys in _BEGINNINGS if telling & {key.name, *names}), {})
        lines = [f"{' ' * key.indent}{name}: {value}" for name, value in least.items() if name not in names]
        if context := find(analyse_as(_rewritten(analysis.document, typed, key, lines))):
            return context
    return None


def _rewritten(document: Document, typed: Key, beside: Key, lines: list[str]) -> Document:
    """With the typed line blank, and more keys in the mapping of `beside`. No key of it moves."""
    source = document.source()
    texts = list(source.lines)
    below = takewhile(lambda key: key.indent >= beside.indent, _keys(source, beside.line, 1))
    end = max([typed.line, *(key.line for key in below)])
    texts[typed.line] = " " * (typed.indent - 2) + "- " * typed.starts_item
    if beside is typed and end == typed.line and lines:
        texts[end] = texts[end].ljust(typed.indent) + lines.pop().lstrip()
    texts[end + 1 : end + 1] = lines
    return replace(document, sources=(replace(source, text="\n".join(texts)),))


def _run_with(analysis: Analysis, keys: list[Key]) -> Run | None:
    places = {(analysis.document.path, key.line, key.indent) for key in keys}
    for run in analysis.runs:
        spans = (argument.key for argument in run.declaration.arguments.given.values())
        if any(span and (span.path, span.line, span.column) in places for span in spans):
            return run
    return None


def _siblings(source: Source, of: Key) -> Iterator[Key]:
    for direction in (1,) if of.starts_item else (-1, 1):
        for key in takewhile(lambda key: key.indent >= of.indent, _keys(source, of.line, direction)):
            if key.indent == of.indent and not (key.starts_item and direction > 0):
                yield key
            if key.indent == of.indent and key.starts_item:
                break


def _keys(source: Source, start: int, direction: int) -> Iterator[Key]:
    """Those above or below a line, nearest first, as far as its YAML document goes."""
    for line in range(start + direction, len(source.lines) if direction > 0 else -1, direction):
        if source.line(line).startswith("---"):
            return
        if found := re.match(INDENT + r"(?P<name>\w+) *:", source.line(line)):
            yield Key(line, len(found["indent"]), found["name"], "-" in found["indent"])
