"""Commands that a data file describes: VS Code's `launch.json` and a Weights & Biases sweep."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from steplint.configs.loading import config_roots, config_tree
from steplint.launch.origins import LaunchOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.value import Value, unknown
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import (
    MAX_CANDIDATES,
    Piece,
    Place,
    Script,
    String,
    computed,
    given,
    hole,
    verbatim,
)
from steplint.syntax.config.tree import Constant, Items, Node, Scalar, Table
from steplint.text.source import Source

_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}|'")
_SWEEP_COMMAND = ("${env}", "${interpreter}", "${program}", "${args}")


def debugger_script(source: Source) -> Script:
    """A command for each configuration that starts a Python program or module."""
    whole, root = Place(source, 0, len(source.text)), os.path.dirname(os.path.dirname(source.path))
    names = dict.fromkeys(("workspaceFolder", "workspaceRoot"), root) | {"pathSeparator": "/", "/": "/"}
    pieces: list[Piece] = []
    for node in _items(_entries(config_tree(source, "json").parts[0].root).get("configurations")):
        entries, place = _entries(node), Place(source, node.start, node.end)
        program = entries.get("module") or entries.get("program")
        if program is None or _text(entries.get("type")) not in ("python", "debugpy"):
            continue
        folder = _word(source, entries["cwd"], names) if "cwd" in entries else computed(".", place)
        pieces += [
            *computed("( cd ", place),
            *computed(_quoted(root), place),
            *computed("; cd ", place),
            *folder,
        ]
        pieces += computed("; env ", place)
        for name, value in _entries(entries.get("env")).items():
            if name.isidentifier() and _text(value) is not None:
                pieces += [*computed(f"{name}=", place), *_word(source, value, names), *computed(" ", place)]
        pieces += [*computed("python -m " if "module" in entries else "python ", place)]
        pieces += _word(source, program, names)
        for argument in _items(arguments := entries.get("args")):
            pieces += [*computed(" ", place), *_word(source, argument, names)]
        if arguments and not isinstance(arguments, Items):  # one string, which the shell splits
            pieces += [*computed(" ", place), *_word(source, arguments, names, quoted=False)]
        pieces += computed(" )\n", place)
    return Script(pieces, whole)


def sweep_parameters(source: Source) -> Arguments | None:
    """Each parameter's value, or an unknown with its candidates. None if the file is no sweep."""
    if not all(re.search(rf"(?m)^{key}:", source.text) for key in ("method", "parameters")):
        return None
    root = config_roots(source, "omegaconf")[0].nested or Arguments()
    if root.get("method").value not in ("grid", "random", "bayes", "custom"):
        return None
    return Arguments({name: _parameter(entry) for name, entry in root.section("parameters").given.items()})


def sweep_script(source: Source, parameters: Arguments) -> Script:
    """What `wandb agent` runs."""
    root = config_tree(source, "pyyaml").parts[0].root
    entries, whole = _entries(root), Place(source, 0, len(source.text))
    program = entries.get("program") or entries.get("command")
    if program is None:
        return Script((), whole)
    place = Place(source, program.start, program.end)
    pieces = list(computed("env", place))
    for item in _items(entries.get("command")) or _SWEEP_COMMAND:
        text = item if isinstance(item, str) else _text(item) or ""
        if text.startswith("${args"):
            words = list(_sweep_words(source, parameters, text, place))
        elif text in ("${env}", "${interpreter}"):
            words = [computed("python", place)] * (text != "${env}")
        else:
            words = [_word(source, program if isinstance(item, str) or text == "${program}" else item, {})]
        pieces += (piece for word in words for piece in (*computed(" ", place), *word))
    return Script(pieces, whole)


def _parameter(entry: Argument) -> Argument:
    options = entry.nested or Arguments()
    if fixed := options.given.get("value"):
        return replace(fixed, name=entry.name, key=entry.key)
    values = options.get("values")
    listed = values.value if isinstance(values.value, list) else []
    why = unknown(LaunchOrigin.SWEPT(entry.name), entry.key)
    value = replace(why, candidates=tuple(values.carrying(each) for each in listed[:MAX_CANDIDATES]))
    return Argument(
        entry.name, values.carrying(listed[0]) if len(listed) == 1 else value, Syntax.YAML, entry.key
    )


def _sweep_words(source: Source, parameters: Arguments, macro: str, place: Place) -> Iterator[String]:
    if macro not in ("${args}", "${args_no_hyphens}", "${args_no_equals}"):
        yield hole(ShellOrigin.EXPANSION, place)
        return
    for name, entry in parameters.given.items():
        if entry.key is None or not re.fullmatch(r"[\w.+-]+", name):
            continue
        key = verbatim(source, source.offset(entry.key.start), source.offset(entry.key.end))
        where = entry.literal or entry.key
        value = _spelt(entry.value, Place(source, source.offset(where.start), source.offset(where.end)))
        dashes = computed("" if "hyphens" in macro else "--", key.shown)
        between, quote = computed(" " if "equals" in macro else "=", key.shown), computed("'", value[0].shown)
        yield (*dashes, key, *between, *quote, *value, *quote)


def _spelt(value: Value[object], place: Place) -> String:
    text = str(value.value) if value.known else None
    if text is not None and "'" in text:
        return hole(ShellOrigin.EXPANSION, place)
    is_written = place.source.text[place.start : place.end] == text
    return (verbatim(*place),) if is_written else given(value.carrying(text), place)


def _word(source: Source, node: Node, names: Mapping[str, str], quoted: bool = True) -> String:
    """A string of the file as a word for the shell, with `${name}` filled in or unknown."""
    place, text = Place(source, node.start, node.end), _text(node)
    start = source.text.find(text, node.start, node.end) if text is not None else -1
    pieces: list[Piece] = []
    if text is None or start < 0:  # it has escapes
        is_plain = text is not None and not _PLACEHOLDER.search(text)
        pieces += computed(text or "", place) if is_plain else hole(ShellOrigin.EXPANSION, place)
    else:
        end = start + len(text)
        for found in _PLACEHOLDER.finditer(source.text, start, end):
            known = (names.get(found[1]) if found[1] is not None else "'") or None
            at = Place(source, *found.span())
            filled = computed(_quoted(known)[1:-1] if quoted else known, at) if known else None
            pieces += [verbatim(source, start, found.start()), *(filled or hole(ShellOrigin.EXPANSION, at))]
            start = found.end()
        pieces.append(verbatim(source, start, end))
    quote = computed("'" * quoted, place)
    return (*quote, *pieces, *quote)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _entries(node: Node | None) -> dict[str, Node]:
    return {key.text: value for key, value in node.entries if value} if isinstance(node, Table) else {}


def _items(node: Node | None) -> tuple[Node, ...]:
    return node.items if isinstance(node, Items) else ()


def _text(node: Node | None) -> str | None:
    if isinstance(node, Constant):
        return None if node.value is None else str(node.value)
    return node.text if isinstance(node, Scalar) else None
