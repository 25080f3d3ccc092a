"""The names that a script reads back from its Trainer, its arguments and its configs."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.classes import Class
from steplint.python.libraries.export import config_keys
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit
from steplint.text.span import Span
from steplint.trainer import catalog

Read = tuple[Unit, ast.Attribute]


def note_read(name: str, reads: list[Read], interpreter: Interpreter) -> None:
    """Only `owner.name` counts. `getattr` usually has a default."""
    unit, node = interpreter.place or (None, None)
    if unit and isinstance(node, ast.Attribute) and node.attr == name and not interpreter.unreachable:
        reads.append((unit, node))


def reads_in_methods(of: Class | None, owner: str) -> Iterator[Read]:
    """Of `self` or `self.args`, in methods that only the library calls."""
    methods = [method for _, method in of.methods()] if of else []
    found = [(method.unit, node) for method in methods for node in _attributes(method.node, method.unit)]
    found = [(unit, node) for unit, node in found if ast.unparse(node.value) == owner]
    own = {node.attr for _, node in found if not isinstance(node.ctx, ast.Load)}
    return (read for read in found if read[1].attr not in own and not (of and of.lookup(read[1].attr)))


@summary
def _attributes(function: Any, _: Unit) -> list[ast.Attribute]:
    nodes = (node for node in ast.walk(function) if isinstance(node, ast.Attribute))
    return [node for node in nodes if getattr(getattr(node.value, "value", node.value), "id", "") == "self"]


def by_name(reads: Iterable[Read]) -> dict[str, tuple[Span, ...]]:
    """The places of the bare names, without those that the code is prepared to find missing."""
    places: dict[str, dict[Span, None]] = {}
    for unit, node in reads:
        if node.attr not in _tested_for(unit.source.text) and not _is_tried(node, unit):
            whole = unit.span(node)
            name = whole._replace(line=whole.end_line, column=whole.end_column - len(node.attr))
            places.setdefault(node.attr, {})[name] = None
    return {name: tuple(spans) for name, spans in places.items()}


@lru_cache(maxsize=16)
def _tested_for(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"""hasattr\([^,\n]*, *["'](\w+)""", text))


def _is_tried(node: ast.Attribute, unit: Unit) -> bool:
    return any(node.lineno in lines for statement in unit.body for lines in _tried_lines(statement, unit))


@summary
def _tried_lines(statement: Any, unit: Unit) -> list[range]:
    nodes = ast.walk(statement) if "try" in unit.lines(statement) else ()
    tries = (node for node in nodes if isinstance(node, ast.Try) and node.handlers)
    return [range(each.lineno, each.handlers[0].lineno) for each in tries]


def text_after(train: Span, interpreter: Interpreter) -> str:
    """What follows a call of `train()`, with the functions that it names."""
    sources = [source for source in interpreter.document.sources if (source.cell or 0) >= (train.cell or 0)]
    later = "\n".join(source.text for source in sources).partition(".train(")[2]
    if train.path != interpreter.document.path and interpreter.place:
        later += interpreter.place[0].source.text.partition(".train(")[2]
    defined = interpreter.observed.defined
    called = (function for name in set(re.findall(r"(\w+)\(", later)) for function in defined.get(name, ()))
    return "\n".join([later, *(function.unit.lines(function.node) for function in called)])


def may_read_back(class_name: str, code: str) -> bool:
    """Whether it has a name that some release has taken away."""
    return any(
        name == "tokenizer" or _was_removed(class_name, name) for name in set(re.findall(r"\.(\w+)", code))
    )


@lru_cache(maxsize=4096)
def _was_removed(class_name: str, name: str) -> bool:
    lifetimes = (catalog.lifetime(each, name) for each in catalog.lineage(class_name))
    return any(lifetime and lifetime.removed for lifetime in lifetimes)


def modules(interpreter: Interpreter) -> frozenset[str]:
    return frozenset(
        each.unit.source.path for named in interpreter.observed.defined.values() for each in named
    )


def keys_read(interpreter: Interpreter) -> frozenset[Span]:
    """The keys of the loaded configs whose names are words of the code, however it may come to use them."""
    if not (keys := interpreter.shared(config_keys)):
        return frozenset()
    functions = (function for named in interpreter.observed.defined.values() for function in named)
    texts = {
        source.text for source in (*interpreter.document.sources, *(each.unit.source for each in functions))
    }
    names = set(keys.values())
    named = set[str]().union(*(names & _words(text) for text in texts))
    return frozenset(span for span, name in keys.items() if name in named)


@lru_cache(maxsize=64)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))
