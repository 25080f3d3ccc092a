"""Builds nodes from PyYAML's events. Its own composer has no limits and loses the place of an alias."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from steplint.syntax.config import tree
from steplint.syntax.config.tree import Alias, Broken, Items, KeyValue, Node, Scalar, Table

PLACEHOLDER = "it is a template's placeholder"

_STANDARD = "tag:yaml.org,2002:"
_COLLECTION_TAGS = ("", "map", "seq", "python/tuple", "python/list", "python/dict")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s*)+")
# libyaml accepts these where `yaml.safe_load`, which is pure Python, does not.
_PARSERS_DIFFER = re.compile(
    r"[\t\ufeff]|[|>][-+\d]*#|![^\s!]*[][,!]|:[][{},]|^%|\A[^\[{]*[\[{][^?]*\?", re.MULTILINE
)


class Composer:
    """Reads stretches of one text, and keeps the anchors from one stretch to the next."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.faults: list[Broken] = []
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # each with its expanded size and height
        self._size = 0
        self._deepest = 0
        self._offset = 0

    def compose(self, start: int, end: int) -> Node:
        """The first document in a stretch. Raises YAMLError."""
        stretch = self.text[start:end]
        fast = yaml.__with_libyaml__ and not _PARSERS_DIFFER.search(stretch)
        events = yaml.parse(stretch, yaml.CBaseLoader if fast else yaml.BaseLoader)
        self._offset = start
        size, faults = self._size, len(self.faults)
        try:
            roots = [self._node(event, events, 0) for event in events if isinstance(event, yaml.NodeEvent)]
        except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: "\U99999999"
            self._size = size
            del self.faults[faults:]
            if re.search(rf"[\[{{]{{{tree.MAX_DEPTH}}}", stretch):  # the parser gave up before we counted
                raise tree.LimitError(tree.TOO_DEEP) from error
            raise yaml.YAMLError from error
        return roots[0] if roots else Scalar(start, start, "")

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> Node:
        start, end = self._offset + event.start_mark.index, self._offset + event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "", start, end, depth)
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._count(1, depth)
        if (event.anchor or event.tag) and (properties := _PROPERTIES.match(self.text, start, end)):
            start = properties.end()
        tag = (event.tag or "").removeprefix(_STANDARD)
        if isinstance(event, yaml.ScalarEvent):
            start, end = self._trimmed(start, end)
            node: Node = Scalar(start, end, event.value, tag or ("str" if event.style else ""))
        else:
            node = self._collection(event, events, start, depth)
            if tag not in _COLLECTION_TAGS:
                node = Broken(node.start, node.end, "its tag needs the project's own loader")
        if event.anchor:
            self.anchors[event.anchor] = (node, self._size - size, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return node

    def _trimmed(self, start: int, end: int) -> tuple[int, int]:
        """Without trailing blanks, over which the two parsers disagree where a value is empty."""
        while end > 0 and self.text[end - 1] in " \t\r\n":
            end -= 1
        return min(start, end), end

    def _alias(self, name: str, start: int, end: int, depth: int) -> Node:
        if name not in self.anchors:
            self.faults.append(Broken(start, end, "no finished anchor of this name stands above"))
            return self.faults[-1]
        target, size, height = self.anchors[name]
        self._count(size, depth + height)
        return Alias(start, end, target)

    def _count(self, nodes: int, depth: int) -> None:
        self._size += nodes
        self._deepest = max(self._deepest, depth)
        if self._size > tree.MAX_NODES:
            raise tree.LimitError(
                tree.TOO_MANY_NODES + (" once its aliases are expanded" if nodes > 1 else "")
            )
        if depth > tree.MAX_DEPTH:
            raise tree.LimitError(tree.TOO_DEEP)

    def _collection(self, opening: Any, events: Iterator[Any], start: int, depth: int) -> Node:
        children = []
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            children.append(self._node(event, events, depth + 1))
        closing: Any = event
        end = self._offset + closing.end_mark.index if opening.flow_style else children[-1].end
        if isinstance(opening, yaml.SequenceStartEvent):
            return Items(start, end, tuple(children))
        if self.text.startswith("{{", start):
            return Broken(start, end, PLACEHOLDER)
        pairs = zip(children[::2], children[1::2], strict=True)
        return Table(start, end, tuple(KeyValue(self._key(key), value) for key, value in pairs))

    def _key(self, node: Node) -> Scalar:
        if isinstance(node, Alias) and isinstance(node.target, Scalar):
            return node.target._replace(start=node.start, end=node.end)
        if not isinstance(node, Scalar):
            return Scalar(node.start, node.end, self.text[node.start : node.end], "str")
        if self.text.startswith(("'", '"'), node.start, node.end):
            return node._replace(start=node.start + 1, end=node.end - 1)
        return node
