"""Code that asks which arguments a library's class takes, to pass it only those."""

from steplint.model.manifest import LibraryClass
from steplint.python.interpreter.classes import Class
from steplint.python.interpreter.external import ExternalName
from steplint.python.libraries.support import Behaviour
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Call, Unknown, constant_of
from steplint.python.values.state import Interpreter
from steplint.trainer.catalog import LIBRARIES, lifetime, lineage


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
        return self if name == "keys" else call.pure()

    def projected(self, name: str) -> AbstractValue | None:
        return self if name == "name" else None

    def has(self, key: AbstractValue) -> bool | None:
        """Undecided where it depends on the release."""
        if not isinstance(name := constant_of(key), str):
            return None
        lifetimes = [found for each in lineage(self.class_name) if (found := lifetime(each, name))]
        if any(found.added is None and found.removed is None for found in lifetimes):
            return True
        return None if lifetimes or self.class_name.partition(".")[0] not in LIBRARIES else False


def class_of(value: AbstractValue, interpreter: Interpreter) -> LibraryClass | None:
    """The Trainer or class of arguments that `value` is, or derives from."""
    names = value.external_bases if isinstance(value, Class) else []
    names = [value.name] if isinstance(value, ExternalName) else names
    return next(filter(None, map(interpreter.models.run_class, names)), None)


def parameter_names(given: AbstractValue, call: Call) -> ParameterNames | Unknown:
    name = given.name.removesuffix(".__init__") if isinstance(given, ExternalName) else ""
    kind = call.interpreter.models.run_class(name)
    return ParameterNames(kind.name) if kind else call.unknown(PythonOrigin.RESULT("signature"))


FUNCTIONS: dict[str, Behaviour] = {"inspect.signature": lambda call: parameter_names(call.get(0), call)}
