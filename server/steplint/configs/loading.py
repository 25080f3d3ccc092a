"""YAML, JSON and TOML files as arguments, each value with its place."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from steplint.configs.interpolation import holding as holding
from steplint.configs.interpolation import interpolated, plain
from steplint.configs.origins import ConfigOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.files import Files, Unreadable
from steplint.model.value import Value, exact, unknown
from steplint.syntax.config.json_parser import parse_json
from steplint.syntax.config.tree import (
    MAX_CHARACTERS,
    Alias,
    Broken,
    Constant,
    Items,
    Node,
    Scalar,
    Table,
    Tree,
)
from steplint.text.source import Source
from steplint.text.span import Span

MAX_CACHED_FILES = 32
MAX_CACHED_SMALL_FILES = 256  # one Hydra composition may read 200, and a sweep composes many times
MAX_SMALL_FILE = 4_000  # characters

_PLACEHOLDER = re.compile(r"\$\{|\{\{|^\$[A-Z_]+$|^\?\?\?$")


def load_config(path: str, files: Files, loader: str = "pyyaml") -> Argument:
    """A whole file as `loader` reads it: pyyaml, omegaconf (with `${...}` resolved), json or toml."""
    root = read_config(path, files, loader)
    return interpolated(root) if loader == "omegaconf" else root


def read_config(path: str, files: Files, loader: str) -> Argument:
    """Leaves OmegaConf's `${...}` as text, so that other configs can be merged in first."""
    document, name = files.read(path), os.path.basename(path)
    if isinstance(document, Unreadable):
        return Argument("", unknown(ConfigOrigin.UNREADABLE(name, document.cause)), _syntax(loader))
    roots = config_roots(document.source(), loader)
    if len(roots) > 1:
        why = ConfigOrigin.SEVERAL_DOCUMENTS(name, len(roots))
        return Argument("", unknown(why, roots[1].text), _syntax(loader))
    return roots[0]


def config_roots(source: Source, loader: str) -> tuple[Argument, ...]:
    """One for each document of the file."""
    return (_small_roots if len(source.text) < MAX_SMALL_FILE else _large_roots)(source, loader)


def _roots(source: Source, loader: str) -> tuple[Argument, ...]:
    reader = _Reader(source, loader)
    return tuple(reader.argument("", None, part.root) for part in config_tree(source, loader).parts)


_small_roots, _large_roots = lru_cache(MAX_CACHED_SMALL_FILES)(_roots), lru_cache(MAX_CACHED_FILES)(_roots)


def listed_mappings(source: Source, root: Node) -> Iterator[Argument]:
    """The mappings that are items of a YAML document's lists, as PyYAML reads them."""
    if isinstance(root, Items):
        for item in root.items:
            if isinstance(item, Table):
                yield _Reader(source, "pyyaml").argument("", None, item)
            yield from listed_mappings(source, item)
    elif isinstance(root, Table):
        for _, value in root.entries:
            yield from listed_mappings(source, value) if value else ()


def config_tree(source: Source, loader: str) -> Tree:
    return _parse(source.text, loader if loader in ("json", "toml") else "yaml")


@lru_cache(maxsize=MAX_CACHED_FILES)
def _parse(text: str, language: str) -> Tree:
    """PyYAML and tomllib are imported at their first use: they would slow the start for every script."""
    if len(text) > MAX_CHARACTERS:
        return Tree.refused(text, f"it is longer than {MAX_CHARACTERS:,} characters")
    if language == "json":
        return parse_json(text)
    if language == "toml":
        from steplint.syntax.config.toml_parser import parse_toml

        return parse_toml(text)
    from steplint.syntax.config.yaml_parser import parse_yaml

    return parse_yaml(text)


def _syntax(loader: str) -> Syntax:
    return {"json": Syntax.JSON, "toml": Syntax.ASSIGNMENT}.get(loader, Syntax.YAML)


class _Reader:
    def __init__(self, source: Source, loader: str) -> None:
        self.source, self.loader = source, loader
        self.syntax = _syntax(loader)
        self.file = os.path.basename(source.path)

    def argument(self, name: str, key: Span | None, node: Node) -> Argument:
        text = self.source.span(node.start, node.end)
        if isinstance(node, Alias):
            return replace(self.argument(name, key, node.target), text=text)
        origin = ConfigOrigin.KEY(name, self.file) if name else ConfigOrigin.FILE(self.file)
        if isinstance(node, Table):
            mapping = Argument(name, exact(None, origin, key or text), self.syntax, key, text)
            return holding(mapping, self._entries(node))
        try:
            value = exact(self._value(name, node), origin, text)
        except ValueError as why:
            return Argument(
                name, unknown(ConfigOrigin.UNREADABLE(origin, str(why)), text), self.syntax, key, text
            )
        return Argument(name, value, self.syntax, key, text, None if isinstance(node, Items) else text)

    def _value(self, name: str, node: Scalar | Constant | Items | Broken) -> object:
        if isinstance(node, Broken):
            raise ValueError(node.why)
        if isinstance(node, Items):
            return [plain(self.argument(name, None, item).value) for item in node.items]
        value = node.value if isinstance(node, Constant) else self._scalar(node)
        if isinstance(value, str) and self.loader != "omegaconf" and _PLACEHOLDER.search(value):
            raise ValueError("it holds a placeholder")
        return value

    def _scalar(self, node: Scalar) -> object:
        from steplint.configs.scalars import scalar_value  # imports PyYAML

        return scalar_value(node.text, node.tag, self.loader)

    def _entries(self, table: Table) -> Arguments:
        own: dict[str, Argument] = {}
        unfinished: dict[str, Value[object]] = {}
        merged = Arguments()
        for key, node in table.entries:
            span = self.source.span(key.start, key.end)
            if node is None:
                unfinished[key.text] = unknown(ConfigOrigin.UNFINISHED(span.line + 1, self.file), span)
            elif key.text == "<<" and not key.tag:
                merged = self._merge(merged, span, node)
            else:
                argument = self.argument(key.text, span, node)
                own[key.text] = replace(argument, replaces=own[key.text]) if key.text in own else argument
        return _with_unfinished(replace(merged, given={**merged.given, **own}), own, unfinished)

    def _merge(self, merged: Arguments, key: Span, node: Node) -> Arguments:
        """In `<<: [*a, *b]` the earlier mapping wins."""
        for item in reversed(node.items) if isinstance(node, Items) else [node]:
            base = self.argument("<<", key, item)
            why = unknown(ConfigOrigin.UNREADABLE_MERGE(key.line + 1, self.file), key)
            merged = merged.overridden_by(base.nested or Arguments(hidden=why))
        return merged


def _with_unfinished(
    entries: Arguments, own: Mapping[str, Argument], unfinished: Mapping[str, Value[object]]
) -> Arguments:
    """A half-typed key may become any name that starts so, except one that the mapping already has."""
    if not unfinished:
        return entries
    given = dict(entries.given)
    for start, why in unfinished.items():
        for name in given.keys() - own.keys():
            if name.startswith(start):
                given[name] = replace(given[name], value=why)
    return Arguments(given, entries.hidden, {**entries.unfinished, **unfinished})
