"""Keeps the latest evaluations, and brings one up to date where an edit cannot have changed its course."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any, NamedTuple, TypeVar

from steplint.model.arguments import Moment, Syntax
from steplint.model.files import Files
from steplint.model.inquiry import Inquiry
from steplint.model.value import Certainty
from steplint.python.comparison import Comparison
from steplint.python.interpreter.state import Interpreter
from steplint.python.notebook.cells import is_plain_code
from steplint.python.values.numerals import Numeral
from steplint.syntax.python.parser import parse_python
from steplint.text.shift import Shift
from steplint.text.source import Document, Source
from steplint.text.span import Span

T = TypeVar("T")

MAX_KEPT = 8  # a script alone, and under the few launchers that a keystroke waits for

_PLACELESS = frozenset((type(None), bool, int, float, str, frozenset, Certainty, Moment, Syntax, Source))


class Revision(NamedTuple):
    """An earlier evaluation with today's numbers. Its places are those of the earlier text."""

    interpreter: Interpreter
    comparisons: Mapping[int | None, Comparison]  # by edited cell

    def moved(self, result: T) -> T:
        """`result` with today's places."""
        if not any(each.moves_anything for each in self.comparisons.values()):
            return result
        return _with_places(result, self.interpreter.document.path, self.comparisons)


class _Kept(NamedTuple):
    interpreter: Interpreter
    inquiry: Inquiry
    inputs: object
    numbers: dict[Numeral, float]  # as the evaluated text has them


_kept: list[_Kept] = []


def keep(interpreter: Interpreter, inquiry: Inquiry, inputs: object) -> None:
    """Call it before anything is exported, which reads every number."""
    interpreter.numerals = {place: each for place, each in interpreter.numerals.items() if not each.was_read}
    _kept.append(
        _Kept(interpreter, inquiry, inputs, {each: each.number for each in interpreter.numerals.values()})
    )
    if len(_kept) > MAX_KEPT:
        _kept.pop(0).interpreter.dispose()


def revised(document: Document, files: Files, inputs: object) -> Revision | None:
    """`inputs` is all that an evaluation rests on besides the document and the files."""
    for index, kept in enumerate(_kept):
        if kept.interpreter.document.path == document.path and kept.inputs == inputs:
            del _kept[index]
            if revision := _revised(kept, document, files):
                _kept.append(kept)
            else:
                kept.interpreter.dispose()
            return revision
    return None


def _revised(kept: _Kept, document: Document, files: Files) -> Revision | None:
    interpreter = kept.interpreter
    comparisons = _compare(interpreter, document)
    if comparisons is None or any(ask(document) != answer for ask, answer in interpreter.searched.items()):
        return None
    revision = Revision(interpreter, comparisons)
    if revision.moved(kept.inputs) != kept.inputs or not kept.inquiry.holds_for(files):
        return None
    for numbers in (kept.numbers, *(each.numbers for each in comparisons.values())):
        for numeral, number in numbers.items():
            numeral.number = number
    return revision


def _compare(interpreter: Interpreter, document: Document) -> dict[int | None, Comparison] | None:
    earlier = interpreter.document
    if (earlier.language, len(earlier.sources)) != (document.language, len(document.sources)):
        return None
    comparisons = {}
    for old, new in zip(earlier.sources, document.sources, strict=True):
        if old is new or old == new:
            continue
        if replace(old, text=new.text) != new or not (_is_only_code(old, interpreter) and is_plain_code(new)):
            return None
        comparison = comparisons[old.cell] = Comparison(interpreter, Shift(old, new))
        try:
            if not comparison.alike(interpreter.units[old.cell], parse_python(new)):
                return None
        except RecursionError:
            return None
    return comparisons


def _is_only_code(source: Source, interpreter: Interpreter) -> bool:
    """Commands are read from their cell's text, and not from its tree."""
    return is_plain_code(source) and all(command.source is not source for command in interpreter.commands)


def _with_places(result: T, path: str, comparisons: Mapping[int | None, Comparison]) -> T:
    def moved(part: Any) -> Any:
        kind = type(part)
        if kind is Span:
            return found.moved(part) if part.path == path and (found := comparisons.get(part.cell)) else part
        if kind is dict:
            return {moved(key): moved(value) for key, value in part.items()}
        if isinstance(part, tuple | list):
            return getattr(kind, "_make", kind)(map(moved, part))
        if kind in _PLACELESS or not is_dataclass(kind):
            return part
        changes = {
            name: new
            for name, old in vars(part).items()
            if type(old) not in _PLACELESS and (new := moved(old)) is not old
        }
        return replace(part, **changes) if changes else part

    whole: T = moved(result)
    return whole
