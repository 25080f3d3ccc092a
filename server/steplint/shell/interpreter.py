"""Follows a script from top to bottom, and notes every program that it would start."""

import os
import re
from collections.abc import Callable, Container, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from steplint.shell.builtins import MODELLED, PURE, UNMODELLED, Call
from steplint.shell.conditions import tested
from steplint.shell.dependence import Dependence, names_in
from steplint.shell.fields import Field
from steplint.shell.flow import Flow
from steplint.shell.origins import ShellOrigin
from steplint.shell.output import Printer
from steplint.shell.pieces import (
    HOLE,
    Place,
    Script,
    String,
    computed,
    forks,
    hole,
    joined,
    known_text,
    spelling,
)
from steplint.shell.rewritten import READERS, Rewritten
from steplint.shell.slurm import slurm_variables
from steplint.shell.state import MAYBE, NO, YES, Definition, Outcome, State, Variable
from steplint.shell.wrappers import PYTHON, SHELLS, command_name, unwrapped
from steplint.syntax.shell import tree
from steplint.syntax.shell.parser import DECLARATIONS, parse_shell
from steplint.text.source import Source

MAX_EFFORT = 10_000  # a step is a command or five words, over all rounds of loops and calls of functions
MAX_DEPTH = 60  # of commands within commands, across calls

# The shell's start-up files and those of environment managers, which leave a script's own variables alone.
_SET_UP = re.compile(
    r"""[\s/](activate|conda\.sh|mamba\.sh|\.bashrc|\.zshrc|\.(bash_)?profile|setvars\.sh)["']?(\s|$)"""
    r"|/etc/(profile|bashrc)|/Ascend/\S*set_env\.sh|(conda|mamba) .?shell.(bash|hook)"
    r"|pyenv (virtualenv-)?init"
)
_WRITES = re.compile(r"dump\w*\(|write\w*\(|\.save\(|shutil|subprocess|os\.(system|rename|replace)|file=")
_JUMPS = ("exit", "return", "break", "continue")

parsed = lru_cache(maxsize=32)(parse_shell)

Finder = Callable[[str, str | None], Source | None]  # a script, by its path and the working directory


class Started(NamedTuple):
    """A program that the script would start."""

    words: list[Field]
    environment: Mapping[str, String]
    directory: str | None
    place: Place  # the command, in the outermost script
    dormancy: int
    spread: bool
    passes_arguments: bool  # its words include the script's own "$@"


class Interpreter(Flow):
    max_effort = MAX_EFFORT

    def __init__(self, script: Script, find: Finder, printer: Printer, launchers: Container[str]) -> None:
        """`launchers` are the programs besides Python that start a run. They rewrite no config."""
        self.script = self.outermost = script
        self.find, self.printer, self.launchers = find, printer, launchers
        self.state, self.rewritten, self.dependence = State(), Rewritten(), Dependence()
        self.jumps = {name: [] for name in _JUMPS}
        self.running = []
        self.started: list[Started] = []
        self.defined: set[int] = set()  # the outermost script's functions, by their bodies' identity
        self.uncalled: dict[int, Definition] = {}
        self.statements: dict[tuple[int, int], Place] = {}  # the outermost script's simple commands
        self.statement = script.whole
        self.piped: String | None = None  # what the next command is given on its standard input
        self.effort = self.depth = self.scopes = self.trials = 0
        self.stopped_at: Place | None = None  # where the effort ran out for good

    def run_script(self, environment: Mapping[str, String], directory: str) -> list[Started]:
        self.state.directory = directory
        self._enter(self.script, environment)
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

    def _program(self, words: list[Field], stdin: String | None, written: str, place: Place) -> None:
        first, state = words[0].text, self.state
        words, assigned, spread = unwrapped(words, self.launchers)
        name, environment = command_name(words[0]), {**state.environment(), **assigned}
        self.print(self.printer.output(name, words[1:], stdin, state, place))
        if name in SHELLS or name.endswith(".sh"):
            return self._child_shell(words[name in SHELLS :], environment, stdin, place)
        script = next((word for word in words if word.text.endswith(".py")), None)
        program = script.text if script else " ".join(word.text for word in words[:3])
        if not self.trials and self.effort <= 2 * MAX_EFFORT:
            passes = "@" not in state.variables and bool(re.search(r"\$\{?[@*]", written))
            shown, where = self.rewritten.hiding(words, state, program), self._where(words)
            self.started.append(
                Started(shown, environment, state.directory, where, state.dormancy, spread, passes)
            )
        is_python = script or PYTHON.fullmatch(name)
        if name not in self.launchers and not self._only_reads(script, words):
            self.rewritten.note(
                name, words[1:], spelling(stdin or ()), state, place, program if is_python else ""
            )
        is_program = is_python or name in self.launchers or "/" in first or READERS.fullmatch(name)
        if not is_program and (HOLE in first or state.unseen):  # it may be a builtin or a function
            state.invalidate_all(hole(ShellOrigin.OUT_OF_SIGHT, place))
        return None

    def _only_reads(self, script: Field | None, words: list[Field]) -> bool:
        """Whether a Python program is given a Trainer's flags, or is in sight and writes no file."""
        if any(word.text.startswith(("--deepspeed", "--do_train", "--output_dir")) for word in words):
            return True
        source = (
            script and any(re.search(r"\.(ya?ml|json)", word.text) for word in words) and self._find(script)
        )
        return bool(source and not _WRITES.search(source.text))

    def _where(self, words: list[Field]) -> Place:
        """A command that is kept whole in a variable stands where it is written, not where `$CMD` is."""
        flags = [word for word in words if word.text.startswith("-")]
        if any(self.statement.covers(word.place) for word in (*words[:2], *flags)):
            return self.statement
        anchor = next((word for word in words if word.text.endswith(".py")), words[0]).place
        return next((each for each in self.statements.values() if each.covers(anchor)), self.statement)

    def _eval(self, call: Call) -> Outcome:
        string, place = joined((word.string for word in call.words), call.place), call.place
        if options := forks(string):
            return self.any_of(
                [partial(self._eval, call._replace(words=[Field(each, place)])) for each in options]
            )
        script = Script(string, place)
        if script.text.strip() == HOLE and _is_set_up(place):
            return MAYBE
        if not self._affordable(len(script.text) // 100):
            return MAYBE
        outer, self.script = self.script, script
        outcome = self.run(parsed(script.text).block)
        self.script = outer
        return outcome

    def _source(self, call: Call) -> Outcome:
        path, *words = call.words or [Field((), call.place)]
        source = None if _is_set_up(call.place) and "activate" in path.text else self._find(path)
        if source is None and not _is_set_up(call.place):
            self._lose_track(hole(ShellOrigin.OUT_OF_SIGHT, call.place))
        if source is None or not self._affordable(len(source.text) // 1000):
            return MAYBE
        saved = {"BASH_SOURCE": self.state.variables.get("BASH_SOURCE")}
        self.state.variables["BASH_SOURCE"] = Variable({"0": computed(source.path, call.place)})
        outcome = self.call(parsed(source.text).block, Script.of(source), words or None, scoped=False)
        self.state.restore(saved)
        return outcome

    def _child_shell(
        self, words: list[Field], environment: Mapping[str, String], stdin: String | None, place: Place
    ) -> None:
        """`bash -c text`, `bash file`, `sbatch --wrap text`, or a here-document given to either."""
        at = next(
            (at for at, word in enumerate(words) if re.fullmatch(r"-[a-z]*c|--wrap|[^-].*", word.text, re.S)),
            None,
        )
        inline = next((word for word in words if word.text.startswith("--wrap=")), None)
        arguments: list[Field] = []
        if inline:
            script = Script(inline.cut(len("--wrap=")).string, place)
        elif at is None:
            script = Script(stdin or (), place)
        elif words[at].text.startswith("-") and words[at + 1 :]:
            script, arguments = Script(words[at + 1].string, place), words[at + 3 :]
        elif source := self._find(words[at]):
            script, arguments = Script.of(source), words[at + 1 :]
        else:
            return self.rewritten.note("", words[at + 1 :], "", self.state, place)
        if not self._affordable(len(script.text) // 100):
            return None
        state, output = self.state, self.state.output
        functions = {name: each for name, each in state.functions.items() if name in state.exported}
        child = State(
            functions=functions, directory=state.directory, unseen=state.unseen, dormancy=state.dormancy
        )
        with self.apart(child):
            self._enter(script, environment)
            self.call(parsed(script.text).block, script, arguments, scoped=False)
        self.state.output = output
        return None

    def _enter(self, script: Script, environment: Mapping[str, String]) -> None:
        exported = {**environment, **slurm_variables(script)}
        path = computed(os.path.normpath(script.whole.source.path), script.whole)
        self.state.variables |= {name: Variable({"0": value}) for name, value in exported.items()}
        self.state.variables |= dict.fromkeys(("0", "BASH_SOURCE"), Variable({"0": path}))
        self.state.exported = frozenset(exported)

    def _find(self, word: Field) -> Source | None:
        (word,) = self.rewritten.hiding([word], self.state)
        return None if HOLE in word.text else self.find(word.text, self.state.directory)

    def _affordable(self, effort: int = 0) -> bool:
        if not (affordable := self.spend(effort)):
            self._lose_track(hole(ShellOrigin.TOO_MANY_STEPS, self.statement, MAX_EFFORT))
        return affordable

    def _lose_track(self, why: String) -> Outcome:
        self.state.invalidate_all(why)
        self.print(why)
        return MAYBE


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


def _is_set_up(place: Place) -> bool:
    return bool(_SET_UP.search(place.source.text[place.start : place.end]))
