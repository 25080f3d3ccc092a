"""What pydantic does to a model's fields after they are given."""

from __future__ import annotations

import ast
import re

from steplint.python.analysis.summaries import text_of
from steplint.python.interpreter.classes import Class, Field, Instance
from steplint.python.interpreter.functions import Function
from steplint.python.libraries.stdlib.system import dotenv_names
from steplint.python.values.base import Unknown, constant_of, join
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import HIDDEN, DictValue, holder_of

_ONE_CLASS = r"""["']?(?:Optional\[)?["']?(\w+)["']?\]?(?: *\| *None)?["']?"""


def validate(instance: Instance, model: Class, call: Call) -> None:
    if _has_alias_generator(model):
        instance.attributes.invalidate_keys(
            Unknown(f"{model.name} takes its fields by other names", call.span)
        )
    if model.outside_base("BaseSettings"):
        _heed_environment(instance, model, call)
    _build_sections(instance, model, call)
    for _, method in model.methods():
        for mark in getattr(method.node, "decorator_list", ()):
            if "valid" in text_of(mark, method.unit):
                _run_validator(method, mark, instance, model, call)
    if hook := model.lookup("model_post_init"):
        call.invoke(hook, instance, call.unknown("pydantic's context"))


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
            why = call.unknown(f"an environment variable may set {model.name}.{field}")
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
            inner = Call(interpreter, call.span, [], given.entries, call.anchor)
            inner.hidden = given.hidden
            interpreter.steps += 1
            built = (
                call.unknown("it is past the limit on effort") if interpreter.exhausted else kind.call(inner)
            )
            instance.attributes.store.set(name, entry.holding(built))


def _run_validator(method: Function, mark: ast.expr, instance: Instance, model: Class, call: Call) -> None:
    text, arguments = text_of(mark, method.unit), getattr(mark, "args", ())
    fields = [given.value for given in arguments if isinstance(given, ast.Constant) and given.value != "*"]
    if re.search(r"model_validator\(\s*mode *= *.after", text):
        call.invoke(method, instance)
    elif not fields or len(fields) < len(arguments):
        instance.attributes.invalidate_keys(Unknown(f"a validator of {model.name} may change it", call.span))
    for name in fields:
        if entry := instance.attributes.store.slots.get(name):
            others = [call.unknown("pydantic gives it")] * max(len(method.parameters) - 2, 0)
            result = call.invoke(method, model, entry.value, *others)
            # Whether a default is validated depends on options, so only an unchanged one is known.
            result = result if name in call.keywords else join([entry.value, result], call.span)
            instance.attributes.store.set(name, entry.holding(result))
