"""`[tool.steplint]` and editor settings."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

from steplint.model.files import Files
from steplint.model.finding import Finding, Severity
from steplint.model.settings import Settings
from steplint.runs.facts.supplied import FACTS, InvalidFactError, known_name, read_fact
from steplint.text.source import Document, Source
from steplint.text.span import Span

SETTINGS_FILE = "pyproject.toml"

_NAMES = (*FACTS, "select", "ignore", "exclude", "python")


def read_settings(table: Mapping[str, object], origin: str) -> tuple[Settings, list[str]]:
    """The settings in a table, and a complaint for each entry that was left out."""
    settings, complaints = _read_table(table, origin, {})
    return settings, [f"{origin}: {complaint}" for complaint in complaints.values()]


def find_settings_file(folder: str, files: Files) -> str | None:
    """The nearest pyproject.toml that speaks of steplint."""
    for parent in folders_up(folder):
        path = os.path.join(parent, SETTINGS_FILE)
        if files.is_file(path):
            document = files.read(path)
            if isinstance(document, Document) and _table_start(document.source()) is not None:
                return path
    return None


def read_settings_file(document: Document) -> tuple[Settings, list[Finding]]:
    source = document.source()
    start = _table_start(source)
    if start is None:
        return Settings(), []
    header = Span(source.path, None, start, 0, start, len(source.line(start)))
    try:
        table = _steplint_table(source.text)
    except (ValueError, RecursionError) as error:
        return Settings(), [_invalid(f"[tool.steplint] is not used: {error}", header)]
    spans = {key: _key_span(source, start, key) or header for key in table}
    settings, complaints = _read_table(table, "[tool.steplint]", spans)
    if settings.python:
        python = os.path.join(os.path.dirname(source.path), os.path.expanduser(settings.python))
        settings = replace(settings, python=os.path.normpath(python))
    return settings, [_invalid(complaint, spans[key]) for key, complaint in complaints.items()]


def folders_up(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _read_table(
    table: Mapping[str, object], origin: str, spans: Mapping[str, Span]
) -> tuple[Settings, dict[str, str]]:
    settings, complaints = Settings(), {}
    for key, written in table.items():
        if written is None or written == "":
            continue
        try:
            entry = _read_entry(known_name(key, _NAMES), written, origin, spans.get(key))
        except InvalidFactError as error:
            complaints[key] = str(error)
        else:
            settings = replace(entry.over(settings), facts=settings.facts.beside(entry.facts))
    return settings, complaints


def _read_entry(name: str, written: object, origin: str, span: Span | None) -> Settings:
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


def _table_start(source: Source) -> int | None:
    if "steplint" not in source.text:
        return None
    header = r"""\[+\s*tool\s*\.\s*["']?steplint\b"""
    inline = r"(tool\.)?steplint(\.[\w-]+\s*=|\s*=\s*\{)"
    found = re.search(rf"^[ \t]*({header}|{inline})", source.text, re.MULTILINE)
    return source.position(found.start()).line if found else None


def _steplint_table(text: str) -> dict[str, object]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    tools = tomllib.loads(text).get("tool", {})
    table = tools.get("steplint", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise ValueError("it is not a table")
    return table


def _key_span(source: Source, start: int, key: str) -> Span | None:
    """TOML parsers keep no positions, so look for the key from the table's first line on."""
    entry = re.compile(rf"""(?<![\w-])({re.escape(key)})["']?\s*[=.\]]""")
    for number, line in enumerate(source.lines[start:], start):
        if found := entry.search(line.partition("#")[0]):
            return Span(source.path, None, number, found.start(1), number, found.end(1))
    return None


def _invalid(message: str, span: Span) -> Finding:
    return Finding("invalid-setting", Severity.WARNING, message, span)
