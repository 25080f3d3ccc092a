"""The built-in functions that ask about an object's attributes or type."""

from steplint.model.arguments import Syntax
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.imports import Module
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import Behaviour, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Union,
    Unknown,
    constant_of,
    invalidate,
    join,
    options_of,
)
from steplint.python.values.mappings import DictValue, entry_for
from steplint.python.values.sequences import SequenceValue


def _has(owner: AbstractValue, name: str, call: Call) -> bool | None:
    """Whether `owner` has an attribute, where all that it has is in sight."""
    if isinstance(owner, DictValue) and name in ("get", "items", "keys", "values"):
        return True
    if isinstance(owner, DictValue) and owner.dotted:
        return owner.has(Const(name))
    if isinstance(owner, Module):
        return name in owner.scope.slots or None
    if not isinstance(owner, Instance):
        return None
    if owner.of and owner.of.lookup(name):
        return True
    own = owner.attributes.has(Const(name))
    if own or not hasattr(owner, "kind"):
        open_ended = owner.of and (
            owner.of.lookup("__getattr__") or len(owner.of.own_ancestors) < len(owner.of.ancestors)
        )
        return None if open_ended and not own else own
    return isinstance(owner.attribute(name, call.interpreter), Const) or None


def _hasattr(call: Call) -> AbstractValue:
    name = constant_of(call.get(1))
    owners = options_of(call.get(0)) if isinstance(name, str) else ()
    answers = {_has(owner, name, call) for owner in owners}
    answer = answers.pop() if len(answers) == 1 else None
    return call.pure() if answer is None else Const(answer)


def _getattr(call: Call) -> AbstractValue:
    owner, name, default = call.get(0), constant_of(call.get(1)), call.find(2)
    if not isinstance(name, str):
        call.escape(owner)
        return call.get(1).unknown(LibraryOrigin.COMPUTED_NAME("getattr"), call.span)
    has = _hasattr(call).truth()
    if default and has is False:
        return default
    found = owner.attribute(name, call.interpreter)
    return join([found, default], call.span) if default and not has else found


def _setattr(call: Call) -> AbstractValue:
    owner, key = call.get(0), call.get(1)
    if isinstance(key, Union) or not isinstance(name := constant_of(key), str) or len(call.positional) < 3:
        invalidate([owner, call.get(2)], Unknown(LibraryOrigin.COMPUTED_NAME("setattr"), call.span))
        return NONE
    place = key.to_value().span if isinstance(key, Const) and key.literal else None
    inside = place and place._replace(
        column=place.end_column - 1 - len(name), end_column=place.end_column - 1
    )
    entry = Binding(call.get(2), Syntax.ASSIGNMENT, inside, call.positional[2].text)
    owner.set_attribute(name, entry_for(key, entry), call.interpreter)
    return NONE


def _type(call: Call) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, Const):
        return ExternalName(f"builtins.{type(given.constant).__name__}")
    if len(call.positional) != 1:
        return call.out_of_sight("type")
    return (given.of if isinstance(given, Instance) else None) or call.pure()


_BUILTIN_TYPES = {
    f"builtins.{kind.__name__}": kind for kind in (bool, int, float, str, list, tuple, set, dict)
} | {
    f"{module}.{name}": dict
    for module in ("collections.abc", "typing")
    for name in ("Mapping", "MutableMapping")
}


def _is_instance(value: AbstractValue, kind: AbstractValue) -> bool | None:
    if isinstance(kind, Class):
        return kind in value.of.ancestors if isinstance(value, Instance) and value.of else None
    if not (isinstance(kind, ExternalName) and (builtin := _BUILTIN_TYPES.get(kind.name))):
        return None
    if isinstance(value, Const):
        return isinstance(value.constant, builtin)
    if type(value) is DictValue and not value.dotted:
        return builtin is dict
    if isinstance(value, SequenceValue) and value.members() is not None:
        return builtin.__name__ == value.kind
    is_object = value.present and not value.may_raise and not isinstance(value, ExternalName)
    return False if is_object and builtin in (bool, int, float, str) else None


def _isinstance(call: Call) -> AbstractValue:
    kinds = call.get(1).members() or [call.get(1)]
    answers = {_is_instance(call.get(0), kind) for kind in kinds}
    if True in answers or None not in answers:
        return Const(True in answers)
    return call.unknown(PythonOrigin.RESULT("isinstance"))


def _callable(call: Call) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, Function | Class | Const | SequenceValue | DictValue):
        return Const(isinstance(given, Function | Class))
    return call.unknown(PythonOrigin.RESULT("callable"))


FUNCTIONS: dict[str, Behaviour] = {
    "builtins.vars": lambda call: call.get(0).attribute("__dict__", call.interpreter),
    "builtins.hasattr": _hasattr,
    "builtins.getattr": _getattr,
    "builtins.setattr": _setattr,
    "builtins.object.__setattr__": _setattr,
    "builtins.object.__new__": lambda call: (
        Instance(call.interpreter, kind) if isinstance(kind := call.get(0), Class) else unread(call)
    ),
    "builtins.type": _type,
    "builtins.isinstance": _isinstance,
    "builtins.callable": _callable,
}
