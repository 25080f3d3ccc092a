"""Trainers. Each notes how things stood when it was built, and when it trained."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from steplint.datasets.origins import lookups_in
from steplint.model.arguments import Moment
from steplint.model.dataset import Dataset
from steplint.model.declaration import Model
from steplint.model.manifest import LibraryClass
from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty, Opaque, Value, exact
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName, ExternalResult
from steplint.python.interpreter.functions import Function, Partial
from steplint.python.libraries.data.mapping import formatted
from steplint.python.libraries.data.tokenizers import tokenised
from steplint.python.libraries.huggingface.arguments import ArgumentsObject, Circumstances
from steplint.python.libraries.huggingface.models import model_of
from steplint.python.libraries.huggingface.read_back import Read, may_read_back, note_read, text_after
from steplint.python.libraries.huggingface.search import search_space
from steplint.python.libraries.huggingface.signatures import POSITIONAL
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.support import pair, words
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Method,
    Unknown,
    is_none,
    options_of,
)
from steplint.python.values.datasets import DatasetValue
from steplint.python.values.mappings import DictValue
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.state import Interpreter, MoreRunsAhead
from steplint.text.span import Span

# A Trainer's methods that leave its arguments and data as they are, and its parts that do not lead to them.
_TRAINER_METHODS = words("""_save _save_checkpoint compute_loss create_model_card create_optimizer evaluate
    create_optimizer_and_scheduler create_scheduler get_eval_dataloader get_num_trainable_parameters
    get_test_dataloader get_train_dataloader is_local_process_zero is_world_process_zero log log_metrics
    predict push_to_hub save_metrics save_model save_state""")
_SAMPLER = "_get_train_sampler"
_ANY_LENGTH = exact(1_000_003, LibraryOrigin.BATCH())  # a large prime, which no sampler arrives at by chance
_TRAINER_PARTS = words(
    "accelerator data_collator lr_scheduler model optimizer processing_class state tokenizer"
)


def construct(kind: LibraryClass, call: Call, of: Class | None = None) -> Instance:
    if call.interpreter.budget.exited_early:
        raise MoreRunsAhead
    made = (TrainerObject if kind.trains else ArgumentsObject)(kind, call, of)
    call.interpreter.observed.records.append(made)
    made.initialise(call)
    if isinstance(made, TrainerObject) and of and isinstance(method := of.lookup(_SAMPLER), Function):
        made.reordering = frozenset([_SAMPLER] * made.only_reorders(method, call))
    return made


def _may_truncate(dataset: Instance) -> bool:
    method = dataset.of.lookup("__getitem__") if dataset.of else None
    return isinstance(method, Function) and "max_length" in method.unit.source.text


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
    model: Model | None = None


class TrainerObject(Instance):
    def __init__(self, kind: LibraryClass, call: Call, of: Class | None = None) -> None:
        super().__init__(call.interpreter, of)
        self.kind = kind
        self.anchor, self.extent = call.anchor, call.span
        self.given: dict[str, Binding] = {}
        self.unread: Unknown | None = None  # what may supply other keywords
        self.built: list[Training] = []
        self.trained: list[Training] = []
        self.fixed: dict[
            object, dict[str, Binding]
        ] = {}  # each arguments object, as the Trainer last took it in
        self.reads: list[Read] = []
        self.bare_evaluations: list[Span] = []
        self.reordering: frozenset[str] = frozenset()
        self.formatted: Dataset | None = None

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
        if "model" not in self.given and isinstance(maker := call.find(None, "model_init"), Function):
            trial = [call.unknown(LibraryOrigin.SEARCHED())] * len(maker.parameters[:1])
            self.attributes.store.set("model", Binding(call.invoke(maker, *trial)))
        self.built = self._note(call.interpreter, None)
        self.fixed = {note.arguments: note.entries for note in self.built}
        if (data := self.built[0].dataset) and not is_none(function := call.get(None, "formatting_func")):
            self.formatted = (
                formatted(data, function, call) if isinstance(function, Function | Partial) else None
            )

    def only_reorders(self, method: Function, call: Call) -> bool:
        """Whether the sampler that this method makes is as long as any dataset."""
        interpreter, heap = call.interpreter, call.interpreter.heap
        mark = heap.mark()
        data = DatasetValue(Dataset(_ANY_LENGTH))
        self.attributes.store.set("train_dataset", Binding(data))
        made = call.invoke(method, self, *[data] * (len(method.parameters) > 1))
        lengths = [sampler.length(interpreter) for sampler in options_of(made) if not is_none(sampler)]
        heap.undo(mark)
        return all(length.value == _ANY_LENGTH.value and not length.certainty for length in lengths)

    def _search(self, call: Call) -> AbstractValue:
        """Each trial sets its values on the Trainer's own arguments, where the last one's stay."""
        interpreter = call.interpreter
        call.escape_functions()
        space, reported = search_space(call)
        for arguments in options_of(self.attributes.find("args", self.unread) or NONE):
            if isinstance(arguments, ArgumentsObject):
                if space.hidden:
                    arguments.attributes.invalidate_keys(space.hidden)
                for name, entry in space.entries.items():
                    arguments.set_attribute(name, entry, interpreter)
                self.fixed[arguments] = arguments.attributes.entries
        if not interpreter.unreachable:
            self.trained += self._note(interpreter, call.with_arguments([], {}))
        best = Instance(interpreter)
        best.attributes = DictValue(interpreter, {"hyperparameters": Binding(reported)}, call.pure())
        return best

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
        if dataset and isinstance(data, Instance) and _may_truncate(data):
            mark = interpreter.heap.mark()
            dataset = tokenised(dataset, data.item(Unknown(LibraryOrigin.IN_ROW()), interpreter), interpreter)
            interpreter.heap.undo(mark)
        model, adapter = (
            self.attributes.find(name, self.unread) or NONE for name in ("model", "peft_config")
        )
        lineage = data.lineage if isinstance(data, DatasetValue) else None
        rest = (
            keywords,
            dataset,
            Circumstances.of(interpreter),
            train,
            lineage,
            model_of(model, adapter, self.extent),
        )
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
        before = self.fixed.get(arguments)
        for name, entry in entries.items() if before is not None else ():
            old = before and before.get(name)
            if entry is not old:
                entries[name] = entry._replace(moment=Moment.AFTER_TRAINER, replaces=old or None)
        return entries

    def attribute(self, name: str, interpreter: Interpreter) -> AbstractValue:
        if name == "train":
            return Method(self, name)
        if self.attributes.store.slots.get(name) is self.given.get(name) and not (
            self.of and self.of.lookup(name)
        ):
            note_read(name, self.reads, interpreter)
        if name in _TRAINER_PARTS and name not in self.attributes.store.slots:
            return ExternalName(f"transformers.Trainer().{name}")
        found = super().attribute(name, interpreter)
        return Method(self, name) if found is self.attributes.hidden and name != "args" else found

    def method(self, name: str, call: Call) -> AbstractValue:
        if name == "hyperparameter_search":
            return self._search(call)
        if name == _SAMPLER:
            return DatasetValue((self.attributes.find("train_dataset") or NONE).dataset(call.interpreter))
        if name == "train":
            self.note_training(call)
        elif name == "evaluate":
            gives_data = call.positional or call.spread or call.hidden or "eval_dataset" in call.keywords
            has_data = not is_none(self.attributes.find("eval_dataset", self.unread) or NONE)
            self.bare_evaluations += [call.span] * (
                not (gives_data or has_data or call.interpreter.unreachable)
            )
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
            self._exit_if_last(call)

    def _exit_if_last(self, call: Call) -> None:
        interpreter, budget = call.interpreter, call.interpreter.budget
        settled = [self, *(note.arguments for note in self.trained)]
        once = budget.may_exit_early and not interpreter.unreachable and budget.unrolled == 1
        if once and all(record in settled for record in interpreter.observed.records):
            later = text_after(call.span, interpreter)
            may_fail = ".evaluate(" in later and "eval_dataset" not in self.given
            budget.exited_early = not (may_fail or may_read_back(self.kind.default_arguments, later))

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
