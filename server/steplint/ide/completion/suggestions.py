"""Nested keys and open choices, as `scripts/generate_suggestions.py` read them from the newest releases."""

import os
from functools import cache

from steplint.ide.vocabulary import Term, terms
from steplint.model.files import Files
from steplint.model.run import Run
from steplint.model.settings import Settings
from steplint.rules.support.accepted import class_parameters

TABLES = os.path.join(os.path.dirname(__file__), "suggestion_data")


def suggested(run: Run, settings: Settings, files: Files, parent: str = "") -> dict[str, Term]:
    """The run's arguments, or the keys below one of them."""
    known = terms(run, settings, files)
    found = {} if parent else known
    for row in (row for library in run.facts.versions for row in _table(library)):
        above, _, name = row.name.rpartition(".")
        if above == parent and (parent or name) in known:
            term = found.get(name, row._replace(name=name, choices=()))
            more = (each for choice in row.choices for each in _expanded(choice, run, settings, files))
            found[name] = term._replace(choices=tuple(dict.fromkeys((*term.choices, *more))))
    return found


def _expanded(choice: str, run: Run, settings: Settings, files: Files) -> tuple[str, ...]:
    if not choice.startswith("@"):
        return (choice,)
    parameter = (class_parameters("transformers.TrainingArguments", run, settings, files) or {}).get(
        choice[1:]
    )
    return parameter.choices if parameter else ()


@cache
def _table(library: str) -> list[Term]:
    try:
        with open(os.path.join(TABLES, f"{library}.tsv"), encoding="utf-8") as file:
            rows = [line.rstrip("\n").split("\t") for line in file]
    except FileNotFoundError:
        return []
    return [
        Term(name, kind, default or None, tuple(choices.split())) for name, kind, default, choices in rows
    ]
