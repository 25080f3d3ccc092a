"""What a notebook's saved output shows of its datasets and its runs."""

from __future__ import annotations

import ast
import re

from steplint.model.dataset import Dataset
from steplint.model.value import exact
from steplint.python.interpreter.expressions import evaluate
from steplint.python.interpreter.scopes import Frame
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    AbstractValue,
    Const,
)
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


def learn_sizes(
    shown: list[tuple[ast.expr, AbstractValue, Frame]], source: Source, interpreter: Interpreter
) -> None:
    """Pairs what a cell shows with what its output has, and learns nothing unless they match one to one."""
    output = source.output[:MAX_OUTPUT_LENGTH]
    if len(shown) == 1 and _is_length(shown[0][0]) and re.fullmatch(r"\s*\d{1,15}\s*", output):
        node, value, frame = shown[0]
        _learn(value, int(output), frame.unit.span(node), interpreter)
        return
    printed = re.findall(_PRINTED, output) if "num_rows" in output else []
    holders = [each for each in shown if not _is_length(each[0]) and _holds_rows(each[1])]
    if not printed or not holders:
        return
    if all(isinstance(value, DatasetValue) for _, value, _ in holders):
        if len(holders) == len(printed) and not any(split for split, _ in printed):
            for (node, value, frame), (_, rows) in zip(holders, printed, strict=True):
                _learn(value, int(rows), frame.unit.span(node), interpreter)
    elif len(holders) == 1 and all(split for split, _ in printed) and len(dict(printed)) == len(printed):
        node, splits, frame = holders[0]
        for split, rows in printed:
            _learn(splits.item(Const(split), interpreter), int(rows), frame.unit.span(node), interpreter)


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


def _learn(value: AbstractValue, rows: int, span: Span, interpreter: Interpreter) -> None:
    if isinstance(value, DatasetValue) and not _is_of_other_data(value.dataset(interpreter), interpreter):
        value.learn(exact(rows, PythonOrigin.PRINTED(), span))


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
    if len({call[:2] for call in calls}) == 1 and not any(
        _is_of_other_data(call[2], interpreter) for call in calls
    ):
        fields = read_log(source.output).fields
        interpreter.observed.logs[source.cell or 0] = {
            name: exact(value, PythonOrigin.BANNER(), calls[0][1]) for name, value in fields.items()
        }
