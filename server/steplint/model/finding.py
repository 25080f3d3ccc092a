"""What steplint has to say about a file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from steplint.text.source import Edit
from steplint.text.span import Span

FAILURE = "internal-error"


class Severity(IntEnum):
    """From most to least severe, numbered as in the language server protocol."""

    ERROR = 1
    WARNING = 2
    INFORMATION = 3
    HINT = 4

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Fix:
    """Edits, with what they promise of the run. It is only a proposal until `rules.proof` has tried it."""

    title: str = ""
    edits: tuple[Edit, ...] = ()
    safe: bool = False  # keeps the run's meaning and rests on no assumption, so `check --fix` applies it
    values: Mapping[str, object] = field(default_factory=dict, hash=False)  # of arguments; None removes
    numbers: Mapping[str, object] = field(default_factory=dict, hash=False)  # of the plan, by its fields
    supplies_fact: bool = False  # it tells steplint something, and is not to blame for what that reveals
    proven: bool = False


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    message: str  # plain text
    span: Span
    fixes: tuple[Fix, ...] = ()
    related: tuple[tuple[Span, str], ...] = ()

    @property
    def is_failure(self) -> bool:
        return self.rule == FAILURE


def unreadable(message: str, span: Span, severity: Severity = Severity.WARNING) -> Finding:
    """Of a file that its real loader would refuse, or that steplint could not read."""
    return Finding("unreadable-file", severity, message, span)


def past_limit(message: str, span: Span) -> Finding:
    return unreadable(message, span, Severity.INFORMATION)


def failure(path: str, error: Exception, part: str = "steplint") -> Finding:
    """Of a file on which `part` raised. The traceback goes to the log."""
    import logging  # slow to load, and rarely needed

    logging.getLogger("steplint").error("%s failed on %r", part, path, exc_info=error)
    message = f"{os.path.basename(path)} was not fully checked: {part} failed with {type(error).__name__}."
    return Finding(FAILURE, Severity.WARNING, message, Span.start_of(path))
