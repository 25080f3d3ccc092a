"""`HfArgumentParser` and `TrlParser`, which build arguments from flags or a config file."""

from __future__ import annotations

import re
from collections.abc import Callable

from steplint.model.arguments import Syntax
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.interpreter.external import External
from steplint.python.libraries.cli.argparse import Parser
from steplint.python.libraries.cli.options import Option, both_spellings, parse
from steplint.python.libraries.huggingface.classes import LibraryClass, library_class
from steplint.python.libraries.huggingface.export import imported
from steplint.python.libraries.huggingface.training import ArgumentsObject
from steplint.python.libraries.stdlib.reading import config_at
from steplint.python.libraries.stdlib.system import command_words
from steplint.python.values.base import Known, Thing, Unknown, constant_of, lift
from steplint.python.values.calls import Call, Entry
from steplint.python.values.mappings import Dictionary, entries_of
from steplint.python.values.sequences import Items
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

    def method(self, name: str, call: Call) -> Thing:
        world = call.world
        if name in _FILE_LOADERS or name == "parse_dict":
            source = next(call.things(), call.unknown("no file is given"))
            values = source if name == "parse_dict" else _load(source, _FILE_LOADERS[name], call)
            tolerant = call.get(1, "allow_extra_keys", False).truth() is not False
            return Items(
                world, self._build(Dictionary(world, *entries_of(values, world)), tolerant, call), "tuple"
            )
        if name in ("parse_args_into_dataclasses", "parse_args_and_config"):
            return self._from_flags(call, with_config=name == "parse_args_and_config")
        if name in ("parse_args", "parse_known_args"):
            return self._flat(name, call)
        return super().method(name, call)

    def _from_flags(self, call: Call, with_config: bool) -> Thing:
        world = call.world
        flags, values = self._spelt_out_flags(call), Dictionary(world)
        if with_config and (config := flags.find("config")):
            flags.remove(Known("config"), call.span)
            values.update(_load(config, "pyyaml", call), world)
            _set_environment(values, call)
        earlier = values.entries
        values.update(flags, world)
        for name, entry in values.entries.items():
            thing = _as_number(entry.thing) if name in earlier else entry.thing
            replaces = earlier.get(name) if name in flags.entries else None
            values.store.set(name, entry._replace(thing=thing, replaces=replaces or entry.replaces))
        remaining = call.get(1, "return_remaining_strings", False).truth()
        tolerant = remaining is not False or not call.get(None, "fail_with_unknown_args", True).truth()
        made = self._build(values, tolerant, call, from_flags=True)
        if self.declared.entries:
            made.append(self.namespace(call))
        return Items(
            world, [*made, *[call.unknown("the words that the parser leaves")] * bool(remaining)], "tuple"
        )

    def _flat(self, name: str, call: Call) -> Thing:
        """argparse's own methods give one namespace for all the classes."""
        namespace, flags = self.namespace(call), self._spelt_out_flags(call)
        for record in self.classes:
            if isinstance(record, Class) and not record.library:
                namespace.attributes.update(_own_record(record, flags, call, True).attributes, call.world)
            else:
                namespace.attributes.blur(call.unknown("parse_args() of a library's class is not followed"))
        return (
            Items(call.world, [namespace, call.unknown("the rest")], "tuple")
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

    def _spelt_out_flags(self, call: Call) -> Dictionary:
        """argparse takes a flag's unambiguous start for the flag, as in `--num_train_epoch`."""
        flags = _flags(call)
        if not (flags.entries and self.abbreviates):
            return flags
        names = {option.name for option in self.options()}.union(*map(_field_names, self.classes))
        for short, entry in flags.entries.items():
            fitting = [] if short in names else [name for name in names if name.startswith(short)]
            if len(fitting) == 1 and self._is_closed:
                flags.remove(Known(short), call.span)
                flags.store.set(fitting[0], _later(entry, flags.entries.get(fitting[0])))
            elif len(fitting) == 1 and fitting[0] not in flags.entries:
                why = Unknown(f"--{short} may be short for it", entry.key, harmless=True)
                flags.store.set(fitting[0], Entry(why, Syntax.FLAG))
        return flags

    def _build(self, values: Dictionary, tolerant: bool, call: Call, from_flags: bool = False) -> list[Thing]:
        records = [record for record in self.classes if isinstance(record, Class) and not record.library]
        taken = {name for record in records for name in record.fields()} | {
            option.name for option in self.options()
        }
        made: list[Thing] = []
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
                made.append(_add_library_fields(Instance(call.world), record, values, call))
        for arguments in made:
            if isinstance(arguments, ArgumentsObject):
                arguments.reads_flags = from_flags
                arguments.other_fields = frozenset(taken) if self._is_closed and not tolerant else None
        return made


def _holds_arguments(record: Thing) -> LibraryClass | None:
    return library_class(record.name) if isinstance(record, External) else getattr(record, "library", None)


def _field_names(record: Thing) -> set[str]:
    from steplint.trainer.catalog import names

    kind = _holds_arguments(record)
    inherited = (names(kind.name) or names("transformers.TrainingArguments")) if kind else ()
    return {*(record.fields() if isinstance(record, Class) else ()), *inherited}


def _later(entry: Entry, other: Entry | None) -> Entry:
    return other if other and other.key and entry.key and other.key > entry.key else entry


def _instantiate(record: Thing, entries: dict[str, Entry], hidden: Unknown | None, call: Call) -> Thing:
    inner = Call(call.world, call.span, [], entries, call.anchor)
    inner.hidden = hidden
    return record.call(inner)


def _own_record(record: Class, values: Dictionary, call: Call, from_flags: bool) -> Instance:
    entries = {}
    for name, declarer in record.fields().items():
        if entry := values.store.cells.get(name):
            entries[name] = (
                entry.holding(_typed(entry.thing, declarer.annotations[name])) if from_flags else entry
            )
        elif from_flags and not values.hidden:
            default = record.field_default(name, call)
            entries.update(parse([Option(name, (f"--{name}",), default)], (), call))
            entries[name] = default.holding(entries[name].thing) if default else entries[name]
    made = Instance(call.world, record)
    for base in record.ancestors:
        if not isinstance(base, Class):
            _add_library_fields(made, base, values, call)
    inner = Call(call.world, call.span, [], entries, call.anchor)
    inner.hidden = values.hidden
    made.initialise(inner)
    return made


def _add_library_fields(made: Instance, record: Thing, values: Dictionary, call: Call) -> Instance:
    """A library's own dataclass has those of the values that are its fields; its defaults are not read."""
    is_script = (
        isinstance(record, External)
        and record.name.startswith("trl.")
        and record.name.endswith("ScriptArguments")
    )
    defaults = _TRL_SCRIPT_DEFAULTS if is_script and not values.hidden else {}
    entries = {name: Entry(Known(value, "library default")) for name, value in defaults.items()}
    hidden = values.hidden or call.unknown("it comes from the command line, or is a library's default")
    made.attributes = Dictionary(call.world, {**entries, **values.entries}, hidden)
    return made


def _typed(thing: Thing, annotation: str) -> Thing:
    """A flag's value as a field of that type gets it."""
    constant, kinds = constant_of(thing), set(re.findall(r"\w+", annotation))
    if not isinstance(thing, Known) or constant is None:
        return thing
    if kinds & {"list", "List"}:
        return Unknown("a list on the command line is not followed", thing.span, harmless=True)
    if "bool" in kinds:
        return thing.becoming(_TRUTH.get(str(constant).lower(), constant))
    return thing.becoming(str(constant)) if kinds & {"str"} and not kinds & {"int", "float"} else thing


def _as_number(thing: Thing) -> Thing:
    """A config's values become argparse's defaults, and those are converted: `1e-4` is a number here."""
    text = constant_of(thing)
    if (
        isinstance(thing, Known)
        and isinstance(text, str)
        and re.fullmatch(r"\d{1,20}\.?\d{0,20}[eE][-+]?\d{1,2}", text)
    ):
        return thing.becoming(float(text))
    return thing


def _flags(call: Call) -> Dictionary:
    world = call.world
    words = command_words(call.find(0, "args"), world)
    if isinstance(words, Unknown):
        return Dictionary(world, hidden=words)
    if world.launch and words is world.launch.words:
        given = world.launch.flags
        entries = {name: imported(argument, world) for name, argument in given.given.items()}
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
        if constant_of(entries[name].thing) is True:
            entries[name[3:]] = entries.pop(name)._replace(thing=Known(False), key=None)
    return Dictionary(world, entries, hidden)


def _load(path: Thing, loader: str, call: Call) -> Thing:
    name = constant_of(as_text(path))
    if not isinstance(name, str):
        return as_text(path).unknown("which config file it reads is only known at run time", call.span)
    return config_at(call.world.locate(name), loader, call.world)


def _set_environment(values: Dictionary, call: Call) -> None:
    if isinstance(variables := values.find("env"), Dictionary):
        values.remove(Known("env"), call.span)
        for name, entry in variables.entries.items():
            thing = entry.thing
            call.world.environment.set(
                name,
                entry.holding(thing.becoming(str(thing.constant))) if isinstance(thing, Known) else entry,
            )


FUNCTIONS: dict[str, Callable[[Call], Thing]] = {
    "transformers.HfArgumentParser": HfParser,
    "trl.TrlParser": HfParser,
}
