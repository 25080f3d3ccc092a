"""A rule is a module: its name, its docstring, and a function `check(context)` that yields findings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType

from steplint.rules.support.context import Findings, RuleContext


@dataclass(frozen=True)
class Rule:
    name: str
    group: str
    default: bool = True  # whether it is on when nothing is selected

    @property
    def summary(self) -> str:
        return (self._module.__doc__ or "").partition("\n")[0]

    @property
    def explanation(self) -> str:
        """Markdown, with a faulty example and the mended one."""
        return (self._module.__doc__ or "").partition("\n")[2].strip()

    @property
    def check(self) -> Callable[[RuleContext], Findings] | None:
        """None where the finding is made while a file is read."""
        return getattr(self._module, "check", None)

    @cached_property
    def _module(self) -> ModuleType:
        return import_module(f"steplint.rules.{self.group}.{self.name.replace('-', '_')}")
