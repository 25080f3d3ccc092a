"""What a project's lock files and requirement files say about one library."""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatch

from steplint.environment.requirements import Requirement, parse_requirement
from steplint.model.files import Files
from steplint.model.paths import project_folders
from steplint.syntax.metadata import entry, source_at
from steplint.text.source import Source

MAX_INCLUDED_FILES = 50

_Stated = Iterator[tuple[str, int]]  # a requirement in pip's form, and its offset in the file


def declared_requirements(library: str, directory: str, files: Files) -> list[Requirement]:
    """Those of the nearest folder that has any, the most binding first."""
    for folder in project_folders(directory, files):
        found = [
            requirement
            for source, read in _sources(folder, files)
            for requirement in _requirements(library, source, read)
        ]
        if found:
            return found
    return []


def script_requirements(library: str, source: Source) -> list[Requirement]:
    """Those of a script's inline metadata, between `# /// script` and `# ///`."""
    return list(_requirements(library, source, _inline_metadata)) if "# /// script" in source.text else []


def _requirements(library: str, source: Source, read: "_Reader") -> Iterator[Requirement]:
    name = re.sub("[-_.]", "[-_.]", library)
    if library.rpartition("-")[2][-7:] not in source.text.lower():
        return
    for text, offset in read(source, name):
        span = source.span(offset, offset)
        if requirement := parse_requirement(library, text, os.path.basename(source.path), span):
            yield requirement


def _sources(folder: str, files: Files) -> Iterator[tuple[Source, "_Reader"]]:
    names = files.entries(folder)
    if "requirements" in names:
        names += tuple(f"requirements/{name}" for name in files.entries(os.path.join(folder, "requirements")))
    likely = [name for name in names if name.lower().startswith(_STARTS) or "requirements" in name.lower()]
    pending = [
        (os.path.normpath(os.path.join(folder, name)), read)
        for pattern, read in _READERS
        for name in likely
        if fnmatch(name.lower(), pattern)
    ]
    seen: set[str] = set()
    while pending and len(seen) < MAX_INCLUDED_FILES:
        path, read = pending.pop(0)
        if path not in seen and (source := source_at(path, files)):
            seen.add(path)
            yield source, read
            if read is _pip_lines or read is _conda:
                pending[:0] = [(included, _pip_lines) for included in _includes(source)]


def _includes(source: Source) -> list[str]:
    names = re.findall(r"(?m)^[ \t]*(?:- )?(?:-[rc] *|--(?:requirement|constraint)[ =]+)(\S+)", source.text)
    return [os.path.normpath(os.path.join(os.path.dirname(source.path), name)) for name in names]


def _lines_naming(source: Source, name: str) -> _Stated:
    """Without their comments."""
    offset = 0
    mention = re.compile(f"{name}|factory|swift", re.IGNORECASE)
    for line in source.text.splitlines(keepends=True):
        if mention.search(line):
            yield re.split(r"(?:^|\s)#", line[:5000], maxsplit=1)[0].strip(), offset
        offset += len(line)


def _pip_lines(source: Source, name: str) -> _Stated:
    return _lines_naming(source, name)


def _setup_cfg(source: Source, name: str) -> _Stated:
    for line, offset in _lines_naming(source, name):
        yield re.sub(r"^[\w-]+\s*=\s*(?=[a-zA-Z])", "", line), offset


def _quoted(source: Source, name: str) -> _Stated:
    """Every string, wherever it stands: only a requirement has a name with an operator behind it."""
    for line, offset in _lines_naming(source, name):
        for _, text in re.findall(r"""(["'])(.*?)\1""", line):
            yield text, offset


def _inline_metadata(source: Source, name: str) -> _Stated:
    block = re.search(r"(?m)^# /// script\r?\n((?:#.*\n)+?)# ///", source.text)
    for found in re.finditer(r"""(["'])(.*?)\1""", block.group(1)) if block else ():
        yield found.group(2), (block.start(1) if block else 0) + found.start()


def _conda(source: Source, name: str) -> _Stated:
    for line, offset in _lines_naming(source, name):
        text = re.sub(r"^[\w-]+::", "", line.removeprefix("-").strip(" \t'\""))
        # Conda's single `=` fixes only the parts that are written.
        if fuzzy := re.fullmatch(rf"({name})[= ](\d+(?:\.\d+)*)(?:\.?\*)?(?:[= ]\S+)?", text):
            text = f"{fuzzy.group(1)}=={fuzzy.group(2)}" + ("" if fuzzy.group(2).count(".") > 1 else ".*")
        yield text, offset


def _toml(source: Source, name: str) -> _Stated:
    """Lists of requirements, and the tables of Poetry, Pipenv and Pixi that are keyed by name."""
    yield from _quoted(source, name)
    for line, offset in _lines_naming(source, name):
        key = re.match(rf"""(?i)["']?({name})["']?\s*=\s*(?:\{{.*?version\s*=\s*)?["']([^"']+)""", line)
        if key and _table_at(source, offset).endswith(("dependencies", "packages")):
            yield key.group(1) + ",".join(map(_poetry_clause, key.group(2).split("|")[-1].split(","))), offset


def _table_at(source: Source, offset: int) -> str:
    start = source.text.rfind("\n[", 0, offset) + 1
    return source.text[start:offset].partition("]")[0].strip()


def _poetry_clause(clause: str) -> str:
    found = re.fullmatch(r"([\^~]?)\s*(\d{1,4})(?:\.(\d{1,4}))?([\w.*]*)", clause.strip())
    if not found:
        return clause
    operator, major, minor, _ = found.groups()
    version = found.group().lstrip("^~ ")
    if not operator:
        return f"=={version}"
    fixes_minor = minor is not None and (operator == "~" or major == "0")
    return f">={version},<{major}.{int(minor) + 1}" if fixes_minor else f">={version},<{int(major) + 1}"


def _toml_lock(source: Source, name: str) -> _Stated:
    """These are written by programs, in one layout, and are too big to parse at every start."""
    for found in re.finditer(rf'\nname = "({name})"\r?\nversion = "([^"\n]+)"', source.text):
        yield f"{found.group(1)}=={found.group(2)}", found.start(1)


def _pipfile_lock(source: Source, name: str) -> _Stated:
    import json

    try:
        lock = json.loads(source.text)
    except (ValueError, RecursionError):
        return
    for found in re.finditer(rf'"({name})"\s*:\s*\{{', source.text):
        version = entry(lock, "default", found.group(1), "version") or entry(
            lock, "develop", found.group(1), "version"
        )
        yield f"{found.group(1)}{version}", found.start()


_Reader = Callable[[Source, str], _Stated]
_READERS: tuple[tuple[str, _Reader], ...] = (
    ("uv.lock", _toml_lock),
    ("poetry.lock", _toml_lock),
    ("pdm.lock", _toml_lock),
    ("pylock*.toml", _toml_lock),
    ("pipfile.lock", _pipfile_lock),
    ("requirements.txt", _pip_lines),
    ("pyproject.toml", _toml),
    ("pipfile", _toml),
    ("pixi.toml", _toml),
    ("setup.cfg", _setup_cfg),
    ("setup.py", _quoted),
    ("environment*.y*ml", _conda),
    ("*requirements*.txt", _pip_lines),
    ("requirements*.in", _pip_lines),
)
_STARTS = tuple(pattern.partition("*")[0] for pattern, _ in _READERS if pattern[0] != "*")
