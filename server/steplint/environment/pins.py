"""What a project's lock files and requirement files say about one library."""

import ast
import configparser
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from typing import Any

from steplint.environment.requirements import Requirement, mentions, parse_requirement
from steplint.model.files import Files, Unreadable
from steplint.model.manifest import Library
from steplint.model.paths import project_folders
from steplint.syntax.metadata import entry, source_at
from steplint.text.source import Source

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_INCLUDED_FILES = 50

_USUAL_PYTHON = "3.12"
_LINUX = {
    "sys_platform": "linux",
    "platform_system": "Linux",
    "os_name": "posix",
    "platform_machine": "x86_64",
}

# From a file's text, each requirement in pip's form with a piece of the text that shows its place.
_Stated = Iterator[tuple[str, str]]
_Reader = Callable[[str, Library], _Stated]

# Where a TOML file lists what its project always needs, and what only some installations have.
_REQUIRED = """project.dependencies dependencies packages pypi-dependencies tool.poetry.dependencies
tool.pixi.dependencies tool.pixi.pypi-dependencies tool.uv.constraint-dependencies"""
_OPTIONAL = """project.optional-dependencies.* dependency-groups.* dev-packages feature.*.dependencies
feature.*.pypi-dependencies tool.pixi.feature.*.dependencies tool.poetry.group.*.dependencies"""


def declared_requirements(library: Library, directory: str, files: Files) -> list[Requirement]:
    """Those of the nearest folder that has any, the most binding first."""
    for folder in project_folders(directory, files):
        by_file = (list(requirements_in(library, *file)) for file in _sources(folder, files))
        if found := [each for stated in by_file for each in _likeliest_fork(stated, folder, files)]:
            return found
    return []


def _likeliest_fork(stated: list[Requirement], folder: str, files: Files) -> list[Requirement]:
    """One file may pin a release for each Python or platform. Most training is on Linux."""
    if len({each.pin for each in stated if each.pin}) < 2:
        return stated
    chosen = source_at(os.path.join(folder, ".python-version"), files)
    python = found[0] if chosen and (found := re.search(r"3\.\d+", chosen.text)) else _USUAL_PYTHON
    machine = {**_LINUX, "python_version": python, "python_full_version": f"{python}.9"}

    def fit(fork: Requirement) -> tuple[bool, tuple[int, ...]]:
        with suppress(ValueError, KeyError):
            return not fork.marker or fork.marker.evaluate(machine), fork.pin or ()
        return False, ()

    return [max((each for each in stated if each.pin), key=fit)._replace(certain=False)]


def requirements_in(library: Library, source: Source, read: _Reader) -> Iterator[Requirement]:
    """A file that its own tool would refuse says nothing."""
    with suppress(ValueError, SyntaxError, RecursionError, configparser.Error):
        for text, written in read(source.text, library) if mentions(library, source.text) else ():
            if found := parse_requirement(library, text, os.path.basename(source.path), None):
                offset = max(source.text.find(written), 0)
                yield found._replace(span=source.span(offset, offset))


def unreadable_requirements(directory: str, files: Files) -> Iterator[Unreadable]:
    """Such as the UTF-16 that PowerShell makes of `pip freeze > requirements.txt`."""
    for folder in project_folders(directory, files):
        for path, _ in _listed_files(folder, files):
            if files.is_file(path) and isinstance(document := files.read(path), Unreadable):
                yield document


def _listed_files(folder: str, files: Files) -> list[tuple[str, _Reader]]:
    names = [name for name in files.entries(folder) if name.lower().endswith(_SUFFIXES)]
    names += (f"requirements/{name}" for name in files.entries(os.path.join(folder, "requirements")))
    return [
        (os.path.normpath(os.path.join(folder, name)), read)
        for pattern, read in _READERS.items()
        for name in names
        if fnmatch(name.lower(), pattern)
    ]


def _sources(folder: str, files: Files) -> Iterator[tuple[Source, _Reader]]:
    pending = _listed_files(folder, files)
    seen: set[str] = set()
    while pending and len(seen) < MAX_INCLUDED_FILES:
        path, read = pending.pop(0)
        if path not in seen and (source := source_at(path, files)):
            seen.add(path)
            yield source, read
            if read is _lines:
                pending[:0] = [(included, _lines) for included in _includes(source)]


def _includes(source: Source) -> list[str]:
    names = re.findall(r"(?m)^[ \t]*(?:- )?(?:-[rc] *|--(?:requirement|constraint)[ =]+)(\S+)", source.text)
    return [os.path.normpath(os.path.join(os.path.dirname(source.path), name)) for name in names]


def _lines(text: str, library: Library) -> _Stated:
    """pip's and conda's lists, less comments and options."""
    for line in text.splitlines():
        stated = re.split(r"(?:^|\s)#| --|\\$", line, maxsplit=1)[0].strip().removeprefix("- ").strip()
        stated = (stated[1:-1] if stated.startswith(("'", '"')) else stated).rpartition("::")[2]
        # Conda's single `=` fixes only the parts that are written.
        if conda := re.fullmatch(r"([\w.-]+)(?:=| +)(\d+(?:\.\d+)*)(?:\.?\*)?(?:[= ].*)?", stated):
            stated = f"{conda[1]}=={conda[2]}" + ("" if conda[2].count(".") > 1 else ".*")
        yield stated, line


def _setup_cfg(text: str, library: Library) -> _Stated:
    parser = configparser.ConfigParser({"install_requires": ""}, interpolation=None)
    parser.read_string(text)
    extras = parser["options.extras_require"].values() if "options.extras_require" in parser else ()
    return _lines("\n".join([parser.get("options", "install_requires", fallback=""), *extras]), library)


def _setup_py(text: str, library: Library) -> _Stated:
    constants = (node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    return ((each, each) for each in constants if isinstance(each, str))


def inline_metadata(text: str, library: Library) -> _Stated:
    block = re.search(r"(?m)^# /// script\r?\n((?:#.*\n)+?)# ///", text)
    return _toml(re.sub("(?m)^# ?", "", block[1]) if block else "", library)


def _toml(text: str, library: Library) -> _Stated:
    """An extra or a group counts only where the project's own list leaves the release open."""
    document = tomllib.loads(text)
    for paths in (_REQUIRED, _OPTIONAL):
        stated = [each for path in paths.split() for each in _listed(document, path.split("."))]
        if any(parse_requirement(library, requirement, "", None) for requirement, _ in stated):
            return iter(stated)
    return iter(())


def _listed(tree: Any, path: list[str]) -> _Stated:
    """From a list of requirements, or a table by name as Poetry, Pipenv and Pixi have."""
    if isinstance(tree, list) and not path:
        yield from ((each, each) for each in tree if isinstance(each, str))
    for name, value in tree.items() if isinstance(tree, dict) else ():
        if path and path[0] in ("*", name):
            yield from _listed(value, path[1:])
        elif not path and isinstance(version := entry(value, "version") or value, str):
            yield name + ",".join(map(_poetry_clause, version.split("|")[-1].split(","))), f"{name} ="


def _poetry_clause(clause: str) -> str:
    found = re.fullmatch(r"([\^~]?)\s*((\d{1,4})(?:\.(\d{1,4}))?[\w.*]*)", clause.strip())
    if not found or not found[1]:
        return f"=={found[2]}" if found else clause
    operator, version, major, minor = found.groups()
    fixes_minor = minor is not None and (operator == "~" or major == "0")
    return f">={version},<{major}.{int(minor) + 1}" if fixes_minor else f">={version},<{int(major) + 1}"


def _toml_lock(text: str, library: Library) -> _Stated:
    """A lock file takes a second to parse, so only the library's own tables are."""
    name = f'\nname = "{library.name}"'
    tables = [table for table in re.split(r"(?m)^\[\[packages?\]\]", text)[1:] if name in table]
    for table in tables:
        locked = tomllib.loads(table)
        marker = locked.get("resolution-markers") or locked.get("markers") or locked.get("marker")
        marker = " or ".join(map(str, marker)) if isinstance(marker, list) else marker
        condition = f"; {marker}" if len(tables) > 1 and isinstance(marker, str) else ""
        yield f"{locked.get('name')}=={locked.get('version')}{condition}", table.lstrip()


def _addresses(text: str, library: Library) -> _Stated:
    """Pixi and conda-lock name each package's file. What else they list is what those packages allow."""
    return ((each, each) for each in re.findall(r"(?m)^[ -]*(?:conda|pypi|url): (\S+)", text))


def _pipfile_lock(text: str, library: Library) -> _Stated:
    lock = json.loads(text)
    for group in ("default", "develop"):
        yield f"{library.name}{entry(lock, group, library.name, 'version')}", f'"{library.name}"'


_READERS: dict[str, _Reader] = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml"), _toml_lock),
    "pipfile.lock": _pipfile_lock,
    **dict.fromkeys(("pixi.lock", "conda-lock.y*ml"), _addresses),
    "requirements.txt": _lines,
    **dict.fromkeys(("pyproject.toml", "pipfile", "pixi.toml"), _toml),
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    **dict.fromkeys(("environment*.y*ml", "env.y*ml", "conda*", "spec-file.txt", "package-list.txt"), _lines),
    **dict.fromkeys(("*requirements*.txt", "requirements*.in"), _lines),
}
_SUFFIXES = (".lock", ".toml", ".txt", ".in", "pipfile", "setup.cfg", "setup.py", ".yml", ".yaml")
