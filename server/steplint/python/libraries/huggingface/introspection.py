"""Code that asks which arguments a library's class takes, to pass it only those."""

from __future__ import annotations

from collections.abc import Callable

from steplint.python.interpreter.external import External
from steplint.python.interpreter.state import World
from steplint.python.libraries.huggingface.classes import library_class
from steplint.python.values.base import Thing, Unknown, constant_of
from steplint.python.values.calls import Call


class ParameterNames(Thing):
    """A signature, its `parameters`, or any collection of their names."""

    def __init__(self, class_name: str) -> None:
        self.class_name = class_name

    def truth(self) -> bool | None:
        return True

    def joined(self, other: Thing) -> Thing | None:
        return self if isinstance(other, ParameterNames) and other.class_name == self.class_name else None

    def operate(self, operator: str, other: Thing, world: World) -> Thing | None:
        return self if operator == "-" and [*map(constant_of, other.members() or ())] == ["self"] else None

    def attribute(self, name: str, world: World) -> Thing:
        return self if name == "parameters" else super().attribute(name, world)

    def method(self, name: str, call: Call) -> Thing:
        return self if name == "keys" else super().method(name, call)

    def has(self, key: Thing) -> bool | None:
        """Undecided where it depends on the release."""
        from steplint.trainer.catalog import lifetime, lineage

        if not isinstance(name := constant_of(key), str):
            return None
        lifetimes = [found for each in lineage(self.class_name) if (found := lifetime(each, name))]
        if any(found.added is None and found.removed is None for found in lifetimes):
            return True
        return None if lifetimes or not self.class_name.startswith(("transformers.", "trl.")) else False


def parameter_names(given: Thing, call: Call) -> ParameterNames | Unknown:
    kind = library_class(given.name.removesuffix(".__init__")) if isinstance(given, External) else None
    return ParameterNames(kind.name) if kind else call.unknown("a signature is only known at run time")


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {
    "inspect.signature": lambda call: parameter_names(call.get(0), call),
}
