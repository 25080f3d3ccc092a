"""The project's own classes and their instances."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from steplint.model.arguments import Syntax
from steplint.model.dataset import Dataset
from steplint.model.origin import WRITTEN
from steplint.model.value import Opaque, Value, exact, unknown
from steplint.python.analysis.summaries import summary
from steplint.python.interpreter.external import ExternalName, is_trusted
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.libraries.huggingface.classes import LibraryClass, library_class
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Const,
    Method,
    Native,
    Unknown,
    constant_of,
    join,
    options_of,
)
from steplint.python.values.calls import Binding, Call
from steplint.python.values.heap import HeapObject
from steplint.python.values.mappings import DictValue, entries_of
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.interpreter.scopes import Scope
    from steplint.python.interpreter.state import Interpreter
    from steplint.syntax.python.parser import Unit

MAX_ANCESTORS = 32

_RECORD_BASES = ("BaseModel", "BaseSettings", "NamedTuple", "TypedDict")
_LISTS_OF_FIELDS = ("__annotations__", "__dataclass_fields__", "__fields__", "model_fields")
_ATTRIBUTE_ACCESS = {"__getattr__", "__setattr__", "__delattr__", "__getstate__", "__setstate__", "__repr__"}


class Field(AbstractValue):
    """`dataclasses.field(...)`, or pydantic's `Field(...)`."""

    __slots__ = ("alias", "default", "factory", "in_init")

    def __init__(self, default: Binding | None, factory: AbstractValue | None, in_init: bool = True) -> None:
        self.default = default
        self.factory = factory
        self.in_init = in_init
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

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self.why


class Class(AbstractValue):
    scope: Scope | None = None  # in which its annotations are written

    def __init__(
        self,
        interpreter: Interpreter,
        name: str,
        bases: list[AbstractValue],
        entries: dict[str, Binding],
        annotations: dict[str, str],
    ) -> None:
        self.name = name
        self.attributes = DictValue(interpreter, entries)
        # A later `Config.size = 8` changes no field's default.
        self.written = HeapObject(interpreter.heap, dict(entries))
        self.annotations = annotations  # the fields that it declares itself, with their types as written
        # Depth first, keeping the last of each: Python's order in all but contrived cases.
        inherited = [ancestor for base in bases for ancestor in getattr(base, "ancestors", [base])]
        self.ancestors: list[AbstractValue] = [self, *reversed(dict.fromkeys(reversed(inherited)))][
            :MAX_ANCESTORS
        ]
        self.is_record = self.outside_base(*_RECORD_BASES)
        for entry in entries.values():
            if isinstance(entry.value, Function) and entry.value.owner is None:
                entry.value.owner = self

    @property
    def own_ancestors(self) -> list[Class]:
        return [ancestor for ancestor in self.ancestors if isinstance(ancestor, Class)]

    def outside_base(self, *names: str) -> bool:
        return any(isinstance(base, ExternalName) and base.name.endswith(names) for base in self.ancestors)

    @property
    def library(self) -> LibraryClass | None:
        """The arguments class or Trainer that it derives from."""
        kinds = (library_class(base.name) for base in self.ancestors if isinstance(base, ExternalName))
        return next(filter(None, kinds), None)

    @property
    def unseen_base(self) -> AbstractValue | None:
        """A base that may do anything to an instance."""
        for base in self.ancestors:
            if not isinstance(base, Class) and not (isinstance(base, ExternalName) and is_trusted(base.name)):
                return base
        return None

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
        return {name: record for record in records for name in record.annotations}

    def field_default(self, name: str, call: Call) -> Binding | None:
        entries = (ancestor.written.slots.get(name) for ancestor in self.fields()[name].own_ancestors)
        entry: Binding | None = next(filter(None, entries), None)
        if entry and isinstance(field := entry.value, Field):
            if field.factory:
                return entry._replace(value=call.invoke(field.factory), text=None)
            entry = field.default and entry._replace(value=field.default.value, text=field.default.text)
        if entry and isinstance(entry.value, Const):
            return entry.holding(entry.value.described(f"default of {self.name}.{name}"))
        return entry

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        found = self.lookup(name)
        if isinstance(found, Function) and found.binding == "classmethod":
            return Partial(found, [Binding(self)], {})
        if isinstance(found, Field):
            found = found.default and found.default.value
        if not found and name in _LISTS_OF_FIELDS and (self.is_record or name == "__annotations__"):
            names = self.annotations if name == "__annotations__" else self.fields()
            return DictValue(
                interpreter, {field: Binding(described_field(field, interpreter)) for field in names}
            )
        if found and self.outside_base("Enum") and not isinstance(found, Function):
            why = Unknown(f"{self.name}.{name} is an enum member", interpreter.span, pure=True)
            return Member(self, why, {"name": Const(name), "value": found})
        return found or (Const(self.name) if name == "__name__" else Method(self, name))

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("model_validate", "parse_obj"):
            entries, hidden = entries_of(call.get(0), call.interpreter)
            unpacked = call.with_arguments([], entries)
            unpacked.hidden = hidden
            return self.call(unpacked)
        if name == "from_pretrained":
            return ExternalName(f"transformers.{self.name}.from_pretrained").call(call)
        return call.out_of_sight(f"{self.name}.{name}()") if self.unseen_base else super().method(name, call)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        self.attributes.store.set(name, entry)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        data = {
            name: entry for name, entry in self.attributes.entries.items() if isinstance(entry.value, Const)
        }
        for name, entry in data.items():
            self.attributes.store.set(name, entry.holding(why))
        return ()

    def truth(self) -> bool | None:
        return True

    def call(self, call: Call) -> AbstractValue:
        if kind := self.library:
            from steplint.python.libraries.huggingface.training import construct

            return construct(kind, call, self)
        if self.outside_base("TypedDict", "builtins.dict") and (made := self._as_dictionary(call)):
            return made
        maker = self.lookup("__new__")
        made = maker.call(call.with_arguments([Binding(self), *call.positional])) if maker else None
        instances = options_of(made) if made else (Instance(call.interpreter, self),)

        def initialised(instance: AbstractValue) -> AbstractValue:
            if isinstance(instance, Instance):
                instance.initialise(call)
            return instance

        return call.interpreter.each_of(instances, initialised, call.span)

    def _as_dictionary(self, call: Call) -> AbstractValue | None:
        """For a subclass of dict that adds, at most, access to its entries as attributes."""
        names = {name for ancestor in self.own_ancestors for name in ancestor.attributes.entries}
        dotted = "__getattr__" in names and names <= _ATTRIBUTE_ACCESS
        if written := self.lookup("__init__"):
            dotted = names == {"__init__"} and _only_shares_its_entries(written)
            if not dotted:
                return None
        made = ExternalName("builtins.dict").call(call)
        if isinstance(made, DictValue):
            made.dotted = dotted
        return made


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
    details = Unknown("a field's details are only known at run time", interpreter.span, pure=True)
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
            why = base.unknown(f"a base class of {self.name} cannot be read", call.span)
            call.out_of_sight(f"a base class of {self.name}")
            self.attributes.invalidate_keys(why)

    def fill_fields(self, record: Class, call: Call) -> None:
        position = 0
        for name in record.fields():
            declared = record.lookup(name)
            given = None
            if not isinstance(declared, Field) or declared.in_init:
                given = call.positional[position] if position < len(call.positional) else None
                given = given or _by_keyword(name, declared, call)
                if unseen := not given and (call.spread or call.hidden):
                    given = Binding(unseen)
                position += 1
            default = record.field_default(name, call) if not given or given.optional else None
            if given and default:
                given = Binding(join([given.value, default.value], given.key), *given[1:4])
            if entry := given or default:
                self.attributes.store.set(name, entry)

    def after_init(self, call: Call) -> None:
        if self.of and (hook := self.of.lookup("__post_init__")):
            call.invoke(hook, self)
        elif self.of and self.of.outside_base("BaseModel", "BaseSettings"):
            from steplint.python.libraries.config.pydantic import validate

            validate(self, self.of, call)

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "__dict__":
            return DictValue.over(self.attributes.store)
        shared = self.of.lookup(name) if self.of else None
        if isinstance(shared, Function) and (
            name not in self.attributes.store.slots or shared.binding == "property"
        ):
            return self.bound(shared, interpreter)
        if isinstance(shared, Field):
            shared = shared.default and shared.default.value
        if found := self.attributes.find(name, shared):
            return found
        if self.of and (fallback := self.of.lookup("__getattr__")):
            return self._invoke(fallback, interpreter, Const(name))
        return (self.of if name == "__class__" else None) or Method(self, name)

    def bound(self, function: Function, interpreter: Interpreter) -> AbstractValue:
        if function.binding == "property":
            return self._invoke(function, interpreter)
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
        if name in ("model_dump", "dict", "_asdict") and self.of and self.of.is_record:
            return self.attributes.copy(call.interpreter)
        if self.of and self.of.unseen_base:
            return call.with_arguments([Binding(self), *call.positional]).out_of_sight(
                f"{self.name}.{name}()"
            )
        return self if name in ("to", "cuda") else super().method(name, call)

    def has(self, key: AbstractValue) -> bool | None:
        return None if self.of else self.attributes.has(key)

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        shared = self.of and (self.of.lookup("__setattr__") or self.of.lookup(name))
        if isinstance(shared, Function) and (shared.binding == "property" or shared.name == "__setattr__"):
            self.attributes.invalidate_keys(
                Unknown(f"{self.name} decides what assigning {name} does", interpreter.span)
            )
        else:
            self.attributes.store.set(name, entry)

    def call(self, call: Call) -> AbstractValue:
        if self.of and (function := self.of.lookup("__call__")):
            return function.call(call.with_arguments([Binding(self), *call.positional]))
        return call.unknown(f"what {self.name} gives is only known at run time")

    def item(self, key: AbstractValue, interpreter: Interpreter) -> AbstractValue:
        if self.of and (function := self.of.lookup("__getitem__")):
            return self._invoke(function, interpreter, key)
        return super().item(key, interpreter)

    def set_item(self, key: AbstractValue, entry: Binding, interpreter: Interpreter) -> None:
        if self.of and (function := self.of.lookup("__setitem__")):
            self._invoke(function, interpreter, key, entry.value)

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
        return unknown(f"the length of {self.name} is only known at run time", interpreter.span)

    def dataset(self, interpreter: Interpreter) -> Dataset:
        if self.of and self.of.outside_base("IterableDataset") and not self.of.lookup("__len__"):
            return Dataset(unknown(f"{self.name} is a stream, and has no length"), self.name, stream=True)
        rows = self.length(interpreter)
        return Dataset(rows, f"{self.name} of {rows.value}" if rows.known else self.name)

    def invalidate(self, why: Unknown) -> Iterable[AbstractValue]:
        return self.attributes.invalidate(why)

    def to_value(self) -> Value[Any]:
        bases = [base.name for base in self.of.ancestors if isinstance(base, ExternalName)] if self.of else []
        return exact(Opaque(bases[0] if bases else self.name), WRITTEN)

    def unknown(self, why: str, span: Span | None = None) -> Unknown:
        return self.attributes.hidden or super().unknown(why, span)

    def unsettle(self, apart_from: Function, span: Span) -> None:
        """Its other methods may have been called, in any order."""
        for name, method in self.of.methods() if self.of else ():
            if method is not apart_from and name not in ("__init__", "__post_init__"):
                why = Unknown(f"{self.name}.{name}() may have changed it", span)
                for attribute in method.effects.attributes & self.attributes.entries.keys():
                    self.attributes.store.set(attribute, Binding(why, Syntax.ASSIGNMENT))


def _by_keyword(name: str, declared: AbstractValue | None, call: Call) -> Binding | None:
    if not isinstance(declared, Field) or not declared.alias:
        return call.keywords.get(name)
    alias = constant_of(declared.alias)
    if isinstance(alias, str) and (alias in call.keywords or name not in call.keywords):
        return call.keywords.get(alias)
    return Binding(call.unknown(f"{name} has an alias, so it may or may not be set here"))


class Super(AbstractValue):
    def __init__(self, after: Class, target: AbstractValue) -> None:
        self.after = after
        self.target = target

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        target = self.target
        if isinstance(target, Class) and name == "__new__" and not target.lookup(name, self.after):
            return Native(lambda call: Instance(interpreter, target))
        if not isinstance(target, Instance) or not target.of:
            return Unknown(f"super().{name} is only known at run time", interpreter.span)
        if name == "__init__":
            return Native(lambda call: target.initialise(call, self.after) or NONE)  # type: ignore[func-returns-value]
        if isinstance(found := target.of.lookup(name, self.after), Function):
            return target.bound(found, interpreter)
        return found or Method(target, name)
