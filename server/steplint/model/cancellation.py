"""Lets a long piece of background analysis be dropped for something urgent."""

from collections.abc import Callable
from typing import NamedTuple


class Cancelled(BaseException):
    """Not an `Exception`, which would be taken for a reader's failure."""


class CancellationToken(NamedTuple):
    is_cancelled: Callable[[], bool] = lambda: False

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled():
            raise Cancelled


NEVER = CancellationToken()
