"""Turns the arguments objects and Trainers that an evaluation met into declarations."""

from collections.abc import Iterator
from dataclasses import replace

from steplint.model.arguments import Argument, Arguments
from steplint.model.declaration import Declaration, Role, Signature, Site, TrainerCall
from steplint.model.origin import Common
from steplint.model.value import unknown
from steplint.python.interpreter.classes import Class, Instance
from steplint.python.libraries.export import exported_arguments
from steplint.python.libraries.huggingface.arguments import ArgumentsObject
from steplint.python.libraries.huggingface.read_back import by_name, keys_read, modules, reads_in_methods
from steplint.python.libraries.huggingface.training import TrainerObject, Training
from steplint.python.libraries.origins import LibraryOrigin
from steplint.python.values.state import MAX_PER_FILE, Interpreter
from steplint.text.source import Document
from steplint.text.span import Span

MAX_RUNS_AT_ONE_SITE = 32

# Where these come from is where the run is configured. None of them can be None.
_DEFINING = ("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs", "max_steps")

_LABELS = ("output_dir", "logging_dir", "run_name", "hub_model_id")

Candidate = tuple[TrainerObject | None, Training]


def declarations_of(interpreter: Interpreter) -> tuple[Declaration, ...]:
    by_site: dict[Span, list[Candidate]] = {}
    for trainer, note in _candidates(interpreter):
        maker = note.arguments if isinstance(note.arguments, ArgumentsObject) else trainer
        if maker:
            by_site.setdefault(maker.extent, []).append((trainer, note))
    if interpreter.launch:
        reached = {site for site in by_site if any(note.circumstances.reached for _, note in by_site[site])}
        by_site = {site: by_site[site] for site in reached} or by_site
    declarations: list[Declaration] = []
    here_first = sorted(
        by_site, key=lambda span: (span.path != interpreter.document.path, span.path, span.order)
    )
    for site in here_first:
        here: list[Declaration] = []
        for trainer, note in _likeliest(by_site[site])[: 4 * MAX_RUNS_AT_ONE_SITE]:
            declaration = _declaration(trainer, note, interpreter)
            if not any(_is_same_run(declaration, earlier) for earlier in here):
                here.append(declaration)
        declarations += here[:MAX_RUNS_AT_ONE_SITE]
        if len(declarations) > MAX_PER_FILE:
            break
    return tuple(declarations)


def _is_same_run(one: Declaration, other: Declaration) -> bool:
    """A Trainer that is made in every turn of a loop, or trained on either side of a branch."""

    def essence(run: Declaration) -> object:
        values = {
            name: given.value.value for name, given in run.arguments.given.items() if name not in _LABELS
        }
        return (values, run.dataset, run.trainer and run.trainer.span, run.sites, run.positional[1:])

    return essence(one) == essence(other)


def _candidates(interpreter: Interpreter) -> Iterator[Candidate]:
    fed: set[int] = set()
    trainers = [record for record in interpreter.observed.records if isinstance(record, TrainerObject)]
    # A Trainer that is seen with its arguments needs no second run from a call that lacks them.
    seen = {t.extent for t in trainers if any(isinstance(n.arguments, ArgumentsObject) for n in t.built)}
    for trainer in trainers:
        for note in trainer.trained or trainer.built:
            declared = isinstance(note.arguments, ArgumentsObject) and note.arguments.extent != trainer.extent
            if declared or (
                note.dataset and (isinstance(note.arguments, ArgumentsObject) or trainer.extent not in seen)
            ):
                fed.add(id(note.arguments))
                yield trainer, note
    for record in interpreter.observed.records:
        if isinstance(record, ArgumentsObject) and id(record) not in fed and not record.is_copy:
            entries, hidden = record.attributes.entries, record.attributes.hidden
            yield None, Training(record, entries, hidden, {}, None, record.circumstances, None)


def _likeliest(candidates: list[Candidate]) -> list[Candidate]:
    """Of one site's runs: those that are reached, and among them those that train."""

    def rank(candidate: Candidate) -> tuple[bool, ...]:
        trainer, note = candidate
        made = (note.arguments if isinstance(note.arguments, ArgumentsObject) else note).circumstances
        trains = bool(note.dataset or note.train)
        return (not made.uncalled, made.reached, trainer is not None, trains, note.circumstances.reached)

    best = max(map(rank, candidates))
    return [candidate for candidate in candidates if rank(candidate) == best]


def _declaration(trainer: TrainerObject | None, note: Training, interpreter: Interpreter) -> Declaration:
    made = note.arguments if isinstance(note.arguments, ArgumentsObject) else None
    maker, around = made or trainer, note.circumstances
    assert maker
    arguments = _with_required(exported_arguments(note.entries, note.hidden))
    config = _config_site(arguments, interpreter)
    numbered = {str(n): entry for n, entry in enumerate(made.positional if made else ())}
    positional = exported_arguments(numbered, None).given.values()
    return Declaration(
        (Site(Role.SCRIPT, maker.anchor, maker.extent), *([config] if config else [])),
        arguments,
        around.directory,
        class_name=made.kind.name if made else maker.kind.default_arguments,
        subclassed=bool(made and made.of),
        own_methods=_own_methods(made),
        uncalled=around.uncalled,
        reads_flags=bool(made and made.reads_flags),
        reads_devices=interpreter.observed.reads_devices,
        measured_at=_measured_at(note, arguments, interpreter),
        positional=tuple(replace(one, name="") for one in positional),
        own_fields=_own_fields(made),
        loader=interpreter.observed.loaders.get(config.anchor.path) if config else None,
        trainer=_trainer_call(trainer, note) if trainer else None,
        dataset=note.dataset,
        model=note.model,
        reads=by_name(
            [*(made.reads if made else ()), *reads_in_methods(trainer.of if trainer else None, "self.args")]
        ),
        keys_read=keys_read(interpreter),
        modules=modules(interpreter),
        launch=around.launch,
        environment=around.environment,
        imports=around.imports if trainer is None or made is None else made.circumstances.imports,
        installs=around.installs,
        logged=interpreter.observed.logs.get(note.train.span.cell or 0, {}) if note.train else {},
    )


def _measured_at(note: Training, arguments: Arguments, interpreter: Interpreter) -> tuple[Span, ...]:
    """The places that ask for the length of the training set and of nothing else, if that could help."""
    helps = interpreter.lengths or any(given.value.certainty for given in arguments.given.values())
    if note.lineage is None or not helps:
        return ()
    return tuple(
        span for span, lineages in interpreter.observed.measured.items() if lineages == {note.lineage}
    )


def _with_required(arguments: Arguments) -> Arguments:
    """An option that defaults to None where a number is needed is one that the user always gives."""
    given = dict(arguments.given)
    for name in _DEFINING:
        value = given[name].value if name in given else None
        if value and value.known and value.value is None and value.origin.find(Common.OVERRIDABLE):
            why = unknown(LibraryOrigin.NONE_BY_DEFAULT(value.origin), value.span)
            given[name] = replace(given[name], value=why)
    return replace(arguments, given=given)


def _own_methods(instance: Instance | None) -> frozenset[str]:
    return frozenset(name for name, _ in instance.of.methods()) if instance and instance.of else frozenset()


def _own_fields(made: ArgumentsObject | None) -> frozenset[str] | None:
    if made is None or made.other_fields is None or (made.of and made.of.unseen_base):
        return None
    return made.other_fields | frozenset(made.of.fields() if made.of else ())


def _trainer_call(trainer: TrainerObject, note: Training) -> TrainerCall:
    train = note.train
    resume = dict(zip(("resume_from_checkpoint",), train.positional, strict=False)) if train else {}
    return TrainerCall(
        trainer.kind.name,
        trainer.extent,
        exported_arguments(note.keywords, trainer.unread),
        subclassed=trainer.of is not None,
        own_methods=_own_methods(trainer),
        train_keywords=exported_arguments(resume | train.keywords, train.hidden) if train else Arguments(),
        trains=train is not None,
        bare_evaluations=tuple(dict.fromkeys(trainer.bare_evaluations)),
        signatures=_signatures(trainer.of) if trainer.of else {},
        reordering=trainer.reordering,
        formatted=trainer.formatted,
        reads=by_name([*trainer.reads, *reads_in_methods(trainer.of, "self")]),
    )


def _signatures(of: Class) -> dict[str, Signature]:
    signatures: dict[str, Signature] = {}
    for name, method in of.methods():
        given, whole = method.node.args, method.unit.span(method.node)
        names = [parameter.arg for parameter in (*given.posonlyargs, *given.args)]
        names += [f"*{given.vararg.arg}"] if given.vararg else []
        names += [parameter.arg for parameter in given.kwonlyargs]
        names += [f"**{given.kwarg.arg}"] if given.kwarg else []
        start = whole.column + len("def ")
        span = whole._replace(column=start, end_line=whole.line, end_column=start + len(method.name))
        if not method.intercepted:
            signatures.setdefault(name, Signature(tuple(names), span))
    return signatures


def _config_site(arguments: Arguments, interpreter: Interpreter) -> Site | None:
    for name in _DEFINING:
        for argument in _with_replaced(arguments.given.get(name)):
            for span in (argument.key, argument.literal, argument.value.span):
                is_config = span and span.path in interpreter.observed.loaders
                if span and is_config and isinstance(document := interpreter.files.read(span.path), Document):
                    source = document.source()
                    return Site(Role.CONFIG, span, source.span(0, len(source.text)))
    return None


def _with_replaced(argument: Argument | None) -> Iterator[Argument]:
    while argument:
        yield argument
        argument = argument.replaces
