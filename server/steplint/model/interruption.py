"""Until its users call `Files.raise_if_cancelled`."""

from steplint.model.cancellation import NEVER

tokens = [NEVER]


def give_way() -> None:
    tokens[0].raise_if_cancelled()
