"""What a notebook's saved output shows of its datasets and its runs."""

from __future__ import annotations

import ast
import math
import re
from typing import NamedTuple

from steplint.artifacts.logs import recorded_in
from steplint.model.dataset import Dataset
from steplint.model.value import Certainty, assumed, exact
from steplint.python.interpreter.expressions import evaluate
from steplint.python.interpreter.scopes import Frame
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Const
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue
from steplint.python.values.state import Interpreter
from steplint.syntax.log import read_log
from steplint.text.source import Source
from steplint.text.span import Span

MAX_OUTPUT_LENGTH = 100_000  # characters that are searched for a size

_PRINTED = r"(?:(\w{1,80}): )?\bDataset\(\{\s*features: \[[^\]]*\],\s*num_rows: (\d{1,15})\s*\}\)"
# Where `datasets` says which dataset it loads: a folder of its cache, or a warning's address.
_LOADED = r"(?:huggingface[/\\]datasets|(?:huggingface|hf)\.co/datasets)[/\\](\S{1,300})"


class Shown(NamedTuple):
    node: ast.expr
    value: AbstractValue
    span: Span


def shown_by(statement: ast.stmt, is_last: bool) -> list[ast.expr]:
    """The expressions whose values a top-level statement puts in its cell's output."""
    if not isinstance(statement, ast.Expr):
        return []
    value = statement.value
    if isinstance(value, ast.Call) and getattr(value.func, "id", "") in ("print", "display"):
        return [argument for argument in value.args if not isinstance(argument, ast.Constant)]
    if not is_last:
        return []
    return list(value.elts) if isinstance(value, ast.Tuple) else [value]


def learn_sizes(shown: list[Shown], source: Source, interpreter: Interpreter) -> None:
    """Pairs what a cell shows with what its output has, and learns nothing unless they match one to one."""
    output = source.output[:MAX_OUTPUT_LENGTH]
    sizes = [
        (value, rows, span)
        for value, rows, span in _paired(shown, output, interpreter)
        if isinstance(value, DatasetValue) and not _is_of_other_data(value.dataset(interpreter), interpreter)
    ]
    interpreter.observed.stale_output |= _contradict([(value, rows) for value, rows, _ in sizes])
    for value, rows, span in () if interpreter.observed.stale_output else sizes:
        value.learn(assumed(rows, "examples", PythonOrigin.PRINTED(), span))  # the code may be newer


def _paired(
    shown: list[Shown], output: str, interpreter: Interpreter
) -> list[tuple[AbstractValue, int, Span]]:
    if len(shown) == 1 and _is_length(shown[0].node) and re.fullmatch(r"\s*\d{1,15}\s*", output):
        return [(shown[0].value, int(output), shown[0].span)]
    printed = re.findall(_PRINTED, output) if "num_rows" in output else []
    holders = [each for each in shown if not _is_length(each.node) and _holds_rows(each.value)]
    if all(isinstance(each.value, DatasetValue) for each in holders):
        if len(holders) == len(printed) and not any(split for split, _ in printed):
            return [
                (each.value, int(rows), each.span) for each, (_, rows) in zip(holders, printed, strict=True)
            ]
    elif len(holders) == 1 and all(split for split, _ in printed) and len(dict(printed)) == len(printed):
        _, splits, span = holders[0]
        return [(splits.item(Const(split), interpreter), int(rows), span) for split, rows in printed]
    return []


def _contradict(sizes: list[tuple[DatasetValue, int]]) -> bool:
    """Whether the code cannot have printed these: one is not what it selects, or they are not its shares."""
    shares = [(value.share, rows) for value, rows in sizes if value.share]
    if len(shares) == 2 and math.isclose(shares[0][0] + shares[1][0], 1):
        (share, rows), (_, others) = shares
        if abs(share * (rows + others) - rows) > 1:
            return True
    return any(
        (known := value.data.rows).value is not None
        and known.certainty is not Certainty.ASSUMED
        and (rows > known.value if known.certainty else rows != known.value)
        for value, rows in sizes
    )


def peek(node: ast.expr, frame: Frame) -> AbstractValue | None:
    """What is shown, or measured by a `len` that is shown, if looking again can change nothing."""
    inner = subject = node.args[0] if isinstance(node, ast.Call) and _is_length(node) else node
    while isinstance(inner, ast.Attribute | ast.Subscript):
        if isinstance(inner, ast.Subscript) and not isinstance(inner.slice, ast.Constant):
            return None
        inner = inner.value
    return evaluate(subject, frame) if isinstance(inner, ast.Name) else None


def _is_length(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "len" and len(node.args) == 1


def _holds_rows(value: AbstractValue) -> bool:
    return isinstance(value, DictValue) or (
        isinstance(value, DatasetValue) and value.maker.startswith("datasets.")
    )


def _is_of_other_data(data: Dataset | None, interpreter: Interpreter) -> bool:
    """Whether the cell that loads it from the Hub has output from loading something else."""
    if not data or not data.lookups or not (span := data.rows.span):
        return False
    output = next((source.output for source in interpreter.document.sources if source.cell == span.cell), "")
    loaded = [_letters(found) for found in re.findall(_LOADED, output[:MAX_OUTPUT_LENGTH])]
    names = [_letters(split.name.rpartition("/")[2]) for split in data.lookups]
    return bool(loaded) and not any(name in found for name in names for found in loaded)


def _letters(text: str) -> str:
    """The cache spells `MyData-v2` as `my_data-v2`."""
    return re.sub(r"[\W_]", "", text).lower()


def note_banner(source: Source, interpreter: Interpreter) -> None:
    """For a cell in which exactly one run trains."""
    calls = [
        (record, span, dataset)
        for record in interpreter.observed.records
        for span, dataset in record.trainings()
        if span[:2] == (source.path, source.cell)
    ]
    if len({call[:2] for call in calls}) != 1 or interpreter.observed.stale_output:
        return
    if not any(_is_of_other_data(call[2], interpreter) for call in calls):
        fields = recorded_in(read_log(source.output))
        interpreter.observed.logs[source.cell or 0] = {
            name: exact(value, PythonOrigin.BANNER(), calls[0][1]) for name, value in fields.items()
        }
