"""What pydantic does to a model's fields after they are given."""

import ast
import re

from steplint.python.analysis.summaries import text_of
from steplint.python.interpreter.classes import Class, Field, Instance
from steplint.python.interpreter.functions import Function
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.records import as_mapping
from steplint.python.libraries.stdlib.system import dotenv_names
from steplint.python.libraries.support import Behaviour, call_with, unread
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, AbstractValue, Binding, Call, Unknown, constant_of, join
from steplint.python.values.mappings import HIDDEN, DictValue, holder_of

_ONE_CLASS = r"""["']?(?:Optional\[)?["']?(\w+)["']?\]?(?: *\| *None)?["']?"""


def _validate(call: Call) -> AbstractValue:
    instance = call.receiver
    if not isinstance(instance, Instance) or not (model := instance.of):
        return call.out_of_sight("BaseModel")
    if _has_alias_generator(model):
        instance.attributes.invalidate_keys(Unknown(LibraryOrigin.ALIASES(model.name), call.span))
    if model.outside_base("BaseSettings"):
        _heed_environment(instance, model, call)
    _build_sections(instance, model, call)
    for _, method in model.methods():
        for mark in getattr(method.node, "decorator_list", ()):
            if "valid" in text_of(mark, method.unit):
                _run_validator(method, mark, instance, model, call)
    if hook := model.lookup("model_post_init"):
        call.invoke(hook, instance, call.unknown(PythonOrigin.RUN_TIME("context")))
    return NONE


def _declare(call: Call) -> AbstractValue:
    if isinstance(call.receiver, Class):
        call.receiver.is_record = True
    return NONE


def _from_dict(call: Call) -> AbstractValue:
    return call_with(call.receiver, call, call.get(0))


def _to_dict(call: Call) -> AbstractValue:
    if call.keywords or not isinstance(call.receiver, Instance):  # they leave fields out, or rename them
        return unread(call)
    return as_mapping(call.receiver, call.interpreter, dotted=False)


def _has_alias_generator(model: Class) -> bool:
    options = model.lookup("model_config") or model.lookup("Config")
    names = holder.entries if (holder := holder_of(options)) else getattr(options, "keywords", ())
    return "alias_generator" in names


def _heed_environment(instance: Instance, model: Class, call: Call) -> None:
    """A variable sets the field that its name ends with, or a section that it goes on from."""
    interpreter = call.interpreter
    names = [*interpreter.environment.slots, *dotenv_names(None, interpreter)]
    names += interpreter.launch.environment if interpreter.launch else ()
    for field in model.fields().keys() - call.keywords.keys():
        declared = model.lookup(field)
        alias = constant_of(declared.alias) if isinstance(declared, Field) else None
        spelled = rf"(?i)(?:{re.escape(field)}|{re.escape(str(alias or field))})(?:$|__)"
        if any(name is HIDDEN or re.search(spelled, str(name)) for name in names):
            why = call.unknown(LibraryOrigin.VARIABLE_MAY_SET(model.name, field))
            instance.attributes.store.set(field, Binding(why))


def _build_sections(instance: Instance, model: Class, call: Call) -> None:
    """A dict that is given for a field whose type is another model becomes that model."""
    interpreter = call.interpreter
    for name, record in model.fields().items():
        entry = instance.attributes.store.slots.get(name)
        if not entry or not isinstance(given := entry.value, DictValue) or not record.scope:
            continue
        named = re.fullmatch(_ONE_CLASS, record.annotations[name])
        if named and isinstance(kind := record.scope.find(named[1]), Class) and kind.is_record:
            interpreter.budget.steps += 1
            too_late = call.unknown(PythonOrigin.EFFORT())
            built = too_late if interpreter.budget.exhausted else call_with(kind, call, given)
            instance.attributes.store.set(name, entry.holding(built))


def _run_validator(method: Function, mark: ast.expr, instance: Instance, model: Class, call: Call) -> None:
    text, arguments = text_of(mark, method.unit), getattr(mark, "args", ())
    fields = [given.value for given in arguments if isinstance(given, ast.Constant) and given.value != "*"]
    if re.search(r"model_validator\(\s*mode *= *.after", text):
        call.invoke(method, instance)
    elif not fields or len(fields) < len(arguments):
        instance.attributes.invalidate_keys(Unknown(LibraryOrigin.VALIDATOR(model.name), call.span))
    for name in fields:
        if entry := instance.attributes.store.slots.get(name):
            others = [call.unknown(PythonOrigin.RUN_TIME("info"))] * max(len(method.parameters) - 2, 0)
            result = call.invoke(method, model, entry.value, *others)
            # Whether a default is validated depends on options, so only an unchanged one is known.
            result = result if name in call.keywords else join([entry.value, result], call.span)
            instance.attributes.store.set(name, entry.holding(result))


_HOOKS: dict[str, Behaviour] = {
    ".__init_subclass__": _declare,
    ".__post_init__": _validate,
    **dict.fromkeys((".model_validate", ".parse_obj"), _from_dict),
    **dict.fromkeys(("().model_dump", "().dict"), _to_dict),
}
_BASES = ("pydantic.BaseModel", "pydantic.BaseSettings", "pydantic_settings.BaseSettings")
FUNCTIONS = {base + hook: behaviour for base in _BASES for hook, behaviour in _HOOKS.items()}
