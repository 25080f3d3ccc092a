"""What is learnt of syntax other than by following it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from steplint.syntax.python.parser import Unit

T = TypeVar("T")


def summary(compute: Callable[[Any, Unit], T]) -> Callable[[Any, Unit], T]:
    """Keeps the answer on the node: trees outlive an evaluation."""

    @wraps(compute)
    def remembered(node: Any, unit: Unit) -> T:
        try:
            answer: T = node.summaries[remembered]
        except (AttributeError, KeyError):
            answer = vars(node).setdefault("summaries", {})[remembered] = compute(node, unit)
        return answer

    return remembered


@summary
def text_of(node: Any, unit: Unit) -> str:
    return unit.text(node)
