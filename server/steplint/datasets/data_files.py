"""Which local files make up each split, by the conventions of `datasets`."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from glob import escape

from steplint.datasets.origins import DataOrigin, Explained
from steplint.model.files import Files
from steplint.model.paths import absolute, locate, working_folders

MAX_DATA_FILES = 100_000

# In the order that settles a tie.
FORMATS = {"parquet": "parquet", "arrow": "arrow", "jsonl": "json", "json": "json", "csv": "csv"}
FORMATS |= {"txt": "text", "tsv": "csv", "ndjson": "json"}
_COMPRESSIONS = frozenset({"gz", "bz2", "xz", "zst"})
_NOT_DATA = frozenset(
    (
        "README.md",
        "config.json",
        "dataset_info.json",
        "dataset_infos.json",
        "dummy_data.zip",
        "dataset_dict.json",
    )
)
_SPLIT_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
}
_BREAK = "[-._ 0-9]"


class Unresolved(Explained):
    """The files cannot be told."""


def patterns_by_split(data_files: object) -> dict[str, list[object]]:
    """Every form that `data_files=` and a dataset card allow."""
    if isinstance(data_files, list | tuple) and all(isinstance(item, Mapping) for item in data_files):
        data_files = {item.get("split"): item.get("path") for item in data_files}
    named = data_files if isinstance(data_files, Mapping) else {"train": data_files}
    patterns = {
        name: list(given) if isinstance(given, list | tuple) else [given] for name, given in named.items()
    }
    if not patterns or not all(isinstance(name, str) for name in patterns):
        raise Unresolved(DataOrigin.FILES_UNKNOWN())
    return patterns


def matching(patterns: Sequence[object], directory: str, files: Files) -> list[str]:
    """A file that two patterns match is loaded twice."""
    paths = [path for pattern in patterns for path in _matches(pattern, directory, files)]
    if not paths:
        named = ", ".join(map(str, patterns))
        raise Unresolved((DataOrigin.NO_DEEP_MATCH if "**" in named else DataOrigin.NO_MATCH)(named))
    return _within_limit(paths)


def _matches(pattern: object, directory: str, files: Files) -> Sequence[str]:
    if not isinstance(pattern, str):
        raise Unresolved(DataOrigin.FILES_UNKNOWN())
    if "://" in pattern:
        raise Unresolved(DataOrigin.REMOTE())
    if not any(special in pattern for special in "*?["):
        return [locate(pattern, directory, files)]
    for folder in working_folders(directory, files):
        # Unlike Python's glob, `datasets` minds the case on Windows too.
        paths = files.glob(absolute(pattern, escape(folder), files))
        named = [
            path for path in paths if fnmatchcase(os.path.basename(path), os.path.basename(pattern) or "*")
        ]
        if found := _data_among(named, pattern, folder, files):
            return found
    return ()


def _data_among(paths: Sequence[str], pattern: str, folder: str, files: Files) -> list[str]:
    def special_folders(path: str) -> int:
        return os.path.dirname(path).count(os.sep + "__")

    asked = special_folders(absolute(pattern, folder, files))
    unwanted = _NOT_DATA - {os.path.basename(pattern)}
    return [
        path
        for path in _within_limit(paths)
        if os.path.basename(path) not in unwanted and special_folders(path) == asked and files.is_file(path)
    ]


def _within_limit(paths: Sequence[str]) -> list[str]:
    if len(paths) > MAX_DATA_FILES:
        raise Unresolved(DataOrigin.TOO_MANY_FILES(MAX_DATA_FILES))
    return list(paths)


def files_in(folder: str, files: Files) -> list[str]:
    return _data_among(files.glob(os.path.join(escape(folder), "**")), "**", folder, files)


def splits_in(folder: str, files: Files) -> dict[str, list[str]]:
    """Splits by the names of shards, else of folders, else of files; else all is `train`."""
    return files.cached(("splits", folder), lambda: _splits_in(folder, files))


def _splits_in(folder: str, files: Files) -> dict[str, list[str]]:
    paths = {path[len(folder) + 1 :].replace(os.sep, "/"): path for path in files_in(folder, files)}
    if not paths:
        raise Unresolved(DataOrigin.EMPTY_FOLDER(os.path.basename(folder)))
    splits: dict[str, list[str]] = {}
    for relative, path in paths.items():
        if shard := re.fullmatch(r"data/([^/]*)-\d{5}-of-\d{5}[^/]*\.[^/]*", relative):
            splits.setdefault(shard.group(1), []).append(path)
    for layout in (_folder_patterns, _file_patterns):
        splits = splits or {
            split: found
            for split, words in _SPLIT_WORDS.items()
            # A file that fits two of a split's patterns is loaded twice.
            if (
                found := [
                    paths[name] for each in layout(words) for name in filter(re.compile(each).search, paths)
                ]
            )
        }
    return splits or {"train": list(paths.values())}


def _folder_patterns(words: str) -> list[str]:
    starts, ends = ("(?:^|/)", _BREAK), ("/", f"{_BREAK}[^/]*/")
    return [start + word + end for word in words.split("|") for start in starts for end in ends]


def _file_patterns(words: str) -> list[str]:
    return [f"{start}{word}{_BREAK}[^/]*$" for word in words.split("|") for start in ("(?:^|/)", _BREAK)]


def extension(path: str) -> str:
    """`jsonl` for `a.jsonl.gz`."""
    suffixes = os.path.basename(path).lower().split(".")[1:]
    return next((suffix for suffix in reversed(suffixes) if suffix not in _COMPRESSIONS), "")


def commonest_extension(paths: Sequence[str]) -> str:
    """What decides the format of a folder's files."""
    counts = Counter(map(extension, paths))
    best = max(FORMATS, key=counts.__getitem__)
    # Beside images, sounds and the like, a table only describes them.
    others = [count for name, count in counts.items() if name not in (*FORMATS, "", "py")]
    described = any(os.path.basename(path).startswith("metadata.") for path in paths)
    if not counts[best] or (others and (described or max(others) >= counts[best])):
        raise Unresolved(DataOrigin.MIXED_FILES())
    return best
