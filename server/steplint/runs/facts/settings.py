"""`[tool.steplint]` and editor settings."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from steplint.model.files import Files
from steplint.model.finding import Finding, Severity
from steplint.model.origin import Origin
from steplint.model.paths import folders_up
from steplint.model.settings import Settings
from steplint.runs.facts.supplied import FACTS, InvalidFactError, known_name, read_fact
from steplint.runs.origins import RunOrigin
from steplint.syntax.config.toml_parser import parse_toml
from steplint.syntax.config.tree import Constant, Node, Table
from steplint.syntax.metadata import source_at
from steplint.text.source import Source
from steplint.text.span import Span

SETTINGS_FILE = "pyproject.toml"

_NAMES = (*FACTS, "select", "ignore", "exclude", "python")


def read_settings(table: Mapping[str, object], origin: Origin) -> tuple[Settings, list[str]]:
    """The settings in a table, and a message for each entry that was left out."""
    settings, errors = _read_table(((key, value, None) for key, value in table.items()), origin)
    return settings, [f"{origin}: {message}" for message, _ in errors]


def find_settings_file(folder: str, files: Files) -> str | None:
    """The nearest pyproject.toml that speaks of steplint."""
    paths = (os.path.join(parent, SETTINGS_FILE) for parent in folders_up(folder))
    return next((path for path in paths if files.is_file(path) and read_settings_file(path, files)), None)


def read_settings_file(path: str, files: Files) -> tuple[Settings, list[Finding]] | None:
    """None if it has no `[tool.steplint]`."""

    def read() -> tuple[Settings, list[Finding]] | None:
        source = source_at(path, files)
        return _read_source(source) if source and "steplint" in source.text else None

    return files.cached(("settings in", path), read)


def _read_source(source: Source) -> tuple[Settings, list[Finding]] | None:
    tree = parse_toml(source.text)
    table = _child(_child(tree.parts[0].root, "tool"), "steplint")
    if not isinstance(table, Table):
        if not (header := re.search(r"""\btool\s*\.\s*["']?steplint\b""", source.text)):
            return None
        cause = tree.faults[0].why if tree.faults else "it is not a table"
        return Settings(), [_invalid(f"[tool.steplint] is not used: {cause}", source.span(*header.span()))]
    entries = (
        (key.text, value.value if isinstance(value, Constant) else {}, source.span(key.start, key.end))
        for key, value in table.entries
    )
    settings, errors = _read_table(entries, RunOrigin.SETTINGS_FILE())
    if settings.python:
        python = os.path.join(os.path.dirname(source.path), os.path.expanduser(settings.python))
        settings = replace(settings, python=os.path.normpath(python))
    return settings, [_invalid(message, span) for message, span in errors if span]


def _child(node: Node | None, name: str) -> Node | None:
    entries = node.entries if isinstance(node, Table) else ()
    return next((value for key, value in entries if key.text == name), None)


def _read_table(
    entries: Iterable[tuple[str, object, Span | None]], origin: Origin
) -> tuple[Settings, list[tuple[str, Span | None]]]:
    settings, errors = Settings(), []
    for key, written, span in entries:
        if written is None or written == "":
            continue
        try:
            entry = _read_entry(known_name(key, _NAMES), written, origin, span)
        except InvalidFactError as error:
            errors.append((str(error), span))
        else:
            settings = replace(entry.over(settings), facts=settings.facts.beside(entry.facts))
    return settings, errors


def _read_entry(name: str, written: object, origin: Origin, span: Span | None) -> Settings:
    match name:
        case "select":
            return Settings(select=_names(name, written))
        case "ignore":
            return Settings(ignore=_names(name, written))
        case "exclude":
            return Settings(exclude=_names(name, written))
        case "python" if isinstance(written, str):
            return Settings(python=written)
        case "python":
            raise InvalidFactError('python must be a path, as in python = ".venv/bin/python".')
    return Settings(read_fact(name, written, origin, span))


def _names(name: str, written: object) -> tuple[str, ...]:
    if isinstance(written, list | tuple) and all(isinstance(item, str) for item in written):
        return tuple(written)
    example = written if isinstance(written, str) else "…"
    raise InvalidFactError(f'{name} must be a list, as in {name} = ["{example}"].')


def _invalid(message: str, span: Span) -> Finding:
    return Finding("invalid-setting", Severity.WARNING, message, span)
