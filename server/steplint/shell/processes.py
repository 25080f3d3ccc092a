"""The programs that a script starts, and the other scripts that it runs."""

import os
import re
from abc import ABC
from collections.abc import Callable, Container, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from steplint.shell.builtins import Call
from steplint.shell.fields import Field
from steplint.shell.flow import Flow
from steplint.shell.origins import ShellOrigin
from steplint.shell.output import Printer
from steplint.shell.pieces import HOLE, Place, Script, String, computed, forks, hole, joined, spelling
from steplint.shell.rewritten import READERS, Rewritten
from steplint.shell.slurm import job_variables, read_options
from steplint.shell.state import MAYBE, Outcome, State, Variable
from steplint.shell.wrappers import PYTHON, SHELLS, Process, command_name, exported_by, unwrapped
from steplint.syntax.shell.parser import parse_shell
from steplint.text.source import Source

MAX_EFFORT = 10_000  # a step is a command or five words, over all rounds of loops and calls of functions

# The shell's start-up files and those of environment managers, which leave a script's own variables alone.
_SET_UP = re.compile(
    r"""[\s/](activate|conda\.sh|mamba\.sh|\.bashrc|\.zshrc|\.(bash_)?profile|setvars\.sh)["']?(\s|$)"""
    r"|/etc/(profile|bashrc)|/Ascend/\S*set_env\.sh|(conda|mamba) .?shell.(bash|hook)"
    r"|pyenv (virtualenv-)?init"
)
_WRITES = re.compile(r"dump\w*\(|write\w*\(|\.save\(|shutil|subprocess|os\.(system|rename|replace)|file=")

parsed = lru_cache(maxsize=32)(parse_shell)


class Surroundings(NamedTuple):
    """What a script finds around it. Paths come with the working directory, if that is known."""

    find_script: Callable[[str, str | None], Source | None]
    list_files: Callable[[str, str | None], Sequence[str]]
    is_folder: Callable[[str], bool]
    printer: Printer
    launchers: Container[str]  # they start a run, and rewrite no config
    programs: Container[str]  # those, and the project's own commands


class Started(NamedTuple):
    """A program that the script would start."""

    process: Process
    place: Place  # the command, in the outermost script
    dormancy: int
    passes_arguments: bool  # its words include the script's own "$@"
    rewritten: Mapping[
        str, Place
    ]  # by path from where the script starts, the command that may have written it


class Processes(Flow, ABC):
    max_effort = MAX_EFFORT
    effort: int
    surroundings: Surroundings
    rewritten: Rewritten
    parent: Process | None  # the command that started this shell
    started: list[Started]
    statement: Place  # the outermost script's present simple command
    statements: dict[tuple[int, int], Place]  # and all so far

    def _program(self, words: list[Field], stdin: String | None, written: str, place: Place) -> None:
        first, state, around = words[0].text, self.state, self.surroundings
        process = self.parent or Process([], {}, None)
        process = process._replace(words=words, environment=state.environment(), directory=state.directory)
        process = unwrapped(process, around.programs)
        words, name = process.words, command_name(process.words[0])
        self.print(around.printer.output(name, words[1:], stdin, state, place))
        if name in SHELLS or name.endswith(".sh"):
            self._child_shell(process, stdin, place)
            return
        script = next((word for word in words if word.text.endswith(".py")), None)
        is_python = script or PYTHON.fullmatch(name) or name in around.programs
        program = (script.text if script else " ".join(word.text for word in words[:3])) if is_python else ""
        if (is_python or name == HOLE) and not self.trials and self.effort <= 2 * MAX_EFFORT:
            passes = "@" not in state.variables and bool(re.search(r"\$\{?[@*]", written))
            process = process._replace(words=self.rewritten.hiding(words, state, program))
            others = self.rewritten.by_others(program)
            self.started.append(Started(process, self._where(words), state.dormancy, passes, others))
        if name not in around.launchers and not self._only_reads(script, words):
            self.rewritten.note(name, words[1:], spelling(stdin or ()), state, place, program)
        if not (is_python or "/" in first or READERS.fullmatch(name)) and (HOLE in first or state.unseen):
            state.invalidate_all(hole(ShellOrigin.OUT_OF_SIGHT, place))  # it may be a builtin or a function

    def _only_reads(self, script: Field | None, words: list[Field]) -> bool:
        """Whether a Python program is given a Trainer's flags, or is in sight and writes no file."""
        if any(word.text.startswith(("--deepspeed", "--do_train", "--output_dir")) for word in words):
            return True
        has_config = any(re.search(r"\.(ya?ml|json)", word.text) for word in words)
        source = self._find(script, self.state.directory) if script and has_config else None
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
        source = (
            None
            if _is_set_up(call.place) and "activate" in path.text
            else self._find(path, self.state.directory)
        )
        if source is None and not _is_set_up(call.place):
            self._lose_track(hole(ShellOrigin.OUT_OF_SIGHT, call.place))
        if source is None or not self._affordable(len(source.text) // 1000):
            return MAYBE
        saved = {"BASH_SOURCE": self.state.variables.get("BASH_SOURCE")}
        self.state.variables["BASH_SOURCE"] = Variable({"0": computed(source.path, call.place)})
        outcome = self.call(parsed(source.text).block, Script.of(source), words or None, scoped=False)
        self.state.restore(saved)
        return outcome

    def _child_shell(self, process: Process, stdin: String | None, place: Place) -> None:
        """`bash -c text`, `bash file`, `sbatch --wrap text`, or a here-document given to either."""
        name, environment = command_name(process.words[0]), process.environment
        words: Sequence[Field] = process.words[name in SHELLS :]
        options, inline = None, None
        if name == "sbatch":
            options, words = read_options(words)
            inline, environment = options.get("wrap"), exported_by(options, environment, process.words[0])
        while words and re.fullmatch(r"[-+][\w-]*", option := words[0].text):
            if re.fullmatch(r"-[a-z]*c[a-z]*", option) and words[1:]:
                inline, words = words[1].string, words[2:]
                break
            words = words[2 if re.fullmatch(r"[-+][a-z]*[oO]", option) else 1 :]
        if inline is not None or not words:
            script = Script(inline or stdin or (), place)
        elif source := self._find(words[0], process.directory):
            script = Script.of(source)
        else:
            self.rewritten.note("", words[1:], "", self.state, place)
            return
        state, output, parent = self.state, self.state.output, self.parent
        functions = {name: each for name, each in state.functions.items() if name in state.exported}
        child = State(
            functions=functions, directory=process.directory, unseen=state.unseen, dormancy=state.dormancy
        )
        if self._affordable(len(script.text) // 100):
            self.parent = process
            with self.apart(child):
                self._enter(script, environment | ({} if options is None else job_variables(script, options)))
                self.call(parsed(script.text).block, script, words[1:], scoped=False)
            self.state.output, self.parent = output, parent

    def _enter(self, script: Script, exported: Mapping[str, String]) -> None:
        path = computed(os.path.normpath(script.whole.source.path), script.whole)
        self.state.variables |= {name: Variable({"0": value}) for name, value in exported.items()}
        self.state.variables |= dict.fromkeys(("0", "BASH_SOURCE"), Variable({"0": path}))
        self.state.exported = frozenset(exported)

    def _find(self, word: Field, directory: str | None) -> Source | None:
        (word,) = self.rewritten.hiding([word], self.state)
        return None if HOLE in word.text else self.surroundings.find_script(word.text, directory)

    def _affordable(self, effort: int = 0) -> bool:
        if not (affordable := self.spend(effort)):
            self._lose_track(hole(ShellOrigin.TOO_MANY_STEPS, self.statement, MAX_EFFORT))
        return affordable

    def _lose_track(self, why: String) -> Outcome:
        self.state.invalidate_all(why)
        self.print(why)
        return MAYBE


def _is_set_up(place: Place) -> bool:
    return bool(_SET_UP.search(place.source.text[place.start : place.end]))
