"""Completes argument names and choices in YAML recipes and launch commands."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from steplint.ide.completion.recipes import INDENT, Context, Key, context_of
from steplint.ide.completion.suggestions import suggested
from steplint.ide.glossary import MEANINGS
from steplint.ide.markup import paragraphs
from steplint.ide.vocabulary import Term
from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.text.source import Document, Edit, Language, Source
from steplint.text.span import Span

# Each matches the line up to the cursor, and `word` is what has been typed of the name or value.
_YAML_NAME = INDENT + r"(?P<word>[A-Za-z_]\w*|)"
_YAML_VALUE = INDENT + r"""(?P<name>\w+): +(?P<quote>["']?)(?P<word>[\w.-]*)"""
_FLAG_NAME = r"(?:^|\s)(?P<word>-|--[\w-]*)$"
_FLAG_VALUE = r"""(?:^|\s)(?:--(?P<name>[\w-]+)(?:=|\s+)|(?P<key>\w+)=)["']?(?P<word>\w[\w.-]*|)$"""
_OVERRIDE_NAME = r"(?:^|\s)(?P<word>[A-Za-z_]\w*|)$"

# What a YAML reader would take for something other than text.
_NEEDS_QUOTES = frozenset(("no", "yes", "on", "off", "true", "false", "null"))


class Completion(NamedTuple):
    label: str
    edit: Edit
    is_value: bool
    detail: str = ""
    documentation: str = ""  # Markdown
    common: bool = False  # goes first in the list
    deprecated: bool = False


def completions(
    analysis: Analysis, cursor: Span, files: Files, analyse_as: Callable[[Document], Analysis]
) -> list[Completion]:
    """`analyse_as` analyses another text for the file, for when the half-typed line hides the run."""
    source = analysis.document.source(cursor.cell)
    before = source.line(cursor.line)[: cursor.column]
    if source.language is Language.YAML:
        found = re.fullmatch(_YAML_VALUE, before) or re.fullmatch(_YAML_NAME, before)
        if not found:
            return []
        typed = Key(
            cursor.line, len(found["indent"]), found.groupdict().get("name", ""), "-" in found["indent"]
        )
        if not (context := context_of(analysis, typed, analyse_as)):
            return []
        known = suggested(context.run, analysis.settings, files, context.parent)
        return list(_in_recipe(context, known, source, cursor, found))
    run = next((run for run in analysis.runs if _in_command(run, source, cursor)), None)
    if not run or re.search(r"(?:^|\s)#", before):
        return []
    return list(_in_flags(run, suggested(run, analysis.settings, files), source, cursor))


def _in_recipe(
    context: Context, known: dict[str, Term], source: Source, cursor: Span, typed: re.Match[str]
) -> Iterator[Completion]:
    word, rest = _word(source, cursor, typed)
    if "name" in typed.groupdict():
        term = known.get(typed["name"], Term(""))
        for choice in _choices(term):
            quoted = choice.lower() in _NEEDS_QUOTES and bool(term.choices) and not typed["quote"]
            yield _value(term, choice, Edit(word, f'"{choice}"' if quoted else choice))
    else:
        ending = "" if rest.lstrip().startswith(":") else ": "
        for name, term in known.items():
            if name not in context.given and not name.startswith("_"):
                yield _name(term, name, Edit(word, name + ending))


def _in_command(run: Run, source: Source, cursor: Span) -> bool:
    """After the program's name, where flags are the Trainer's: not the launcher's, nor a script's own."""
    launch = run.declaration.launch
    if not launch or (launch.span.path, launch.span.cell) != (cursor.path, cursor.cell):
        return False
    own_flags = launch.script and run.declaration.class_name and not run.declaration.reads_flags
    if own_flags or cursor.start < launch.span.start:
        return False
    if cursor.start > launch.span.end:
        between = cursor._replace(line=launch.span.end_line, column=launch.span.end_column)
        return re.fullmatch(r"(?:[ \t]|\\\r?\n)*", source.slice(between)) is not None
    return not launch.words or cursor.start >= launch.words[0].span.start


def _in_flags(run: Run, known: dict[str, Term], source: Source, cursor: Span) -> Iterator[Completion]:
    before = source.line(cursor.line)[: cursor.column]
    if typed := re.search(_FLAG_VALUE, before):
        term = known.get((typed["name"] or typed["key"]).replace("-", "_"), Term(""))
        word, _ = _word(source, cursor, typed)
        yield from (_value(term, choice, Edit(word, choice)) for choice in _choices(term))
    elif typed := re.search(_FLAG_NAME, before) or re.search(_OVERRIDE_NAME, before):
        word, rest = _word(source, cursor, typed)
        # OmegaConf reads `name=value` after a recipe.
        overrides = run.declaration.loader == "omegaconf" and not typed["word"].startswith("-")
        if overrides or not typed["word"][:1].isidentifier():
            for term in _unused(run, known, cursor):
                label = term.name if overrides else f"--{term.name}"
                joint = "=" if overrides else " "
                ending = "" if rest.startswith((joint, "=")) else joint
                yield _name(term, label, Edit(word, label + ending))


def _word(source: Source, cursor: Span, typed: re.Match[str]) -> tuple[Span, str]:
    """The whole word that the cursor is in, and what follows it on the line."""
    after = source.line(cursor.line)[cursor.column :]
    rest = re.sub(r"^[\w.-]*", "", after)
    end = cursor.column + len(after) - len(rest)
    return cursor._replace(column=typed.start("word"), end_column=end), rest


def _unused(run: Run, known: dict[str, Term], cursor: Span) -> Iterator[Term]:
    """All but the names that this file already gives elsewhere."""
    for name, term in known.items():
        key = given.key if (given := run.declaration.arguments.given.get(name)) else None
        elsewhere = key and key.path == cursor.path and not key.covers(cursor)
        if not elsewhere and not name.startswith("_"):
            yield term


def _choices(term: Term) -> tuple[str, ...]:
    return term.choices or (("true", "false") if re.search(r"\bbool\b", term.type) else ())


def _name(term: Term, label: str, edit: Edit) -> Completion:
    detail = " = ".join(filter(None, (term.type, term.default)))
    documentation = paragraphs(term.summary(), term.reference())
    common = term.name in MEANINGS or bool(term.meaning)
    return Completion(label, edit, False, detail, documentation, common, term.deprecated)


def _value(term: Term, choice: str, edit: Edit) -> Completion:
    is_default = (term.default or "").strip("'\"").lower() == choice.lower()
    return Completion(choice, edit, True, "default" * is_default, paragraphs(term.meaning, term.reference()))
