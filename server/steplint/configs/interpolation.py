"""OmegaConf's merging and its `${...}` interpolation."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from steplint.configs.origins import ConfigOrigin
from steplint.model.arguments import Argument, Arguments
from steplint.model.origin import Origin
from steplint.model.value import Opaque, Value, exact, unknown

MAX_REFERENCE_DEPTH = 40
MAX_EXPANSION = 200_000  # characters and values that interpolation may add to one config

MISSING = "???"

_OPENING = re.compile(r"(\\?)\$\{")
_RESOLVER_CALL = re.compile(r"\s*([\w.]+):(.*)", re.S)
_KEY_PART = re.compile(r"[^.\[\]]+")

Path = tuple[str, ...]


def plain(value: Value[object]) -> object:
    """What stands for `value` inside a plain list or dict."""
    return value.value if value.known else Opaque()


def holding(mapping: Argument, entries: Arguments) -> Argument:
    """`mapping` with other entries."""
    contents = {name: plain(entry.value) for name, entry in entries.given.items()}
    value = exact(contents, mapping.value.origin, mapping.value.span)
    return replace(mapping, value=value, nested=entries)


def merged(base: Argument, later: Argument) -> Argument:
    """As `OmegaConf.merge`: mappings are merged key by key, and anything else is replaced."""
    if later.value.value == MISSING:
        return base
    if base.nested is None or later.nested is None:
        if later.nested is not None and (not base.value.known or "${" in str(base.value.value)):
            why = unknown(ConfigOrigin.MERGED_INTO_REFERENCE(base.name)) if base.value.known else base.value
            return merged(holding(later, Arguments(hidden=why)), later)
        return replace(later, replaces=base)
    entries = base.nested.overridden_by(later.nested)
    shared = {
        name: merged(base.nested.given[name], entry)
        for name, entry in later.nested.given.items()
        if name in base.nested
    }
    given = {
        name: shared.get(name) or (entry if entry.value.known else replace(entry, nested=None))
        for name, entry in entries.given.items()
    }
    if hidden := base.nested.hidden:  # it may have supplied keys at any depth
        fresh = (name for name, entry in given.items() if name not in base.nested and entry.nested)
        given |= {name: merged(Argument(name, hidden, base.syntax), given[name]) for name in fresh}
    return holding(base, replace(entries, given=given))


def laid_over_unknown(config: Argument, why: Origin) -> Argument:
    """What `config` does not set, at any depth, is then unknown."""
    return merged(Argument("", unknown(why, config.value.span), config.syntax), config)


def interpolated(root: Argument, environment: Mapping[str, Value[str]] = {}) -> Argument:
    """`root` with every `${...}` resolved. A variable that `environment` lacks counts as unset."""
    return _Resolver(root, environment).resolve(root, ())


class _UnresolvedError(Exception):
    """Its argument is the origin that says why."""


class _Resolver:
    def __init__(self, root: Argument, environment: Mapping[str, Value[str]]) -> None:
        self.root, self.environment = root, environment
        self.done: dict[Path, Argument] = {}
        self.active: set[Path] = set()
        self.depth = self.expansion = 0

    def resolve(self, argument: Argument, path: Path) -> Argument:
        if not _refers(argument.value.value):
            return argument
        if path in self.active:
            raise _UnresolvedError(ConfigOrigin.CIRCULAR())
        if path not in self.done:
            self.active.add(path)
            try:
                self.done[path] = self._resolve(argument, path)
            except _UnresolvedError as why:
                value = unknown(ConfigOrigin.UNRESOLVED(argument.value.origin, *why.args), argument.text)
                self.done[path] = replace(argument, value=value, literal=None, nested=None)
            self.active.remove(path)
        return self.done[path]

    def _resolve(self, argument: Argument, path: Path) -> Argument:
        value = argument.value.value
        if argument.nested is not None:
            given = {
                name: self.resolve(entry, (*path, name)) for name, entry in argument.nested.given.items()
            }
            return holding(argument, replace(argument.nested, given=given))
        if isinstance(value, list | dict):
            items = {key: plain(self.resolve(item, (*path, key)).value) for key, item in _children(argument)}
            contents = list(items.values()) if isinstance(value, list) else items
            return replace(argument, value=argument.value.carrying(contents))
        if value == MISSING:
            raise _UnresolvedError(ConfigOrigin.REQUIRED())
        found = self._text(str(value), argument, path)
        return replace(argument, value=found.value, literal=found.literal, nested=found.nested)

    def _text(self, text: str, at: Argument, path: Path) -> Argument:
        """A lone `${...}` keeps its target's type and place; several pieces make a string."""
        pieces: list[str] = []
        done = 0
        while opening := _OPENING.search(text, done):
            pieces.append(text[done : opening.start()])
            if opening[1]:
                pieces.append("${")
                done = opening.end()
                continue
            done = _closing(text, opening.end()) + 1
            found = self._expression(text[opening.end() : done - 1], at, path)
            if opening.start() == 0 and done == len(text):
                return found
            pieces.append(_spelt(found))
        return _constant("".join(pieces) + text[done:], at)

    def _expression(self, text: str, at: Argument, path: Path) -> Argument:
        if self.depth >= MAX_REFERENCE_DEPTH:
            raise _UnresolvedError(ConfigOrigin.TOO_DEEP(MAX_REFERENCE_DEPTH))
        self.depth += 1
        try:
            if call := _RESOLVER_CALL.fullmatch(text):
                return self._call(call[1], _split(call[2]), at, path)
            key = _spelt(self._text(text.strip(), at, path))
            if found := self._look_up(key, path):
                return found
            raise _UnresolvedError(ConfigOrigin.NO_KEY(key))
        finally:
            self.depth -= 1

    def _look_up(self, key: str, origin: Path) -> Argument | None:
        dots = len(key) - len(key.lstrip("."))
        target = (*(origin[:-dots] if dots else ()), *_KEY_PART.findall(key))
        node = self.root
        for depth, name in enumerate(target):
            if isinstance(node.value.value, str):
                node = self.resolve(node, target[:depth])
            entries = node.nested or Arguments(
                dict(_children(node)), None if node.value.known else node.value
            )
            if name not in entries:
                absent = entries.get(name)
                return None if absent.known else replace(node, value=absent, literal=None, nested=None)
            node = entries.given[name]
        node = self.resolve(node, target)
        self.expansion += len(repr(node.value.value)) if self.expansion <= MAX_EXPANSION else 0
        if self.expansion > MAX_EXPANSION:
            raise _UnresolvedError(ConfigOrigin.TOO_LONG(MAX_EXPANSION))
        return node

    def _call(self, resolver: str, operands: list[str], at: Argument, path: Path) -> Argument:
        if resolver not in ("oc.env", "env", "oc.select", "oc.decode"):
            raise _UnresolvedError(ConfigOrigin.RESOLVER(resolver))
        first, *default = (self._operand(operand, at, path) for operand in operands)
        name = _spelt(first)
        if resolver == "oc.decode":
            return replace(first, value=first.value.carrying(primitive(name)))
        if resolver == "oc.select":
            return self._look_up(name, path) or (default[0] if default else _constant(None, at))
        if name in self.environment:
            return replace(at, value=self.environment[name], literal=None)
        if not default:
            raise _UnresolvedError(ConfigOrigin.VARIABLE(name))
        fallback = None if default[0].value.value is None and default[0].value.known else _spelt(default[0])
        origin = ConfigOrigin.UNLESS_SET(at.value.origin, name)
        return replace(at, value=exact(fallback, origin, at.text), literal=None)

    def _operand(self, text: str, at: Argument, path: Path) -> Argument:
        if text[:1] in ("'", '"'):
            return self._text(text[1:-1], at, path)
        return self._text(text, at, path) if "${" in text else _constant(primitive(text), at)


def primitive(text: str) -> object:
    """An unquoted word as the grammars of OmegaConf and Hydra type it: `no` stays text."""
    word = text.strip().lower()
    if word in ("true", "false", "null"):
        return {"true": True, "false": False, "null": None}[word]
    if re.fullmatch(r"[-+]?(0|[1-9](_?\d){0,99})", word):
        return int(word)
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?", word):
        return float(word)
    return text


def _refers(value: object) -> bool:
    if isinstance(value, list | dict):
        return any(map(_refers, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and ("${" in value or value == MISSING)


def _children(argument: Argument) -> Iterator[tuple[str, Argument]]:
    """The items of a plain list or dict, which have no places of their own."""
    value = argument.value.value
    items = value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
    for key, item in items:
        yield str(key), _constant(item, argument)


def _constant(value: object, at: Argument) -> Argument:
    return replace(at, value=at.value.carrying(value), literal=None, nested=None)


def _spelt(argument: Argument) -> str:
    if not argument.value.known or isinstance(argument.value.value, Opaque):
        raise _UnresolvedError(argument.value.origin)
    return str(argument.value.value)


def _closing(text: str, start: int) -> int:
    depth = 1
    for index in range(start, len(text)):
        depth += (text[index] == "{") - (text[index] == "}")
        if not depth:
            return index
    raise _UnresolvedError(ConfigOrigin.UNCLOSED())


def _split(operands: str) -> list[str]:
    """At the commas outside brackets and quotes."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r"""'[^']*'|"[^"]*"|[][{},]""", operands):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "," and not depth:
            parts.append(operands[start : token.start()].strip())
            start = token.end()
    return [*parts, operands[start:].strip()]
