"""Follows a script from top to bottom, and notes every program that it would start."""

import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from steplint.shell.conditions import tested
from steplint.shell.dependence import Sway, names_in
from steplint.shell.fields import Field
from steplint.shell.flow import Flow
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
)
from steplint.shell.rewritten import Rewritten
from steplint.shell.slurm import slurm_variables
from steplint.shell.state import MAYBE, NO, YES, Outcome, State, Variable
from steplint.shell.wrappers import SHELLS, command_name, unwrapped
from steplint.syntax.shell import tree
from steplint.syntax.shell.parser import DECLARATIONS, parse_shell
from steplint.text.source import Source

MAX_EFFORT = 10_000  # a step is a command or five words, over all rounds of loops and calls of functions
MAX_DEPTH = 60  # of commands within commands, across calls

# What is sourced or evaluated only to find programs. It is taken to leave the script's variables alone.
_SET_UP = re.compile(
    r"activate|conda|mamba|shrc|profile|module|/etc/|/opt/|/usr/|set_?env|setvars|pyenv|\.env\b"
)
TOO_MUCH_EFFORT = f"the script takes more than {MAX_EFFORT:,} steps to follow"
_JUMPS = ("exit", "return", "break", "continue")
_SUCCEEDING = ("mkdir", "rm", "cp", "mv", "touch", "sleep", "clear", "conda", "module", "pip")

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
    def __init__(self, script: Script, find: Finder, printer: Printer) -> None:
        self.script = self.outermost = script
        self.find, self.printer = find, printer
        self.state = State()
        self.shadowed = []
        self.jumps = {name: [] for name in _JUMPS}
        self.running = []
        self.rewritten = Rewritten()
        self.sway = Sway()
        self.trials = 0
        self.started: list[Started] = []
        self.functions: dict[str, tuple[tree.Command, Script]] = {}
        self.defined: set[int] = set()  # the outermost script's functions, by their bodies' identity
        self.uncalled: dict[int, tuple[tree.Command, Script]] = {}
        self.statements: dict[tuple[int, int], Place] = {}  # the outermost script's simple commands
        self.statement = script.whole
        self.input: String | None = None
        self.effort = self.depth = 0
        self.stopped_at: Place | None = None  # where the effort ran out for good

    def run_script(self, environment: Mapping[str, String], directory: str) -> list[Started]:
        self.state.directory = directory
        self._enter(self.script, environment)
        with self.awaiting("exit"):
            self.call(parsed(self.script.text).block, self.script, None, scoped=False)
            while self.uncalled:
                body, script = self.uncalled.pop(next(iter(self.uncalled)))
                why = hole("nothing in sight calls the function", script.whole)
                with self.apart(self.state.copy(dormancy=1)):
                    self.call(body, script, [Field(why, script.whole, loose=True)])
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
            self.print(hole(TOO_MUCH_EFFORT, self.statement))
            return MAYBE
        if self.depth >= MAX_DEPTH:
            self._lose_track(f"commands are nested more than {MAX_DEPTH} deep")
            return MAYBE
        self.depth += 1
        self.effort += 1 + len(self.state.variables) // 50
        outcome = self._dispatch(command)
        self.depth -= 1
        return outcome

    def _dispatch(self, command: tree.Command) -> Outcome:
        match command:
            case tree.Simple():
                return self._simple(command)
            case tree.Block():
                return self._block(command)
            case tree.Pipeline():
                return self._pipeline(command)
            case tree.Chain():
                return self.run_chain(command)
            case tree.If():
                return self.run_if(command)
            case tree.For():
                return self.run_for(command)
            case tree.While():
                return self.run_while(command)
            case tree.Case():
                return self.run_case(command)
            case tree.Function():
                self._define(command)
                return YES
            case tree.Calculation(expression):
                place = self.script.place(expression.start, expression.end)
                result = known_text(self.calculated(self.string(expression), place))
                return MAYBE if result is None else Outcome(result != "0" or not expression.parts)

    def _define(self, function: tree.Function) -> None:
        definition = (function.body, self.script)
        if self.script is self.outermost and id(function.body) not in self.defined:
            self.defined.add(id(function.body))
            self.uncalled[id(function.body)] = definition
        if function.name not in self.functions or not self.state.dormancy:
            self.functions[function.name] = definition

    def _block(self, block: tree.Block) -> Outcome:
        if block.subshell:
            with self.apart(self.state.copy()):
                self._block(block._replace(subshell=False))
            return MAYBE
        return [YES, *map(self.run, block.commands)][-1]

    def _pipeline(self, pipeline: tree.Pipeline) -> Outcome:
        if not pipeline.commands[1:]:
            return ~self.run(pipeline.commands[0])
        outer = self.input
        for command in pipeline.commands:
            self.input = self.output_of(tree.Block((command,)), self.statement)
        self.print(self.input or ())
        self.input = outer
        return MAYBE

    def _simple(self, command: tree.Simple) -> Outcome:
        place, outer = self.script.place(command.start, command.end), self.statement
        if self.script is self.outermost:
            self.statement = self.statements[command.start, command.end] = place
        output = self.state.output
        outcome = self._perform(command, place)
        if command.outputs:
            self.state.output = output
            self.rewritten.add(self.fields(command.outputs), place)
        self.statement = outer
        return outcome

    def _perform(self, command: tree.Simple, place: Place) -> Outcome:
        first = self.script.text[command.words[0].start : command.words[0].end] if command.words else ""
        if first in ("[", "[[", "test"):
            return self._test(first, command.words[1 : None if first == "test" else -1])
        for assignment in command.assignments:
            self.sway.note(assignment.name, names_in(assignment, self.script.text))
        words = self.fields(command.words)
        self.effort += len(words) // 5
        if first in DECLARATIONS:
            self.declare(first, words[1:], command.assignments)
            return YES
        saved = {each.name: self.state.variables.get(each.name) for each in command.assignments}
        for assignment in command.assignments:
            self.assign(assignment)
        if not words:
            return MAYBE if re.search(r"\$\([^(]|`", self.script.text[command.start : command.end]) else YES
        exported, self.state.exported = self.state.exported, self.state.exported.union(saved)
        given = (*self.string(command.input[-1]), *computed("\n", place)) if command.input else self.input
        outcome = self._command(words, given, command, place)
        self.restore(saved)
        self.state.exported -= saved.keys() - exported
        return outcome

    def _test(self, command: str, words: tuple[tree.RawWord, ...]) -> Outcome:
        if command == "[[":
            strings: list[String] = []
            for word in words:
                if not strings or known_text(strings[-1]) not in ("=", "==", "!="):
                    strings.append(self.string(word))
                elif (pattern := self.pattern(word)) is None:
                    strings.append(hole("the pattern is only known at run time", self.statement))
                else:
                    strings.append(computed(pattern, self.statement))
            return tested(strings, matching=True)
        return tested([field.string for field in self.fields(words)], matching=False)

    def _command(
        self, words: list[Field], given: String | None, command: tree.Simple, place: Place
    ) -> Outcome:
        if options := words[0].options:
            commands = [[*option, *words[1:]] for option in options]
            return self.any_of(
                [partial(self._command, each, given, command, place) for each in commands if each]
            )
        name, operands = words[0].text, words[1:]
        if name in self.functions:
            self.uncalled.pop(id(self.functions[name][0]), None)
            return self.call(*self.functions[name], operands) if self._affordable() else MAYBE
        if name in _JUMPS:
            self.jump(name, operands)
            return NO if name == "exit" else MAYBE
        if name == "eval":
            return self._eval(joined((word.string for word in operands), place), place)
        if name in ("source", ".") and operands:
            return self._source(operands, place)
        if outcome := self.builtin(name, operands, given, place):
            return outcome
        self._program(words, given, command, place)
        return YES if name in _SUCCEEDING else MAYBE

    def _program(self, words: list[Field], given: String | None, command: tree.Simple, place: Place) -> None:
        words, assigned, spread = unwrapped(words)
        name, environment = command_name(words[0]), {**self._environment(), **assigned}
        self.rewritten.note(name, words[1:], place)
        self.print(self.printer.output(name, words[1:], given, self.state, place))
        if name in SHELLS or name.endswith(".sh"):
            self._child_shell(words[name in SHELLS :], environment, given, place)
        elif not self.trials and self.effort <= 2 * MAX_EFFORT:
            written = self.script.text[command.start : command.end]
            passes = "@" not in self.state.variables and bool(re.search(r"\$\{?[@*]", written))
            state = self.state
            where = self._where(words)
            self.started.append(
                Started(
                    self.rewritten.hiding(words),
                    environment,
                    state.directory,
                    where,
                    state.dormancy,
                    spread,
                    passes,
                )
            )

    def _where(self, words: list[Field]) -> Place:
        """A command that is kept whole in a variable stands where it is written, not where `$CMD` is."""
        flags = [word for word in words if word.text.startswith("-")]
        if any(self.statement.covers(word.place) for word in (*words[:2], *flags)):
            return self.statement
        anchor = next((word for word in words if word.text.endswith(".py")), words[0]).place
        return next((each for each in self.statements.values() if each.covers(anchor)), self.statement)

    def _environment(self) -> dict[str, String]:
        variables, exported = self.state.variables, self.state.exported
        names = filter(str.isidentifier, variables) if "*" in exported else exported & variables.keys()
        return {name: value for name in names if (value := variables[name].scalar) is not None}

    def _eval(self, string: String, place: Place) -> Outcome:
        if options := forks(string):
            return self.any_of([partial(self._eval, option, place) for option in options])
        script = Script(string, place)
        if script.text.lstrip().startswith(HOLE):
            self._out_of_sight(place)
        if not self._affordable(len(script.text) // 100):
            return MAYBE
        outer, self.script = self.script, script
        outcome = self.run(parsed(script.text).block)
        self.script = outer
        return outcome

    def _source(self, words: list[Field], place: Place) -> Outcome:
        source = None if _is_set_up(place) and "activate" in words[0].text else self._find(words[0])
        if source is None:
            self._out_of_sight(place)
        elif self._affordable(len(source.text) // 1000):
            saved = {"BASH_SOURCE": self.state.variables.get("BASH_SOURCE")}
            self.state.assign("BASH_SOURCE", computed(source.path, place))
            self.call(parsed(source.text).block, Script.of(source), words[1:] or None, scoped=False)
            self.restore(saved)
        return YES

    def _child_shell(
        self, words: list[Field], environment: Mapping[str, String], given: String | None, place: Place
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
            script = Script(given or (), place)
        elif words[at].text.startswith("-") and words[at + 1 :]:
            script, arguments = Script(words[at + 1].string, place), words[at + 3 :]
        elif source := self._find(words[at]):
            script, arguments = Script.of(source), words[at + 1 :]
        else:
            return
        if not self._affordable(len(script.text) // 100):
            return
        child = State()
        child.directory, child.dormancy = self.state.directory, self.state.dormancy
        child.forgotten = self.state.forgotten
        output = self.state.output
        with self.apart(child):
            self._enter(script, environment)
            self.call(parsed(script.text).block, script, arguments, scoped=False)
        self.state.output = output

    def _enter(self, script: Script, environment: Mapping[str, String]) -> None:
        exported = {**environment, **slurm_variables(script)}
        path = computed(os.path.normpath(script.whole.source.path), script.whole)
        self.state.variables |= {name: Variable({"0": value}) for name, value in exported.items()}
        self.state.variables |= dict.fromkeys(("0", "BASH_SOURCE"), Variable({"0": path}))
        self.state.exported = frozenset(exported)

    def _find(self, word: Field) -> Source | None:
        return None if HOLE in word.text else self.find(word.text, self.state.directory)

    def _affordable(self, effort: int = 0) -> bool:
        if not (affordable := self.spend(effort)):
            self._lose_track(TOO_MUCH_EFFORT)
        return affordable

    def _out_of_sight(self, place: Place) -> None:
        if not _is_set_up(place):
            self.state.forget(hole(f"{place.line} runs code that is out of sight", place))

    def _lose_track(self, why: str) -> None:
        self.state.forget(hole(why, self.statement))
        self.print(hole(why, self.statement))


def _is_set_up(place: Place) -> bool:
    return bool(_SET_UP.search(place.source.text, place.start, place.end))
