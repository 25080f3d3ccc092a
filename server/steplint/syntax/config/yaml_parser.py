"""YAML text to a tree. A document that PyYAML refuses is read entry by entry, so a bad line stays local."""

import re
from itertools import pairwise

import yaml

from steplint.syntax.config import tree
from steplint.syntax.config.tree import Broken, Items, KeyValue, Node, Scalar, Table, Tree
from steplint.syntax.config.yaml_events import PLACEHOLDER, Composer

MAX_FAULTS = 200

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_MARKER = re.compile(r"(?<![^\r\n])(?:---(?!\S)|%(?:YAML|TAG) )")
_CONTENT_LINE = re.compile(r"(?<![^\r\n])(?!---|\.\.\.|%)[ \t]*([^\s#][^\r\n]*)")
_KEY = re.compile(r"""(["']?)([\w<][\w./<-]*)\1[ \t]*:(?!\S)[ \t]*(?:&([\w-]+)[ \t]*)?(#[^\r\n]*)?""")
_KEY_START = re.compile(r"""["']?([\w<]*)""")
_DASH = re.compile(r"-(?!\S)")
_TEMPLATE_BLOCK = re.compile(r"\{[%{]-?\s*(?:(if|for|range|with)\b|(end))?")
_LOOSE_TAB = re.compile(r"(?<=:)[ \t]+|(?<![ \t])[ \t]+(?=[#\r\n]|\Z)")

Line = re.Match[str]  # its first group is the content after the indentation


def parse_yaml(text: str) -> Tree:
    composer = Composer(_UNPRINTABLE.sub("\ufffd", text))
    if control := _UNPRINTABLE.search(text):
        composer.faults.append(Broken(*control.span(), "YAML allows no control characters"))
    try:
        parts = [tree.Part(start, end, _document(composer, start, end)) for start, end in _documents(text)]
    except tree.LimitError as error:
        return Tree.refused(text, str(error))
    return Tree(tuple(parts), tuple(composer.faults))


def _documents(text: str) -> list[tuple[int, int]]:
    """Comments before the first `---` belong to the first document, and directives to the one after them."""
    starts, is_open, directives = [0], False, None
    for marker in _MARKER.finditer(text) if "---" in text else ():
        if marker[0] == "---":
            start = marker.start() if directives is None else directives
            if is_open or _CONTENT_LINE.search(text, 0, start):
                starts.append(start)
            is_open, directives = True, None
        elif directives is None:
            directives = marker.start()
    return list(pairwise([*starts, len(text)]))


def _document(composer: Composer, start: int, end: int) -> Node:
    composer.anchors.clear()
    try:
        return composer.compose(start, end)
    except yaml.YAMLError:
        return _Recovery(composer).document(start, end)


class _Recovery:
    def __init__(self, composer: Composer) -> None:
        self.composer = composer

    def document(self, start: int, end: int) -> Node:
        composer = self.composer
        composer.anchors.clear()
        self._replace_tabs(start, end)
        lines = list(_CONTENT_LINE.finditer(composer.text, start, end))
        if not lines:
            return self._fault(start, start, "this is not valid YAML")
        if _DASH.match(lines[0][1]) or lines[0][1] in ("{", "["):
            return self._compose(lines) or self._fault(*lines[0].span(1), "this is not valid YAML")
        faults = len(composer.faults)
        table = self._table(lines, 0)
        if not faults and not composer.faults:
            self._fault(*lines[0].span(1), "the entries of this document do not fit together")
        return table

    def _replace_tabs(self, start: int, end: int) -> None:
        text = self.composer.text
        spaced = _LOOSE_TAB.sub(lambda blank: " " * len(blank[0]), text[start:end])
        if spaced != text[start:end]:
            tab = next(at for at in range(start, end) if text[at] != spaced[at - start])
            self._fault(tab, tab + 1, "PyYAML allows no tab here")
            self.composer.text = text[:start] + spaced + text[end:]

    def _table(self, lines: list[Line], depth: int) -> Table:
        entries: list[KeyValue] = []
        templated = 0  # how many `{% if %}` blocks are open
        for group in _groups(lines):
            if template := _TEMPLATE_BLOCK.match(group[0][1]):
                self._fault(*group[0].span(1), "this line belongs to a template")
                templated = max(templated + bool(template[1]) - bool(template[2]), 0)
                entries.append(KeyValue(Scalar(*group[0].span(1), ""), None))  # it may write any key
                continue
            found = self._entries(group, depth)
            entries += [_placeholder(entry) for entry in found] if templated else found
        return Table(lines[0].start(1), lines[-1].end(), tuple(entries))

    def _entries(self, group: list[Line], depth: int) -> list[KeyValue]:
        """What a line and those indented under it give; one entry, if they are well formed."""
        whole = self._compose(group)
        if isinstance(whole, Table):
            return list(whole.entries)
        head, *rest = group
        key = _KEY.match(self.composer.text, *head.span(1))
        if key and key.end() == head.end() and rest and depth < tree.MAX_DEPTH:
            block = self._block(rest, depth + 1)
            if key[3]:
                self.composer.anchors[key[3]] = (block, len(rest), 1)
            return [KeyValue(Scalar(*key.span(2), key[2]), block)]
        if not rest or depth >= tree.MAX_DEPTH:
            return self._bad_line(head, key)
        if isinstance(alone := self._compose([head]), Table):
            self._fault(*rest[0].span(1), "this line is indented under a value")
            return [*alone.entries, *(entry for line in rest for entry in _unfinished(line))]
        # The lines below are the bad value's, or else siblings that the bad line is not aligned with.
        return self._bad_line(head, key) + ([] if key else list(self._table(rest, depth + 1).entries))

    def _block(self, lines: list[Line], depth: int) -> Node:
        if not _DASH.match(lines[0][1]):
            return self._table(lines, depth)
        items: list[Node] = []
        for group in _groups(lines, listed=True):
            item = self._compose(group)
            items += item.items if isinstance(item, Items) else [self._bad_item(group)]
        return Items(lines[0].start(1), lines[-1].end(), tuple(items))

    def _bad_item(self, group: list[Line]) -> Broken:
        return self._fault(group[0].start(1), group[-1].end(), "this item is not valid YAML")

    def _bad_line(self, line: Line, key: re.Match[str] | None) -> list[KeyValue]:
        if key:
            why = PLACEHOLDER if "{{" in line[1] else "this value is not valid YAML"
            return [KeyValue(Scalar(*key.span(2), key[2]), self._fault(key.end(), line.end(), why))]
        self._fault(*line.span(1), "this line is not `key: value`")
        return _unfinished(line)

    def _compose(self, lines: list[Line]) -> Node | None:
        try:
            return self.composer.compose(lines[0].start(), lines[-1].end())
        except yaml.YAMLError:
            return None

    def _fault(self, start: int, end: int, why: str) -> Broken:
        if len(self.composer.faults) >= MAX_FAULTS:
            raise tree.LimitError(f"more than {MAX_FAULTS} of its lines are not valid YAML")
        self.composer.faults.append(Broken(start, end, why))
        return self.composer.faults[-1]


def _groups(lines: list[Line], listed: bool = False) -> list[list[Line]]:
    """Each line with those that are indented under it. A list need not be indented under its key."""
    groups = [[lines[0]]]
    for line in lines[1:]:
        head = groups[-1][0]
        deeper = (line.start(1) - line.start()) - (head.start(1) - head.start())
        continues = line[1][0] in "]}" or (not listed and _DASH.match(line[1]))
        if (deeper > 0 or (deeper == 0 and continues)) and not _TEMPLATE_BLOCK.match(head[1]):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _unfinished(line: Line) -> list[KeyValue]:
    key = _KEY_START.match(line.string, *line.span(1))
    if not key or not key[1]:
        return []
    return [KeyValue(Scalar(*key.span(1), "" if key[1].startswith("<") else key[1]), None)]


def _placeholder(entry: KeyValue) -> KeyValue:
    value = entry.value
    return KeyValue(
        entry.key, value and Broken(value.start, value.end, "a template decides whether it is set")
    )
