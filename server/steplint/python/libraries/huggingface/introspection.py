"""Code that asks which arguments a library's class takes, to pass it only those."""

from __future__ import annotations

from collections.abc import Callable

from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.state import Interpreter
from steplint.python.libraries.huggingface.classes import library_class
from steplint.python.values.base import AbstractValue, Unknown, constant_of
from steplint.python.values.calls import Call


class ParameterNames(AbstractValue):
    """A signature, its `parameters`, or any collection of their names."""

    def __init__(self, class_name: str) -> None:
        self.class_name = class_name

    def truth(self) -> bool | None:
        return True

    def joined(self, other: AbstractValue) -> AbstractValue | None:
        return self if isinstance(other, ParameterNames) and other.class_name == self.class_name else None

    def operate(self, operator: str, other: AbstractValue, interpreter: Interpreter) -> AbstractValue | None:
        return self if operator == "-" and [*map(constant_of, other.members() or ())] == ["self"] else None

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return self if name == "parameters" else super().attribute(name, interpreter)

    def method(self, name: str, call: Call) -> AbstractValue:
        return self if name == "keys" else super().method(name, call)

    def has(self, key: AbstractValue) -> bool | None:
        """Undecided where it depends on the release."""
        from steplint.trainer.catalog import lifetime, lineage

        if not isinstance(name := constant_of(key), str):
            return None
        lifetimes = [found for each in lineage(self.class_name) if (found := lifetime(each, name))]
        if any(found.added is None and found.removed is None for found in lifetimes):
            return True
        return None if lifetimes or not self.class_name.startswith(("transformers.", "trl.")) else False


def parameter_names(given: AbstractValue, call: Call) -> ParameterNames | Unknown:
    kind = library_class(given.name.removesuffix(".__init__")) if isinstance(given, ExternalName) else None
    return ParameterNames(kind.name) if kind else call.unknown("a signature is only known at run time")


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "inspect.signature": lambda call: parameter_names(call.get(0), call),
}
