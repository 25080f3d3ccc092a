"""Evaluates a script or notebook, and reports the runs that it declares."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.model.inquiry import Inquiry
from steplint.model.launch import Launch, Workers
from steplint.model.value import Value
from steplint.python import reuse
from steplint.python.analysis.effects import names_called_by, names_called_in
from steplint.python.analysis.reachability import names_a_run
from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.state import MAX_PER_FILE, MAX_STEPS, Interpreter, MoreRunsAhead
from steplint.python.interpreter.statements import run_block
from steplint.python.libraries.huggingface.classes import sounds_like_a_run
from steplint.python.libraries.huggingface.declarations import declarations_of
from steplint.python.notebook.cells import limit_reached, run_document
from steplint.python.values.calls import Binding, Call
from steplint.syntax.python.parser import too_large
from steplint.text.source import Document, Language
from steplint.text.span import Span

if TYPE_CHECKING:
    from steplint.python.notebook.magics import Command


# An alias or subclass of an arguments class, or a statement at the margin that is a call or a loop.
_STARTS_SOMETHING = (
    r"(?m)(?:Arguments|Config|Trainer)(?: +as |\):)|= *[\w.]*(?:Arguments|Config)$|^(?:[\w.]+\(|for |with )"
)
_MAY_LAUNCH = r"(?m)^[ \t]*[!%].*(?:python|run|launch|deepspeed|train|swift|trl|sh\b|file)"


class Evaluation(NamedTuple):
    declarations: tuple[Declaration, ...]
    commands: tuple[Command, ...]
    problems: tuple[Finding, ...]
    steps: int = 0


def evaluate_python(
    document: Document,
    files: Files,
    launch: Launch | None = None,
    workers: Workers | None = None,
    lengths: Mapping[Span, Value[int]] | None = None,
) -> Evaluation:
    """`workers`, or else the launch's, are what `WORLD_SIZE` and `torch.cuda.device_count()` tell.

    `lengths` answers the places in an earlier evaluation's `Declaration.measured_at`.
    """
    if excess := too_large(document):
        return Evaluation((), (), (limit_reached(f"This file {excess}", _start_of(document)),))
    if document.language is Language.PYTHON and not launch and _only_defines(document.source().text):
        return Evaluation((), (), ())

    inputs = (launch, workers, lengths or {})
    if revision := reuse.revised(document, files, inputs):
        declarations, commands, problems, steps = _results(revision.interpreter, [])
        return Evaluation(revision.moved(declarations), revision.moved(commands), problems, steps)
    inquiry = Inquiry(files)

    def evaluate(may_coast: bool) -> Evaluation:
        interpreter = Interpreter(document, inquiry, launch, workers, run_block)
        interpreter.may_coast, interpreter.lengths = (
            may_coast and interpreter.search(_trains_once),
            lengths or {},
        )
        with ExitStack() as unless_kept:
            unless_kept.callback(interpreter.dispose)
            problems = run_document(interpreter)
            _call_the_uncalled(interpreter)
            if not problems:
                reuse.keep(interpreter, inquiry, inputs)
                unless_kept.pop_all()
            return _results(interpreter, problems)

    try:
        return evaluate(may_coast=True)
    except MoreRunsAhead:
        return evaluate(may_coast=False)


def _only_defines(text: str) -> bool:
    """A module that names an arguments class only in annotations, and that starts nothing itself."""
    if "per_device_train_batch_size" in text or "__main__" in text or re.search(_STARTS_SOMETHING, text):
        return False
    return not any(map(sounds_like_a_run, names_called_in(text)))


def _trains_once(document: Document) -> bool:
    """Whether it is worth betting that nothing after the first `train()` matters."""
    code = "\n".join(source.text for source in document.sources if source.language is Language.PYTHON)
    _, found, rest = code.partition(".train(")
    if not found or ".train(" in rest:
        return False
    return document.language is not Language.NOTEBOOK or not re.search(_MAY_LAUNCH, rest)


def _results(interpreter: Interpreter, problems: list[Finding]) -> Evaluation:
    document = interpreter.document
    if interpreter.exhausted:
        message = f"Following this code takes more than {MAX_STEPS:,} steps, so the rest was only skimmed"
        problems.append(limit_reached(message, _start_of(document)))
    declarations = declarations_of(interpreter)
    for found, what in ((declarations, "runs"), (interpreter.commands, "commands")):
        if len(found) > MAX_PER_FILE:
            message = f"This file has more than {MAX_PER_FILE} {what}, and the next is not followed"
            problems.append(limit_reached(message, _start_of(document)))
    commands = tuple(interpreter.commands[:MAX_PER_FILE])
    return Evaluation(declarations[:MAX_PER_FILE], commands, tuple(problems), interpreter.steps)


def _start_of(document: Document) -> Span:
    return Span.start_of(document.path, document.sources[0].cell)


def _call_the_uncalled(interpreter: Interpreter) -> None:
    """Callers first, so that their callees get real arguments. Each starts from the same state."""
    interpreter.uncalled = True
    tried: set[object] = set()
    while not interpreter.exhausted:
        tried.update(function.node for function in interpreter.functions if function.called)
        untried = [function for function in interpreter.functions if function.node not in tried]
        if not names_a_run(untried):
            return
        waiting = [function for function in untried if function.leads_to_run(interpreter)]
        if not waiting:
            return
        if interpreter.coasting:
            raise MoreRunsAhead
        named = {name for f in waiting for name in names_called_by(f.node, f.unit) if name != f.name}
        for function in [function for function in waiting if function.name not in named] or waiting[:1]:
            if function.node not in tried:
                tried.add(function.node)
                mark = interpreter.heap.mark()
                with suppress(RecursionError):
                    _call_alone(function, interpreter)
                interpreter.heap.abandon(mark)


def _call_alone(function: Function, interpreter: Interpreter) -> None:
    span = function.unit.span(function.node)
    interpreter.place = (function.unit, function.node)
    call, owner = Call(interpreter, span, [], {}), function.owner
    call.hidden = function.escaped
    if owner is None or function.binding == "staticmethod":
        function.call(call)
    elif function.binding == "classmethod":
        function.call(call.with_arguments([Binding(owner)]))
    elif not owner.library:  # a library calls those, on objects that are made elsewhere
        instance = Instance(interpreter, owner)
        instance.initialise(Call(interpreter, span, [], {}))
        if function.name not in ("__init__", "__post_init__"):
            instance.unsettle(function, span)
            function.call(call.with_arguments([Binding(instance)]))
