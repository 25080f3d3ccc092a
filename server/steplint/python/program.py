"""Evaluates a script or notebook, and reports the runs that it declares."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from steplint.model.declaration import Declaration
from steplint.model.files import Files
from steplint.model.finding import Finding
from steplint.model.launch import Launch, Workers
from steplint.model.manifest import Manifests
from steplint.model.value import Value
from steplint.python.analysis.effects import names_called_by
from steplint.python.interpreter.classes import Instance
from steplint.python.interpreter.functions import Function
from steplint.python.interpreter.reachability import leads_to_run, names_a_run
from steplint.python.interpreter.skimming import skim
from steplint.python.interpreter.statements import run_block
from steplint.python.libraries.huggingface.declarations import declarations_of
from steplint.python.libraries.registry import models
from steplint.python.notebook.cells import limit_reached
from steplint.python.notebook.magics import Command, run_magic
from steplint.python.resuming import evaluated
from steplint.python.values.base import Binding, Call
from steplint.python.values.state import MAX_PER_FILE, MAX_STEPS, Interpreter, MoreRunsAhead, Walkers
from steplint.syntax.python.parser import too_large
from steplint.text.source import Document, Language
from steplint.text.span import Span

_MAY_LAUNCH = r"(?m)^[ \t]*[!%].*(?:python|run|launch|deepspeed|train|swift|trl|sh\b|file)"
_WALKERS = Walkers(run_block, run_magic, skim, leads_to_run)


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
    *,
    manifests: Manifests,
) -> Evaluation:
    """`workers`, or else the launch's, are what `WORLD_SIZE` and `torch.cuda.device_count()` tell.

    `lengths` answers the places in an earlier evaluation's `Declaration.measured_at`.
    """
    if excess := too_large(document):
        return Evaluation((), (), (limit_reached(f"This file {excess}", _start_of(document)),))

    def evaluate(may_exit_early: bool) -> Evaluation:
        def start() -> Interpreter:
            interpreter = Interpreter(
                document, files, models(manifests), _WALKERS, launch, workers, lengths or {}
            )
            interpreter.budget.may_exit_early = may_exit_early
            return interpreter

        with evaluated(document, files, (launch, workers, lengths, may_exit_early), start) as (
            interpreter,
            problems,
        ):
            _call_the_uncalled(interpreter)
            return _results(interpreter, problems)

    try:
        return evaluate(may_exit_early=_trains_once(document))
    except MoreRunsAhead:
        return evaluate(may_exit_early=False)


def _trains_once(document: Document) -> bool:
    """Whether it is worth betting that nothing after the first `train()` matters."""
    code = "\n".join(source.text for source in document.sources if source.language is Language.PYTHON)
    _, found, rest = code.partition(".train(")
    if not found or ".train(" in rest:
        return False
    return document.language is not Language.NOTEBOOK or not re.search(_MAY_LAUNCH, rest)


def _results(interpreter: Interpreter, problems: list[Finding]) -> Evaluation:
    document = interpreter.document
    if interpreter.budget.exhausted:
        message = f"Following this code takes more than {MAX_STEPS:,} steps, so the rest was only skimmed"
        problems.append(limit_reached(message, _start_of(document)))
    declarations = declarations_of(interpreter)
    for found, what in ((declarations, "runs"), (interpreter.observed.commands, "commands")):
        if len(found) > MAX_PER_FILE:
            message = f"This file has more than {MAX_PER_FILE} {what}, and the next is not followed"
            problems.append(limit_reached(message, _start_of(document)))
    commands = tuple(interpreter.observed.commands[:MAX_PER_FILE])
    return Evaluation(declarations[:MAX_PER_FILE], commands, tuple(problems), interpreter.budget.steps)


def _start_of(document: Document) -> Span:
    return Span.start_of(document.path, document.sources[0].cell)


def _call_the_uncalled(interpreter: Interpreter) -> None:
    """Callers first, so that their callees get real arguments. Each starts from the same state."""
    interpreter.uncalled = True
    tried: set[object] = set()
    while not interpreter.budget.exhausted:
        tried.update(function.node for function in interpreter.observed.functions if function.called)
        untried = [function for function in interpreter.observed.functions if function.node not in tried]
        if not names_a_run(untried, interpreter):
            return
        waiting = [function for function in untried if function.leads_to_run(interpreter)]
        if not waiting:
            return
        if interpreter.budget.exited_early:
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
    elif not owner.is_run_class:  # a library calls those, on objects that are made elsewhere
        instance = Instance(interpreter, owner)
        instance.initialise(Call(interpreter, span, [], {}))
        if function.name not in ("__init__", "__post_init__"):
            instance.unsettle(function, span)
            function.call(call.with_arguments([Binding(instance)]))
