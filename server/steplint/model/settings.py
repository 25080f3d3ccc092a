"""Settings, from flags, `[tool.steplint]` or the editor."""

from dataclasses import field

from steplint.model.facts import Supplied
from steplint.model.record import record


@record
class Settings:
    facts: Supplied = field(default_factory=Supplied)
    select: tuple[str, ...] | None = None  # None for the default rules
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()  # patterns, as in .gitignore
    python: str | None = None  # the project's interpreter: its folders are read, it is never started

    def over(self, other: "Settings") -> "Settings":
        """Both together; this one wins."""
        return Settings(
            self.facts.over(other.facts),
            other.select if self.select is None else self.select,
            self.ignore + other.ignore,
            self.exclude + other.exclude,
            self.python or other.python,
        )
