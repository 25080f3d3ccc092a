"""Follows a script from top to bottom, and notes every program that it would start."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from steplint.shell.builtins import MODELLED, PURE, UNMODELLED, Call
from steplint.shell.conditions import tested
from steplint.shell.dependence import Dependence, names_in
from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Place, Script, String, computed, hole, known_text
from steplint.shell.processes import MAX_EFFORT, Processes, Started, Surroundings, parsed
from steplint.shell.rewritten import Rewritten
from steplint.shell.slurm import job_variables
from steplint.shell.state import MAYBE, NO, YES, Definition, Outcome, State
from steplint.syntax.shell import tree
from steplint.syntax.shell.parser import DECLARATIONS

MAX_DEPTH = 60  # of commands within commands, across calls

_JUMPS = ("exit", "return", "break", "continue")


class Interpreter(Processes):
    def __init__(self, script: Script, surroundings: Surroundings) -> None:
        self.script = self.outermost = script
        self.surroundings, self.parent = surroundings, None
        self.list_files, self.is_folder = surroundings.list_files, surroundings.is_folder
        self.state, self.rewritten, self.dependence = State(), Rewritten(), Dependence()
        self.jumps = {name: [] for name in _JUMPS}
        self.running = []
        self.started = []
        self.defined: set[int] = set()  # the outermost script's functions, by their bodies' identity
        self.uncalled: dict[int, Definition] = {}
        self.statements = {}
        self.statement = script.whole
        self.piped: String | None = None  # what the next command is given on its standard input
        self.effort = self.depth = self.scopes = self.trials = 0
        self.stopped_at: Place | None = None  # where the effort ran out for good

    def run_script(self, environment: Mapping[str, String], directory: str) -> list[Started]:
        self.state.directory = directory
        self._enter(self.script, {**environment, **job_variables(self.script)})
        with self.awaiting("exit"):
            self.call(parsed(self.script.text).block, self.script, None, scoped=False)
            while self.uncalled:
                body, script = self.uncalled.pop(next(iter(self.uncalled)))
                with self.apart(self.state.copy(dormancy=1)):
                    self.call(
                        body, script, [Field(hole(ShellOrigin.UNCALLED, script.whole), script.whole, True)]
                    )
        return self.started

    def spend(self, effort: int) -> bool:
        self.effort += effort
        return self.effort <= MAX_EFFORT

    def output_of(self, body: tree.Block, place: Place) -> String:
        before, self.state.output = self.state.output, ()
        with self.apart(self.state.copy()):
            self.run(body)
        output, self.state.output = self.state.output, before
        return output

    def run(self, command: tree.Command) -> Outcome:
        if self.effort > 2 * MAX_EFFORT:
            self.stopped_at = self.stopped_at or self.statement
            self.print(hole(ShellOrigin.TOO_MANY_STEPS, self.statement, MAX_EFFORT))
            return MAYBE
        if self.depth >= MAX_DEPTH:
            return self._lose_track(hole(ShellOrigin.TOO_DEEP, self.statement, MAX_DEPTH))
        self.depth += 1
        self.effort += 1 + len(self.state.variables) // 50
        outcome = HANDLERS[type(command)](self, command)
        self.depth -= 1
        return outcome

    def _calculate(self, command: tree.Calculation) -> Outcome:
        expression = command.expression
        result = known_text(self.calculated(self.string(expression), self.place_of(expression)))
        return MAYBE if result is None else Outcome(result != "0" or not expression.parts)

    def _define(self, function: tree.Function) -> Outcome:
        definition = (function.body, self.script)
        if self.script is self.outermost and id(function.body) not in self.defined:
            self.defined.add(id(function.body))
            self.uncalled[id(function.body)] = definition
        self.state.functions = {**self.state.functions, function.name: (definition,)}
        return YES

    def _block(self, block: tree.Block) -> Outcome:
        if block.subshell:
            with self.apart(self.state.copy()):
                self._block(block._replace(subshell=False))
            return MAYBE
        return [YES, *map(self.run, block.commands)][-1]

    def _pipeline(self, pipeline: tree.Pipeline) -> Outcome:
        if not pipeline.commands[1:]:
            return ~self.run(pipeline.commands[0])
        output: String | None = None
        for command in pipeline.commands:  # several commands share their input in a way that is not followed
            self.piped = output if isinstance(command, tree.Simple) else None
            output = self.output_of(tree.Block((command,)), self.statement)
        self.print(output or ())
        return MAYBE

    def _redirected(self, command: tree.Redirected) -> Outcome:
        place, output = self.place_of(command.outputs[0]), self.state.output
        self._write(command.outputs, place)
        outcome = self.run(command.command)
        self.state.output = output + hole(ShellOrigin.OUTPUT, place)
        return outcome

    def _simple(self, command: tree.Simple) -> Outcome:
        place, outer = self.script.place(command.start, command.end), self.statement
        if self.script is self.outermost:
            self.statement = self.statements[command.start, command.end] = place
        output = self.state.output
        outcome = self._perform(command, place)
        if command.outputs:
            self.state.output = output
            self._write(command.outputs, place)
        self.statement = outer
        return outcome

    def _write(self, outputs: tuple[tree.RawWord, ...], place: Place) -> None:
        targets = [field.text for field in self.fields(outputs)]
        self.rewritten.add(targets, self.state, place)
        if any(re.fullmatch(r"[13-9]|/dev/(stdout|fd/.*)", target) for target in targets):
            self.print(hole(ShellOrigin.OUTPUT, place))

    def _perform(self, command: tree.Simple, place: Place) -> Outcome:
        stdin, self.piped = self.piped, None
        first = self.script.text[command.words[0].start : command.words[0].end] if command.words else ""
        if first in ("[", "[[", "test"):
            return self._test(first, command.words[1 : None if first == "test" else -1])
        for assignment in command.assignments:
            self.dependence.note(assignment.name, names_in(assignment, self.script.text))
        words = self.fields(command.words)
        self.effort += len(words) // 5
        if first in DECLARATIONS:
            return self.builtin(Call(first, words[1:], place, None, command.assignments))
        saved = {each.name: self.state.variables.get(each.name) for each in command.assignments}
        for assignment in command.assignments:
            self.assign(assignment)
        if not words:
            return MAYBE if re.search(r"\$\([^(]|`", self.script.text[command.start : command.end]) else YES
        exported, self.state.exported = self.state.exported, self.state.exported.union(saved)
        if command.input:
            stdin = (*self.string(command.input[-1]), *computed("\n", place))
        written = self.script.text[command.start : command.end]
        outcome = self._command(words, stdin, written, place)
        self.state.restore(saved)
        self.state.exported -= saved.keys() - exported
        return outcome

    def _test(self, command: str, words: tuple[tree.RawWord, ...]) -> Outcome:
        if command == "[[":
            strings: list[String] = []
            for word in words:
                if not strings or known_text(strings[-1]) not in ("=", "==", "!="):
                    strings.append(self.string(word))
                elif (pattern := self.pattern(word)) is None:
                    strings.append(hole(ShellOrigin.EXPANSION, self.statement))
                else:
                    strings.append(computed(pattern, self.statement))
            return tested(strings, matching=True)
        return tested([field.string for field in self.fields(words)], matching=False)

    def _command(self, words: list[Field], stdin: String | None, written: str, place: Place) -> Outcome:
        if options := words[0].options:
            commands = filter(None, ([*option, *words[1:]] for option in options))
            return self.any_of([partial(self._command, each, stdin, written, place) for each in commands])
        actions = [
            partial(self._function, each, words[1:])
            if each
            else partial(self._plain, words, stdin, written, place)
            for each in self.state.functions.get(words[0].text, (None,))
        ]
        return self.any_of(actions) if actions[1:] else actions[0]()

    def _function(self, definition: Definition, words: list[Field]) -> Outcome:
        self.uncalled.pop(id(definition[0]), None)
        return self.call(*definition, words) if self._affordable() else MAYBE

    def _plain(self, words: list[Field], stdin: String | None, written: str, place: Place) -> Outcome:
        """A command that is no function."""
        while words[0].text in ("command", "builtin") and words[1:] and not words[1].text.startswith("-"):
            words = words[1:]
        call = Call(words[0].text, words[1:], place, stdin)
        if call.name in CONTROL:
            return CONTROL[call.name](self, call)
        sets_variable = call.name == "printf" and any(word.text.startswith("-v") for word in words[1:2])
        if sets_variable or (call.name not in PURE and (call.name in MODELLED or call.name in UNMODELLED)):
            return self.builtin(call)
        self._program(words, stdin, written, place)
        return MAYBE

    def _jump(self, call: Call) -> Outcome:
        self.jump(call.name, call.words)
        return NO if call.name == "exit" else MAYBE

    def _trap(self, call: Call) -> Outcome:
        """A handler may run between any two commands, except the one for the script's end."""
        if {word.text for word in call.words[1:]} - {"EXIT", "0"}:
            for name in self.changed_by(partial(self._eval, call._replace(words=call.words[:1]))):
                self.state.make_volatile(name, hole(ShellOrigin.CHANGED, call.place))
        return YES


HANDLERS: dict[type, Callable[[Interpreter, Any], Outcome]] = {
    tree.Simple: Interpreter._simple,
    tree.Redirected: Interpreter._redirected,
    tree.Block: Interpreter._block,
    tree.Pipeline: Interpreter._pipeline,
    tree.Chain: Interpreter.run_chain,
    tree.If: Interpreter.run_if,
    tree.For: Interpreter.run_for,
    tree.While: Interpreter.run_while,
    tree.Case: Interpreter.run_case,
    tree.Function: Interpreter._define,
    tree.Calculation: Interpreter._calculate,
}
CONTROL: dict[str, Callable[[Interpreter, Call], Outcome]] = {
    **dict.fromkeys(_JUMPS, Interpreter._jump),
    **dict.fromkeys(("source", "."), Interpreter._source),
    "eval": Interpreter._eval,
    "trap": Interpreter._trap,
}
