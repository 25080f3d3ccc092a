"""`TrainingArguments` and the classes that derive from it."""

from __future__ import annotations

from typing import Any, NamedTuple

from steplint.model.arguments import Moment
from steplint.model.dataset import Dataset
from steplint.model.launch import Launch
from steplint.model.manifest import LibraryClass
from steplint.model.origin import DEFAULT, WRITTEN
from steplint.model.value import Opaque, Value, exact
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalResult
from steplint.python.libraries.huggingface.processes import process_count
from steplint.python.libraries.huggingface.read_back import Read, note_read
from steplint.python.libraries.huggingface.signatures import SET_BY_KEYWORD, SETTERS
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import unread, words
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import NONE, AbstractValue, Binding, Call, Const, Method, Unknown
from steplint.python.values.mappings import DictValue, environment_of
from steplint.python.values.state import Interpreter
from steplint.text.span import Span

# The same in every release of transformers. Other libraries' defaults are their frameworks' affair.
_DEFAULTS = {
    "per_device_train_batch_size": 8,
    "per_device_eval_batch_size": 8,
    "gradient_accumulation_steps": 1,
    "num_train_epochs": 3.0,
    "max_steps": -1,
    "dataloader_drop_last": False,
    "seed": 42,
}
_METHOD_STARTS = ("set_", "get_", "to_", "main_", "__")
_READING_METHODS = words("__post_init__ get_process_log_level get_warmup_steps to_json_string")


class Circumstances(NamedTuple):
    """The state of the program around a run."""

    environment: dict[str, Value[str]]
    imports: tuple[str, ...]
    installs: tuple[Value[str], ...]
    directory: str
    launch: Launch | None
    reached: bool
    uncalled: bool

    @classmethod
    def of(cls, interpreter: Interpreter) -> Circumstances:
        observed, reached = interpreter.observed, not interpreter.unreachable
        code = environment_of(interpreter), tuple(observed.imports), tuple(observed.installs)
        return cls(*code, interpreter.directory, interpreter.launch, reached, interpreter.uncalled)


class ArgumentsObject(Instance):
    is_run = True

    def __init__(self, kind: LibraryClass, call: Call, of: Class | None = None) -> None:
        super().__init__(call.interpreter, of)
        self.kind = kind
        self.anchor, self.extent = call.anchor, call.span
        self.circumstances = Circumstances.of(call.interpreter)
        self.positional: list[Binding] = []
        self.reads_flags = False
        self.other_fields: frozenset[str] | None = frozenset()  # that its parser accepts as well
        self.is_copy = False
        self.reads: list[Read] = []

    def initialise_base(self, call: Call) -> None:
        self.positional = call.positional
        if why := call.hidden or call.spread or (self.of and self.of.unseen_base):
            self.attributes.invalidate_keys(unread(call, why))
        for name, entry in call.keywords.items():
            self.attributes.store.set(name, entry._replace(moment=Moment.CONSTRUCTED))

    def fill_fields(self, record: Class, call: Call) -> None:
        self.initialise_base(call)
        for name in record.fields():
            unset = name not in call.keywords and not self.attributes.hidden
            if unset and (default := record.field_default(name, call)):
                self.attributes.store.set(name, default)

    def copy(self, call: Call) -> ArgumentsObject:
        twin = ArgumentsObject(self.kind, call, self.of)
        vars(twin).update(vars(self), attributes=self.attributes.copy(call.interpreter), is_copy=True)
        call.interpreter.observed.records.append(twin)
        return twin

    def set_attribute(self, name: str, entry: Binding, interpreter: Interpreter) -> None:
        old = self.attributes.store.slots.get(name)
        while old and old.moment is not Moment.CONSTRUCTED:
            old = old.replaces  # only what the constructor saw is of further interest
        self.attributes.store.set(name, entry._replace(moment=Moment.ASSIGNED, replaces=old))

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "__dict__":
            return _Attributes(self)
        if name == "world_size":
            return process_count(interpreter)
        entry = self.attributes.store.slots.get(name)
        if not (entry and entry.moment is not Moment.CONSTRUCTED) and not (self.of and self.of.lookup(name)):
            note_read(name, self.reads, interpreter)
        is_plain = self.kind.name.startswith("transformers.") and len(self.positional) < 2
        default = Const(_DEFAULTS[name], DEFAULT) if is_plain and name in _DEFAULTS else None
        if name in self.attributes.store.slots:
            return self.attributes.find(name, default or Method(self, name)) or NONE
        found = super().attribute(name, interpreter)
        if found is self.attributes.hidden and name.startswith(_METHOD_STARTS):
            return Method(self, name)
        if not isinstance(found, Method) or name.startswith(_METHOD_STARTS):
            return found
        # An argument that is left at its default, through which nothing can be changed.
        return default or Unknown(PythonOrigin.RUN_TIME(name), interpreter.span)

    def method(self, name: str, call: Call) -> AbstractValue:
        if name in ("to_dict", "to_sanitized_dict"):
            return self.as_dictionary(call)
        if name == "main_process_first":
            return ExternalResult(f"transformers.TrainingArguments().{name}", call)
        if name not in SETTERS:
            return call.pure() if name in _READING_METHODS else super().method(name, call)
        for position, (parameter, (argument, default)) in enumerate(SETTERS[name].items()):
            self._set(
                argument, call, parameter, call.find(position, parameter) or _reset(default, name, call)
            )
        by_place = len(call.positional) > len(SETTERS[name]) or call.spread
        unplaced = call.unknown(LibraryOrigin.ORDER_VARIES(name))
        for argument, default in SET_BY_KEYWORD.get(name, {}).items():
            given = call.find(None, argument) or (unplaced if by_place else None)
            if given or argument in self.attributes.store.slots:  # otherwise it is at that default already
                self._set(argument, call, argument, given or _reset(default, name, call))
        return self

    def changed_by(self, method: str) -> bool:
        return method not in _READING_METHODS and method not in ("main_process_first", "to_dict")

    def _set(self, argument: str, call: Call, parameter: str, value: AbstractValue) -> None:
        entry = call.keywords.get(parameter)
        self.set_attribute(argument, Binding(value, text=entry.text if entry else None), call.interpreter)

    def trainings(self) -> list[tuple[Span, Dataset | None]]:
        return []

    def as_dictionary(self, call: Call) -> DictValue:
        rest = Unknown(LibraryOrigin.OTHER_DEFAULTS(), call.span)
        entries = {name: Binding(self.attribute(name, call.interpreter)) for name in _DEFAULTS}
        return DictValue(
            call.interpreter, {**entries, **self.attributes.entries}, self.attributes.hidden or rest
        )

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.kind.name), WRITTEN)

    def truth(self) -> bool | None:
        return True


def _reset(default: object, method: str, call: Call) -> Const:
    return Const(default, LibraryOrigin.METHOD_DEFAULT(method), call.span)


class _Attributes(DictValue):
    """`vars(args)`, which has every default as well, and through which it can be changed."""

    __slots__ = ("owner",)

    def __init__(self, owner: ArgumentsObject) -> None:
        self.store, self.dotted, self.owner = owner.attributes.store, False, owner

    @property
    def hidden(self) -> Unknown | None:
        return self.owner.attributes.hidden or Unknown(LibraryOrigin.OTHER_DEFAULTS())

    def invalidate_keys(self, why: Unknown) -> None:
        self.owner.attributes.invalidate_keys(why)
