"""`HfArgumentParser` and `TrlParser`, which build arguments from flags or a config file."""

from __future__ import annotations

import re
from collections.abc import Callable

from steplint.model.arguments import Syntax
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import ExternalName
from steplint.python.libraries.cli.argparse import Parser
from steplint.python.libraries.cli.options import Option, both_spellings, parse
from steplint.python.libraries.huggingface.classes import LibraryClass, library_class
from steplint.python.libraries.huggingface.export import imported
from steplint.python.libraries.huggingface.training import ArgumentsObject
from steplint.python.libraries.stdlib.reading import config_at
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.values.base import AbstractValue, Const, Unknown, constant_of, lift
from steplint.python.values.calls import Binding, Call
from steplint.python.values.mappings import DictValue, entries_of
from steplint.python.values.sequences import SequenceValue
from steplint.python.values.strings import as_text

_TRUTH = {
    **dict.fromkeys(("true", "yes", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "f", "n", "0"), False),
}
_TRL_SCRIPT_DEFAULTS = {
    "dataset_config": None,
    "dataset_train_split": "train",
    "dataset_test_split": "test",
    "dataset_streaming": False,
}
_FILE_LOADERS = {"parse_json_file": "json", "parse_yaml_file": "pyyaml"}


class HfParser(Parser):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        given = call.get(0, "dataclass_types")
        self.classes = given.members() or [given]
        self.abbreviates = call.get(None, "allow_abbrev", True).truth() is not False

    def method(self, name: str, call: Call) -> AbstractValue:
        interpreter = call.interpreter
        if name in _FILE_LOADERS or name == "parse_dict":
            source = next(call.values(), call.unknown("no file is given"))
            values = source if name == "parse_dict" else _load(source, _FILE_LOADERS[name], call)
            tolerant = call.get(1, "allow_extra_keys", False).truth() is not False
            return SequenceValue(
                interpreter,
                self._build(DictValue(interpreter, *entries_of(values, interpreter)), tolerant, call),
                "tuple",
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
            flags.remove(Const("config"), call.span)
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
        return SequenceValue(
            interpreter,
            [*made, *[call.unknown("the words that the parser leaves")] * bool(remaining)],
            "tuple",
        )

    def _flat(self, name: str, call: Call) -> AbstractValue:
        """argparse's own methods give one namespace for all the classes."""
        namespace, flags = self.namespace(call), self._spelt_out_flags(call)
        for record in self.classes:
            if isinstance(record, Class) and not record.library:
                namespace.attributes.update(
                    _own_record(record, flags, call, True).attributes, call.interpreter
                )
            else:
                namespace.attributes.invalidate_keys(
                    call.unknown("parse_args() of a library's class is not followed")
                )
        return (
            SequenceValue(call.interpreter, [namespace, call.unknown("the rest")], "tuple")
            if "known" in name
            else namespace
        )

    @property
    def _is_closed(self) -> bool:
        """Whether all of its flags are in sight."""
        return all(
            _holds_arguments(record)
            or (isinstance(record, Class) and record.ancestors == [*record.own_ancestors])
            for record in self.classes
        )

    def _spelt_out_flags(self, call: Call) -> DictValue:
        """argparse takes a flag's unambiguous start for the flag, as in `--num_train_epoch`."""
        flags = _flags(call)
        if not (flags.entries and self.abbreviates):
            return flags
        names = {option.name for option in self.options()}.union(*map(_field_names, self.classes))
        for short, entry in flags.entries.items():
            fitting = [] if short in names else [name for name in names if name.startswith(short)]
            if len(fitting) == 1 and self._is_closed:
                flags.remove(Const(short), call.span)
                flags.store.set(fitting[0], _later(entry, flags.entries.get(fitting[0])))
            elif len(fitting) == 1 and fitting[0] not in flags.entries:
                why = Unknown(f"--{short} may be short for it", entry.key, pure=True)
                flags.store.set(fitting[0], Binding(why, Syntax.FLAG))
        return flags

    def _build(
        self, values: DictValue, tolerant: bool, call: Call, from_flags: bool = False
    ) -> list[AbstractValue]:
        records = [record for record in self.classes if isinstance(record, Class) and not record.library]
        taken = {name for record in records for name in record.fields()} | {
            option.name for option in self.options()
        }
        made: list[AbstractValue] = []
        for record in self.classes:
            if _holds_arguments(record):
                rest = {
                    name: entry
                    for name, entry in values.entries.items()
                    if name not in taken and isinstance(name, str)
                }
                made.append(_instantiate(record, rest, values.hidden, call))
            elif isinstance(record, Class):
                made.append(_own_record(record, values, call, from_flags))
            else:
                made.append(_add_library_fields(Instance(call.interpreter), record, values, call))
        for arguments in made:
            if isinstance(arguments, ArgumentsObject):
                arguments.reads_flags = from_flags
                arguments.other_fields = frozenset(taken) if self._is_closed and not tolerant else None
        return made


def _holds_arguments(record: AbstractValue) -> LibraryClass | None:
    return (
        library_class(record.name) if isinstance(record, ExternalName) else getattr(record, "library", None)
    )


def _field_names(record: AbstractValue) -> set[str]:
    from steplint.trainer.catalog import names

    kind = _holds_arguments(record)
    inherited = (names(kind.name) or names("transformers.TrainingArguments")) if kind else ()
    return {*(record.fields() if isinstance(record, Class) else ()), *inherited}


def _later(entry: Binding, other: Binding | None) -> Binding:
    return other if other and other.key and entry.key and other.key > entry.key else entry


def _instantiate(
    record: AbstractValue, entries: dict[str, Binding], hidden: Unknown | None, call: Call
) -> AbstractValue:
    inner = Call(call.interpreter, call.span, [], entries, call.anchor)
    inner.hidden = hidden
    return record.call(inner)


def _own_record(record: Class, values: DictValue, call: Call, from_flags: bool) -> Instance:
    entries = {}
    for name, declarer in record.fields().items():
        if entry := values.store.slots.get(name):
            entries[name] = (
                entry.holding(_typed(entry.value, declarer.annotations[name])) if from_flags else entry
            )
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
    is_script = (
        isinstance(record, ExternalName)
        and record.name.startswith("trl.")
        and record.name.endswith("ScriptArguments")
    )
    defaults = _TRL_SCRIPT_DEFAULTS if is_script and not values.hidden else {}
    entries = {name: Binding(Const(value, "library default")) for name, value in defaults.items()}
    hidden = values.hidden or call.unknown("it comes from the command line, or is a library's default")
    made.attributes = DictValue(call.interpreter, {**entries, **values.entries}, hidden)
    return made


def _typed(value: AbstractValue, annotation: str) -> AbstractValue:
    """A flag's value as a field of that type gets it."""
    constant, kinds = constant_of(value), set(re.findall(r"\w+", annotation))
    if not isinstance(value, Const) or constant is None:
        return value
    if kinds & {"list", "List"}:
        return Unknown("a list on the command line is not followed", value.span, pure=True)
    if "bool" in kinds:
        return value.becoming(_TRUTH.get(str(constant).lower(), constant))
    return value.becoming(str(constant)) if kinds & {"str"} and not kinds & {"int", "float"} else value


def _as_number(value: AbstractValue) -> AbstractValue:
    """A config's values become argparse's defaults, and those are converted: `1e-4` is a number here."""
    text = constant_of(value)
    if (
        isinstance(value, Const)
        and isinstance(text, str)
        and re.fullmatch(r"\d{1,20}\.?\d{0,20}[eE][-+]?\d{1,2}", text)
    ):
        return value.becoming(float(text))
    return value


def _flags(call: Call) -> DictValue:
    interpreter = call.interpreter
    words = command_words(call.find(0, "args"), interpreter)
    if isinstance(words, Unknown):
        return DictValue(interpreter, hidden=words)
    if interpreter.launch and words is interpreter.launch.words:
        given = interpreter.launch.flags
        entries = {name: imported(argument, interpreter) for name, argument in given.given.items()}
        hidden = lift(given.hidden).unknown("") if given.hidden else None
    else:
        from steplint.python.libraries.cli.commands import guessed_option

        texts = [str(word.value.value).partition("=")[0] for word in words]
        names = [text[2:].replace("-", "_") for text in texts if text.startswith("--")]
        entries, hidden = (
            parse([guessed_option(name, None, both_spellings(name), False) for name in names], words, call),
            None,
        )
    for name in [name for name in entries if name.startswith("no_") and name != "no_cuda"]:
        if constant_of(entries[name].value) is True:
            entries[name[3:]] = entries.pop(name)._replace(value=Const(False), key=None)
    return DictValue(interpreter, entries, hidden)


def _load(path: AbstractValue, loader: str, call: Call) -> AbstractValue:
    name = constant_of(as_text(path))
    if not isinstance(name, str):
        return as_text(path).unknown("which config file it reads is only known at run time", call.span)
    return config_at(call.interpreter.locate(name), loader, call.interpreter)


def _set_environment(values: DictValue, call: Call) -> None:
    if isinstance(variables := values.find("env"), DictValue):
        values.remove(Const("env"), call.span)
        for name, entry in variables.entries.items():
            value = entry.value
            call.interpreter.environment.set(
                name,
                entry.holding(value.becoming(str(value.constant))) if isinstance(value, Const) else entry,
            )


FUNCTIONS: dict[str, Callable[[Call], AbstractValue]] = {
    "transformers.HfArgumentParser": HfParser,
    "trl.TrlParser": HfParser,
}
