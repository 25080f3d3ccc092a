"""A rule is a module: its name, its docstring, and a function `check(subject)` that yields faults."""

from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from steplint.rules.support.context import Fault, RuleContext


class Rule(NamedTuple):
    """Its module is imported when first needed, so a list of names costs nothing."""

    name: str
    group: str
    default: bool = True  # whether it is on when nothing is selected

    @property
    def summary(self) -> str:
        return self._documentation.partition("\n")[0]

    @property
    def explanation(self) -> str:
        """Markdown, with a faulty example and the mended one."""
        return self._documentation.partition("\n")[2].strip()

    @property
    def check(self) -> "Callable[[RuleContext], Iterable[Fault]] | None":
        """None for a problem that is found while a file is read."""
        return getattr(self._module, "check", None)

    @property
    def _documentation(self) -> str:
        return self._module.__doc__ or ""

    @property
    def _module(self) -> ModuleType:
        return import_module(f"steplint.rules.{self.group}.{self.name.replace('-', '_')}")
