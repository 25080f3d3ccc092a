"""Arguments objects and Trainers. Each notes how things stood at the moments that matter."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from steplint.datasets.origins import lookups_in
from steplint.model.arguments import Moment
from steplint.model.dataset import Dataset
from steplint.model.launch import Launch
from steplint.model.manifest import LibraryClass
from steplint.model.origin import DEFAULT, WRITTEN
from steplint.model.value import Certainty, Opaque, Value, exact
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName, ExternalResult
from steplint.python.libraries.huggingface.processes import process_count
from steplint.python.libraries.huggingface.signatures import POSITIONAL, SET_BY_KEYWORD, SETTERS
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import pair, unread, words
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Method,
    Unknown,
    is_none,
    options_of,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue, environment_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter, MoreRunsAhead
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

# A Trainer's methods that leave its arguments and data as they are, and its parts that do not lead to them.
_TRAINER_METHODS = words("""_save _save_checkpoint compute_loss create_model_card create_optimizer evaluate
    create_optimizer_and_scheduler create_scheduler get_eval_dataloader get_num_trainable_parameters
    get_test_dataloader get_train_dataloader is_local_process_zero is_world_process_zero log log_metrics
    predict push_to_hub save_metrics save_model save_state""")
_TRAINER_PARTS = words(
    "accelerator data_collator lr_scheduler model optimizer processing_class state tokenizer"
)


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


def construct(kind: LibraryClass, call: Call, of: Class | None = None) -> Instance:
    if call.interpreter.budget.exited_early:
        raise MoreRunsAhead
    made = (TrainerObject if kind.trains else ArgumentsObject)(kind, call, of)
    call.interpreter.observed.records.append(made)
    made.initialise(call)
    return made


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


class Training(NamedTuple):
    """A Trainer and one of the arguments objects that it may hold, as they stood at one time."""

    arguments: ArgumentsObject | Unknown | None
    entries: dict[str, Binding]
    hidden: Unknown | None
    keywords: dict[str, Binding]
    dataset: Dataset | None
    circumstances: Circumstances
    train: Call | None
    lineage: object = None  # of the dataset, as in `DatasetValue`


class TrainerObject(Instance):
    def __init__(self, kind: LibraryClass, call: Call, of: Class | None = None) -> None:
        super().__init__(call.interpreter, of)
        self.kind = kind
        self.anchor, self.extent = call.anchor, call.span
        self.given: dict[str, Binding] = {}
        self.unread: Unknown | None = None  # what may supply other keywords
        self.built: list[Training] = []
        self.trained: list[Training] = []

    def initialise_base(self, call: Call) -> None:
        call.escape_functions()
        names = POSITIONAL.get(self.kind.name, ("model",))
        self.given = {**dict(zip(names, call.positional, strict=False)), **call.keywords}
        self.unread = call.hidden or call.spread
        for entry in call.positional[len(names) :]:
            if isinstance(entry.value, ArgumentsObject):
                self.given.setdefault("args", entry)
            else:
                self.unread = call.unknown(LibraryOrigin.ORDER_VARIES(self.kind.name))
        for name, entry in self.given.items():
            self.attributes.store.set(name, entry)
        if "args" not in self.given and not self.unread:
            defaults = ArgumentsObject(LibraryClass(self.kind.default_arguments), call)
            defaults.anchor, defaults.extent = self.anchor, self.extent
            self.attributes.store.set("args", Binding(defaults))
        self.built = self._note(call.interpreter, None)

    def _note(self, interpreter: Interpreter, train: Call | None) -> list[Training]:
        held = self.attributes.entries
        keywords = {
            name: entry if entry is self.given.get(name) else entry._replace(moment=Moment.AFTER_TRAINER)
            for name, entry in held.items()
            if name in self.given or name in ("train_dataset", "eval_dataset", "compute_metrics", "callbacks")
        }
        data = self.attributes.find("train_dataset", self.unread)
        dataset = data.dataset(interpreter) if data and not is_none(data) else None
        if dataset and dataset.rows.certainty >= Certainty.AT_MOST and not dataset.lookups:
            # A size that went through a list or a `__len__` has kept only its origin.
            dataset = replace(dataset, lookups=lookups_in(dataset.rows.origin))
        lineage = data.lineage if isinstance(data, DatasetValue) else None
        rest = (keywords, dataset, Circumstances.of(interpreter), train, lineage)
        notes = []
        for option in options_of(self.attributes.find("args", self.unread) or NONE):
            if isinstance(option, ArgumentsObject):
                entries, hidden = self._entries_since_built(option), option.attributes.hidden
                notes.append(Training(option, entries, hidden, *rest))
            else:
                why = None if is_none(option) else option.unknown(PythonOrigin.RUN_TIME("args"), self.extent)
                notes.append(Training(why, {}, why, *rest))
        return notes

    def _entries_since_built(self, arguments: ArgumentsObject) -> dict[str, Binding]:
        entries = arguments.attributes.entries
        before = next((note.entries for note in self.built if note.arguments is arguments), None)
        for name, entry in entries.items() if before is not None else ():
            old = before and before.get(name)
            if entry is not old:
                entries[name] = entry._replace(moment=Moment.AFTER_TRAINER, replaces=old or None)
        return entries

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "train":
            return Method(self, name)
        if name in _TRAINER_PARTS and name not in self.attributes.store.slots:
            return ExternalName(f"transformers.Trainer().{name}")
        found = super().attribute(name, interpreter)
        return Method(self, name) if found is self.attributes.hidden and name != "args" else found

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "train":
            self.note_training(call)
        elif name == "add_callback":
            earlier = self.attributes.find("callbacks", NONE) or NONE
            callbacks = SequenceValue.copy_of(pair(call) if is_none(earlier) else earlier, call.interpreter)
            callbacks.append(call.get(0, "callback"), call.span)
            entry = self.attributes.store.slots.get("callbacks") or Binding(NONE)
            self.attributes.store.set("callbacks", entry.holding(callbacks))
        elif name in ("remove_callback", "pop_callback"):
            self.attributes.store.set("callbacks", Binding(call.unknown(PythonOrigin.CHANGED(name))))
        elif name not in _TRAINER_METHODS:
            return super().method(name, call)
        return ExternalResult(f"transformers.Trainer().{name}", call)

    def changed_by(self, method: str) -> bool:
        return method not in _TRAINER_METHODS

    def trainings(self) -> list[tuple[Span, Dataset | None]]:
        return [(note.train.span, note.dataset) for note in self.trained if note.train]

    def note_training(self, call: Call) -> None:
        if call.interpreter.budget.exited_early:
            raise MoreRunsAhead
        notes = self._note(call.interpreter, call)
        if not self.built:
            return
        # A call that this run passes by says nothing of a Trainer that it does build.
        if not call.interpreter.unreachable or not self.built[0].circumstances.reached:
            lost = any(not isinstance(note.arguments, ArgumentsObject) for note in notes)
            self.trained += [self._obscured(note, notes[0]) for note in self.built] if lost else notes
            self._exit_if_last(call.interpreter)

    def _exit_if_last(self, interpreter: Interpreter) -> None:
        settled = [self, *(note.arguments for note in self.trained)]
        once = (
            interpreter.budget.may_exit_early
            and not interpreter.unreachable
            and interpreter.budget.unrolled == 1
        )
        interpreter.budget.exited_early = once and all(
            record in settled for record in interpreter.observed.records
        )

    @staticmethod
    def _obscured(built: Training, now: Training) -> Training:
        """Code out of sight had the Trainer, so the run keeps its place but not its values."""
        if not now.hidden:
            return built._replace(train=now.train)
        entries = {name: entry.holding(now.hidden) for name, entry in built.entries.items()}
        return now._replace(arguments=built.arguments, entries=entries)

    def to_value(self) -> Value[Any]:
        return exact(Opaque(self.kind.name), WRITTEN)

    def truth(self) -> bool | None:
        return True
