"""What is learnt of syntax other than by following it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from steplint.syntax.python.parser import Unit

T = TypeVar("T")


def summary(compute: Callable[[Any, Unit], T]) -> Callable[[Any, Unit], T]:
    """Keeps the answer on the node: trees outlive an evaluation, and an edit is checked against it.

    Whatever reads a node's text, or statements that may not have run, must go through this.
    """

    @wraps(compute)
    def remembered(node: Any, unit: Unit) -> T:
        try:
            answer: T = node.summaries[remembered]
        except (AttributeError, KeyError):
            answer = vars(node).setdefault("summaries", {})[remembered] = compute(node, unit)
        return answer

    return remembered


def summaries_of(node: Any) -> Mapping[Callable[[Any, Unit], object], object]:
    """The questions that have been asked about a node, with their answers."""
    return getattr(node, "summaries", {})


@summary
def text_of(node: Any, unit: Unit) -> str:
    return unit.text(node)
