"""Dataclasses, and dicts whose keys are attributes."""

from steplint.python.interpreter.classes import Class, Field, Instance, described_field
from steplint.python.interpreter.external import ExternalName
from steplint.python.libraries.huggingface.arguments import ArgumentsObject
from steplint.python.libraries.huggingface.introspection import class_of, parameter_names
from steplint.python.libraries.stdlib.builtins import FUNCTIONS as BUILTINS
from steplint.python.libraries.stdlib.standard import copied
from steplint.python.libraries.support import Behaviour, pair, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import AbstractValue, Binding, Call, Const, Native, Unknown, constant_of
from steplint.python.values.mappings import DictValue, keywords_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter

MAX_NESTING_DEPTH = 12
STEPS_FOR_A_COPY = 8


def _dataclass(call: Call, options: Call | None = None) -> AbstractValue:
    made, given = call.find(0), options or call
    if made is None:
        return Native(lambda inner: _dataclass(inner, call))
    keyword_only, has_init = given.get(None, "kw_only").truth(), given.get(None, "init", True).truth()
    if not isinstance(made, Class) or keyword_only is None or not has_init:
        return call.out_of_sight("dataclass")
    made.is_record, made.keyword_only = True, keyword_only
    return made


def _field(call: Call) -> AbstractValue:
    default = call.keywords.get("default") or next(iter(call.positional), None)
    if default is None and call.hidden:
        default = Binding(call.hidden)
    in_init = call.get(None, "init", True).truth() is not False
    field = Field(default, call.find(None, "default_factory"), in_init)
    field.alias = call.find(None, "validation_alias") or call.find(None, "alias")
    field.keyword_only = call.get(None, "kw_only").truth() is not False
    return field


def _named_tuple(call: Call) -> AbstractValue:
    given = call.get(1, "field_names")
    text = constant_of(given)
    listed = [constant_of(member) for member in given.members() or ()]
    names = text.replace(",", " ").split() if isinstance(text, str) else listed
    if not names or not all(names) or call.keywords.keys() - {"field_names", "typename"}:
        return unread(call, given)
    base = ExternalName("typing.NamedTuple")
    return Class(
        call.interpreter, str(constant_of(call.get(0, "typename"))), [base], {}, dict.fromkeys(names, "")
    )


def as_mapping(value: AbstractValue, interpreter: Interpreter, dotted: bool, depth: int = 0) -> AbstractValue:
    """A copy in which records and dicts, at every level, are dicts."""
    source = value.attributes if type(value) is Instance and value.of and value.of.is_record else value
    if not isinstance(source, SequenceValue | DictValue):
        return value
    if depth > MAX_NESTING_DEPTH or (depth > 1 and interpreter.budget.exhausted):
        return Unknown(PythonOrigin.TOO_LARGE(), interpreter.span)
    interpreter.budget.steps += STEPS_FOR_A_COPY
    if isinstance(source, SequenceValue) and (members := source.members()) is not None:
        copies = [as_mapping(member, interpreter, dotted, depth + 1) for member in members]
        return SequenceValue(interpreter, copies, source.kind)
    if not isinstance(source, DictValue):
        return value
    entries = {
        key: e.holding(as_mapping(e.value, interpreter, dotted, depth + 1))
        for key, e in source.entries.items()
    }
    return DictValue(interpreter, entries, source.hidden, dotted)


def _asdict(call: Call) -> AbstractValue:
    given = call.get(0)
    if isinstance(given, ArgumentsObject):
        return given.as_dictionary(call)
    made = as_mapping(given, call.interpreter, dotted=False)
    return made if isinstance(made, DictValue) else unread(call, given)


def _replace(call: Call) -> AbstractValue:
    given = call.get(0)
    made = copied(given, call)
    if made is given or not isinstance(made, Instance):
        return unread(call, given)
    made.attributes.update(keywords_of(call), call.interpreter)
    if isinstance(made, ArgumentsObject):
        made.anchor, made.extent, made.is_copy = call.anchor, call.span, False
    made.after_init(call)
    return made


def _fields(call: Call) -> AbstractValue:
    given = call.get(0)
    record = given.of if isinstance(given, Instance) else given
    if not isinstance(record, Class) or len(record.own_ancestors) < len(record.ancestors):
        return parameter_names(given, call)
    return pair(call, *(described_field(name, call.interpreter) for name in record.fields()))


def _is_dataclass(call: Call) -> AbstractValue:
    given = call.get(0)
    record = given.of if isinstance(given, Instance) else given
    if isinstance(given, ArgumentsObject) or (
        (kind := class_of(given, call.interpreter)) and not kind.trains
    ):
        return Const(True)
    if isinstance(record, Class) and len(record.own_ancestors) == len(record.ancestors):
        return Const(any(ancestor.is_record for ancestor in record.own_ancestors))
    if isinstance(given, Const | SequenceValue | DictValue):
        return Const(False)
    return call.pure()


def _dotted(call: Call) -> AbstractValue:
    return as_mapping(BUILTINS["builtins.dict"](call), call.interpreter, dotted=True)


FUNCTIONS: dict[str, Behaviour] = {
    "dataclasses.dataclass": _dataclass,
    "pydantic.dataclass": _dataclass,
    "dataclasses.field": _field,
    "pydantic.Field": _field,
    "collections.namedtuple": _named_tuple,
    "dataclasses.asdict": _asdict,
    "dataclasses.replace": _replace,
    "dataclasses.fields": _fields,
    "dataclasses.is_dataclass": _is_dataclass,
    **dict.fromkeys(("easydict.EasyDict", "munch.munchify", "munch.Munch.fromDict"), _dotted),
    **dict.fromkeys(("box.Box", "box.ConfigBox"), _dotted),
}
