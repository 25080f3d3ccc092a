"""The project's own classes and their instances."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from steplint.model.arguments import Syntax
from steplint.model.dataset import Dataset
from steplint.model.origin import WRITTEN, Origin
from steplint.model.value import Opaque, Value, exact, unknown
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.external import ExternalName, call_external
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.interpreter.scopes import Scope
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Method,
    Native,
    Unknown,
    constant_of,
    each_of,
    escape,
    invalidate,
    join,
    options_of,
    run_unknown_code,
)
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue
from steplint.python.values.state import Interpreter
from steplint.syntax.python.parser import Unit
from steplint.text.span import Span

MAX_ANCESTORS = 32

# Bases that belong to the language, and do nothing to an instance that is not followed here.
_PLAIN_BASES = (
    ".object",
    ".dict",
    "abc.ABC",
    ".Generic",
    ".Protocol",
    ".NamedTuple",
    ".TypedDict",
    "Enum",
    ".str",
    ".int",
)
_FOLLOWED_HOOKS = """
new init post_init init_subclass set_name call enter exit getitem setitem iter next get set getattr setattr
"""
_FOLLOWED = frozenset(f"__{name}__" for name in _FOLLOWED_HOOKS.split())
_LISTS_OF_FIELDS = ("__annotations__", "__dataclass_fields__", "__fields__", "model_fields")
_ATTRIBUTE_ACCESS = {"__getattr__", "__setattr__", "__delattr__", "__getstate__", "__setstate__", "__repr__"}


class Field(AbstractValue):
    """`dataclasses.field(...)`, or pydantic's `Field(...)`."""

    __slots__ = ("alias", "default", "factory", "in_init", "keyword_only")

    def __init__(self, default: Binding | None, factory: AbstractValue | None, in_init: bool = True) -> None:
        self.default = default
        self.factory = factory
        self.in_init, self.keyword_only = in_init, False
        self.alias: AbstractValue | None = None  # the keyword by which pydantic takes it


class Member(AbstractValue):
    """An enum's member, of which only the name and the value are followed."""

    may_raise = True

    def __init__(self, of: Class, why: Unknown, parts: dict[str, AbstractValue]) -> None:
        self.of_enum = of
        self.why = why
        self.parts = parts

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        return self.parts.get(name) or self.why

    def to_value(self) -> Value[Any]:
        return self.why.to_value()

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.why


class Class(AbstractValue):
    scope: Scope | None = None  # in which its annotations are written
    keyword_only = False  # its own fields, as under `dataclass(kw_only=True)`
    tampered: Unknown | None = None  # by a metaclass or a decorator

    def __init__(
        self,
        interpreter: Interpreter,
        name: str,
        bases: list[AbstractValue],
        entries: dict[str, Binding],
        annotations: dict[str, str],
    ) -> None:
        self.name, self.models = name, interpreter.models
        self.attributes = DictValue(interpreter, entries)
        # A later `Config.size = 8` changes no field's default.
        self.written = HeapObject(interpreter.heap, dict(entries))
        self.annotations = annotations  # the fields that it declares itself, with their types as written
        self.ancestors: list[AbstractValue] = [self, *_linearised(bases)][:MAX_ANCESTORS]
        self.own_ancestors = [ancestor for ancestor in self.ancestors if isinstance(ancestor, Class)]
        self.external_bases = [base.name for base in self.ancestors if isinstance(base, ExternalName)]
        self.is_record = self.outside_base("NamedTuple", "TypedDict")
        for entry in entries.values():
            if isinstance(entry.value, Function) and entry.value.owner is None:
                entry.value.owner = self

    def outside_base(self, *names: str) -> bool:
        return any(base.endswith(names) for base in self.external_bases)

    @property
    def is_run_class(self) -> bool:
        return any(map(self.models.run_class, self.external_bases))

    @property
    def unseen_base(self) -> AbstractValue | None:
        """A base that may do anything to an instance."""
        for base in self.ancestors:
            if isinstance(base, Class):
                if base.tampered:
                    return base.tampered
            elif not isinstance(base, ExternalName) or not (
                (base.present and base.name.endswith(_PLAIN_BASES))
                or self.models.is_pure(f"{base.name}.__init__")
                or self.models.run_class(base.name)
            ):
                return base
        return None

    def inherited(self, suffix: str) -> str | None:
        """The name of the first model that a library's base class has for this."""
        names = (base + suffix for base in self.external_bases)
        return next((name for name in names if self.models.function(name) or self.models.is_pure(name)), None)

    def lookup(self, name: str, after: Class | None = None) -> AbstractValue | None:
        ancestors = self.own_ancestors
        for ancestor in ancestors[ancestors.index(after) + 1 :] if after in ancestors else ancestors:
            if name in ancestor.attributes.store.slots:
                return ancestor.attributes.find(name)
        return None

    def methods(self) -> Iterator[tuple[str, Function]]:
        for ancestor in self.own_ancestors:
            for name, entry in ancestor.attributes.entries.items():
                if isinstance(entry.value, Function):
                    yield name, entry.value

    def fields(self) -> dict[str, Class]:
        """A record's fields in order, each with the class that gives its default."""
        records = [ancestor for ancestor in reversed(self.own_ancestors) if ancestor.is_record]
        return {
            name: record
            for record in records
            for name, annotation in record.annotations.items()
            if not annotation.endswith("KW_ONLY")
        }

    def follows_marker(self, name: str) -> bool:
        """Whether its own field can only be given by keyword, for all or after `_: KW_ONLY`."""
        earlier = takewhile(lambda field: field[0] != name, self.annotations.items())
        return self.keyword_only or any(annotation.endswith("KW_ONLY") for _, annotation in earlier)

    def field_default(self, name: str, call: Call) -> Binding | None:
        entries = (ancestor.written.slots.get(name) for ancestor in self.fields()[name].own_ancestors)
        entry: Binding | None = next(filter(None, entries), None)
        if entry and isinstance(field := entry.value, Field):
            if field.factory:
                return entry._replace(value=call.invoke(field.factory), text=None)
            entry = field.default and entry._replace(value=field.default.value, text=field.default.text)
        if entry and isinstance(entry.value, Const):
            return entry.holding(entry.value.described(PythonOrigin.FIELD_DEFAULT(self.name, name)))
        return entry

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        found = self.lookup(name)
        if isinstance(found, Function) and found.binding == "classmethod":
            return Partial(found, [Binding(self)], {})
        if isinstance(found, Field):
            found = found.default and found.default.value
        if getter := _hook(found, "__get__"):
            return Call(interpreter, interpreter.span, [], {}).invoke(getter, NONE, self)
        if not found and name in _LISTS_OF_FIELDS and (self.is_record or name == "__annotations__"):
            names = self.annotations if name == "__annotations__" else self.fields()
            return DictValue(
                interpreter, {field: Binding(described_field(field, interpreter)) for field in names}
            )
        if found and self.outside_base("Enum") and not isinstance(found, Function):
            why = Unknown(PythonOrigin.RUN_TIME(f"{self.name}.{name}"), interpreter.span)
            return Member(self, why, {"name": Const(name), "value": found})
        return found or (Const(self.name) if name == "__name__" else Method(self, name))

    def method(self, name: str, call: Call) -> AbstractValue:
        model = self.inherited(f".{name}")
        return call_external(model, call, self) if model else super().method(name, call)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self.attributes.store.set(name, entry)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        values = [*self.attributes.held(), *self.own_ancestors]
        for name, entry in self.attributes.entries.items():
            if not isinstance(entry.value, Function | Class | Field | Unknown):
                self.attributes.store.set(name, entry.holding(why))
        self.attributes.store.watch(self)
        self.attributes.store.heap.settle(self, why)
        return values

    def truth(self) -> bool | None:
        return True

    def call(self, call: Call) -> AbstractValue:
        if model := self.inherited(".__new__"):
            return call_external(model, call, self)
        if self.outside_base("TypedDict", "builtins.dict") and (made := self._as_dictionary(call)):
            return made
        maker = self.lookup("__new__")
        made = maker.call(call.with_arguments([Binding(self), *call.positional])) if maker else None
        instances = options_of(made) if made else (Instance(call.interpreter, self),)

        def initialised(instance: AbstractValue) -> AbstractValue:
            if isinstance(instance, Instance):
                instance.initialise(call)
                instance.allow_for_hooks(call)
            return instance

        return each_of(call.interpreter, instances, initialised, call.span)

    def _as_dictionary(self, call: Call) -> AbstractValue | None:
        """For a subclass of dict that adds, at most, access to its entries as attributes."""
        names = {name for ancestor in self.own_ancestors for name in ancestor.attributes.entries}
        dotted = "__getattr__" in names and names <= _ATTRIBUTE_ACCESS
        if written := self.lookup("__init__"):
            dotted = names == {"__init__"} and _only_shares_its_entries(written)
            if not dotted:
                return None
        elif any(name not in _ATTRIBUTE_ACCESS for name, _ in self.methods()):
            return None
        made = ExternalName("builtins.dict").call(call)
        if isinstance(made, DictValue):
            made.dotted = dotted
        return made


def _linearised(bases: list[AbstractValue]) -> list[AbstractValue]:
    """Python's C3 order."""
    orders = [list(getattr(base, "ancestors", [base])) for base in bases] + [list(bases)]
    found = []
    while orders := [order for order in orders if order]:
        heads = (order[0] for order in orders if not any(order[0] in other[1:] for other in orders))
        found.append(head := next(heads, orders[0][0]))
        orders = [[base for base in order if base is not head] for order in orders]
    return found


def _hook(value: AbstractValue | None, name: str) -> AbstractValue | None:
    """An instance's special method, bound."""
    function = value.of.lookup(name) if isinstance(value, Instance) and value.of else None
    return Partial(function, [Binding(value)], {}) if function and value else None


def _only_shares_its_entries(initialiser: AbstractValue) -> bool:
    """`super().__init__(*args, **kwargs)` and `self.__dict__ = self`."""
    return isinstance(initialiser, Function) and _shares_entries(initialiser.node, initialiser.unit)


@summary
def _shares_entries(node: Any, unit: Unit) -> bool:
    text = unit.lines(node).replace(" ", "")
    return "self.__dict__=self" in text and ").__init__(*" in text and len(node.body) == 2


def described_field(name: str, interpreter: Interpreter) -> Instance:
    """What `dataclasses.fields` gives for one field."""
    field = Instance(interpreter)
    details = Unknown(PythonOrigin.RUN_TIME(f"the field {name}"), interpreter.span)
    field.attributes = DictValue(interpreter, {"name": Binding(Const(name))}, details)
    return field


class Instance(AbstractValue):
    """With no class it is a bare namespace, as argparse gives."""

    def __init__(self, interpreter: Interpreter, of: Class | None = None) -> None:
        self.of = of
        self.attributes = DictValue(interpreter)

    @property
    def name(self) -> str:
        return self.of.name if self.of else "the object"

    def initialise(self, call: Call, after: Class | None = None) -> None:
        """Runs the first `__init__` after that class's, which a dataclass has without writing it."""
        ancestors = self.of.own_ancestors if self.of else []
        for ancestor in ancestors[ancestors.index(after) + 1 :] if after in ancestors else ancestors:
            if written := ancestor.attributes.find("__init__"):
                written.call(call.with_arguments([Binding(self), *call.positional]))
                return
            if ancestor.is_record:
                self.fill_fields(ancestor, call)
                self.after_init(call)
                return
        self.initialise_base(call)

    def initialise_base(self, call: Call) -> None:
        """The `__init__` of a class from outside the project."""
        if self.of and (base := self.of.unseen_base):
            call.out_of_sight(f"{self.name}.__init__")
            self.attributes.invalidate_keys(base.unknown(PythonOrigin.BASE_CLASS(self.name), call.span))
        elif self.of and (model := self.of.inherited(".__init__")):
            call_external(model, call, self)

    def allow_for_hooks(self, call: Call) -> None:
        """Python calls most special methods unasked, so those with effects may run after any statement."""
        for name, method in self.of.methods() if self.of else ():
            if name.endswith("__") and name not in _FOLLOWED and method.has_plain_effects:
                call.interpreter.heap.implicit.append(bound := Partial(method, [Binding(self)], {}))
                invalidate([bound], call.unknown(PythonOrigin.CHANGED(f"{self.name}.{name}")))
        for ancestor in self.of.own_ancestors if self.of else ():
            if ancestor.tampered:
                run_unknown_code([self, *call.values()], ancestor.tampered, call.interpreter)

    def fill_fields(self, record: Class, call: Call) -> None:
        position = 0
        for name, owner in record.fields().items():
            declared = record.lookup(name)
            given = None
            if not isinstance(declared, Field) or declared.in_init:
                by_place = position < len(call.positional) and not (
                    getattr(declared, "keyword_only", False) or owner.follows_marker(name)
                )
                given = call.positional[position] if by_place else None
                given = given or _by_keyword(name, declared, call)
                if unseen := not given and (call.spread or call.hidden):
                    given = Binding(unseen)
                position += by_place
            default = record.field_default(name, call) if not given or given.optional else None
            if given and default:
                given = Binding(join([given.value, default.value], given.key), *given[1:4])
            if entry := given or default:
                self.attributes.store.set(name, entry)

    def after_init(self, call: Call) -> None:
        if self.of and (hook := self.of.lookup("__post_init__")):
            call.invoke(hook, self)
        elif self.of and (model := self.of.inherited(".__post_init__")):
            call_external(model, call, self)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "__dict__":
            return DictValue.over(self.attributes.store)
        shared = self.of.lookup(name) if self.of else None
        if self.of and self.of.lookup("__getattribute__"):
            return Call(interpreter, interpreter.span, [], {}).out_of_sight("__getattribute__", self)
        if (getter := _hook(shared, "__get__")) and (
            _hook(shared, "__set__") or name not in self.attributes.store.slots
        ):
            return self._invoke(getter, interpreter, self.of or NONE)
        if isinstance(shared, Function) and (
            name not in self.attributes.store.slots or shared.binding == "property"
        ):
            return self.bound(shared, interpreter)
        if isinstance(shared, Field):
            shared = shared.default and shared.default.value
        if found := self.attributes.find(name, shared):
            return found
        if self.of and not self.of.inherited(f"().{name}") and (fallback := self.of.lookup("__getattr__")):
            return self._invoke(fallback, interpreter, Const(name))
        return (self.of if name == "__class__" else None) or Method(self, name)

    def bound(self, function: Function, interpreter: Interpreter) -> AbstractValue:
        if function.binding == "property":
            return self._invoke(function, interpreter)
        if function.binding == "cached_property":
            value = self._invoke(function, interpreter)
            self.attributes.store.set(function.name, Binding(value, Syntax.ASSIGNMENT))
            return value
        if function.binding == "staticmethod":
            return function
        return Partial(
            function, [Binding(self.of if self.of and function.binding == "classmethod" else self)], {}
        )

    def _invoke(
        self, function: AbstractValue, interpreter: Interpreter, *args: AbstractValue
    ) -> AbstractValue:
        return Call(interpreter, interpreter.span, [], {}).invoke(function, self, *args)

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "_asdict" and self.of and self.of.is_record:
            return self.attributes.copy(call.interpreter)
        model = self.of and self.of.inherited(f"().{name}")
        return call_external(model, call, self) if model else super().method(name, call)

    def changed_by(self, method: str) -> bool:
        bases = self.of.external_bases if self.of else []
        return not (self.of and any(self.of.models.is_pure(f"{base}().{method}") for base in bases))

    def held(self) -> Sequence[AbstractValue]:
        return (self,)

    def called_back(self, call: Call) -> None:
        for name in ("__call__", "__getitem__", "__iter__", "__next__"):
            if hook := _hook(self, name):
                hook.called_back(call)

    def any_member(self, interpreter: Interpreter) -> AbstractValue:
        call = Call(interpreter, interpreter.span, [], {})
        self.called_back(call)
        why = self.unknown(PythonOrigin.MEMBER_OF(interpreter.subject), interpreter.span)
        return escape(self.members() or (), why, interpreter)

    def intercepts(self, name: object) -> bool:
        """Whether code of its own may run when that attribute or item is set."""
        shared = self.of.lookup(name) if self.of and isinstance(name, str) else None
        is_property = isinstance(shared, Function) and shared.binding == "property"
        return bool(
            is_property
            or _hook(shared, "__set__")
            or _hook(self, "__setattr__")
            or _hook(self, "__setitem__")
        )

    def has(self, key: AbstractValue) -> bool | None:
        return None if self.of else self.attributes.has(key)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        shared = self.of.lookup(name) if self.of else None
        is_property = isinstance(shared, Function) and shared.binding == "property"
        setter = shared.setter if isinstance(shared, Function) else _hook(shared, "__set__")
        if _hook(self, "__setattr__") or name in ("__dict__", "__class__") or (is_property and not setter):
            super().set_attribute(name, entry, interpreter)
        elif setter:
            self._invoke(setter, interpreter, entry.value)
        else:
            interpreter.risks += bool(self.of and self.of.is_record)  # it may be frozen
            self.attributes.store.set(name, entry)

    def call(self, call: Call) -> AbstractValue:
        if hook := _hook(self, "__call__"):
            return hook.call(call)
        model = self.of and self.of.inherited("()()")
        return call_external(model, call, self) if model else super().call(call)

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if self.of and (function := self.of.lookup("__getitem__")):
            return self._invoke(function, interpreter, key)
        return super().item(key, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if self.of and (function := self.of.lookup("__setitem__")):
            self._invoke(function, interpreter, key, entry.value)
        else:
            super().set_item(key, entry, interpreter)

    def members(self) -> list[AbstractValue] | None:
        is_tuple = self.of and self.of.outside_base("NamedTuple")
        return [entry.value for entry in self.attributes.entries.values()] if is_tuple else None

    def truth(self) -> bool | None:
        if self.of and (self.of.lookup("__len__") or self.of.lookup("__bool__") or self.of.unseen_base):
            return None
        return True

    def length(self, interpreter: Interpreter) -> Value[int]:
        if self.of and (function := self.of.lookup("__len__")):
            length = self._invoke(function, interpreter).to_value()
            if not length.known or (isinstance(length.value, int) and length.value >= 0):
                return length
        return unknown(PythonOrigin.LENGTH_OF(self.name), interpreter.span)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        if self.of and self.of.inherited("().__dataset__") and not self.of.lookup("__len__"):
            return Dataset(unknown(PythonOrigin.STREAM(self.name)), self.name, stream=True)
        rows = self.length(interpreter)
        return Dataset(rows, f"{self.name} of {rows.value}" if rows.known else self.name)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return [*self.attributes.invalidate(why), *filter(None, [self.of])]

    def to_value(self) -> Value[Any]:
        bases = self.of.external_bases if self.of else []
        return exact(Opaque(bases[0] if bases else self.name), WRITTEN)

    def unknown(self, why: Origin | None = None, span: Span | None = None) -> Unknown:
        return self.attributes.hidden or super().unknown(why, span)

    def unsettle(self, apart_from: Function, span: Span) -> None:
        """Its other methods may have been called, in any order."""
        for name, method in self.of.methods() if self.of else ():
            if method is not apart_from and name not in ("__init__", "__post_init__"):
                why = Unknown(PythonOrigin.CHANGED(f"{self.name}.{name}"), span)
                for attribute in {
                    route[-1] for route in method.effects.stores
                } & self.attributes.entries.keys():
                    self.attributes.store.set(attribute, Binding(why, Syntax.ASSIGNMENT))


def _by_keyword(name: str, declared: AbstractValue | None, call: Call) -> Binding | None:
    if not isinstance(declared, Field) or not declared.alias:
        return call.keywords.get(name)
    alias = constant_of(declared.alias)
    if isinstance(alias, str) and (alias in call.keywords or name not in call.keywords):
        return call.keywords.get(alias)
    return Binding(call.unknown(PythonOrigin.OPTIONAL(name)))


class Super(AbstractValue):
    def __init__(self, after: Class, target: AbstractValue) -> None:
        self.after = after
        self.target = target

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        target = self.target
        if isinstance(target, Class) and name == "__new__" and not target.lookup(name, self.after):
            return Native(lambda call: Instance(interpreter, target))
        if isinstance(target, Class) and isinstance(found := target.lookup(name, self.after), Function):
            return found if name == "__new__" else Partial(found, [Binding(target)], {})
        if name == "__init_subclass__":
            return Native(lambda call: NONE)
        if not isinstance(target, Instance) or not target.of:
            return Method(target, name)
        if name == "__init__":
            return Native(lambda call: target.initialise(call, self.after) or NONE)  # type: ignore[func-returns-value]
        if isinstance(found := target.of.lookup(name, self.after), Function):
            return target.bound(found, interpreter)
        return found or Method(target, name)
