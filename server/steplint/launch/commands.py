"""The commands of a shell script, a notebook cell or a manual that might start a run."""

import glob
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap

from steplint.launch.embedded import documented_scripts
from steplint.launch.entry_points import entry_points
from steplint.launch.flags import parse_flags, resolve_choices, string_value, word_of, words_of
from steplint.launch.launchers import LAUNCHERS, Parts, split_command
from steplint.launch.locations import find_file, locate, working_directory
from steplint.launch.origins import LaunchOrigin
from steplint.launch.workers import launcher_options, workers_of, world_size
from steplint.model.files import Files
from steplint.model.finding import Finding, Severity, past_limit, unreadable
from steplint.model.launch import Launch, Workers
from steplint.model.paths import starting_points
from steplint.model.value import Value, assumed, exact, unknown
from steplint.shell.fields import Field
from steplint.shell.interpreter import Interpreter
from steplint.shell.origins import ShellOrigin
from steplint.shell.output import Printer
from steplint.shell.pieces import HOLE, Place, Script, computed, given, spelling
from steplint.shell.processes import MAX_EFFORT, Started, Surroundings, parsed
from steplint.shell.wrappers import command_name
from steplint.text.source import Document, Source

MAX_LAUNCHES_OF_A_COMMAND = 32
MAX_LAUNCHES = 500
MAX_PATHS = 8  # of a command, that are tried to find its working directory

_Variant = tuple[Started, Parts]

_UNCOUNTED = unknown(LaunchOrigin.EVERY_GPU(LaunchOrigin.COMMAND()))
_PATH = re.compile(r"[\w.][\w./-]*(/[\w.-]+|\.(ya?ml|jsonl?|csv|txt|parquet))")


def find_launches(
    script: Script,
    files: Files,
    commands: Sequence[str],
    *,
    environment: Mapping[str, Value[str]] = {},
    directory: str = ".",
    workers: Workers | None = None,
    findings: list[Finding] | None = None,
) -> list[Launch]:
    """In source order. `commands` are the frameworks' own programs.

    `workers` is for a script that counts its GPUs. The limits that are hit are added to `findings`.
    """
    reader = _Reader(script, files, commands, environment, directory)
    count = (workers and workers.count) or assumed(1, "devices", LaunchOrigin.ONE_GPU())
    printer = Printer(count.carrying(str(count.value) if count.known else None))
    launches, limits = reader.read(printer)
    if printer.asked_for_gpus and not all(map(_is_on_one_machine, launches)):
        launches, limits = reader.read(Printer(_UNCOUNTED))
    if findings is not None:
        findings += limits
    return launches


def documented_launches(document: Document, files: Files, commands: Sequence[str] = ()) -> list[Launch]:
    """The commands in a script's docstring and comments, or in a README."""
    scripts = [script for source in document.sources for script in documented_scripts(source, commands)]

    def read() -> list[Launch]:
        readers = (_Reader(script, files, commands, {}, ".") for script in scripts)
        return [launch for reader in readers for launch in reader.read(Printer(_UNCOUNTED))[0]]

    places = [script.whole for script in scripts]
    texts = [(place.span, place.source.text[place.start : place.end]) for place in places]
    return list(files.cached(("documented", document.path), read, (commands, texts)))


def shell_findings(source: Source) -> list[Finding]:
    """What the shell would refuse or misread, and what is beyond a limit."""
    faults = [(Severity.WARNING, start, end, why) for start, end, _, why in parsed(source.text).faults]
    if (crlf := source.text.find("\\\r\n")) >= 0:
        why = "bash does not continue a line that ends in CRLF, so save it with LF before running it"
        faults.append((Severity.INFORMATION, crlf, crlf + 1, why))
    name = os.path.basename(source.path)
    return [
        unreadable(f"{name}: {why}.", source.span(start, end), severity)
        for severity, start, end, why in faults
    ]


def _is_on_one_machine(launch: Launch) -> bool:
    nodes = [launch.launcher_options.get(name, 1) for name in ("nnodes", "num_machines", "num_nodes")]
    return all(
        str(count.value) == "1" for count in (*nodes, *filter(None, [launch.environment.get("NNODES")]))
    )


class _Reader:
    def __init__(
        self,
        script: Script,
        files: Files,
        commands: Sequence[str],
        environment: Mapping[str, Value[str]],
        directory: str,
    ) -> None:
        self.script, self.files, self.commands, self.directory = script, files, commands, directory
        self.folder = os.path.dirname(script.whole.source.path)
        self.environment = environment
        self.inherited = {name: given(value, script.whole) for name, value in environment.items()}
        self.entry_points = entry_points(self.folder, files)

    def read(self, printer: Printer) -> tuple[list[Launch], list[Finding]]:
        launchers = {*LAUNCHERS, *self.commands}
        surroundings = Surroundings(
            self._script, self._glob, self._is_folder, printer, launchers, {*launchers, *self.entry_points}
        )
        interpreter = Interpreter(self.script, surroundings)
        started = interpreter.run_script(self.inherited, self.directory)
        variants, limits = _capped(_distinct(started, {*self.commands, *self.entry_points}))
        if interpreter.stopped_at:
            why = ShellOrigin.TOO_MANY_STEPS(interpreter.stopped_at.line, MAX_EFFORT)
            limits.append(_limit(f"{why}, so the rest is not read", interpreter.stopped_at))
        return sorted(starmap(self._launch, variants), key=lambda launch: launch.span.order), limits

    def _script(self, path: str, moved: str | None) -> Source | None:
        directory = working_directory(self.folder, moved, [path], [], self.files)
        found = find_file(path, directory, self.folder, self.files)
        document = self.files.read(found) if found else None
        return document.source() if isinstance(document, Document) else None

    def _is_folder(self, moved: str) -> bool:
        starts = starting_points(self.folder, self.files)
        paths = (os.path.normpath(os.path.join(start, moved)) for start in starts)
        return any(
            (path + os.sep).startswith(starts[-1] + os.sep) and self.files.is_folder(path) for path in paths
        )

    def _glob(self, pattern: str, moved: str | None) -> list[str]:
        """Only within the project, and only where the pattern says which folder it means."""
        if moved is None or "**" in pattern or pattern.startswith(("~", "/")):
            return []
        stem = os.path.dirname(re.split(r"[*?[]", pattern)[0])
        directory = working_directory(self.folder, moved, [], [stem or "."], self.files)
        found = self.files.glob(os.path.normpath(os.path.join(glob.escape(directory), pattern)))
        if pattern.endswith("/"):
            found = tuple(filter(self.files.is_folder, found))
        start, end = "./" * pattern.startswith("./"), "/" * pattern.endswith("/")
        return [start + os.path.relpath(path, directory).replace(os.sep, "/") + end for path in sorted(found)]

    def _with_deepspeed_config(self, fields: Sequence[Field], directory: str) -> list[Field]:
        """Like the script, `--deepspeed $ROOT/configs/ds.json` is found by how its path ends."""
        result = list(fields)
        for at, field in enumerate(fields):
            start = len("--deepspeed=") if field.text.startswith("--deepspeed=") else 0
            is_named = start or (at and fields[at - 1].text == "--deepspeed")
            if (
                is_named
                and (path := field.cut(start)).text.startswith((HOLE, "/", "~"))
                and path.text.endswith(".json")
            ):
                found = find_file(path.text, directory, self.folder, self.files)
                if found and found != os.path.normpath(path.text):
                    result[at] = Field(
                        (*field.cut(0, start).string, *computed(found, path.place)), field.place
                    )
        return result

    def _launch(self, command: Started, parts: Parts) -> Launch:
        process, files, program = command.process, self.files, parts.program.text
        name = command_name(parts.program)
        is_installed = not parts.is_module and name not in self.commands
        entry_point = self.entry_points.get(name) if is_installed else None
        if entry_point:
            program = entry_point.partition(":")[0]
            parts = parts._replace(launcher=parts.launcher or "python", is_module=True)
        scripts = (
            _module_files(program, entry_point) if parts.is_module else [program] if parts.launcher else []
        )
        values = (word.text.rpartition("=")[2] for word in (*parts.options, *parts.words))
        paths = [value for value in values if _PATH.fullmatch(value)][:MAX_PATHS]
        directory = working_directory(self.folder, process.directory, scripts, paths, files)
        environment = {
            name: self.environment[name]
            if self.inherited.get(name) is value
            else string_value(value, name, (value[0].shown if value else command.place).span)
            for name, value in process.environment.items()
        }
        flags = parse_flags(parts.options, words_of(parts.options)).flags
        options = launcher_options(parts.launcher, flags, environment, directory, files)
        workers = workers_of(parts.launcher, options, environment, directory, files)
        if process.is_spread and workers.parallel == "dp":
            why = unknown(LaunchOrigin.SCHEDULED(), command.place.span)
            size, tasks = world_size(environment), environment.get("SLURM_NTASKS")
            is_set_up = size and tasks and size.known and str(size.value) == tasks.value
            workers = Workers(size if is_set_up else why, "ddp", several_likely=not is_set_up)
        if workers.count and "devices" in workers.count.assumes:
            workers = replace(workers, count=_UNCOUNTED, several_likely=True)
        fields = self._with_deepspeed_config(parts.words, directory)
        words = words_of(fields, command.passes_arguments)
        own = parse_flags(fields, words)
        first = process.words[0]
        elsewhere = process.elsewhere or (first if re.match(r"[/~].*/bin/", first.text) else None)
        return Launch(
            span=command.place.span,
            launcher=parts.launcher,
            program=program.replace(HOLE, "…") if parts.launcher else name,
            script=next(
                filter(None, (find_file(path, directory, self.folder, files) for path in scripts)), None
            ),
            words=words,
            operands=own.operands,
            flags=own.flags,
            directory=directory,
            workers=workers,
            environment=environment,
            launcher_options=options,
            program_span=parts.program.place.span,
            entry_point=entry_point,
            installs=tuple(
                found for each in process.installs for found in _requirements(*each, directory, files)
            ),
            elsewhere=word_of(elsewhere, "the program").value if elsewhere else None,
            rewritten={
                os.path.normpath(
                    os.path.join(directory, os.path.relpath(path, process.directory))
                ): writer.span
                for path, writer in command.rewritten.items()
                if process.directory and os.path.isabs(path) == os.path.isabs(process.directory)
            },
        )


def _requirements(option: str, field: Field, directory: str, files: Files) -> Iterator[Value[str]]:
    """Of `uv run --with a,b` and `--with-requirements file`."""
    word = word_of(field, f"uv --{option}").value
    if option == "with":
        yield from map(
            word.carrying, re.split(r",\s*(?=[A-Za-z])(?![^[]*\])", word.value) if word.value else ()
        )
    elif word.value and isinstance(listed := files.read(locate(word.value, directory, files)), Document):
        for line in re.finditer(r"(?m)^[ \t]*(\w[^#\r\n]*)", listed.source().text):
            yield exact(line[1].strip(), word.origin, listed.source().span(*line.span(1)))


def _capped(by_command: list[list[_Variant]]) -> tuple[list[_Variant], list[Finding]]:
    kept = [variant for variants in by_command for variant in variants[:MAX_LAUNCHES_OF_A_COMMAND]]
    why = f"only the first {MAX_LAUNCHES_OF_A_COMMAND} runs of this command are read"
    limits = [_limit(why, each[0][0].place) for each in by_command if each[MAX_LAUNCHES_OF_A_COMMAND:]]
    if kept[MAX_LAUNCHES:]:
        why = f"only the first {MAX_LAUNCHES} runs of a script are read"
        limits.append(_limit(why, kept[MAX_LAUNCHES][0].place))
    return kept[:MAX_LAUNCHES], limits


def _limit(why: str, place: Place) -> Finding:
    name = os.path.basename(place.source.path)
    return past_limit(f"{name}: {why}.", place.span)


def _distinct(started: Iterable[Started], programs: Container[str]) -> list[list[_Variant]]:
    """Each command's variants. One in code that will not run counts only if it is never reached otherwise."""
    by_place: dict[tuple[int, int], list[_Variant]] = {}
    for command in started:
        if parts := split_command(resolve_choices(command.process.words), programs):
            by_place.setdefault(command.place[1:], []).append((command, parts))
    found = []
    for commands in by_place.values():
        least = min(command.dormancy for command, _ in commands)
        variants: dict[object, _Variant] = {}
        for command, parts in commands:
            environment = frozenset(
                (name, spelling(value)) for name, value in command.process.environment.items()
            )
            if command.dormancy == least:
                variants.setdefault(
                    (*(word.text for word in command.process.words), environment), (command, parts)
                )
        found.append(list(variants.values()))
    return found


def _module_files(module: str, entry_point: str | None) -> list[str]:
    path = module.replace(".", "/")
    return [
        f"{root}{path}{ending}"
        for root in ("", "src/")
        for ending in (".py", "/__init__.py" if entry_point else "/__main__.py")
    ]
