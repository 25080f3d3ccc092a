"""`HfArgumentParser` and `TrlParser`, which build arguments from flags or a config file."""

import re

from steplint.model.arguments import Syntax
from steplint.model.manifest import LibraryClass
from steplint.model.origin import DEFAULT
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName
from steplint.python.libraries.cli.argparse import Parser, parsed
from steplint.python.libraries.cli.options import Option, guessed_option, parse
from steplint.python.libraries.export import imported
from steplint.python.libraries.huggingface.arguments import ArgumentsObject
from steplint.python.libraries.huggingface.introspection import class_of
from steplint.python.libraries.names import short_name
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.libraries.stdlib.reading import config_at
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.libraries.support import Behaviour, call_with, pair, unread
from steplint.python.values.base import (
    NONE,
    AbstractValue,
    Binding,
    Call,
    Const,
    Unknown,
    as_text,
    constant_of,
    lift,
)
from steplint.python.values.mappings import DictValue, entries_of
from steplint.trainer.catalog import names as parameter_names

_TRUTH = {
    **dict.fromkeys(("true", "yes", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "f", "n", "0"), False),
}
# Those defaults of TRL's own dataclasses that are the same in every release.
_LIBRARY_DEFAULTS: dict[str, dict[str, object]] = {
    "trl.ScriptArguments": {
        "dataset_config": None,
        "dataset_train_split": "train",
        "dataset_test_split": "test",
        "dataset_streaming": False,
    },
    "trl.ModelConfig": {
        **dict.fromkeys(("use_peft", "use_rslora", "use_dora", "load_in_4bit", "load_in_8bit"), False),
        **dict.fromkeys(("lora_target_modules", "lora_modules_to_save", "attn_implementation")),
        "lora_r": 16,
        "lora_alpha": 32,
        "lora_dropout": 0.05,
        "lora_task_type": "CAUSAL_LM",
        "bnb_4bit_quant_type": "nf4",
        "use_bnb_nested_quant": False,
    },
}
_FILE_LOADERS = {"parse_json_file": "json", "parse_yaml_file": "pyyaml"}


class HfParser(Parser):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        given = call.get(0, "dataclass_types")
        self.classes = given.members() or [given]
        self.kinds = {record: class_of(record, call.interpreter) for record in self.classes}
        self.abbreviates = call.get(None, "allow_abbrev", True).truth() is not False

    def method(self, name: str, call: Call) -> AbstractValue:
        interpreter = call.interpreter
        if name in _FILE_LOADERS or name == "parse_dict":
            source = next(call.values(), NONE)
            values = source if name == "parse_dict" else _load(source, _FILE_LOADERS[name], call)
            tolerant = call.get(1, "allow_extra_keys", False).truth() is not False
            return pair(
                call, *self._build(DictValue(interpreter, *entries_of(values, interpreter)), tolerant, call)
            )
        if name in ("parse_args_into_dataclasses", "parse_args_and_config"):
            return self._from_flags(call, with_config=name == "parse_args_and_config")
        if name in ("parse_args", "parse_known_args"):
            return self._flat(name, call)
        return super().method(name, call)

    def _from_flags(self, call: Call, with_config: bool) -> AbstractValue:
        interpreter = call.interpreter
        flags, values = self._spelt_out_flags(call), DictValue(interpreter)
        if with_config and (config := flags.find("config")):
            flags.remove(Const("config"), interpreter)
            values.update(_load(config, "pyyaml", call), interpreter)
            _set_environment(values, call)
        earlier = values.entries
        values.update(flags, interpreter)
        for name, entry in values.entries.items():
            value = _as_number(entry.value) if name in earlier else entry.value
            replaces = earlier.get(name) if name in flags.entries else None
            values.store.set(name, entry._replace(value=value, replaces=replaces or entry.replaces))
        remaining = call.get(1, "return_remaining_strings", False).truth()
        tolerant = remaining is not False or not call.get(None, "fail_with_unknown_args", True).truth()
        made = self._build(values, tolerant, call, from_flags=True)
        if self.declared.entries:
            made.append(self.namespace(call))
        return pair(call, *made, *[call.unknown(LibraryOrigin.COMMAND_LINE())] * bool(remaining))

    def _flat(self, name: str, call: Call) -> AbstractValue:
        """argparse's own methods give one namespace for all the classes."""
        namespace, flags = self.namespace(call), self._spelt_out_flags(call)
        for record in self.classes:
            if isinstance(record, Class) and not self.kinds[record]:
                fields = _own_record(record, flags, call, True).attributes
                namespace.attributes.update(fields, call.interpreter)
            else:
                namespace.attributes.invalidate_keys(call.unknown(LibraryOrigin.LIBRARY_FIELD()))
        return parsed(namespace, name, call)

    @property
    def _is_closed(self) -> bool:
        """Whether all of its flags are in sight."""
        return all(
            self.kinds[record] or (isinstance(record, Class) and record.ancestors == [*record.own_ancestors])
            for record in self.classes
        )

    def _spelt_out_flags(self, call: Call) -> DictValue:
        """argparse takes a flag's unambiguous start for the flag, as in `--num_train_epoch`."""
        flags = _flags(call)
        if not (flags.entries and self.abbreviates):
            return flags
        names = {option.name for option in self.options()}.union(
            *map(_field_names, self.kinds, self.kinds.values())
        )
        for short, entry in flags.entries.items():
            fitting = [] if short in names else [name for name in names if name.startswith(short)]
            if len(fitting) == 1 and self._is_closed:
                flags.remove(Const(short), call.interpreter)
                flags.store.set(fitting[0], _later(entry, flags.entries.get(fitting[0])))
            elif len(fitting) == 1 and fitting[0] not in flags.entries:
                why = Unknown(LibraryOrigin.MAY_BE_SHORT(short), entry.key)
                flags.store.set(fitting[0], Binding(why, Syntax.FLAG))
        return flags

    def _build(
        self, values: DictValue, tolerant: bool, call: Call, from_flags: bool = False
    ) -> list[AbstractValue]:
        records = [record for record in self.classes if isinstance(record, Class) and not self.kinds[record]]
        taken = {option.name for option in self.options()}.union(*(record.fields() for record in records))
        made: list[AbstractValue] = []
        for record in self.classes:
            if self.kinds[record]:
                rest = {
                    key: one
                    for key, one in values.entries.items()
                    if isinstance(key, str) and key not in taken
                }
                made.append(call_with(record, call, DictValue(call.interpreter, rest, values.hidden)))
            elif isinstance(record, Class):
                made.append(_own_record(record, values, call, from_flags))
            else:
                made.append(_add_library_fields(Instance(call.interpreter), record, values, call))
        for arguments in made:
            if isinstance(arguments, ArgumentsObject):
                arguments.reads_flags = from_flags
                arguments.other_fields = frozenset(taken) if self._is_closed and not tolerant else None
        return made


def _field_names(record: AbstractValue, kind: LibraryClass | None) -> set[str]:
    inherited = (
        (parameter_names(kind.name) or parameter_names("transformers.TrainingArguments")) if kind else ()
    )
    return {*(record.fields() if isinstance(record, Class) else ()), *inherited}


def _later(entry: Binding, other: Binding | None) -> Binding:
    return other if other and other.key and entry.key and other.key > entry.key else entry


def _own_record(record: Class, values: DictValue, call: Call, from_flags: bool) -> Instance:
    entries = {}
    for name, declarer in record.fields().items():
        if entry := values.store.slots.get(name):
            typed = _typed(entry.value, declarer.annotations[name]) if from_flags else entry.value
            entries[name] = entry.holding(typed)
        elif from_flags and not values.hidden:
            default = record.field_default(name, call)
            entries.update(parse([Option(name, (f"--{name}",), default)], (), call))
            entries[name] = default.holding(entries[name].value) if default else entries[name]
    made = Instance(call.interpreter, record)
    for base in record.ancestors:
        if not isinstance(base, Class):
            _add_library_fields(made, base, values, call)
    inner = Call(call.interpreter, call.span, [], entries, call.anchor)
    inner.hidden = values.hidden
    made.initialise(inner)
    return made


def _add_library_fields(made: Instance, record: AbstractValue, values: DictValue, call: Call) -> Instance:
    """A library's own dataclass has those of the values that are its fields; its defaults are not read."""
    class_name = short_name(record.name) if isinstance(record, ExternalName) and not values.hidden else ""
    defaults = _LIBRARY_DEFAULTS.get(class_name, {})
    if class_name == "trl.ScriptArguments" and call.interpreter.launch:
        defaults = {**defaults, "dataset_name": None}  # or it is required, and then it is among the values
    entries = {name: Binding(Const(value, DEFAULT)) for name, value in defaults.items()}
    hidden = values.hidden or call.unknown(LibraryOrigin.LIBRARY_FIELD())
    made.attributes = DictValue(call.interpreter, {**entries, **values.entries}, hidden)
    return made


def _typed(value: AbstractValue, annotation: str) -> AbstractValue:
    """A flag's value as a field of that type gets it."""
    constant, kinds = constant_of(value), set(re.findall(r"\w+", annotation))
    if not isinstance(value, Const) or constant is None:
        return value
    if kinds & {"list", "List"}:
        return Unknown(LibraryOrigin.LIST_FLAG(), value.span)
    if "bool" in kinds:
        return value.becoming(_TRUTH.get(str(constant).lower(), constant))
    return value.becoming(str(constant)) if kinds & {"str"} and not kinds & {"int", "float"} else value


def _as_number(value: AbstractValue) -> AbstractValue:
    """A config's values become argparse's defaults, and those are converted: `1e-4` is a number here."""
    text = constant_of(value)
    is_number = isinstance(text, str) and re.fullmatch(r"\d{1,20}\.?\d{0,20}[eE][-+]?\d{1,2}", text)
    return value.becoming(float(text)) if is_number and isinstance(value, Const) else value


def _flags(call: Call) -> DictValue:
    interpreter = call.interpreter
    words = command_words(call.find(0, "args"), interpreter)
    if isinstance(words, Unknown):
        return DictValue(interpreter, hidden=words)
    if interpreter.launch and words is interpreter.launch.words:
        given = interpreter.launch.flags
        entries = {name: imported(argument, interpreter) for name, argument in given.given.items()}
        hidden = lift(given.hidden).unknown() if given.hidden else None
    else:
        texts = [str(word.value.value).partition("=")[0] for word in words]
        names = [text[2:].replace("-", "_") for text in texts if text.startswith("--")]
        entries, hidden = parse([guessed_option(name, None, (), False) for name in names], words, call), None
    for name in [name for name in entries if name.startswith("no_") and name != "no_cuda"]:
        if constant_of(entries[name].value) is True:
            entries[name[3:]] = entries.pop(name)._replace(value=Const(False), key=None)
    return DictValue(interpreter, entries, hidden)


def _load(path: AbstractValue, loader: str, call: Call) -> AbstractValue:
    name = constant_of(as_text(path))
    if not isinstance(name, str):
        return unread(call, as_text(path))
    return config_at(call.interpreter.locate(name), loader, call.interpreter)


def _set_environment(values: DictValue, call: Call) -> None:
    if isinstance(variables := values.find("env"), DictValue):
        values.remove(Const("env"), call.interpreter)
        for name, entry in variables.entries.items():
            value = entry.value
            text = value.becoming(str(value.constant)) if isinstance(value, Const) else value
            call.interpreter.environment.set(name, entry.holding(text))


FUNCTIONS: dict[str, Behaviour] = {"transformers.HfArgumentParser": HfParser, "trl.TrlParser": HfParser}
